#pragma once

// The source that moves a work-item's arrays from and to memory. Whatever lies inside the image and is aligned
// moves as typed vectors, which some drivers need for full bandwidth; the rest moves element by element.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/kernel/operations.hpp>
#include <weft/opencl/map/packing.hpp>
#include <weft/opencl/map/pixel_stores.hpp>
#include <weft/opencl/map/source_writer.hpp>
#include <weft/opencl/map/spec.hpp>

#include <algorithm>
#include <cstddef>
#include <string>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class TransferSource {
public:
    TransferSource(SourceWriter& writer, Field phase) : out_(&writer), frame_(writer.frame()), phase_(phase) {}

    /// Declares the local memory of the phase's stage. The padding takes what the halos read beyond the group.
    void declare_shared() {
        const Field rows = rows_above() + out_->spec().group_extent(0) + frame_.halo[0] + 1;
        out_->line("local ", c_type(static_cast<DType>(shared_store().type)), " shared", phase_, "[",
                   rows * out_->spec().group_extent(1), "] __attribute__((aligned(16)));");
    }

    /// Declares, for each region, the position inside the image of every row of its arrays.
    void write_rows() {
        for_each_region([&](Field number) {
            for (Field axis = 0; axis < frame_.windowed_axes; ++axis)
                write_rows(number, axis);
        });
    }

    /// Declares and fills the arrays `in0`, `in1` and so on. The loads of one region share their branches, so that
    /// they are in flight together.
    void write_loads() {
        for_each_region([&](Field number) {
            const Region& region = out_->region(number);
            bool is_loaded = false;
            for_each_load(number, [&](const Transfer& load, const std::string& array) {
                if (const Packing packing(*out_, load); packing.is_used())
                    packing.declare(array);
                else
                    out_->declare(static_cast<DType>(load.type), array, region, local::max(load.step, 1));
                is_loaded = true;
            });
            if (!is_loaded)
                return;
            const Field lead = out_->lead(region, frame_.line_axis);
            load_segment(number, lead, lead + frame_.lanes);
            load_segment(number, 0, lead);
            load_segment(number, lead + frame_.lanes, out_->spec().extent(region, frame_.line_axis));
            for_each_load(number, [&](const Transfer& load, const std::string& array) {
                if (const Packing packing(*out_, load); packing.is_used())
                    packing.unpack(array);
            });
        });
    }

    /// Stores the arrays `out0`, `out1` and so on.
    void write_stores() {
        const Region tile;
        if (phase_ != none)
            return out_->outer_loops(tile, [&] { store_vectors(shared_store(), out_->row_of("out0")); });
        const Field row_axis = frame_.windowed_axes - 1;
        const auto for_each_row = [&](const auto& body) {
            out_->outer_loops(tile, [&] {
                if (frame_.shares != 0)
                    out_->line("if (i0 + u0 < top || i0 + u0 >= bottom) continue;");
                else if (frame_.rows > 1)
                    out_->line("if (", out_->position(tile, row_axis), " >= p", row_axis, ") continue;");
                for (std::size_t i = 0; i < out_->spec().stores.size(); ++i)
                    body(out_->spec().stores[i], out_->row_of(text("out", i)));
            });
        };
        const std::string width = out_->limit(tile, frame_.line_axis);
        const auto store_each = [&](const Transfer& store, const std::string& row) {
            out_->loop("j", 0, frame_.lanes, [&] {
                out_->line("if (x + j < ", width, ") p", store.buffer, "[", offset(store, true), "] = ", row, "[j];");
            });
        };
        out_->block(text("if ((", flags(), " & 2) && x + ", frame_.lanes, " <= ", width, ")"), [&] {
            for_each_row([&](const Transfer& store, const std::string& row) {
                if (out_->spec().stores[0].step > 1)
                    return store_pixels(*out_, store, [&](Field at, Field n) { return vector_at(store, at, n, ""); });
                store.step == 0 ? store_each(store, row) : store_vectors(store, row);
            });
        });
        out_->block("else", [&] { for_each_row(store_each); });
    }

private:
    [[nodiscard]] std::string flags() const { return text("p", frame_.line_axis + 2); }

    [[nodiscard]] Field rows_above() const { return frame_.rows + frame_.halo[0]; }

    static std::string memory(const Transfer& transfer) {
        return transfer.shared == none ? text("p", transfer.buffer) : text("shared", transfer.shared);
    }

    /// The store that ends the phase. It has no region, since it writes each row where it lies, even outside the image.
    [[nodiscard]] Transfer shared_store() const {
        const Field type = std::ranges::find(out_->spec().loads, phase_, &Transfer::shared)->type;
        return {.shared = phase_, .type = type, .region = none, .step = 1, .offset = {}};
    }

    template <class Visit>
    void for_each_region(const Visit& visit) const {
        for (Field number = 0; number < static_cast<Field>(out_->spec().regions.size()); ++number) {
            if (out_->region(number).phase == phase_)
                visit(number);
        }
    }

    void write_rows(Field number, Field axis) {
        const Region& region = out_->region(number);
        const std::string name = text("y", number, "_", axis);
        const std::string position = out_->position(region, axis);
        const Field count = out_->spec().extent(region, axis);
        const auto fill = [&](const std::string& value) {
            out_->loop(text("u", axis), 0, count, [&] { out_->line(name, "[u", axis, "] = ", value, ";"); });
        };
        out_->line("INDEX ", name, "[", count, "];");
        // A row of the halo must not read, from a target, what another work-item writes.
        if (frame_.shares != 0 && number == 0)
            return fill(text("clamp(", position, ", top, bottom - 1)"));
        if (frame_.is_lean == 0 || region.radius_on(axis) == 0)
            return fill(resolved(region, axis, position));
        const Field lead = out_->lead(region, axis);
        out_->block(text("if (i", axis, " >= ", lead, " && i", axis, " + ", count - lead,
                         " <= ", out_->limit(region, axis), ")"),
                    [&] { fill(position); });
        out_->block("else", [&] { fill(resolved(region, axis, position)); });
    }

    template <class Visit>
    void for_each_load(Field region, const Visit& visit) const {
        for (std::size_t i = 0; i < out_->spec().loads.size(); ++i) {
            if (out_->spec().loads[i].region == region)
                visit(out_->spec().loads[i], text("in", i));
        }
    }

    /// A position brought inside the image. Under a constant border any will do, as the value is replaced later.
    static std::string resolved(const Region& region, Field axis, const std::string& position) {
        const std::string extent = SourceWriter::image_extent(region, axis);
        switch (region.mode_on(axis)) {
        case BorderMode::mirror:
            return text("mirror(", position, ", ", extent, ")");
        case BorderMode::reflect:
            return text("reflect(", position, ", ", extent, ")");
        case BorderMode::wrap:
            return text("wrap(", position, ", ", extent, ")");
        default:
            return text("clamp(", position, ", (INDEX)0, ", extent, " - 1)");
        }
    }

    /// The offset of the start of the line that the loops are at.
    [[nodiscard]] std::string row_offset(const Transfer& transfer) const {
        if (transfer.shared != none)
            return text("(", transfer.region == none ? "i0 + u0" : text("y", transfer.region, "_0[u0]"), " - g0 + ",
                        rows_above(), ") * ", out_->spec().group_extent(1), " - g1");
        std::string sum = transfer.offset.parameter == none ? "" : text("p", transfer.offset.parameter);
        for (Field axis = 0; axis < frame_.line_axis; ++axis) {
            const std::string position =
                axis < frame_.windowed_axes ? text("y", transfer.region, "_", axis, "[u", axis, "]") : text("i", axis);
            CodeWriter::add_term(sum, position, transfer.strides[static_cast<std::size_t>(axis)]);
        }
        return sum;
    }

    /// The column that the loops are at, before any border rule.
    [[nodiscard]] std::string column(const Region& region) const {
        // The lead is a whole number of pixels, so it can come off after the division, which then has no negatives.
        return SourceWriter::plus(frame_.channels == 1 ? "x + j" : text("(x + j) / ", frame_.channels),
                                  -out_->lead(region, frame_.line_axis) / frame_.channels);
    }

    /// The offset of the element that the loops are at. Outside the image, its column comes from an array.
    [[nodiscard]] std::string offset(const Transfer& transfer, bool is_inside) const {
        const std::size_t axis = static_cast<std::size_t>(frame_.line_axis);
        std::string sum = row_offset(transfer);
        CodeWriter::add_term(sum, is_inside ? text("(", column(out_->region(transfer.region)), ")") : "columns[j]",
                             transfer.shared == none ? transfer.strides[axis] : Coefficient{1});
        if (frame_.channels > 1)
            CodeWriter::add_term(sum, text("(x + j) % ", frame_.channels), transfer.strides[axis + 1]);
        return sum.empty() ? "0" : sum;
    }

    /// Loads positions `begin` to `end` along the line of each array of a region.
    void load_segment(Field number, Field begin, Field end) {
        if (begin == end)
            return;
        const Region& region = out_->region(number);
        const Field lead = out_->lead(region, frame_.line_axis);
        const std::string inside = begin < lead
                                       ? text("x >= ", lead)
                                       : text("x + ", end - lead, " <= ", out_->limit(region, frame_.line_axis));
        const auto load_all = [&](bool is_inside) {
            out_->outer_loops(region, [&] {
                for_each_load(number, [&](const Transfer& load, const std::string& array) {
                    if (is_inside && load.step != 0)
                        load_vectors(load, array, (begin - lead) * load.step, (end - lead) * load.step,
                                     lead * load.step);
                    else
                        out_->loop("j", begin, end, [&] { load_element(load, array, is_inside); });
                });
            });
        };
        const bool is_local = std::ranges::none_of(
            out_->spec().loads, [&](const Transfer& load) { return load.region == number && load.shared == none; });
        out_->block(text("if (", is_local ? "" : "(" + flags() + " & 1) && ", inside, ")"), [&] { load_all(true); });
        out_->block("else", [&] {
            out_->line("INDEX columns[", end, "];");
            out_->loop("j", begin, end,
                       [&] { out_->line("columns[j] = ", resolved(region, frame_.line_axis, column(region)), ";"); });
            load_all(false);
        });
    }

    void load_element(const Transfer& load, const std::string& array, bool is_inside) {
        const std::string row = out_->row_of(array);
        const Packing packing(*out_, load);
        const std::string at = offset(load, is_inside);
        if (load.is_index())
            out_->line(row, "[j] = ", at, ";");
        // A lane past the end must not read, in its stead, an element that another work-item writes.
        const bool is_guarded =
            !is_inside && load.buffer != none && load.region == 0 &&
            out_->spec().parameters[static_cast<std::size_t>(load.buffer)].kind == Parameter::buffer;
        const std::string guard = is_guarded ? text("x + j >= ", out_->limit({}, frame_.line_axis), " ? 0 : ") : "";
        for (Field channel = 0; !load.is_index() && channel < local::max(load.step, 1); ++channel) {
            const std::string place = SourceWriter::plus(SourceWriter::times("j", local::max(load.step, 1)), channel);
            const std::string value = text(guard, memory(load), "[", SourceWriter::plus(at, channel), "]");
            if (reads(load, channel) && packing.is_used())
                packing.put(array, place, value);
            else if (reads(load, channel))
                out_->line(row, "[", place, "] = ", value, ";");
        }
    }

    static bool reads(const Transfer& load, Index element) {
        return ((load.channels >> floor_mod(element, local::max(load.step, 1))) & 1) != 0;
    }

    /// The memory at `element` from the tile's start, as a value of the named type.
    [[nodiscard]] std::string memory_at(const Transfer& transfer, Field element, const std::string& type) const {
        std::string sum = row_offset(transfer);
        CodeWriter::add_term(sum, "x", {transfer.step, none});
        return text("*(", transfer.shared == none ? "global " : "local ", type, "*)(", memory(transfer), " + (",
                    SourceWriter::plus(sum, element), "))");
    }

    [[nodiscard]] std::string vector_at(const Transfer& transfer, Field element, Field width,
                                        const char* qualifier) const {
        return memory_at(transfer, element, qualifier + CodeWriter::vector_type(transfer.type, width));
    }

    /// Each aligned vector shrinks to the part that is wanted. It always holds a wanted element, and buffers are a
    /// whole number of vectors, so it never leaves the buffer.
    void load_vectors(const Transfer& load, const std::string& array, Field begin, Field end, Field lead) {
        const std::string row = out_->row_of(array);
        const Packing packing(*out_, load);
        const Field widest = out_->spec().vector_width(load.type);
        for (Field start = begin - static_cast<Field>(floor_mod(begin, widest)); start < end; start += widest) {
            Field first = local::max(start, begin);
            Field last = local::min(start + widest, end) - 1;
            while (first <= last && !reads(load, first))
                ++first;
            while (first <= last && !reads(load, last))
                --last;
            if (first > last)
                continue;
            Field width = 1;
            while ((first - start) / width != (last - start) / width)
                width *= 2;
            const Field origin = start + (first - start) / width * width;
            if (packing.is_used()) {
                packing.put_vector(array, origin + lead, width,
                                   memory_at(load, origin, "const " + packing.type_of(width)));
                continue;
            }
            std::string statements = text("{ const ", CodeWriter::vector_type(load.type, width),
                                          " v = ", vector_at(load, origin, width, "const "), ";");
            for (Field element = first; element <= last; ++element) {
                if (reads(load, element))
                    statements += text(" ", row, "[", element + lead, "] = v",
                                       width == 1 ? "" : CodeWriter::component(load.type, element - origin), ";");
            }
            out_->line(statements, " }");
        }
    }

    void store_vectors(const Transfer& store, const std::string& row) {
        const Field width = out_->spec().vector_width(store.type);
        for (Field start = 0; start < frame_.lanes; start += width) {
            std::string elements;
            for (Field lane = start; lane < start + width; ++lane)
                elements += text(lane == start ? "" : ", ", row, "[", lane, "]");
            out_->line(vector_at(store, start, width, ""), " = (", CodeWriter::vector_type(store.type, width), ")(",
                       elements, ");");
        }
    }

    SourceWriter* out_;
    Frame frame_;
    Field phase_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD

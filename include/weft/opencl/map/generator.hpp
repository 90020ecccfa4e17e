#pragma once

// Writes the OpenCL C of a kernel from its spec. Only types, numbers and fixed names reach the text.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/embedded/border.hpp>
#include <weft/opencl/embedded/bytes.hpp>
#include <weft/opencl/kernel/operations.hpp>
#include <weft/opencl/kernel/widening.hpp>
#include <weft/opencl/map/source_writer.hpp>
#include <weft/opencl/map/spec.hpp>
#include <weft/opencl/map/transfer_source.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class Generator {
public:
    explicit Generator(const KernelSpec& spec)
        : spec_(&spec), frame_(spec.frame), out_(spec), computed_(spec.computations.size()) {}

    std::string source() && {
        const auto body = [&] {
            if (frame_.shares != 0)
                return write_phases();
            locate_tile();
            write_phase(none);
        };
        const std::string library =
            text(spec_->regions.size() > 1 ? embedded::border_cl : "", frame_.is_lean != 0 ? embedded::bytes_cl : "");
        out_.program(*spec_, library.c_str(), body, frame_.shares != 0 ? group_side * group_side : 0);
        return out_.take();
    }

private:
    /// A private array, or one of the channels interleaved in it.
    struct Array {
        std::string name;
        DType type = DType::boolean;
        Field step = 1;
        Field channel = 0;
        Bounds bounds = Bounds::of(type); ///< of narrow integers, whatever type holds them
    };

    using Offsets = std::array<Field, stencil_axes>;

    void write_phase(Field phase) {
        TransferSource transfers(out_, phase);
        transfers.write_rows();
        transfers.write_loads();
        for (std::size_t i = 0; i < spec_->computations.size(); ++i) {
            if (out_.region(spec_->computations[i].region).phase == phase)
                compute(i, phase == none ? i + 1 == spec_->computations.size() : static_cast<Field>(i) == phase);
        }
        transfers.write_stores();
    }

    /// Every work-item reaches the barriers, also one whose tile is outside the image.
    void write_phases() {
        const std::array<Field, 2>& halo = frame_.halo;
        out_.line("const INDEX group = get_group_id(0), member = get_local_id(0);");
        out_.line("const INDEX groups = (p1 + ", spec_->group_step(1) - 1, ") / ", spec_->group_step(1), ";");
        out_.line("const INDEX top = group / groups * ", spec_->group_step(0), ", bottom = min(top + ",
                  spec_->group_step(0), ", p0);");
        out_.line("const INDEX g0 = top - ", halo[0], ", g1 = group % groups * ", spec_->group_step(1), " - ", halo[1],
                  ";");
        out_.line("const INDEX i0 = g0 + member / ", group_side, " * ", frame_.rows, ", x = g1 + member % ", group_side,
                  " * ", frame_.lanes, ";");
        for (Field number = 0; number < static_cast<Field>(spec_->computations.size()); ++number) {
            if (out_.region(spec_->computations[static_cast<std::size_t>(number)].region).phase != number)
                continue;
            TransferSource(out_, number).declare_shared();
            out_.block("if (x >= 0 && x < p1 && i0 < p0)", [&] { write_phase(number); });
            out_.line("barrier(CLK_LOCAL_MEM_FENCE);");
        }
        out_.block(text("if (x >= g1 + ", halo[1], " && x < min(g1 + ", halo[1] + spec_->group_step(1),
                        ", p1) && i0 + ", frame_.rows, " > top && i0 < bottom)"),
                   [&] { write_phase(none); });
    }

    void locate_tile() {
        const char* count = spec_->wide_indices != 0 ? "ulong" : "uint";
        out_.line(count, " item = get_global_id(0);");
        out_.line("if (item >= (", count, ")p", frame_.line_axis + 1, ") return;");
        const Field patch = frame_.patch_width * frame_.patch_height;
        if (patch > 1) {
            out_.line("const int across = item % ", frame_.patch_width, ", down = item % ", patch, " / ",
                      frame_.patch_width, ";");
            out_.line("item /= ", patch, ";");
        }
        for (Field axis = frame_.line_axis; axis >= 0; --axis) {
            const bool on_line = axis == frame_.line_axis;
            const std::string name = on_line ? "x" : text("i", axis);
            const Field tile = spec_->extent({}, axis);
            const Field span = tile * (on_line ? frame_.patch_width : axis == 0 ? frame_.patch_height : 1);
            const std::string spans =
                text("((", count, ")(", SourceWriter::plus(out_.limit({}, axis), span - 1), ") / ", span, ")");
            out_.line("const INDEX ", name, " = ", SourceWriter::times(axis == 0 ? "item" : "item % " + spans, span),
                      span == tile ? "" : " + " + SourceWriter::times(on_line ? "across" : "down", tile), ";");
            if (span != tile)
                out_.line("if (", name, " >= ", out_.limit({}, axis), ") return;");
            if (axis > 0)
                out_.line("item /= ", spans, ";");
        }
    }

    /// The element of an array that lies `offsets` pixels past where the loops are.
    [[nodiscard]] std::string element(const Array& array, const Offsets& offsets = {}) const {
        const auto offset = [&](Field axis) {
            return axis < Field{stencil_axes} ? offsets[static_cast<std::size_t>(axis)] : 0;
        };
        std::string subscripts;
        for (Field axis = 0; axis < frame_.windowed_axes; ++axis)
            subscripts += text("[", SourceWriter::plus(text("u", axis), offset(axis)), "]");
        const Field along = offset(frame_.line_axis) * frame_.channels * array.step + array.channel;
        return text(array.name, subscripts, "[", SourceWriter::plus(SourceWriter::times("j", array.step), along), "]");
    }

    /// A copy of an array that has the border's value wherever the computation's own window is outside the image.
    Array with_constant_border(const Array& array, const Computation& computation, std::size_t supply) {
        const Region& region = out_.region(computation.input_region);
        std::string inside = "true";
        for (Field axis = 0; axis < computation.stencil_rank; ++axis) {
            const std::string position = out_.position(region, axis);
            if (computation.radius[static_cast<std::size_t>(axis)] > 0)
                inside += text(" && ", position, " >= 0 && ", position, " < ", out_.limit(region, axis));
        }
        const DType type =
            static_cast<DType>(spec_->parameters[static_cast<std::size_t>(spec_->supplies[supply].border_value)].type);
        Array bordered{text("bordered", supply), array.type, 1, 0, Bounds::of(type)};
        out_.declare(array.type, bordered.name, region);
        out_.all_loops(region, [&] {
            out_.line(element(bordered), " = ", inside, " ? ", element(array), " : p",
                      spec_->supplies[supply].border_value, ";");
        });
        return bordered;
    }

    std::vector<Array> inputs_of(const Computation& computation) {
        std::vector<Array> inputs;
        for (Field i = 0; i < computation.supplies; ++i) {
            const std::size_t number = static_cast<std::size_t>(computation.first_supply) + static_cast<std::size_t>(i);
            const Supply& supply = spec_->supplies[number];
            if (supply.load == none) {
                inputs.push_back(computed_[static_cast<std::size_t>(supply.computation)]);
            } else {
                const Transfer& load = spec_->loads[static_cast<std::size_t>(supply.load)];
                inputs.push_back(
                    {text("in", supply.load), static_cast<DType>(load.type), local::max(load.step, 1), supply.channel});
            }
            if (supply.border_value != none)
                inputs.back() = with_constant_border(inputs.back(), computation, number);
        }
        return inputs;
    }

    struct Tap {
        std::size_t array;
        Offsets offsets;
    };

    /// What a computation's program means by its input `number`: every tap of each array in turn.
    static Tap tap_of(const Computation& computation, std::size_t number) {
        Offsets offsets{};
        for (std::size_t axis = static_cast<std::size_t>(computation.stencil_rank); axis-- > 0;) {
            const std::size_t taps = 2 * static_cast<std::size_t>(computation.radius[axis]) + 1;
            offsets[axis] = static_cast<Field>(number % taps);
            number /= taps;
        }
        return {number, offsets};
    }

    /// The results of a computation that `is_stored` go into the arrays `out0`, `out1` and so on.
    void compute(std::size_t number, bool is_stored) {
        const Computation& computation = spec_->computations[number];
        const Region& region = out_.region(computation.region);
        const Trace* original = spec_->traces[number];
        const std::vector<Array> inputs = inputs_of(computation);
        std::optional<WideTrace> wide;
        if (original != nullptr && frame_.is_lean != 0)
            wide.emplace(*original, [&](std::size_t input) { return inputs[tap_of(computation, input).array].bounds; });
        const Trace* trace = wide ? &*wide : original;

        std::vector<Array> results;
        for (std::size_t i = 0; i < (trace == nullptr ? 1 : trace->results.size()); ++i) {
            const Trace* typed = is_stored ? original : trace;
            results.push_back({is_stored ? text("out", i) : text("stage", number),
                               typed == nullptr ? inputs[0].type : typed->code[typed->results[i]].type});
            if (wide || original == nullptr)
                results[i].bounds = wide ? wide->result_bounds(i) : inputs[0].bounds;
            out_.declare(results[i].type, results[i].name, region);
        }
        const auto read = [&](std::size_t input) {
            const Tap tap = tap_of(computation, input);
            return element(inputs[tap.array], tap.offsets);
        };
        out_.all_loops(region, [&] {
            const std::vector<std::string> values = trace == nullptr
                                                        ? std::vector{element(inputs[0])}
                                                        : out_.values(*trace, computation.first_scalar, read);
            for (std::size_t i = 0; i < results.size(); ++i)
                out_.line(element(results[i]), " = ", values[i], ";");
        });
        computed_[number] = results[0];
    }

    const KernelSpec* spec_;
    Frame frame_;
    SourceWriter out_;
    std::vector<Array> computed_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD

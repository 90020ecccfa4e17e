#pragma once

// Writes the OpenCL C of a kernel from its spec. Only types, numbers and fixed names reach the text.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/embedded/border.hpp>
#include <weft/opencl/kernel_spec.hpp>
#include <weft/opencl/operations.hpp>
#include <weft/opencl/source_writer.hpp>
#include <weft/opencl/transfer_source.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <vector>

namespace weft::detail::inline WEFT_ISA {
namespace ocl {

class Generator {
public:
    explicit Generator(const KernelSpec& spec) : spec_(&spec), frame_(spec.frame), out_(spec) {}

    std::string source() && {
        out_.program(*spec_, spec_->regions.size() > 1 ? embedded::border_cl : "", [&] {
            locate_tile();
            TransferSource transfers(out_);
            transfers.write_rows();
            transfers.write_loads();
            for (std::size_t i = 0; i < spec_->computations.size(); ++i)
                compute(i);
            transfers.write_stores();
        });
        return out_.take();
    }

private:
    /// A private array, or one of the channels interleaved in it.
    struct Array {
        std::string name;
        DType type;
        Field step = 1;
        Field channel = 0;
    };

    using Offsets = std::array<Field, stencil_axes>;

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
        Array bordered{text("bordered", supply), array.type};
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
                    {text("in", supply.load), static_cast<DType>(load.type), std::max(load.step, 1), supply.channel});
            }
            if (supply.border_value != none)
                inputs.back() = with_constant_border(inputs.back(), computation, number);
        }
        return inputs;
    }

    /// What a computation's program means by its input `number`: every tap of each array in turn.
    [[nodiscard]] std::string tap(const Computation& computation, const std::vector<Array>& inputs,
                                  std::size_t number) const {
        Offsets offsets{};
        for (std::size_t axis = static_cast<std::size_t>(computation.stencil_rank); axis-- > 0;) {
            const std::size_t taps = 2 * static_cast<std::size_t>(computation.radius[axis]) + 1;
            offsets[axis] = static_cast<Field>(number % taps);
            number /= taps;
        }
        return element(inputs[number], offsets);
    }

    void compute(std::size_t number) {
        const Computation& computation = spec_->computations[number];
        const Trace* trace = spec_->traces[number];
        const std::vector<Array> inputs = inputs_of(computation);
        const bool is_last = number + 1 == spec_->computations.size();
        std::vector<Array> results;
        for (std::size_t i = 0; i < (trace == nullptr ? 1 : trace->results.size()); ++i) {
            results.push_back({is_last ? text("out", i) : text("stage", number),
                               trace == nullptr ? inputs[0].type : trace->code[trace->results[i]].type});
            out_.declare(results[i].type, results[i].name, out_.region(computation.region));
        }
        out_.all_loops(out_.region(computation.region), [&] {
            const std::vector<std::string> values =
                trace == nullptr ? std::vector{element(inputs[0])}
                                 : out_.values(*trace, computation.first_number,
                                               [&](std::size_t input) { return tap(computation, inputs, input); });
            for (std::size_t i = 0; i < results.size(); ++i)
                out_.line(element(results[i]), " = ", values[i], ";");
        });
        computed_.push_back(results[0]);
    }

    const KernelSpec* spec_;
    Frame frame_;
    SourceWriter out_;
    std::vector<Array> computed_;
};

} // namespace ocl
} // namespace weft::detail::inline WEFT_ISA

#pragma once

// A work-item reduces one window. Neighbours take adjacent elements, and the cache serves the taps that they share.

#include <weft/core/config.hpp>
#include <weft/expr/reduce/window_fold.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/kernel/image_kernel.hpp>
#include <weft/opencl/kernel/trace.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// Takes the place along an axis from `rest`, and finds its taps as WindowAxis::taps_inside does.
inline void write_window_axis(CodeWriter& code, const char* axis) {
    const auto taps_below = [&](const std::string& position) {
        const std::string distance = text("max((INDEX)(", position, " - start", axis, "), (INDEX)0)");
        return text("min((INDEX)(DILATION", axis, " == 1 ? ", distance, " : (", distance, " + DILATION", axis,
                    " - 1) / DILATION", axis, "), (INDEX)TAPS", axis, ")");
    };
    code.line("const INDEX outer", axis, " = PLACES", axis, " == 1 ? rest : rest / PLACES", axis, ";");
    code.line("const INDEX start", axis, " = (rest - outer", axis, " * PLACES", axis, ") * STRIDE", axis, " - BEFORE",
              axis, ";");
    code.line("const INDEX begin", axis, " = ", taps_below("0"), ";");
    code.line("const INDEX end", axis, " = ", taps_below(text("EXTENT", axis)), ";");
    code.line("count *= end", axis, " - begin", axis, ";");
    code.line("divisor *= COUNTS_PADDING ? ", taps_below(text("PADDED", axis)), " : end", axis, " - begin", axis, ";");
    code.line("rest = outer", axis, ";");
}

WEFT_PLANNING inline void fold_windows(const WindowTraces& traces, const SlidingWindows& windows, const Source& input,
                                       const Source& target) {
    static constexpr std::array<std::array<const char*, 7>, 3> names{
        {{"TAPS_Z", "STRIDE_Z", "DILATION_Z", "BEFORE_Z", "EXTENT_Z", "PADDED_Z", "PLACES_Z"},
         {"TAPS_Y", "STRIDE_Y", "DILATION_Y", "BEFORE_Y", "EXTENT_Y", "PADDED_Y", "PLACES_Y"},
         {"TAPS_X", "STRIDE_X", "DILATION_X", "BEFORE_X", "EXTENT_X", "PADDED_X", "PLACES_X"}}};
    ImageKernel kernel('w', 0, {&input, 1}, target);
    for (const WindowAxis& axis : windows.axes) {
        const Slide& slide = axis.slide;
        if (axis.extent + slide.before + slide.after + slide.stride + slide.dilation + slide.reach() >
            narrow_index_limit)
            kernel.wide_indices = 1;
    }
    kernel.buffer("INPUT", input);
    kernel.index("INPUT_OFFSET", input.layout.offset());
    kernel.buffer("TARGET", target, true);
    kernel.index("TARGET_OFFSET", target.layout.offset());
    kernel.index("INNER", windows.inner);
    kernel.index("COUNTS_PADDING", windows.counts_padding ? 1 : 0);
    kernel.number("IDENTITY", traces.state, traces.identity);
    for (std::size_t number = 0; number < names.size(); ++number) {
        const auto& [slide, extent, places] = windows.axes[number];
        const std::array<Index, 7> values{slide.taps, slide.stride,         slide.dilation, slide.before,
                                          extent,     extent + slide.after, places};
        for (std::size_t i = 0; i < values.size(); ++i)
            kernel.index(names[number][i], values[i]);
    }
    const ImageKernel::Part include = kernel.part(traces.include);
    const ImageKernel::Part combine = kernel.part(traces.combine);
    const ImageKernel::Part finish = kernel.part(traces.finish);
    kernel.run(target.layout.dense_size(), "", [&](CodeWriter& code) {
        const char* state = c_type(traces.state);
        code.line("INDEX rest = INNER == 1 ? item : item / INNER;");
        code.line("const INDEX first = INPUT_OFFSET + (item - rest * INNER);");
        code.line("int count = 1, divisor = 1;");
        for (const char* axis : {"_X", "_Y", "_Z"})
            write_window_axis(code, axis);
        code.line(state, " total = IDENTITY;");
        code.block("for (INDEX x = begin_X; x < end_X; ++x)", [&] {
            code.line("const INDEX left = start_X + x * DILATION_X;");
            code.line(state, " column = IDENTITY;");
            code.block("for (INDEX z = begin_Z; z < end_Z; ++z)", [&] {
                code.line("const INDEX top = (rest * EXTENT_Z + (start_Z + z * DILATION_Z)) * EXTENT_Y;");
                code.block("for (INDEX y = begin_Y; y < end_Y; ++y)", [&] {
                    code.line("const INDEX pixel = (top + (start_Y + y * DILATION_Y)) * EXTENT_X + left;");
                    ImageKernel::assign(code, include, {"column"}, {"column", "INPUT[first + pixel * INNER]"});
                });
            });
            ImageKernel::assign(code, combine, {"total"}, {"total", "column"});
        });
        ImageKernel::assign(code, finish, {"TARGET[TARGET_OFFSET + item]"}, {"total", "count", "divisor"});
    });
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Sampling at computed coordinates. A work-item places the window of one pixel, and blends each of its channels.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/image/sampling.hpp>
#include <weft/opencl/embedded/border.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/kernel/image_kernel.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The position that stands in for another, which is negative in a constant border.
inline std::string bordered(BorderMode mode, const std::string& position, const char* extent) {
    if (mode == BorderMode::replicate)
        return text("clamp((INDEX)", position, ", (INDEX)0, ", extent, " - 1)");
    const char* rule = mode == BorderMode::wrap ? "wrap" : mode == BorderMode::reflect ? "reflect" : "mirror";
    return text("(uint)", position, " < (uint)", extent, " ? ", position, " : ",
                mode == BorderMode::constant ? "-1" : text(rule, "(", position, ", ", extent, ")"));
}

/// Writes the loop over a pixel's channels, given the window's corner and fractions.
inline void write_blend(CodeWriter& code, const ImageKernel::Part& blend, Field side, BorderMode mode) {
    std::vector<std::string> inputs{"du", "dv"};
    for (Field i = 0; i < side; ++i) {
        code.line("const INDEX row", i, " = ", bordered(mode, text("(top + ", i, ")"), "HEIGHT"), ";");
        code.line("const INDEX column", i, " = ", bordered(mode, text("(left + ", i, ")"), "WIDTH"), ";");
        for (Field j = 0; j < side; ++j) {
            const std::string guard =
                mode == BorderMode::constant ? text("(row", i, " | column", j, ") < 0 ? CONSTANT : ") : "";
            inputs.push_back(text(guard, "IMAGE[first + row", i, " * ROW_STRIDE + column", j, " * COLUMN_STRIDE]"));
        }
    }
    code.block("for (INDEX channel = 0; channel < CHANNELS; ++channel)", [&] {
        code.line("const INDEX first = IMAGE_OFFSET + channel * CHANNEL_STRIDE;");
        ImageKernel::assign(code, blend, {"TARGET[TARGET_OFFSET + item * CHANNELS + channel]"}, inputs);
    });
}

WEFT_PLANNING inline void sample(const SamplingTraces& traces, const SamplingRule& sampling,
                                 std::span<const Source> inputs, const Source& target) {
    ImageKernel kernel('s', 8 * traces.side + static_cast<Field>(sampling.mode), inputs, target);
    kernel.images(inputs[0], target, sampling.constant);
    kernel.index("HEIGHT", inputs[0].shape()[0]);
    kernel.index("WIDTH", inputs[0].shape()[1]);
    const bool is_computed = sampling.coordinates != nullptr;
    constexpr std::array<std::array<const char*, 4>, 2> names{
        {{"U", "U_OFFSET", "U_DOWN", "U_ACROSS"}, {"V", "V_OFFSET", "V_DOWN", "V_ACROSS"}}};
    for (std::size_t i = 0; !is_computed && i < names.size(); ++i) {
        const Source& map = inputs[i + 1];
        kernel.buffer(names[i][0], map);
        kernel.index(names[i][1], map.layout.offset());
        kernel.index(names[i][2], map.layout.broadcast_stride(0, 2));
        kernel.index(names[i][3], map.layout.broadcast_stride(1, 2));
    }
    const ImageKernel::Part coordinates =
        is_computed ? kernel.part(static_cast<const Trace&>(*sampling.coordinates)) : ImageKernel::Part{};
    const ImageKernel::Part cell = kernel.part(traces.cell);
    const ImageKernel::Part blend = kernel.part(traces.blend);
    kernel.run(target.shape()[0] * target.shape()[1], embedded::border_cl, [&](CodeWriter& code) {
        code.line("const INDEX y = item / TARGET_WIDTH, x = item - y * TARGET_WIDTH;");
        code.line("float u, v, du, dv;");
        code.line("int left, top;");
        if (is_computed) {
            ImageKernel::assign(code, coordinates, {"u", "v"}, {"(float)x", "(float)y", "(float)x", "(float)y"});
        } else {
            code.line("u = U[U_OFFSET + y * U_DOWN + x * U_ACROSS];");
            code.line("v = V[V_OFFSET + y * V_DOWN + x * V_ACROSS];");
        }
        ImageKernel::assign(code, cell, {"left", "du"}, {"u"});
        ImageKernel::assign(code, cell, {"top", "dv"}, {"v"});
        write_blend(code, blend, traces.side, sampling.mode);
    });
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

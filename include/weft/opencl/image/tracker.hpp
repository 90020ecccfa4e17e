#pragma once

// Launches kernels_cl/lucas_kanade.cl on one level of two pyramids.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/image/features.hpp>
#include <weft/opencl/embedded/border.hpp>
#include <weft/opencl/embedded/lucas_kanade.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/index/indices.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <concepts>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

WEFT_PLANNING inline void refine_tracks(const TrackingRule& rule, const Source& previous, const Source& next,
                                        float scale, const Source& states) {
    constexpr Index most_template_pixels = Index{1} << 22U;
    constexpr Index sum_bytes = 32;
    const Shape& shape = next.shape();
    if (local::max(shape[0], shape[1]) >= Index{1} << 30U)
        fail<DeviceError>("track_points: a device takes sides below 2^30, but the shape is ", shape);
    const BorderMode mode = rule.border.mode;
    const char* const place = mode == BorderMode::mirror    ? "#define PLACE mirror\n"
                              : mode == BorderMode::reflect ? "#define PLACE reflect\n"
                              : mode == BorderMode::wrap    ? "#define PLACE wrap\n"
                                                            : "#define PLACE(i, n) clamp(i, 0, n - 1)\n";
    const int outside = mode == BorderMode::constant ? static_cast<int>(rule.border.value.rounded()) : -1;
    const Index count = states.shape()[0];
    const Index area = Index{rule.window} * rule.window;
    const Index batch = local::min(count, divide_up(most_template_pixels, area));
    const Source templates = allocate<OpenCL>("track_points", DType::i16, {batch, area, 4});
    for (Index first = 0; first < count; first += batch) {
        Launch launch(place, {embedded::border_cl, embedded::lucas_kanade_cl});
        const Index group = local::min<Index>(fitting_group(launch, sum_bytes), 64);
        launch.buffer(previous).number(previous.layout.offset()).buffer(next).number(next.layout.offset());
        launch.number(static_cast<int>(shape[0])).number(static_cast<int>(shape[1])).number(outside);
        launch.buffer(states).number(first).number(scale).number(rule.window).number(rule.iterations);
        launch.number(rule.least_step).number(rule.least_eigenvalue).number(rule.least_determinant);
        launch.number(rule.overhang).buffer(templates).local_memory(sum_bytes * group);
        launch.run(local::min(batch, count - first) * group, group);
    }
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

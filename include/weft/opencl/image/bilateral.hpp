#pragma once

// Launches kernels_cl/bilateral.cl.

#include <weft/core/config.hpp>
#include <weft/expr/image/bilateral.hpp>
#include <weft/opencl/embedded/bilateral.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/index/indices.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

WEFT_PLANNING inline void filter_bilateral(const BilateralWindow& window, const Source& planes, const Source& target) {
    const Shape& shape = target.shape();
    Launch launch(text(define_type("PIXEL", target.type), "#define CHANNELS ", shape[0], "\n"),
                  {embedded::bilateral_cl});
    launch.buffer(planes).number(planes.layout.offset()).number(planes.shape()[1]).number(planes.shape()[2]);
    // The first tap is at the top of the disk.
    const float spatial = window.taps[0].spatial / static_cast<float>(window.radius * window.radius);
    launch.number(static_cast<std::int32_t>(window.radius)).number(spatial).number(window.range);
    launch.buffer(target).number(target.layout.offset()).number(shape[1]).number(shape[2]);
    launch.run(shape[1] * shape[2], fitting_group(launch));
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

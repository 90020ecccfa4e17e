#pragma once

// Launches kernels_cl/hysteresis.cl, the last step of Canny's detector.

#include <weft/core/config.hpp>
#include <weft/expr/image/features.hpp>
#include <weft/opencl/embedded/hysteresis.hpp>
#include <weft/opencl/embedded/union_find.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/index/indices.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <concepts>
#include <cstdint>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The classes are a temporary, so their offset in their buffer is 0.
WEFT_PLANNING inline void follow_edges(std::span<const Source> inputs, const Source& target) {
    const Index size = target.layout.dense_size();
    if (!fits<std::uint32_t>(size + 1))
        fail<DeviceError>("canny: a device takes fewer than 2^32 pixels, but the shape is ", target.shape());
    const Source parents = allocate<OpenCL>("canny", DType::u32, {size + 1});
    for (const char* step : {"#define START\n", "#define JOIN\n", ""}) {
        Launch launch(step, {embedded::union_find_cl, embedded::hysteresis_cl});
        launch.buffer(inputs[0]).number(static_cast<std::uint32_t>(size));
        launch.number(static_cast<std::uint32_t>(target.shape()[1])).buffer(parents);
        launch.buffer(target).number(target.layout.offset()).run(divide_up(size, 4), fitting_group(launch));
    }
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Launches kernels_cl/components.cl and kernels_cl/distance.cl.

#include <weft/core/config.hpp>
#include <weft/expr/image/regions.hpp>
#include <weft/opencl/embedded/components.hpp>
#include <weft/opencl/embedded/distance.hpp>
#include <weft/opencl/embedded/union_find.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/index/indices.hpp>
#include <weft/opencl/runtime/launch.hpp>
#include <weft/opencl/runtime/memory.hpp>

#include <cstdint>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

WEFT_PLANNING inline RegionTables label_regions(const Source& mask, bool diagonals, const Source& labels) {
    enum Stage : std::uint8_t { start, join, count, scan_rows, scan_image, number, measure, finish };
    constexpr const char* name = "connected_components";
    constexpr Index segment = 32;
    const Index width = labels.shape()[1];
    const Index height = width == 0 ? 0 : labels.shape()[0];
    const Index segments = height * divide_up(width, segment);
    const Source parents = allocate<OpenCL>(name, DType::u32, {height * width + 1});
    const Source starts = allocate<OpenCL>(name, DType::u32, {1 + height + segments});
    RegionTables tables;
    const auto run = [&](Stage stage, Index items) {
        if (items == 0)
            return;
        Launch launch(text("#define SEGMENT ", segment, "\n"), {embedded::union_find_cl, embedded::components_cl});
        launch.number(std::int32_t{stage}).number(static_cast<std::uint32_t>(items));
        launch.buffer(mask)
            .number(mask.layout.offset())
            .number(static_cast<std::uint32_t>(height))
            .number(static_cast<std::uint32_t>(width))
            .number(std::int32_t{diagonals});
        launch.buffer(parents)
            .buffer(starts)
            .buffer(labels)
            .buffer(tables.areas)
            .buffer(tables.boxes)
            .buffer(tables.sums);
        launch.run(items, fitting_group(launch));
    };
    for (const Stage stage : {start, join, count})
        run(stage, segments);
    run(scan_rows, height);
    run(scan_image, 1);
    const Source total = allocate<Cpu>(name, DType::u32, {1});
    download(total, {starts.origin, Layout(Shape{1}), starts.type}).wait();
    const Index label_count = *reinterpret_cast<const std::uint32_t*>(total.host_address());
    tables = RegionTables::for_labels<OpenCL>(label_count);
    run(number, local::max<Index>(segments, 1));
    run(measure, segments);
    run(finish, label_count);
    return tables;
}

WEFT_PLANNING inline void transform_distances(std::span<const Source> inputs, const Source& target) {
    const Shape& shape = target.shape();
    const Source vertices = allocate<OpenCL>("distance_transform", DType::i32, {2, shape[0], shape[1]});
    for (const std::int32_t along_rows : {0, 1}) {
        Launch launch("", {embedded::distance_cl});
        launch.number(along_rows).buffer(inputs[0]).number(inputs[0].layout.offset()).number(shape[0]).number(shape[1]);
        launch.buffer(vertices).buffer(target).number(target.layout.offset());
        // There are few work-items, so small groups reach more compute units.
        launch.run(shape[along_rows != 0 ? 0 : 1], local::min<Index>(fitting_group(launch), 32));
    }
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

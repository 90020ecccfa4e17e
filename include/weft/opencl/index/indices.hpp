#pragma once

// What the device's gathers, scatters and compactions share.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/opencl/embedded/index_range.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// Defines a macro as the OpenCL C type of any element but a short float.
inline std::string define_type(const char* macro, DType type) {
    constexpr std::array<const char*, 13> names{"uchar", "char",  "short", "int", "long",  "uchar", "ushort",
                                                "uint",  "ulong", "",      "",    "float", "double"};
    return text("#define ", macro, " ", names[static_cast<std::size_t>(type)], "\n");
}

/// The definitions that kernels_cl/index_loop.cl needs.
inline std::string define_loop(const List<IndexAxis>& loop, DType index_type) {
    std::string result = text(define_type("INDEX", index_type), "#define RANK ", loop.size(), "\n#define EACH_AXIS(F)");
    for (std::size_t axis = 0; axis < loop.size(); ++axis)
        result += text(" F(", axis, ")");
    return result + "\n";
}

inline Launch& pass_loop(Launch& launch, const List<IndexAxis>& loop) {
    for (const IndexAxis& axis : loop)
        launch.number(axis.extent).number(axis.base).number(axis.index).number(axis.value);
    return launch;
}

/// The size of group for work-items that need `local_bytes` each.
inline Index fitting_group(const Launch& launch, Index local_bytes = 1) {
    return driver::fitting_group(driver::Context::current().device(), launch.group_limit(), local_bytes);
}

/// As many groups as keep the device busy.
inline Index busy_groups() {
    return 8 * Index{driver::Context::current().device().compute_units};
}

/// The lowest and the highest of contiguous integers, as two elements on the device.
WEFT_PLANNING inline Source find_range(Source indices) {
    do {
        Launch launch(define_type("INDEX", indices.type), {embedded::index_range_cl});
        const Index count = indices.layout.dense_size();
        const Index size = static_cast<Index>(size_of(indices.type));
        const Index group = fitting_group(launch, 2 * size);
        const Index groups = local::min(divide_up(count, 16 * group), busy_groups());
        const Source ranges = allocate<OpenCL>("take", indices.type, {2 * groups});
        launch.buffer(indices).number(indices.layout.offset()).number(count).buffer(ranges);
        launch.local_memory(group * size).local_memory(group * size).run(groups * group, group);
        indices = ranges;
    } while (indices.layout.dense_size() > 2);
    return indices;
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

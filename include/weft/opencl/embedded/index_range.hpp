#pragma once

// Generated from kernels_cl/index_range.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* index_range_cl = R"cl(
// Each group writes the lowest and the highest of its share of the indices, whose type is INDEX.

kernel void weft(global const INDEX* indices, long offset, long count, global INDEX* ranges, local INDEX* lows,
                 local INDEX* highs) {
    const int me = get_local_id(0);
    INDEX low = indices[offset];
    INDEX high = low;
#pragma unroll 4
    for (long i = get_global_id(0); i < count; i += get_global_size(0)) {
        const INDEX index = indices[offset + i];
        low = min(low, index);
        high = max(high, index);
    }
    for (int width = get_local_size(0) / 2; width > 0; width /= 2) {
        if (me >= width && me < 2 * width) {
            lows[me] = low;
            highs[me] = high;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < width) {
            low = min(low, lows[me + width]);
            high = max(high, highs[me + width]);
        }
    }
    if (me == 0) {
        ranges[2 * get_group_id(0)] = low;
        ranges[2 * get_group_id(0) + 1] = high;
    }
}
)cl";

} // namespace weft::detail::embedded

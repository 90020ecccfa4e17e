#pragma once

// Generated from kernels_cl/hysteresis.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* hysteresis_cl = R"cl(
// Hysteresis by union-find, in three steps that START, JOIN or neither choose. Each work-item has four pixels.
//
// It follows union_find.cl. Only weak pixels take part. The one at position p is node p + 1, and node 0 stands for all
// the strong ones, so a pixel is an edge if its root is 0.

#define WEAK 1
#define STRONG 2

// The class of the pixel at an offset from the one at position `at`, which is in column x.
uchar class_beside(global const uchar* classes, uint size, uint width, uint at, uint x, int dy, int dx) {
    const long position = at + dy * (long)width + dx;
    return x + dx < width && position >= 0 && position < size ? classes[position] : 0;
}

kernel void weft(global const uchar* classes, uint size, uint width, global uint* parents, global uchar* mask,
                 long mask_offset) {
    if (get_global_id(0) > (size - 1) / 4)
        return;
    const uint first = 4 * get_global_id(0);
    const bool is_whole = size - first >= 4;
    uchar4 own = 0;
    if (is_whole)
        own = *(global const uchar4*)(classes + first);
    else
        own.xyz = (uchar3)(classes[first], first + 1 < size ? classes[first + 1] : 0,
                           first + 2 < size ? classes[first + 2] : 0);
    const uchar4 bits = (uchar4)(1, 2, 4, 8);
    const uchar4 weak = as_uchar4(own == (uchar4)(WEAK)) & bits;
    uchar reached = 0;

    for (uint left = weak.x | weak.y | weak.z | weak.w; left != 0; left &= left - 1) {
        const uint lane = popcount(~left & (left - 1));
        const uint at = first + lane;
        const uint x = at % width;
#if defined(START)
        uchar around = 0;
        for (int dy = -1; dy <= 1; ++dy) {
            for (int dx = -1; dx <= 1; ++dx)
                around |= class_beside(classes, size, width, at, x, dy, dx);
        }
        parents[at + 1] = (around & STRONG) != 0 ? 0 : at + 1;
#elif defined(JOIN)
        // The four neighbours that come earlier.
        for (int i = 0; i < 4; ++i) {
            const int dy = i / 3 - 1;
            const int dx = i % 3 - 1;
            if (class_beside(classes, size, width, at, x, dy, dx) == WEAK)
                join(parents, at + 1, at + 1 + dy * width + dx);
        }
#else
        reached |= (find_root(parents, at + 1) == 0) << lane;
#endif
    }

#if !defined(START) && !defined(JOIN)
    const uchar4 edges = as_uchar4(own == (uchar4)(STRONG) | (bits & reached) != (uchar4)(0));
    global uchar* to = mask + mask_offset + first;
    if (is_whole && mask_offset % 4 == 0) {
        *(global uchar4*)to = edges;
    } else {
        const uchar each[4] = {edges.x, edges.y, edges.z, edges.w};
        for (uint i = 0; i < min(size - first, 4u); ++i)
            to[i] = each[i];
    }
#endif
}
)cl";

} // namespace weft::detail::embedded

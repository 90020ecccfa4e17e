#pragma once

// Generated from kernels_cl/index_loop.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* index_loop_cl = R"cl(
// What gathers and scatters share. INDEX is the type of the indices, and EACH_AXIS(F) applies F to the number of each
// axis of the loop, the innermost first.

// The strides of one axis, or the offsets of one element, in the indexed tensor, the indices and the values.
typedef struct {
    long base;
    long index;
    long value;
} Place;

typedef struct {
    ulong extent;
    Place stride;
} Axis;

#define AXIS_PARAMETERS(a) , ulong extent##a, long base##a, long index##a, long value##a
#define AXIS_VALUE(a) {extent##a, {base##a, index##a, value##a}},

ulong quotient(ulong a, ulong b) {
    return ((a | b) >> 32) == 0 ? (uint)a / (uint)b : a / b;
}

Place locate(const Axis* axes, int rank, ulong item) {
    Place place = {0, 0, 0};
#pragma unroll
    for (int a = 0; a < rank; ++a) {
        const ulong rest = a + 1 < rank ? quotient(item, axes[a].extent) : 0;
        const long position = item - rest * axes[a].extent;
        place.base += position * axes[a].stride.base;
        place.index += position * axes[a].stride.index;
        place.value += position * axes[a].stride.value;
        item = rest;
    }
    return place;
}

// As wf::IndexMode.
enum { mode_raise, mode_clip, mode_wrap, mode_fill };

// The position in [0, extent) that an index names, or -1 if there is none.
long resolve(INDEX index, long extent, int mode) {
    const bool is_negative = index < 0;
    const ulong inward = is_negative ? ~(ulong)(long)index : (ulong)index; // from the end that the index counts from
    if (mode == mode_clip)
        return is_negative ? 0 : min(inward, (ulong)extent - 1);
    if (inward >= (ulong)extent && mode != mode_wrap)
        return -1;
    const long wrapped = inward < (ulong)extent ? inward : inward % (ulong)extent;
    return is_negative ? extent - 1 - wrapped : wrapped;
}
)cl";

} // namespace weft::detail::embedded

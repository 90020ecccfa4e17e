#pragma once

// Generated from kernels_cl/scatter_keys.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* scatter_keys_cl = R"cl(
// Follows index_loop.cl. The key of a term is where it goes in the target, or all ones if it is dropped.

kernel void weft(global KEY* keys, long first_key, global const INDEX* indices, long index_offset, ulong count,
                 long extent, long stride, int mode EACH_AXIS(AXIS_PARAMETERS)) {
    const Axis axes[] = {EACH_AXIS(AXIS_VALUE)};
    if (get_global_id(0) >= count)
        return;
    const Place place = locate(axes, RANK, get_global_id(0));
    const long position = resolve(indices[index_offset + place.index], extent, mode);
    keys[get_global_id(0)] = position < 0 ? ~(KEY)0 : (KEY)(first_key + place.base + position * stride);
}
)cl";

} // namespace weft::detail::embedded

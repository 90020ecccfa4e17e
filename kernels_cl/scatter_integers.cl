// Follows index_loop.cl and atomic_sum.cl. Adds values of type VALUE to sums of type SUM, which is uint or ulong.

kernel void weft(global SUM* target, long target_offset, global const INDEX* indices, long index_offset,
                 global const VALUE* values, long value_offset, ulong count, long extent, long stride,
                 int mode EACH_AXIS(AXIS_PARAMETERS)) {
    const Axis axes[] = {EACH_AXIS(AXIS_VALUE)};
    if (get_global_id(0) >= count)
        return;
    const Place place = locate(axes, RANK, get_global_id(0));
    const long position = resolve(indices[index_offset + place.index], extent, mode);
    if (position < 0)
        return;
    global SUM* const sum = target + (target_offset + place.base + position * stride);
    const SUM term = (SUM)values[value_offset + place.value];
    if (sizeof(SUM) == 4)
        atomic_add((volatile global uint*)sum, (uint)term);
    else
        add_wide((global ulong*)sum, term);
}

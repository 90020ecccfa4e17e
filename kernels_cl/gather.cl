// Follows index_loop.cl. Moves units of type UNIT: elements, or several adjacent ones that share an index.
// FILL makes a unit from the 16 bytes of `fill` and `upper_fill`.
// Each work-item loads DEPTH of them before it stores any, which keeps more loads in flight.

kernel void weft(global const UNIT* data, long data_offset, global const INDEX* indices, long index_offset,
                 global UNIT* target, long target_offset, ulong count, ulong fill, ulong upper_fill, long extent,
                 long stride, int mode EACH_AXIS(AXIS_PARAMETERS)) {
    const Axis axes[] = {EACH_AXIS(AXIS_VALUE)};
    const ulong group = get_local_size(0);
    const ulong first = get_group_id(0) * group * DEPTH + get_local_id(0);
    long bases[DEPTH];
    INDEX chosen[DEPTH];
    UNIT units[DEPTH];
#pragma unroll
    for (int i = 0; i < DEPTH; ++i) {
        const Place place = locate(axes, RANK, min(first + i * group, count - 1));
        bases[i] = data_offset + place.base;
        chosen[i] = indices[index_offset + place.index];
    }
#pragma unroll
    for (int i = 0; i < DEPTH; ++i) {
        const long position = resolve(chosen[i], extent, mode);
        units[i] = position < 0 ? FILL : data[bases[i] + position * stride];
    }
#pragma unroll
    for (int i = 0; i < DEPTH; ++i) {
        if (first + i * group < count)
            target[target_offset + first + i * group] = units[i];
    }
}

// Follows index_loop.cl. Sums the runs of equal keys among `count` terms in sorted order. The first KEYED axes number
// the terms, and the others the `width` lanes of each, which go to different elements.
//
// A block of level L is 16^L aligned terms. Launches for level 1, 2, ... sum the blocks that lie within one run. Then
// one for level 0 adds up each run from the largest blocks that fit, so no work-item takes more than 30 steps a level.

#define FAN_BITS 4

// The blocks of all the levels from 1 up are stored one level after another.
ulong level_start(ulong count, int level) {
    ulong start = 0;
    for (int below = 1; below < level; ++below)
        start += count >> (FAN_BITS * below);
    return start;
}

bool block_has_key(global const KEY* keys, ulong count, ulong first, int level, KEY key) {
    const ulong size = (ulong)1 << (FAN_BITS * level);
    return (first & (size - 1)) == 0 && first + size <= count && keys[first + size - 1] == key;
}

kernel void weft(global SUM* target, long target_offset, global const SUM* values, long value_offset,
                 global const KEY* keys, global const long* order, global SUM* blocks, ulong count, ulong width,
                 int level EACH_AXIS(AXIS_PARAMETERS)) {
    const Axis axes[] = {EACH_AXIS(AXIS_VALUE)};
    const ulong number = quotient(get_global_id(0), width);
    const ulong lane = get_global_id(0) - number * width;
    const ulong first = number << (FAN_BITS * level);
    if (first >= count)
        return;
    const KEY key = keys[first];
    if (key == ~(KEY)0)
        return;
    const Place place = locate(axes + KEYED, RANK - KEYED, lane);
    const long terms = value_offset + place.value;

    SUM sum = -0.0f;
    if (level > 0) {
        if (!block_has_key(keys, count, first, level, key))
            return;
        const ulong below = level_start(count, level - 1) + (number << FAN_BITS);
        for (int i = 0; i < (1 << FAN_BITS); ++i)
            sum += level == 1 ? values[terms + locate(axes, KEYED, order[first + i]).value]
                              : blocks[(below + i) * width + lane];
        blocks[(level_start(count, level) + number) * width + lane] = sum;
    } else if (first == 0 || keys[first - 1] != key) {
        for (ulong next = first; next < count && keys[next] == key;) {
            int fitting = 0;
            while (block_has_key(keys, count, next, fitting + 1, key))
                ++fitting;
            sum += fitting == 0 ? values[terms + locate(axes, KEYED, order[next]).value]
                                : blocks[(level_start(count, fitting) + (next >> (FAN_BITS * fitting))) * width + lane];
            next += (ulong)1 << (FAN_BITS * fitting);
        }
        target[target_offset + (long)key + place.base] += sum;
    }
}

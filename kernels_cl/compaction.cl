// The steps of a compaction, one of which is chosen by COUNT, SCAN, or neither. Each group has a block of the mask, and
// each work-item reads 16 adjacent bytes of it at a time.

// The sum of the values of the earlier work-items, and in `total` that of the whole group.
long scan_group(long value, local long* sums, long* total) {
    const int me = get_local_id(0);
    long sum = value;
    sums[me] = sum;
    for (int distance = 1; distance < get_local_size(0); distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += me >= distance ? sums[me - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[me] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    *total = sums[get_local_size(0) - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum - value;
}

// A bit for each of the 16 bytes from `first` on that is before the end, and not 0.
uint mask_bits(global const uchar* mask, long first, long end) {
    uint bits = 0;
    if (first + 16 <= end && first % 16 == 0) {
        const uchar16 weights = (uchar16)(1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128);
        const uchar16 set = as_uchar16(*(global const uchar16*)(mask + first) != (uchar16)(0)) & weights;
        const uint4 sums = as_uint4(set) * 0x01010101u >> 24; // of four bytes each
        return sums.x | sums.y | (sums.z | sums.w) << 8;
    }
    for (int i = 0; i < 16 && first + i < end; ++i)
        bits |= (uint)(mask[first + i] != 0) << i;
    return bits;
}

#if defined(COUNT)

kernel void weft(global const uchar* mask, long offset, long size, long block, global long* counts, local long* sums) {
    const long first = offset + get_group_id(0) * block;
    const long end = min(first + block, offset + size);
    long count = 0;
    for (long at = first + 16 * get_local_id(0); at < end; at += 16 * get_local_size(0))
        count += popcount(mask_bits(mask, at, end));
    scan_group(count, sums, &count);
    if (get_local_id(0) == 0)
        counts[get_group_id(0)] = count;
}

#elif defined(SCAN)

// One group turns the counts into the start of each block in the result, which are followed by the end.
kernel void weft(global long* counts, int blocks, local long* sums) {
    const int share = (blocks + get_local_size(0) - 1) / get_local_size(0);
    const int first = get_local_id(0) * share;
    const int end = min(first + share, blocks);
    long total = 0;
    for (int i = first; i < end; ++i)
        total += counts[i];
    long start = scan_group(total, sums, &total);
    for (int i = first; i < end; ++i) {
        const long count = counts[i];
        counts[i] = start;
        start += count;
    }
    if (get_local_id(0) == 0)
        counts[blocks] = total;
}

#else

// Writes the kept elements of the data, or without data `position / divisor % extent`. The places that are kept are
// first listed in local memory, so that neighbouring work-items write neighbouring results.
kernel void weft(global const uchar* mask, long offset, long size, long block, global const long* starts,
                 local long* sums, local ushort* kept, global UNIT* target, long target_offset, long step,
                 global const UNIT* data, long data_offset, ulong divisor, ulong extent) {
    const long first = get_group_id(0) * block;
    const long end = min(first + block, size);
    long next = starts[get_group_id(0)];
    for (long tile = first; tile < end; tile += 16 * get_local_size(0)) {
        const int mine = 16 * get_local_id(0);
        uint bits = mask_bits(mask, offset + tile + mine, offset + end);
        long count = 0;
        for (int i = scan_group(popcount(bits), sums, &count); bits != 0; bits &= bits - 1)
            kept[i++] = mine + popcount(~bits & (bits - 1));
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = get_local_id(0); i < count; i += get_local_size(0)) {
            const ulong position = tile + kept[i];
            const ulong along = divisor == 1 ? position : position / divisor;
            target[target_offset + (next + i) * step] =
                data != 0 ? data[data_offset + position] : (UNIT)(along < extent ? along : along % extent);
        }
        next += count;
    }
}

#endif

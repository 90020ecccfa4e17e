// Follows atomic_sum.cl. Counts indices of type INDEX, all of which are in range. The first `local_bins` are counted
// in local memory by each group, which sees fewer than 2^32 indices.

kernel void weft(global ulong* counts, global const INDEX* indices, long offset, long count, int local_bins,
                 local uint* partial) {
    for (int bin = get_local_id(0); bin < local_bins; bin += get_local_size(0))
        partial[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const long step = get_global_size(0);
    for (long first = get_global_id(0); first < count; first += 4 * step) {
        INDEX bins[4];
#pragma unroll
        for (int i = 0; i < 4; ++i)
            bins[i] = indices[offset + min(first + i * step, count - 1)];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            if (first + i * step < count && bins[i] < local_bins)
                atomic_inc(partial + bins[i]);
            else if (first + i * step < count)
                add_wide(counts + bins[i], 1);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = get_local_id(0); bin < local_bins; bin += get_local_size(0)) {
        if (partial[bin] != 0)
            add_wide(counts + bin, partial[bin]);
    }
}

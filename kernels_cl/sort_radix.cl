// Follows sort_items.cl. One pass of a radix sort over long rows, by the byte of the key at `shift`. It has three steps,
// of which STEP chooses one: counting each tile's digits, adding the counts up over the tiles, and moving the items.
// Counts lie as (rows, digits, tiles). A group has a work-item for each digit.

#define GROUP 256
#define TILE (GROUP * RUN)
#define DIGIT(item) (KEY(item) >> shift & 255)

// The sum of the values of the earlier work-items, and in `total` that of the whole group.
uint scan_group(uint value, local uint* sums, uint* total) {
    const int id = get_local_id(0);
    sums[id / 16 * 17 + id % 16] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < 16) {
        uint sum = 0;
        for (int i = 0; i < 17; ++i) {
            const uint next = i < 16 ? sums[id * 17 + i] : 0;
            sums[id * 17 + i] = sum;
            sum += next;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint before = sums[id / 16 * 17 + id % 16];
    *total = 0;
    for (int i = 0; i < 16; ++i) {
        before += i < id / 16 ? sums[i * 17 + 16] : 0;
        *total += sums[i * 17 + 16];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return before;
}

// The gaps spread a work-item's eight adjacent counters over the banks.
#define COUNTER(place) counters[(place) + (place) / 32]

// Sorts the tile by four bits, and keeps the order of equal ones. A counter has two digits in its halves.
void sort_tile(local Item* tile, local uint* sums, int shift) {
    const int id = get_local_id(0);
    local uint* const counters = sums + 16 * 17;
    Item run[RUN];
    uint earlier[RUN];
    for (int i = 0; i < 8; ++i)
        COUNTER(i * GROUP + id) = 0;
#pragma unroll
    for (int n = 0; n < RUN; ++n) {
        run[n] = tile[id * RUN + n];
        const uint digit = KEY(run[n]) >> shift & 15;
        earlier[n] = COUNTER(digit % 8 * GROUP + id);
        COUNTER(digit % 8 * GROUP + id) = earlier[n] + (digit < 8 ? 1 : 0x10000);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint sum = 0, total;
    for (int i = 0; i < 8; ++i)
        sum += COUNTER(8 * id + i);
    sum = scan_group(sum, sums, &total);
    sum += total << 16;
    for (int i = 0; i < 8; ++i) {
        const uint count = COUNTER(8 * id + i);
        COUNTER(8 * id + i) = sum;
        sum += count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int n = 0; n < RUN; ++n) {
        const uint digit = KEY(run[n]) >> shift & 15;
        const uint places = COUNTER(digit % 8 * GROUP + id) + earlier[n];
        tile[digit < 8 ? places & 0xffff : places >> 16] = run[n];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// It reads `from`, or else the elements, and writes `to`, or else the results.
kernel void weft(CODE_PARAMETERS, ROW_PARAMETERS, global const Item* from, global Item* to, global uint* counts,
                 global uint* totals, int tiles, int shift) {
    local uint sums[16 * 17 + 8 * GROUP + 8 * GROUP / 32];
    const int id = get_local_id(0);
    uint total;
#if STEP == 1
    global uint* const line = counts + (long)get_group_id(0) * tiles;
    const int share = (tiles + GROUP - 1) / GROUP, end = min((id + 1) * share, tiles);
    uint sum = 0;
    for (int i = id * share; i < end; ++i)
        sum += line[i];
    sum = scan_group(sum, sums, &total);
    for (int i = id * share; i < end; ++i) {
        const uint count = line[i];
        line[i] = sum;
        sum += count;
    }
    if (id == 0)
        totals[get_group_id(0)] = total;
#else
    const Code code = CODE;
    const long row = get_group_id(0) / tiles, number = get_group_id(0) - row * tiles;
    const int count = (int)min(length - number * TILE, (long)TILE);
    global uint* const own_count = counts + (row * GROUP + id) * tiles + number;
    Item run[RUN];
#pragma unroll
    for (int n = 0; n < RUN; ++n) {
        const long position = row * length + number * TILE + min(n * GROUP + id, count - 1);
        run[n] = from ? from[position] : (Item)load_bits(&code, elements, elements_at + position);
    }
#pragma unroll
    for (int n = 0; n < RUN; ++n) {
        if (!from)
            run[n] = ITEM(key_of(&code, LOW_WORD(run[n])), number * TILE + n * GROUP + id);
    }
#if STEP == 0
    sums[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int n = 0; n < RUN; ++n) {
        if (n * GROUP + id < count)
            atomic_inc(sums + DIGIT(run[n]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    *own_count = sums[id];
#else
    local Item tile[TILE];
#pragma unroll
    for (int n = 0; n < RUN; ++n)
        tile[n * GROUP + id] = n * GROUP + id < count ? run[n] : PADDING;
    const uint start = *own_count + scan_group(totals[row * GROUP + id], sums, &total);
    for (int half_digit = 0; half_digit < 2; ++half_digit)
        sort_tile(tile, sums, shift + 4 * half_digit);

    // For each digit: from a place in the tile to one in the row.
    sums[id] = start;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int place = id; place < count; place += GROUP) {
        if (place > 0 && DIGIT(tile[place]) != DIGIT(tile[place - 1]))
            sums[DIGIT(tile[place])] -= place;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int place = id; place < count; place += GROUP) {
        const Item item = tile[place];
        const uint in_row = sums[DIGIT(item)] + place;
        if (to)
            to[row * length + in_row] = item;
        else if (in_row < keep)
            write_result(&code, ROWS, row, in_row, item);
    }
#endif
#endif
}

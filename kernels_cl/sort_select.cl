// Follows sort_items.cl. Finds the least `keep` items of each long row, in no order. Their upper limit is narrowed down
// a byte at a time, from the top: all groups count the digits of the items that are still in question, and one
// work-item for each row then chooses the digit at `shift`. A choice at 64 begins, and a count at -8 collects.

typedef struct {
    Item limit;
    uint missing; // of the items in question; 0 once the limit is final
    uint unused;
    uint bins[256];
} Search;

kernel void weft(CODE_PARAMETERS, ROW_PARAMETERS, global Search* searches, global Item* to, int groups,
                 int shift, int chooses) {
    local uint bins[256];
    const int id = get_local_id(0), group_size = get_local_size(0);
    const long row = get_group_id(0) / groups;
    global Search* const search = searches + row;
    const Item limit = shift == 64 ? PADDING : search->limit;
    const uint missing = shift == 64 ? (uint)keep : search->missing;
    const bool counts = !chooses && shift >= 0 && missing != 0;
    for (int digit = id; digit < 256; digit += group_size)
        bins[digit] = chooses && shift < 64 ? search->bins[digit] : 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    if (counts || shift < 0) {
        const Code code = CODE;
        const long stride = (long)groups * group_size;
        for (long first = (get_group_id(0) - row * groups) * group_size + id; first < length; first += 4 * stride) {
            Key bits[4];
#pragma unroll
            for (int n = 0; n < 4; ++n)
                bits[n] = load_bits(&code, elements, elements_at + row * length + min(first + n * stride, length - 1));
#pragma unroll
            for (int n = 0; n < 4; ++n) {
                const Item item = ITEM(key_of(&code, bits[n]), first + n * stride);
                if (first + n * stride >= length)
                    continue;
                if (shift < 0 && item <= limit)
                    to[row * keep + atomic_inc(search->bins)] = item;
                else if (shift >= 0 && (item ^ limit) >> shift < 256)
                    atomic_inc(bins + (item >> shift & 255));
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int digit = id; digit < 256; digit += group_size) {
        if (chooses)
            search->bins[digit] = 0;
        else if (bins[digit] != 0)
            atomic_add(search->bins + digit, bins[digit]);
    }
    if (chooses && id == 0) {
        uint digit = 0, rest = missing;
        const bool narrows = shift < 64 && missing != 0;
        while (narrows && bins[digit] < rest)
            rest -= bins[digit++];
        search->limit = narrows ? limit - ((Item)(255 - digit) << shift) : limit;
        search->missing = narrows && bins[digit] == rest ? 0 : rest;
    }
}

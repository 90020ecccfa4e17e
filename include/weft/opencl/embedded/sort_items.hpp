#pragma once

// Generated from kernels_cl/sort_items.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* sort_items_cl = R"cl(
// An item is a key and its index in the row. No two are equal, so any correct sort of them is stable.
// A work-item holds RUN of them in registers. RUN is odd, which spreads neighbours' runs over the banks of local memory.

#ifdef WIDE
typedef ulong2 Item;
#define PADDING ((Item)(~0ul, ~0ul))
#define ITEM(key, index) ((Item)(key, (ulong)(index)))
#define KEY(item) (item).x
#define LOW_WORD(item) (item).y
#define BEFORE(a, b) ((a).x < (b).x || ((a).x == (b).x && (a).y < (b).y))
#else
typedef ulong Item;
#define PADDING (~0ul)
#define ITEM(key, index) upsample(key, (uint)(index))
#define KEY(item) (uint)((item) >> 32)
#define LOW_WORD(item) (uint)(item)
#define BEFORE(a, b) ((a) < (b))
#endif
#define INDEX(item) (long)LOW_WORD(item)

#ifdef SHORT_INDICES
// Wide items take 12 bytes in global memory, where the keys of each 32 are followed by their indices.
#define KEY_AT(space, items, i) ((space ulong*)(items))[(i) + ((i) >> 5) * 16]
#define INDEX_AT(space, items, i) ((space uint*)(items))[(i) + ((i) >> 5) * 64 + 64]

Item load_item(global const Item* items, long i) {
    return ITEM(KEY_AT(global const, items, i), INDEX_AT(global const, items, i));
}

void store_item(global Item* items, long i, Item item) {
    KEY_AT(global, items, i) = KEY(item);
    INDEX_AT(global, items, i) = (uint)LOW_WORD(item);
}
#else
#define load_item(items, i) (items)[i]
#define store_item(items, i, item) (items)[i] = (item)
#endif

// The rows, and where the first `keep` of each go. Either result may be null.
#define ROW_PARAMETERS                                                                                                 \
    global const uchar *elements, long elements_at, long length, long keep, global uchar *values, long values_at,      \
        global long *indices, long indices_at
#define ROWS elements, elements_at, length, keep, values, values_at, indices, indices_at

void write_result(const Code* code, ROW_PARAMETERS, long row, long place, Item item) {
    if (indices)
        indices[indices_at + row * keep + place] = INDEX(item);
    if (!values)
        return;
    Key bits = bits_of(code, KEY(item));
    if (code->infinity != code->ones && (bits == 0 || is_nan(code, bits)))
        bits = load_bits(code, elements, elements_at + row * length + INDEX(item));
    store_bits(code, values, values_at + row * keep + place, bits);
}

// The RUN items from place `skip` on in the merger of tile[begin, middle) with tile[middle, end).
void merge_run(local const Item* tile, int begin, int middle, int end, int skip, Item* run) {
    int low = max(0, skip - (end - middle));
    int high = min(skip, middle - begin);
    while (low < high) {
        const int taken = (low + high) >> 1;
        const Item a = tile[begin + taken];
        const Item b = tile[middle + skip - 1 - taken];
        if (BEFORE(b, a))
            high = taken;
        else
            low = taken + 1;
    }
    int i = begin + low;
    int j = middle + skip - low;
    Item a = i < middle ? tile[i] : PADDING;
    Item b = j < end ? tile[j] : PADDING;
#pragma unroll
    for (int n = 0; n < RUN; ++n) {
        const bool second = BEFORE(b, a);
        run[n] = second ? b : a;
        i += !second;
        j += second;
        const Item next = (second ? j < end : i < middle) ? tile[second ? j : i] : PADDING;
        a = second ? a : next;
        b = second ? next : b;
    }
}

void store_run(local Item* tile, const Item* run) {
#pragma unroll
    for (int n = 0; n < RUN; ++n)
        tile[(int)get_local_id(0) * RUN + n] = run[n];
}
)cl";

} // namespace weft::detail::embedded

// Binary searches in sorted rows: with MIDDLES defined for the middle of each row, and otherwise for needles in one.

// How many elements of a row come before a key.
long count_before(const Code* code, global const uchar* elements, long start, long length, Key key, bool after_ties) {
    long low = 0;
    long high = length;
    while (low < high) {
        const long probe = (low + high) >> 1;
        const Key found = key_of(code, load_bits(code, elements, start + probe));
        if (found < key || (after_ties && found == key))
            low = probe + 1;
        else
            high = probe;
    }
    return low;
}

#ifdef MIDDLES

kernel void weft(CODE_PARAMETERS, global const uchar* sorted, long rows, long length, int skips_nan,
                 global uchar* pairs, long pairs_at) {
    const Code code = CODE;
    const long row = get_global_id(0);
    if (row >= rows)
        return;
    const long start = row * length;
    long numbers = length;
    if (length > 0 && is_nan(&code, load_bits(&code, sorted, start + length - 1)))
        numbers = skips_nan ? count_before(&code, sorted, start, length, code.ones, false) : 0;
    for (int upper = 0; upper < 2; ++upper) {
        const long middle = start + (numbers - 1 + upper) / 2;
        const Key key = numbers == 0 ? code.ones : key_of(&code, load_bits(&code, sorted, middle));
        store_bits(&code, pairs, pairs_at + upper * rows + row, bits_of(&code, key));
    }
}

#else

// `needles` and `after_ties` may be null, and the two numbers after them then stand in. The keys of a short row are
// first made in local memory, if there is room for so many as `cached`.
kernel void weft(CODE_PARAMETERS, global const uchar* sorted, long sorted_at, long length, global const uchar* needles,
                 long needles_at, global const uchar* after_ties, long after_ties_at, ulong only_needle,
                 int all_after_ties, global long* places, long places_at, long count, int cached, local Key* keys) {
    const Code code = CODE;
    for (int i = get_local_id(0); i < cached; i += get_local_size(0))
        keys[i] = key_of(&code, load_bits(&code, sorted, sorted_at + i));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (long i = get_global_id(0); i < count; i += get_global_size(0)) {
        const Key key = key_of(&code, needles ? load_bits(&code, needles, needles_at + i) : (Key)only_needle);
        const bool after = after_ties ? after_ties[after_ties_at + i] : all_after_ties;
        int low = 0;
        for (int high = cached; low < high;) {
            const int probe = (low + high) >> 1;
            const bool is_before = keys[probe] < key || (after && keys[probe] == key);
            low = is_before ? probe + 1 : low;
            high = is_before ? high : probe;
        }
        places[places_at + i] = cached != 0 ? low : count_before(&code, sorted, sorted_at, length, key, after);
    }
}

#endif

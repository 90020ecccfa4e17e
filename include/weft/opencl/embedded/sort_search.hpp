#pragma once

// Generated from kernels_cl/sort_search.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* sort_search_cl = R"cl(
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

// `needles` and `after_ties` may be null, and the two numbers after them then stand in.
kernel void weft(CODE_PARAMETERS, global const uchar* sorted, long sorted_at, long length, global const uchar* needles,
                 long needles_at, global const uchar* after_ties, long after_ties_at, ulong only_needle,
                 int all_after_ties, global long* places, long places_at, long count) {
    const Code code = CODE;
    const long i = get_global_id(0);
    if (i >= count)
        return;
    const Key key = key_of(&code, needles ? load_bits(&code, needles, needles_at + i) : (Key)only_needle);
    const bool after = after_ties ? after_ties[after_ties_at + i] : all_after_ties;
    places[places_at + i] = count_before(&code, sorted, sorted_at, length, key, after);
}

#endif
)cl";

} // namespace weft::detail::embedded

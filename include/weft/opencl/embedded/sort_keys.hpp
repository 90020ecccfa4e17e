#pragma once

// Generated from kernels_cl/sort_keys.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* sort_keys_cl = R"cl(
// Elements as keys: the counterpart of KeyCode in expr/sort/sorting.hpp. The element type is described by arguments, so one
// build serves all types of up to 32 bits, and another, with WIDE defined, all types.

#ifdef WIDE
typedef ulong Key;
#else
typedef uint Key;
#endif

typedef struct {
    uint size;
    Key ones;
    Key flip;
    Key infinity;
    Key positives;
    Key reversal;
} Code;

#define CODE_PARAMETERS uint size, ulong flip, ulong infinity, ulong positives, ulong reversal
#define CODE {size, (Key)(~0ul >> (64 - 8 * size)), (Key)flip, (Key)infinity, (Key)positives, (Key)reversal}

Key load_bits(const Code* code, global const uchar* elements, long position) {
#ifdef WIDE
    if (code->size == 8)
        return ((global const ulong*)elements)[position];
#endif
    if (code->size == 4)
        return ((global const uint*)elements)[position];
    return code->size == 2 ? ((global const ushort*)elements)[position] : elements[position];
}

void store_bits(const Code* code, global uchar* elements, long position, Key bits) {
    if (code->size == 8)
        ((global ulong*)elements)[position] = bits;
    else if (code->size == 4)
        ((global uint*)elements)[position] = (uint)bits;
    else if (code->size == 2)
        ((global ushort*)elements)[position] = (ushort)bits;
    else
        elements[position] = (uchar)bits;
}

bool is_nan(const Code* code, Key bits) {
    return (bits & (code->ones >> 1)) > code->infinity;
}

Key key_of(const Code* code, Key bits) {
    const Key ordered = bits > code->positives ? -bits & code->ones : bits ^ code->flip;
    return (is_nan(code, bits) ? code->ones : ordered) ^ code->reversal;
}

// It is +0 for either zero, and one fixed NaN for all.
Key bits_of(const Code* code, Key key) {
    key ^= code->reversal;
    return key < ((code->positives + 1) & code->ones) ? -key & code->ones : key ^ code->flip;
}
)cl";

} // namespace weft::detail::embedded

#pragma once

// The multiply-add of a GEMM in which every lane takes the same word of the left operand.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// With 16 registers, the sums and their operands fill them all, so each must stay where it is. Left to itself, GCC 12
/// regroups the integer sums of several steps, spills sums of every type, and loads an operand again for each use.
template <class Words, class V>
WEFT_INLINE V multiply_add_in_place(V a, V b, V sum) {
#if WEFT_SIMD_BYTES == 32 && defined(__FMA__)
    if constexpr (std::same_as<Words, PlainWords<float>>) {
        __asm__("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+x"(sum) : "x"(a), "x"(b));
        return sum;
    } else if constexpr (std::same_as<Words, PlainWords<double>>) {
        __asm__("vfmadd231pd {%2, %1, %0|%0, %1, %2}" : "+x"(sum) : "x"(a), "x"(b));
        return sum;
    }
#endif
#if WEFT_SIMD_BYTES == 32 && !defined(WEFT_SIMD_BYTE_DOT)
    if constexpr (std::same_as<Words, ByteWords>) {
        V products;
        __asm__("vpmaddwd {%3, %2, %1|%1, %2, %3}\n\tvpaddd {%1, %0, %0|%0, %0, %1}"
                : "+x"(sum), "=&x"(products)
                : "x"(a), "x"(b));
        return sum;
    }
#endif
    sum = Words::multiply_add(a, b, sum);
    if constexpr (register_count == 16)
        keep_in_register(sum);
    return sum;
}

/// `multiply_add` takes what `load_word` and `arrange` give, in whatever form suits it.
template <class Words>
struct WordScaler {
    using V = Vector<typename Words::Word>;
    using Left = V;
    /// How many words may be loaded at once, for want of registers.
    static constexpr std::size_t rows_ahead = 3;

    WEFT_INLINE static V load_word(const std::byte* from) { return splat(load<typename Words::Word>(from)); }
    WEFT_INLINE static V arrange(V words) { return words; }
    WEFT_INLINE static V multiply_add(V word, V words, V sum) { return multiply_add_in_place<Words>(word, words, sum); }
};

#if defined(WEFT_SIMD_NEON)

/// NEON multiplies by one lane, which spares its arithmetic units a broadcast. Its intrinsics take a whole register for
/// that lane, and GCC 12 spends instructions on filling it.
template <class Words>
struct LaneScaler {
    using V = Vector<typename Words::Word>;
    using Left = float; // whatever its bits mean, so that it goes straight to a vector register
    static constexpr std::size_t rows_ahead = 3;
    static constexpr bool takes_any_lane = true;

    WEFT_INLINE static Left load_word(const std::byte* from) { return load<Left>(from); }
    WEFT_INLINE static V arrange(V words) { return words; }
};

template <>
struct WordScaler<PlainWords<float>> : LaneScaler<PlainWords<float>> {
    WEFT_INLINE static V multiply_add(Left word, V words, V sum) {
        __asm__("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(sum) : "w"(words), "w"(word));
        return sum;
    }

    template <int Lane>
    WEFT_INLINE static V multiply_add_lane(V four, V words, V sum) {
        __asm__ volatile("fmla %0.4s, %1.4s, %2.s[%3]" : "+w"(sum) : "w"(words), "w"(four), "i"(Lane));
        return sum;
    }
};

#if defined(WEFT_SIMD_BYTE_DOT)

template <>
struct WordScaler<ByteWords> : LaneScaler<ByteWords> {
    WEFT_INLINE static V multiply_add(Left word, V words, V sum) {
        __asm__("sdot %0.4s, %1.16b, %2.4b[0]" : "+w"(sum) : "w"(words), "w"(word));
        return sum;
    }

    template <int Lane>
    WEFT_INLINE static V multiply_add_lane(V four, V words, V sum) {
        __asm__ volatile("sdot %0.4s, %1.16b, %2.4b[%3]" : "+w"(sum) : "w"(words), "w"(four), "i"(Lane));
        return sum;
    }
};

#else

/// With the first halves of the pairs before their second, a step takes two instructions where it would take four.
template <>
struct WordScaler<ByteWords> {
    using V = Vector<std::int32_t>;
    using Left = std::array<Vector<std::int16_t>, 2>;
    static constexpr std::size_t rows_ahead = 1;

    WEFT_INLINE static Left load_word(const std::byte* from) {
        return {splat(load<std::int16_t>(from)), splat(load<std::int16_t>(from + 2))};
    }

    // GCC's own shuffle would need a table, for which no register is left.
    WEFT_INLINE static V arrange(V words) {
        V halves;
        __asm__("rev32 %0.8h, %1.8h\n\tuzp1 %0.8h, %1.8h, %0.8h" : "=&w"(halves) : "w"(words));
        return halves;
    }

    WEFT_INLINE static V multiply_add(const Left& word, V words, V sum) {
        __asm__("smlal %0.4s, %1.4h, %2.4h" : "+w"(sum) : "w"(words), "w"(word[0]));
        __asm__("smlal2 %0.4s, %1.8h, %2.8h" : "+w"(sum) : "w"(words), "w"(word[1]));
        return sum;
    }
};

#endif
#elif defined(WEFT_SIMD_NEON32)

// The sums and the panel take 14 of the 16 registers, so a word must stay in a part of one.

/// Afterwards the compiler takes the value for another one.
template <class V>
WEFT_INLINE void pass_through_memory(V& v) {
    V copy;
    __asm__("vst1.8 {%e1, %f1}, [%2]" : "=m"(copy) : "w"(v), "r"(&copy));
    v = copy;
}

/// GCC would take a word that may be unaligned through a core register, which is slow.
WEFT_INLINE int32x2_t load_twice(const std::byte* from) {
    int32x2_t words;
    __asm__ volatile("vld1.32 {%P0[]}, [%1]" : "=x"(words) : "r"(from));
    return words;
}

template <>
struct WordScaler<PlainWords<float>> {
    using V = Vector<float>;
    using Left = int32x2_t;
    static constexpr std::size_t rows_ahead = 2;

    WEFT_INLINE static Left load_word(const std::byte* from) { return load_twice(from); }
    WEFT_INLINE static V arrange(V words) { return words; }

    WEFT_INLINE static V multiply_add(Left word, V words, V sum) {
        __asm__ volatile("vmla.f32 %q0, %q1, %P2[0]" : "+w"(sum) : "w"(words), "x"(word));
        return sum;
    }
};

template <>
struct WordScaler<ByteWords> {
    using V = Vector<std::int32_t>;
    using Left = int32x2_t;
    static constexpr std::size_t rows_ahead = 1;

    WEFT_INLINE static Left load_word(const std::byte* from) { return load_twice(from); }

    /// The first halves of the pairs, and then their second.
    WEFT_INLINE static V arrange(V words) {
        __asm__("vuzp.16 %e0, %f0" : "+w"(words));
        return words;
    }

    WEFT_INLINE static V multiply_add(Left word, V words, V sum) {
        __asm__ volatile("vmlal.s16 %q0, %e1, %P2[0]\n\tvmlal.s16 %q0, %f1, %P2[1]"
                         : "+&w"(sum)
                         : "w"(words), "x"(word));
        return sum;
    }
};

#endif

/// Keeps later loads behind this point. On Arm, GCC would hoist them all, and spill sums to make room.
WEFT_INLINE void hold_order() {
#if defined(WEFT_SIMD_NEON) || defined(WEFT_SIMD_NEON32)
    __asm__ volatile("");
#endif
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

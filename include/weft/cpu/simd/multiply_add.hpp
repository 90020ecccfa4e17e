#pragma once

// The multiply-add of a GEMM: each lane of a sum gains the product of two words. A word is one number, or several
// narrow ones that follow each other along K.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/arithmetic.hpp>
#include <weft/cpu/simd/pair_products.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

#if defined(WEFT_SIMD_NEON) || WEFT_SIMD_BYTES == 64
inline constexpr std::size_t register_count = 32;
#else
inline constexpr std::size_t register_count = 16;
#endif

/// Stops the compiler from loading a value again for each instruction that uses it.
template <class V>
WEFT_INLINE void keep_in_register([[maybe_unused]] V& v) {
#if defined(WEFT_SIMD_X86)
    __asm__("" : "+v"(v));
#endif
}

template <Op op, std::size_t Distance, class V, std::size_t... I>
WEFT_INLINE V fold_lanes_apart(V v, std::index_sequence<I...> lanes) {
    if constexpr (Distance == 0)
        return v;
    else
        return fold_lanes_apart<op, Distance / 2>(apply<op>(v, __builtin_shufflevector(v, v, (I ^ Distance)...)),
                                                  lanes);
}

/// All lanes combined, in each of them.
template <Op op, class V>
WEFT_INLINE V fold_lanes(V v) {
    return fold_lanes_apart<op, lane_count<V> / 2>(v, lane_indices<V>());
}

template <class V>
WEFT_INLINE V sum_lanes(V v) {
    return fold_lanes<Op::add>(v);
}

template <class T>
struct PlainWords {
    using Word = T;

    WEFT_INLINE static Vector<T> multiply_add(Vector<T> a, Vector<T> b, Vector<T> sum) {
        if constexpr (batch_has<T>(Op::fma) && Float<T>)
            return apply<Op::fma>(a, b, sum);
#if defined(WEFT_SIMD_NEON32)
        else if constexpr (std::same_as<T, float>)
            return vmlaq_f32(sum, a, b);
#endif
        else
            return apply<Op::add>(apply<Op::multiply>(a, b), sum);
    }
};

/// For 8-bit products: four bytes where an instruction sums those exactly, and otherwise two `int16`. The byte pairs of
/// SSSE3 and AVX2 are of no use, since their sums saturate.
struct ByteWords {
    using Word = std::int32_t;

#if defined(WEFT_SIMD_BYTE_DOT) && defined(WEFT_SIMD_X86)
    using Left = std::uint8_t;
    using Right = std::int8_t;
#elif defined(WEFT_SIMD_BYTE_DOT)
    using Left = std::int8_t;
    using Right = std::int8_t;
#else
    using Left = std::int16_t;
    using Right = std::int16_t;
#endif

    WEFT_INLINE static Vector<Word> multiply_add(Vector<Word> a, Vector<Word> b, Vector<Word> sum) {
#if !defined(WEFT_SIMD_BYTE_DOT)
        return apply<Op::add>(pair_products(bits_as<Left>(a), bits_as<Right>(b)), sum);
#elif defined(WEFT_SIMD_NEON)
        return vdotq_s32(sum, vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b));
#else
        // With the intrinsic, GCC 12 copies every sum to another register and back.
#if WEFT_SIMD_BYTES == 64
        __asm__("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(sum) : "v"(a), "v"(b));
#else
        __asm__("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+x"(sum) : "x"(a), "x"(b));
#endif
        return sum;
#endif
    }
};

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

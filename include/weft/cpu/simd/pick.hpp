#pragma once

// Loads from computed places, and the integer products that usually follow them.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/byte_lookup.hpp>
#include <weft/cpu/simd/byte_shuffle.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace weft::detail::inline WEFT_ISA {
namespace simd {

/// How many adjacent bytes one shuffle chooses from, and so how many it fills.
#if WEFT_SIMD_BYTES == 64 && defined(__AVX512VBMI__)
inline constexpr std::size_t window_bytes = 64;
#else
inline constexpr std::size_t window_bytes = 16;
#endif

inline constexpr std::size_t window_count = register_bytes / window_bytes;

/// Fills each part of a register from the window at its start: with the bytes that `positions` names, or 0 for no_byte.
WEFT_INLINE Vector<std::uint8_t> pick_bytes(const std::byte* from, const std::int32_t* starts,
                                            Vector<std::uint8_t> positions) {
#if WEFT_SIMD_BYTES == 64 && defined(__AVX512VBMI__)
    const __m512i order = reinterpret_cast<__m512i>(positions);
    return bits_as<std::uint8_t>(_mm512_maskz_permutexvar_epi8(_mm512_cmpge_epi8_mask(order, __m512i{}), order,
                                                               load<__m512i>(from + starts[0])));
#elif WEFT_SIMD_BYTES == 64
    __m512i parts = _mm512_zextsi128_si512(load<__m128i>(from + starts[0]));
    parts = _mm512_inserti32x4(parts, load<__m128i>(from + starts[1]), 1);
    parts = _mm512_inserti32x4(parts, load<__m128i>(from + starts[2]), 2);
    parts = _mm512_inserti32x4(parts, load<__m128i>(from + starts[3]), 3);
    return shuffle_bytes(bits_as<std::uint8_t>(parts), positions);
#elif WEFT_SIMD_BYTES == 32
    const __m256i low = _mm256_castsi128_si256(load<__m128i>(from + starts[0]));
    return shuffle_bytes(bits_as<std::uint8_t>(_mm256_inserti128_si256(low, load<__m128i>(from + starts[1]), 1)),
                         positions);
#else
    return look_up_bytes(load<SixteenBytes>(from + starts[0]), positions);
#endif
}

/// The four bytes at each offset.
WEFT_INLINE Vector<std::uint32_t> pick_words(const std::byte* from, Vector<std::int32_t> offsets) {
#if WEFT_SIMD_BYTES == 64 && defined(__OPTIMIZE__) // GCC's unoptimised form is a macro that warns
    return bits_as<std::uint32_t>(
        _mm512_mask_i32gather_epi32(__m512i{}, 0xffff, reinterpret_cast<__m512i>(offsets), from, 1));
#elif WEFT_SIMD_BYTES == 32
    return bits_as<std::uint32_t>(
        _mm256_i32gather_epi32(reinterpret_cast<const int*>(from), reinterpret_cast<__m256i>(offsets), 1));
#else
    Vector<std::uint32_t> words{};
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < register_bytes / 4; ++lane)
        words[lane] = load<std::uint32_t>(from + offsets[lane]);
    return words;
#endif
}

/// The sum of the products of each two adjacent lanes, which must fit 15 or 31 bits. No lane may be negative.
template <class Sum>
WEFT_INLINE Vector<Sum> add_products(Vector<std::uint8_t> values, Vector<std::uint8_t> weights) {
#if WEFT_SIMD_BYTES == 64
    const __m512i a = reinterpret_cast<__m512i>(values);
    const __m512i b = reinterpret_cast<__m512i>(weights);
    return bits_as<Sum>(sizeof(Sum) == 2 ? _mm512_maddubs_epi16(a, b) : _mm512_madd_epi16(a, b));
#elif WEFT_SIMD_BYTES == 32
    const __m256i a = reinterpret_cast<__m256i>(values);
    const __m256i b = reinterpret_cast<__m256i>(weights);
    return bits_as<Sum>(sizeof(Sum) == 2 ? _mm256_maddubs_epi16(a, b) : _mm256_madd_epi16(a, b));
#else
#if defined(WEFT_SIMD_X86)
    if constexpr (sizeof(Sum) == 4)
        return bits_as<Sum>(_mm_madd_epi16(reinterpret_cast<__m128i>(values), reinterpret_cast<__m128i>(weights)));
#endif
    constexpr Sum half_width = 4 * sizeof(Sum);
    constexpr Sum low = (1 << half_width) - 1;
    const Vector<Sum> a = bits_as<Sum>(values);
    const Vector<Sum> b = bits_as<Sum>(weights);
    return (a & low) * (b & low) + (a >> half_width) * (b >> half_width);
#endif
}

#if defined(WEFT_SIMD_X86)

template <std::size_t N>
WEFT_INLINE Pack<std::int16_t, N> high_product(const Pack<std::int16_t, N>& a, const Pack<std::int16_t, N>& b) {
    Pack<std::int16_t, N> result;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < result.count; ++i) {
#if WEFT_SIMD_BYTES == 64
        result.registers[i] = bits_as<std::int16_t>(
            _mm512_mulhi_epi16(reinterpret_cast<__m512i>(a.registers[i]), reinterpret_cast<__m512i>(b.registers[i])));
#elif WEFT_SIMD_BYTES == 32
        result.registers[i] = bits_as<std::int16_t>(
            _mm256_mulhi_epi16(reinterpret_cast<__m256i>(a.registers[i]), reinterpret_cast<__m256i>(b.registers[i])));
#else
        result.registers[i] = bits_as<std::int16_t>(
            _mm_mulhi_epi16(reinterpret_cast<__m128i>(a.registers[i]), reinterpret_cast<__m128i>(b.registers[i])));
#endif
    }
    return result;
}

#endif

/// The elements of type `T` in the low bits of each lane, as the arithmetic type `To` of the same size as a lane.
template <class T, class To, class V>
WEFT_INLINE Vector<To> from_low_bits(V lanes) {
    constexpr int spare = 8 * (sizeof(To) - sizeof(T));
    if constexpr (std::is_same_v<T, To>)
        return bits_as<To>(lanes);
    else if constexpr (ShortFloat<T>)
        return widen_short_float<T, 0>(narrow<std::uint16_t>(bits_as<std::uint32_t>(lanes), Vector<std::uint32_t>{}));
    else if constexpr (std::is_signed_v<T>)
        return __builtin_convertvector(bits_as<std::int32_t>(bits_as<std::uint32_t>(lanes) << spare) >> spare,
                                       Vector<To>);
    else
        return __builtin_convertvector(bits_as<std::int32_t>(lanes) & ((1 << (8 * sizeof(T))) - 1), Vector<To>);
}

} // namespace simd
} // namespace weft::detail::inline WEFT_ISA

#pragma once

// The instructions that take an integer sum to a narrow result. GCC finds none of them by itself.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// The whole products of the even lanes. The second factor is not negative.
template <class V>
WEFT_INLINE Vector<std::uint64_t> multiply_even(V a, V b) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    return bits_as<std::uint64_t>(
        _mm512_maskz_mul_epi32(0xff, reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    return bits_as<std::uint64_t>(_mm256_mul_epi32(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
#elif defined(WEFT_SIMD_X86) && defined(__SSE4_1__)
    return bits_as<std::uint64_t>(_mm_mul_epi32(reinterpret_cast<__m128i>(a), reinterpret_cast<__m128i>(b)));
#elif defined(WEFT_SIMD_X86)
    return bits_as<std::uint64_t>(_mm_mul_epu32(reinterpret_cast<__m128i>(a), reinterpret_cast<__m128i>(b))) -
           (bits_as<std::uint64_t>(b & (a >> 31)) << 32U);
#else
    const auto low = [](V v) { return bits_as<std::int64_t>(bits_as<std::uint64_t>(v) << 32U) >> 32; };
    return bits_as<std::uint64_t>(low(a) * low(b));
#endif
}

template <class V, std::size_t... I>
WEFT_INLINE V multiply_q31(V a, V b, std::index_sequence<I...> /*lanes*/) {
    constexpr std::size_t high = std::endian::native == std::endian::little ? 1 : 0;
    constexpr std::uint64_t half = 1U << 30U;
    const Vector<std::uint64_t> lower = multiply_even(a, b) + half;
    const Vector<std::uint64_t> upper = multiply_even(__builtin_shufflevector(a, a, (I - I % 2 + high)...),
                                                      __builtin_shufflevector(b, b, (I - I % 2 + high)...)) +
                                        half;
    return __builtin_shufflevector(reinterpret_cast<V>(lower >> 31U), reinterpret_cast<V>(upper + upper),
                                   (I % 2 == high ? I + sizeof...(I) : I)...);
}

/// `Op::multiply_q31`.
template <class V>
WEFT_INLINE V multiply_q31(V a, V b) {
#if defined(WEFT_SIMD_NEON)
    return vqrdmulhq_s32(a, b);
#else
    return multiply_q31(a, b, lane_indices<V>());
#endif
}

#if defined(WEFT_SIMD_NEON) || (defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES >= 32)
template <class T>
inline constexpr bool has_lane_shifts = sizeof(T) == 4;
#else
template <class T>
inline constexpr bool has_lane_shifts = false;
#endif

/// Shifts each lane by its own count. One out of range shifts everything out.
template <bool Left, class V>
WEFT_INLINE V shift_lanes(V a, [[maybe_unused]] V counts) {
    [[maybe_unused]] constexpr bool is_signed = std::is_signed_v<lane_t<V>>;
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    const __m512i x = reinterpret_cast<__m512i>(a);
    const __m512i n = reinterpret_cast<__m512i>(counts);
    return reinterpret_cast<V>(Left        ? _mm512_maskz_sllv_epi32(0xffff, x, n)
                               : is_signed ? _mm512_maskz_srav_epi32(0xffff, x, n)
                                           : _mm512_maskz_srlv_epi32(0xffff, x, n));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    const __m256i x = reinterpret_cast<__m256i>(a);
    const __m256i n = reinterpret_cast<__m256i>(counts);
    return reinterpret_cast<V>(Left        ? _mm256_sllv_epi32(x, n)
                               : is_signed ? _mm256_srav_epi32(x, n)
                                           : _mm256_srlv_epi32(x, n));
#elif defined(WEFT_SIMD_NEON)
    const int32x4_t n = vreinterpretq_s32_u32(vminq_u32(reinterpret_cast<uint32x4_t>(counts), vdupq_n_u32(32)));
    if constexpr (is_signed)
        return vshlq_s32(a, Left ? n : -n);
    else
        return vshlq_u32(a, Left ? n : -n);
#else
    return a;
#endif
}

#if defined(WEFT_SIMD_NEON) || defined(WEFT_SIMD_X86)
template <class To, class From>
inline constexpr bool has_saturating_narrow = (std::same_as<From, std::int32_t> && std::same_as<To, std::int16_t>) ||
                                              (std::same_as<From, std::int16_t> && Integer<To> && sizeof(To) == 1);
#else
template <class To, class From>
inline constexpr bool has_saturating_narrow = false;
#endif

/// The lanes of two registers, clamped to a type of half the size.
template <class To, class V>
WEFT_INLINE Vector<To> saturating_narrow(V low, V high) {
    [[maybe_unused]] constexpr bool is_signed = std::is_signed_v<To>;
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    const __m512i a = reinterpret_cast<__m512i>(low);
    const __m512i b = reinterpret_cast<__m512i>(high);
    const __m512i mixed = sizeof(To) == 2 ? _mm512_packs_epi32(a, b)
                          : is_signed     ? _mm512_packs_epi16(a, b)
                                          : _mm512_packus_epi16(a, b);
    return bits_as<To>(__builtin_shufflevector(mixed, mixed, 0, 2, 4, 6, 1, 3, 5, 7));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    const __m256i a = reinterpret_cast<__m256i>(low);
    const __m256i b = reinterpret_cast<__m256i>(high);
    const __m256i mixed = sizeof(To) == 2 ? _mm256_packs_epi32(a, b)
                          : is_signed     ? _mm256_packs_epi16(a, b)
                                          : _mm256_packus_epi16(a, b);
    return bits_as<To>(__builtin_shufflevector(mixed, mixed, 0, 2, 1, 3));
#elif defined(WEFT_SIMD_X86)
    const __m128i a = reinterpret_cast<__m128i>(low);
    const __m128i b = reinterpret_cast<__m128i>(high);
    return bits_as<To>(sizeof(To) == 2 ? _mm_packs_epi32(a, b)
                       : is_signed     ? _mm_packs_epi16(a, b)
                                       : _mm_packus_epi16(a, b));
#elif defined(WEFT_SIMD_NEON)
    if constexpr (sizeof(To) == 2)
        return vqmovn_high_s32(vqmovn_s32(low), high);
    else if constexpr (is_signed)
        return vqmovn_high_s16(vqmovn_s16(low), high);
    else
        return vqmovun_high_s16(vqmovun_s16(low), high);
#else
    return narrow<To>(low, high);
#endif
}

#if defined(WEFT_SIMD_NEON) || defined(WEFT_SIMD_X86)
inline constexpr bool has_rounding_conversion = true;
#else
inline constexpr bool has_rounding_conversion = false;
#endif

/// Floats, rounded half to even and clamped. NaN gives 0.
template <class V>
WEFT_INLINE Vector<std::int32_t> rounded_to_integers(V x) {
    // For all that is out of range x86 gives the lowest integer, whose complement is the highest.
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    const __m512i rounded = _mm512_maskz_cvtps_epi32(_mm512_cmp_ps_mask(x, x, _CMP_ORD_Q), x);
    return x >= 0x1p31F ? splat(std::numeric_limits<std::int32_t>::max()) : bits_as<std::int32_t>(rounded);
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    return (bits_as<std::int32_t>(_mm256_cvtps_epi32(x)) ^ (x >= 0x1p31F)) & (x == x);
#elif defined(WEFT_SIMD_X86)
    return (bits_as<std::int32_t>(_mm_cvtps_epi32(x)) ^ (x >= 0x1p31F)) & (x == x);
#elif defined(WEFT_SIMD_NEON)
    return vcvtnq_s32_f32(x);
#else
    return bits_as<std::int32_t>(x);
#endif
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

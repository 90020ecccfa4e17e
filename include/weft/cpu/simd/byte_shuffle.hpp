#pragma once

// x86's byte shuffles, and what they make possible: widening one channel of RGB pixels as it is loaded.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

#if defined(WEFT_SIMD_X86) && defined(__SSSE3__)

inline constexpr bool can_widen_channels = true;

using Bytes = Vector<std::uint8_t>;

/// A register whose 16-byte parts come from `Pitch` bytes apart, since x86 shuffles bytes only within such a part.
template <std::size_t Pitch>
WEFT_INLINE Bytes load_parts(const std::byte* from) {
#if WEFT_SIMD_BYTES == 64
    __m512i parts = _mm512_zextsi128_si512(load<__m128i>(from));
    parts = _mm512_inserti32x4(parts, load<__m128i>(from + Pitch), 1);
    parts = _mm512_inserti32x4(parts, load<__m128i>(from + 2 * Pitch), 2);
    return bits_as<std::uint8_t>(_mm512_inserti32x4(parts, load<__m128i>(from + 3 * Pitch), 3));
#elif WEFT_SIMD_BYTES == 32
    return bits_as<std::uint8_t>(
        _mm256_inserti128_si256(_mm256_castsi128_si256(load<__m128i>(from)), load<__m128i>(from + Pitch), 1));
#else
    return load<Bytes>(from);
#endif
}

/// In each 16-byte part, the bytes that `order` names, or zero where its top bit is set.
WEFT_INLINE Bytes shuffle_bytes(Bytes v, Bytes order) {
#if WEFT_SIMD_BYTES == 64
    return bits_as<std::uint8_t>(_mm512_shuffle_epi8(reinterpret_cast<__m512i>(v), reinterpret_cast<__m512i>(order)));
#elif WEFT_SIMD_BYTES == 32
    return bits_as<std::uint8_t>(_mm256_shuffle_epi8(reinterpret_cast<__m256i>(v), reinterpret_cast<__m256i>(order)));
#else
    return bits_as<std::uint8_t>(_mm_shuffle_epi8(reinterpret_cast<__m128i>(v), reinterpret_cast<__m128i>(order)));
#endif
}

/// The bytes of `b` where the mask is all ones, and those of `a` where it is zero.
WEFT_INLINE Bytes blend_bytes(Bytes a, Bytes b, Vector<std::int8_t> mask) {
#if WEFT_SIMD_BYTES == 32
    return bits_as<std::uint8_t>(_mm256_blendv_epi8(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b),
                                                    reinterpret_cast<__m256i>(mask)));
#else
    return a ^ ((a ^ b) & bits_as<std::uint8_t>(mask));
#endif
}

/// One channel of as many three-byte pixels as a register has 16-bit lanes. Two overlapping loads cover them exactly.
template <std::size_t Channel, std::size_t... I>
WEFT_INLINE Vector<std::uint16_t> load_widened_channel(const std::byte* from, std::index_sequence<I...> /*bytes*/) {
#if WEFT_SIMD_BYTES == 64 && defined(__AVX512VBMI__)
    constexpr auto origin = [](std::size_t byte) { return byte / 2 * 3 + Channel; };
    constexpr Bytes order{static_cast<std::uint8_t>(origin(I) < 64 ? origin(I) : origin(I) + 32)...};
    __m512i first = load<__m512i>(from);
    __m512i second = load<__m512i>(from + 32);
    // GCC would load both again for each channel, and most such loads straddle two cache lines.
    __asm__("" : "+v"(first));
    __asm__("" : "+v"(second));
    return bits_as<std::uint16_t>(
        _mm512_maskz_permutex2var_epi8(0x5555555555555555U, first, reinterpret_cast<__m512i>(order), second));
#else
    // The channel's bytes in the second load are one place further on, modulo 3, so the two can be blended.
    constexpr auto origin = [](std::size_t byte) { return byte % 16 / 2 * 3 + Channel; };
    constexpr Vector<std::int8_t> from_second{(I % 16 % 3 == Channel ? 0 : -1)...};
    constexpr Bytes order{static_cast<std::uint8_t>(I % 2 == 1 ? 0x80 : origin(I) < 16 ? origin(I) : origin(I) - 8)...};
    return bits_as<std::uint16_t>(
        shuffle_bytes(blend_bytes(load_parts<24>(from), load_parts<24>(from + 8), from_second), order));
#endif
}

#else

inline constexpr bool can_widen_channels = false;

template <std::size_t Channel, std::size_t... I>
Vector<std::uint16_t> load_widened_channel(const std::byte* from, std::index_sequence<I...> bytes);

#endif

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

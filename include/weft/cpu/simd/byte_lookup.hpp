#pragma once

// A shuffle of sixteen bytes whose pattern is known only at run time.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

using SixteenBytes = Vector<std::uint8_t, 16>;

/// A position for which `look_up_bytes` gives 0.
inline constexpr std::uint8_t no_byte = 0x80;

#if defined(WEFT_SIMD_X86) && defined(__SSSE3__)

inline constexpr bool can_look_up_bytes = true;

WEFT_INLINE SixteenBytes look_up_bytes(SixteenBytes table, SixteenBytes positions) {
    return reinterpret_cast<SixteenBytes>(
        _mm_shuffle_epi8(reinterpret_cast<__m128i>(table), reinterpret_cast<__m128i>(positions)));
}

#elif defined(WEFT_SIMD_NEON)

inline constexpr bool can_look_up_bytes = true;

WEFT_INLINE SixteenBytes look_up_bytes(SixteenBytes table, SixteenBytes positions) {
    return vqtbl1q_u8(table, positions);
}

#else

inline constexpr bool can_look_up_bytes = false;

inline SixteenBytes look_up_bytes(SixteenBytes table, SixteenBytes positions) {
    for (int lane = 0; lane < 16; ++lane)
        positions[lane] = positions[lane] == no_byte ? std::uint8_t{0} : table[positions[lane]];
    return positions;
}

#endif

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Products of 16-bit lanes, summed in pairs.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <bit>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// Lane `i` is `a[2i] b[2i] + a[2i + 1] b[2i + 1]`.
WEFT_INLINE Vector<std::int32_t> pair_products(Vector<std::int16_t> a, Vector<std::int16_t> b) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    return bits_as<std::int32_t>(_mm512_madd_epi16(reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    return bits_as<std::int32_t>(_mm256_madd_epi16(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
#elif defined(WEFT_SIMD_X86)
    return bits_as<std::int32_t>(_mm_madd_epi16(reinterpret_cast<__m128i>(a), reinterpret_cast<__m128i>(b)));
#elif defined(WEFT_SIMD_NEON)
    return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
#else
    const auto low = [](Vector<std::int16_t> v) {
        return bits_as<std::int32_t>(bits_as<std::uint32_t>(v) << 16) >> 16;
    };
    return low(a) * low(b) + (bits_as<std::int32_t>(a) >> 16) * (bits_as<std::int32_t>(b) >> 16);
#endif
}

/// The low halves of `even[0]`, `odd[0]`, `even[1]` and so on.
WEFT_INLINE Vector<std::int16_t> make_pairs(Vector<std::int32_t> even, Vector<std::int32_t> odd) {
    constexpr bool is_little = std::endian::native == std::endian::little;
    return bits_as<std::int16_t>((bits_as<std::uint32_t>(is_little ? even : odd) & 0xffffU) |
                                 bits_as<std::uint32_t>(is_little ? odd : even) << 16);
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

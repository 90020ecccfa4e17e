#pragma once

// Masks of 64 bytes as bits, and the lanes that such bits keep.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// Bit `i` tells whether byte `i` of 64 is not 0.
WEFT_INLINE std::uint64_t nonzero_bits(const std::byte* from) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    const __m512i bytes = load<__m512i>(from);
    return _mm512_test_epi8_mask(bytes, bytes);
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    const auto zeros = [&](int at) -> std::uint64_t {
        return static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(load<__m256i>(from + at), __m256i{})));
    };
    return ~(zeros(0) | zeros(32) << 32U);
#elif defined(WEFT_SIMD_X86)
    const auto zeros = [&](int at) -> std::uint64_t {
        return static_cast<std::uint32_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(load<__m128i>(from + at), __m128i{})));
    };
    return ~(zeros(0) | zeros(16) << 16U | zeros(32) << 32U | zeros(48) << 48U);
#elif defined(WEFT_SIMD_NEON)
    const auto weighted = [&](int at) {
        const uint8x16_t bytes = load<uint8x16_t>(from + at);
        return vtstq_u8(bytes, bytes) & uint8x16_t{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    };
    const uint8x16_t sums = vpaddq_u8(vpaddq_u8(weighted(0), weighted(16)), vpaddq_u8(weighted(32), weighted(48)));
    return vreinterpretq_u64_u8(vpaddq_u8(sums, sums))[0];
#else
    constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7fU;
    std::uint64_t bits = 0;
    for (std::size_t at = 0; at < 64; at += 8) {
        std::uint64_t word = load<std::uint64_t>(from + at);
        word = std::endian::native == std::endian::big ? __builtin_bswap64(word) : word;
        // The product collects the top bit of each byte in the top byte.
        bits |= ((((word & low_bits) + low_bits) | word) & ~low_bits) * 0x0002040810204081U >> 56U << at;
    }
    return bits;
#endif
}

#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64

#if defined(__AVX512VBMI2__)
inline constexpr std::size_t narrowest_compressed_lane = 1;
#else
inline constexpr std::size_t narrowest_compressed_lane = 4;
#endif

/// Stores, side by side, the lanes that the low bits of `keep` name. It writes nothing else, and returns the end.
template <class V>
WEFT_INLINE std::byte* store_compressed(std::byte* to, V v, std::uint64_t keep) {
    constexpr std::size_t size = sizeof(lane_t<V>);
    using Mask = unsigned_t<8 / size>;
    const Mask kept = static_cast<Mask>(keep);
    const unsigned count = static_cast<unsigned>(local::popcount(kept));
    const Mask first = static_cast<Mask>(count == 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1);
    // Compressing straight into memory is microcoded, and many times slower, on AMD.
    const __m512i lanes = reinterpret_cast<__m512i>(v);
    if constexpr (size == 8)
        _mm512_mask_storeu_epi64(to, first, _mm512_mask_compress_epi64(lanes, kept, lanes));
    else if constexpr (size == 4)
        _mm512_mask_storeu_epi32(to, first, _mm512_mask_compress_epi32(lanes, kept, lanes));
    else if constexpr (size == 2)
        _mm512_mask_storeu_epi16(to, first, _mm512_mask_compress_epi16(lanes, kept, lanes));
    else
        _mm512_mask_storeu_epi8(to, first, _mm512_mask_compress_epi8(lanes, kept, lanes));
    return to + count * size;
}

#else

/// No lane is so wide.
inline constexpr std::size_t narrowest_compressed_lane = 16;

template <class V>
std::byte* store_compressed(std::byte* to, V v, std::uint64_t keep);

#endif

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

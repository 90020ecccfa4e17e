#pragma once

// Expands a mask of bits into a mask of bytes: the inverse of `nonzero_bits`.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// Byte `i` of 64 becomes 255 if bit `i` is set, and otherwise 0.
WEFT_INLINE void store_bits_as_bytes(std::byte* to, std::uint64_t bits) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    store(to, _mm512_movm_epi8(bits));
#else
    constexpr std::uint64_t own_bits =
        std::endian::native == std::endian::little ? 0x8040201008040201U : 0x0102040810204080U;
    for (std::size_t at = 0; at < 64; at += register_bytes) {
        Vector<std::uint64_t> repeated{};
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < register_bytes / 8; ++lane)
            repeated[lane] = ((bits >> (at + 8 * lane)) & 0xffU) * 0x0101010101010101U;
        store(to + at, bits_as<std::uint8_t>(repeated & own_bits) != 0);
    }
#endif
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

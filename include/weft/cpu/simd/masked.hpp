#pragma once

// Loads and stores of some lanes of a register, for rows that do not fill their last one.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// Elsewhere masks are missing or slow, so a caller passes only `all_lanes`.
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
inline constexpr bool has_lane_masks = true;
#else
inline constexpr bool has_lane_masks = false;
#endif

/// A bit for each lane.
using LaneMask = std::uint64_t;

inline constexpr LaneMask all_lanes = ~LaneMask{0};

/// For a count from 1 to 64.
WEFT_INLINE LaneMask first_lanes(std::int64_t count) {
    return all_lanes >> (64 - count);
}

/// The other lanes are 0, and their memory need not exist. Lanes have 1, 4 or 8 bytes.
template <class V>
WEFT_INLINE V load_masked(const std::byte* from, [[maybe_unused]] LaneMask mask) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    if constexpr (sizeof(lane_t<V>) == 1)
        return reinterpret_cast<V>(_mm512_maskz_loadu_epi8(mask, from));
    else if constexpr (sizeof(lane_t<V>) == 4)
        return reinterpret_cast<V>(_mm512_maskz_loadu_epi32(static_cast<__mmask16>(mask), from));
    else
        return reinterpret_cast<V>(_mm512_maskz_loadu_epi64(static_cast<__mmask8>(mask), from));
#else
    return load<V>(from);
#endif
}

template <class V>
WEFT_INLINE void store_masked(std::byte* to, V v, [[maybe_unused]] LaneMask mask) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    if constexpr (sizeof(lane_t<V>) == 1)
        _mm512_mask_storeu_epi8(to, mask, reinterpret_cast<__m512i>(v));
    else if constexpr (sizeof(lane_t<V>) == 4)
        _mm512_mask_storeu_epi32(to, static_cast<__mmask16>(mask), reinterpret_cast<__m512i>(v));
    else
        _mm512_mask_storeu_epi64(to, static_cast<__mmask8>(mask), reinterpret_cast<__m512i>(v));
#else
    store(to, v);
#endif
}

/// Copies a few registers' worth of bytes. With masks, that takes less time than calling `memcpy`.
WEFT_INLINE void copy_few(std::byte* to, const std::byte* from, std::int64_t bytes) {
    if constexpr (has_lane_masks) {
        for (std::int64_t at = 0; at < bytes; at += 64) {
            const LaneMask mask = bytes - at < 64 ? first_lanes(bytes - at) : all_lanes;
            store_masked(to + at, load_masked<Vector<std::uint8_t>>(from + at, mask), mask);
        }
    } else {
        std::memcpy(to, from, static_cast<std::size_t>(bytes));
    }
}

/// The same, followed by zeros up to `padded_bytes`, which is whole registers. With masks, each register is stored
/// whole, so a load of it need not wait for the cache.
WEFT_INLINE void copy_padded(std::byte* to, const std::byte* from, std::int64_t bytes, std::int64_t padded_bytes) {
    if constexpr (has_lane_masks) {
        for (std::int64_t at = 0; at < padded_bytes; at += 64) {
            const LaneMask mask = bytes - at < 64 ? first_lanes(at < bytes ? bytes - at : 1) : all_lanes;
            store(to + at, at < bytes ? load_masked<Vector<std::uint8_t>>(from + at, mask) : Vector<std::uint8_t>{});
        }
    } else {
        std::memcpy(to, from, static_cast<std::size_t>(bytes));
        std::memset(to + bytes, 0, static_cast<std::size_t>(padded_bytes - bytes));
    }
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

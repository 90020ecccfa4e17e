#pragma once

// Non-temporal stores, which bypass the caches. Only x86 needs them: Arm's cores detect a stream of stores themselves.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

#if defined(WEFT_SIMD_X86)
inline constexpr bool can_stream = true;
#else
inline constexpr bool can_stream = false;
#endif

/// `to` is a multiple of the register's size.
template <class V>
WEFT_INLINE void stream(std::byte* to, V v) {
#if !defined(WEFT_SIMD_X86)
    store(to, v);
#elif WEFT_SIMD_BYTES == 64
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to), reinterpret_cast<__m512i>(v));
#elif WEFT_SIMD_BYTES == 32
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to), reinterpret_cast<__m256i>(v));
#else
    _mm_stream_si128(reinterpret_cast<__m128i*>(to), reinterpret_cast<__m128i>(v));
#endif
}

/// A store fence. Other threads see non-temporal stores in order only after it.
WEFT_INLINE void end_streams() {
#if defined(WEFT_SIMD_X86)
    _mm_sfence();
#endif
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

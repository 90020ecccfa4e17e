#pragma once

// What a running sum across the lanes of one register needs. GCC finds neither instruction by itself.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// The first lanes of `v`, as many as fill a register of `To`.
template <class To, class V>
WEFT_INLINE Vector<To> widen_first(V v) {
    using From = lane_t<V>;
    if constexpr (sizeof(From) == sizeof(To))
        return bits_as<To>(v);
    else
        return widen_first<To>(widen<type_of<integer_dtype(2 * sizeof(From), std::is_signed_v<From>)>, 0>(v));
}

/// A register of integers `To`, from as many `From` in memory, and no more.
template <class To, class From>
WEFT_INLINE Vector<To> load_as(const std::byte* from) {
    constexpr std::size_t lanes = lane_count<Vector<To>>;
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    if constexpr (std::same_as<From, std::uint8_t> && sizeof(To) == 4)
        return bits_as<To>(_mm512_maskz_cvtepu8_epi32(0xffff, load<__m128i>(from)));
    if constexpr (std::same_as<From, std::int8_t> && sizeof(To) == 4)
        return bits_as<To>(_mm512_maskz_cvtepi8_epi32(0xffff, load<__m128i>(from)));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    if constexpr (std::same_as<From, std::uint8_t> && sizeof(To) == 4)
        return bits_as<To>(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load<long long>(from))));
    if constexpr (std::same_as<From, std::int8_t> && sizeof(To) == 4)
        return bits_as<To>(_mm256_cvtepi8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from))));
#endif
    if constexpr (sizeof(To) == 2 * sizeof(From)) {
        return load_widened<To, From>(from, lane_indices<Vector<To>>());
    } else if constexpr (sizeof(To) <= sizeof(From)) {
        return __builtin_convertvector(load<Vector<From, lanes * sizeof(From)>>(from), Vector<To>);
    } else {
        using Words = Vector<unsigned_t<(lanes * sizeof(From) < 8 ? lanes * sizeof(From) : 8)>>;
        Words words{};
        for (std::size_t i = 0; i * sizeof(words[0]) < lanes * sizeof(From); ++i)
            words[i] = load<lane_t<Words>>(from + i * sizeof(words[0]));
        return widen_first<To>(bits_as<From>(words));
    }
}

/// Moves each lane `Distance` places up, and fills the lowest with zeros.
template <std::size_t Distance, class V, std::size_t... I>
WEFT_INLINE V shift_lanes_up(V v, std::index_sequence<I...> /*lanes*/) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    if constexpr (sizeof(lane_t<V>) == 4)
        return reinterpret_cast<V>(
            _mm512_maskz_alignr_epi32(0xffff, reinterpret_cast<__m512i>(v), __m512i{}, 16 - Distance));
#endif
    return __builtin_shufflevector(V{}, v, (sizeof...(I) - Distance + I)...);
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

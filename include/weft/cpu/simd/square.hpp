#pragma once

// Moves a square of floating-point numbers, one register to a row, or the first lanes of one register.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/simd/shuffle.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// The even (0) or odd (1) groups of `Group` lanes, of `a` and then of `b`.
template <std::size_t Parity, std::size_t Group, class V, std::size_t... I>
WEFT_INLINE V alternate_groups(V a, V b, std::index_sequence<I...> /*lanes*/) {
    return __builtin_shufflevector(a, b, ((I / Group * 2 + Parity) * Group + I % Group)...);
}

/// Transposes within each 16 bytes while `Done` is below their lanes, and then the parts of 16 bytes.
template <std::size_t Done = 1, class V, std::size_t... R>
WEFT_INLINE std::array<V, sizeof...(R)> transposed(const std::array<V, sizeof...(R)>& rows,
                                                   std::index_sequence<R...> lanes) {
    constexpr std::size_t part = 16 / sizeof(lane_t<V>);
    constexpr std::size_t half = sizeof...(R) / 2;
    if constexpr (Done == sizeof...(R))
        return rows;
    else if constexpr (Done < part)
        return transposed<2 * Done, V>(
            {zip<R % 2>(rows[R - R % part + R % part / 2], rows[R - R % part + (R % part + part) / 2], lanes)...},
            lanes);
    else
        return transposed<2 * Done, V>(
            {alternate_groups<R / half, part>(rows[R % half / part * 2 * part + R % part],
                                              rows[R % half / part * 2 * part + R % part + part], lanes)...},
            lanes);
}

#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
WEFT_INLINE __m256i mask_of_first(Index words) {
    return reinterpret_cast<__m256i>(Vector<int>{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<int>(words));
}
#endif

/// Reads the first `count` lanes, which are at most all, and gives zeros for the others.
template <class T>
WEFT_INLINE Vector<T> load_first(const T* from, Index count) {
    [[maybe_unused]] const Index words = count * Index{sizeof(T) / 4};
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    return reinterpret_cast<Vector<T>>(_mm512_maskz_loadu_ps(static_cast<__mmask16>((1U << words) - 1), from));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    return reinterpret_cast<Vector<T>>(_mm256_maskload_ps(reinterpret_cast<const float*>(from), mask_of_first(words)));
#else
    Vector<T> v{};
    for (Index lane = 0; lane < Index{lane_count<Vector<T>>}; ++lane)
        v[lane] = lane < count ? from[lane] : 0;
    return v;
#endif
}

/// Writes the first `count` lanes, which are at most all.
template <class T>
WEFT_INLINE void store_first(T* to, Vector<T> v, Index count) {
    [[maybe_unused]] const Index words = count * Index{sizeof(T) / 4};
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    _mm512_mask_storeu_ps(to, static_cast<__mmask16>((1U << words) - 1), reinterpret_cast<__m512>(v));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    _mm256_maskstore_ps(reinterpret_cast<float*>(to), mask_of_first(words), reinterpret_cast<__m256>(v));
#else
    for (Index lane = 0; lane < Index{lane_count<Vector<T>>}; ++lane) {
        if (lane < count)
            to[lane] = v[lane];
    }
#endif
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

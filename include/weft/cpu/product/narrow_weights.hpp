#pragma once

// Weights of `half`, `bfloat16` or `int8` in a `float` product. They stay narrow in memory, packed or not. One row
// widens them in registers, and more rows share a widened block in cache.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/half.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/simd/short_float.hpp>
#include <weft/cpu/simd/widening.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class T>
concept NarrowWeight = ShortFloat<T> || std::same_as<T, std::int8_t>;

template <class T>
struct NarrowWords {
    static constexpr std::ptrdiff_t size = sizeof(T);

    WEFT_INLINE static simd::Vector<float> load_words(const std::byte* from) {
        if constexpr (ShortFloat<T>)
            return simd::load_short_floats<T>(from);
        else
            return __builtin_convertvector(simd::load_as<std::int32_t, T>(from), simd::Vector<float>);
    }
};

template <class T>
[[gnu::noinline]] void widen_weights(std::byte* to, const std::byte* from, Index vectors) {
    constexpr Index step = vector_bytes / Index{sizeof(float)} * Index{sizeof(T)};
#pragma GCC unroll 4
    for (Index vector = 0; vector < vectors; ++vector)
        simd::store(to + vector * vector_bytes, NarrowWords<T>::load_words(from + vector * step));
}

template <class T, std::size_t... V>
consteval Multiplier::StripKernels narrow_row_kernels(std::index_sequence<V...> /*vectors*/) {
    return {&multiply_strip<simd::PlainWords<float>, 1, V + 1, NarrowWords<T>>...};
}

/// It has kernels for one row only.
template <NarrowWeight T>
inline constexpr Multiplier narrow_multiplier{sizeof(T),
                                              vector_bytes / sizeof(float),
                                              {narrow_row_kernels<T>(std::make_index_sequence<panel_vectors>())},
                                              &multiply_dots<simd::PlainWords<float>, NarrowWords<T>>,
                                              &copy_plane<sizeof(T)>,
                                              &widen_weights<T>};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

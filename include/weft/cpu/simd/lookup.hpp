#pragma once

// The elements of a table at computed places (expr/kernel/lookup.hpp).

#include <weft/core/config.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/cpu/simd/pick.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// The four bytes from `byte` on of each element.
template <class T, std::size_t N>
WEFT_INLINE Pack<std::uint32_t, N> words_of(const void* table, int byte, const Pack<std::int32_t, N>& places) {
    Pack<std::uint32_t, N> words;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < places.count; ++i)
        words.registers[i] =
            pick_words(static_cast<const std::byte*>(table) + byte, places.registers[i] * std::int32_t{sizeof(T)});
    return words;
}

template <class T, std::size_t N>
WEFT_INLINE auto look_up(const void* table, int /*slot*/, const Pack<std::int32_t, N>& places) {
    using Bits = unsigned_t<sizeof(T)>;
    const Pack<Bits, N> low = convert<Bits>(words_of<T>(table, 0, places));
    if constexpr (std::same_as<T, bool>)
        return convert<bool>(low);
    else if constexpr (sizeof(T) == 8)
        return reinterpret_as<T>(
            primitive<Op::bit_or, Bits>(low, primitive<Op::shift_left_all, Bits>(words_of<T>(table, 4, places), 32)));
    else
        return reinterpret_as<T>(low);
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

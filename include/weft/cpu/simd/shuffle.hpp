#pragma once

// Moves elements of `Size` bytes between lanes: splitting and merging channels, reversing and transposing.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/cpu/simd/byte_shuffle.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

template <class V, std::size_t... I>
WEFT_INLINE V reverse(V v, std::index_sequence<I...> /*lanes*/) {
    return __builtin_shufflevector(v, v, (sizeof...(I) - 1 - I)...);
}

/// Alternates the lanes of one half of `a` and of `b`, within each 16 bytes.
template <std::size_t Half, class V, std::size_t... I>
WEFT_INLINE V zip(V a, V b, std::index_sequence<I...> /*lanes*/) {
    constexpr std::size_t part = 16 / sizeof(lane_t<V>);
    return __builtin_shufflevector(a, b, (I - I % part + Half * part / 2 + I % part / 2 + I % 2 * sizeof...(I))...);
}

/// Riffles the lanes of all the registers, like two halves of a deck of cards, until a lane has moved `Spread` times
/// as far from the start. That transposes a matrix of `Spread` rows.
template <std::size_t Spread, class V, std::size_t... R>
WEFT_INLINE std::array<V, sizeof...(R)> riffle(const std::array<V, sizeof...(R)>& deck,
                                               std::index_sequence<R...> registers) {
    if constexpr (Spread == 1)
        return deck;
    else
        return riffle<Spread / 2, V>({zip<R % 2>(deck[R / 2], deck[(R + sizeof...(R)) / 2], lane_indices<V>())...},
                                     registers);
}

/// The side of the squares that `transpose_block` transposes.
template <std::size_t Size>
inline constexpr std::size_t block_side = 16 / Size;

/// A vector of parts of 16 bytes that lie `pitch` apart.
template <std::size_t Bytes>
WEFT_INLINE Vector<std::uint64_t, Bytes> load_apart(const std::byte* from, std::int64_t pitch) {
    if constexpr (Bytes == 16)
        return load<Vector<std::uint64_t, 16>>(from);
    else
        return concatenate(load_apart<Bytes / 2>(from, pitch),
                           load_apart<Bytes / 2>(from + std::int64_t{Bytes / 32} * pitch, pitch),
                           std::make_index_sequence<Bytes / 8>());
}

/// The reverse of `load_apart`.
template <class V>
WEFT_INLINE void store_apart(std::byte* to, std::size_t pitch, V v) {
    if constexpr (sizeof(V) == 16) {
        store(to, v);
    } else {
        constexpr std::make_index_sequence<lane_count<V> / 2> lanes;
        store_apart(to, pitch, half_of<0>(v, lanes));
        store_apart(to + sizeof(V) / 32 * pitch, pitch, half_of<1>(v, lanes));
    }
}

/// Transposes squares that lie below each other into squares that lie side by side, `Bytes` wide in all.
template <std::size_t Size, std::size_t Bytes, std::size_t... R>
WEFT_INLINE void transpose_block(std::byte* to, std::int64_t to_pitch, const std::byte* from, std::int64_t from_pitch,
                                 std::index_sequence<R...> rows) {
    using V = Vector<unsigned_t<Size>, Bytes>;
    const std::int64_t square = std::int64_t{sizeof...(R)} * from_pitch;
    const std::array<V, sizeof...(R)> turned = riffle<sizeof...(R), V>(
        {reinterpret_cast<V>(load_apart<Bytes>(from + std::int64_t{R} * from_pitch, square))...}, rows);
    (store(to + std::int64_t{R} * to_pitch, turned[R]), ...);
}

#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64 && defined(__AVX512VBMI__)

/// How many bytes of each channel `split_block` writes, and `merge_block` reads.
inline constexpr std::size_t split_bytes = register_bytes;

/// One channel of the pixels in up to four registers, which AVX-512 VBMI gathers two registers at a time.
template <std::size_t Channel, class V, std::size_t Channels, std::size_t... I>
WEFT_INLINE V pick_channel(const std::array<V, Channels>& parts, std::index_sequence<I...> /*lanes*/) {
    constexpr std::size_t pair = 2 * sizeof...(I);
    const V first = __builtin_shufflevector(parts[0], parts[1], (I * Channels + Channel) % pair...);
    const V second =
        __builtin_shufflevector(parts[2 % Channels], parts[3 % Channels], (I * Channels + Channel) % pair...);
    return __builtin_shufflevector(first, second, (I * Channels + Channel < pair ? I : I + sizeof...(I))...);
}

/// Splits interleaved channels into planes that lie `pitch` bytes apart.
template <std::size_t Size, std::size_t... C>
WEFT_INLINE void split_block(std::byte* to, std::size_t pitch, const std::byte* from,
                             std::index_sequence<C...> /*channels*/) {
    using V = Vector<unsigned_t<Size>>;
    const std::array<V, sizeof...(C)> parts{load<V>(from + C * register_bytes)...};
    (store(to + C * pitch, pick_channel<C>(parts, lane_indices<V>())), ...);
}

/// Register `Part` of the pixels whose channels are in `planes`.
template <std::size_t Part, class V, std::size_t Channels, std::size_t... I>
WEFT_INLINE V mix_channels(const std::array<V, Channels>& planes, std::index_sequence<I...> /*lanes*/) {
    constexpr std::size_t n = sizeof...(I);
    constexpr auto origin = [](std::size_t element) { return element % Channels % 2 * n + element / Channels; };
    const V first = __builtin_shufflevector(planes[0], planes[1], origin(Part * n + I)...);
    const V second = __builtin_shufflevector(planes[2 % Channels], planes[3 % Channels], origin(Part * n + I)...);
    return __builtin_shufflevector(first, second, ((Part * n + I) % Channels < 2 ? I : I + n)...);
}

/// Interleaves the planes, from `at` bytes into each.
template <std::size_t Size, std::size_t... C>
WEFT_INLINE void merge_block(std::byte* to, const std::array<const std::byte*, sizeof...(C)>& from, std::size_t at,
                             std::index_sequence<C...> /*channels*/) {
    using V = Vector<unsigned_t<Size>>;
    const std::array<V, sizeof...(C)> planes{load<V>(from[C] + at)...};
    (store(to + C * register_bytes, mix_channels<C>(planes, lane_indices<V>())), ...);
}

#elif defined(WEFT_SIMD_X86) && defined(__SSSE3__)

inline constexpr std::size_t split_bytes = register_bytes;

/// The bytes of one channel that lie in part `Part` of each pixel group, in their final places, and zeros elsewhere.
template <std::size_t Size, std::size_t Channels, std::size_t Channel, std::size_t Part, std::size_t... I>
WEFT_INLINE Bytes pick(Bytes v, std::index_sequence<I...> /*bytes*/) {
    constexpr auto origin = [](std::size_t byte) {
        return (byte % 16 / Size * Channels + Channel) * Size + byte % Size;
    };
    constexpr Bytes order{static_cast<std::uint8_t>(origin(I) / 16 == Part ? origin(I) % 16 : 0x80)...};
    return shuffle_bytes(v, order);
}

template <std::size_t Size, std::size_t Channel, std::size_t... Part>
WEFT_INLINE Bytes pick_channel(const std::array<Bytes, sizeof...(Part)>& parts,
                               std::index_sequence<Part...> /*parts*/) {
    return (pick<Size, sizeof...(Part), Channel, Part>(parts[Part], lane_indices<Bytes>()) | ...);
}

template <std::size_t Size, std::size_t... C>
WEFT_INLINE void split_block(std::byte* to, std::size_t pitch, const std::byte* from,
                             std::index_sequence<C...> channels) {
    const std::array<Bytes, sizeof...(C)> parts{load_parts<16 * sizeof...(C)>(from + 16 * C)...};
    (store(to + C * pitch, pick_channel<Size, C>(parts, channels)), ...);
}

/// The reverse of `pick`, for three channels.
template <std::size_t Size, std::size_t Channel, std::size_t Part, std::size_t... I>
WEFT_INLINE Bytes place(Bytes v, std::index_sequence<I...> /*bytes*/) {
    constexpr auto element = [](std::size_t byte) { return (16 * Part + byte % 16) / Size; };
    constexpr Bytes order{
        static_cast<std::uint8_t>(element(I) % 3 == Channel ? element(I) / 3 * Size + I % Size : 0x80)...};
    return shuffle_bytes(v, order);
}

template <std::size_t Size, std::size_t... C>
WEFT_INLINE void merge_block(std::byte* to, const std::array<const std::byte*, sizeof...(C)>& from, std::size_t at,
                             std::index_sequence<C...> channels) {
    if constexpr (sizeof...(C) == 3) {
        const std::array<Bytes, 3> planes{load<Bytes>(from[C] + at)...};
        constexpr lane_indices<Bytes> bytes;
        (store_apart(to + 16 * C, 48,
                     place<Size, 0, C>(planes[0], bytes) | place<Size, 1, C>(planes[1], bytes) |
                         place<Size, 2, C>(planes[2], bytes)),
         ...);
    } else {
        using V = Vector<unsigned_t<Size>>;
        const std::array<V, sizeof...(C)> parts = riffle<sizeof...(C), V>({load<V>(from[C] + at)...}, channels);
        (store_apart(to + 16 * C, 16 * sizeof...(C), parts[C]), ...);
    }
}

#elif defined(WEFT_SIMD_NEON)

inline constexpr std::size_t split_bytes = 16;

template <std::size_t Channels, class T>
WEFT_INLINE auto load_channels(const T* from) {
    // clang-format off
    if constexpr (sizeof(T) == 1 && Channels == 2) return vld2q_u8(from);
    else if constexpr (sizeof(T) == 1 && Channels == 3) return vld3q_u8(from);
    else if constexpr (sizeof(T) == 1) return vld4q_u8(from);
    else if constexpr (sizeof(T) == 2 && Channels == 2) return vld2q_u16(from);
    else if constexpr (sizeof(T) == 2 && Channels == 3) return vld3q_u16(from);
    else if constexpr (sizeof(T) == 2) return vld4q_u16(from);
    else if constexpr (sizeof(T) == 4 && Channels == 2) return vld2q_u32(from);
    else if constexpr (sizeof(T) == 4 && Channels == 3) return vld3q_u32(from);
    else if constexpr (sizeof(T) == 4) return vld4q_u32(from);
    else if constexpr (Channels == 2) return vld2q_u64(from);
    else if constexpr (Channels == 3) return vld3q_u64(from);
    else return vld4q_u64(from);
    // clang-format on
}

template <std::size_t Size, std::size_t... C>
WEFT_INLINE void split_block(std::byte* to, std::size_t pitch, const std::byte* from,
                             std::index_sequence<C...> /*channels*/) {
    const auto planes = load_channels<sizeof...(C)>(reinterpret_cast<const unsigned_t<Size>*>(from));
    (store(to + C * pitch, planes.val[C]), ...);
}

template <std::size_t Channels, class T, class Planes>
WEFT_INLINE void store_channels(T* to, const Planes& planes) {
    // clang-format off
    if constexpr (sizeof(T) == 1 && Channels == 2) vst2q_u8(to, planes);
    else if constexpr (sizeof(T) == 1 && Channels == 3) vst3q_u8(to, planes);
    else if constexpr (sizeof(T) == 1) vst4q_u8(to, planes);
    else if constexpr (sizeof(T) == 2 && Channels == 2) vst2q_u16(to, planes);
    else if constexpr (sizeof(T) == 2 && Channels == 3) vst3q_u16(to, planes);
    else if constexpr (sizeof(T) == 2) vst4q_u16(to, planes);
    else if constexpr (sizeof(T) == 4 && Channels == 2) vst2q_u32(to, planes);
    else if constexpr (sizeof(T) == 4 && Channels == 3) vst3q_u32(to, planes);
    else if constexpr (sizeof(T) == 4) vst4q_u32(to, planes);
    else if constexpr (Channels == 2) vst2q_u64(to, planes);
    else if constexpr (Channels == 3) vst3q_u64(to, planes);
    else vst4q_u64(to, planes);
    // clang-format on
}

template <std::size_t Size, std::size_t... C>
WEFT_INLINE void merge_block(std::byte* to, const std::array<const std::byte*, sizeof...(C)>& from, std::size_t at,
                             std::index_sequence<C...> /*channels*/) {
    unsigned_t<Size>* pixels = reinterpret_cast<unsigned_t<Size>*>(to);
    decltype(load_channels<sizeof...(C)>(pixels)) planes;
    (std::memcpy(&planes.val[C], from[C] + at, split_bytes), ...);
    store_channels<sizeof...(C)>(pixels, planes);
}

#else

inline constexpr std::size_t split_bytes = 32;

template <std::size_t Size, std::size_t... R>
WEFT_INLINE void split_by_riffling(std::byte* to, std::size_t pitch, const std::byte* from,
                                   std::index_sequence<R...> registers) {
    using V = Vector<unsigned_t<Size>, 16>;
    const std::array<V, sizeof...(R)> planes = riffle<split_bytes / Size, V>({load<V>(from + 16 * R)...}, registers);
    (store(to + R / 2 * pitch + R % 2 * 16, planes[R]), ...);
}

template <std::size_t Size, std::size_t... C>
WEFT_INLINE void split_block(std::byte* to, std::size_t pitch, const std::byte* from,
                             std::index_sequence<C...> /*channels*/) {
    split_by_riffling<Size>(to, pitch, from, std::make_index_sequence<2 * sizeof...(C)>());
}

/// The reverse of `riffle`.
template <std::size_t Spread, class V, std::size_t... R>
WEFT_INLINE std::array<V, sizeof...(R)> unriffle(const std::array<V, sizeof...(R)>& deck,
                                                 std::index_sequence<R...> registers) {
    constexpr std::size_t half = sizeof...(R) / 2;
    if constexpr (Spread == 1)
        return deck;
    else
        return unriffle<Spread / 2, V>(
            {unzip<R / half>(deck[R % half * 2], deck[R % half * 2 + 1], lane_indices<V>())...}, registers);
}

template <std::size_t Size, std::size_t Channels, std::size_t... R>
WEFT_INLINE void merge_by_riffling(std::byte* to, const std::array<const std::byte*, Channels>& from, std::size_t at,
                                   std::index_sequence<R...> registers) {
    using V = Vector<unsigned_t<Size>, 16>;
    std::array<V, sizeof...(R)> deck{load<V>(from[R / 2] + at + R % 2 * 16)...};
    if constexpr (Channels == 3)
        deck = unriffle<split_bytes / Size, V>(deck, registers);
    else
        deck = riffle<Channels, V>(deck, registers);
    (store(to + 16 * R, deck[R]), ...);
}

template <std::size_t Size, std::size_t... C>
WEFT_INLINE void merge_block(std::byte* to, const std::array<const std::byte*, sizeof...(C)>& from, std::size_t at,
                             std::index_sequence<C...> /*channels*/) {
    merge_by_riffling<Size>(to, from, at, std::make_index_sequence<2 * sizeof...(C)>());
}

#endif

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

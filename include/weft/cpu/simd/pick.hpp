#pragma once

// Gathers: loads from computed offsets, and the integer products that usually follow them.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/simd/byte_lookup.hpp>
#include <weft/cpu/simd/byte_shuffle.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/cpu/simd/partial_load.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// How many adjacent bytes one shuffle chooses from, and so how many it fills.
#if WEFT_SIMD_BYTES == 64 && defined(__AVX512VBMI__)
inline constexpr std::size_t window_bytes = 64;
#else
inline constexpr std::size_t window_bytes = 16;
#endif

inline constexpr std::size_t window_count = register_bytes / window_bytes;

template <bool Partly>
WEFT_INLINE Vector<std::uint8_t, window_bytes> load_window(const std::byte* from,
                                                           [[maybe_unused]] std::uint64_t wanted) {
    if constexpr (Partly)
        return load_partly<window_bytes>(from, wanted);
    else
        return load<Vector<std::uint8_t, window_bytes>>(from);
}

/// Fills each part of a register from the window at its start: with the bytes that `positions` names, or 0 for no_byte.
/// `Partly` loads only those, for which `wanted` has the bits of each window in turn.
template <bool Partly = false>
WEFT_INLINE Vector<std::uint8_t> pick_bytes(const std::byte* from, const std::int32_t* starts,
                                            Vector<std::uint8_t> positions, std::uint64_t wanted = 0) {
    const Vector<std::uint8_t, window_bytes> first = load_window<Partly>(from + starts[0], wanted);
#if WEFT_SIMD_BYTES == 64 && defined(__AVX512VBMI__)
    const __m512i order = reinterpret_cast<__m512i>(positions);
    return bits_as<std::uint8_t>(_mm512_maskz_permutexvar_epi8(_mm512_cmpge_epi8_mask(order, __m512i{}), order,
                                                               reinterpret_cast<__m512i>(first)));
#elif WEFT_SIMD_BYTES == 64
    __m512i parts = _mm512_zextsi128_si512(reinterpret_cast<__m128i>(first));
    parts =
        _mm512_inserti32x4(parts, reinterpret_cast<__m128i>(load_window<Partly>(from + starts[1], wanted >> 16U)), 1);
    parts =
        _mm512_inserti32x4(parts, reinterpret_cast<__m128i>(load_window<Partly>(from + starts[2], wanted >> 32U)), 2);
    parts =
        _mm512_inserti32x4(parts, reinterpret_cast<__m128i>(load_window<Partly>(from + starts[3], wanted >> 48U)), 3);
    return shuffle_bytes(bits_as<std::uint8_t>(parts), positions);
#elif WEFT_SIMD_BYTES == 32
    const __m128i second = reinterpret_cast<__m128i>(load_window<Partly>(from + starts[1], wanted >> 16U));
    const __m256i low = _mm256_castsi128_si256(reinterpret_cast<__m128i>(first));
    return shuffle_bytes(bits_as<std::uint8_t>(_mm256_inserti128_si256(low, second, 1)), positions);
#else
    return look_up_bytes(first, positions);
#endif
}

/// The four bytes at each offset.
WEFT_INLINE Vector<std::uint32_t> pick_words(const std::byte* from, Vector<std::int32_t> offsets) {
#if WEFT_SIMD_BYTES == 64 && defined(__OPTIMIZE__) // GCC's unoptimised form is a macro that warns
    return bits_as<std::uint32_t>(
        _mm512_mask_i32gather_epi32(__m512i{}, 0xffff, reinterpret_cast<__m512i>(offsets), from, 1));
#elif WEFT_SIMD_BYTES == 32
    return bits_as<std::uint32_t>(
        _mm256_i32gather_epi32(reinterpret_cast<const int*>(from), reinterpret_cast<__m256i>(offsets), 1));
#else
    Vector<std::uint32_t> words{};
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < register_bytes / 4; ++lane)
        words[lane] = load<std::uint32_t>(from + offsets[lane]);
    return words;
#endif
}

/// The words at each offset and `distance` further on, which is at most 4. It loads eight bytes for both at once.
WEFT_INLINE void pick_word_pairs(const std::byte* from, Vector<std::int32_t> offsets, int distance,
                                 Vector<std::uint32_t>& first, Vector<std::uint32_t>& second) {
    const auto pick = [&](auto half) {
#if WEFT_SIMD_BYTES == 64 && defined(__OPTIMIZE__)
        return bits_as<std::uint64_t>(
            _mm512_mask_i32gather_epi64(__m512i{}, 0xff, reinterpret_cast<__m256i>(half), from, 1));
#elif WEFT_SIMD_BYTES == 32
        return bits_as<std::uint64_t>(
            _mm256_i32gather_epi64(reinterpret_cast<const long long*>(from), reinterpret_cast<__m128i>(half), 1));
#else
        Vector<std::uint64_t> pairs{};
        for (std::size_t lane = 0; lane < register_bytes / 8; ++lane)
            pairs[lane] = load<std::uint64_t>(from + half[lane]);
        return pairs;
#endif
    };
    const Vector<std::uint64_t> low = pick(half_of<0>(offsets, lane_indices<Vector<std::uint64_t>>()));
    const Vector<std::uint64_t> high = pick(half_of<1>(offsets, lane_indices<Vector<std::uint64_t>>()));
    first = narrow<std::uint32_t>(low, high);
    second = narrow<std::uint32_t>(low >> (8 * distance), high >> (8 * distance));
}

/// The four bytes at each start in each set of rows, which have `row_bytes`. The first lane and the last must show a
/// few rows and one window of them to hold all the words. It returns false if they do not, or if a gather is as fast.
template <std::size_t Count>
WEFT_INLINE bool pick_nearby_words([[maybe_unused]] const std::byte* from, [[maybe_unused]] std::int32_t pitch,
                                   [[maybe_unused]] std::int32_t row_bytes,
                                   [[maybe_unused]] const std::array<Vector<std::int32_t>, Count>& rows,
                                   [[maybe_unused]] Vector<std::int32_t> starts,
                                   [[maybe_unused]] std::array<Vector<std::uint32_t>, Count>& words) {
    if constexpr (window_bytes == 64) {
        constexpr std::size_t last = register_bytes / 4 - 1;
        const std::int32_t left = local::min(local::min(starts[0], starts[last]), row_bytes - 64);
        const std::int32_t top = local::min(rows[0][0], rows[0][last]);
        const std::int32_t bottom = local::max(rows[Count - 1][0], rows[Count - 1][last]);
        const Vector<std::int32_t> across = starts - left;
        Vector<std::int32_t> misses = across | (60 - across);
#pragma GCC unroll 6
        for (std::size_t i = 0; i < Count; ++i)
            misses |= (rows[i] - top) | (bottom - rows[i]);
        if (left < 0 || bottom - top > 10 || any_set(misses >> 31))
            return false;
        const Vector<std::uint8_t> order = bits_as<std::uint8_t>(across * 0x01010101 + 0x03020100);
        for (std::int32_t row = top; row <= bottom; ++row) {
            const Vector<std::uint32_t> picked = bits_as<std::uint32_t>(pick_bytes(from + row * pitch, &left, order));
#pragma GCC unroll 6
            for (std::size_t i = 0; i < Count; ++i)
                words[i] = rows[i] == row ? picked : words[i];
        }
        return true;
    } else {
        return false;
    }
}

/// A small rectangle of bytes, held in registers. Picking from it is several times faster than gathering from memory.
class Patch {
public:
    static constexpr bool is_fast = window_bytes == 64;
    static constexpr std::int32_t width = 32;
    static constexpr std::int32_t height = 8;

#if WEFT_SIMD_BYTES == 64 && defined(__AVX512VBMI__)
    WEFT_INLINE Patch(const std::byte* from, std::int64_t pitch)
        : first_(two_rows(from, pitch)), second_(two_rows(from + 2 * pitch, pitch)),
          third_(two_rows(from + 4 * pitch, pitch)), fourth_(two_rows(from + 6 * pitch, pitch)) {}

    /// The four bytes at each place: `Across` adjacent ones, and then if there is room those below them.
    template <int Across>
    [[nodiscard]] WEFT_INLINE Vector<std::uint32_t> pick(Vector<std::int32_t> x, Vector<std::int32_t> y) const {
        constexpr std::uint32_t steps = Across == 4 ? 0x03020100U : 0x01000100U + 0x01010000U * width;
        const Vector<std::uint32_t> places = bits_as<std::uint32_t>(y * width + x) * 0x01010101U;
        const __m512i order =
            reinterpret_cast<__m512i>(bits_as<std::uint8_t>(places) + bits_as<std::uint8_t>(splat(steps)));
        return bits_as<std::uint32_t>(_mm512_mask_blend_epi8(_mm512_movepi8_mask(order),
                                                             _mm512_permutex2var_epi8(first_, order, second_),
                                                             _mm512_permutex2var_epi8(third_, order, fourth_)));
    }

private:
    WEFT_INLINE static __m512i two_rows(const std::byte* from, std::int64_t pitch) {
        return _mm512_maskz_inserti64x4(0xff, _mm512_castsi256_si512(load<__m256i>(from)), load<__m256i>(from + pitch),
                                        1);
    }

    __m512i first_;
    __m512i second_;
    __m512i third_;
    __m512i fourth_;
#else
    Patch(const std::byte* from, std::int64_t pitch);

    template <int Across>
    [[nodiscard]] Vector<std::uint32_t> pick(Vector<std::int32_t> x, Vector<std::int32_t> y) const;
#endif
};

/// Stores the low `Bytes` of each word, whose others must be 0, side by side. It may write up to a whole register.
template <std::size_t Bytes>
WEFT_INLINE void store_low_bytes(std::byte* to, Vector<std::uint32_t> words) {
    if constexpr (Bytes == 3) {
        constexpr SixteenBytes order{0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
#pragma GCC unroll 4
        for (std::size_t part = 0; part < register_bytes / 16; ++part) {
            const SixteenBytes four = load<SixteenBytes>(reinterpret_cast<const std::byte*>(&words) + 16 * part);
            store(to + 12 * part, look_up_bytes(four, order));
        }
    } else if constexpr (Bytes == 4) {
        store(to, words);
    } else {
#if WEFT_SIMD_BYTES == 64
        if constexpr (Bytes == 1)
            store(to, _mm512_maskz_cvtepi32_epi8(0xffff, reinterpret_cast<__m512i>(words)));
        else
            store(to, _mm512_maskz_cvtepi32_epi16(0xffff, reinterpret_cast<__m512i>(words)));
#elif WEFT_SIMD_BYTES == 32
        const __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128(reinterpret_cast<__m256i>(words)),
                                                _mm256_extracti128_si256(reinterpret_cast<__m256i>(words), 1));
        store(to, Bytes == 1 ? _mm_packus_epi16(halves, halves) : halves);
#else
        const Vector<std::uint16_t> halves = narrow<std::uint16_t>(words, words);
        store(to, Bytes == 1 ? narrow<std::uint8_t>(halves, halves) : bits_as<std::uint8_t>(halves));
#endif
    }
}

/// The sum of the products of each two adjacent lanes, which must fit 15 or 31 bits. No lane may be negative.
template <class Sum>
WEFT_INLINE Vector<Sum> add_products(Vector<std::uint8_t> values, Vector<std::uint8_t> weights) {
#if WEFT_SIMD_BYTES == 64
    const __m512i a = reinterpret_cast<__m512i>(values);
    const __m512i b = reinterpret_cast<__m512i>(weights);
    return bits_as<Sum>(sizeof(Sum) == 2 ? _mm512_maddubs_epi16(a, b) : _mm512_madd_epi16(a, b));
#elif WEFT_SIMD_BYTES == 32
    const __m256i a = reinterpret_cast<__m256i>(values);
    const __m256i b = reinterpret_cast<__m256i>(weights);
    return bits_as<Sum>(sizeof(Sum) == 2 ? _mm256_maddubs_epi16(a, b) : _mm256_madd_epi16(a, b));
#else
#if defined(WEFT_SIMD_X86)
    if constexpr (sizeof(Sum) == 4)
        return bits_as<Sum>(_mm_madd_epi16(reinterpret_cast<__m128i>(values), reinterpret_cast<__m128i>(weights)));
#endif
    constexpr Sum half_width = 4 * sizeof(Sum);
    constexpr Sum low = (1 << half_width) - 1;
    const Vector<Sum> a = bits_as<Sum>(values);
    const Vector<Sum> b = bits_as<Sum>(weights);
    return (a & low) * (b & low) + (a >> half_width) * (b >> half_width);
#endif
}

#if defined(WEFT_SIMD_X86)

template <std::size_t N>
WEFT_INLINE Pack<std::int16_t, N> high_product(const Pack<std::int16_t, N>& a, const Pack<std::int16_t, N>& b) {
    Pack<std::int16_t, N> result;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < result.count; ++i) {
#if WEFT_SIMD_BYTES == 64
        result.registers[i] = bits_as<std::int16_t>(
            _mm512_mulhi_epi16(reinterpret_cast<__m512i>(a.registers[i]), reinterpret_cast<__m512i>(b.registers[i])));
#elif WEFT_SIMD_BYTES == 32
        result.registers[i] = bits_as<std::int16_t>(
            _mm256_mulhi_epi16(reinterpret_cast<__m256i>(a.registers[i]), reinterpret_cast<__m256i>(b.registers[i])));
#else
        result.registers[i] = bits_as<std::int16_t>(
            _mm_mulhi_epi16(reinterpret_cast<__m128i>(a.registers[i]), reinterpret_cast<__m128i>(b.registers[i])));
#endif
    }
    return result;
}

#endif

/// The elements of type `T` in the low bits of each lane, as the arithmetic type `To` of the same size as a lane.
template <class T, class To, class V>
WEFT_INLINE Vector<To> from_low_bits(V lanes) {
    constexpr int spare = 8 * (sizeof(To) - sizeof(T));
    if constexpr (std::is_same_v<T, To>)
        return bits_as<To>(lanes);
    else if constexpr (ShortFloat<T>)
        return widen_short_float<T, 0>(narrow<std::uint16_t>(bits_as<std::uint32_t>(lanes), Vector<std::uint32_t>{}));
    else if constexpr (std::is_signed_v<T>)
        return __builtin_convertvector(bits_as<std::int32_t>(bits_as<std::uint32_t>(lanes) << spare) >> spare,
                                       Vector<To>);
    else
        return __builtin_convertvector(bits_as<std::int32_t>(lanes) & ((1 << (8 * sizeof(T))) - 1), Vector<To>);
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

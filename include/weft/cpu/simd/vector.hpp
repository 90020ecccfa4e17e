#pragma once

// One register, as the compiler's vector type. Its operators are the portable fallback, and on SSE, AVX and NEON
// they are the same instructions that intrinsics give, with constants folded.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/simd/sanitizer_frames.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#if defined(WEFT_SIMD_X86)
#include <immintrin.h>
#elif defined(WEFT_SIMD_NEON) || defined(WEFT_SIMD_NEON32)
#include <arm_neon.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

inline constexpr std::size_t register_bytes = WEFT_SIMD_BYTES;

/// The widest register of any instruction set of this architecture, and so the most lanes that a kernel has. A planner
/// leaves room for that many, since the kernel may come from a file with other flags.
#if defined(__x86_64__) || defined(__i386__)
inline constexpr std::size_t widest_register_bytes = 64;
#else
inline constexpr std::size_t widest_register_bytes = 16;
#endif

#if defined(WEFT_SIMD_NEON)
inline constexpr const char* instruction_set = "NEON";
#elif defined(WEFT_SIMD_NEON32)
inline constexpr const char* instruction_set = "ARMv7 NEON";
#elif !defined(WEFT_SIMD_X86)
inline constexpr const char* instruction_set = "portable";
#else
inline constexpr const char* instruction_set = register_bytes == 64 ? "AVX-512" : register_bytes == 32 ? "AVX2" : "SSE";
#endif

template <class T, std::size_t Bytes>
struct VectorOf {
    // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type
    typedef T type __attribute__((vector_size(Bytes)));
};

template <class T, std::size_t Bytes = register_bytes>
using Vector = typename VectorOf<T, Bytes>::type;

template <class V>
using lane_t = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

template <class V>
inline constexpr std::size_t lane_count = sizeof(V) / sizeof(lane_t<V>);

template <class V>
using lane_indices = std::make_index_sequence<lane_count<V>>;

/// The same bits, as lanes of another type.
template <class T, class V>
WEFT_INLINE Vector<T, sizeof(V)> bits_as(V v) {
    return reinterpret_cast<Vector<T, sizeof(V)>>(v);
}

template <class V>
WEFT_INLINE V load(const std::byte* from) {
    V v;
    std::memcpy(&v, from, sizeof(V));
    return v;
}

template <class V>
WEFT_INLINE void store(std::byte* to, V v) {
    std::memcpy(to, &v, sizeof(V));
}

template <class T>
WEFT_INLINE Vector<T> splat(T value) {
    using Bits = unsigned_t<sizeof(T)>;
    return bits_as<T>(Vector<Bits>{} | local::bit_cast<Bits>(value));
}

/// The lower (0) or upper (1) half of the lanes.
template <std::size_t Half, class V, std::size_t... I>
WEFT_INLINE auto half_of(const V& v, std::index_sequence<I...> /*lanes*/) {
    return __builtin_shufflevector(v, v, (Half * sizeof...(I) + I)...);
}

template <class V, std::size_t... I>
WEFT_INLINE auto concatenate(V low, V high, std::index_sequence<I...> /*lanes*/) {
    return __builtin_shufflevector(low, high, I...);
}

/// The even (0) or odd (1) lanes of `a` and then of `b`.
template <std::size_t Parity, class V, std::size_t... I>
WEFT_INLINE V unzip(V a, V b, std::index_sequence<I...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (2 * I + Parity)...);
}

/// Alternates the lanes of the lower (0) or upper (1) halves of `a` and `b`.
template <std::size_t Half, class V, std::size_t... I>
WEFT_INLINE V interleave_lanes(V a, V b, std::index_sequence<I...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (Half * sizeof...(I) / 2 + I / 2 + I % 2 * sizeof...(I))...);
}

/// Half of the lanes, converted to a type of twice the size.
template <class Wide, std::size_t Half, class V>
WEFT_INLINE Vector<Wide> widen(V v) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    // GCC 12 would convert a quarter of the register at a time.
    if constexpr (std::same_as<Wide, double> && std::same_as<lane_t<V>, std::int32_t>)
        return _mm512_maskz_cvtepi32_pd(0xff,
                                        reinterpret_cast<__m256i>(half_of<Half>(v, lane_indices<Vector<Wide>>())));
#endif
    // Without optimisation, GCC 12 crashes on converting a whole AVX-512 register of integers to double.
    if constexpr (Float<Wide> && !Float<lane_t<V>>) {
        return __builtin_convertvector(half_of<Half>(v, lane_indices<Vector<Wide>>()), Vector<Wide>);
    } else {
        const Vector<Wide, 2 * register_bytes> wide = __builtin_convertvector(v, Vector<Wide, 2 * register_bytes>);
        return half_of<Half>(wide, lane_indices<Vector<Wide>>());
    }
}

/// `widen` of half a register in memory. It saves the shuffle that would fetch the upper half of a whole one.
template <class Wide, class T, std::size_t... I>
WEFT_INLINE Vector<Wide> load_widened(const std::byte* from, std::index_sequence<I...> /*lanes*/) {
    const Vector<T, register_bytes / 2> part = load<Vector<T, register_bytes / 2>>(from);
    // GCC folds the load into the instruction only when that is named.
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    if constexpr (std::same_as<T, std::uint8_t>)
        return bits_as<Wide>(_mm512_maskz_cvtepu8_epi16(~0U, reinterpret_cast<__m256i>(part)));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    if constexpr (std::same_as<T, std::uint8_t>)
        return bits_as<Wide>(_mm256_cvtepu8_epi16(reinterpret_cast<__m128i>(part)));
#endif
    return widen<Wide, 0>(__builtin_shufflevector(part, part, I..., (static_cast<void>(I), -1)...));
}

template <class Narrow, class V, std::size_t... I>
WEFT_INLINE Vector<Narrow> narrow(V low, V high, std::index_sequence<I...> /*lanes*/) {
    return __builtin_convertvector(__builtin_shufflevector(low, high, I...), Vector<Narrow>);
}

/// The lanes of two registers, converted to a type of half the size. Integers keep their low bits.
template <class Narrow, class V>
WEFT_INLINE Vector<Narrow> narrow(V low, V high) {
    return narrow<Narrow>(low, high, lane_indices<Vector<Narrow>>());
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

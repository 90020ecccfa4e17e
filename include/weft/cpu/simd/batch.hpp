#pragma once

// The primitives that have an instruction but no C++ operator, from xsimd 8.1 or later.

#include <weft/core/config.hpp>
#include <weft/core/opaque.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/kernel/value.hpp>

#include <bit>
#include <type_traits>

#if defined(WEFT_SIMD_X86) || defined(WEFT_SIMD_NEON)
#include <xsimd/xsimd.hpp>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

#if defined(WEFT_SIMD_X86) || defined(WEFT_SIMD_NEON)

// Plain AVX has no 256-bit integers, and plain AVX-512F no 512-bit bytes, so each uses the next smaller registers.
#if defined(WEFT_SIMD_NEON)
using Arch = xsimd::neon64;
#elif WEFT_SIMD_BYTES == 64
using Arch = xsimd::avx512bw;
#elif WEFT_SIMD_BYTES == 32 && defined(__FMA__)
using Arch = xsimd::fma3<xsimd::avx2>;
#elif WEFT_SIMD_BYTES == 32
using Arch = xsimd::avx2;
#elif defined(__FMA__)
using Arch = xsimd::fma3<xsimd::sse4_2>;
#elif defined(__SSE4_1__)
using Arch = xsimd::sse4_1;
#else
using Arch = xsimd::sse2;
#endif

/// Whether xsimd's form of a primitive is exact for `T`, in every supported version. Its 32-bit saturation wraps on
/// x86, and where the hardware lacks them its `fma` rounds twice and its `floor` loses the sign of zero.
/// Fast-math flags simplify its emulated rounding away, and make an estimate of its square root on x86.
template <class T>
consteval bool batch_has(Op op) {
    switch (op) {
    case Op::add_sat:
    case Op::sub_sat:
        return sizeof(T) <= 2;
    case Op::minimum:
    case Op::maximum:
        return sizeof(T) <= 2 || std::is_same_v<T, std::int32_t>;
    case Op::abs:
        return std::is_floating_point_v<T> || sizeof(T) <= 2 || (sizeof(T) == 4 && std::is_signed_v<T>);
#if defined(WEFT_SIMD_NEON) || defined(__FMA__) || WEFT_SIMD_BYTES == 64
    case Op::fma:
#endif
#if defined(WEFT_SIMD_NEON) || defined(__SSE4_1__)
    case Op::floor:
    case Op::round_even:
        return true;
#endif
#if defined(WEFT_SIMD_NEON) || !defined(WEFT_RELAXED_MATH)
    case Op::sqrt:
        return true;
#endif
    default:
        return false;
    }
}

#if WEFT_SIMD_BYTES == 64
/// On AVX-512, xsimd 8.1 rounds `fma` twice, and GCC cannot compile its saturation without optimisation.
template <Op op, class T, class R>
WEFT_INLINE R apply_avx512(R a, R b, [[maybe_unused]] R c = R()) {
    constexpr bool adds = op == Op::add_sat;
    // clang-format off
    if constexpr (std::is_same_v<T, float>) return _mm512_fmadd_ps(a, b, c);
    else if constexpr (std::is_same_v<T, double>) return _mm512_fmadd_pd(a, b, c);
    else if constexpr (std::is_same_v<T, std::int8_t>) return adds ? _mm512_adds_epi8(a, b) : _mm512_subs_epi8(a, b);
    else if constexpr (std::is_same_v<T, std::uint8_t>) return adds ? _mm512_adds_epu8(a, b) : _mm512_subs_epu8(a, b);
    else if constexpr (std::is_same_v<T, std::int16_t>) return adds ? _mm512_adds_epi16(a, b) : _mm512_subs_epi16(a, b);
    else return adds ? _mm512_adds_epu16(a, b) : _mm512_subs_epu16(a, b);
    // clang-format on
}
#endif

template <Op op, class Batch, class... Rest>
WEFT_INLINE Batch apply_to_batches(const Batch& a, const Rest&... rest) {
    if constexpr (op == Op::minimum)
        return xsimd::min(a, rest...);
    else if constexpr (op == Op::maximum)
        return xsimd::max(a, rest...);
    else if constexpr (op == Op::abs)
        return xsimd::abs(a);
#if WEFT_SIMD_BYTES == 64
    else if constexpr (op == Op::add_sat || op == Op::sub_sat || op == Op::fma)
        return apply_avx512<op, typename Batch::value_type>(a.data, rest.data...);
#else
    else if constexpr (op == Op::add_sat)
        return xsimd::sadd(a, rest...);
    else if constexpr (op == Op::sub_sat)
        return xsimd::ssub(a, rest...);
    else if constexpr (op == Op::fma)
        return xsimd::fma(a, rest...);
#endif
#if defined(WEFT_SIMD_NEON)
    // xsimd estimates the square root, and emulates rounding.
    else if constexpr (sizeof(typename Batch::value_type) == 4)
        return op == Op::sqrt ? vsqrtq_f32(a) : op == Op::floor ? vrndmq_f32(a) : vrndnq_f32(a);
    else
        return op == Op::sqrt ? vsqrtq_f64(a) : op == Op::floor ? vrndmq_f64(a) : vrndnq_f64(a);
#else
    else if constexpr (op == Op::sqrt)
        return xsimd::sqrt(a);
    else if constexpr (op == Op::floor)
        return xsimd::floor(a);
    else
        return xsimd::nearbyint(a);
#endif
}

// GCC 12 warns about the undefined operand inside its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
template <Op op, class V, class... Rest>
WEFT_INLINE V apply_batch(V a, Rest... rest) {
    using Batch = xsimd::batch<lane_t<V>, Arch>;
    using Register = typename Batch::register_type;
    return reinterpret_cast<V>(
        apply_to_batches<op>(Batch(reinterpret_cast<Register>(a)), Batch(reinterpret_cast<Register>(rest))...).data);
}
#pragma GCC diagnostic pop

#else

template <class T>
consteval bool batch_has(Op /*op*/) {
    return false;
}

template <Op op, class V, class... Rest>
V apply_batch(V a, Rest... rest);

#endif

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

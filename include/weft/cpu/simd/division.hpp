#pragma once

// Correctly rounded quotients and square roots of a register of floats or doubles. Under -ffast-math, compilers replace
// the operators and the intrinsics with estimates, or with a multiplication by the reciprocal.

#include <weft/core/config.hpp>
#include <weft/core/opaque.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

template <class V>
WEFT_INLINE V divide_lanes(V a, V b) {
#if !defined(WEFT_RELAXED_MATH)
    return a / b;
#elif defined(WEFT_SIMD_NEON)
    return rounded_quotient(a, b);
#elif defined(WEFT_SIMD_X86) && defined(__AVX__)
    V result;
    if constexpr (sizeof(lane_t<V>) == 4)
        __asm__("vdivps {%2, %1, %0|%0, %1, %2}" : "=v"(result) : "v"(a), "v"(b));
    else
        __asm__("vdivpd {%2, %1, %0|%0, %1, %2}" : "=v"(result) : "v"(a), "v"(b));
    return result;
#elif defined(WEFT_SIMD_X86)
    if constexpr (sizeof(lane_t<V>) == 4)
        __asm__("divps {%1, %0|%0, %1}" : "+x"(a) : "x"(b));
    else
        __asm__("divpd {%1, %0|%0, %1}" : "+x"(a) : "x"(b));
    return a;
#else
    for (std::size_t lane = 0; lane < lane_count<V>; ++lane)
        a[lane] = rounded_quotient<lane_t<V>>(a[lane], b[lane]);
    return a;
#endif
}

/// The truncated quotient of 64-bit integers, for registers that can convert and multiply those. No divisor is 0.
/// The reciprocal is made a little too small, so that the first estimate is short by less than 2^17, and a second one,
/// from its remainder, by at most 1.
template <class V>
WEFT_INLINE V long_quotient(V a, V b) {
    using Unsigned = Vector<std::uint64_t>;
    using Real = Vector<double>;
    const Unsigned dividend = a < 0 ? -bits_as<std::uint64_t>(a) : bits_as<std::uint64_t>(a);
    const Unsigned divisor = b < 0 ? -bits_as<std::uint64_t>(b) : bits_as<std::uint64_t>(b);
    const Real reciprocal = divide_lanes(splat(1 - 0x1p-49), __builtin_convertvector(divisor, Real));
    const Unsigned first = __builtin_convertvector(__builtin_convertvector(dividend, Real) * reciprocal, Unsigned);
    const Unsigned rest = dividend - first * divisor;
    const Unsigned second = __builtin_convertvector(__builtin_convertvector(rest, Real) * reciprocal, Unsigned);
    const Unsigned magnitude = rest - second * divisor >= divisor ? first + second + 1 : first + second;
    return reinterpret_cast<V>((a ^ b) < 0 ? -magnitude : magnitude);
}

/// For where `batch_has` refuses the square root.
template <class V>
WEFT_INLINE V square_root(V a) {
#if defined(WEFT_SIMD_X86) && defined(__AVX__)
    if constexpr (sizeof(lane_t<V>) == 4)
        __asm__("vsqrtps %0, %0" : "+v"(a));
    else
        __asm__("vsqrtpd %0, %0" : "+v"(a));
#elif defined(WEFT_SIMD_X86)
    if constexpr (sizeof(lane_t<V>) == 4)
        __asm__("sqrtps %0, %0" : "+x"(a));
    else
        __asm__("sqrtpd %0, %0" : "+x"(a));
#else
    for (std::size_t lane = 0; lane < lane_count<V>; ++lane) {
        if constexpr (sizeof(lane_t<V>) == 4 && !is_math_relaxed)
            a[lane] = __builtin_sqrtf(a[lane]);
        else // No compiler estimates the root of a double, which rounds to the correct float.
            a[lane] = static_cast<lane_t<V>>(opaque(__builtin_sqrt(opaque(double{a[lane]}))));
    }
#endif
    return a;
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// What the elementary functions are built from. Each of them takes a register of floats or doubles, and no lane's
// result depends on another lane. The namespace keeps their names from argument-dependent lookup on packs.
//
// To survive -ffast-math, they divide with `divide`, and pass a sum or product through `opaque` wherever the next
// operation must not be merged with it.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/opaque.hpp>
#include <weft/cpu/simd/arithmetic.hpp>
#include <weft/cpu/simd/math/constants.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/kernel/value.hpp>

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd::math {

template <class V>
using Limits = std::numeric_limits<lane_t<V>>;

template <class V>
using Tables = Constants<lane_t<V>>;

template <class V>
inline constexpr bool is_single = std::same_as<lane_t<V>, float>;

template <class V>
inline constexpr unsigned mantissa_bits = Limits<V>::digits - 1;

template <class V>
inline constexpr int exponent_bias = Limits<V>::max_exponent - 1;

/// Adding this rounds a small number to a whole one, which is then also in the low bits of the sum.
template <class V>
inline constexpr lane_t<V> rounder = lane_t<V>{1.5} / Limits<V>::epsilon();

/// A rounder that leaves the biased exponent of 2^n in the low bits of the sum, where `n` is the rounded number.
template <class V>
inline constexpr lane_t<V> biaser = rounder<V> + exponent_bias<V>;

inline constexpr bool has_fma = batch_has<float>(Op::fma);

template <class V, class N>
WEFT_INLINE V filled(N number) {
    if constexpr (std::same_as<V, N>)
        return number;
    else
        return splat(static_cast<lane_t<V>>(number));
}

/// `a * b + c`, fused where the hardware can. `b` and `c` may be scalars.
template <class V, class B, class C>
WEFT_INLINE V madd(V a, B b, C c) {
    if constexpr (has_fma)
        return apply<Op::fma>(a, filled<V>(b), filled<V>(c));
    else if constexpr (is_math_relaxed)
        return opaque(opaque(opaque(a) * opaque(filled<V>(b))) + opaque(filled<V>(c)));
    else
        return unfused(a * filled<V>(b)) + filled<V>(c);
}

/// `a - b`, rounded by itself whatever surrounds it. `b` may be a scalar.
template <class V, class B>
WEFT_INLINE V difference(V a, B b) {
    return opaque(opaque(a) - opaque(filled<V>(b)));
}

template <const auto& coefficients, std::size_t First, std::size_t Step, class V>
WEFT_INLINE V horner(V x) {
    constexpr lane_t<V> coefficient = coefficients[First];
    if constexpr (First + Step >= coefficients.size())
        return splat(coefficient);
    else
        return madd(horner<coefficients, First + Step, Step>(x), x, coefficient);
}

template <const auto& coefficients, class V>
WEFT_INLINE V polynomial(V x) {
    if constexpr (coefficients.size() < 7) {
        return horner<coefficients, 0, 1>(x);
    } else {
        // Two chains halve the latency. The first term is added last, so that only one rounding is of its size.
        const V square = x * x;
        const V rest = madd(horner<coefficients, 2, 2>(square), x, horner<coefficients, 1, 2>(square));
        return madd(rest, x, coefficients[0]);
    }
}

/// `x + x^3 P(x^2)`, given `x^2`.
template <const auto& coefficients, class V>
WEFT_INLINE V odd_polynomial(V x, V square) {
    return madd(x * square, polynomial<coefficients>(square), x);
}

template <class V>
WEFT_INLINE V abs(V x) {
    return apply<Op::abs>(x);
}

template <class V>
WEFT_INLINE V sqrt(V x) {
    return apply<Op::sqrt>(x);
}

/// `x`, negated where the top bit of `sign` is set.
template <class V, class S>
WEFT_INLINE V flip_sign(V x, S sign) {
    return reinterpret_cast<V>(as_unsigned(x) ^ (as_unsigned(sign) & sign_bit<V>));
}

template <class V, class N>
WEFT_INLINE V at_most(V x, N limit) {
    return pick_extreme<true>(x, filled<V>(limit));
}

template <class V, class N>
WEFT_INLINE V clamp(V x, N low, N high) {
    return at_most(pick_extreme<false>(x, filled<V>(low)), high);
}

/// The power of two whose biased exponent is in the low bits of each lane.
template <class V, class Bits>
WEFT_INLINE V from_exponent(Bits biased) {
    return reinterpret_cast<V>(as_unsigned(biased) << mantissa_bits<V>);
}

/// `x * 2^n`, rounded once, for an `x` near 1 and a whole `n` within twice the range of exponents.
template <class V>
WEFT_INLINE V scale(V x, V n) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    if constexpr (is_single<V>)
        return _mm512_maskz_scalef_ps(0xffff, x, n);
    else
        return _mm512_maskz_scalef_pd(0xff, x, n);
#else
    const auto both = as_unsigned(opaque(n) + (rounder<V> + 2 * exponent_bias<V>));
    const auto first = both >> 1U;
    return opaque(opaque(x) * from_exponent<V>(first)) * from_exponent<V>(both - first);
#endif
}

/// A number of about twice the precision: the sum of a high part and a much smaller low one.
template <class V>
struct Sum {
    V high;
    V low;
};

/// `a + b` exactly, where `a` is zero or has the greater exponent.
template <class V>
WEFT_INLINE Sum<V> exact_sum(V a, V b) {
    a = opaque(a);
    b = opaque(b);
    const V high = opaque(a + b);
    return {high, opaque(difference(a, high) + b)};
}

/// The upper half of the digits, whose products are exact.
template <class V>
WEFT_INLINE V upper_digits(V x) {
    constexpr unsigned dropped = (mantissa_bits<V> + 2) / 2;
    return reinterpret_cast<V>(as_unsigned(x) >> dropped << dropped);
}

template <class V>
WEFT_INLINE Sum<V> exact_product(V a, V b) {
    const V high = opaque(unfused(opaque(a) * opaque(b)));
    if constexpr (has_fma) {
        return {high, madd(a, b, -high)};
    } else {
        const V a1 = upper_digits(a);
        const V b1 = upper_digits(b);
        const V a2 = difference(a, a1);
        const V b2 = difference(b, b1);
        return {high, madd(a2, b2, madd(a2, b1, madd(a1, b2, madd(a1, b1, -high))))};
    }
}

template <class V>
WEFT_INLINE Sum<V> product(const Sum<V>& a, const Sum<V>& b) {
    const Sum<V> leading = exact_product(a.high, b.high);
    return {leading.high, madd(a.high, b.low, madd(a.low, b.high, leading.low))};
}

/// A function of doubles, applied to floats.
template <auto function, class... Vs>
WEFT_INLINE Vector<float> in_double(Vs... floats) {
    return narrow<float>(function(widen<double, 0>(floats)...), function(widen<double, 1>(floats)...));
}

} // namespace simd::math
} // namespace WEFT_ABI
} // namespace weft::detail

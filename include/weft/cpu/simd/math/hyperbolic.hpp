#pragma once

// The hyperbolic functions, their inverses, and the error function.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/math/exponential.hpp>
#include <weft/cpu/simd/math/tools.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd::math {

/// `e^x / 2`, which is finite a little further than `e^x`.
template <class V>
WEFT_INLINE V half_exp(V x) {
    const Reduced<V> parts = reduce(clamp_exponent(x));
    return scale(expm1_reduced(parts.rest) + 1, parts.n - 1);
}

template <class V>
WEFT_INLINE V sinh(V x) {
    const V a = abs(x);
    const V half = half_exp(a);
    return with_sign(a < 1 ? odd_polynomial<Tables<V>::sinh>(a, a * a) : half - divide_lanes(filled<V>(0.25), half), x);
}

template <class V>
WEFT_INLINE V cosh(V x) {
    const V half = half_exp(abs(x));
    return pick_extreme<false>(half + divide_lanes(filled<V>(0.25), half), filled<V>(1));
}

/// With `x = n log(2) / 2 + h` and `c = h coth(h)`, `e^2x` is `2^n (c + h) / (c - h)`. So one short polynomial and one
/// division serve the whole range, nothing cancels near 0, and the result never exceeds 1.
template <class V>
WEFT_INLINE V tanh_by_exponent(V x) {
    using T = lane_t<V>;
    using Table = Tables<V>;
    constexpr T offset = biaser<V> - 1;
    const V a = at_most(abs(x), is_single<V> ? 10 : 20);
    const V biased = madd(a, 2 * Table::log2_e[0], offset);
    const V n = difference(biased, offset);
    const V h = is_single<V> ? madd(n, -(Table::ln2[0] + Table::ln2[1]) / 2, a)
                             : madd(n, -Table::ln2[1] / 2, madd(n, -Table::ln2[0] / 2, a));
    const V square = h * h;
    const V c = madd(square, polynomial<Table::coth>(square), 1);
    const V numerator = madd(from_exponent<V>(biased) - T{0.5}, c + h, h);
    return with_sign(divide_lanes(numerator, numerator + difference(c, h)), x);
}

/// Less accurate, but a fifth fewer instructions. It needs `fma`: the limit is the first float at which it gives 1.
template <class V>
WEFT_INLINE V tanh_by_quotient(V x) {
    constexpr float limit = 7.90294647F;
    const V a = clamp(x, -limit, limit);
    const V square = a * a;
    return divide_lanes(odd_polynomial<Tables<V>::tanh_above>(a, square),
                        madd(square, polynomial<Tables<V>::tanh_below>(square), 1));
}

template <class V>
WEFT_INLINE V tanh(V x) {
    if constexpr (is_single<V> && has_fma)
        return tanh_by_quotient(x);
    else
        return tanh_by_exponent(x);
}

/// From here on, `sqrt(x^2 +- 1)` rounds to `x`.
template <class V>
inline constexpr lane_t<V> large = 1 / Limits<V>::epsilon();

template <class V>
WEFT_INLINE V asinh(V x) {
    const V a = abs(x);
    const V excess = a + divide_lanes(a * a, sqrt(madd(a, a, 1)) + 1);
    return with_sign(log1p(a < large<V> ? excess : a - 1, a < large<V> ? V{} : filled<V>(1)), x);
}

template <class V>
WEFT_INLINE V acosh(V x) {
    const V t = x < 1 ? splat(nan_v<lane_t<V>>) : difference(x, 1);
    return log1p(x < large<V> ? t + sqrt(madd(t, t, t + t)) : t, x < large<V> ? V{} : filled<V>(1));
}

template <class V>
WEFT_INLINE V atanh(V x) {
    const V a = abs(x);
    const V twice = a + a;
    // 2a / (1 - a), arranged so that for a small `a` the roundings fall on a small term.
    const V excess = a < lane_t<V>{0.5} ? twice : V{};
    return with_sign(log1p(excess + divide_lanes(a < lane_t<V>{0.5} ? twice * a : twice, 1 - a)) / 2, x);
}

/// For an `x` from -1 to 1.
template <class V>
WEFT_INLINE V erf_near_zero(V x) {
    return madd(x, polynomial<Tables<V>::erf_near>(x * x), x);
}

/// For an `x` from 1/2 on.
template <class V>
WEFT_INLINE V erfc_of_large(V x) {
    x = at_most(x, is_single<V> ? 10.5 : 27.5);
    const Sum<V> square = exact_product(x, x);
    const Reduced<V> parts = reduce(-square.high);
    const V factor = divide_lanes(polynomial<Tables<V>::erfc>(divide_lanes(x - 3, x + 3)), x + lane_t<V>{0.5});
    return scale(madd(expm1_reduced(parts.rest - square.low), factor, factor), parts.n);
}

template <class V>
WEFT_INLINE V erf(V x) {
    const V a = at_most(abs(x), is_single<V> ? 4 : 6);
    V beyond_one;
    if constexpr (is_single<V>) {
        const V exponent = polynomial<Tables<V>::erf_far>(a - 1);
        const V biased = exponent + biaser<V>;
        beyond_one = madd(-exp2_reduced(exponent - difference(biased, biaser<V>)), from_exponent<V>(biased), 1);
    } else {
        beyond_one = 1 - unfused(erfc_of_large(a));
    }
    return with_sign(a < 1 ? erf_near_zero(a) : beyond_one, x);
}

template <class V>
WEFT_INLINE V erfc(V x) {
    const V a = abs(x);
    const V tail = unfused(erfc_of_large(a));
    return a < lane_t<V>{0.5} ? 1 - erf_near_zero(x) : x < 0 ? 2 - tail : tail;
}

} // namespace simd::math
} // namespace WEFT_ABI
} // namespace weft::detail

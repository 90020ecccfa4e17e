#pragma once

// Powers and roots. They carry extra precision, so that a result which the type can hold comes out exactly.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/simd/math/exponential.hpp>
#include <weft/cpu/simd/math/tools.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd::math {

/// `a^y` for floats that were widened, where `a` is positive and finite.
template <class V>
WEFT_INLINE V widened_power(V a, V y) {
    using Table = Tables<V>;
    constexpr double ln2 = Table::ln2[0] + Table::ln2[1];
    const Factored<V> parts = factor_normal(a);
    const V s = divide_lanes(parts.mantissa - 1, parts.mantissa + 1);
    const V logarithm = madd(odd_polynomial<Table::atanh_short>(s, s * s), 2 * Table::log2_e[0], parts.exponent);
    const V exponent = clamp(y * logarithm, -200, 200);
    const V biased = exponent + biaser<V>;
    const V r = (exponent - difference(biased, biaser<V>)) * ln2;
    return madd(madd(polynomial<Table::exp_short>(r), r, 1), r, 1) * from_exponent<V>(biased);
}

/// The logarithm of a positive, finite double to about 64 bits, from `log(m) = 2 atanh((m - 1) / (m + 1))`.
template <class V>
WEFT_INLINE Sum<V> precise_log(V a) {
    using Table = Tables<V>;
    const Factored<V> parts = factor(a);
    const V f = difference(parts.mantissa, 1);
    const Sum<V> divisor = exact_sum(filled<V>(2), f);
    const V inverse = divide_lanes(filled<V>(1), divisor.high);
    const V s = unfused(f * inverse);
    const Sum<V> back = exact_product(s, divisor.high);
    const V s_low = madd(s, -divisor.low, difference(f, back.high) - back.low) * inverse;

    const Sum<V> square = exact_product(s, s);
    const Sum<V> cube = product(square, {s, V{}});
    Sum<V> series =
        exact_sum(splat(Table::third[0]), unfused(square.high * polynomial<Table::atanh_tail>(square.high)));
    series.low += Table::third[1];
    const Sum<V> tail = product(cube, series);
    const Sum<V> arc = exact_sum(s, tail.high);
    // The derivative of atanh is 1 + s^2 + s^4 + ...
    const V arc_low = madd(s_low, madd(square.high, square.high + 1, 1), arc.low + tail.low);

    const Sum<V> total = exact_sum(unfused(parts.exponent * Table::ln2[0]), arc.high + arc.high);
    return exact_sum(total.high, madd(parts.exponent, Table::ln2[1], madd(arc_low, 2, total.low)));
}

/// `a^y` for doubles, where `a` is positive and finite.
template <class V>
WEFT_INLINE V precise_power(V a, V y) {
    using Table = Tables<V>;
    const Sum<V> exponent = product(precise_log(a), {y, V{}});
    const V high = clamp_exponent(exponent.high);
    const V n = nearest_multiple_of_ln2(high);
    const Sum<V> r =
        exact_sum(madd(n, -Table::ln2[0], high), madd(n, -Table::ln2[1], clamp(exponent.low, -1e-9, 1e-9)));
    const Sum<V> leading = exact_sum(filled<V>(1), r.high);
    const V low = madd(r.high * r.high, polynomial<Table::exp>(r.high), madd(r.low, leading.high, leading.low));
    return scale(leading.high + low, n);
}

template <class V>
[[gnu::const, gnu::noinline]] V pow(V x, V y) noexcept {
    constexpr lane_t<V> infinity = infinity_v<lane_t<V>>;
    const V a = abs(x);
    // An exponent this large is even, and takes every base but 1 to 0 or infinity.
    const V finite = clamp(y, -1e30, 1e30);
    V result;
    if constexpr (is_single<V>)
        result = in_double<widened_power<Vector<double>>>(a, finite);
    else
        result = precise_power(a, finite);
    if (!any_set(!(x > 0 && x < infinity && y == y)))
        return result;

    result = a == 0 ? (y < 0 ? splat(infinity) : V{}) : result;
    result = a == infinity ? (y < 0 ? V{} : a) : result;
    const V half = finite / 2;
    const auto is_whole = apply<Op::round_even>(finite) == finite;
    result = is_whole && apply<Op::round_even>(half) != half ? with_sign(result, x) : result;
    result = (x < 0 && a < infinity && !is_whole) || x != x || y != y ? splat(nan_v<lane_t<V>>) : result;
    return x == 1 || y == 0 ? filled<V>(1) : result;
}

/// `x^n` by repeated squaring, for an `n` other than 0.
template <class V>
WEFT_INLINE V whole_power(V x, int n) {
    Sum<V> base{x, V{}};
    if (n < 0) {
        base.high = divide_lanes(filled<V>(1), x);
        const Sum<V> one = exact_product(base.high, x);
        base.low = (difference(filled<V>(1), one.high) - one.low) * base.high;
    }
    const unsigned count = static_cast<unsigned>(n < 0 ? -n : n);
    Sum<V> power = base;
    for (unsigned bit = local::bit_floor(count) >> 1U; bit != 0; bit >>= 1U) {
        power = product(power, power);
        if ((count & bit) != 0)
            power = product(power, base);
    }
    // Near the ends of the range, the low parts are lost.
    const V size = abs(power.high);
    const V result = x == 0 ? power.high : power.high + power.low;
    const auto doubtful = clamp(size, Limits<V>::min() / Limits<V>::epsilon(), Limits<V>::max() / 2) != size && x != 0;
    return any_set(doubtful) ? (doubtful ? pow(x, filled<V>(n)) : result) : result;
}

template <class V>
[[gnu::const, gnu::noinline]] V pow_by_number(V x, lane_t<V> y) noexcept {
    if (y == lane_t<V>{0.5})
        return x == -infinity_v<lane_t<V>> ? -x : abs(sqrt(x));
    if (y == -1)
        return divide_lanes(filled<V>(1), x);
    if (y >= -16 && y <= 16 && y != 0 && static_cast<lane_t<V>>(static_cast<int>(y)) == y)
        return whole_power(x, static_cast<int>(y));
    return pow(x, splat(y));
}

/// `pow`, where every lane has the same exponent.
template <class V>
WEFT_INLINE V pow_all(V x, V y) {
    using T = lane_t<V>;
    using Bits = unsigned_t<sizeof(T)>;
    // The tests stay in the loop at -O2, where those of integers cost less.
    const Bits exponent = as_unsigned(y)[0];
    if (exponent == local::bit_cast<Bits>(T{2})) [[likely]]
        return x * x;
    return exponent == local::bit_cast<Bits>(T{3}) ? x * x * x : pow_by_number(x, y[0]);
}

template <class V>
WEFT_INLINE V cbrt(V x) {
    constexpr lane_t<V> third = lane_t<V>{1} / 3;
    const V a = abs(x);
    const Factored<V> parts = factor(a);
    const V biased = madd(parts.exponent, third, biaser<V>);
    const V m =
        unfused(parts.mantissa * from_exponent<V>(madd(difference(biased, biaser<V>), -3, parts.exponent) + biaser<V>));
    // Each of Newton's steps doubles the digits. The last one takes an exact residual.
    V root = polynomial<Tables<V>::cbrt>(m);
    for (int step = 0; step < (is_single<V> ? 1 : 2); ++step)
        root = madd(divide_lanes(m, root * root) - root, third, root);
    const Sum<V> square = exact_product(root, root);
    const Sum<V> cube = product(square, {root, V{}});
    root = madd(divide_lanes(difference(m, cube.high) - cube.low, square.high), third, root);
    return a > 0 && a < infinity_v<lane_t<V>> ? with_sign(root * from_exponent<V>(biased), x) : x;
}

template <class V>
WEFT_INLINE V hypot(V x, V y) {
    using T = lane_t<V>;
    constexpr T infinity = infinity_v<lane_t<V>>;
    // Squares of numbers beyond the limit, or below its inverse, are kept in range by a power of two.
    constexpr T limit = static_cast<T>(is_single<V> ? 0x1p50 : 0x1p450);
    constexpr T step = static_cast<T>(is_single<V> ? 0x1p90 : 0x1p700);
    const V greater = abs(x) < abs(y) ? abs(y) : abs(x);
    const V lesser = abs(x) < abs(y) ? abs(x) : abs(y);
    const V there = greater > limit ? splat(1 / step) : greater < 1 / limit ? splat(step) : splat(T{1});
    const V back = greater > limit ? splat(step) : greater < 1 / limit ? splat(1 / step) : splat(T{1});
    const V a = opaque(greater * there);
    const V b = opaque(lesser * there);
    return greater == infinity || lesser == infinity ? splat(infinity) : sqrt(madd(a, a, b * b)) * back;
}

} // namespace simd::math
} // namespace WEFT_ABI
} // namespace weft::detail

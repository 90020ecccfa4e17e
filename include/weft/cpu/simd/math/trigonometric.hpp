#pragma once

// The trigonometric functions and their inverses.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/simd/math/tools.hpp>
#include <weft/expr/kernel/value.hpp>

#include <cmath>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd::math {

/// Up to here, subtracting the parts of pi / 2 leaves an angle accurate even beside a multiple of it.
template <class V>
inline constexpr lane_t<V> reducible = static_cast<lane_t<V>>(is_single<V> ? 1e5
                                                              : has_fma    ? 1e12
                                                                           : 1e6);

/// `x - n * pi / 2`.
template <class V>
WEFT_INLINE V less_quarter_turns(V x, V n) {
    if constexpr (has_fma) {
        constexpr const auto& parts = Tables<V>::half_pi;
        return madd(n, -parts[2], madd(n, -parts[1], madd(n, -parts[0], x)));
    } else if constexpr (is_single<V>) {
        return in_double<less_quarter_turns<Vector<double>>>(x, n);
    } else {
        constexpr const auto& parts = Tables<V>::half_pi_short;
        return madd(n, -parts[2], madd(n, -parts[1], madd(n, -parts[0], x))) - unfused(n * parts[3]);
    }
}

/// The sine, cosine or tangent of an angle that is reducible.
template <Op op, class V>
WEFT_INLINE V of_moderate_angle(V x) {
    using Table = Tables<V>;
    constexpr unsigned top = 8 * sizeof(lane_t<V>) - 1;
    // The cosine is the sine of a quarter turn more.
    constexpr lane_t<V> offset = rounder<V> + (op == Op::cos ? 1 : 0);
    const V a = abs(x);
    const V turns = madd(a, 1 / Table::half_pi[0], offset);
    const V r = less_quarter_turns(a, difference(turns, offset));
    const V square = r * r;
    const auto odd = as_unsigned(turns) << top;
    const auto is_odd = bits_as<signed_t<sizeof(lane_t<V>)>>(odd) < 0;
    if constexpr (op == Op::tan) {
        const V c = madd(square, polynomial<Table::cot>(square), 1);
        return flip_sign(divide_lanes(is_odd ? c : r, is_odd ? r : c), odd ^ as_unsigned(x));
    } else {
        const V value =
            is_odd ? madd(square, polynomial<Table::cos>(square), 1) : odd_polynomial<Table::sin>(r, square);
        const auto opposite = as_unsigned(turns) << (top - 1);
        return flip_sign(value, op == Op::sin ? opposite ^ as_unsigned(x) : opposite);
    }
}

/// Large floats are reduced as doubles, and huge doubles by the C library.
template <Op op, class V>
[[gnu::const, gnu::noinline]] V of_any_angle(V x) noexcept {
    V result = of_moderate_angle<op>(x);
    if constexpr (is_single<V>) {
        return abs(x) > reducible<V> ? in_double<of_any_angle<op, Vector<double>>>(x) : result;
    } else {
        if (!any_set(abs(x) > reducible<V>))
            return result;
        for (std::size_t lane = 0; lane < lane_count<V>; ++lane) {
            const double angle = x[lane];
            if (local::fabs(angle) > reducible<V>)
                result[lane] = op == Op::sin ? std::sin(angle) : op == Op::cos ? std::cos(angle) : std::tan(angle);
        }
        return result;
    }
}

template <Op op, class V>
WEFT_INLINE V of_angle(V x) {
    if (any_set(abs(x) > reducible<V>)) [[unlikely]]
        return of_any_angle<op>(x);
    return of_moderate_angle<op>(x);
}

/// `quarters * pi / 2 - x`.
template <int quarters, class V>
WEFT_INLINE V complement(V x) {
    return quarters * Tables<V>::half_pi[0] - difference(x, quarters * Tables<V>::half_pi[1]);
}

/// `asin(a)` for an `a` up to 1/2, and beyond that `acos(a)`, from the sine of half that angle.
template <class V>
WEFT_INLINE V lesser_arc(V a) {
    constexpr lane_t<V> half = 0.5;
    const V square = a > half ? madd(a, -half, half) : a * a;
    const V arc = odd_polynomial<Tables<V>::asin>(a > half ? sqrt(square) : a, square);
    return a > half ? arc + arc : arc;
}

template <class V>
WEFT_INLINE V asin(V x) {
    const V arc = lesser_arc(abs(x));
    return with_sign(abs(x) > lane_t<V>{0.5} ? complement<1>(arc) : arc, x);
}

template <class V>
WEFT_INLINE V acos(V x) {
    const V arc = lesser_arc(abs(x));
    return abs(x) > lane_t<V>{0.5} ? (x < 0 ? complement<2>(arc) : arc) : complement<1>(with_sign(arc, x));
}

/// The angle of a point with no negative coordinate.
template <class V>
WEFT_INLINE V first_quadrant_angle(V y, V x) {
    const V t = divide_lanes(y > x ? x : y, y > x ? y : x);
    const V arc = odd_polynomial<Tables<V>::atan>(t, t * t);
    return y == x ? splat(Tables<V>::half_pi[0] / 2) : y > x ? complement<1>(arc) : arc;
}

template <class V>
WEFT_INLINE V atan(V x) {
    return with_sign(first_quadrant_angle(abs(x), filled<V>(1)), x);
}

template <class V>
WEFT_INLINE V atan2(V y, V x) {
    const V arc = first_quadrant_angle(abs(y), x == 0 && y == 0 ? filled<V>(1) : abs(x));
    return with_sign(with_sign(filled<V>(1), x) < 0 ? complement<2>(arc) : arc, y);
}

} // namespace simd::math
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// The butterflies of both backends: forward transforms of a few points. Their arithmetic `M` has
//     Value                      registers on the CPU, and variables of a kernel's source on OpenCL, with + - and *
//     constant(number)
//     multiply_add(a, b, c)      a * b + c
//
// Their loops are unrolled, so that the arrays stay in registers. GCC keeps a constant aggregate in memory, so their
// points are not declared constant.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/fft/roots.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

template <class M>
using point_t = Point<typename M::Value>;

template <Index N>
using Constant = std::integral_constant<Index, N>;

/// An array whose subscripts are signed, as all positions here are.
template <class T, Index N>
struct Row {
    T items[static_cast<std::size_t>(N)]; // NOLINT(modernize-avoid-c-arrays)

    WEFT_INLINE constexpr T& operator[](Index position) { return items[position]; }
    WEFT_INLINE constexpr const T& operator[](Index position) const { return items[position]; }
};

template <class V>
WEFT_INLINE Point<V> operator+(const Point<V>& a, const Point<V>& b) {
    return {a.re + b.re, a.im + b.im};
}

template <class V>
WEFT_INLINE Point<V> operator-(const Point<V>& a, const Point<V>& b) {
    return {a.re - b.re, a.im - b.im};
}

template <class V>
WEFT_INLINE Point<V> conjugate(const Point<V>& a) {
    return {a.re, -a.im};
}

/// `a` times -i.
template <class V>
WEFT_INLINE Point<V> quarter_turn(const Point<V>& a) {
    return {a.im, -a.re};
}

template <class M>
WEFT_INLINE point_t<M> times(const point_t<M>& a, const point_t<M>& b) {
    return {M::multiply_add(a.re, b.re, -(a.im * b.im)), M::multiply_add(a.re, b.im, a.im * b.re)};
}

template <class M>
WEFT_INLINE point_t<M> add_scaled(const point_t<M>& sum, const point_t<M>& a, const typename M::Value& factor) {
    return {M::multiply_add(a.re, factor, sum.re), M::multiply_add(a.im, factor, sum.im)};
}

template <Index Radix>
inline constexpr Row<Point<double>, Radix> roots_of = [] {
    Row<Point<double>, Radix> roots{};
    for (Index k = 0; k < Radix; ++k)
        roots[k] = unit_root(k, Radix);
    return roots;
}();

/// `a` times exp(-2 pi i k / Radix).
template <class M, Index Radix>
WEFT_INLINE point_t<M> turned(const point_t<M>& a, Index k) {
    if (k == 0)
        return a;
    if (4 * k == Radix)
        return quarter_turn(a);
    point_t<M> root{M::constant(roots_of<Radix>[k].re), M::constant(roots_of<Radix>[k].im)};
    if (8 * k == Radix)
        return {(a.re + a.im) * root.re, (a.im - a.re) * root.re};
    if (8 * k == 3 * Radix)
        return {(a.re - a.im) * root.re, (a.re + a.im) * root.re};
    return times<M>(a, root);
}

/// Transforms 2 `half` + 1 points in place, from the sums and the differences of opposite ones, which it keeps in
/// `pairs`. `roots[k]` is exp(-2 pi i k / radix).
template <class M, class T>
WEFT_INLINE void odd_butterfly(point_t<M>* x, Index stride, point_t<M>* pairs, Index half, const Point<T>* roots) {
    const Index radix = 2 * half + 1;
    point_t<M> first = x[0];
    point_t<M> total = first;
#pragma GCC unroll 6
    for (Index j = 1; j <= half; ++j) {
        pairs[j] = x[j * stride] + x[(radix - j) * stride];
        pairs[radix - j] = x[j * stride] - x[(radix - j) * stride];
        total = total + pairs[j];
    }
    x[0] = total;
#pragma GCC unroll 6
    for (Index k = 1; k <= half; ++k) {
        point_t<M> even = add_scaled<M>(first, pairs[1], M::constant(roots[k].re));
        point_t<M> odd{pairs[radix - 1].re * M::constant(roots[k].im), pairs[radix - 1].im * M::constant(roots[k].im)};
        Index power = k;
#pragma GCC unroll 6
        for (Index j = 2; j <= half; ++j) {
            power += power + k < radix ? k : k - radix;
            even = add_scaled<M>(even, pairs[j], M::constant(roots[power].re));
            odd = add_scaled<M>(odd, pairs[radix - j], M::constant(roots[power].im));
        }
        x[k * stride] = {even.re - odd.im, even.im + odd.re};
        x[(radix - k) * stride] = {even.re + odd.im, even.im - odd.re};
    }
}

/// The length of the first transforms into which a butterfly is divided. It is the radix itself for a prime.
constexpr Index first_factor(Index radix) {
    Index factor = radix > 4 && radix % 4 == 0 ? 4 : 2;
    while (radix % factor != 0)
        ++factor;
    return factor;
}

/// Transforms `x` in place. Coprime factors need no twiddles between them, by the method of Good and Thomas.
template <class M, Index Radix>
WEFT_INLINE void butterfly(Row<point_t<M>, Radix>& x) {
    constexpr Index first = first_factor(Radix);
    constexpr Index second = Radix / first;
    if constexpr (Radix == 2) {
        point_t<M> sum = x[0] + x[1];
        x[1] = x[0] - x[1];
        x[0] = sum;
    } else if constexpr (second == 1) {
        Row<point_t<M>, Radix> pairs;
        odd_butterfly<M>(x.items, 1, pairs.items, Radix / 2, roots_of<Radix>.items);
    } else {
        constexpr bool is_coprime = local::gcd(first, second) == 1;
        Row<Row<point_t<M>, second>, first> rows;
#pragma GCC unroll 16
        for (Index b = 0; b < second; ++b) {
            Row<point_t<M>, first> column;
#pragma GCC unroll 16
            for (Index a = 0; a < first; ++a)
                column[a] = x[(second * a + (is_coprime ? first : 1) * b) % Radix];
            butterfly<M, first>(column);
#pragma GCC unroll 16
            for (Index a = 0; a < first; ++a)
                rows[a][b] = turned<M, Radix>(column[a], is_coprime ? 0 : a * b);
        }
#pragma GCC unroll 16
        for (Index a = 0; a < first; ++a)
            butterfly<M, second>(rows[a]);
#pragma GCC unroll 16
        for (Index k = 0; k < Radix; ++k)
            x[k] = rows[k % first][is_coprime ? k % second : k / first];
    }
}

/// 2 N real numbers are transformed as N complex ones. This takes points k and N - k of that transform to twice those
/// of the real one, or those of the real one to the input of the inverse. `twiddle` is from `real_twiddle`.
template <class M>
WEFT_INLINE void real_butterfly(point_t<M>& low, point_t<M>& high, const point_t<M>& twiddle) {
    point_t<M> sum = low + conjugate(high);
    point_t<M> turned_difference = times<M>(low - conjugate(high), twiddle);
    low = sum + turned_difference;
    high = {sum.re - turned_difference.re, turned_difference.im - sum.im};
}

/// `roots` are those of the real length, in the direction of the transform.
template <class T>
Point<T> real_twiddle(const Roots<T>& roots, Index k, bool is_inverse) {
    const Point<T> root = roots(k);
    return is_inverse ? Point<T>{-root.im, root.re} : quarter_turn(root);
}

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Bluestein's algorithm, for lengths with a large prime factor. With the chirp c[k] = exp(-pi i k^2 / n), a transform
// is c times the convolution of c x with the conjugate of c. Transforms of any length from 2 n - 1 on compute that.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/fft/butterfly.hpp>
#include <weft/expr/fft/roots.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

/// Calls `visit(k, c[k])` for each k below `n`.
template <class T, class Visit>
void for_each_chirp(Index n, bool is_inverse, const Visit& visit) {
    const Roots<T> roots(2 * n, is_inverse);
    for (Index k = 0, square = 0; k < n; square = (square + 2 * k + 1) % (2 * n), ++k)
        visit(k, roots.wide(square));
}

template <class T>
WEFT_PLANNING void write_chirp(Point<T>* to, Index n, bool is_inverse) {
    for_each_chirp<T>(n, is_inverse, [&](Index k, const Point<wide_t<T>>& c) {
        to[k] = {static_cast<T>(c.re), static_cast<T>(c.im)};
    });
}

/// Up to this length, the filter's spectrum is summed in a wider type. That removes a third of the squared error, where
/// the alternative would be a butterfly that has less.
inline constexpr Index longest_summed_spectrum = 1024;

/// Writes the `length` points of the convolution's filter, divided by `length`, or its spectrum if that is summed here.
template <class T>
WEFT_PLANNING void write_chirp_filter(Point<T>* to, Index n, Index length, bool is_inverse) {
    using Wide = wide_t<T>;
    const auto put = [&](Index k, const Point<Wide>& value) {
        to[k] = to[(length - k) % length] = {static_cast<T>(value.re / static_cast<Wide>(length)),
                                             static_cast<T>(-value.im / static_cast<Wide>(length))};
    };
    if (length > longest_summed_spectrum) {
        for (Index k = n; k <= length - n; ++k)
            to[k] = {};
        for_each_chirp<T>(n, is_inverse, put);
        return;
    }
    List<Point<Wide>> chirp;
    for_each_chirp<T>(n, is_inverse, [&](Index /*k*/, const Point<Wide>& c) { chirp.push_back(c); });
    const Roots<T> roots(length);
    List<Wide> cosines;
    for (Index k = 0; k < length; ++k)
        cosines.push_back(2 * roots.wide(k).re);
    for (Index k = 0; k <= length / 2; ++k) {
        Point<Wide> sum = chirp[0];
        for (Index j = 1, power = k; j < n; ++j, power += power + k < length ? k : k - length) {
            const Wide cosine = cosines.begin()[power];
            sum = sum + Point<Wide>{chirp.begin()[j].re * cosine, chirp.begin()[j].im * cosine};
        }
        put(k, sum);
    }
}

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail

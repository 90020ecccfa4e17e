#pragma once

// Roots of unity, from which every table of a Fourier transform is made. Angles are reduced in integers, so each root
// is good to the last bit of the transform's type, and those on the axes are exact.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/shape.hpp>

#include <concepts>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

/// A complex number, or one in each lane of a pair of registers.
template <class V>
struct Point {
    V re;
    V im;
};

/// The type in which the tables for `T` are computed.
template <class T>
using wide_t = std::conditional_t<std::same_as<T, float>, double, long double>;

/// The cosine and the sine of `part / whole` of an eighth of a turn, by Taylor's series.
template <class W>
constexpr Point<W> small_turn(Index part, Index whole) {
    const W angle =
        static_cast<W>(0.785398163397448309615660845819875721L) * static_cast<W>(part) / static_cast<W>(whole);
    Point<W> sum{1, 1};
    for (int power = 20; power > 0; power -= 2) {
        sum.re = 1 - sum.re * angle * angle / static_cast<W>(power * (power - 1));
        sum.im = 1 - sum.im * angle * angle / static_cast<W>(power * (power + 1));
    }
    return {sum.re, sum.im * angle};
}

/// exp(-2 pi i k / n), where `turn(j)` is `small_turn(j, n)`.
template <class Small>
constexpr auto root_from(Index k, Index n, const Small& turn) {
    const Index eighths = 8 * (k % n <= 0 ? -(k % n) : n - k % n);
    const Index octant = eighths / n;
    auto root = turn(octant % 2 == 0 ? eighths % n : n - eighths % n);
    if ((octant + 1) % 4 >= 2)
        root = {root.im, root.re};
    root.re = octant >= 2 && octant < 6 ? -root.re : root.re;
    root.im = octant >= 4 ? -root.im : root.im;
    return root;
}

/// exp(-2 pi i k / n).
constexpr Point<double> unit_root(Index k, Index n) {
    const Point<long double> root = root_from(k, n, [n](Index part) { return small_turn<long double>(part, n); });
    return {static_cast<double>(root.re), static_cast<double>(root.im)};
}

/// Many roots of one order, each from one product of two short tables.
template <class T>
class Roots {
public:
    using Wide = wide_t<T>;

    /// Those of the inverse transform are conjugated.
    WEFT_PLANNING explicit Roots(Index n, bool is_inverse = false) : n_(n), is_inverse_(is_inverse) {
        while (Index{1} << 2 * shift_ < n)
            ++shift_;
        for (Index part = 0; part < Index{1} << shift_; ++part)
            fine_.push_back(small_turn<Wide>(part, n));
        for (Index part = 0; part <= n; part += Index{1} << shift_)
            coarse_.push_back(small_turn<Wide>(part, n));
    }

    [[nodiscard]] WEFT_PLANNING Point<Wide> wide(Index k) const {
        return root_from(is_inverse_ ? -k : k, n_, [this](Index part) {
            const Point<Wide>& a = coarse_[static_cast<std::size_t>(part >> shift_)];
            const Point<Wide>& b = fine_[static_cast<std::size_t>(part & ((Index{1} << shift_) - 1))];
            return Point<Wide>{a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
        });
    }

    Point<T> operator()(Index k) const {
        const Point<Wide> root = wide(k);
        return {static_cast<T>(root.re), static_cast<T>(root.im)};
    }

private:
    Index n_;
    bool is_inverse_;
    int shift_ = 0;
    List<Point<Wide>> fine_;
    List<Point<Wide>> coarse_;
};

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail

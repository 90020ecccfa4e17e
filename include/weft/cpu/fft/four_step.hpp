#pragma once

// One transform across all the lanes. The line is seen as a matrix: its columns are transformed, multiplied by twiddles
// and transposed, and the columns of that are transformed again. The lanes are adjacent columns both times.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/fft/lanes.hpp>
#include <weft/cpu/fft/stages.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/square.hpp>
#include <weft/expr/fft/roots.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

/// The matrix as which a line is seen.
struct Split {
    Index rows = 1;
    Index columns = 1;
    double cost = max_v<double>; ///< of one transform
};

template <class T>
class FourStep {
public:
    using Points = typename Lanes<T>::Points;

    /// The cheapest split of a length whose prime factors all have butterflies.
    WEFT_PLANNING static Split split_of(Index length) {
        Split best;
        const auto consider = [&](Index rows, Index columns) {
            const double down = static_cast<double>(divide_up(rows, lanes));
            const double across = static_cast<double>(divide_up(columns, lanes));
            const double cost = across * static_cast<double>(rows) * (LaneTransform<T>::cost(rows) + 2) +
                                down * static_cast<double>(columns) * (LaneTransform<T>::cost(columns) + 2) +
                                down * across * lanes * 6 + (down + across) * 24;
            if (cost < best.cost)
                best = {rows, columns, cost};
        };
        for (Index rows = 1; rows * rows <= length; ++rows) {
            if (length % rows == 0) {
                consider(rows, length / rows);
                consider(length / rows, rows);
            }
        }
        return best;
    }

    WEFT_PLANNING FourStep(const Split& split, bool is_inverse)
        : down_(split.rows, is_inverse), across_(split.columns, is_inverse),
          pitch_(round_up(split.columns, lanes) + 1) {
        const Index length = split.rows * split.columns;
        const Index rows = round_up(split.rows, lanes);
        const Roots<T> roots(length, is_inverse);
        const bool is_factored = length > most_twiddles;
        for (Index column = 0; column < split.columns; column += lanes) {
            for (Index row = 0; row < rows; ++row) {
                if (is_factored)
                    factors_.push_back(roots(row * column));
                if (is_factored && column > 0)
                    continue;
                Points& twiddle = twiddles_.push_back(Points());
                for (Index lane = 0; lane < lanes; ++lane) {
                    const Point<T> root = roots(row * (column + lane));
                    twiddle.re[lane] = root.re;
                    twiddle.im[lane] = root.im;
                }
            }
        }
    }

    [[nodiscard]] Index length() const { return down_.length() * across_.length(); }

    [[nodiscard]] Index bytes() const {
        return static_cast<Index>(twiddles_.size() * sizeof(Points) + factors_.size() * sizeof(Point<T>)) +
               down_.bytes() + across_.bytes();
    }

    [[nodiscard]] Index scratch_points(int threads) const { return bands() * pitch_ + threads * down_.length(); }

    /// The line `to` may be the line `from`.
    void run(Rows<T> to, Rows<const T> from, T scale, Points* scratch, int threads) const {
        const Index rows = down_.length();
        const Index columns = across_.length();
        Points* const own = scratch + bands() * pitch_;
        from = {from.first, 2 * columns, length() > most_prefetched ? 2 * lanes : from.ahead};
        to = {to.first, 2 * rows, length() > most_prefetched ? 2 * lanes : to.ahead};
        parallel_for(divide_up(columns, lanes), threads, [&](Index group, int slot) {
            Points* const points = own + slot * rows;
            Lanes<T>::gather_columns(points, from.from(0, 2 * group * lanes), rows, columns - group * lanes);
            down_.run(points);
            factors_.empty() ? turn<false>(scratch, points, group) : turn<true>(scratch, points, group);
        });
        parallel_for(bands(), threads, [&](Index band, int /*slot*/) {
            Points* const points = scratch + band * pitch_;
            across_.run(points);
            Lanes<T>::scatter_columns(to.from(0, 2 * band * lanes), points, across_.places(), columns,
                                      rows - band * lanes, scale);
        });
    }

private:
    static constexpr Index lanes = Lanes<T>::count;
    /// Beyond this, a table of every twiddle would crowd the cache. Each is then a product of the first columns'
    /// twiddle and a factor for its group of columns.
    static constexpr Index most_twiddles = 65536 / sizeof(T);
    /// Beyond this, the next line would not stay in the cache, and the next columns are prefetched instead.
    static constexpr Index most_prefetched = 65536 / sizeof(T);

    [[nodiscard]] Index bands() const { return divide_up(down_.length(), lanes); }

    /// Multiplies a group of transformed columns by their twiddles, and writes them transposed to each band.
    template <bool IsFactored>
    [[gnu::flatten, gnu::noinline]] void turn(Points* __restrict to, const Points* points, Index group) const {
        const Index rows = bands() * lanes;
        const Index pitch = pitch_;
        const Index* places = down_.places();
        const Points* twiddles = twiddles_.begin() + (IsFactored ? 0 : group * rows);
        const Point<T>* factors = factors_.begin() + (IsFactored ? group * rows : 0);
        to += group * lanes;
        for (Index row = 0; row < rows; row += lanes, to += pitch) {
            typename Lanes<T>::Square re;
            typename Lanes<T>::Square im;
            Lanes<T>::for_lanes([&](std::size_t lane) {
                Points y = times<Lanes<T>>(points[(places + row)[lane]], (twiddles + row)[lane]);
                if constexpr (IsFactored)
                    y = times<Lanes<T>>(y, Lanes<T>::broadcast((factors + row)[lane]));
                re[lane] = y.re;
                im[lane] = y.im;
            });
            re = simd::transposed(re, typename Lanes<T>::Indices());
            Lanes<T>::for_lanes([&](std::size_t lane) { to[lane].re = re[lane]; });
            im = simd::transposed(im, typename Lanes<T>::Indices());
            Lanes<T>::for_lanes([&](std::size_t lane) { to[lane].im = im[lane]; });
        }
    }

    LaneTransform<T> down_;
    LaneTransform<T> across_;
    Index pitch_; // of the bands, each of which holds as many transposed rows as there are lanes
    List<Points> twiddles_;
    List<Point<T>> factors_;
};

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail

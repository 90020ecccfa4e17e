#pragma once

// Transforms as many lines at once as a register has lanes. It serves short rows, and columns.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/fft/lanes.hpp>
#include <weft/cpu/fft/stages.hpp>
#include <weft/expr/fft/butterfly.hpp>
#include <weft/expr/fft/line.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

template <class T>
class AcrossLines {
public:
    using Value = typename Lanes<T>::Value;
    using Points = typename Lanes<T>::Points;

    WEFT_PLANNING explicit AcrossLines(const Line& line) : line_(line), transform_(line.points(), line.is_inverse) {
        const Index count = line.points();
        const Roots<T> roots(line.length, line.is_inverse);
        for (Index k = 0; line.is_packed() && 2 * k <= count; ++k)
            twiddles_.push_back(real_twiddle(roots, k, line.is_inverse));
        // The last point of half a spectrum is left after all the others.
        for (Index k = 0; k <= count; ++k)
            places_.push_back(k < count ? transform_.places()[k] : count);
        const bool skips_imaginary = line.writes_reals() && !line.is_packed();
        for (Index j = 0; j < round_up(numbers_out(), lanes); ++j)
            slots_.push_back(j >= numbers_out() ? 0
                             : skips_imaginary  ? 2 * places_.begin()[j]
                                                : 2 * places_.begin()[j / 2] + j % 2);
    }

    [[nodiscard]] Index bytes() const { return 3 * transform_.bytes(); }
    [[nodiscard]] Index scratch_points() const { return line_.points() + lanes; }

    void run_rows(Rows<T> to, Rows<const T> from, Index lines, T scale, Points* points) const {
        Value* const values = &points->re;
        to.ahead = lanes * to.pitch;
        from.ahead = lanes * from.pitch;
        for (Index line = 0; line < lines; line += lanes) {
            const Index rows = local::min(lanes, lines - line);
            Lanes<T>::gather_rows(values, from.from(line, 0), rows, line_.inputs() * (line_.reads_reals() ? 1 : 2));
            transform(points);
            Lanes<T>::scatter_rows(to.from(line, 0), values, slots_.begin(), rows, numbers_out(), scale);
        }
    }

    void run_columns(Rows<T> to, Rows<const T> from, Index lines, T scale, Points* points) const {
        Value* const values = &points->re;
        to.ahead = from.ahead = 2 * lanes;
        for (Index line = 0; line < lines; line += lanes) {
            const Index columns = lines - line;
            if (line_.reads_reals()) {
                for (Index j = 0; j < line_.length; ++j)
                    values[j] = Lanes<T>::load(from.row(j) + line, columns);
            } else {
                Lanes<T>::gather_columns(points, from.from(0, 2 * line), line_.inputs(), columns);
            }
            transform(points);
            if (line_.writes_reals()) {
                for (Index j = 0; j < line_.length; ++j)
                    Lanes<T>::store(to.row(j) + line, values[slots_.begin()[j]] * scale, columns);
            } else {
                Lanes<T>::scatter_columns(to.from(0, 2 * line), points, places_.begin(), line_.outputs(), columns,
                                          scale);
            }
        }
    }

private:
    static constexpr Index lanes = Lanes<T>::count;

    [[nodiscard]] Index numbers_out() const { return line_.outputs() * (line_.writes_reals() ? 1 : 2); }

    [[gnu::noinline]] void transform(Points* points) const {
        const Index count = line_.points();
        if (line_.writes_reals()) {
            points[0].im = points[count].im = Value{};
            if (line_.is_packed())
                pair_up(points, [](Index k) { return k; });
            for (Index k = 1; !line_.is_packed() && 2 * k < count; ++k)
                points[count - k] = conjugate(points[k]);
        } else if (line_.is_real && !line_.is_packed()) {
            for (Index k = count; k-- > 0;)
                points[k] = {(&points->re)[k], Value{}};
        }
        transform_.run(points);
        if (line_.reads_reals() && line_.is_packed()) {
            points[count] = points[0];
            pair_up(points, [places = places_.begin()](Index k) { return places[k]; });
        }
    }

    template <class Place>
    WEFT_INLINE void pair_up(Points* points, const Place& place) const {
        const Index count = line_.points();
        const Point<T>* const twiddles = twiddles_.begin();
        for (Index k = 0; 2 * k <= count; ++k) {
            Points low = points[place(k)];
            Points high = points[place(count - k)];
            real_butterfly<Lanes<T>>(low, high, Lanes<T>::broadcast(twiddles[k]));
            points[place(count - k)] = high;
            points[place(k)] = low;
        }
    }

    Line line_;
    LaneTransform<T> transform_;
    List<Point<T>> twiddles_;
    List<Index> places_; // of each complex result
    List<Index> slots_;  // the register of each number of the result
};

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail

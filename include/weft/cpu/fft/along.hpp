#pragma once

// Transforms one contiguous line at a time, with the lanes along it. It serves long rows, and lengths that need
// Bluestein's algorithm.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/fft/four_step.hpp>
#include <weft/cpu/fft/lanes.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/expr/fft/butterfly.hpp>
#include <weft/expr/fft/chirp.hpp>
#include <weft/expr/fft/line.hpp>

#include <cstddef>
#include <cstring>
#include <optional>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

template <class T>
class AlongLine {
public:
    using Points = typename Lanes<T>::Points;

    /// With fewer points, the two ends of a real transform would not have a register each.
    static constexpr Index fewest_points = 2 * Lanes<T>::count;

    /// The cheapest split of the points themselves or, if it is longer, of Bluestein's convolution.
    WEFT_PLANNING static Split split_of(Index points) {
        Split best;
        if (rough_part(points, LaneTransform<T>::greatest_prime) == 1)
            best = FourStep<T>::split_of(points);
        // A butterfly of a small prime, or in a short line, is worth some time, since it has less error.
        if (rough_part(points, points <= 512 ? LaneTransform<T>::greatest_prime : 61) == 1)
            return best;
        const Index most = static_cast<Index>(local::bit_ceil(static_cast<std::uint64_t>(2 * points - 1)));
        const Index step = local::max(lanes, most / 32);
        for (Index length = round_up(2 * points - 1, step); length <= most; length += step) {
            if (rough_part(length, 7) != 1)
                continue;
            Split split = FourStep<T>::split_of(length);
            split.cost = 2 * split.cost + 8 * static_cast<double>(length) / lanes;
            best = split.cost < best.cost ? split : best;
        }
        return best;
    }

    WEFT_PLANNING AlongLine(const Line& line, const Split& split)
        : line_(line), transform_(split, line.is_inverse && split.rows * split.columns == line.points()) {
        const Index count = line.points();
        const Roots<T> roots(line.length, line.is_inverse);
        for (Index k = 0; line.is_packed() && 2 * k <= count; k += lanes) {
            Points& twiddle = twiddles_.push_back(Points());
            for (Index lane = 0; lane < lanes; ++lane) {
                const Point<T> root = real_twiddle(roots, k + lane, line.is_inverse);
                twiddle.re[lane] = root.re;
                twiddle.im[lane] = root.im;
            }
        }
        if (transform_.length() != count)
            plan_convolution(split);
    }

    [[nodiscard]] bool convolves() const { return inverse_.has_value(); }

    [[nodiscard]] Index bytes() const {
        return static_cast<Index>((twiddles_.size() + chirp_.size() + filter_.size()) * sizeof(Points)) +
               (convolves() ? 2 : 1) * transform_.bytes();
    }

    [[nodiscard]] Index scratch_points(int threads) const { return line_points() + transform_.scratch_points(threads); }

    void run(Rows<T> to, Rows<const T> from, T scale, Points* scratch, int threads) const {
        const Index count = line_.points();
        T* const line = reinterpret_cast<T*>(scratch);
        const Rows<const T> given =
            !line_.is_real || (line_.reads_reals() && line_.is_packed()) ? from : Rows<const T>{line, 0};
        const Rows<T> result = !line_.is_real || (line_.writes_reals() && line_.is_packed()) ? to : Rows<T>{line, 0};
        if (given.first == line)
            complete(line, from);
        if (convolves())
            convolve(result.first, given.first, scale, scratch, threads);
        else
            transform_.run(result, given, scale, scratch + line_points(), threads);
        if (result.first != line)
            return;
        if (line_.is_packed()) {
            std::memcpy(line + 2 * count, line, sizeof(Point<T>));
            pair_up(to.first, line);
        } else if (line_.reads_reals()) {
            std::memcpy(to.first, line, static_cast<std::size_t>(line_.outputs()) * sizeof(Point<T>));
        } else {
            for (Index k = 0; k < count; k += lanes)
                Lanes<T>::store(to.first + k, Lanes<T>::load_points(line + 2 * k, count - k).re, count - k);
        }
    }

private:
    static constexpr Index lanes = Lanes<T>::count;

    /// The room for a whole line, at the start of the scratch.
    [[nodiscard]] Index line_points() const {
        return line_.is_real || convolves() ? divide_up(transform_.length(), lanes) + 1 : 0;
    }

    WEFT_PLANNING void plan_convolution(const Split& split) {
        inverse_.emplace(split, true);
        const Index count = line_.points();
        const Index length = transform_.length();
        const HostBuffer buffer(static_cast<std::size_t>(scratch_points(1)) * sizeof(Points));
        T* const line = reinterpret_cast<T*>(buffer.data());
        write_chirp(reinterpret_cast<Point<T>*>(line), count, line_.is_inverse);
        for (Index k = 0; k < count; k += lanes)
            chirp_.push_back(Lanes<T>::load_points(line + 2 * k, count - k));
        write_chirp_filter(reinterpret_cast<Point<T>*>(line), count, length, line_.is_inverse);
        if (length > longest_summed_spectrum)
            transform_.run({line, 0}, {line, 0}, 1, reinterpret_cast<Points*>(line) + line_points(), 1);
        for (Index k = 0; k < length; k += lanes)
            filter_.push_back(Lanes<T>::load_points(line + 2 * k));
    }

    /// Makes the complex line whose transform gives that of a real line, or that of half a spectrum.
    [[gnu::noinline]] void complete(T* line, Rows<const T> source) const {
        const Index count = line_.points();
        const T* const from = source.first;
        if (line_.reads_reals()) {
            for (Index k = 0; k < count; k += lanes)
                Lanes<T>::store_points(line + 2 * k, {Lanes<T>::load(from + k, count - k), typename Lanes<T>::Value{}});
        } else if (line_.is_packed()) {
            pair_up(line, from);
            line[0] = from[0] + from[2 * count];
            line[1] = from[0] - from[2 * count];
        } else {
            for (Index next = 1; next <= count / 2; next += lanes) {
                const Index k = local::min(next, count / 2 + 1 - lanes);
                Points points = Lanes<T>::load_points(from + 2 * k);
                Lanes<T>::store_points(line + 2 * k, points);
                Lanes<T>::store_points(line + 2 * (count - k - lanes + 1), Lanes<T>::reversed(conjugate(points)));
            }
            line[0] = from[0];
            line[1] = 0;
        }
    }

    [[gnu::flatten, gnu::noinline]] void pair_up(T* to, const T* from) const {
        const Index count = line_.points();
        const Points* twiddle = twiddles_.begin();
        for (Index k = 0; 2 * k <= count; k += lanes) {
            const Index opposite = count - k - lanes + 1;
            Points low = Lanes<T>::load_points(from + 2 * k);
            Points high = Lanes<T>::reversed(Lanes<T>::load_points(from + 2 * opposite));
            real_butterfly<Lanes<T>>(low, high, *twiddle++);
            Lanes<T>::store_points(to + 2 * opposite, Lanes<T>::reversed(high));
            Lanes<T>::store_points(to + 2 * k, low);
        }
    }

    [[gnu::flatten, gnu::noinline]] static void multiply(T* to, const T* from, const Points* factors, Index count) {
        const auto product = [&](Index k, Index used) {
            Lanes<T>::store_points(to + 2 * k, times<Lanes<T>>(Lanes<T>::load_points(from + 2 * k, used), *factors++),
                                   used);
        };
        Index k = 0;
        for (; k + lanes <= count; k += lanes)
            product(k, lanes);
        if (k < count)
            product(k, count - k);
    }

    void convolve(T* to, const T* from, T scale, Points* scratch, int threads) const {
        const Index count = line_.points();
        const Index length = transform_.length();
        T* const line = reinterpret_cast<T*>(scratch);
        multiply(line, from, chirp_.begin(), count);
        std::memset(line + 2 * count, 0, static_cast<std::size_t>(length - count) * sizeof(Point<T>));
        transform_.run({line, 0}, {line, 0}, 1, scratch + line_points(), threads);
        multiply(line, line, filter_.begin(), length);
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a plan that convolves has it
        inverse_->run({line, 0}, {line, 0}, scale, scratch + line_points(), threads);
        multiply(to, line, chirp_.begin(), count);
    }

    Line line_;
    FourStep<T> transform_;
    List<Points> twiddles_;
    std::optional<FourStep<T>> inverse_; // this and the rest are for Bluestein's algorithm
    List<Points> chirp_;
    List<Points> filter_;
};

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail

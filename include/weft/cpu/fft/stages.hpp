#pragma once

// One transform in each lane, in place, by decimation in frequency. The results are left out of order, since whatever
// moves them on can look up their places. An inverse is the forward transform with those places in reverse.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/fft/lanes.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/expr/fft/butterfly.hpp>
#include <weft/expr/fft/radices.hpp>
#include <weft/expr/fft/roots.hpp>

#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

template <class T>
class LaneTransform {
public:
    using Points = typename Lanes<T>::Points;

    /// The greatest prime that gets a butterfly.
    static constexpr Index greatest_prime = 127;

    /// The time for one point of all the lanes, in the units of `stage_cost`.
    static double cost(Index length) {
        const Radices radices = radices_of(length, widest_radix);
        return radices.cost + (length > 16 * cached_points ? 8 : length > cached_points ? 3 : 0);
    }

    WEFT_PLANNING LaneTransform(Index length, bool is_inverse) : length_(length) {
        const Radices radices = radices_of(length, widest_radix);
        const Roots<T> roots(length);
        // The widest butterflies come last, where their points are adjacent, and do not compete for sets of the cache.
        for (Index number = radices.count, span = length; number-- > 0;) {
            Stage& stage = stages_.push_back({&run_prime, radices.stages[number], span / radices.stages[number], {}});
            const auto choose = [&]<Index Radix>(Constant<Radix> /*radix*/) {
                if constexpr (Radix <= widest_radix || first_factor(Radix) == Radix)
                    stage.run = &run_unrolled<Radix>;
            };
            with_unrolled(stage.radix, choose, UnrolledRadices());
            for (Index k = 0; k < stage.radix; ++k)
                stage.twiddles.push_back(roots(k * (length / stage.radix)));
            for (Index j = 1; j < stage.stride; ++j) {
                for (Index k = 1; k < stage.radix; ++k)
                    stage.twiddles.push_back(roots(j * k * (length / span)));
            }
            span = stage.stride;
        }
        for (Index k = 0; k < round_up(length, Lanes<T>::count); ++k) {
            Index place = 0;
            Index digits = is_inverse ? length - k % length : k;
            for (const Stage& stage : stages_) {
                place += digits % stage.radix * stage.stride;
                digits /= stage.radix;
            }
            places_.push_back(place);
        }
    }

    [[nodiscard]] Index length() const { return length_; }
    [[nodiscard]] Index bytes() const { return length_ * Index{sizeof(Index) + sizeof(Point<T>)}; }
    /// Where each result is left. The list is padded to a multiple of the lanes.
    [[nodiscard]] const Index* places() const { return places_.begin(); }

    void run(Points* points) const { run_from(stages_.begin(), points, length_); }

private:
    static constexpr Index widest_radix = simd::register_count >= 32 ? 16 : 8;
    static constexpr Index cached_points = 32768 / sizeof(Points);

    struct Stage {
        void (*run)(const Stage& stage, Points* points, Index count);
        Index radix;
        Index stride;            ///< between the points of a butterfly
        List<Point<T>> twiddles; ///< the radix's own roots, and then those of each butterfly after the first
    };

    /// Finishes each part that fits the cache before it starts on the next.
    void run_from(const Stage* stage, Points* points, Index count) const {
        for (; stage != stages_.end(); ++stage) {
            stage->run(*stage, points, count);
            if (count > cached_points && stage->stride > cached_points / 8) {
                for (Index part = 0; part < count; part += stage->stride)
                    run_from(stage + 1, points + part, stage->stride);
                return;
            }
        }
    }

    template <Index Radix, bool HasTwiddles>
    WEFT_INLINE static void run_butterfly(Points* first, Index stride, const Point<T>* twiddles) {
        Row<Points, Radix> x;
#pragma GCC unroll 16
        for (Index k = 0; k < Radix; ++k)
            x[k] = {first[k * stride].re, first[k * stride].im};
        butterfly<Lanes<T>, Radix>(x);
#pragma GCC unroll 16
        for (Index k = 0; k < Radix; ++k) {
            if (HasTwiddles && k > 0)
                x[k] = times<Lanes<T>>(x[k], Lanes<T>::broadcast(twiddles[k]));
            first[k * stride].re = x[k].re;
            first[k * stride].im = x[k].im;
        }
    }

    template <Index Radix>
    static void run_unrolled(const Stage& stage, Points* points, Index count) {
        const Index stride = stage.stride;
        for (Points* block = points; block != points + count; block += Radix * stride) {
            const Point<T>* twiddles = stage.twiddles.begin();
            run_butterfly<Radix, false>(block, stride, twiddles);
            for (Points* first = block + 1; first != block + stride; ++first)
                run_butterfly<Radix, true>(first, stride, twiddles += Radix - 1);
        }
    }

    static void run_prime(const Stage& stage, Points* points, Index count) {
        const Index radix = stage.radix;
        const Index stride = stage.stride;
        const Point<T>* const roots = stage.twiddles.begin();
        Row<Points, greatest_prime> pairs;
        for (Points* block = points; block != points + count; block += radix * stride) {
            for (Index j = 0; j < stride; ++j) {
                odd_butterfly<Lanes<T>>(block + j, stride, pairs.items, radix / 2, roots);
                for (Index k = 1; j > 0 && k < radix; ++k)
                    block[j + k * stride] =
                        times<Lanes<T>>(block[j + k * stride], Lanes<T>::broadcast(roots[j * (radix - 1) + k]));
            }
        }
    }

    Index length_;
    List<Stage> stages_;
    List<Index> places_;
};

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail

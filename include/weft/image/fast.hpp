#pragma once

// FAST-9 corners. A score is minima and maxima of bytes, with no branch for any one pixel.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/stencil/stencil.hpp>
#include <weft/image/feature.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/keypoint.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/saturating.hpp>
#include <weft/ops/selection.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace weft::image {
inline namespace WEFT_ISA {

struct FastOptions {
    AnyNumber threshold = 10; ///< from 0 to 255; a fraction is dropped
    bool suppress = true;     ///< keeps only the corners that score highest in their 3 x 3 window
    bool keep_ties = true;    ///< of equal neighbours, keeps the last; OpenCV drops them all
    int rim = 3; ///< the pixels on each side that give no corner; the Arm Compute Library suppresses with 4
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// 0 unless the pixel is a corner. Then it is the highest threshold that would do if `scores` is 1, and else not 0.
struct FastScore {
    template <class W, class N>
    WEFT_INLINE auto operator()(const W& w, const N& threshold, const N& scores) const {
        // Every arc holds one of each two opposite pixels, which on the CPU rules out most packs early.
        const auto bright = minimum(minimum(maximum(w(-3, 0), w(3, 0)), maximum(w(0, -3), w(0, 3))),
                                    minimum(maximum(w(-2, -2), w(2, 2)), maximum(w(-2, 2), w(2, -2))));
        const auto dark = maximum(maximum(minimum(w(-3, 0), w(3, 0)), minimum(w(0, -3), w(0, 3))),
                                  maximum(minimum(w(-2, -2), w(2, 2)), minimum(w(-2, 2), w(2, -2))));
        if (!may_hold(maximum(sub_sat(bright, w(0, 0)), sub_sat(w(0, 0), dark)) > threshold))
            return decltype(w(0, 0))();
        const std::array ring{w(-3, 0), w(-3, 1), w(-2, 2), w(-1, 3), w(0, 3),  w(1, 3),   w(2, 2),   w(3, 1),
                              w(3, 0),  w(3, -1), w(2, -2), w(1, -3), w(0, -3), w(-1, -3), w(-2, -2), w(-3, -1)};
        constexpr std::make_index_sequence<8> arcs;
        const auto contrast = maximum(sub_sat(best_arc<Op::minimum, Op::maximum>(ring, arcs), w(0, 0)),
                                      sub_sat(w(0, 0), best_arc<Op::maximum, Op::minimum>(ring, arcs)));
        return where(contrast > threshold, contrast - scores, 0);
    }

private:
    /// The best, over all arcs of nine pixels, of the worst pixel. Two arcs share each run of eight.
    template <Op worse, Op better, class V, std::size_t... I>
    WEFT_INLINE static V best_arc(const std::array<V, 16>& ring, std::index_sequence<I...> /*pairs*/) {
        using Domain = typename V::domain;
        using Runs = std::array<V, 8>;
        const Runs twos{Domain::template apply<worse>(ring[2 * I], ring[2 * I + 1])...};
        const Runs fours{Domain::template apply<worse>(twos[I], twos[(I + 1) % 8])...};
        const Runs nines{Domain::template apply<worse>(
            Domain::template apply<worse>(fours[I], fours[(I + 2) % 8]),
            Domain::template apply<better>(ring[(2 * I + 15) % 16], ring[(2 * I + 8) % 16]))...};
        V best = nines[0];
        ((best = I == 0 ? best : Domain::template apply<better>(best, nines[I])), ...);
        return best;
    }
};

/// Keeps a score that exceeds the later ones around it, and the earlier ones less `tie`.
struct KeepBestCorner {
    template <class W, class N>
    WEFT_INLINE auto operator()(const W& w, const N& tie) const {
        const auto earlier = maximum(maximum(w(-1, -1), w(-1, 0)), maximum(w(-1, 1), w(0, -1)));
        const auto later = maximum(maximum(w(0, 1), w(1, -1)), maximum(w(1, 0), w(1, 1)));
        return where(w(0, 0) > maximum(sub_sat(earlier, tie), later), w(0, 0), 0);
    }
};

template <class B>
std::vector<image::Keypoint> fast(const Erased<std::uint8_t, B>& plane, const image::FastOptions& options) {
    constexpr const char* name = "fast_corners";
    if (!(options.threshold >= 0 && options.threshold < 256))
        fail<ValueError>(name, ": the threshold must be from 0 to 255, not ", options.threshold.value);
    if (options.rim < 3)
        fail<ValueError>(name, ": the rim must be at least 3, not ", options.rim);
    const Index rim = options.rim;
    const Index height = plane.shape()[0];
    const Index width = plane.shape()[1];
    if (height <= 2 * rim || width <= 2 * rim)
        return {};
    const bool sees_rim = options.suppress && rim > 3;
    const Index unread = rim - (sees_rim ? 4 : 3);
    const Erased<std::uint8_t, B> scores = make_stencil<FastScore, 3, 3>(
        name, Border::valid, slice(plane, range(unread, height - unread), range(unread, width - unread)),
        static_cast<std::uint8_t>(options.threshold), std::uint8_t{options.suppress});
    const Source corners = evaluate_new<std::uint8_t, B>(
        options.suppress ? make_stencil<KeepBestCorner, 1, 1>(name, sees_rim ? Border::valid : Border::constant(0),
                                                              scores, std::uint8_t{options.keep_ties})
                         : scores);
    std::vector<image::Keypoint> points = list_points<std::uint8_t, B>(name, corners, corners, rim);
    for (image::Keypoint& point : points)
        point.strength = options.suppress ? point.strength : 1;
    return points;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// In raster order, the pixels of a `uint8` image of one channel where 9 adjacent ones on a ring of 16 are all brighter
/// or all darker by more than the threshold. With suppression, a corner's strength is the highest threshold at which it
/// is one; without, it is 1.
template <Expression E>
[[nodiscard]] std::vector<Keypoint> fast_corners(const E& image, const FastOptions& options = {}) {
    detail::check_bytes<E>();
    return detail::fast(detail::only_channel("fast_corners", image), options);
}

} // namespace WEFT_ABI
} // namespace weft::image

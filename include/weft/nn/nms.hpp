#pragma once

// Non-maximum suppression of boxes. The backend sorts the scores and compares the boxes; the host makes the greedy
// choice, which is serial, from a byte for each pair.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/nn/channels.hpp>
#include <weft/ops/compound.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/sort.hpp>
#include <weft/ops/take.hpp>

#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>

namespace weft::nn {
inline namespace WEFT_ISA {

struct NmsOptions {
    std::int64_t max_output = std::numeric_limits<std::int64_t>::max();
    std::optional<double> score_threshold{}; ///< drops each box whose score is at most this
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// Whether the intersection of two boxes over their union exceeds a threshold.
struct Overlaps {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& ax1, const V& ay1, const V& ax2, const V& ay2, const V& bx1, const V& by1,
                                const V& bx2, const V& by2, const N& threshold) const {
        const auto shared = [](const V& a1, const V& a2, const V& b1, const V& b2) {
            return maximum(minimum(a2, b2) - maximum(a1, b1), 0);
        };
        const V both = shared(ax1, ax2, bx1, bx2) * shared(ay1, ay2, by1, by2);
        return both / ((ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1) - both) > threshold;
    }
};

/// The places of at most `most` boxes that no earlier one of them overlaps. `sides` is (4, boxes).
template <class T, class B>
Tensor<Index> choose_boxes(const Tensor<T, B>& sides, double threshold, Index most) {
    constexpr Index block = 256;
    const Index count = sides.shape()[1];
    Tensor<bool> is_dropped = zeros<bool>({count});
    Tensor<Index> kept = empty<Index>({count});
    Index found = 0;
    for (Index first = 0; first < count && found < most; first += block) {
        const auto some = [&](int side) { return slice(sides, side, range(first, first + block), newaxis); };
        const auto rest = [&](int side) { return slice(sides, side, range(first, _)); };
        const Tensor<bool> overlaps = to<Cpu>(make_map<Overlaps>("nms", some(0), some(1), some(2), some(3), rest(0),
                                                                 rest(1), rest(2), rest(3), threshold));
        for (Index box = first; box < local::min(first + block, count) && found < most; ++box) {
            if (is_dropped(box))
                continue;
            kept(found++) = box;
            slice(is_dropped, range(first, _)) |= slice(overlaps, box - first);
        }
    }
    return slice(kept, range(0, found));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// The indices of the boxes, the best first, whose intersection over union with each better one that is kept is at most
/// the threshold. A row of `boxes` is two opposite corners, and of equal scores the first is better. It is evaluated at
/// once, and waits for a device. Throws ShapeError unless the shapes are (N, 4) and (N,).
template <Expression E, Expression S>
[[nodiscard]] Tensor<std::int64_t, detail::common_backend_t<E, S>>
nms(const E& boxes, const S& scores, double iou_threshold, const NmsOptions& options = {}) {
    using B = detail::common_backend_t<E, S>;
    using T = detail::fraction_t<detail::element_t<E>>;
    if (boxes.rank() != 2 || boxes.shape()[1] != 4)
        detail::fail<ShapeError>("nms: the boxes must be (count, 4), but their shape is ", boxes.shape());
    detail::check_vector("nms", "the scores", scores.shape(), boxes.shape()[0]);
    if (options.max_output < 0)
        detail::fail<ValueError>("nms: max_output cannot be negative, but it is ", options.max_output);
    const Tensor<detail::element_t<S>, B> ranks = scores;
    const std::int64_t low = options.score_threshold ? item(count_nonzero(ranks <= *options.score_threshold)) : 0;
    const Tensor<std::int64_t, B> order = top_k(ranks, ranks.size() - low).indices;

    const Tensor<T, B> corners = take(transpose(cast<T>(boxes)), order, 1, {IndexMode::clip});
    Tensor<T, B> sides = empty_like(corners);
    const View<const T, B> one = slice(corners, range(0, 2));
    const View<const T, B> other = slice(corners, range(2, 4));
    assign(std::tuple(slice(sides, range(0, 2)), slice(sides, range(2, 4))), minimum(one, other), maximum(one, other));
    return take(order, to<B>(detail::choose_boxes(sides, iou_threshold, options.max_output)), 0, {IndexMode::clip});
}

} // namespace WEFT_ABI
} // namespace weft::nn

#pragma once

// The last step of a region proposal network.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/boxes.hpp>
#include <weft/nn/nms.hpp>

#include <cstdint>
#include <utility>

namespace weft::nn {
inline namespace WEFT_ISA {

struct ProposalOptions {
    double stride = 16;                 ///< pixels of the image from one cell to the next
    std::int64_t max_candidates = 6000; ///< how many of an item's best scores are decoded
    std::int64_t max_output = 300;      ///< for each item
    double iou_threshold = 0.7;
    double min_size = 0;    ///< drops a box with a shorter side, after clipping
    bool inclusive = false; ///< as in DecodeOptions
    Layout layout = Layout::nhwc;
};

/// One row for each proposal. The items of the batch come in turn, each with its best proposal first.
template <detail::Float T, Backend B = Cpu>
struct Proposals {
    Tensor<T, B> boxes; ///< rows (item, x1, y1, x2, y2), as `roi_align` takes them
    Tensor<T, B> scores;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Faster R-CNN's proposals. `scores` has a channel for each of the anchors (A, 4) of the first cell, and `deltas` has
/// four. The best boxes of each item are decoded, clipped to the image, and suppressed. It is evaluated eagerly, and
/// waits for a device. Throws ShapeError for other shapes, and ValueError for an option out of range.
template <Expression S, Expression E, Expression A>
[[nodiscard]] Proposals<detail::fraction_t<detail::element_t<E>>, detail::common_backend_t<S, E, A>>
generate_proposals(const S& scores, const E& deltas, const A& anchors, WindowSize image_size,
                   const ProposalOptions& options = {}) {
    using B = detail::common_backend_t<S, E, A>;
    using T = detail::fraction_t<detail::element_t<E>>;
    constexpr const char* name = "generate_proposals";
    detail::check_batch_rank(name, scores.shape(), 2);
    detail::check_batch_rank(name, deltas.shape(), 2);
    detail::check_option_range(name, "the image size", image_size.shape(), 1);
    detail::check_limit(name, "max_candidates", options.max_candidates);
    detail::check_limit(name, "max_output", options.max_output);
    const auto cells = detail::to_nhwc(scores, options.layout);
    const auto moves = detail::to_nhwc(deltas, options.layout);
    const Shape& shape = cells.shape();
    if (anchors.shape() != Shape{shape[3], 4} || moves.shape() != Shape{shape[0], shape[1], shape[2], 4 * shape[3]})
        detail::fail<ShapeError>(name, ": the scores ", scores.shape(), " need anchors ", Shape{shape[3], 4},
                                 " and deltas with four times their channels, not ", anchors.shape(), " and ",
                                 deltas.shape());
    const Tensor<T, B> grid =
        detail::spread_anchors<T, B>(name, anchors, {shape[1], shape[2]}, options.stride, options.stride);
    const std::int64_t items = shape[0];
    const std::int64_t count = grid.shape()[0];
    const TopK<T, B> best =
        top_k(detail::stored_as<T, B>(cells, {items, count}), detail::local::min(count, options.max_candidates));
    const std::int64_t total = best.values.size();
    if (total == 0)
        return {empty<T, B>({0, 5}), {}};

    constexpr double max_log_scale = 4.135166556742356; // log(1000 / 16), the usual limit
    const Tensor<T, B> chosen = take_along_axis(detail::stored_as<T, B>(moves, {items, count, 4}),
                                                slice(best.indices, _, _, newaxis), 1, {IndexMode::clip});
    const Tensor<T, B> boxes =
        decode_boxes(chosen, Tensor<T, B>(take(grid, best.indices, 0, {IndexMode::clip})),
                     {.max_log_scale = max_log_scale, .image_size = image_size, .inclusive = options.inclusive});
    const View<const T, B> corners = detail::stored_as<T, B>(boxes, {total, 4});
    // The sizes and the overlaps count the last pixel of an inclusive box.
    const Tensor<T, B> areas = corners + cast<T>(arange<std::int32_t>(4) >> 1) * (options.inclusive ? 1.0 : 0.0);
    const auto side = [&](int axis) { return slice(areas, _, axis + 2) - slice(areas, _, axis); };
    const View<const T, B> ranks = detail::stored_as<T, B>(best.values, {total});
    const detail::List<detail::Candidate> kept = detail::suppress_classes<T, B>(
        areas, ranks, minimum(side(0), side(1)) >= options.min_size, {items, 1, total / items},
        {options.iou_threshold, items, items, options.max_output});

    const auto item_of = [](const detail::Candidate& c) { return c.group; };
    const detail::List<detail::Candidate*> order = detail::order_by(kept, items, item_of);
    const Tensor<std::int64_t, B> rows = detail::numbers_of<B>(order, [](const detail::Candidate& c) { return c.box; });
    Proposals<T, B> result{empty<T, B>({rows.size(), 5}), take(ranks, rows, 0, {IndexMode::clip})};
    slice(result.boxes, _, 0) = cast<T>(detail::numbers_of<B>(order, item_of));
    slice(result.boxes, _, range(1, 5)) = take(corners, rows, 0, {IndexMode::clip});
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::nn

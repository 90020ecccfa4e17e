#pragma once

// Non-maximum suppression of boxes: of one class, of labelled boxes, and of every class of a batch.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/suppression.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/searchsorted.hpp>
#include <weft/ops/sort.hpp>
#include <weft/ops/take.hpp>
#include <weft/ops/tile.hpp>

#include <cstdint>
#include <limits>
#include <optional>

namespace weft::nn {
inline namespace WEFT_ISA {

struct NmsOptions {
    std::int64_t max_output = std::numeric_limits<std::int64_t>::max();
    std::optional<double> score_threshold{}; ///< keeps only boxes whose score is above this
};

struct MulticlassNmsOptions {
    std::int64_t max_output = std::numeric_limits<std::int64_t>::max(); ///< for each item
    std::optional<double> score_threshold{};                            ///< keeps only scores above this
    std::int64_t max_per_class = std::numeric_limits<std::int64_t>::max();
    /// How many of the best scores of each class of an item are considered at all.
    std::int64_t max_candidates = std::numeric_limits<std::int64_t>::max();
    std::optional<std::int64_t> background{}; ///< a class that is left out
    /// Unless it is 0, all the boxes of an item compete as one class, by their best scores, and each that is kept is
    /// reported for this many of its best classes. The limits then count boxes.
    std::int64_t best_classes = 0;
    /// Below 1, each box that is kept multiplies the threshold of its class by this, while that is above 0.5.
    double eta = 1;
};

/// One row for each detection. The items of the batch come in turn, each with its best detection first.
template <detail::Float T, Backend B = Cpu>
struct Detections {
    Tensor<T, B> boxes; ///< (detections, 4)
    Tensor<T, B> scores;
    Tensor<std::int64_t, B> classes;
    Tensor<std::int64_t, B> items;
    Tensor<std::int64_t, B> indices; ///< among the boxes of the item
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

template <class E, class S>
void check_scored_boxes(const char* operation, const E& boxes, const S& scores, const nn::NmsOptions& options) {
    if (boxes.rank() != 2 || boxes.shape()[1] != 4)
        fail<ShapeError>(operation, ": the boxes must be (count, 4), but their shape is ", boxes.shape());
    check_vector(operation, "the scores", scores.shape(), boxes.shape()[0]);
    check_limit(operation, "max_output", options.max_output);
}

/// The indices of the boxes that are kept, the best first.
template <class B, class E, class S, class Locate>
Tensor<Index, B> suppress_list(const E& boxes, const S& scores, const Suppression& rule,
                               const std::optional<double>& score_threshold, Locate locate) {
    const View<const element_t<S>, B> ranks = stored_as<element_t<S>, B>(scores, scores.shape());
    const List<Candidate> kept = suppress(stored_as<fraction_t<element_t<E>>, B>(boxes, boxes.shape()), ranks,
                                          scores_above(ranks, score_threshold), rule, locate);
    return numbers_of<B>(order_by(kept, 1, [](const Candidate&) { return 0; }),
                         [](const Candidate& c) { return c.box; });
}

/// Suppression within each class of each item, for scores of the shape (items, classes, boxes). The corners have a row
/// for each box of each item, or for each score. A candidate's group is `item * classes + class`.
template <class T, class B>
List<Candidate> suppress_classes(const View<const T, B>& corners, const View<const T, B>& scores,
                                 const Tensor<bool, B>& mask, const Shape& shape, const Suppression& rule) {
    const bool shares_boxes = corners.shape()[0] != scores.size();
    return suppress(corners, scores, mask, rule, [&](Index position) {
        const Index group = position / shape[2];
        return Candidate{position, shares_boxes ? position + (group / shape[1] - group) * shape[2] : position, group};
    });
}

/// `multiclass_nms` for scores of the shape (items, classes, boxes), without `best_classes`.
template <class T, class B>
nn::Detections<T, B> detect_classes(const View<const T, B>& corners, const View<const T, B>& scores, const Shape& shape,
                                    double iou_threshold, const nn::MulticlassNmsOptions& options) {
    if (scores.size() == 0)
        return {empty<T, B>({0, 4}), {}, {}, {}, {}};
    Tensor<bool, B> mask = scores_above(scores, options.score_threshold);
    if (options.background)
        slice(reshape(mask, shape), _, *options.background) = false;
    const List<Candidate> kept = suppress_classes(corners, scores, mask, shape,
                                                  {iou_threshold, shape[0], shape[0] * shape[1], options.max_output,
                                                   options.max_per_class, options.max_candidates, options.eta});
    const auto item_of = [&](const Candidate& c) { return c.group / shape[1]; };
    const List<Candidate*> order = order_by(kept, shape[0], item_of);
    return {take(corners, numbers_of<B>(order, [](const Candidate& c) { return c.box; }), 0, {IndexMode::clip}),
            take(scores, numbers_of<B>(order, [](const Candidate& c) { return c.position; }), 0, {IndexMode::clip}),
            numbers_of<B>(order, [&](const Candidate& c) { return c.group % shape[1]; }), numbers_of<B>(order, item_of),
            numbers_of<B>(order, [&](const Candidate& c) { return c.position % shape[2]; })};
}

/// `multiclass_nms` with `best_classes`, for scores of the shape (items, boxes, classes).
template <class T, class B>
nn::Detections<T, B> detect_best_classes(const View<const T, B>& corners, const View<const T, B>& given,
                                         double iou_threshold, nn::MulticlassNmsOptions options) {
    const Shape& shape = given.shape();
    const Index count = local::min(options.best_classes, shape[2] - (options.background ? 1 : 0));
    if (count == 0)
        return {empty<T, B>({0, 4}), {}, {}, {}, {}};
    Tensor<T, B> scores = given;
    if (options.background)
        slice(scores, _, _, *options.background) = -std::numeric_limits<T>::infinity();
    options.background.reset();
    const TopK<T, B> best = top_k(reshape(scores, {shape[0] * shape[1], shape[2]}), count);
    const nn::Detections<T, B> found =
        detect_classes(corners, stored_as<T, B>(slice(best.values, _, 0), {shape[0] * shape[1]}),
                       {shape[0], 1, shape[1]}, iou_threshold, options);
    const Tensor<Index, B> rows = found.items * shape[1] + found.indices;
    return {repeat(found.boxes, count, 0),
            reshape(take(best.values, rows, 0, {IndexMode::clip}), {rows.size() * count}),
            reshape(take(best.indices, rows, 0, {IndexMode::clip}), {rows.size() * count}),
            repeat(found.items, count, 0), repeat(found.indices, count, 0)};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// The indices of the boxes, the best first, whose intersection over union with each better one that is kept is at most
/// the threshold. A row of `boxes` is two opposite corners, and of equal scores the first is better. It is evaluated
/// eagerly, and waits for a device. Throws ShapeError unless the shapes are (N, 4) and (N,).
template <Expression E, Expression S>
[[nodiscard]] Tensor<std::int64_t, detail::common_backend_t<E, S>>
nms(const E& boxes, const S& scores, double iou_threshold, const NmsOptions& options = {}) {
    detail::check_scored_boxes("nms", boxes, scores, options);
    return detail::suppress_list<detail::common_backend_t<E, S>>(
        boxes, scores, {iou_threshold, 1, 1, options.max_output}, options.score_threshold,
        [](std::int64_t box) { return detail::Candidate{box, box, 0}; });
}

/// `nms` in which a box suppresses only those with the same label, such as a class, an image or a level of a pyramid.
template <Expression E, Expression S, Expression L>
[[nodiscard]] Tensor<std::int64_t, detail::common_backend_t<E, S, L>>
batched_nms(const E& boxes, const S& scores, const L& labels, double iou_threshold, const NmsOptions& options = {}) {
    using B = detail::common_backend_t<E, S, L>;
    detail::check_scored_boxes("batched_nms", boxes, scores, options);
    detail::check_vector("batched_nms", "the labels", labels.shape(), scores.size());
    // The place of a label in their order is a small number, whatever the labels are.
    const View<const detail::element_t<L>, B> stored =
        detail::stored_as<detail::element_t<L>, B>(labels, labels.shape());
    const Tensor<std::int64_t> groups =
        detail::moved_to<Cpu>(Tensor<std::int64_t, B>(searchsorted(sort(stored), stored)));
    return detail::suppress_list<B>(boxes, scores, {iou_threshold, 1, groups.size(), options.max_output},
                                    options.score_threshold,
                                    [&](std::int64_t box) { return detail::Candidate{box, box, groups.data()[box]}; });
}

/// `nms` within each class of each item of a batch. The scores are (N, boxes, classes), and the boxes (N, boxes, 4), or
/// (N, boxes, classes, 4) if each class has its own. Of equal scores the lower class is better, and then the first box.
/// Throws ShapeError for other shapes, and ValueError for an option out of range.
template <Expression E, Expression S>
[[nodiscard]] Detections<detail::fraction_t<detail::element_t<E>>, detail::common_backend_t<E, S>>
multiclass_nms(const E& boxes, const S& scores, double iou_threshold, const MulticlassNmsOptions& options = {}) {
    using B = detail::common_backend_t<E, S>;
    using T = detail::fraction_t<detail::element_t<E>>;
    const Shape& shape = scores.shape();
    if (shape.size() != 3)
        detail::fail<ShapeError>("multiclass_nms: the scores must be (N, boxes, classes), but their shape is ", shape);
    const Shape shared{shape[0], shape[1], 4};
    const Shape own{shape[0], shape[1], shape[2], 4};
    if (options.best_classes != 0 && boxes.shape() != shared)
        detail::fail<ShapeError>("multiclass_nms: with best_classes the boxes must be ", shared, ", not ",
                                 boxes.shape());
    if (boxes.shape() != shared && boxes.shape() != own)
        detail::fail<ShapeError>("multiclass_nms: the boxes must be ", shared, " or ", own, ", not ", boxes.shape());
    detail::check_limit("multiclass_nms", "max_output", options.max_output);
    detail::check_limit("multiclass_nms", "max_per_class", options.max_per_class);
    detail::check_limit("multiclass_nms", "max_candidates", options.max_candidates);
    detail::check_limit("multiclass_nms", "best_classes", options.best_classes);
    if (!(options.eta > 0 && options.eta <= 1))
        detail::fail<ValueError>("multiclass_nms: eta must be above 0 and at most 1, but it is ", options.eta);
    if (options.background && (*options.background < 0 || *options.background >= shape[2]))
        detail::fail<ValueError>("multiclass_nms: the background must be one of ", shape[2], " classes, but it is ",
                                 *options.background);

    const View<const T, B> corners = detail::stored_as<T, B>(
        transpose(boxes, boxes.rank() == 4 ? Shape{0, 2, 1, 3} : Shape{0, 1, 2}), {boxes.size() / 4, 4});
    if (options.best_classes != 0)
        return detail::detect_best_classes(corners, detail::stored_as<T, B>(scores, shape), iou_threshold, options);
    return detail::detect_classes(corners, detail::stored_as<T, B>(transpose(scores, {0, 2, 1}), {scores.size()}),
                                  {shape[0], shape[2], shape[1]}, iou_threshold, options);
}

} // namespace WEFT_ABI
} // namespace weft::nn

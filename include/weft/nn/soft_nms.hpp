#pragma once

// Soft non-maximum suppression. Each choice depends on the scores that the last one left, so every kept box costs a
// reduction and a map over the candidates. The choices stay on the backend.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/nms.hpp>
#include <weft/nn/suppression.hpp>
#include <weft/ops/exponential.hpp>
#include <weft/ops/extrema.hpp>

#include <concepts>
#include <cstdint>
#include <limits>

namespace weft::nn {
inline namespace WEFT_ISA {

/// What multiplies the score of a box whose intersection over union with a kept one is `iou`.
enum class ScoreDecay : std::uint8_t {
    gaussian, ///< `exp(-iou * iou / sigma)`
    linear    ///< `1 - iou`, if `iou` exceeds the threshold
};

struct SoftNmsOptions {
    ScoreDecay decay = ScoreDecay::gaussian;
    double sigma = 0.5;             ///< of `gaussian`
    double iou_threshold = 0.3;     ///< of `linear`
    double score_threshold = 0.001; ///< a box is dropped once its score is not above this
    std::int64_t max_output = std::numeric_limits<std::int64_t>::max();
};

/// The boxes that are kept, the best first.
template <detail::Float T, Backend B = Cpu>
struct SoftNmsResult {
    Tensor<std::int64_t, B> indices;
    Tensor<T, B> scores; ///< after their decay
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The score of a candidate once the box `b` is kept. Minus infinity marks one that has left.
struct DecayScore {
    template <class V, class C, class D, class K, class N>
    WEFT_INLINE V operator()(const V& score, const C& is_chosen, const D& competes, const V& ax1, const V& ay1,
                             const V& ax2, const V& ay2, const V& bx1, const V& by1, const V& bx2, const V& by2,
                             const K& is_linear, const N& parameter, const N& least) const {
        using T = element_t<V>;
        const V iou = IntersectionOverUnion{}(ax1, ay1, ax2, ay2, bx1, by1, bx2, by2);
        const V factor = choose<T>(is_linear, choose<T>(iou > parameter, 1 - iou, 1), exp(-iou * iou / parameter));
        const V decayed = choose<T>(competes & (iou > 0), score * factor, score);
        return choose<T>((decayed > least) & !is_chosen, decayed, -infinity_v<T>);
    }
};

inline void check_soft_nms(const char* operation, const nn::SoftNmsOptions& options) {
    if (!(options.sigma > 0))
        fail<ValueError>(operation, ": sigma must be positive, but it is ", options.sigma);
    if (!(options.score_threshold >= 0))
        fail<ValueError>(operation, ": score_threshold must be 0 or more, but it is ", options.score_threshold);
}

template <class B, class E, class S, class L>
nn::SoftNmsResult<fraction_t<element_t<E>>, B> suppress_softly(const char* operation, const E& boxes, const S& scores,
                                                               const L& labels, const nn::SoftNmsOptions& options) {
    using T = fraction_t<element_t<E>>;
    const auto pick = [](const auto& x, const auto& indices) { return take(x, indices, -1, {IndexMode::clip}); };
    check_scored_boxes(operation, boxes, scores, {options.max_output});
    check_vector(operation, "the labels", labels.shape(), scores.size());
    check_soft_nms(operation, options);
    const View<const T, B> all_scores = stored_as<T, B>(scores, scores.shape());
    const Tensor<Index, B> candidates = flatnonzero(scores_above(all_scores, options.score_threshold));
    const Index most = local::min(options.max_output, candidates.size());

    Tensor<T, B> live = pick(all_scores, candidates);
    const Tensor<element_t<L>, B> groups = pick(labels, candidates);
    const Tensor<T, B> given = pick(transpose(stored_as<T, B>(boxes, boxes.shape())), candidates);
    Tensor<T, B> sides = empty_like(given);
    slice(sides, range(0, 2)) = minimum(slice(given, range(0, 2)), slice(given, range(2, 4)));
    slice(sides, range(2, 4)) = maximum(slice(given, range(0, 2)), slice(given, range(2, 4)));

    Tensor<Index, B> chosen = empty<Index, B>({most});
    Tensor<T, B> kept = full<T, B>({most}, -infinity_v<T>);
    const bool is_linear = options.decay == nn::ScoreDecay::linear;
    // A device is asked whether any candidate is left only now and then, since that waits for it.
    constexpr Index steps_between_waits = std::same_as<B, Cpu> ? 1 : 32;
    for (Index step = 0; step < most; ++step) {
        slice(chosen, step) = argmax(live);
        const View<const Index, B> best = slice(chosen, step);
        slice(kept, step) = pick(live, best);
        if ((step + 1) % steps_between_waits == 0 && item(slice(kept, step)) == -infinity_v<T>)
            break;
        const Tensor<T, B> box = pick(sides, best);
        const Tensor<element_t<L>, B> group = pick(groups, best);
        live = make_map<DecayScore>(operation, live, positions<B>(operation, live.shape()) == best, groups == group,
                                    slice(sides, 0), slice(sides, 1), slice(sides, 2), slice(sides, 3), slice(box, 0),
                                    slice(box, 1), slice(box, 2), slice(box, 3), is_linear,
                                    is_linear ? options.iou_threshold : options.sigma, options.score_threshold);
    }
    const Subscript found = range(0, item(count_nonzero(kept > 0)));
    return {pick(candidates, slice(chosen, found)), slice(kept, found)};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// Soft-NMS of boxes (N, 4) with scores (N,): it keeps the best box, lowers the scores of those that overlap it, and
/// repeats. It is evaluated eagerly, and waits for a device. Throws ShapeError for other shapes, and ValueError for an
/// option out of range.
template <Expression E, Expression S>
[[nodiscard]] SoftNmsResult<detail::fraction_t<detail::element_t<E>>, detail::common_backend_t<E, S>>
soft_nms(const E& boxes, const S& scores, const SoftNmsOptions& options = {}) {
    using B = detail::common_backend_t<E, S>;
    return detail::suppress_softly<B>("soft_nms", boxes, scores, zeros<std::int32_t, B>({scores.size()}), options);
}

/// `soft_nms` in which a box lowers only the scores of those with the same label.
template <Expression E, Expression S, Expression L>
[[nodiscard]] SoftNmsResult<detail::fraction_t<detail::element_t<E>>, detail::common_backend_t<E, S, L>>
batched_soft_nms(const E& boxes, const S& scores, const L& labels, const SoftNmsOptions& options = {}) {
    return detail::suppress_softly<detail::common_backend_t<E, S, L>>("batched_soft_nms", boxes, scores, labels,
                                                                      options);
}

} // namespace WEFT_ABI
} // namespace weft::nn

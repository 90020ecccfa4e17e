#pragma once

// Writes slices at tuples of indices (nn/gather.hpp). The updates of one slice are brought together by a stable sort,
// so the result does not depend on the backend or its timing.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/gather.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/scatter.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/sort.hpp>

#include <cstdint>
#include <utility>

namespace weft::nn {
inline namespace WEFT_ISA {

/// How an update meets what is there. With `none` it replaces it, and the last update of a slice wins.
enum class ScatterReduction : std::uint8_t { none, add, multiply, max, min };

struct ScatterNdOptions {
    ScatterReduction reduction = ScatterReduction::none;
    IndexMode mode = IndexMode::raise;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The slices that some updates are for, sorted. One that is out of range is left out.
template <class B>
struct SortedUpdates {
    Tensor<Index, B> order;
    Tensor<Index, B> slices;

    explicit SortedUpdates(const Tensor<Index, B>& unsorted)
        : order(argsort(unsorted)), slices(take(unsorted, order, 0, {IndexMode::clip})) {}

    /// For each of `count` slices, the label of its last update in sorted order, or -1 if it has none.
    [[nodiscard]] Tensor<Index, B> last(Index count, Tensor<Index, B> labels) const {
        labels += 1;
        slice(labels, range(_, -1)) =
            where(slice(slices, range(_, -1)) == slice(slices, range(1, _)), 0, slice(labels, range(_, -1)));
        return scatter_add(full<Index, B>({count}, -1), slices, labels, 0, {IndexMode::fill});
    }
};

/// Combines an update with what is there, if it `applies`.
struct ApplyUpdate {
    template <class C, class V, class N>
    WEFT_INLINE auto operator()(const C& applies, const V& old, const V& update, const N& reduction) const {
        const auto is = [&](nn::ScatterReduction kind) {
            return as_value<typename V::domain>(reduction) == static_cast<int>(kind);
        };
        const auto extreme = where(is(nn::ScatterReduction::max), maximum(old, update), minimum(old, update));
        const auto combined = where(is(nn::ScatterReduction::multiply), old * update, extreme);
        return where(applies, where(is(nn::ScatterReduction::none), update, combined), old);
    }
};

/// Both the target and the updates are lists of slices.
template <class T, class B>
void scatter_slices(View<T, B> target, const Tensor<Index, B>& slices, Tensor<T, B> updates,
                    nn::ScatterReduction reduction) {
    if (reduction == nn::ScatterReduction::add) {
        scatter_add(target, slices, updates, 0, {IndexMode::fill});
        return;
    }
    const SortedUpdates<B> sorted(slices);
    const auto applied = [&](const auto& applies, const auto& old, const auto& update) {
        return cast<T>(make_map<ApplyUpdate>("scatter_nd", applies, old, update, static_cast<int>(reduction)));
    };
    Tensor<Index, B> labels = sorted.order;
    if (reduction != nn::ScatterReduction::none) {
        // A scan by doubling leaves the total of each run of equal slices in its last place.
        updates = take(updates, sorted.order, 0, {IndexMode::clip});
        for (Index distance = 1; distance < slices.size(); distance *= 2) {
            const Subscript earlier = range(_, -distance);
            const Subscript later = range(distance, _);
            slice(updates, later) =
                applied(slice(sorted.slices, earlier, newaxis) == slice(sorted.slices, later, newaxis),
                        slice(updates, later), slice(updates, earlier));
        }
        labels = arange(slices.size());
    }
    const Tensor<Index, B> last = sorted.last(target.shape()[0], std::move(labels));
    target = applied(slice(last, _, newaxis) >= 0, target, take(updates, last, 0, {IndexMode::clip}));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// A copy of `x` in which the slice of each tuple has met its update. The updates broadcast to the shape that
/// `gather_nd` gives. It is evaluated eagerly. Throws ShapeError for an index out of range, unless `.mode` says
/// otherwise.
template <Expression E, Expression A, Expression U>
[[nodiscard]] Tensor<detail::element_t<E>, detail::common_backend_t<E, A, U>>
scatter_nd(const E& x, const A& indices, const U& updates, const ScatterNdOptions& options = {}) {
    using B = detail::common_backend_t<E, A, U>;
    using T = detail::element_t<E>;
    const detail::Tuples tuples("scatter_nd", x.shape(), indices.shape(), 0);
    detail::check_broadcast("scatter_nd", updates.shape(), tuples.selection);
    const Tensor<std::int64_t, B> slices = ravel(tuples.slices<B>(indices, options.mode));
    Tensor<T, B> result = x;
    if (slices.size() != 0 && result.size() != 0)
        detail::scatter_slices<T, B>(reshape(result, tuples.list), slices,
                                     reshape(broadcast_to(updates, tuples.selection), {slices.size(), tuples.list[1]}),
                                     options.reduction);
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::nn

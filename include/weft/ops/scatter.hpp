#pragma once

// Sums into elements chosen by their indices.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/index_mode.hpp>
#include <weft/core/local.hpp>
#include <weft/core/overlap.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/reducers.hpp>
#include <weft/ops/take.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft {
inline namespace WEFT_ISA {

struct ScatterOptions {
    IndexMode mode = IndexMode::raise;
};

struct BincountOptions {
    std::int64_t minlength = 0; ///< the fewest bins
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// An operand as elements of type `T` in memory on `B` that `target` does not share.
template <class T, class B, bool Contiguous, class A>
Source stored_apart(const char* operation, const A& operand, const Source& target) {
    if constexpr (Plain<A>) {
        return Access::source(full<T, B>({}, checked_number<T>(operation, operand)));
    } else if constexpr (IntegerRange<A>) {
        return listed_indices<B>(operand);
    } else {
        if constexpr (InMemory<A> && dtype_of<element_t<A>> == dtype_of<T>) {
            const Source& source = Access::source(operand);
            if (overlap(target, source) == Overlap::none && (!Contiguous || source.layout.dense_size() >= 0))
                return source;
        }
        return evaluate_new<T, B>(operand);
    }
}

/// Adds to a target of type `T`, by way of a copy in `Sum` if that is another type.
template <class B, class T, class Sum, class Value, class I>
void scatter_as(const AxisIndexing& indexing, const Source& target, const Source& indices, const Source& values) {
    if constexpr (std::same_as<T, Sum>) {
        Indexer<B>::template add<Sum, Value, I>(indexing, target, indices, values);
    } else {
        const Tensor<Sum, B> sums = cast<Sum>(Access::make<View<const T, B>>(target));
        Indexer<B>::template add<Sum, Value, I>(indexing, Access::source(sums), indices, values);
        store<T, B>(target, cast<T>(sums));
    }
}

template <class B, RealElement T, class Value, class I>
void scatter_sum(const AxisIndexing& indexing, const Source& target, const Source& indices, const Source& values) {
    using Sum = typename Indexer<B>::template Sum<T>;
    using LongSum = typename Indexer<B>::template LongSum<T>;
    if (element_count(indexing.shape) == 0 || indexing.extent() == 0)
        return;
    // The wider copy is made when it costs little beside the additions, and always well before a float would stall.
    const Index terms_per_line = element_count(indexing.shape) / (element_count(indexing.indexed) / indexing.extent());
    if (terms_per_line > 4096 + 16 * local::min(indexing.extent(), Index{1} << 18U))
        scatter_as<B, T, LongSum, Value, I>(indexing, target, indices, values);
    else
        scatter_as<B, T, Sum, Value, I>(indexing, target, indices, values);
}

template <class B, Complex T, class Value, class I>
void scatter_sum(const AxisIndexing& indexing, const Source& target, const Source& indices, const Source& values) {
    for (const Index part : {0, 1})
        scatter_sum<B, part_t<T>, part_t<T>, I>(indexing, part_source(target, part), indices,
                                                part_source(values, part));
}

/// The type as which `bincount` reads its argument.
template <class E>
using bin_t = index_type_t<std::conditional_t<std::same_as<element_t<E>, bool>, Tensor<std::uint8_t, backend_t<E>>, E>>;

/// Enough bins for contiguous indices, all of them 0.
template <class T, class B, class I>
Tensor<T, B> empty_bins(const Source& indices, Index minlength) {
    if (indices.shape().size() != 1)
        fail<ShapeError>("bincount: shape ", indices.shape(), " must have one axis; say reshape(x, {-1})");
    if (minlength < 0)
        fail<ValueError>("bincount: minlength must not be negative, but it is ", minlength);
    if (indices.layout.dense_size() == 0 || IndexRange<I>().is_inside(minlength))
        return zeros<T, B>({minlength});
    const IndexRange<I> range = Indexer<B>::template range<I>(indices);
    if (!range.is_inside(Index{1} << 59U))
        fail<ValueError>("bincount: there can be no bin ",
                         fits<std::uint64_t>(range.lowest) ? range.highest : range.lowest);
    return zeros<T, B>({local::max(static_cast<Index>(range.highest) + 1, minlength)});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Adds `values`, in place, to the elements of a tensor or a view that `indices` select along an axis, once for each
/// time that they are selected. Indices of the target's rank select as in `take_along_axis`, and any others as in
/// `take`. The values broadcast to the selection, and promote as in `+=`. Returns the target.
/// Throws ShapeError for an index out of range, before any change, unless `.mode` says otherwise.
template <Expression Target, detail::IndexArgument A = Tensor<std::int64_t, backend_t<Target>>,
          detail::Argument V = Tensor<detail::element_t<Target>, backend_t<Target>>, detail::Integer Axis>
Target scatter_add(Target&& target, const A& indices, const V& values, Axis axis, const ScatterOptions& options = {}) {
    detail::check_writable<Target>();
    using B = detail::common_backend_t<Target, A, V>;
    using T = detail::canonical_t<detail::element_t<Target>>;
    using I = detail::index_type_t<A>;
    using Value = detail::arithmetic_t<T>;
    if constexpr (detail::InMemory<Target>) {
        const detail::Source& memory = detail::Access::source(target);
        detail::check_target(memory);
        const detail::Source stored = detail::stored_apart<I, B, true>("scatter_add", indices, memory);
        const detail::AxisIndexing indexing =
            (stored.shape().size() == target.rank() ? detail::index_lines : detail::index_slices)(
                "scatter_add", target.shape(), stored.shape(), detail::to_index(axis), options.mode);
        const detail::Source terms = detail::stored_apart<Value, B, false>("scatter_add", values, memory);
        detail::check_broadcast("scatter_add", terms.shape(), indexing.shape);
        detail::run_eagerly<B>("scatter_add", {&stored, &terms, &memory}, {&memory}, [=] {
            if (detail::element_count(indexing.shape) == 0)
                return;
            if constexpr (std::same_as<T, float> && requires { &detail::Indexer<B>::try_add; }) {
                if (detail::needs_check<I>(indexing) && detail::Indexer<B>::try_add(indexing, memory, stored, terms))
                    return;
            }
            detail::check_indices<B, I>(indexing, stored);
            detail::scatter_sum<B, T, Value, I>(indexing, memory, stored, terms);
        });
    }
    return std::forward<Target>(target);
}

/// `scatter_add` along the first axis, which is NumPy's `add.at(target, indices, values)`.
template <Expression Target, detail::IndexArgument A = Tensor<std::int64_t, backend_t<Target>>,
          detail::Argument V = Tensor<detail::element_t<Target>, backend_t<Target>>>
Target scatter_add(Target&& target, const A& indices, const V& values, const ScatterOptions& options = {}) {
    return weft::scatter_add(std::forward<Target>(target), indices, values, 0, options);
}

/// How often each of 0, 1, ... up to the largest occurs among the integers of `x`, which has one axis.
/// It is evaluated eagerly. Throws ValueError for a negative element.
template <Expression E>
[[nodiscard]] Tensor<std::int64_t, backend_t<E>> bincount(const E& x, const BincountOptions& options = {}) {
    using B = backend_t<E>;
    const detail::Source indices = detail::contiguous_on<B>(x);
    Tensor<std::int64_t, B> counts = detail::empty_bins<std::int64_t, B, detail::bin_t<E>>(indices, options.minlength);
    if (x.size() != 0)
        detail::Indexer<B>::template count<detail::bin_t<E>>(detail::Access::source(counts), indices);
    return counts;
}

/// For each bin, the sum of the weights of its elements. The result has the type that `sum(weights)` has.
template <Expression E, Expression W>
[[nodiscard]] Tensor<detail::total_t<detail::element_t<W>>, detail::common_backend_t<E, W>>
bincount(const E& x, const W& weights, const BincountOptions& options = {}) {
    using B = detail::common_backend_t<E, W>;
    using T = detail::total_t<detail::element_t<W>>;
    using Value = detail::arithmetic_t<detail::canonical_t<detail::element_t<W>>>;
    if (weights.shape() != x.shape())
        detail::fail<ShapeError>("bincount: weights ", weights.shape(), " must have the shape ", x.shape());
    const detail::Source indices = detail::contiguous_on<B>(x);
    Tensor<T, B> sums = detail::empty_bins<T, B, detail::bin_t<E>>(indices, options.minlength);
    const detail::Source& memory = detail::Access::source(sums);
    detail::scatter_sum<B, T, Value, detail::bin_t<E>>(
        detail::index_slices("bincount", sums.shape(), x.shape(), 0, IndexMode::raise), memory, indices,
        detail::stored_apart<Value, B, false>("bincount", weights, memory));
    return sums;
}

/// `bincount(x, {.minlength = minlength})`.
template <Expression E, detail::Integer N>
[[nodiscard]] Tensor<std::int64_t, backend_t<E>> bincount(const E& x, N minlength) {
    return weft::bincount(x, BincountOptions{detail::to_index(minlength)});
}

/// `bincount(x, weights, {.minlength = minlength})`.
template <Expression E, Expression W, detail::Integer N>
[[nodiscard]] auto bincount(const E& x, const W& weights, N minlength) {
    return weft::bincount(x, weights, BincountOptions{detail::to_index(minlength)});
}

} // namespace WEFT_ABI
} // namespace weft

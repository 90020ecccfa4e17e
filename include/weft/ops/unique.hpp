#pragma once

// The distinct elements of a tensor. The size of a result depends on the data, so these evaluate eagerly.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/compress.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/scan.hpp>
#include <weft/ops/scatter.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/sort.hpp>
#include <weft/ops/take.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace weft {
inline namespace WEFT_ISA {

struct UniqueOptions {
    /// Compares the slices along this axis, and not single elements.
    std::optional<std::int64_t> axis = std::nullopt;
    /// Whether all NaNs count as one value. As in NumPy, they do by default only in `unique` without an axis.
    std::optional<bool> equal_nan = std::nullopt;
};

/// What `unique_counts` returns.
template <detail::Element T, Backend B = Cpu>
struct UniqueCounts {
    Tensor<T, B> values;
    Tensor<std::int64_t, B> counts;
};

/// What `unique_inverse` returns.
template <detail::Element T, Backend B = Cpu>
struct UniqueInverse {
    Tensor<T, B> values;
    Tensor<std::int64_t, B> inverse_indices;
};

/// What `unique_all` returns.
template <detail::Element T, Backend B = Cpu>
struct UniqueAll {
    Tensor<T, B> values;                     ///< ascending
    Tensor<std::int64_t, B> indices;         ///< where each value first occurs
    Tensor<std::int64_t, B> inverse_indices; ///< for each element or slice, its place among the values
    Tensor<std::int64_t, B> counts;          ///< how often each value occurs
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

struct Distinct {
    template <class V, class K>
    WEFT_INLINE auto operator()(const V& a, const V& b, const K& equal_nan) const {
        using T = arithmetic_t<element_t<V>>;
        if constexpr (Float<T>)
            return (a != b) & !(is_nan(convert<T>(a)) & is_nan(convert<T>(b)) & equal_nan);
        else
            return a != b;
    }
};

/// The elements or the slices of a tensor in sorted order, divided into runs of equal ones.
template <class T, class B>
class EqualRuns {
public:
    using Indices = Tensor<Index, B>;

    /// `inverse` and `first_indices` need `keeps_order`.
    template <class E>
    EqualRuns(const char* operation, const E& x, const UniqueOptions& options, bool equal_nan, bool keeps_order)
        : shape_(x.shape()), axis_(options.axis) {
        Source rows = contiguous_on<B>(x);
        if (axis_) {
            normalize_axis(operation, *axis_, shape_);
            rows = contiguous_on<B>(weft::moveaxis(Access::make<Rows>(rows), *axis_, 0));
        } else {
            reshape_source(rows, {x.size()});
        }
        const Index count = rows.shape()[0];
        const Index width = count == 0 ? 0 : element_count(shape_) / count;
        item_shape_ = rows.shape();
        reshape_source(rows, {count, width});
        sort_rows(Access::make<Rows>(rows), keeps_order);

        is_first_ = ones<bool, B>({count});
        weft::slice(is_first_, range(1, _)) =
            weft::any(make_map<Distinct>(operation, weft::slice(sorted_, range(1, _)),
                                         weft::slice(sorted_, range(_, -1)), options.equal_nan.value_or(equal_nan)),
                      1);
        starts_ = weft::flatnonzero(is_first_);
    }

    [[nodiscard]] Tensor<T, B> values() const {
        Shape shape = item_shape_;
        shape[0] = starts_.size();
        return weft::moveaxis(weft::reshape(pick(sorted_, starts_), shape), 0, axis_.value_or(0));
    }

    [[nodiscard]] Indices first_indices() const { return pick(order_, starts_); }

    [[nodiscard]] Indices counts() const {
        Indices ends = full<Index, B>(starts_.shape(), is_first_.size());
        weft::slice(ends, range(_, -1)) = weft::slice(starts_, range(1, _));
        return ends - starts_;
    }

    [[nodiscard]] Indices inverse() const {
        Indices places = zeros<Index, B>(order_.shape());
        weft::scatter_add(places, order_, weft::cumsum(is_first_, 0) - 1, {IndexMode::clip});
        reshape_source(Access::source(places), axis_ ? places.shape() : shape_);
        return places;
    }

private:
    using Rows = View<const T, B>;

    template <class E, class I>
    static auto pick(const E& x, const I& indices) {
        return weft::take(x, indices, 0, {IndexMode::clip});
    }

    /// Stable sorts by each column, from the last to the first, leave the rows in lexicographic order.
    void sort_rows(const Rows& rows, bool keeps_order) {
        Index column = rows.shape()[1];
        if (column == 1 && !keeps_order) {
            sorted_ = weft::sort(rows, 0);
            return;
        }
        if (column == 0)
            order_ = positions<B>("unique", {rows.shape()[0]});
        else
            order_ = weft::argsort(weft::slice(rows, _, --column));
        while (column-- > 0)
            order_ = pick(order_, weft::argsort(pick(weft::slice(rows, _, column), order_)));
        sorted_ = pick(rows, order_);
    }

    Shape shape_;
    std::optional<Index> axis_;
    Shape item_shape_; // with the axis first
    Indices order_;
    Tensor<T, B> sorted_;
    Tensor<bool, B> is_first_;
    Indices starts_;
};

template <class E>
using equal_runs_t = EqualRuns<value_type_t<E>, backend_t<E>>;

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The distinct elements in ascending order, or with `.axis` the distinct slices in lexicographic order.
template <Expression E>
[[nodiscard]] detail::tensor_t<E> unique(const E& x, const UniqueOptions& options = {}) {
    return detail::equal_runs_t<E>("unique", detail::precise(x), options, !options.axis, false).values();
}

/// The distinct values, and how often each occurs.
template <Expression E>
[[nodiscard]] UniqueCounts<value_type_t<E>, backend_t<E>> unique_counts(const E& x, const UniqueOptions& options = {}) {
    const detail::equal_runs_t<E> runs("unique_counts", detail::precise(x), options, false, false);
    return {runs.values(), runs.counts()};
}

/// The distinct values, and the indices with which `take` gives `x` back from them.
template <Expression E>
[[nodiscard]] UniqueInverse<value_type_t<E>, backend_t<E>> unique_inverse(const E& x,
                                                                          const UniqueOptions& options = {}) {
    const detail::equal_runs_t<E> runs("unique_inverse", detail::precise(x), options, false, true);
    return {runs.values(), runs.inverse()};
}

/// The distinct values, where each first occurs, the inverse indices and the counts.
template <Expression E>
[[nodiscard]] UniqueAll<value_type_t<E>, backend_t<E>> unique_all(const E& x, const UniqueOptions& options = {}) {
    const detail::equal_runs_t<E> runs("unique_all", detail::precise(x), options, false, true);
    return {runs.values(), runs.first_indices(), runs.inverse(), runs.counts()};
}

} // namespace WEFT_ABI
} // namespace weft

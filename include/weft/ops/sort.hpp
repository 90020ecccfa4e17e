#pragma once

// Sorting along an axis. The order is NumPy's: NaN of either sign is the greatest, and -0 equals +0.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/reduce/node.hpp>
#include <weft/expr/routine.hpp>
#include <weft/expr/sort/sorting.hpp>
#include <weft/ops/rearrange.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class E>
using sort_key_t = unsigned_t<sizeof(real_only_t<value_type_t<E>>)>;

/// An order of the axes that puts some of them last, where they form the rows.
struct RowAxes {
    Shape order;
    Shape inverse;
    Shape outer; ///< the extents of the other axes
    Index length = 1;

    RowAxes(const char* operation, Index axis, const Shape& shape)
        : RowAxes(shape, AxisSet{1} << normalize_axis(operation, axis, shape)) {}

    WEFT_PLANNING RowAxes(const Shape& shape, AxisSet in_rows) : inverse(shape) {
        for (const bool last : {false, true}) {
            for (std::size_t axis = 0; axis < shape.size(); ++axis) {
                if (has_axis(in_rows, axis) != last)
                    continue;
                inverse[axis] = static_cast<Index>(order.size());
                order.push_back(static_cast<Index>(axis));
                if (last)
                    length *= shape[axis];
                else
                    outer.push_back(shape[axis]);
            }
        }
    }

    [[nodiscard]] Shape with_rows_of(Index extent) const {
        Shape shape = outer;
        shape.push_back(extent);
        return shape;
    }
};

/// The lazy result of a routine over the rows of `x`.
template <class T, class E, class Routine>
Leaf<T, backend_t<E>, true> make_row_routine(const char* operation, const E& x, const RowAxes& axes, const Shape& shape,
                                             const Routine& routine) {
    List<Source> inputs;
    inputs.push_back(as_contiguous_source<backend_t<E>>(transpose(x, axes.order)));
    return make_routine<T, backend_t<E>>(operation, shape, routine, std::move(inputs));
}

template <class B, class Key, bool GivesIndices>
struct SortRoutine {
    static const char* method() { return "a stable sort of each row"; }

    static void run(std::span<const Source> inputs, const Source& target) {
        const Index length = target.shape().back();
        const SortRows rows{inputs[0], target.layout.dense_size() / length, length};
        if constexpr (GivesIndices)
            Sorter<B>::template rank<Key>(rows, length, false, target, nullptr);
        else
            Sorter<B>::template sort<Key>(rows, target);
    }
};

template <class T, bool GivesIndices, class E>
Leaf<T, backend_t<E>, true> sort_along(const char* operation, const E& x, Index axis) {
    const RowAxes axes(operation, axis, x.shape());
    const SortRoutine<backend_t<E>, sort_key_t<E>, GivesIndices> routine;
    return transpose(make_row_routine<T>(operation, x, axes, axes.with_rows_of(axes.length), routine), axes.inverse);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The elements in ascending order along an axis. Equal ones keep their order, and all keep their bits.
template <Expression E, detail::Integer Axis = int>
[[nodiscard]] auto sort(const E& x, Axis axis = -1) {
    return detail::promoted_like<E>(detail::sort_along<detail::canonical_t<value_type_t<E>>, false>(
        "sort", detail::precise(x), detail::to_index(axis)));
}

/// The `int64` indices along an axis that put the elements in ascending order. Equal ones keep their order.
template <Expression E, detail::Integer Axis = int>
[[nodiscard]] auto argsort(const E& x, Axis axis = -1) {
    return detail::sort_along<std::int64_t, true>("argsort", detail::precise(x), detail::to_index(axis));
}

} // namespace WEFT_ABI
inline namespace WEFT_ISA {

struct TopKOptions {
    bool largest = true; ///< false gives the smallest elements, the smallest first
};

/// What `top_k` returns.
template <detail::Element T, Backend B = Cpu>
struct TopK {
    Tensor<T, B> values;
    Tensor<std::int64_t, B> indices;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The `k` largest elements along an axis, the largest first, and their indices. Of equal ones the lowest index comes
/// first. Both are computed eagerly. Throws ShapeError unless `k` is from 0 to the axis's extent.
template <Expression E, detail::Integer Count, detail::Integer Axis = int>
[[nodiscard]] TopK<value_type_t<E>, backend_t<E>> top_k(const E& x, Count k, Axis axis = -1,
                                                        const TopKOptions& options = {}) {
    using T = detail::canonical_t<value_type_t<E>>;
    using B = backend_t<E>;
    const detail::RowAxes axes("top_k", detail::to_index(axis), x.shape());
    const detail::Index keep = detail::fits<detail::Index>(k) ? static_cast<detail::Index>(k) : -1;
    if (keep < 0 || keep > axes.length)
        detail::fail<ShapeError>("top_k: cannot take ", k, " elements along axis ", axis, " of shape ", x.shape());
    const Shape shape = axes.with_rows_of(keep);
    const detail::Source values = detail::allocate<B>("top_k", detail::dtype_of<T>, shape);
    const detail::Source indices = detail::allocate<B>("top_k", detail::DType::i64, shape);
    if (detail::element_count(shape) != 0) {
        detail::Source rows = detail::as_contiguous_source<B>(transpose(detail::precise(x), axes.order));
        if (rows.is_node())
            rows = detail::evaluate_new<T, B>(detail::Leaf<T, B, true>({}, rows.shape(), rows));
        detail::run_eagerly<B>("top_k", {&rows}, {&indices, &values}, [=] {
            detail::Sorter<B>::template rank<detail::sort_key_t<E>>(
                {rows, detail::element_count(axes.outer), axes.length}, keep, options.largest, indices, &values);
        });
    }
    TopK<value_type_t<E>, B> result{detail::Access::make<Tensor<value_type_t<E>, B>>(values),
                                    detail::Access::make<Tensor<std::int64_t, B>>(indices)};
    if (axes.order.back() + 1 == static_cast<detail::Index>(shape.size()))
        return result;
    return {transpose(result.values, axes.inverse), transpose(result.indices, axes.inverse)};
}

/// `top_k` along the last axis.
template <Expression E, detail::Integer Count>
[[nodiscard]] TopK<value_type_t<E>, backend_t<E>> top_k(const E& x, Count k, const TopKOptions& options) {
    return top_k(x, k, -1, options);
}

} // namespace WEFT_ABI
} // namespace weft

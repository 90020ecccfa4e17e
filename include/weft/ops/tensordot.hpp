#pragma once

// Products over any axes, as products of matrices.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/complex/parts.hpp>
#include <weft/ops/complex/product.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/reduce.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The axes of a shape from `begin` to before `end`.
WEFT_PLANNING inline Shape axes_between(const Shape& shape, std::size_t begin, std::size_t end) {
    Shape result;
    for (std::size_t axis = begin; axis < end; ++axis)
        result.push_back(shape[axis]);
    return result;
}

WEFT_PLANNING inline Shape joined_axes(Shape first, const Shape& second) {
    for (const Index value : second)
        first.push_back(value);
    return first;
}

/// Takes (batch..., rows..., K...) and (batch..., K..., columns...) to (batch..., rows..., columns...), given
/// the number of axes in the batch and in K. An operand is copied if its strides cannot merge a group.
template <class Types, class B>
WEFT_PLANNING Source multiply_groups(const char* operation, Source left, Source right, std::size_t batch_axes,
                                     std::size_t k_axes) {
    const std::size_t rank = left.shape().size();
    Shape batch = leading_axes(left.shape(), batch_axes);
    const Shape rows = axes_between(left.shape(), batch_axes, rank - k_axes);
    const Index k_size = element_count(axes_between(left.shape(), rank - k_axes, rank));
    const Shape columns = axes_between(right.shape(), batch_axes + k_axes, right.shape().size());
    const Shape shape = joined_axes(joined_axes(batch, rows), columns);
    check_shape(operation, shape);
    if (batch.size() + 2 > max_rank)
        batch = {element_count(batch)};
    reshape_source(left, joined_axes(batch, {element_count(rows), k_size}));
    reshape_source(right, joined_axes(batch, {k_size, element_count(columns)}));
    // A map can only be the epilogue of a node that has its axes. The backends merge these rows again.
    if (batch.empty() && rows.size() > 1 && rows.size() < max_rank)
        reshape_source(left, joined_axes(rows, {k_size}));
    Source sums = make_product<Types, B>(operation, left, right);
    reshape_source(sums, shape);
    return sums;
}

/// How many last axes of one operand meet as many first axes of the other, or else a list of axes for each.
class SummedAxes {
public:
    template <Integer I>
    SummedAxes(I count) : count_(to_index(count)) {}
    SummedAxes(const Shape& left, const Shape& right) : left_(left), right_(right) {}

    /// Transposes the operands so that the summed axes end the first and begin the second, and returns their number.
    WEFT_PLANNING std::size_t arrange(const char* operation, Layout& left, Layout& right) const {
        const Shape a = left.shape();
        const Shape b = right.shape();
        if (count_ < 0 || count_ > static_cast<Index>(a.size()) || count_ > static_cast<Index>(b.size()))
            fail<ShapeError>(operation, ": cannot sum over ", count_, " axes of ", a, " and ", b);
        if (left_.size() != right_.size())
            fail<ShapeError>(operation, ": the lists of axes ", left_, " and ", right_, " differ in length");
        Shape of_a = normalize_axes(operation, left_, a);
        Shape of_b = normalize_axes(operation, right_, b);
        for (Index axis = 0; axis < count_; ++axis) {
            of_a.push_back(static_cast<Index>(a.size()) - count_ + axis);
            of_b.push_back(axis);
        }
        for (std::size_t i = 0; i < of_a.size(); ++i) {
            if (a[static_cast<std::size_t>(of_a[i])] != b[static_cast<std::size_t>(of_b[i])])
                fail<ShapeError>(operation, ": axis ", of_a[i], " of ", a, " and axis ", of_b[i], " of ", b,
                                 " differ in extent");
        }
        if (a.size() + b.size() - 2 * of_a.size() > max_rank)
            fail<ShapeError>(operation, ": a tensor has at most ", max_rank, " axes, but ", a, " and ", b,
                             " would give ", a.size() + b.size() - 2 * of_a.size());
        left = transpose_layout(left, joined_axes(other_axes(of_a, a.size()), of_a));
        right = transpose_layout(right, joined_axes(of_b, other_axes(of_b, b.size())));
        return of_a.size();
    }

private:
    static Shape other_axes(const Shape& named, std::size_t rank) {
        Shape result;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            if (!names_axis(named, axis))
                result.push_back(static_cast<Index>(axis));
        }
        return result;
    }

    Index count_ = 0;
    Shape left_;
    Shape right_;
};

template <Expression A, Expression C>
auto sum_over_axes(const char* operation, const A& a, const C& b, const SummedAxes& axes) {
    if constexpr (Promoted<A> || Promoted<C>) {
        return promoted_like<A, C>(sum_over_axes(operation, precise_among<A, C>(a), precise_among<A, C>(b), axes));
    } else {
        using B = product_backend_t<A, C>;
        using Types = product_types_t<A, C>;
        Source left = Types::operand(a);
        Source right = Types::operand(b);
        const std::size_t count = axes.arrange(operation, left.layout, right.layout);
        return product_result<Types, B>(multiply_groups<Types, B>(operation, left, right, 0, count));
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Sums products over the last `n` axes of `a` and the first `n` of `b`, or over `{axes of a, axes of b}`. The result
/// has the other axes of `a` and then those of `b`. Types are as in `matmul`. Throws ShapeError if extents differ.
template <Expression A, Expression C>
[[nodiscard]] auto tensordot(const A& a, const C& b, const detail::SummedAxes& axes = 2) {
    return detail::sum_over_axes("tensordot", a, b, axes);
}

/// The same, with the two lists as arguments of their own.
template <Expression A, Expression C>
[[nodiscard]] auto tensordot(const A& a, const C& b, const Shape& axes_of_a, const Shape& axes_of_b) {
    return detail::sum_over_axes("tensordot", a, b, {axes_of_a, axes_of_b});
}

/// NumPy's `dot`: it sums over the last axis of `a` and the last but one of `b`, or its only one. An operand of rank 0
/// scales the other. Types are as in `matmul`. Throws ShapeError if the extents differ.
template <Expression A, Expression C>
[[nodiscard]] auto dot(const A& a, const C& b) {
    const bool scales = a.rank() == 0 || b.rank() == 0;
    return detail::sum_over_axes("dot", a, b, scales ? 0 : detail::SummedAxes(-1, b.rank() == 1 ? -1 : -2));
}

/// The sum of `conj(a) * b` over all the elements, in row-major order. Throws ShapeError if their numbers differ.
template <Expression A, Expression C>
[[nodiscard]] auto vdot(const A& a, const C& b) {
    if (a.size() != b.size())
        detail::fail<ShapeError>("vdot: shapes ", a.shape(), " and ", b.shape(), " differ in size");
    // A product would store the conjugates first.
    if constexpr (detail::Complex<value_type_t<A>>)
        return weft::sum(weft::conj(weft::reshape(a, {a.size()})) * weft::reshape(b, {b.size()}));
    else
        return weft::dot(weft::reshape(a, {a.size()}), weft::reshape(b, {b.size()}));
}

/// Each element of `a` times each of `b`, as a matrix (a.size(), b.size()). It is a map, and fuses as any other.
template <Expression A, Expression C>
[[nodiscard]] auto outer(const A& a, const C& b) {
    return detail::elementwise<detail::Multiply>("outer", weft::reshape(a, {a.size(), 1}),
                                                 weft::reshape(b, {b.size()}));
}

} // namespace WEFT_ABI
} // namespace weft

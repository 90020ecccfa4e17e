#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/ops/complex/product.hpp>

#include <concepts>
#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// An expression as an operand with elements of type `T`.
template <class T, class B, Expression E>
Source stored_as(const E& expression) {
    if constexpr (std::same_as<canonical_t<element_t<E>>, T>)
        return as_stored_source<B>(expression);
    else
        return as_source<B>(make_map<Cast<T>>("cast", expression));
}

/// A vector as one row or one column.
WEFT_PLANNING inline Layout as_matrix(const Layout& layout, bool is_row) {
    if (layout.shape().size() != 1)
        return layout;
    const Index count = layout.shape()[0];
    const Index stride = layout.strides()[0];
    return is_row ? Layout({1, count}, {0, stride}, layout.offset()) : Layout({count, 1}, {stride, 0}, layout.offset());
}

/// The sums of NumPy's `matmul`.
template <class Types, class B>
WEFT_PLANNING Source multiply_matrices(const char* operation, Source left, Source right,
                                       const ProductExtras& extras = {}) {
    const Shape a = left.shape();
    const Shape b = right.shape();
    if (a.empty() || b.empty())
        fail<ShapeError>(operation, ": each operand needs an axis, but the shapes are ", a, " and ", b);
    const Index k_size = b[b.size() == 1 ? 0 : b.size() - 2];
    if (a.back() != k_size)
        fail<ShapeError>(operation, ": cannot multiply ", a, " by ", b, ", since ", a.back(), " columns meet ", k_size,
                         " rows");
    if (a.size() > 1 && b.size() > 1)
        return make_product<Types, B>(operation, std::move(left), std::move(right), extras);
    left.layout = as_matrix(left.layout, true);
    right.layout = as_matrix(right.layout, false);
    Source sums = make_product<Types, B>(operation, std::move(left), std::move(right), extras);
    Shape shape;
    Shape strides;
    const std::size_t rank = sums.shape().size();
    for (std::size_t axis = 0; axis < rank; ++axis) {
        if ((axis + 2 == rank && a.size() == 1) || (axis + 1 == rank && b.size() == 1))
            continue;
        shape.push_back(sums.shape()[axis]);
        strides.push_back(sums.layout.strides()[axis]);
    }
    sums.layout = {shape, strides, 0};
    return sums;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The matrix product of (..., M, K) and (..., K, N), whose leading axes broadcast. A vector counts as a row on the
/// left and as a column on the right, and that axis is then dropped. The types promote as in `a * b`, and integers
/// wrap. Throws ShapeError if the shapes do not fit.
template <Expression A, Expression C>
[[nodiscard]] auto matmul(const A& a, const C& b) {
    if constexpr (detail::Promoted<A> || detail::Promoted<C>) {
        return detail::promoted_like<A, C>(
            weft::matmul(detail::precise_among<A, C>(a), detail::precise_among<A, C>(b)));
    } else {
        using B = detail::product_backend_t<A, C>;
        using Types = detail::product_types_t<A, C>;
        return detail::product_result<Types, B>(
            detail::multiply_matrices<Types, B>("matmul", Types::operand(a), Types::weights(b)));
    }
}

} // namespace WEFT_ABI
} // namespace weft

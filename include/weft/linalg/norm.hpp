#pragma once

#include <weft/linalg/stack.hpp>
#include <weft/linalg/svd.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

// These keep the axes that they reduce.

template <class Real>
Tensor<Real> euclidean_norms(const Tensor<Real>& x, const Axes& axes) {
    return weft::sqrt(weft::sum(weft::square(x), axes, keepdims));
}

/// The greatest of some magnitudes, which is 0 if there are none, or the least.
template <class Real>
Tensor<Real> extreme_magnitudes(const Tensor<Real>& sizes, Index axis, bool greatest) {
    const Reducing reducing("norm", sizes.shape(), axis, keepdims);
    if (greatest && reducing.frame.row_length() == 0)
        return zeros<Real>(reducing.shape);
    static_cast<void>(reducing.of_elements());
    return greatest ? Tensor<Real>(weft::max(sizes, axis, keepdims)) : Tensor<Real>(weft::min(sizes, axis, keepdims));
}

template <class Real>
Tensor<Real> vector_norms(Tensor<Real> x, Real order, Index axis) {
    if (order == 2)
        return euclidean_norms(x, axis);
    x = weft::abs(x);
    if (std::isinf(order))
        return extreme_magnitudes(x, axis, order > 0);
    if (order == 0)
        x = x != 0;
    const bool has_power = order != 0 && order != 1;
    if (has_power)
        x = weft::pow(x, order);
    Tensor<Real> total = weft::sum(x, axis, keepdims);
    if (has_power)
        total = weft::pow(total, 1 / order);
    return total;
}

/// The singular values of the matrices on two axes, along the first of those.
template <class Real>
Tensor<Real> singular_values_along(const Tensor<Real>& x, const Shape& axes) {
    check_finite("norm", "x", x);
    const Stack<Real> stack(Tensor<Real>(weft::moveaxis(x, axes, {-2, -1})), 2);
    const Tensor<Real> values = svd_stacks("norm", stack, SingularVectors::none)[1].template take<Real>();
    return weft::moveaxis(weft::expand_dims(values, -1), {-2, -1}, axes);
}

template <class Real>
Tensor<Real> ordered_norms(Tensor<Real> x, double order, const Shape& axes) {
    if (std::isnan(order))
        fail<ValueError>("norm: the order is NaN");
    if (axes.size() == 1)
        return vector_norms(std::move(x), order, axes[0]);
    if (std::abs(order) == 2)
        return extreme_magnitudes(singular_values_along(x, axes), axes[0], order > 0);
    if (std::abs(order) != 1 && !std::isinf(order))
        fail<ValueError>(R"(norm: a matrix has the orders 1, 2, infinity, their negatives, "fro" and "nuc", not )",
                         order);
    const std::size_t summed = std::isinf(order) ? 1 : 0;
    return extreme_magnitudes(vector_norms(std::move(x), Real(1), axes[summed]), axes[1 - summed], order > 0);
}

template <class Real>
Tensor<Real> ordered_norms(const Tensor<Real>& x, std::string_view order, const Shape& axes) {
    if (axes.size() == 1)
        fail<ValueError>("norm: the order of a vector is a number, not \"", order, "\"");
    if (order == "fro")
        return euclidean_norms(x, axes);
    if (order != "nuc")
        fail<ValueError>(R"(norm: the orders with names are "fro" and "nuc", not ")", order, "\"");
    return vector_norms(singular_values_along(x, axes), Real(1), axes[0]);
}

/// The one axis of the vectors, or the two of the matrices, in the order given.
inline Shape norm_axes(const Shape& shape, const Axes& axes) {
    Shape list = axes.listed(shape);
    if (list.size() != 1 && list.size() != 2)
        fail<ShapeError>("norm: takes one axis or two, not axes ", list, " of shape ", shape);
    return normalize_axes("norm", list, shape);
}

template <class T, class Real>
Tensor<T> norms_shaped(Tensor<Real> norms, const Shape& shape) {
    Access::source(norms).layout = Layout(shape);
    return rounded_to<T>(std::move(norms));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::linalg {
inline namespace WEFT_ABI {

/// The square root of the sum of squares, over every axis or over some: `norm(x)`, `norm(x, _, -1, keepdims)`.
template <Expression E>
[[nodiscard]] detail::linalg_tensor_t<E> norm(const E& x, detail::Open /*order*/ = _, const detail::Axes& axes = _,
                                              detail::KeepDims keep = {}) {
    const detail::Reducing reducing("norm", x.shape(), axes, keep);
    return detail::norms_shaped<detail::linalg_t<E>>(detail::euclidean_norms(detail::host_doubles(x), axes),
                                                     reducing.shape);
}

/// NumPy's norm of the vectors on one axis, whose order is any number, or of the matrices on two, whose order is 1,
/// 2, infinity, the negative of one of those, "fro" or "nuc". Without axes, `x` must have one or two.
template <Expression E, class Order>
    requires(detail::Element<Order> || std::convertible_to<const Order&, std::string_view>)
[[nodiscard]] detail::linalg_tensor_t<E> norm(const E& x, const Order& order, const detail::Axes& axes = _,
                                              detail::KeepDims keep = {}) {
    using Given = std::conditional_t<detail::Element<Order>, double, std::string_view>;
    const detail::Reducing reducing("norm", x.shape(), axes, keep);
    const Shape list = detail::norm_axes(x.shape(), axes);
    return detail::norms_shaped<detail::linalg_t<E>>(
        detail::ordered_norms(detail::host_doubles(x), static_cast<Given>(order), list), reducing.shape);
}

} // namespace WEFT_ABI
} // namespace weft::linalg

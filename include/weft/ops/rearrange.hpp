#pragma once

// The same elements in another arrangement. A tensor or a view gives a view, and a lazy expression stays lazy.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/expr/node.hpp>

#include <cstddef>
#include <optional>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Every axis of a shape, from the last to the first.
inline Shape reversed_axes(const Shape& shape) {
    Shape axes;
    for (std::size_t axis = shape.size(); axis-- > 0;)
        axes.push_back(static_cast<Index>(axis));
    return axes;
}

inline Layout transpose_layout(const Layout& layout, const Shape& axes) {
    if (axes.size() != layout.shape().size())
        fail<ShapeError>("transpose: axes ", axes, " must name each axis of shape ", layout.shape());
    Shape shape;
    Shape strides;
    for (const Index axis : normalize_axes("transpose", axes, layout.shape())) {
        shape.push_back(layout.shape()[static_cast<std::size_t>(axis)]);
        strides.push_back(layout.strides()[static_cast<std::size_t>(axis)]);
    }
    return {shape, strides, layout.offset()};
}

inline Layout flip_layout(const Layout& layout, const Shape& axes) {
    Shape strides = layout.strides();
    Index offset = layout.offset();
    for (const Index position : normalize_axes("flip", axes, layout.shape())) {
        const std::size_t axis = static_cast<std::size_t>(position);
        offset += (layout.shape()[axis] - 1) * strides[axis];
        strides[axis] = -strides[axis];
    }
    return {layout.shape(), strides, offset};
}

/// `wanted`, with its -1 worked out so that it has as many elements as `shape`.
inline Shape resolve_reshape(const Shape& shape, const Shape& wanted, const char* operation = "reshape") {
    Shape result = wanted;
    Index* unknown = nullptr;
    for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
        if (wanted[axis] != -1)
            continue;
        if (unknown != nullptr)
            fail<ShapeError>(operation, ": at most one extent may be -1, but the shape asked for is ", wanted);
        unknown = &result[axis];
        *unknown = 1;
    }
    check_shape(operation, result);
    const Index known = element_count(result);
    if (unknown != nullptr && known != 0)
        *unknown = element_count(shape) / known;
    if (element_count(result) != element_count(shape) || (unknown != nullptr && known == 0))
        fail<ShapeError>(operation, ": cannot reshape ", shape, " to ", wanted);
    return result;
}

/// Gives a source a new shape: by its strides if they can say that, and otherwise through a node that copies it.
inline void reshape_source(Source& source, const Shape& shape) {
    if (const std::optional<Local<Layout>> layout = source.layout.reshaped(shape)) {
        source.layout = *layout;
    } else {
        source = make_copy_node("reshape", source);
        source.layout = Layout(shape);
    }
}

template <class E>
auto reshape_lazily(const E& x, const Shape& shape) {
    Lazy<formula_t<E>, loose_backend_t<E>, true> result(Parts::formula(x), shape, x);
    for (Source& source : Parts::sources(result)) {
        source.layout = source.layout.broadcast(x.shape());
        reshape_source(source, shape);
    }
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Axis `i` of the result is axis `axes[i]` of `x`. Throws ShapeError unless they name each axis once.
template <Expression E>
[[nodiscard]] auto transpose(E&& x, const Shape& axes) {
    return detail::reindex(std::forward<E>(x),
                           [&](const detail::Layout& layout) { return detail::transpose_layout(layout, axes); });
}

/// Reverses the order of the axes.
template <Expression E>
[[nodiscard]] auto transpose(E&& x) {
    const Shape axes = detail::reversed_axes(x.shape());
    return transpose(std::forward<E>(x), axes);
}

/// Reverses the elements along one axis or several.
template <Expression E>
[[nodiscard]] auto flip(E&& x, const Shape& axes) {
    return detail::reindex(std::forward<E>(x),
                           [&](const detail::Layout& layout) { return detail::flip_layout(layout, axes); });
}

/// Reverses the elements along every axis.
template <Expression E>
[[nodiscard]] auto flip(E&& x) {
    const Shape axes = detail::reversed_axes(x.shape());
    return flip(std::forward<E>(x), axes);
}

/// Repeats `x` to fill a shape, without copying it. The result is read-only.
template <Expression E>
[[nodiscard]] auto broadcast_to(E&& x, const Shape& shape) {
    detail::check_shape("broadcast_to", shape);
    detail::check_broadcast("broadcast_to", x.shape(), shape);
    return detail::reindex<true>(std::forward<E>(x),
                                 [&](const detail::Layout& layout) { return layout.broadcast(shape); });
}

/// The elements in row-major order under another shape, in which one extent may be -1. A tensor gives a view. Anything
/// else gives a lazy expression, which costs a temporary only for an operand whose strides cannot take the shape.
template <Expression E>
[[nodiscard]] auto reshape(E&& x, const Shape& shape) {
    const Shape resolved = detail::resolve_reshape(x.shape(), shape);
    if constexpr (detail::IsTensor<E>) {
        return detail::reindex(std::forward<E>(x), [&](const detail::Layout&) { return detail::Layout(resolved); });
    } else {
        return detail::reshape_lazily(x, resolved);
    }
}

/// The elements in row-major order, as a vector: `reshape(x, -1)`.
template <Expression E>
[[nodiscard]] auto ravel(E&& x) {
    return weft::reshape(std::forward<E>(x), -1);
}

} // namespace WEFT_ABI
} // namespace weft

#pragma once

// Adds, drops and moves axes. A tensor or a view gives a view, and a lazy expression stays lazy.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/ops/rearrange.hpp>

#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

inline bool names_axis(const Shape& positions, std::size_t axis) {
    bool named = false;
    for (const Index position : positions)
        named = named || position == static_cast<Index>(axis);
    return named;
}

/// The first position along the given axes, which disappear.
WEFT_PLANNING inline Layout drop_axes(const Layout& layout, const Shape& positions) {
    Shape shape;
    Shape strides;
    for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
        if (!names_axis(positions, axis)) {
            shape.push_back(layout.shape()[axis]);
            strides.push_back(layout.strides()[axis]);
        }
    }
    return {shape, strides, layout.offset()};
}

WEFT_PLANNING inline Layout squeeze_layout(const Layout& layout, const Shape& axes) {
    const Shape positions = normalize_axes("squeeze", axes, layout.shape());
    for (const Index axis : positions) {
        if (layout.shape()[static_cast<std::size_t>(axis)] != 1)
            fail<ShapeError>("squeeze: axis ", axis, " of shape ", layout.shape(), " does not have extent 1");
    }
    return drop_axes(layout, positions);
}

/// Where `axes` lie in a shape that has gained that many.
WEFT_PLANNING inline Shape new_axis_positions(const char* operation, const Shape& axes, const Shape& shape) {
    const Index rank = static_cast<Index>(shape.size() + axes.size());
    if (rank > Index{max_rank})
        fail<ShapeError>(operation, ": a tensor has at most ", max_rank, " axes, but shape ", shape, " would get ",
                         rank);
    Shape grown = shape;
    for (const Index axis : axes) {
        if (axis < -rank || axis >= rank)
            fail<ShapeError>(operation, ": axis ", axis, " is out of range for a result of rank ", rank);
        grown.push_back(1);
    }
    return normalize_axes(operation, axes, grown);
}

/// New axes of extent 1 at the given positions of the result.
WEFT_PLANNING inline Layout insert_axes(const Layout& layout, const Shape& positions) {
    Shape shape;
    Shape strides;
    for (std::size_t old_axis = 0; shape.size() < layout.shape().size() + positions.size();) {
        const bool is_new = names_axis(positions, shape.size());
        shape.push_back(is_new ? 1 : layout.shape()[old_axis]);
        strides.push_back(is_new ? 0 : layout.strides()[old_axis++]);
    }
    return {shape, strides, layout.offset()};
}

/// The order for `transpose` that takes each axis of `from` to its place in `to`.
WEFT_PLANNING inline Shape moved_order(const char* operation, const Shape& shape, const Shape& from, const Shape& to) {
    if (from.size() != to.size())
        fail<ShapeError>(operation, ": the source ", from, " and the destination ", to, " differ in length");
    const Shape sources = normalize_axes(operation, from, shape);
    const Shape places = normalize_axes(operation, to, shape);
    Shape order = shape;
    for (std::size_t i = 0; i < places.size(); ++i)
        order[static_cast<std::size_t>(places[i])] = sources[i];
    for (std::size_t place = 0, axis = 0; place < shape.size(); ++place) {
        if (names_axis(places, place))
            continue;
        while (names_axis(sources, axis))
            ++axis;
        order[place] = static_cast<Index>(axis++);
    }
    return order;
}

WEFT_PLANNING inline Layout diagonal_layout(const Layout& layout, Index offset, const Shape& axes,
                                            const char* operation = "diagonal") {
    if (layout.shape().size() < 2)
        fail<ShapeError>(operation, ": needs at least 2 axes, but the shape is ", layout.shape());
    const Shape positions = normalize_axes(operation, axes, layout.shape());
    // The diagonal starts some way along one axis, and at the start of the other.
    const std::size_t shifted = static_cast<std::size_t>(positions[offset < 0 ? 0 : 1]);
    const std::size_t other = static_cast<std::size_t>(positions[offset < 0 ? 1 : 0]);
    const Index extent = layout.shape()[shifted];
    const Index start = offset <= -extent || offset >= extent ? extent : offset < 0 ? -offset : offset;
    const Layout rest = drop_axes(layout, positions);
    Shape shape = rest.shape();
    Shape strides = rest.strides();
    shape.push_back(extent - start < layout.shape()[other] ? extent - start : layout.shape()[other]);
    strides.push_back(layout.strides()[shifted] + layout.strides()[other]);
    return {shape, strides, layout.offset() + start * layout.strides()[shifted]};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Drops one axis or several. Throws ShapeError unless each has extent 1.
template <Expression E>
[[nodiscard]] auto squeeze(E&& x, const Shape& axes) {
    return detail::reindex(std::forward<E>(x),
                           [&](const detail::Layout& layout) { return detail::squeeze_layout(layout, axes); });
}

/// Drops every axis of extent 1.
template <Expression E>
[[nodiscard]] auto squeeze(E&& x) {
    Shape axes;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
        if (x.shape()[axis] == 1)
            axes.push_back(static_cast<detail::Index>(axis));
    }
    return weft::squeeze(std::forward<E>(x), axes);
}

/// Adds one axis of extent 1 or several, at the given positions of the result.
template <Expression E>
[[nodiscard]] auto expand_dims(E&& x, const Shape& axes) {
    const Shape positions = detail::new_axis_positions("expand_dims", axes, x.shape());
    return detail::reindex(std::forward<E>(x),
                           [&](const detail::Layout& layout) { return detail::insert_axes(layout, positions); });
}

/// Moves one axis or several to new positions. The others keep their order.
template <Expression E>
[[nodiscard]] auto moveaxis(E&& x, const Shape& source, const Shape& destination) {
    const Shape order = detail::moved_order("moveaxis", x.shape(), source, destination);
    return weft::transpose(std::forward<E>(x), order);
}

/// Exchanges two axes.
template <Expression E, detail::Integer A1, detail::Integer A2>
[[nodiscard]] auto swapaxes(E&& x, A1 axis1, A2 axis2) {
    Shape order = detail::moved_order("swapaxes", x.shape(), {}, {});
    std::swap(order[detail::normalize_axis("swapaxes", detail::to_index(axis1), x.shape())],
              order[detail::normalize_axis("swapaxes", detail::to_index(axis2), x.shape())]);
    return weft::transpose(std::forward<E>(x), order);
}

/// The elements at `i` on `axis1` and `i + offset` on `axis2`, as a last axis that replaces those two.
template <Expression E, detail::Integer K = int, detail::Integer A1 = int, detail::Integer A2 = int>
[[nodiscard]] auto diagonal(E&& x, K offset = 0, A1 axis1 = 0, A2 axis2 = 1) {
    return detail::reindex(std::forward<E>(x), [&](const detail::Layout& layout) {
        return detail::diagonal_layout(layout, detail::to_index(offset), {axis1, axis2});
    });
}

} // namespace WEFT_ABI
} // namespace weft

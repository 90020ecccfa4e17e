#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/map/assemble.hpp>
#include <weft/ops/rearrange.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The shift along each axis of a shape, from 0 to less than its extent.
WEFT_PLANNING inline Shape total_shifts(const Shape& shape, const Shape& shifts, const Shape& axes) {
    if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1)
        fail<ShapeError>("roll: the shifts ", shifts, " do not pair with the axes ", axes);
    Shape totals;
    while (totals.size() < shape.size())
        totals.push_back(0);
    for (std::size_t i = 0; i < (axes.size() == 1 ? shifts : axes).size(); ++i) {
        const std::size_t axis = normalize_axis("roll", axes[axes.size() == 1 ? 0 : i], shape);
        if (shape[axis] > 0)
            totals[axis] = (totals[axis] + floor_mod(shifts[shifts.size() == 1 ? 0 : i], shape[axis])) % shape[axis];
    }
    return totals;
}

/// Each shifted axis has a part that moves up and a part that wraps round, and each choice of parts is a box.
WEFT_PLANNING inline Assembly roll_boxes(const Piece& piece, const Shape& shifts, const Shape& axes) {
    const Shape totals = total_shifts(piece.shape, shifts, axes);
    Assembly assembly;
    for (unsigned wrapping = 0; wrapping < 1U << totals.size(); ++wrapping) {
        const auto part = [&](Layout layout, bool is_result) {
            for (std::size_t axis = 0; axis < totals.size(); ++axis) {
                const Index shift = totals[axis];
                const Index rest = piece.shape[axis] - shift;
                layout = ((wrapping >> axis) & 1U) != 0 ? narrow_axis(layout, axis, is_result ? 0 : rest, shift)
                                                        : narrow_axis(layout, axis, is_result ? shift : 0, rest);
            }
            return layout;
        };
        assembly.write(part(Layout(piece.shape), true), piece,
                       [&](const Layout& layout) { return part(layout, false); });
    }
    return assembly;
}

/// Rolls `x`, and gives the result any shape of its size.
template <class E>
auto roll_into(const Shape& shape, const E& x, const Shape& shifts, const Shape& axes) {
    using T = value_type_t<E>;
    using B = backend_t<E>;
    return promoted_like<E>(
        roll_boxes(make_piece<T, B>(precise(x), x.shape()), shifts, axes).template finish<T, B>("roll", shape));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Shifts the elements along one axis or several; those that leave at the end come back at the start. There is one
/// shift for each axis or one for all, and shifts along the same axis add up.
template <Expression E>
[[nodiscard]] auto roll(const E& x, const Shape& shift, const Shape& axes) {
    return detail::roll_into(x.shape(), x, shift, axes);
}

/// Shifts the elements in row-major order, and keeps the shape.
template <Expression E>
[[nodiscard]] auto roll(const E& x, const Shape& shift) {
    return detail::roll_into(x.shape(), weft::ravel(x), shift, 0);
}

} // namespace WEFT_ABI
} // namespace weft

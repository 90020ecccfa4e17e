#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/join.hpp>
#include <weft/ops/slice.hpp>

#include <cstddef>
#include <tuple>

namespace weft {
inline namespace WEFT_ABI {

/// The cross products of the vectors of length 3 along an axis of `a`, `b` and the result. The other axes broadcast,
/// and the types promote as in `a * b`. It is lazy. Throws ShapeError for another length.
template <Expression A, Expression C, detail::Integer Axis = int>
[[nodiscard]] auto cross(const A& a, const C& b, Axis axis = -1) {
    const auto other_axes = [&](const Shape& shape) {
        const std::size_t along = detail::normalize_axis("cross", detail::to_index(axis), shape);
        if (shape[along] != 3)
            detail::fail<ShapeError>("cross: takes vectors of length 3, but axis ", along, " of shape ", shape, " has ",
                                     shape[along]);
        return detail::drop_axes(detail::Layout(shape), {along}).shape();
    };
    detail::broadcast_shapes("cross", other_axes(a.shape()), other_axes(b.shape()));
    const auto term = [&](int i, int j) {
        return weft::slice(weft::moveaxis(a, axis, 0), i) * weft::slice(weft::moveaxis(b, axis, 0), j);
    };
    return weft::stack(std::tuple(term(1, 2) - term(2, 1), term(2, 0) - term(0, 2), term(0, 1) - term(1, 0)), axis);
}

} // namespace WEFT_ABI
} // namespace weft

#pragma once

// Simplifies the loop nest over operands that share a shape. Both backends start from its result.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>

#include <cstddef>
#include <cstdlib>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The strides of `layout` once it is broadcast to `rank` axes, with 0 for every unit axis.
WEFT_PLANNING inline Shape loop_strides(const Layout& layout, std::size_t rank) {
    Shape strides;
    for (std::size_t axis = 0; axis < rank; ++axis)
        strides.push_back(layout.broadcast_stride(axis, rank));
    return strides;
}

/// Reorders the axes from `first` on, so that the innermost is the one along which `strides.back()` moves least.
WEFT_PLANNING inline void order_axes(Shape& shape, const List<Shape>& strides, std::size_t first) {
    const Shape& lead = strides.back();
    for (std::size_t next = first + 1; next < shape.size(); ++next) {
        for (std::size_t axis = next; axis > first && local::abs(lead[axis - 1]) < local::abs(lead[axis]); --axis) {
            std::swap(shape[axis - 1], shape[axis]);
            for (Shape& operand : strides)
                std::swap(operand[axis - 1], operand[axis]);
        }
    }
}

/// Drops unit axes from `first` on, and merges neighbours that every operand crosses evenly. At least one remains.
WEFT_PLANNING inline void merge_axes(Shape& shape, const List<Shape>& strides, std::size_t first) {
    Shape kept; // for each remaining axis, the old axis that gives its strides
    Shape extents;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (axis >= first && shape[axis] == 1)
            continue;
        bool merges = kept.size() > first;
        for (const Shape& operand : strides)
            merges = merges && operand[static_cast<std::size_t>(kept.back())] == operand[axis] * shape[axis];
        if (merges) {
            extents[extents.size() - 1] *= shape[axis];
            kept[kept.size() - 1] = static_cast<Index>(axis);
        } else {
            extents.push_back(shape[axis]);
            kept.push_back(static_cast<Index>(axis));
        }
    }
    for (Shape& operand : strides) {
        Shape remaining;
        for (const Index axis : kept)
            remaining.push_back(operand[static_cast<std::size_t>(axis)]);
        operand = kept.empty() ? Shape{1} : remaining;
    }
    shape = kept.empty() ? Shape{1} : extents;
}

/// The fewest axes from `first` on, in the order that suits the last operand, which is the target.
inline void simplify_axes(Shape& shape, const List<Shape>& strides, std::size_t first = 0) {
    order_axes(shape, strides, first);
    merge_axes(shape, strides, first);
}

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/ops/reducing.hpp>

#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Shortens each of `axes` to the places that its window can take, and appends an axis that runs along the window.
WEFT_PLANNING inline Layout sliding_layout(const char* operation, const Layout& layout, const Shape& window,
                                           const Shape& axes) {
    if (window.size() != axes.size())
        fail<ShapeError>(operation, ": the window ", window, " needs one extent for each of the axes ", axes);
    if (layout.shape().size() + window.size() > max_rank)
        fail<ShapeError>(operation, ": a tensor has at most ", max_rank, " axes, but shape ", layout.shape(),
                         " would gain ", window.size());
    Shape shape = layout.shape();
    Shape strides = layout.strides();
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::size_t axis = normalize_axis(operation, axes[i], layout.shape());
        if (window[i] < 0 || window[i] > shape[axis])
            fail<ShapeError>(operation, ": a window of ", window[i], " does not fit axis ", axis, " of shape ",
                             layout.shape());
        shape[axis] -= window[i] - 1;
        shape.push_back(window[i]);
        strides.push_back(strides[axis]);
    }
    check_shape(operation, shape);
    return {shape, strides, layout.offset()};
}

/// Every `step`-th window of one axis.
inline Layout frame_layout(const char* operation, const Layout& layout, std::size_t axis, Index length, Index step) {
    const Layout all = sliding_layout(operation, layout, {length}, {axis});
    const Index count = (all.shape()[axis] - 1) / step + 1;
    return narrow_axis(all, axis, 0, count, count == 1 ? 1 : step);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// NumPy's `sliding_window_view`: every window of `x`, without a copy. `window` has an extent for each of `axes`, by
/// default all, and those extents become the last axes. A tensor or a view gives a read-only view, and a lazy
/// expression stays lazy. Throws ShapeError if a window is longer than its axis.
template <Expression E>
[[nodiscard]] auto sliding_window(E&& x, const Shape& window, const detail::Axes& axes = _) {
    const Shape along = axes.listed(x.shape());
    return detail::reindex<true>(std::forward<E>(x), [&](const detail::Layout& layout) {
        return detail::sliding_layout("sliding_window", layout, window, along);
    });
}

} // namespace WEFT_ABI
} // namespace weft

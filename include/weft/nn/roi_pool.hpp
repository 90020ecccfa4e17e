#pragma once

// Pools regions of images to one size, from the maxima of whole pixels.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/lambdas.hpp>
#include <weft/nn/options.hpp>
#include <weft/nn/regions.hpp>
#include <weft/ops/rounding.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/sign.hpp>

namespace weft::nn {
inline namespace WEFT_ISA {

struct RoiPoolOptions {
    WindowSize output_size = 1;
    double spatial_scale = 1; ///< from the coordinates of the boxes to pixels
    Layout layout = Layout::nhwc;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The pixels of each bin along one axis. A small bin repeats its last.
template <class T, class B>
RegionTaps<T, B> pooled_taps(const RegionAxis<T, B>& axis, double scale) {
    // The pixel at which a bin starts, or with the next bin's number and a sign of -1, the one after its last.
    const auto bound = [](auto start, auto end, auto number, auto bins, auto sign, auto extent) {
        const auto nearest = [](auto value) { return trunc(value) + trunc(2 * (value - trunc(value))); };
        const auto bin = maximum(nearest(end) - nearest(start) + 1, 1) / bins;
        return fmin(fmax(sign * floor(sign * number * bin) + nearest(start), 0), extent);
    };
    const auto bounds = [&](T next, T sign) -> Tensor<T, B> {
        return map(bound, axis.start * scale, axis.end * scale, slice(arange<T>(axis.bins), _, newaxis) + next,
                   static_cast<T>(axis.bins), sign, static_cast<T>(axis.extent));
    };
    const Tensor<T, B> first = bounds(0, 1);
    const Tensor<T, B> count = bounds(1, -1) - first;
    const Shape shape{first.shape()[0], axis.bins, most_taps(count, axis.extent)};
    check_taps("roi_pool", shape);
    return {first + minimum(arange<T>(shape[2]), count - 1), cast<T>(broadcast_to(count, shape) > 0)};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// An image of `output_size` for each row (item, x1, y1, x2, y2) of `boxes`, whose pixels are the maxima of bins of
/// that item of `x`. The corners are rounded to pixels, and both are inside. A bin without pixels is 0. It is evaluated
/// eagerly, and waits for a device. Throws ShapeError for other shapes, and ValueError for an option out of range.
template <Expression E, Expression R>
[[nodiscard]] Tensor<detail::fraction_t<detail::element_t<E>>, detail::common_backend_t<E, R>>
roi_pool(const E& x, const R& boxes, const RoiPoolOptions& options = {}) {
    return detail::make_regions<detail::fraction_t<detail::element_t<E>>, detail::common_backend_t<E, R>>(
        "roi_pool", x, boxes, options.output_size, options.layout, 0,
        [&](const auto& images, const auto& items, const auto& down, const auto& across, const auto& result) {
            detail::reduce_regions("roi_pool", images, items, detail::pooled_taps(down, options.spatial_scale),
                                   detail::pooled_taps(across, options.spatial_scale), true, result);
        });
}

} // namespace WEFT_ABI
} // namespace weft::nn

#pragma once

// Resizes regions of images to one size, with one sample for each pixel.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/lambdas.hpp>
#include <weft/nn/options.hpp>
#include <weft/nn/regions.hpp>
#include <weft/ops/rounding.hpp>
#include <weft/ops/selection.hpp>

#include <cstdint>

namespace weft::nn {
inline namespace WEFT_ISA {

struct CropOptions {
    WindowSize output_size = 1;
    bool nearest = false;  ///< takes the nearest pixel, in place of a bilinear sample
    double fill_value = 0; ///< of a sample outside the image
    Layout layout = Layout::nhwc;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The one or two pixels of each sample along one axis. The first has no weight only if the sample is outside.
template <class T, class B>
RegionTaps<T, B> cropped_taps(const RegionAxis<T, B>& axis, bool nearest) {
    check_taps("crop_and_resize", {axis.start.size(), axis.bins, 2});
    const T last = static_cast<T>(axis.extent - 1);
    // Both ends are exact, so a box that ends at the edge of the image has no sample beyond it.
    const auto locate = [](auto start, auto end, auto number, auto steps) {
        return where(steps == 0, (start + end) * 0.5,
                     where(number == steps, end, start + number * ((end - start) / steps)));
    };
    const auto weight = [](auto position, auto number, auto limit, auto blends) {
        const auto fraction = (position - floor(position)) * blends;
        return where((position >= 0) & (position <= limit), where(number == 0, 1 - fraction, fraction), 0);
    };
    const Tensor<T, B> positions = map(locate, axis.start * last, axis.end * last,
                                       slice(arange<T>(axis.bins), _, newaxis), static_cast<T>(axis.bins - 1));
    const auto tap = arange<T>(nearest ? 1 : 2);
    return {floor(positions + (nearest ? 0.5 : 0.0)) + tap, map(weight, positions, tap, last, nearest ? T{0} : T{1})};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// An image of `output_size` for each row (item, x1, y1, x2, y2) of `boxes`, whose corner pixels are samples of that
/// item of `x` at the box's corners. The coordinates 0 and 1 are the centres of its first and last pixels, and a box
/// whose corners are exchanged is flipped. It is evaluated eagerly. Throws ShapeError for other shapes, and ValueError
/// for an option out of range.
template <Expression E, Expression R>
[[nodiscard]] Tensor<detail::fraction_t<detail::element_t<E>>, detail::common_backend_t<E, R>>
crop_and_resize(const E& x, const R& boxes, const CropOptions& options = {}) {
    using B = detail::common_backend_t<E, R>;
    using T = detail::fraction_t<detail::element_t<E>>;
    return detail::make_regions<T, B>(
        "crop_and_resize", x, boxes, options.output_size, options.layout, options.fill_value,
        [&](const auto& images, const auto& items, const auto& down, const auto& across, View<T, B> result) {
            const detail::RegionTaps<T, B> rows = detail::cropped_taps(down, options.nearest);
            const detail::RegionTaps<T, B> columns = detail::cropped_taps(across, options.nearest);
            detail::reduce_regions("crop_and_resize", images, items, rows, columns, false, result);
            if (options.fill_value == 0)
                return;
            const View<const T, B> item = expand_dims(items, {1, 2, 3});
            const Tensor<bool, B> is_inside = (item > -1) & (item < static_cast<double>(images.shape()[0])) &
                                              (slice(rows.weights, _, _, 0, newaxis, newaxis) != 0) &
                                              (slice(columns.weights, _, newaxis, _, 0, newaxis) != 0);
            result = where(is_inside, result, options.fill_value);
        });
}

} // namespace WEFT_ABI
} // namespace weft::nn

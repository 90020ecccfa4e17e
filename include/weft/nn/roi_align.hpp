#pragma once

// Pools regions of images to one size, from bilinear samples.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/lambdas.hpp>
#include <weft/nn/options.hpp>
#include <weft/nn/regions.hpp>
#include <weft/ops/rounding.hpp>
#include <weft/ops/selection.hpp>

#include <cstdint>

namespace weft::nn {
inline namespace WEFT_ISA {

struct RoiAlignOptions {
    WindowSize output_size = 1;
    double spatial_scale = 1; ///< from the coordinates of the boxes to pixels
    /// Samples along each side of a bin. With 0 or less there is about one for each pixel, which waits for a device.
    std::int64_t sampling_ratio = 0;
    /// Puts the centres of pixels at half coordinates, and lets a box be smaller than a pixel.
    bool aligned = false;
    Layout layout = Layout::nhwc;
    /// ONNX's mode "max": the greatest of the four weighted pixels of all the samples of a bin, in place of their mean.
    bool max_mode = false;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The two pixels of each sample along one axis.
template <class T, class B>
RegionTaps<T, B> aligned_taps(const RegionAxis<T, B>& axis, const nn::RoiAlignOptions& options) {
    const Index ratio = options.sampling_ratio;
    const auto edge = [&](const View<const T, B>& side) {
        return side * options.spatial_scale - (options.aligned ? 0.5 : 0.0);
    };
    const Tensor<T, B> bin = maximum(edge(axis.end) - edge(axis.start), options.aligned ? lowest_v<T> : 1) / axis.bins;
    const Tensor<T, B> samples = where(ratio > 0, static_cast<T>(ratio), fmax(ceil(bin), 0));
    // Such samples are over half a pixel apart, so however large a bin is, only so many are near the image.
    const Index most = ratio > 0 ? ratio : most_taps(samples, 2 * axis.extent + 8);
    check_taps("roi_align", {bin.size(), axis.bins, most, 2});

    // Those that a large bin has well before the image are skipped, and a small bin repeats its last.
    const auto locate = [](auto first, auto size, auto count, auto sample, auto room) {
        const auto skipped = fmax(fmin(floor((-1 - first) / size * count) - 2, count - room), 0);
        return first + (minimum(sample + skipped, count - 1) + 0.5) * size / count;
    };
    const auto weight = [](auto position, auto number, auto count, auto last, auto averages) {
        const auto inside = clip(position, 0, last);
        const auto fraction = inside - floor(inside);
        const auto is_read = (position >= -1) & (position <= last + 1) & (cast<T>(number >> 1) * averages < count);
        return where(is_read, where((number & 1) == 0, 1 - fraction, fraction) / maximum(count * averages, 1), 0);
    };
    const auto tap = arange<std::int32_t>(2 * most);
    const T last = static_cast<T>(axis.extent - 1);
    const Tensor<T, B> positions = map(locate, edge(axis.start) + slice(arange<T>(axis.bins), _, newaxis) * bin, bin,
                                       samples, cast<T>(tap >> 1), static_cast<T>(most));
    return {minimum(floor(maximum(positions, 0)) + cast<T>(tap & 1), last),
            map(weight, positions, tap, samples, last, options.max_mode ? T{0} : T{1})};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// An image of `output_size` for each row (item, x1, y1, x2, y2) of `boxes`, whose pixels are the means of samples of
/// that item of `x`. Samples more than a pixel outside it are 0, as are those of an item that is not there. It is
/// evaluated eagerly. Throws ShapeError for other shapes, and ValueError for an option out of range.
template <Expression E, Expression R>
[[nodiscard]] Tensor<detail::fraction_t<detail::element_t<E>>, detail::common_backend_t<E, R>>
roi_align(const E& x, const R& boxes, const RoiAlignOptions& options = {}) {
    if (options.sampling_ratio > 32767)
        detail::fail<ValueError>("roi_align: the sampling ratio must be at most 32767, but is ",
                                 options.sampling_ratio);
    return detail::make_regions<detail::fraction_t<detail::element_t<E>>, detail::common_backend_t<E, R>>(
        "roi_align", x, boxes, options.output_size, options.layout, 0,
        [&](const auto& images, const auto& items, const auto& down, const auto& across, const auto& result) {
            detail::reduce_regions("roi_align", images, items, detail::aligned_taps(down, options),
                                   detail::aligned_taps(across, options), options.max_mode, result);
        });
}

} // namespace WEFT_ABI
} // namespace weft::nn

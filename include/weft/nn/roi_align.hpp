#pragma once

// Pools regions of images to one size, from bilinear samples.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/conv_shapes.hpp>
#include <weft/nn/options.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/extrema.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/rounding.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/take.hpp>

#include <concepts>
#include <cstdint>
#include <tuple>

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
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The two pixels of each sample along one axis, as (boxes, bins, 2 * samples).
template <class T, class B>
struct RoiTaps {
    /// The offset of a tap that reads 0, and is out of range even in a sum with others.
    static constexpr Index nowhere = -(Index{1} << 60U);

    Tensor<Index, B> offsets;
    Tensor<T, B> weights;

    /// The boxes have their start in one column, and their end two further on.
    RoiTaps(const Tensor<T, B>& boxes, Index column, Index bins, Index extent, Index stride,
            const nn::RoiAlignOptions& options) {
        const auto edge = [&](Index number) {
            return slice(boxes, _, number, newaxis, newaxis) * options.spatial_scale - (options.aligned ? 0.5 : 0.0);
        };
        const double least = options.aligned ? lowest_v<double> : 1;
        const Index ratio = options.sampling_ratio;
        Tensor<T, B> start;
        Tensor<T, B> bin;
        Tensor<T, B> samples;
        const auto size = maximum(edge(column + 2) - edge(column), least) / bins;
        assign(std::tie(start, bin, samples), edge(column), size, maximum(ceil(size * (ratio > 0 ? 0 : 1)), ratio));
        const Index most = ratio > 0 ? ratio : static_cast<Index>(item(max(fmin(fmax(samples, 1), 1e9))));
        check_shape("roi_align", {boxes.shape()[0], bins, most, 2});

        const auto tap = arange<std::int32_t>(2 * most);
        const auto sample = cast<T>(tap >> 1);
        const auto at = start + slice(arange<T>(bins), _, newaxis) * bin + (sample + 0.5) * bin / samples;
        const auto weight = [](auto position, auto number, auto count, auto last) {
            const auto inside = clip(position, 0, last);
            const auto fraction = inside - floor(inside);
            const auto is_read = (position >= -1) & (position <= last + 1) & (cast<T>(number >> 1) < count);
            return where(is_read, where((number & 1) == 0, 1 - fraction, fraction) / count, 0);
        };
        const auto offset = [](auto position, auto number, auto share, auto last, auto step) {
            const auto pixel = minimum(cast<Index>(clip(position, 0, last)) + (number & 1), last);
            return where(share == 0, nowhere, pixel * step);
        };
        const Tensor<T, B> positions = at;
        weights = map(weight, positions, tap, samples, extent - 1);
        offsets = map(offset, positions, tap, weights, extent - 1, stride);
    }
};

/// `images` are (N, H, W, C), and the result (boxes, rows, columns, C).
template <class P, class T, class B>
void align_regions(const View<const P, B>& images, const Tensor<T, B>& boxes, const nn::RoiAlignOptions& options,
                   View<T, B> result) {
    const Shape& shape = images.shape();
    const RoiTaps<T, B> down(boxes, 2, options.output_size.height, shape[1], shape[2], options);
    const RoiTaps<T, B> across(boxes, 1, options.output_size.width, shape[2], 1, options);
    const auto item = cast<Index>(slice(boxes, _, 0));
    const Tensor<Index, B> firsts =
        where((item >= 0) & (item < shape[0]), item * (shape[1] * shape[2]), RoiTaps<T, B>::nowhere);
    const auto pixels = reshape(images, {shape[0] * shape[1] * shape[2], shape[3]});

    // A few boxes at a time keep what is gathered in the cache, or on a device within bounds.
    const Shape gathered{down.offsets.size() / firsts.size(), across.offsets.size() / firsts.size(), shape[3]};
    check_shape("roi_align", gathered);
    const Index step = divide_up(Index{1} << (std::same_as<B, Cpu> ? 17U : 24U), element_count(gathered));
    for (Index first = 0; first < firsts.size(); first += step) {
        const Subscript some = range(first, first + step);
        // The axes are the boxes, the rows and columns of bins, and the rows and columns of taps.
        const auto rows = [&](const auto& taps) { return slice(taps, some, _, newaxis, _, newaxis); };
        const auto columns = [&](const auto& taps) { return slice(taps, some, newaxis, _, newaxis, _); };
        const auto positions =
            expand_dims(slice(firsts, some), {1, 2, 3, 4}) + rows(down.offsets) + columns(across.offsets);
        const auto weights = expand_dims(rows(down.weights) * columns(across.weights), -1);
        slice(result, some) = sum(take(pixels, positions, 0, {IndexMode::fill}) * weights, {3, 4});
    }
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
    using B = detail::common_backend_t<E, R>;
    using T = detail::fraction_t<detail::element_t<E>>;
    detail::check_batch_rank("roi_align", x.shape(), 2);
    detail::check_option_range("roi_align", "the output size", options.output_size.shape(), 1);
    if (options.sampling_ratio > 32767)
        detail::fail<ValueError>("roi_align: the sampling ratio must be at most 32767, but is ",
                                 options.sampling_ratio);
    if (boxes.rank() != 2 || boxes.shape()[1] != 5)
        detail::fail<ShapeError>("roi_align: the boxes must be (count, 5), but their shape is ", boxes.shape());
    const auto [rows, columns] = options.output_size;
    const std::int64_t count = boxes.shape()[0];
    Tensor<T, B> result = zeros<T, B>(options.layout == Layout::nchw ? Shape{count, x.shape()[1], rows, columns}
                                                                     : Shape{count, rows, columns, x.shape()[3]});
    if (result.size() != 0 && x.size() != 0) {
        const detail::Source images = detail::contiguous_on<B>(detail::to_nhwc(x, options.layout));
        detail::align_regions<detail::element_t<E>, T, B>(
            detail::Access::make<View<const detail::element_t<E>, B>>(images), cast<T>(boxes), options,
            detail::to_nhwc(result, options.layout));
    }
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::nn

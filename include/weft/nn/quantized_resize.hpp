#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/image/resize.hpp>
#include <weft/nn/conv_shapes.hpp>
#include <weft/nn/options.hpp>
#include <weft/nn/rescaling.hpp>
#include <weft/ops/rearrange.hpp>

#include <cstddef>

namespace weft::nn {
inline namespace WEFT_ISA {

struct QuantizedResizeOptions {
    image::Interpolation interpolation = image::Interpolation::bilinear;
    image::Sampling sampling = image::Sampling::half_pixel;
    Layout layout = Layout::nhwc;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Resizes a batch of images of 8 or 16 bits to `{height, width}`, as `image::resize` does their real values, and
/// rounds by `output.rounding`. Throws as that and `quantize` do.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_resize(const E& x, const Shape& size, const Quantization& input,
                                    const Quantization& output, const QuantizedResizeOptions& options = {}) {
    using T = detail::canonical_t<detail::element_t<E>>;
    using B = backend_t<E>;
    using Axis = detail::ResizedAxis;
    constexpr const char* name = "quantized_resize";
    const detail::Rescaling<T> rescaling(name, input, output);
    detail::check_batch_rank(name, x.shape(), 2);
    if (size.size() != 2)
        detail::fail<ShapeError>(name, ": the size must be {height, width}, not ", size);
    // The batch is one image, whose channels are those of all the items.
    const auto batch = transpose(detail::to_nhwc(x, options.layout), {1, 2, 0, 3});
    const Shape& extents = batch.shape();
    const auto pixels = reshape(batch, {extents[0], extents[1], extents[2] * extents[3]});
    const Shape shape = detail::with_chosen_size(name, pixels.shape(), size);
    const auto resample = [&](const auto& recipe, const auto& values) {
        const image::ResizeOptions resize{options.interpolation, options.sampling};
        return detail::resample<B>(name, recipe, detail::as_stored_source<B>(values), shape,
                                   detail::filling_border(name, resize.border),
                                   [&](std::size_t axis) { return Axis::rule(extents[axis], shape[axis], resize); });
    };
    const float slack = detail::resize_slack(extents, shape, options.interpolation, output.rounding);
    const detail::Leaf<T, B, true> resized =
        options.interpolation == image::Interpolation::nearest && rescaling.changes_nothing()
            ? resample(detail::NearestResampling<T>{}, pixels)
            : detail::erased<B>(rescaling.finish(
                  resample(detail::FloatResampling<float>{output.rounding, slack}, rescaling.centred(pixels))));
    return detail::from_nhwc(transpose(reshape(resized, {size[0], size[1], extents[2], extents[3]}), {2, 0, 1, 3}),
                             options.layout);
}

} // namespace WEFT_ABI
} // namespace weft::nn

#pragma once

// A convolution of volumes, as one of images: each output plane is an image, whose channels are those of all the input
// planes that it reads.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/window_size.hpp>
#include <weft/expr/product/convolution.hpp>
#include <weft/nn/conv.hpp>
#include <weft/nn/conv_shapes.hpp>
#include <weft/nn/options.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/rearrange.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::nn {
inline namespace WEFT_ISA {

struct Conv3dOptions {
    WindowSize3d stride = 1;
    /// Zeros: `{front, top, left, back, bottom, right}`, `{depth, height, width}` or one number.
    Padding3d padding = 0;
    WindowSize3d dilation = 1;
    std::int64_t groups = 1;
    /// `nhwc` is (N, D, H, W, C), and `nchw` is (N, C, D, H, W).
    Layout layout = Layout::nhwc;
    /// For the height and the width.
    ConvAlgorithm algorithm = ConvAlgorithm::automatic;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

struct VolumeConvolution {
    Slide depth;
    Convolution planes;
    Index channel_axis;

    /// Makes every check that does not need the input.
    WEFT_PLANNING VolumeConvolution(const char* name, const Shape& weights, const nn::Conv3dOptions& options, DType sum)
        : channel_axis(options.layout == nn::Layout::nchw ? 1 : 4) {
        check_option_range(name, "the stride", options.stride.shape(), 1);
        check_option_range(name, "the padding", options.padding.shape(), 0);
        check_kernel(name, "(out, in / groups, kd, kh, kw)", weights, options.dilation.shape(), options.groups);
        const auto slide = [&](std::size_t axis) {
            const Shape padding = options.padding.shape();
            return Slide{weights[axis + 2], options.stride.shape()[axis], options.dilation.shape()[axis], padding[axis],
                         padding[axis + 3]};
        };
        depth = slide(0);
        planes = {{slide(1), slide(2)}, options.groups, options.algorithm};
        check_algorithm(name, planes, sum);
    }

    WEFT_PLANNING void check_input(const char* name, const Shape& input, const Shape& weights) const {
        check_batch_rank(name, input, 3);
        check_input_channels(name, input, input[channel_axis == 1 ? 1 : 4], weights, planes.groups);
        const std::size_t front = channel_axis == 1 ? 2 : 1;
        check_window_fits(name, input, input[front], depth);
        check_window_fits(name, input, input[front + 1], planes.axes[0]);
        check_window_fits(name, input, input[front + 2], planes.axes[1]);
    }
};

/// From padded volumes (N, D, H, W, C) to images (N * places, H, W, C * KD).
WEFT_PLANNING inline Source stack_planes(const char* name, Source volumes, const Slide& depth, Index places) {
    const Shape shape = volumes.shape();
    const Shape strides = volumes.layout.strides();
    const Shape windows{shape[0], places, shape[2], shape[3], shape[4], depth.taps};
    check_shape(name, windows);
    volumes.layout = {windows,
                      {strides[0], places > 1 ? strides[1] * depth.stride : 0, strides[2], strides[3], strides[4],
                       depth.taps > 1 ? strides[1] * depth.dilation : 0},
                      volumes.layout.offset()};
    reshape_source(volumes, {shape[0] * places, shape[2], shape[3], shape[4] * depth.taps});
    return volumes;
}

/// Pads the depth of some volumes with `fill`, and stacks the planes of each window along it.
template <class T, class B>
Leaf<T, B, true> stacked_planes(const char* name, const Leaf<T, B, true>& volumes, const Slide& depth,
                                std::int32_t fill) {
    const Source padded =
        depth.before + depth.after == 0
            ? as_source<B>(volumes)
            : as_source<B>(weft::pad(volumes, {{0, 0}, {depth.before, depth.after}, {0, 0}, {0, 0}, {0, 0}},
                                     {Border::constant(fill)}));
    const Source images = stack_planes(name, padded, depth, depth.places(volumes.shape()[1]));
    return {{}, images.shape(), images};
}

/// The result, as (N, OD, OH, OW, O) whatever the layout.
template <Expression X, Expression W, Expression... Bias>
auto convolve_volumes(const char* name, const X& x, const W& weights, const nn::Conv3dOptions& options,
                      const ProductExtras& extras, const Bias&... bias) {
    using B = product_backend_t<X, W>;
    using Types = product_types_t<X, W>;
    const Shape& taps = weights.shape();
    const VolumeConvolution plan(name, taps, options, dtype_of<typename Types::Sum>);
    plan.check_input(name, x.shape(), taps);

    const auto volumes = erased<B>(weft::moveaxis(x, plan.channel_axis, 4));
    const Source images = Types::operand(stacked_planes(name, volumes, plan.depth, extras.zero_points[0]));
    Source kernels = Types::operand(weights);
    reshape_source(kernels, {taps[0], taps[1] * taps[2], taps[3], taps[4]});

    const Source sums = convolve_sources<Types, B>(name, images, kernels, plan.planes, extras);
    const Shape& shape = sums.shape();
    // As a node, the bias is added before the shape changes, and so is the epilogue.
    const auto planes = erased<B>(with_bias(name, Leaf<typename Types::Sum, B, true>({}, shape, sums), bias...));
    return weft::reshape(planes, {x.shape()[0], plan.depth.places(volumes.shape()[1]), shape[1], shape[2], shape[3]});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// PyTorch's `conv3d` of a batch of volumes with weights (out, in / groups, kd, kh, kw). Types and errors are those of
/// `conv2d`.
template <Expression X, Expression W>
[[nodiscard]] auto conv3d(const X& x, const W& weights, const Conv3dOptions& options = {}) {
    return detail::from_nhwc(detail::convolve_volumes("conv3d", x, weights, options, {}), options.layout);
}

/// The same, plus a bias (out,).
template <Expression X, Expression W, Expression C>
[[nodiscard]] auto conv3d(const X& x, const W& weights, const C& bias, const Conv3dOptions& options = {}) {
    return detail::from_nhwc(detail::convolve_volumes("conv3d", x, weights, options, {}, bias), options.layout);
}

} // namespace WEFT_ABI
} // namespace weft::nn

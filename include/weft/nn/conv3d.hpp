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

    WEFT_PLANNING VolumeConvolution(const Shape& input, const Shape& weights, const nn::Conv3dOptions& options,
                                    DType sum)
        : channel_axis(options.layout == nn::Layout::nchw ? 1 : 4) {
        check_option_range("conv3d", "the stride", options.stride.shape(), 1);
        check_option_range("conv3d", "the padding", options.padding.shape(), 0);
        check_kernel("conv3d", "(out, in / groups, kd, kh, kw)", weights, options.dilation.shape(), options.groups);
        check_batch_rank("conv3d", input, 3);
        check_input_channels("conv3d", input, input[channel_axis == 1 ? 1 : 4], weights, options.groups);
        const auto slide = [&](std::size_t axis) {
            const Shape padding = options.padding.shape();
            const Slide result{weights[axis + 2], options.stride.shape()[axis], options.dilation.shape()[axis],
                               padding[axis], padding[axis + 3]};
            check_window_fits("conv3d", input, input[axis + (channel_axis == 1 ? 2 : 1)], result);
            return result;
        };
        depth = slide(0);
        planes = {{slide(1), slide(2)}, options.groups, options.algorithm};
        check_algorithm("conv3d", planes, sum);
    }

    /// From padded volumes (N, D, H, W, C) to images (N * OD, H, W, C * KD).
    [[nodiscard]] WEFT_PLANNING Source stack_planes(Source volumes, Index places) const {
        const Shape shape = volumes.shape();
        const Shape strides = volumes.layout.strides();
        const Shape windows{shape[0], places, shape[2], shape[3], shape[4], depth.taps};
        check_shape("conv3d", windows);
        volumes.layout = {windows,
                          {strides[0], places > 1 ? strides[1] * depth.stride : 0, strides[2], strides[3], strides[4],
                           depth.taps > 1 ? strides[1] * depth.dilation : 0},
                          volumes.layout.offset()};
        reshape_source(volumes, {shape[0] * places, shape[2], shape[3], shape[4] * depth.taps});
        return volumes;
    }
};

template <Expression X, Expression W, Expression... Bias>
auto convolve_volumes(const X& x, const W& weights, const nn::Conv3dOptions& options, const Bias&... bias) {
    using B = product_backend_t<X, W>;
    using Types = product_types_t<X, W>;
    using T = canonical_t<element_t<X>>;
    const VolumeConvolution plan(x.shape(), weights.shape(), options, dtype_of<typename Types::Sum>);

    const Source stored = as_source<B>(weft::moveaxis(x, plan.channel_axis, 4));
    const Leaf<T, B, true> volumes({}, stored.shape(), stored);
    const Slide& depth = plan.depth;
    const Index places = depth.places(stored.shape()[1]);
    const Source images = plan.stack_planes(
        depth.before + depth.after == 0
            ? Types::operand(volumes)
            : Types::operand(weft::pad(volumes, {{0, 0}, {depth.before, depth.after}, {0, 0}, {0, 0}, {0, 0}})),
        places);
    Source kernels = Types::operand(weights);
    const Shape& taps = weights.shape();
    reshape_source(kernels, {taps[0], taps[1] * taps[2], taps[3], taps[4]});

    const Source sums = convolve_sources<Types, B>("conv3d", images, kernels, plan.planes);
    const Shape& shape = sums.shape();
    // As a node, the bias is added before the shape changes, and so is the epilogue.
    const auto planes = erased<B>(with_bias("conv3d", Leaf<typename Types::Sum, B, true>({}, shape, sums), bias...));
    return weft::moveaxis(weft::reshape(planes, {stored.shape()[0], places, shape[1], shape[2], shape[3]}), 4,
                          plan.channel_axis);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// PyTorch's `conv3d` of a batch of volumes with weights (out, in / groups, kd, kh, kw). Types and errors are those of
/// `conv2d`.
template <Expression X, Expression W>
[[nodiscard]] auto conv3d(const X& x, const W& weights, const Conv3dOptions& options = {}) {
    return detail::convolve_volumes(x, weights, options);
}

/// The same, plus a bias (out,).
template <Expression X, Expression W, Expression C>
[[nodiscard]] auto conv3d(const X& x, const W& weights, const C& bias, const Conv3dOptions& options = {}) {
    return detail::convolve_volumes(x, weights, options, bias);
}

} // namespace WEFT_ABI
} // namespace weft::nn

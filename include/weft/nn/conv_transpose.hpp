#pragma once

// A transposed convolution. The outputs whose positions are equal modulo the stride form a phase. Each phase is a plain
// convolution with some of the taps, and the phases are then interleaved, so no inserted zero is ever multiplied.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/map/assemble.hpp>
#include <weft/expr/product/convolution.hpp>
#include <weft/nn/conv.hpp>
#include <weft/nn/conv_shapes.hpp>
#include <weft/ops/rearrange.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::nn {
inline namespace WEFT_ISA {

struct ConvTransposeOptions {
    WindowSize stride = 1;
    /// Cut from the result: `{top, left, bottom, right}`, `{height, width}` or one number.
    Padding padding = 0;
    /// Added at the bottom and on the right. It is less than the stride or the dilation.
    WindowSize output_padding = 0;
    WindowSize dilation = 1;
    std::int64_t groups = 1;
    Layout layout = Layout::nhwc;
    ConvAlgorithm algorithm = ConvAlgorithm::automatic;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// Evenly spaced positions along an axis.
struct EvenSteps {
    Index start;
    Index count;
    Index step = 1;
};

/// One phase along one axis: which outputs it writes, which inputs and taps it reads, and how those slide.
struct StridePhase {
    EvenSteps outputs;
    EvenSteps inputs;
    EvenSteps taps;
    Slide slide;
};

/// The phases that any input reaches. Input `i` and tap `k` meet at the output `i * stride + k * dilation - before`.
WEFT_PLANNING inline List<StridePhase> phases_of(const Slide& axis, Index inputs, Index outputs) {
    const Index common = local::gcd(axis.stride, axis.dilation);
    const Index period = axis.stride / common;
    List<StridePhase> phases;
    for (Index first = 0; first < local::min(axis.taps, period); ++first) {
        const Index taps = divide_up(axis.taps - first, period);
        const Index last = first + (taps - 1) * period;
        const Index start = floor_mod(first * axis.dilation - axis.before, axis.stride);
        const Index count = divide_up(outputs - start, axis.stride);
        Slide slide{taps, 1, axis.dilation / common};
        const Index begin = (start + axis.before - last * axis.dilation) / axis.stride;
        const Index end = begin + count - 1 + slide.reach();
        const Interval real{local::max<Index>(begin, 0), local::min(end, inputs)};
        slide.before = real.begin - begin;
        slide.after = end - real.end;
        if (count > 0 && real.size() > 0)
            phases.push_back({{start, count, axis.stride}, {real.begin, real.size()}, {last, taps, -period}, slide});
    }
    return phases;
}

inline Layout narrow_steps(const Layout& layout, std::size_t axis, const EvenSteps& steps) {
    return narrow_axis(layout, axis, steps.start, steps.count, steps.count > 1 ? steps.step : 1);
}

/// The part of a layout at some positions along `axis`, and at others along the next.
inline Layout narrow_plane(const Layout& layout, std::size_t axis, const EvenSteps& down, const EvenSteps& across) {
    return narrow_steps(narrow_steps(layout, axis, down), axis + 1, across);
}

/// The shape of the result with its channels last, for weights and options that have been checked.
template <class Options>
WEFT_PLANNING Shape transposed_shape(const char* name, const Shape& input, const Shape& weights,
                                     const Options& options) {
    const Shape stride = options.stride.shape();
    const Shape dilation = options.dilation.shape();
    const Shape padding = options.padding.shape();
    const Shape extra = options.output_padding.shape();
    check_batch_rank(name, input, stride.size());
    const bool is_planar = options.layout == nn::Layout::nchw;
    if (const Index channels = is_planar ? input[1] : input.back(); channels != weights[0])
        fail<ShapeError>(name, ": the input ", input, " has ", channels, " channels in this layout, but the weights ",
                         weights, " take ", weights[0]);
    Shape shape{input[0]};
    Index outputs = 0;
    const bool overflows = __builtin_mul_overflow(weights[1], options.groups, &outputs);
    for (std::size_t axis = 0; axis < stride.size(); ++axis) {
        const Index extent = input[axis + (is_planar ? 2 : 1)];
        if (extra[axis] < 0 || extra[axis] >= local::max(stride[axis], dilation[axis]))
            fail<ValueError>(name, ": output_padding must be at least 0, and less than the stride ", stride,
                             " or the dilation ", dilation, ", but is ", extra);
        if (overflows || extent > (Index{1} << 60U) / stride[axis])
            fail<ShapeError>(name, ": the result for the input ", input, " has too many elements");
        shape.push_back((extent - 1) * stride[axis] + (weights[axis + 2] - 1) * dilation[axis] + 1 + extra[axis] -
                        padding[axis] - padding[axis + stride.size()]);
        if (extent == 0 || shape.back() < 1)
            fail<ShapeError>(name, ": the input ", input, ", the weights ", weights, " and the padding ", padding,
                             " leave no pixels");
    }
    shape.push_back(outputs);
    check_shape(name, shape);
    return shape;
}

/// The convolution of which a transposed one is the transpose.
WEFT_PLANNING inline Convolution describe_forward(const char* name, const Shape& weights,
                                                  const nn::ConvTransposeOptions& options, DType sum,
                                                  const char* axes) {
    return describe_convolution(
        name, weights,
        {options.stride, options.padding, options.dilation, options.groups, options.layout, options.algorithm}, sum,
        axes);
}

struct TransposedConvolution {
    Convolution forward;
    Shape shape; ///< (N, OH, OW, O)

    WEFT_PLANNING TransposedConvolution(const char* name, const Shape& input, const Shape& weights,
                                        const nn::ConvTransposeOptions& options, DType sum)
        : forward(describe_forward(name, weights, options, sum, "(in, out / groups, kh, kw)")),
          shape(transposed_shape(name, input, weights, options)) {}
};

/// From (C, O / groups, KH, KW) to (O, C / groups, KH, KW), or back.
WEFT_PLANNING inline Source swap_channels(Source weights, Index groups) {
    const Shape own = weights.shape();
    const Index channels = own[0] / groups;
    reshape_source(weights, {groups, channels, own[1], own[2], own[3]});
    weights.layout = transpose_layout(weights.layout, {0, 2, 1, 3, 4});
    reshape_source(weights, {own[1] * groups, channels, own[2], own[3]});
    return weights;
}

/// Each phase takes some of the taps, so `extras` has no packed forms.
template <Expression X, Expression W, Expression... Bias>
auto convolve_transposed(const char* name, const X& x, const W& weights, const nn::ConvTransposeOptions& options,
                         const ProductExtras& extras, const Bias&... bias) {
    using B = product_backend_t<X, W>;
    using Types = product_types_t<X, W>;
    using Sum = typename Types::Sum;
    const TransposedConvolution plan(name, x.shape(), weights.shape(), options, dtype_of<Sum>);
    const Source images = Types::operand(to_nhwc(x, options.layout));
    const Source kernels = swap_channels(Types::operand(weights), options.groups);

    // As a node, the bias is the epilogue of each phase.
    const auto finished = [&](const Source& sums) {
        return erased<B>(with_bias(name, Leaf<Sum, B, true>({}, sums.shape(), sums), bias...));
    };
    using T = element_t<decltype(finished(images))>;
    const List<StridePhase> rows = phases_of(plan.forward.axes[0], images.shape()[1], plan.shape[1]);
    const List<StridePhase> columns = phases_of(plan.forward.axes[1], images.shape()[2], plan.shape[2]);
    const Layout whole(plan.shape);
    Assembly assembly;
    if (std::cmp_less(rows.size(), local::min(options.stride.height, plan.shape[1])) ||
        std::cmp_less(columns.size(), local::min(options.stride.width, plan.shape[2])))
        assembly.write(whole, make_piece<T, B>(finished(zero_sums<Sum, B>(name, {plan.shape[3]})), plan.shape));
    for (const StridePhase& down : rows) {
        for (const StridePhase& across : columns) {
            const auto phase = finished(convolve_sources<Types, B>(
                name, {images.origin, narrow_plane(images.layout, 1, down.inputs, across.inputs), images.type},
                {kernels.origin, narrow_plane(kernels.layout, 2, down.taps, across.taps), kernels.type},
                {{down.slide, across.slide}, options.groups, options.algorithm}, extras));
            if (phase.shape() == plan.shape)
                return from_nhwc(phase, options.layout);
            assembly.write(narrow_plane(whole, 1, down.outputs, across.outputs),
                           make_piece<T, B>(phase, phase.shape()));
        }
    }
    return from_nhwc(std::move(assembly).finish<T, B>(name, plan.shape), options.layout);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// PyTorch's `conv_transpose2d` of a batch of images with weights (in, out / groups, kh, kw). An axis of `n` pixels
/// gives `(n - 1) * stride + (taps - 1) * dilation + 1 + output_padding`, less its padding. Types and errors are those
/// of `conv2d`.
template <Expression X, Expression W>
[[nodiscard]] auto conv_transpose2d(const X& x, const W& weights, const ConvTransposeOptions& options = {}) {
    return detail::convolve_transposed("conv_transpose2d", x, weights, options, {});
}

/// The same, plus a bias (out,).
template <Expression X, Expression W, Expression C>
[[nodiscard]] auto conv_transpose2d(const X& x, const W& weights, const C& bias,
                                    const ConvTransposeOptions& options = {}) {
    return detail::convolve_transposed("conv_transpose2d", x, weights, options, {}, bias);
}

} // namespace WEFT_ABI
} // namespace weft::nn

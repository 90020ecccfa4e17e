#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/product/convolution.hpp>
#include <weft/nn/conv_shapes.hpp>
#include <weft/nn/options.hpp>
#include <weft/nn/parameters.hpp>
#include <weft/ops/arithmetic.hpp>

#include <cstdint>

namespace weft::nn {
inline namespace WEFT_ABI {

using weft::ConvAlgorithm;

} // namespace WEFT_ABI
inline namespace WEFT_ISA {

struct ConvOptions {
    WindowSize stride = 1;
    /// Zeros: `{top, left, bottom, right}`, `{height, width}` or one number.
    Padding padding = 0;
    WindowSize dilation = 1;
    std::int64_t groups = 1;
    Layout layout = Layout::nhwc;
    ConvAlgorithm algorithm = ConvAlgorithm::automatic;
    /// The side of Winograd's output tile: 2, 4, or 0 to choose by shape.
    std::int64_t winograd_tile = 0;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// Makes every check that does not need the input. `sum` is the type in which the products are added.
WEFT_PLANNING inline Convolution describe_convolution(const char* operation, const Shape& weights,
                                                      const nn::ConvOptions& options, DType sum,
                                                      const char* axes = "(out, in / groups, kh, kw)") {
    const nn::Padding& padding = options.padding;
    check_option_range(operation, "the stride", options.stride.shape(), 1);
    check_option_range(operation, "the padding", padding.shape(), 0);
    check_kernel(operation, axes, weights, options.dilation.shape(), options.groups);
    const Convolution convolution{
        {{{weights[2], options.stride.height, options.dilation.height, padding.before.height, padding.after.height},
          {weights[3], options.stride.width, options.dilation.width, padding.before.width, padding.after.width}}},
        options.groups,
        options.algorithm,
        options.winograd_tile};
    check_algorithm(operation, convolution, sum);
    return convolution;
}

WEFT_PLANNING inline void check_convolution_input(const char* operation, const Shape& input, nn::Layout layout,
                                                  const Shape& weights, const Convolution& convolution) {
    check_batch_rank(operation, input, 2);
    const bool is_planar = layout == nn::Layout::nchw;
    check_input_channels(operation, input, input[is_planar ? 1 : 3], weights, convolution.groups);
    check_window_fits(operation, input, input[is_planar ? 2 : 1], convolution.axes[0]);
    check_window_fits(operation, input, input[is_planar ? 3 : 2], convolution.axes[1]);
}

/// Makes every check, and gives the sums of a convolution as (N, OH, OW, O) whatever the layout. Bytes give `int32`.
template <Expression X, Expression W>
auto convolve(const char* operation, const X& x, const W& weights, const nn::ConvOptions& options,
              const ProductExtras& extras = {}) {
    using B = product_backend_t<X, W>;
    using Types = product_types_t<X, W>;
    using Sum = typename Types::Sum;
    const Convolution convolution = describe_convolution(operation, weights.shape(), options, dtype_of<Sum>);
    check_convolution_input(operation, x.shape(), options.layout, weights.shape(), convolution);
    const Source sums = convolve_sources<Types, B>(operation, Types::operand(to_nhwc(x, options.layout)),
                                                   Types::operand(weights), convolution, extras);
    return Leaf<Sum, B, true>({}, sums.shape(), sums);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// PyTorch's `conv2d` of a batch of images with weights (out, in / groups, kh, kw), which it reads anew each time that
/// it is evaluated. `half` gives `float`, and integers give `int32` or `int64`. Throws ShapeError if the shapes do not
/// fit, and ValueError for an option out of range or a convolution that `winograd`, if named, cannot compute.
template <Expression X, Expression W>
[[nodiscard]] auto conv2d(const X& x, const W& weights, const ConvOptions& options = {}) {
    return detail::from_nhwc(detail::convolve("conv2d", x, weights, options), options.layout);
}

/// The same, plus a bias (out,).
template <Expression X, Expression W, Expression C>
[[nodiscard]] auto conv2d(const X& x, const W& weights, const C& bias, const ConvOptions& options = {}) {
    return detail::from_nhwc(detail::with_bias("conv2d", detail::convolve("conv2d", x, weights, options), bias),
                             options.layout);
}

} // namespace WEFT_ABI
inline namespace WEFT_ISA {

/// `conv2d` with its own copy of the weights and the bias, which it packs once. They may come from any backend.
template <detail::Float T, Backend B = Cpu>
class Conv2d {
public:
    /// Throws as `conv2d` does, for all that does not depend on the input.
    template <Expression W, Expression C>
    WEFT_TAGGED Conv2d(const W& weights, const C& bias, const ConvOptions& options = {})
        : options_(checked(weights.shape(), options)), parameters_("Conv2d", weights, bias) {}

    template <Expression W>
    WEFT_TAGGED explicit Conv2d(const W& weights, const ConvOptions& options = {})
        : options_(checked(weights.shape(), options)), parameters_("Conv2d", weights) {}

    /// The lazy convolution of a batch of any size. It may outlive the layer.
    template <Expression X>
    WEFT_TAGGED [[nodiscard]] auto operator()(const X& x) const {
        const auto& input = detail::rounded_if_promoted(x);
        return detail::from_nhwc(
            detail::convolve("Conv2d", input, parameters_.weights(), options_, parameters_.extras(input)) +
                parameters_.bias(),
            options_.layout);
    }

private:
    WEFT_TAGGED static ConvOptions checked(const Shape& weights, const ConvOptions& options) {
        detail::describe_convolution("Conv2d", weights, options, detail::dtype_of<detail::arithmetic_t<T>>);
        return options;
    }

    ConvOptions options_;
    detail::Parameters<T, B> parameters_;
};

} // namespace WEFT_ISA
} // namespace weft::nn

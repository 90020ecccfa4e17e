#pragma once

// A convolution whose weights differ at every place: one matrix product for each output pixel, over the whole batch.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/conv.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/sliding_window.hpp>

namespace weft::nn {
inline namespace WEFT_ISA {

struct LocallyConnectedOptions {
    WindowSize stride = 1;
    /// Zeros: `{top, left, bottom, right}`, `{height, width}` or one number.
    Padding padding = 0;
    Layout layout = Layout::nhwc;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

inline constexpr const char* locally_connected_name = "locally_connected2d";

WEFT_PLANNING inline void check_locally_connected(const Shape& input, const Shape& weights,
                                                  const nn::LocallyConnectedOptions& options) {
    constexpr const char* name = locally_connected_name;
    if (weights.size() != 6)
        fail<ShapeError>(name, ": the weights must be (OH, OW, out, in, kh, kw), but their shape is ", weights);
    const Shape kernel{weights[2], weights[3], weights[4], weights[5]};
    const Convolution convolution = describe_convolution(name, kernel, {options.stride, options.padding}, DType::f32);
    check_convolution_input(name, input, options.layout, kernel, convolution);
    const std::size_t top = options.layout == nn::Layout::nchw ? 2 : 1;
    const Shape places{convolution.axes[0].places(input[top]), convolution.axes[1].places(input[top + 1])};
    if (places != Shape{weights[0], weights[1]})
        fail<ShapeError>(name, ": the input ", input, " gives ", places, " output pixels, but the weights are ",
                         weights);
}

/// The sums, as (N, OH, OW, out).
template <Expression X, Expression W>
auto connect_locally(const X& x, const W& weights, const nn::LocallyConnectedOptions& options) {
    using B = product_backend_t<X, W>;
    using Types = product_types_t<X, W>;
    const Shape& shape = weights.shape();
    check_locally_connected(x.shape(), shape, options);
    const auto images = pad_images(erased<B>(to_nhwc(x, options.layout)), options.padding, nn::Layout::nhwc, 0);
    const auto windows = slice(sliding_window(images, {shape[4], shape[5]}, {1, 2}), _,
                               range(_, _, options.stride.height), range(_, _, options.stride.width));
    const Index k_size = shape[3] * shape[4] * shape[5];
    const Source sums = multiply_matrices<Types, B>(
        locally_connected_name,
        Types::operand(reshape(moveaxis(windows, 0, 2), {shape[0], shape[1], x.shape()[0], k_size})),
        Types::operand(swapaxes(reshape(weights, {shape[0], shape[1], shape[2], k_size}), 2, 3)));
    return moveaxis(Leaf<typename Types::Sum, B, true>({}, sums.shape(), sums), 2, 0);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// `conv2d` with weights (OH, OW, out, in, kh, kw): a kernel of its own for each pixel of the result. Types and errors
/// are those of `conv2d`.
template <Expression X, Expression W>
[[nodiscard]] auto locally_connected2d(const X& x, const W& weights, const LocallyConnectedOptions& options = {}) {
    return detail::from_nhwc(detail::connect_locally(x, weights, options), options.layout);
}

/// The same, plus a bias (OH, OW, out).
template <Expression X, Expression W, Expression C>
[[nodiscard]] auto locally_connected2d(const X& x, const W& weights, const C& bias,
                                       const LocallyConnectedOptions& options = {}) {
    const auto sums = detail::connect_locally(x, weights, options);
    if (const Shape wanted = detail::leading_axes(weights.shape(), 3); bias.shape() != wanted)
        detail::fail<ShapeError>(detail::locally_connected_name, ": the bias must have shape ", wanted, ", not ",
                                 bias.shape());
    return detail::from_nhwc(sums + bias, options.layout);
}

} // namespace WEFT_ABI
} // namespace weft::nn

#pragma once

// Convolutions and fully connected layers from bytes to bytes.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/nn/conv.hpp>
#include <weft/nn/conv3d.hpp>
#include <weft/nn/conv_transpose.hpp>
#include <weft/nn/linear.hpp>
#include <weft/nn/quantized_product.hpp>
#include <weft/ops/creation.hpp>

#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

struct ConvolveBytes {
    static constexpr const char* name = "QuantizedConv2d";

    nn::ConvOptions options;

    void check(const Shape& weights) const { describe_convolution(name, weights, options, dtype_of<std::int32_t>); }

    template <class X, class W>
    auto operator()(const X& x, const W& weights, const ProductExtras& extras) const {
        return convolve(name, x, weights, options, extras);
    }
};

struct ConvolveVolumeBytes {
    static constexpr const char* name = "QuantizedConv3d";

    nn::Conv3dOptions options;

    void check(const Shape& weights) const { VolumeConvolution(name, weights, options, dtype_of<std::int32_t>); }

    template <class X, class W>
    auto operator()(const X& x, const W& weights, const ProductExtras& extras) const {
        return convolve_volumes(name, x, weights, options, extras);
    }
};

/// Its weights have the outputs first, as those of the other quantised layers do.
struct ConvolveTransposedBytes {
    static constexpr const char* name = "QuantizedConvTranspose2d";

    nn::ConvTransposeOptions options;

    void check(const Shape& weights) const {
        describe_forward(name, weights, options, dtype_of<std::int32_t>, "(out, in / groups, kh, kw)");
    }

    template <class X, class W>
    auto operator()(const X& x, const W& weights, const ProductExtras& extras) const {
        check_batch_rank(name, x.shape(), 2);
        check_input_channels(name, x.shape(), to_nhwc(x, options.layout).shape()[3], weights.shape(), options.groups);
        const Source turned = swap_channels(Access::source(weights), options.groups);
        const Leaf<element_t<W>, backend_t<W>, true> inputs_first({}, turned.shape(), turned);
        return to_nhwc(convolve_transposed(name, x, inputs_first, options, {extras.zero_points}), options.layout);
    }
};

struct ConnectBytes {
    static constexpr const char* name = "QuantizedLinear";

    static void check(const Shape& weights) { check_linear_weights(name, weights); }

    template <class X, class W>
    auto operator()(const X& x, const W& weights, const ProductExtras& extras) const {
        return connect_fully(name, x, weights, extras);
    }
};

/// Zeros, for weights whose shape has not been checked yet.
template <class T>
Tensor<T> absent_bias(const Shape& weights) {
    return zeros<T>({weights.empty() ? 0 : weights[0]});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ISA {

/// `conv2d` from a `T`, which is `uint8` or `int8`, to a `T`: exact `int32` sums, the bias, and then `requantize`, in
/// one pass. Padding holds the input's zero point. It keeps its own copy of parameters from any backend.
/// `Kind` is internal, and gives the two aliases below.
template <detail::QuantizedByte T = std::uint8_t, Backend B = Cpu, class Kind = detail::ConvolveBytes>
class QuantizedConv2d {
public:
    using Options = decltype(Kind::options);

    /// The weights are `uint8` or `int8`, with a Quantization or an AxisQuantization along axis 0. The bias is `int32`,
    /// in steps of the input's scale times the weights'. Throws as `conv2d` and `requantize` do.
    template <detail::ByteExpression W, detail::AnyQuantization Q = Quantization, Expression C>
    WEFT_TAGGED QuantizedConv2d(const W& weights, const Q& weight_quantization, const C& bias,
                                const LayerQuantization& layer, const Options& options = {})
        : product_({options}, weights, weight_quantization, bias, layer) {}

    template <detail::ByteExpression W, detail::AnyQuantization Q = Quantization>
    WEFT_TAGGED QuantizedConv2d(const W& weights, const Q& weight_quantization, const LayerQuantization& layer,
                                const Options& options = {})
        : QuantizedConv2d(weights, weight_quantization, detail::absent_bias<std::int32_t>(weights.shape()), layer,
                          options) {}

    /// Quantises real weights to symmetric `int8` with a scale for each output, and the bias to match. Throws
    /// ValueError unless they are finite.
    template <Expression W, Expression C>
    WEFT_TAGGED [[nodiscard]] static QuantizedConv2d
    from_float(const W& weights, const C& bias, const LayerQuantization& layer, const Options& options = {}) {
        return QuantizedConv2d(Product::from_float({options}, weights, bias, layer));
    }

    template <Expression W>
    WEFT_TAGGED [[nodiscard]] static QuantizedConv2d from_float(const W& weights, const LayerQuantization& layer,
                                                                const Options& options = {}) {
        return from_float(weights, detail::absent_bias<float>(weights.shape()), layer, options);
    }

    /// The lazy result for a batch of any size. It may outlive the layer.
    template <Expression X>
    WEFT_TAGGED [[nodiscard]] auto operator()(const X& x) const {
        return detail::from_nhwc(product_(x), product_.multiply().options.layout);
    }

private:
    using Product = detail::QuantizedProduct<T, B, Kind>;

    WEFT_TAGGED explicit QuantizedConv2d(Product product) : product_(std::move(product)) {}

    Product product_;
};

/// QuantizedConv2d for volumes, with the weights and the options of `conv3d`.
template <detail::QuantizedByte T = std::uint8_t, Backend B = Cpu>
using QuantizedConv3d = QuantizedConv2d<T, B, detail::ConvolveVolumeBytes>;

/// QuantizedConv2d transposed, with the options of `conv_transpose2d`. Unlike that function's, its weights are
/// (out, in / groups, kh, kw).
template <detail::QuantizedByte T = std::uint8_t, Backend B = Cpu>
using QuantizedConvTranspose2d = QuantizedConv2d<T, B, detail::ConvolveTransposedBytes>;

/// `linear` from a `T` to a `T`, with weights (out, in). All else is as in QuantizedConv2d.
template <detail::QuantizedByte T = std::uint8_t, Backend B = Cpu>
class QuantizedLinear {
public:
    template <detail::ByteExpression W, detail::AnyQuantization Q = Quantization, Expression C>
    WEFT_TAGGED QuantizedLinear(const W& weights, const Q& weight_quantization, const C& bias,
                                const LayerQuantization& layer)
        : product_({}, weights, weight_quantization, bias, layer) {}

    template <detail::ByteExpression W, detail::AnyQuantization Q = Quantization>
    WEFT_TAGGED QuantizedLinear(const W& weights, const Q& weight_quantization, const LayerQuantization& layer)
        : QuantizedLinear(weights, weight_quantization, detail::absent_bias<std::int32_t>(weights.shape()), layer) {}

    template <Expression W, Expression C>
    WEFT_TAGGED [[nodiscard]] static QuantizedLinear from_float(const W& weights, const C& bias,
                                                                const LayerQuantization& layer) {
        return QuantizedLinear(Product::from_float({}, weights, bias, layer));
    }

    template <Expression W>
    WEFT_TAGGED [[nodiscard]] static QuantizedLinear from_float(const W& weights, const LayerQuantization& layer) {
        return from_float(weights, detail::absent_bias<float>(weights.shape()), layer);
    }

    /// The lazy result for an input with any leading axes. It may outlive the layer.
    template <Expression X>
    WEFT_TAGGED [[nodiscard]] auto operator()(const X& x) const {
        return product_(x);
    }

private:
    using Product = detail::QuantizedProduct<T, B, detail::ConnectBytes>;

    WEFT_TAGGED explicit QuantizedLinear(Product product) : product_(std::move(product)) {}

    Product product_;
};

} // namespace WEFT_ISA
} // namespace weft::nn

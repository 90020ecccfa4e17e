// Products, convolutions, recurrent layers and quantisation.

#include "onnx/windows.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace conformance {
namespace {

template <class Options>
Options convolving(const Node& n, std::size_t weights) {
    Options options = Windows::of_weights(n, weights).planar<Options>();
    options.groups = n.integer("group", 1);
    return options;
}

template <class B>
Values conv_transpose(const Node& n) {
    require(n.rank() < 5, "a transposed convolution of volumes");
    nn::ConvTransposeOptions options = convolving<nn::ConvTransposeOptions>(n, 1);
    const auto convolve = [&] {
        return nn::conv_transpose2d(wf::expand_dims(in<B>(n), missing_rows(n)),
                                    wf::expand_dims(in<B>(n, 1), missing_rows(n)), options);
    };
    const wf::Shape least = convolve().shape();
    const Dims size = n.integers("output_shape", {least[2], least[3]});
    const Dims extra = n.integers("output_padding", {size[0] - least[2], size[1] - least[3]});
    options.output_padding = {extra[0], extra[1]};
    return out<B>(wf::squeeze(convolve(), missing_rows(n)));
}

template <class B>
Values einsum(const Node& n) {
    const std::string equation = n.text("equation");
    return out<B>(n.has(1) ? wf::einsum(equation, in<B, double>(n), in<B, double>(n, 1))
                           : wf::einsum(equation, in<B, double>(n)));
}

template <class B>
Values gemm(const Node& n) {
    const auto product =
        wf::matmul(wf::swapaxes(in<B>(n), 0, n.integer("transA")), wf::swapaxes(in<B>(n, 1), 0, n.integer("transB")));
    return out<B>(product * n.real("alpha", 1) +
                  (n.has(2) ? in<B>(n, 2) : wf::zeros<float, B>({})) * n.real("beta", 1));
}

/// The parameters of one direction, or zeros if they are absent, with their gates taken in this order.
template <class B>
wf::Tensor<float, B> gates(const Node& n, std::size_t number, const wf::Tensor<std::int64_t, B>& order,
                           const wf::Shape& shape) {
    if (!n.has(number))
        return wf::zeros<float, B>(shape);
    return wf::reshape(wf::take(wf::reshape(in<B>(n, number), {order.size(), -1}), order, 0), shape);
}

template <class B>
wf::Tensor<float, B> initial_state(const Node& n, std::size_t number) {
    require(n.text("direction", "forward") == "forward", "both directions in one layer");
    const wf::Shape shape{n.shape(0)[n.flag("layout") ? 0 : 1], n.integer("hidden_size")};
    return gates<B>(n, number, {0}, shape);
}

/// Adds the axis of directions.
template <class B, class Result>
Values recurrent_outputs(const Node& n, const Result& result) {
    return out<B>(wf::expand_dims(result.output, 1 + n.integer("layout")),
                  wf::expand_dims(result.hidden, n.integer("layout")));
}

template <class B>
Values rnn(const Node& n) {
    const wf::Tensor<float, B> biases = gates<B>(n, 3, {0}, {2, n.integer("hidden_size")});
    const nn::RNN<float, B> layer(wf::slice(in<B>(n, 1), 0), wf::slice(in<B>(n, 2), 0), wf::slice(biases, 0),
                                  wf::slice(biases, 1), {.batch_first = n.flag("layout")});
    return recurrent_outputs<B>(n, layer(in<B>(n), initial_state<B>(n, 5)));
}

/// ONNX has the gates as input, output, forget and cell, and weft as PyTorch does.
template <class B>
Values lstm(const Node& n) {
    const std::int64_t size = n.integer("hidden_size");
    const wf::Tensor<std::int64_t, B> order = {0, 2, 3, 1};
    const wf::Tensor<float, B> biases = gates<B>(n, 3, {0, 2, 3, 1, 4, 6, 7, 5}, {2, 4 * size});
    const nn::LSTM<float, B> layer(gates<B>(n, 1, order, {4 * size, -1}), gates<B>(n, 2, order, {4 * size, size}),
                                   wf::slice(biases, 0), wf::slice(biases, 1), gates<B>(n, 7, {0, 2, 1}, {3 * size}),
                                   {.batch_first = n.flag("layout")});
    return recurrent_outputs<B>(n, layer(in<B>(n), initial_state<B>(n, 5), initial_state<B>(n, 6)));
}

/// From the inputs `number` and the next.
wf::Quantization per_tensor(const Node& n, std::size_t number) {
    return {static_cast<float>(n.real(number)), static_cast<std::int32_t>(n.real(number + 1))};
}

wf::AxisQuantization per_axis(const Node& n) {
    const std::vector<Real>& scales = n.input(1).array.values;
    const Dims zero_points = n.integers(2);
    return {{scales.begin(), scales.end()}, {zero_points.begin(), zero_points.end()}, n.integer("axis", 1)};
}

template <class B>
Values quantize(const Node& n) {
    return n.shape(1).empty() ? out<B>(wf::quantize<std::uint8_t>(in<B>(n), per_tensor(n, 1)))
                              : out<B>(wf::quantize<std::uint8_t>(in<B>(n), per_axis(n)));
}

template <class B>
Values dequantize(const Node& n) {
    const wf::Tensor<std::uint8_t, B> x = in<B, std::uint8_t>(n);
    return n.shape(1).empty() ? out<B>(wf::dequantize(x, per_tensor(n, 1))) : out<B>(wf::dequantize(x, per_axis(n)));
}

template <class B>
Values quantize_dynamically(const Node& n) {
    const wf::Quantization q = nn::choose_quantization<std::uint8_t>(in<B>(n));
    return out<B>(wf::quantize<std::uint8_t>(in<B>(n), q), wf::full<float, B>({}, q.scale),
                  wf::full<std::uint8_t, B>({}, q.zero_point));
}

template <class B>
Values conv_integer(const Node& n) {
    const auto centred = [&](std::size_t number) {
        return wf::cast<std::int32_t>(in<B, std::uint8_t>(n, number)) - n.integers(number + 2, {0})[0];
    };
    return out<B>(nn::conv2d(centred(0), centred(1), convolving<nn::ConvOptions>(n, 1)));
}

template <class B>
Values matmul_integer(const Node& n) {
    const wf::MatmulOffsets offsets{-static_cast<std::int32_t>(n.real(2)), -static_cast<std::int32_t>(n.real(3))};
    return out<B>(wf::matmul_integer(in<B, std::uint8_t>(n), in<B, std::uint8_t>(n, 1), offsets));
}

template <class B>
Values quantized_conv(const Node& n) {
    const nn::QuantizedConv2d<std::uint8_t, B> layer(in<B, std::uint8_t>(n, 3), per_tensor(n, 4),
                                                     {per_tensor(n, 1), per_tensor(n, 6)},
                                                     convolving<nn::ConvOptions>(n, 3));
    return out<B>(layer(in<B, std::uint8_t>(n)));
}

template <class B>
Values quantized_matmul(const Node& n) {
    const wf::Quantization a = per_tensor(n, 1);
    const wf::Quantization b = per_tensor(n, 4);
    const auto sums = wf::matmul_integer(in<B, std::uint8_t>(n), in<B, std::uint8_t>(n, 3), a, b);
    return out<B>(wf::requantize<std::uint8_t>(sums, wf::Quantization{a.scale * b.scale}, per_tensor(n, 6)));
}

template <class B>
Operators product_operators() {
    return {
        {"Conv",
         [](const Node& n) { return out<B>(nn::conv2d(in<B>(n), in<B>(n, 1), convolving<nn::ConvOptions>(n, 1))); }},
        {"ConvInteger", &conv_integer<B>},
        {"ConvTranspose", &conv_transpose<B>},
        {"DequantizeLinear", &dequantize<B>},
        {"DynamicQuantizeLinear", &quantize_dynamically<B>},
        {"Einsum", &einsum<B>},
        {"Gemm", &gemm<B>},
        {"LSTM", &lstm<B>},
        {"MatMul", [](const Node& n) { return out<B>(wf::matmul(in<B>(n), in<B>(n, 1))); }},
        {"MatMulInteger", &matmul_integer<B>},
        {"QLinearConv", &quantized_conv<B>},
        {"QLinearMatMul", &quantized_matmul<B>},
        {"QuantizeLinear", &quantize<B>},
        {"RNN", &rnn<B>},
    };
}

} // namespace

Family product_family() {
    return {product_operators<wf::Cpu>(), product_operators<wf::OpenCL>()};
}

} // namespace conformance

// Convolutions and matrix products. Each has a float form, an integer form, and a hybrid form, in which float inputs
// are quantised as the model runs to meet integer weights.

#include <model/operators/tflite.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail::model::tflite {
namespace {

using Finish = std::function<Array(const Array& sums)>;

/// Floats as `int8`, with a scale for each slice across some axes.
struct DynamicBytes {
    DynamicBytes(const Array& x, const Shape& axes, bool is_asymmetric) {
        if (is_asymmetric) {
            const Array low = minimum(reduce(Reducer::minimum, x, axes), 0);
            const Array range = maximum(reduce(Reducer::maximum, x, axes), 0) - low;
            scale = where(range > 0, range / 255, 1);
            zero_point = round_away(where(range > 0, low / range * -255 - 128, 0));
            bytes = apply(Function::quantize_away, DType::i8, {x, 1 / scale, zero_point});
        } else {
            const Array range = reduce(Reducer::maximum, apply(Function::abs, {x}), axes);
            scale = where(range > 0, range / 127, 1);
            bytes = apply(Function::quantize_away, DType::i8, {x, where(range > 0, 127 / range, 1), 0});
        }
    }

    Array scale;
    Array zero_point; ///< absent if it is symmetric
    Array bytes;
};

/// How the sums of a layer are brought to the scale of its result.
enum class Stage : std::uint8_t { fixed, in_double };

/// The part of a layer that is not shared by its forms.
struct Layer {
    std::size_t input;
    std::size_t weights;
    std::size_t bias;
    Index channels;
    Stage stage;
    /// Gives `finish` of sums with the channels last.
    std::function<Array(const Array& x, const ZeroPoints& zeros, const Finish& finish)> multiply;
};

Array bias_of(const Context& c, const Layer& layer, DType type) {
    if (!c.has(layer.bias))
        return full(type, {}, 0);
    require(c[layer.bias].size() == layer.channels, "the bias must have ", layer.channels,
            " elements, but its shape is ", c[layer.bias].shape());
    return cast(reshape(c[layer.bias], {-1}), type);
}

Array add_bias_and_activate(const Context& c, const Layer& layer, const Array& sums) {
    return activate(c.has(layer.bias) ? sums + bias_of(c, layer, sums.type()) : sums, c.integer("activation", 0));
}

Array double_stage(const Array& sums, const Array& bias, const std::vector<double>& factors, const Affine& out,
                   const Limits& limits) {
    std::vector<std::uint64_t> mantissas;
    std::vector<std::uint64_t> shifts;
    for (const double factor : factors) {
        require(factor >= 0, "the scales give the factor ", factor, ", which is not positive");
        int exponent = 0;
        // Beyond these limits every sum but 0 saturates, or every sum of 44 bits gives 0.
        const double fraction = std::frexp(std::clamp(factor, 0x1p-45, 0x1p17), &exponent);
        mantissas.push_back(factor < 0x1p-45 ? 0 : static_cast<std::uint64_t>(fraction * 0x1p53));
        shifts.push_back(static_cast<std::uint64_t>(exponent + 44));
    }
    const DType type = size_of(out.type) == 1 ? DType::i32 : DType::i64;
    if (type == DType::i32 && is_on_host(sums))
        return apply(Function::real_stage, out.type,
                     {cast(sums, type), bias, list_or_scalar(factors), out.zero_point, limits.low, limits.high});
    return apply(Function::double_stage, out.type,
                 {cast(sums, type), bias, list_or_scalar(mantissas), list_or_scalar(shifts), out.zero_point, limits.low,
                  limits.high});
}

/// Sums of 64 bits take a multiplier of 16, and round once.
Array wide_stage(const Array& sums, const std::vector<FixedMultiplier>& factors, const Affine& out,
                 const Limits& limits) {
    std::vector<Index> multipliers;
    std::vector<Index> shifts;
    for (const FixedMultiplier& factor : factors) {
        require(factor.exponent < 15, "the scales give a factor of 2^14 or more");
        multipliers.push_back(std::min<Index>((Index{factor.multiplier} + 32768) >> 16, 32767));
        shifts.push_back(14 - factor.exponent);
    }
    return out.store((((sums * list_or_scalar(multipliers)) >> list_or_scalar(shifts)) + 1) >> 1, limits);
}

Array integer_layer(const Context& c, const Layer& layer) {
    const Affine in(c.input_tensor(layer.input));
    const Affine out(c.output_tensor());
    const Limits limits = out.limits(c.integer("activation", 0));
    const GraphTensor& weights = c.input_tensor(layer.weights);
    std::vector<double> factors;
    std::vector<FixedMultiplier> multipliers;
    for (const float scale : channel_scales(weights, layer.channels)) {
        factors.push_back(in.scale * scale / out.scale);
        multipliers.push_back(multiplier_of(factors.back()));
    }
    const Array& x = c[layer.input];
    const bool is_wide = x.type() == DType::i16;
    // The sums of 16-bit inputs have the type of the bias, which an option gives if there is none.
    const bool has_wide_sums =
        is_wide && (c.has(layer.bias) ? c[layer.bias].type() != DType::i32 : c.integer("quantized_bias_type", 0) != 2);
    const Array bias = bias_of(c, layer, has_wide_sums ? DType::i64 : DType::i32);
    const Finish finish = [&](const Array& sums) {
        if (layer.stage == Stage::in_double)
            return double_stage(sums, bias, factors, out, limits);
        if (has_wide_sums)
            return wide_stage(sums + bias, multipliers, out, limits);
        return output_stage(sums, bias, multipliers, out, limits);
    };
    const Index weight_zero = weights.quantization.zero_points[0];
    const Limits weight_limits = limits_of(c[layer.weights].type());
    require(weight_zero >= weight_limits.low && weight_zero <= weight_limits.high, "the weights' zero point ",
            weight_zero, " does not fit their type");
    const Array right = full(c[layer.weights].type(), {}, weight_zero);
    if (is_wide && size_of(right.type()) != 1)
        return layer.multiply(cast(in.centre(x), bias.type()), {{}, right}, finish);
    if (!is_wide)
        return layer.multiply(x, {full(x.type(), {}, in.zero_point), right}, finish);

    // Two products of bytes are exact, and far faster than one of 64-bit integers.
    const auto product = [&](const Array& part, Index zero, DType type) {
        const Finish widen = [&](const Array& sums) { return cast(sums, bias.type()); };
        return layer.multiply(cast(part, type), {full(type, {}, zero), right}, widen);
    };
    return finish((product(x >> 8, in.zero_point >> 8, DType::i8) << 8) + product(x, in.zero_point & 255, DType::u8));
}

/// Each image of the batch has a scale of its own.
Array hybrid_image_layer(const Context& c, const Layer& layer, bool is_asymmetric) {
    const Array& x = c[layer.input];
    // With a factor for each channel, the rest is the product's epilogue, and does not join the pass that finds the
    // range.
    const Array scales =
        broadcast_to(constant(channel_scales(c.input_tensor(layer.weights), layer.channels)), {layer.channels});
    const DynamicBytes input(x, {1, 2, 3}, is_asymmetric);
    return unroll(x, 0, false, [&](Index image) {
        const Array factor = reshape(select(input.scale, 0, image), {}) * scales;
        const Finish finish = [&](const Array& sums) {
            return add_bias_and_activate(c, layer, apply(Function::dequantize, DType::f32, {sums, factor, 0}));
        };
        const Array zero = is_asymmetric ? reshape(select(input.zero_point, 0, image), {}) : Array();
        return select(layer.multiply(narrow(input.bytes, 0, image, 1), {zero}, finish), 0, 0);
    });
}

Array image_layer(const Context& c, const Layer& layer, bool is_hybrid_asymmetric) {
    if (!is_float(c[layer.input].type()))
        return integer_layer(c, layer);
    if (!is_float(c[layer.weights].type()))
        return hybrid_image_layer(c, layer, is_hybrid_asymmetric);
    return layer.multiply(c[layer.input], {}, [&](const Array& sums) { return add_bias_and_activate(c, layer, sums); });
}

Array weights_for(const Context& c, std::size_t input) {
    if (c[input].type() != DType::f32 || c[1].type() == DType::f32 || c[1].type() == DType::i8)
        return c[1];
    return c.once({1}, [&] { return real_weights(c[1]); })[0];
}

Shape spatial_extents(const Shape& shape, std::size_t first) {
    Shape extents;
    for (std::size_t axis = first; axis + 2 < shape.size() + first; ++axis)
        extents.push_back(shape[axis]);
    return extents;
}

/// `order` brings the weights to (O, C / groups, taps...).
Array convolution(const Context& c, const Shape& order, bool is_depthwise) {
    const Array x = with_rank(c[0], std::ssize(order), "the input");
    const Array weights = transpose(with_rank(weights_for(c, 0), x.rank(), "the filter"), order);
    require(weights.extent(1) > 0 && x.extent(-1) % weights.extent(1) == 0, "the filter ", c[1].shape(),
            " does not fit the input ", x.shape());
    Window window = window_of(c, x.shape(), spatial_extents(weights.shape(), 2));
    // passes/padding.cpp gives a convolution the widths of a PAD before it.
    const std::vector<Index> pads = c.integers("pads");
    for (std::size_t axis = 0; pads.size() == 2 * window.size() && axis < window.size(); ++axis) {
        window[axis].before = pads[axis];
        window[axis].after = pads[window.size() + axis];
    }
    const Index groups = x.extent(-1) / weights.extent(1);
    const auto multiply = [&](const Array& image, const ZeroPoints& zeros, const Finish& finish) {
        return finish(move_axis(convolve(move_axis(image, -1, 1), weights, window, groups, zeros), 1, -1));
    };
    return image_layer(c, {0, 1, 2, weights.extent(0), Stage::fixed, multiply},
                       is_depthwise || c.input_tensor(1).quantization.scales.size() > 1);
}

/// The weights are (C, O, taps...), and the bias follows both operands.
Array transposed_layer(const Context& c, std::size_t input, const Array& weights, const Window& window,
                       const Shape& extents) {
    const auto multiply = [&](const Array& image, const ZeroPoints& zeros, const Finish& finish) {
        const Finish on_planes = [&](const Array& sums) {
            // Where no input reaches, there is only one sum for each channel.
            if (sums.rank() < image.rank())
                return along_axis(finish(reshape(sums, {-1})), 1, image.rank());
            return move_axis(finish(move_axis(sums, 1, -1)), -1, 1);
        };
        return move_axis(convolve_transposed(move_axis(image, -1, 1), weights, window, 1, extents, on_planes, zeros), 1,
                         -1);
    };
    return image_layer(c, {input, 1, input == 0 ? 2U : 3U, weights.extent(1), Stage::fixed, multiply}, true);
}

/// The padding is that of the convolution from the result back to the input.
Array transposed_convolution(const Context& c, const Shape& order) {
    const Shape result = to_integers(c[0]);
    require(result.size() == order.size(), "the result must have ", order.size(), " axes, not the shape ", result);
    with_rank(c[2], std::ssize(order), "the input");
    const Array weights = transpose(with_rank(weights_for(c, 2), std::ssize(order), "the filter"), order);
    return transposed_layer(c, 2, weights, window_of(c, result, spatial_extents(weights.shape(), 2)),
                            spatial_extents(result, 1));
}

/// MediaPipe's. Its options are three `int32`: the padding, which is 1 for "same", and the strides across and down.
Arrays transposed_convolution_with_bias(const Context& c) {
    const std::vector<Index> bytes = to_integers(c.attribute("custom_options").tensor);
    require(bytes.size() >= 12, "its options must have 12 bytes, not ", bytes.size());
    const auto option = [&](std::size_t i) {
        return bytes[4 * i] | bytes[4 * i + 1] << 8 | bytes[4 * i + 2] << 16 | bytes[4 * i + 3] << 24;
    };
    const Array x = with_rank(c[0], 4, "the input");
    const Array weights = transpose(with_rank(c[1], 4, "the filter"), {3, 0, 1, 2});
    Window window;
    Shape extents;
    for (const Index axis : {1, 2}) {
        Sliding& sliding = window.emplace_back(Sliding{weights.extent(axis + 1), option(axis == 1 ? 2 : 1)});
        sliding.check();
        extents.push_back((x.extent(axis) - 1) * sliding.stride + (option(0) == 1 ? sliding.stride : sliding.taps));
        if (option(0) == 1)
            sliding.pad_to_same(extents.back());
    }
    return transposed_layer(c, 0, weights, window, extents);
}

Arrays fully_connected(const Context& c) {
    const Array weights = with_rank(weights_for(c, 0), 2, "the weights");
    const Index depth = weights.extent(1);
    const bool keeps_axes = c.flag("keep_num_dims");
    require(depth > 0 && (keeps_axes ? c[0].extent(-1) == depth : c[0].size() % depth == 0), "the weights ",
            weights.shape(), " do not fit the input ", c[0].shape());
    const auto rows = [&](const Array& x) { return keeps_axes ? x : reshape(x, {x.size() / depth, depth}); };
    const auto multiply = [&](const Array& x, const ZeroPoints& zeros, const Finish& finish) {
        return finish(matmul(rows(x), transpose(weights, {1, 0}), zeros));
    };
    const Layer layer{0,       1, 2, weights.extent(0), weights.type() == DType::i16 ? Stage::fixed : Stage::in_double,
                      multiply};
    if (!is_float(c[0].type()))
        return integer_layer(c, layer);
    return add_bias_and_activate(c, layer, connect_real(c, rows(c[0]), weights, real_weight_scales(c, 1)));
}

Arrays batch_matmul(const Context& c) {
    const auto adjoint = [&](const Array& x, bool swaps) {
        require(x.rank() >= 2, "an operand must have two or more axes, but its shape is ", x.shape());
        return swaps ? move_axis(x, -1, -2) : x;
    };
    const bool swaps_left = c.flag("adj_x");
    const Array left = adjoint(c[0], swaps_left);
    const Array right = adjoint(c[1], c.flag("adj_y"));
    if (is_float(left.type())) {
        const Array scales =
            is_float(right.type()) ? Array() : list_or_scalar(channel_scales(c.input_tensor(1), right.extent(-1)));
        return connect_real(c, left, move_axis(right, -1, -2), scales);
    }
    if (output_type(c) == DType::i32) {
        const auto zero = [&](std::size_t i) {
            return full(c[i].type(), {}, is_quantized(c.input_tensor(i)) ? Affine(c.input_tensor(i)).zero_point : 0);
        };
        return matmul(left, right, {zero(0), zero(1)});
    }
    const auto multiply = [&](const Array& x, const ZeroPoints& zeros, const Finish& finish) {
        return finish(matmul(adjoint(x, swaps_left), right, zeros));
    };
    return integer_layer(c, {0, 1, 2, right.extent(-1), Stage::fixed, multiply});
}

} // namespace

Window window_of(const Context& c, const Shape& image, const Shape& taps) {
    const Index padding = c.integer("padding", 0);
    require(padding <= 1, "the padding must be SAME or VALID, not number ", padding);
    Window window;
    for (std::size_t axis = 0; axis < taps.size(); ++axis) {
        const std::string_view letter = std::string_view("dhw").substr(3 - taps.size() + axis, 1);
        Sliding& sliding = window.emplace_back(
            Sliding{taps[axis], c.integer(text("stride_", letter)), c.integer(text("dilation_", letter), 1)});
        sliding.check();
        require(image[axis + 1] >= 0 && image[axis + 1] <= most_elements, "an image cannot have the shape ", image);
        if (padding == 0)
            sliding.pad_to_same(image[axis + 1]);
    }
    return window;
}

Array real_weights(const Array& stored) {
    if (is_float(stored.type()))
        return cast(stored, DType::f32);
    return stored.type() == DType::u8 ? reinterpret(stored, DType::i8) : stored;
}

Array real_weight_scales(const Context& c, std::size_t input) {
    if (is_float(c[input].type()))
        return {};
    return list_or_scalar(channel_scales(c.input_tensor(input), c[input].extent(0)));
}

Array connect_real(const Context& c, const Array& x, const Array& weights, const Array& scales) {
    const Array columns = move_axis(weights, -1, -2);
    if (!scales)
        return matmul(x, columns);
    const DynamicBytes input(x, {-1}, c.flag("asymmetric_quantize_inputs"));
    return cast(matmul(input.bytes, columns, {input.zero_point}), DType::f32) * input.scale * scales;
}

Operators product_operators() {
    return {
        unfolded("tflite.CONV_2D", [](const Context& c) -> Arrays { return convolution(c, {0, 3, 1, 2}, false); }),
        unfolded("tflite.DEPTHWISE_CONV_2D",
                 [](const Context& c) -> Arrays { return convolution(c, {3, 0, 1, 2}, true); }),
        unfolded("tflite.CONV_3D", [](const Context& c) -> Arrays { return convolution(c, {4, 3, 0, 1, 2}, false); }),
        unfolded("tflite.TRANSPOSE_CONV",
                 [](const Context& c) -> Arrays { return transposed_convolution(c, {3, 0, 1, 2}); }),
        unfolded("tflite.CONV_3D_TRANSPOSE",
                 [](const Context& c) -> Arrays { return transposed_convolution(c, {4, 3, 0, 1, 2}); }),
        unfolded("custom.Convolution2DTransposeBias", &transposed_convolution_with_bias),
        unfolded("tflite.FULLY_CONNECTED", &fully_connected),
        unfolded("tflite.BATCH_MATMUL", &batch_matmul),
    };
}

} // namespace weft::detail::model::tflite

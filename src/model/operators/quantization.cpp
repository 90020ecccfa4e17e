// The conversions, and the operators that are a float operator between two of them.

#include <model/operators/quantization.hpp>

#include <model/array/layers.hpp>

#include <numeric>
#include <string>

namespace weft::detail::model {
namespace {

Scaling scaling_with_axis(const Context& c) {
    return {c[1], c.optional(2), c.integer("axis", 1), c.integer("block_size", 0)};
}

Arrays lower_quantize(const Context& c) {
    const DType type = onnx_type(c.integer("output_dtype", 0)).value_or(DType::u8);
    const Array stored = scaling_with_axis(c).quantize(c[0], type);
    const int bits = c.has(2) ? c.input_tensor(2).stored_bits : 0;
    const int lowest = bits != 0 && stored.type() == DType::i8 ? -(1 << (bits - 1)) : 0;
    return bits != 0 ? clip(stored, lowest, lowest + (1 << bits) - 1) : stored;
}

Arrays lower_dequantize(const Context& c) {
    const Array real = scaling_with_axis(c).dequantize(c[0]);
    return cast(real, onnx_type(c.integer("output_dtype", 0)).value_or(real.type()));
}

std::string output_dtype_obstacle(const Operation& operation, const Network& /*network*/) {
    const auto type = operation.attributes.find("output_dtype");
    const Index number =
        type == operation.attributes.end() || type->second.integers.empty() ? 0 : type->second.integers[0];
    return number == 0 || onnx_type(number) ? "" : "to " + onnx_type_name(number);
}

Arrays lower_dynamic_quantize(const Context& c) {
    const Scaling scaling = fit_uint8(c[0]);
    return {scaling.quantize(c[0]), scaling.scale, scaling.zero};
}

Array real_input(const Context& c, std::size_t input) {
    return Scaling::at(c, input + 1).dequantize(c[input]);
}

/// ONNX Runtime's QLinear operators: each tensor is followed by its scale and its zero point.
template <std::size_t Tensors>
Arrays between_conversions(const Context& c) {
    std::vector<Array> inputs(Tensors);
    for (std::size_t i = 0; i < Tensors; ++i)
        inputs[i] = c.flag("channels_last") ? move_axis(real_input(c, 3 * i), -1, 1) : real_input(c, 3 * i);
    const std::string_view type = std::string_view(c.operation().type).substr(sizeof("com.microsoft.QLinear") - 1);
    const Array result = find_operator(type)->lower(c.with(std::move(inputs))).at(0);
    return Scaling::at(c, 3 * Tensors)
        .quantize(c.flag("channels_last") ? move_axis(result, 1, -1) : result, c[0].type());
}

Arrays lower_qlinear_softmax(const Context& c) {
    const Index axis = c[0].axis(c.integer("axis", -1));
    std::vector<Index> axes(static_cast<std::size_t>(c.integer("opset", 13) < 13 ? c[0].rank() - axis : 1));
    std::iota(axes.begin(), axes.end(), axis);
    return Scaling::at(c, 3).quantize(softmax(real_input(c, 0), axes), c[0].type());
}

Arrays lower_qlinear_concat(const Context& c) {
    std::vector<Array> parts;
    for (std::size_t input = 2; input < c.inputs().size(); input += 3)
        parts.push_back(Scaling::at(c, 0).quantize(real_input(c, input)));
    return concatenate(parts, c.integer("axis"));
}

Arrays lower_qlinear_where(const Context& c) {
    return Scaling::at(c, 7).quantize(where(c[0], real_input(c, 1), real_input(c, 4)), c[1].type());
}

/// Bytes that hold several integers each, the first in the lowest bits, as rows of one integer a byte.
Array unpack_bits(const Array& packed, Index rows, Index bits) {
    const Array shifts = cast(arange(8 / bits) * bits, DType::u8);
    return reshape((reshape(packed, {rows, -1, 1}) >> shifts) & ((1 << bits) - 1), {rows, -1});
}

/// Weights of a few bits, with a scale for each block. They are widened once.
Arrays lower_matmul_nbits(const Context& c) {
    const Index bits = c.integer("bits", 4);
    const Index outputs = c.integer("N");
    require(bits == 2 || bits == 4 || bits == 8, "bits cannot be ", bits);
    require(!c.has(4), "reordered blocks are not supported");
    const Arrays weights = c.once({1, 2, 3}, [&]() -> Arrays {
        const Array scales = reshape(c[2], {outputs, -1, 1});
        const Index blocks = scales.extent(1);
        Array zeros = full(scales.type(), {}, 1 << (bits - 1));
        if (c.has(3)) {
            zeros = is_float(c[3].type()) ? c[3] : narrow(unpack_bits(c[3], outputs, bits), 1, 0, blocks);
            zeros = cast(reshape(zeros, scales.shape()), scales.type());
        }
        const Array stored = reshape(unpack_bits(c[1], outputs, bits), {outputs, blocks, c.integer("block_size")});
        return narrow(reshape((cast(stored, scales.type()) - zeros) * scales, {outputs, -1}), 1, 0, c.integer("K"));
    });
    const Array sums = matmul(c[0], transpose(weights[0], {1, 0}));
    return c.has(5) ? sums + c[5] : sums;
}

} // namespace

Array Scaling::spread(const Array& values, const Array& x) const {
    if (values.size() == 1)
        return reshape(values, {});
    if (block <= 0) {
        if (values.rank() != 1 || values.size() != x.extent(axis))
            fail<ShapeError>("parameters of shape ", values.shape(), " do not fit axis ", axis, " of ", x.shape());
        return along_axis(values, axis, x.rank());
    }
    const Array repeated = take(values, arange(x.extent(axis)) / block, axis);
    check_broadcast("the blocks", repeated.shape(), x.shape());
    return repeated;
}

Array Scaling::dequantize(const Array& stored) const {
    require(!is_float(stored.type()) && is_float(scale.type()), "cannot dequantise ", name_of(stored.type()),
            " with a scale of type ", name_of(scale.type()));
    const bool is_byte = stored.type() == DType::i8 || stored.type() == DType::u8;
    return apply(
        Function::dequantize, scale.type(),
        {is_byte ? stored : cast(stored, DType::i32), spread(scale, stored), zero ? Operand(spread(zero, stored)) : 0});
}

Array Scaling::quantize(const Array& real, DType type) const {
    return apply(Function::quantize, zero ? zero.type() : type,
                 {is_float(real.type()) ? real : cast(real, DType::f32), spread(scale, real),
                  zero ? Operand(spread(zero, real)) : 0});
}

Scaling fit_uint8(const Array& real) {
    std::vector<Index> axes(real.shape().size());
    std::iota(axes.begin(), axes.end(), 0);
    const Array least = minimum(reshape(reduce(Reducer::minimum, real, axes), {}), 0);
    const Array range = maximum(reshape(reduce(Reducer::maximum, real, axes), {}), 0) - least;
    const Array scale = where(equal(range, 0), 1, range / 255);
    return {scale, Scaling{scale}.quantize(-least)};
}

Operators quantization_operators() {
    constexpr Operator::Folding folds = Operator::Folding::allowed;
    return {
        {"DequantizeLinear", &lower_dequantize, folds, &output_dtype_obstacle},
        {"DynamicQuantizeLinear", &lower_dynamic_quantize},
        {"QuantizeLinear", &lower_quantize, folds, &output_dtype_obstacle},
        {"com.microsoft.DequantizeLinear", &lower_dequantize},
        {"com.microsoft.MatMulNBits", &lower_matmul_nbits},
        {"com.microsoft.QLinearAdd", &between_conversions<2>},
        {"com.microsoft.QLinearAveragePool", &between_conversions<1>},
        {"com.microsoft.QLinearConcat", &lower_qlinear_concat},
        {"com.microsoft.QLinearGlobalAveragePool", &between_conversions<1>},
        {"com.microsoft.QLinearLeakyRelu", &between_conversions<1>},
        {"com.microsoft.QLinearMul", &between_conversions<2>},
        {"com.microsoft.QLinearSigmoid", &between_conversions<1>},
        {"com.microsoft.QLinearSoftmax", &lower_qlinear_softmax},
        {"com.microsoft.QLinearWhere", &lower_qlinear_where},
        {"com.microsoft.QuantizeLinear", &lower_quantize},
    };
}

} // namespace weft::detail::model

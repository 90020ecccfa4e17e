// Products of bytes, in the three forms that ONNX has: QDQ, QOperator and dynamic. The output stage is their epilogue.

#include <model/operators/products.hpp>
#include <model/operators/quantization.hpp>
#include <model/operators/recurrent.hpp>
#include <model/operators/tools.hpp>

#include <optional>

namespace weft::detail::model {
namespace {

enum class Kind : std::uint8_t { conv, conv_transpose, gemm, matmul };

struct QuantizedProduct {
    Kind kind;
    Array left;
    Scaling left_scaling;
    Array right;
    Scaling right_scaling;
    Array bias{}; ///< `int32` in steps of the sums, or real
    std::optional<Scaling> output{};
    double alpha = 1;

    [[nodiscard]] Array lower(const Context& c) const {
        const ZeroPoints zeros{left_scaling.zero, right_scaling.zero};
        const Finish finish = [&](const Array& sums) { return output_stage(sums); };
        if (kind == Kind::matmul)
            return finish(matmul(left, right, zeros));
        return (kind == Kind::conv   ? onnx_conv
                : kind == Kind::gemm ? onnx_gemm
                                     : onnx_conv_transpose)(c, left, right, zeros, finish);
    }

private:
    [[nodiscard]] Array output_stage(const Array& sums) const {
        const bool is_matrix = kind == Kind::gemm || kind == Kind::matmul;
        const auto of_outputs = [&](const Array& values) {
            return is_matrix && values.size() != 1 ? values : along_axis(values, 1, sums.rank());
        };
        const Array& rows = left_scaling.scale;
        Array step = cast(rows.rank() <= 1 ? along_axis(rows, 0, 2) : rows, DType::f32) *
                     cast(of_outputs(right_scaling.scale), DType::f32);
        step = alpha == 1 ? step : step * alpha;
        check_broadcast("the scales", step.shape(), sums.shape());
        Array addend = bias ? of_outputs(bias) : full(DType::i32, {}, 0);
        check_broadcast("the bias", addend.shape(), sums.shape());
        const bool is_real = is_float(addend.type());
        if (const std::optional<Array> whole = is_real && output ? in_steps(addend, step) : std::nullopt)
            addend = *whole;
        if (output && !is_float(addend.type())) {
            const Array zero = output->zero ? reshape(output->zero, {}) : full(left.type(), {}, 0);
            const Array factor = step / cast(reshape(output->scale, {}), DType::f32);
            return apply(Function::rescale, zero.type(), {sums, addend, factor, zero});
        }
        Array real = apply(Function::dequantize, rows.type(), {sums, step, is_real ? Operand(0) : -addend});
        real = is_real ? real + addend : real;
        return output ? output->quantize(real) : real;
    }

    /// A real bias as the integers from which it was dequantised, if it was.
    static std::optional<Array> in_steps(const Array& real, const Array& step) {
        if (!real.is_known() || !step.is_known() || real.size() == 0)
            return std::nullopt;
        const Array steps = cast(real, DType::f32) / step;
        const Array whole = apply(Function::round, {steps});
        const Array size = apply(Function::abs, {steps});
        const Array is_near = (apply(Function::abs, {steps - whole}) <= size * 1e-6) & (size < 0x1p30);
        if (to_integer(reduce(Reducer::minimum, reshape(is_near, {-1}), {0})) == 0)
            return std::nullopt;
        return cast(whole, DType::i32);
    }
};

bool is_stored_byte(const Array& x) {
    return x.type() == DType::i8 || x.type() == DType::u8;
}

/// Whether the scales of the right operand can be applied after the sums: there is one, or one for each output.
bool scales_follow_outputs(const Context& c, Kind kind, const Array& weights, const Scaling& scaling) {
    if (scaling.is_per_tensor())
        return true;
    const Index outputs = kind == Kind::conv || (kind == Kind::gemm && c.flag("transB")) ? 0
                          : kind == Kind::conv_transpose                                 ? 1
                                                                                         : weights.rank() - 1;
    return weights.rank() >= 2 && weights.axis(scaling.axis) == outputs && scaling.scale.rank() == 1 &&
           (kind != Kind::conv_transpose || c.integer("group", 1) == 1);
}

/// What passes/quantization.cpp makes of the QDQ form. The inputs are each operand with its scale and its zero point,
/// a real bias, and then perhaps the scale and the zero point of the result.
template <Kind kind>
Arrays lower_between_conversions(const Context& c) {
    const std::vector<Index> axes = c.integers("quantized_axes");
    const Scaling left{c[1], c.optional(2), axes.at(axes.size() - 2)};
    const Scaling right{c[4], c.optional(5), axes.back()};
    const std::optional<Scaling> output = c.has(7) ? std::optional(Scaling::at(c, 7)) : std::nullopt;
    if (is_stored_byte(c[0]) && is_stored_byte(c[3]) && left.is_per_tensor() &&
        scales_follow_outputs(c, kind, c[3], right) && c.real("beta", 1) == 1)
        return QuantizedProduct{kind, c[0], left, c[3], right, c.optional(6), output, c.real("alpha", 1)}.lower(c);
    const Arrays weights = c.once({3, 4, 5}, [&]() -> Arrays { return right.dequantize(c[3]); });
    const std::string_view type = std::string_view(c.operation().type).substr(sizeof("weft.Quantized") - 1);
    const Array real = find_operator(type)->lower(c.with({left.dequantize(c[0]), weights[0], c.optional(6)})).at(0);
    return output ? output->quantize(real) : real;
}

template <Kind kind>
Arrays lower_qlinear(const Context& c) {
    const bool is_last = c.flag("channels_last");
    const Array x = is_last ? move_axis(c[0], -1, 1) : c[0];
    const Array y =
        QuantizedProduct{kind, x, Scaling::at(c, 1), c[3], Scaling::at(c, 4), c.optional(8), Scaling::at(c, 6)}.lower(
            c);
    return is_last ? move_axis(y, 1, -1) : y;
}

Arrays lower_qgemm(const Context& c) {
    const std::optional<Scaling> output = c.has(7) ? std::optional(Scaling::at(c, 7)) : std::nullopt;
    return QuantizedProduct{Kind::gemm,    c[0],   Scaling::at(c, 1), c[3], Scaling::at(c, 4),
                            c.optional(6), output, c.real("alpha", 1)}
        .lower(c);
}

Arrays lower_matmul_to_float(const Context& c) {
    return QuantizedProduct{Kind::matmul, c[0], {c[2], c.optional(4)}, c[1], {c[3], c.optional(5)}, c.optional(6)}
        .lower(c);
}

Arrays lower_dynamic_matmul(const Context& c) {
    const Scaling scaling = fit_uint8(c[0]);
    return QuantizedProduct{Kind::matmul, scaling.quantize(c[0]), scaling, c[1], Scaling::at(c, 2), c.optional(4)}
        .lower(c);
}

/// W and R have a column for each sum. Their scales and zero points follow the inputs of LSTM.
Arrays lower_dynamic_lstm(const Context& c) {
    const Index directions = c.text("direction") == "bidirectional" ? 2 : 1;
    const Index hidden = c[2].extent(1);
    const auto product_with = [&](const char* name, const Array& weights, Index depth, const Scaling& scaling) {
        require(is_stored_byte(weights), name, " must be bytes, but it is ", name_of(weights.type()));
        require_shape(name, weights, {directions, depth, 4 * hidden});
        const Shape parameters = scaling.scale.rank() == 1 ? Shape{directions} : Shape{directions, 4 * hidden};
        require_shape("a scale", scaling.scale, parameters);
        require_shape("a zero point", scaling.zero, parameters);
        return [&c, weights, scaling](const Array& rows, Index direction) {
            const Scaling fitted = fit_uint8(rows);
            const Scaling own{select(scaling.scale, 0, direction), select(scaling.zero, 0, direction)};
            return QuantizedProduct{Kind::matmul, fitted.quantize(rows), fitted, select(weights, 0, direction), own}
                .lower(c);
        };
    };
    return lower_lstm(c, hidden, product_with("W", c[1], c[0].extent(-1), Scaling::at(c, 8)),
                      product_with("R", c[2], hidden, Scaling::at(c, 10)));
}

ZeroPoints integer_zero_points(const Context& c) {
    require(is_stored_byte(c[0]) && is_stored_byte(c[1]), "the operands must be bytes, but they are ",
            name_of(c[0].type()), " and ", name_of(c[1].type()));
    return {c.optional(2), c.optional(3)};
}

Arrays lower_conv_integer(const Context& c) {
    return onnx_conv(c, c[0], c[1], integer_zero_points(c), [](const Array& sums) { return sums; });
}

} // namespace

Operators quantized_operators() {
    return {
        {"ConvInteger", &lower_conv_integer},
        {"MatMulInteger", [](const Context& c) -> Arrays { return matmul(c[0], c[1], integer_zero_points(c)); }},
        {"QLinearConv", &lower_qlinear<Kind::conv>},
        {"QLinearMatMul", &lower_qlinear<Kind::matmul>},
        {"com.microsoft.DynamicQuantizeLSTM", &lower_dynamic_lstm, Operator::Folding::never},
        {"com.microsoft.DynamicQuantizeMatMul", &lower_dynamic_matmul},
        {"com.microsoft.MatMulIntegerToFloat", &lower_matmul_to_float},
        {"com.microsoft.QGemm", &lower_qgemm},
        {"com.microsoft.QLinearConv", &lower_qlinear<Kind::conv>},
        {"com.microsoft.QLinearConvTranspose", &lower_qlinear<Kind::conv_transpose>},
        {"weft.QuantizedConv", &lower_between_conversions<Kind::conv>},
        {"weft.QuantizedConvTranspose", &lower_between_conversions<Kind::conv_transpose>},
        {"weft.QuantizedGemm", &lower_between_conversions<Kind::gemm>},
        {"weft.QuantizedMatMul", &lower_between_conversions<Kind::matmul>},
    };
}

} // namespace weft::detail::model

// Elementwise arithmetic, comparisons, logic and casts.

#include <model/operators/tools.hpp>

#include <cstddef>

namespace weft::detail::model {
namespace {

template <Function function>
Array combine_inputs(const Context& op) {
    Array result = op[0];
    for (std::size_t input = 1; input < op.inputs().size(); ++input)
        result = apply(function, {result, op[input]});
    return result;
}

/// The result has the type of the base, whatever that of the exponent.
Arrays onnx_pow(const Context& op) {
    const Array& base = op[0];
    const Array& exponent = op[1];
    if (!is_float(base.type())) {
        const DType common = is_float(exponent.type())        ? DType::f64
                             : base.type() == exponent.type() ? base.type()
                                                              : DType::i64;
        return cast(apply(Function::pow, {cast(base, common), cast(exponent, common)}), base.type());
    }
    if (exponent.is_known() && exponent.size() == 1 && exponent.rank() <= base.rank())
        return raised(base, to_real(exponent));
    const Array real = as_real(base);
    return cast(apply(Function::pow, {real, cast(exponent, real.type())}), base.type());
}

Arrays onnx_clip(const Context& op) {
    const auto bound = [&](std::size_t input, const char* name) {
        if (op.has_attribute(name))
            return full(op[0].type(), {}, op.real(name));
        return op.has(input) ? as_scalar(op[input]) : Array();
    };
    const Array low = bound(1, "min");
    const Array high = bound(2, "max");
    if (low && high)
        return clip(op[0], low, high);
    if (low)
        return maximum(op[0], low);
    return high ? minimum(op[0], high) : op[0];
}

Arrays onnx_is_inf(const Context& op) {
    const bool positive = op.flag("detect_positive", true);
    const bool negative = op.flag("detect_negative", true);
    if (positive && negative)
        return equal(apply(Function::abs, {op[0]}), endless);
    if (positive || negative)
        return equal(op[0], positive ? endless : -endless);
    return full(DType::boolean, op[0].shape(), 0);
}

Arrays onnx_bit_shift(const Context& op) {
    require(op.has_attribute("direction"), "the attribute direction is missing");
    return op.choice("direction", {"LEFT", "RIGHT"}) == 0 ? op[0] << op[1] : op[0] >> op[1];
}

Arrays onnx_mod(const Context& op) {
    return apply(op.flag("fmod") ? Function::modulo : Function::remainder, {op[0], op[1]});
}

Arrays onnx_erf(const Context& op) {
    if (is_float(op[0].type()))
        return apply(Function::erf, {op[0]});
    return cast(apply(Function::erf, {as_real(op[0])}), op[0].type());
}

} // namespace

Operators arithmetic_operators() {
    using enum Function;
    return {
        {"Abs", unary_operator<abs>},
        {"Acos", unary_operator<acos>},
        {"Acosh", unary_operator<acosh>},
        {"Add", binary_operator<add>},
        {"And", binary_operator<bit_and>},
        {"Asin", unary_operator<asin>},
        {"Asinh", unary_operator<asinh>},
        {"Atan", unary_operator<atan>},
        {"Atanh", unary_operator<atanh>},
        {"BitCast", [](const Context& op) -> Arrays { return reinterpret(op[0], type_attribute(op, "to")); },
         Operator::Folding::allowed, foreign_type},
        {"BitShift", onnx_bit_shift},
        {"BitwiseAnd", binary_operator<bit_and>},
        {"BitwiseNot", [](const Context& op) -> Arrays { return ~op[0]; }},
        {"BitwiseOr", binary_operator<bit_or>},
        {"BitwiseXor", binary_operator<bit_xor>},
        {"Cast", [](const Context& op) -> Arrays { return model::cast(op[0], type_attribute(op, "to")); },
         Operator::Folding::allowed, foreign_type},
        {"CastLike", [](const Context& op) -> Arrays { return model::cast(op[0], op[1].type()); }},
        {"Ceil", unary_operator<ceil>},
        {"Clip", onnx_clip},
        {"Cos", unary_operator<cos>},
        {"Cosh", unary_operator<cosh>},
        {"Div", binary_operator<divide>},
        {"Equal", binary_operator<equal>},
        {"Erf", onnx_erf},
        {"Exp", unary_operator<exp>},
        {"Expm1", unary_operator<expm1>},
        {"Floor", unary_operator<floor>},
        {"Greater", [](const Context& op) -> Arrays { return op[0] > op[1]; }},
        {"GreaterOrEqual", [](const Context& op) -> Arrays { return op[0] >= op[1]; }},
        {"IsInf", onnx_is_inf},
        {"IsNaN", [](const Context& op) -> Arrays { return ~model::equal(op[0], op[0]); }},
        {"Less", binary_operator<less>},
        {"LessOrEqual", binary_operator<less_equal>},
        {"Log", unary_operator<log>},
        {"Log1p", unary_operator<log1p>},
        {"Max", [](const Context& op) -> Arrays { return combine_inputs<maximum>(op); }},
        {"Mean", [](const Context& op) -> Arrays { return combine_inputs<add>(op) / op.inputs().size(); }},
        {"Min", [](const Context& op) -> Arrays { return combine_inputs<minimum>(op); }},
        {"Mod", onnx_mod},
        {"Mul", binary_operator<multiply>},
        {"Neg", unary_operator<negate>},
        {"Not", [](const Context& op) -> Arrays { return ~op[0]; }},
        {"Or", binary_operator<bit_or>},
        {"Pow", onnx_pow},
        {"Reciprocal", [](const Context& op) -> Arrays { return 1 / op[0]; }},
        {"Round", unary_operator<round>},
        {"Sign", unary_operator<sign>},
        {"Sin", unary_operator<sin>},
        {"Sinh", unary_operator<sinh>},
        {"Sqrt", unary_operator<sqrt>},
        {"Sub", binary_operator<subtract>},
        {"Sum", [](const Context& op) -> Arrays { return combine_inputs<add>(op); }},
        {"Tan", unary_operator<tan>},
        {"Where", [](const Context& op) -> Arrays { return model::where(op[0], op[1], op[2]); }},
        {"Xor", binary_operator<bit_xor>},
    };
}

} // namespace weft::detail::model

// Activation functions, and dropout.

#include <model/operators/tools.hpp>

namespace weft::detail::model {
namespace {

Array gelu_of(const Context& op) {
    return apply(op.choice("approximate", {"none", "tanh"}) == 0 ? Function::gelu : Function::gelu_tanh, {op[0]});
}

Array swish_of(const Context& op, double usual_alpha) {
    return apply(Function::swish, {op[0], op.real("alpha", usual_alpha)});
}

Array gated_by(const Array& gate, const Array& values) {
    require_shape("B", values, gate.shape());
    return gate * values;
}

Arrays onnx_celu(const Context& op) {
    const double alpha = op.real("alpha", 1);
    return maximum(op[0], 0) + minimum(alpha * apply(Function::expm1, {op[0] / alpha}), 0);
}

Arrays onnx_elu(const Context& op) {
    return apply(Function::elu, {op[0], op.real("alpha", 1)});
}

Arrays onnx_selu(const Context& op) {
    return apply(Function::elu, {op[0], op.real("alpha", 1.6732632423543772)}) * op.real("gamma", 1.0507009873554805);
}

Arrays onnx_hard_sigmoid(const Context& op) {
    return apply(Function::hard_sigmoid, {op[0], op.real("alpha", 0.2), op.real("beta", 0.5)});
}

Arrays onnx_leaky_relu(const Context& op) {
    return apply(Function::leaky_relu, {op[0], op.real("alpha", 0.01)});
}

Arrays onnx_prelu(const Context& op) {
    if (is_float(op[0].type()))
        return apply(Function::leaky_relu, {op[0], op[1]});
    return where(op[0] < 0, op[0] * op[1], op[0]);
}

Arrays onnx_mish(const Context& op) {
    return op[0] * apply(Function::tanh, {apply(Function::softplus, {op[0]})});
}

Arrays onnx_shrink(const Context& op) {
    const Array x = as_real(op[0]);
    const double bias = op.real("bias", 0);
    const double threshold = op.real("lambd", 0.5);
    return cast(where(x < -threshold, x + bias, where(x > threshold, x - bias, 0)), op[0].type());
}

Arrays onnx_dropout(const Context& op) {
    if (op.has(2) && to_integer(op[2]) != 0) {
        const double ratio = op.has(1) ? to_real(op[1]) : 0.5;
        require(ratio == 0, "training with a ratio of ", ratio, " is not supported");
    }
    return {op[0], full(op.version() < 10 ? op[0].type() : DType::boolean, op[0].shape(), 1)};
}

Arrays microsoft_fast_gelu(const Context& op) {
    return apply(Function::gelu_tanh, {plus_optional(op[0], op.optional(1))});
}

} // namespace

Operators activation_operators() {
    return {
        {"Celu", onnx_celu},
        {"Dropout", onnx_dropout},
        {"Elu", onnx_elu},
        {"GeGLU", [](const Context& op) -> Arrays { return gated_by(gelu_of(op), op[1]); }},
        {"Gelu", [](const Context& op) -> Arrays { return gelu_of(op); }},
        {"HardSigmoid", onnx_hard_sigmoid},
        {"HardSwish", unary_operator<Function::hard_swish>},
        {"LeakyRelu", onnx_leaky_relu},
        {"Mish", onnx_mish},
        {"PRelu", onnx_prelu},
        {"Relu", [](const Context& op) -> Arrays { return maximum(op[0], 0); }},
        {"Selu", onnx_selu},
        {"Shrink", onnx_shrink},
        {"Sigmoid", unary_operator<Function::sigmoid>},
        {"Softplus", unary_operator<Function::softplus>},
        {"Softsign", [](const Context& op) -> Arrays { return op[0] / (1 + apply(Function::abs, {op[0]})); }},
        {"SwiGLU", [](const Context& op) -> Arrays { return gated_by(swish_of(op, 1), op[1]); }},
        {"Swish", [](const Context& op) -> Arrays { return swish_of(op, 1); }},
        {"Tanh", unary_operator<Function::tanh>},
        {"ThresholdedRelu", [](const Context& op) -> Arrays { return where(op[0] > op.real("alpha", 1), op[0], 0); }},
        {"com.microsoft.BiasGelu", [](const Context& op) -> Arrays { return apply(Function::gelu, {op[0] + op[1]}); }},
        {"com.microsoft.FastGelu", microsoft_fast_gelu},
        {"com.microsoft.Gelu", unary_operator<Function::gelu>},
        {"com.microsoft.QuickGelu", [](const Context& op) -> Arrays { return swish_of(op, 1.702); }},
    };
}

} // namespace weft::detail::model

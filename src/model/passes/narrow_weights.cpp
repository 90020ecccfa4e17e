// The CPU multiplies floats by weights of `half`, `bfloat16` and `int8` as they are, which spares memory and bandwidth.

#include <model/array/expr.hpp>
#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <vector>

namespace weft::detail::model {
namespace {

bool is_matrix_product(const Operation& operation) {
    return (operation.type == "MatMul" || operation.type == "Gemm") && operation.outputs.size() == 1;
}

bool is_large_matrix(const Array& x) {
    return x && x.rank() == 2 && x.extent(0) >= 16 && x.extent(1) >= 16;
}

bool is_zero(const Array& x) {
    return x && x.size() != 0 && to_integer(reduce(Reducer::maximum, ~equal(reshape(x, {-1}), 0), {0})) == 0;
}

/// Lets a product apply the scales of symmetric `int8` weights to its sums.
void scale_sums(Network& network, const Uses& uses, Operation& product) {
    const Operation* const conversion = uses.writer(Uses::input(product, 1), "DequantizeLinear");
    if (conversion == nullptr || !uses.has_one_reader(product.inputs[1]) ||
        conversion->attributes.size() > conversion->attributes.count("axis"))
        return;
    const Array weights = uses.constant(Uses::input(*conversion, 0));
    const Array scales = uses.constant(Uses::input(*conversion, 1));
    const Array zeros = uses.constant(Uses::input(*conversion, 2));
    if (!is_large_matrix(weights) || weights.type() != DType::i8 || !scales || scales.type() != DType::f32 ||
        (Uses::input(*conversion, 2) != no_tensor && !(is_zero(zeros) && zeros.size() == scales.size())))
        return;
    const Index outputs = product.type == "Gemm" && integer_attribute(product, "transB", 0) != 0 ? 0 : 1;
    const Index axis = integer_attribute(*conversion, "axis", 1);
    if (scales.size() != 1 &&
        (scales.shape() != Shape{weights.extent(outputs)} || (axis != outputs && axis != outputs - 2)))
        return;
    product.inputs[1] = network.add({.name = "weights", .constant = {weights.expr(), DType::f32}});
    product.inputs.resize(3, no_tensor);
    product.inputs.push_back(network.add({.name = "scales", .constant = reshape(scales, {-1})}));
    product.type = "weft.Scaled" + product.type;
    product.definition = find_operator(product.type);
}

} // namespace

void settle_narrow_weights(Network& network, bool is_host) {
    const Uses uses(network);
    std::vector<bool> stays_narrow(network.tensors.size());
    for (const Graph& graph : network.graphs) {
        for (const Operation& operation : graph.operations) {
            const TensorId weights = Uses::input(operation, 1);
            if (is_host && is_matrix_product(operation) && is_large_matrix(uses.constant(weights)))
                stays_narrow[weights] = uses.has_one_reader(weights);
        }
    }
    for (TensorId tensor = 0; tensor < stays_narrow.size(); ++tensor) {
        if (const Array constant = uses.constant(tensor); constant && !stays_narrow[tensor])
            network.tensors[tensor].constant = widened(constant);
    }
}

void keep_byte_weights(Network& network) {
    const Uses uses(network);
    for (Graph& graph : network.graphs) {
        for (Operation& operation : graph.operations) {
            if (is_matrix_product(operation))
                scale_sums(network, uses, operation);
        }
    }
}

void keep_half_weights(Network& network) {
    const Uses uses(network);
    for (Graph& graph : network.graphs) {
        for (Operation& operation : graph.operations) {
            const TensorId given = Uses::input(operation, 1);
            if (operation.type != "tflite.FULLY_CONNECTED" || given == no_tensor || !uses.has_one_reader(given))
                continue;
            const Operation* const conversion = uses.writer(given, "tflite.DEQUANTIZE");
            const TensorId stored = conversion != nullptr ? Uses::input(*conversion, 0) : given;
            const Array weights = uses.constant(stored);
            if (!is_large_matrix(weights) || weights.type() != DType::f16 || !uses.has_one_reader(stored))
                continue;
            // The reader has widened them, so narrowing is exact.
            const Array narrow{convert(weights.expr(), DType::f16), DType::f32};
            operation.inputs[1] = network.add({.name = "weights", .type = DType::f32, .constant = narrow});
        }
    }
}

} // namespace weft::detail::model

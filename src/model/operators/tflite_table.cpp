#include <model/operators/tflite.hpp>

#include <algorithm>
#include <string_view>

namespace weft::detail::model::tflite {
namespace {

Index integer_option(const Operation& operation, std::string_view name) {
    const auto found = operation.attributes.find(name);
    return found == operation.attributes.end() || found->second.integers.empty() ? 0 : found->second.integers[0];
}

} // namespace

std::string usual_obstacle(const Operation& operation, const Network& network) {
    for (const std::vector<TensorId>* tensors : {&operation.inputs, &operation.outputs}) {
        for (const TensorId id : *tensors) {
            if (id != no_tensor && !network.tensors[id].type)
                return "strings, variants, complex numbers, 8-bit floats or block-wise quantisation";
        }
    }
    const auto is_packed = [&](TensorId id) { return id != no_tensor && network.tensors[id].stored_bits != 0; };
    if (std::any_of(operation.outputs.begin(), operation.outputs.end(), is_packed) &&
        std::none_of(operation.inputs.begin(), operation.inputs.end(), is_packed))
        return "results of fewer than 8 bits";
    const bool is_recurrent =
        operation.type.ends_with("LSTM") || operation.type.ends_with("RNN") || operation.type.ends_with("SVDF");
    if (const Index activation = integer_option(operation, "activation"); activation > (is_recurrent ? 4 : 3))
        return text("the fused activation ", activation);
    for (const char* name : {"weights_format", "kernel_type", "diagonal_recurrent_tensors"}) {
        if (integer_option(operation, name) != 0)
            return text(name, " other than 0");
    }
    const auto specification = operation.attributes.find("quant_spec");
    if (specification != operation.attributes.end() && specification->second.texts != std::vector<std::string>(1))
        return "a quant_spec";
    const auto intermediates = operation.attributes.find("intermediate_scales");
    if (is_recurrent && intermediates != operation.attributes.end() && intermediates->second.reals.size() > 5)
        return "gates of 8 bits";
    return {};
}

std::string quantized_obstacle(const Operation& operation, const Network& network) {
    for (const TensorId id : operation.outputs) {
        if (id != no_tensor && is_quantized(network.tensors[id]))
            return "quantised tensors";
    }
    return usual_obstacle(operation, network);
}

} // namespace weft::detail::model::tflite

namespace weft::detail::model {

Operators tflite_operators() {
    using namespace tflite;
    Operators all;
    for (const auto family : {&activation_operators, &arithmetic_operators, &control_operators, &conversion_operators,
                              &indexing_operators, &lstm_operators, &product_operators, &recurrent_operators,
                              &reduction_operators, &shape_operators, &softmax_operators, &window_operators}) {
        for (Operator row : family()) {
            row.obstacle = row.obstacle != nullptr ? row.obstacle : &usual_obstacle;
            all.push_back(row);
        }
    }
    return all;
}

} // namespace weft::detail::model

#include <weft/core/catching.hpp>

#include <model/array/constant.hpp>
#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <array>
#include <optional>

namespace weft::detail::model {
namespace {

/// `x * factor + addend`, with a vector or one element each. An absent factor is 1.
struct Affine {
    Array factor;
    Array addend;
};

/// A constant that varies along the channels of a convolution's result alone, as a vector.
Array of_channels(const Array& values, const Array& weights) {
    const bool fits =
        values && values.type() == weights.type() && values.rank() <= weights.rank() &&
        (values.size() == 1 || (values.rank() >= weights.rank() - 1 && values.size() == weights.extent(0) &&
                                values.extent(1 - weights.rank()) == values.size()));
    return fits ? reshape(values, {-1}) : Array();
}

std::optional<Affine> as_affine(const Operation& operation, std::size_t position, const Array& weights,
                                const Uses& uses) {
    if (operation.type == "Add" || operation.type == "Mul") {
        const Array values = of_channels(uses.constant(Uses::input(operation, 1 - position)), weights);
        if (!values || operation.inputs.size() != 2)
            return std::nullopt;
        return operation.type == "Add" ? Affine{{}, values} : Affine{values, full(values.type(), {}, 0)};
    }
    if (operation.type != "BatchNormalization" || position != 0 ||
        integer_attribute(operation, "training_mode", 0) != 0)
        return std::nullopt;
    std::array<Array, 4> vectors;
    for (std::size_t i = 0; i < vectors.size(); ++i) {
        vectors[i] = uses.constant(Uses::input(operation, i + 1));
        if (!vectors[i] || vectors[i].shape() != Shape{weights.extent(0)} || vectors[i].type() != weights.type())
            return std::nullopt;
    }
    const auto& [gamma, beta, mean, variance] = vectors;
    const Array factor = gamma / apply(Function::sqrt, {variance + real_attribute(operation, "epsilon", 1e-5)});
    return Affine{factor, beta - mean * factor};
}

void fold_into_convolution(Network& network, Uses& uses, Operation& operation, std::size_t position) {
    const Operation* const convolution = uses.writer(Uses::input(operation, position), "Conv");
    if (convolution == nullptr || !uses.has_one_reader(convolution->outputs[0]))
        return;
    const Array weights = uses.constant(Uses::input(*convolution, 1));
    const TensorId bias_id = Uses::input(*convolution, 2);
    if (!weights || weights.rank() < 3 || !is_float(weights.type()))
        return;
    const Array bias = bias_id != no_tensor ? uses.constant(bias_id) : full(weights.type(), {weights.extent(0)}, 0);
    const std::optional<Affine> affine = as_affine(operation, position, weights, uses);
    if (!affine || !bias || bias.shape() != Shape{weights.extent(0)} || bias.type() != weights.type())
        return;
    Operation folded = *convolution;
    folded.inputs.resize(3);
    folded.inputs[2] =
        network.add({.name = "bias", .constant = (affine->factor ? bias * affine->factor : bias) + affine->addend});
    if (affine->factor) {
        folded.inputs[1] =
            network.add({.name = "weights", .constant = weights * along_axis(affine->factor, 0, weights.rank())});
        uses.drop_reader(convolution->inputs[1]);
    }
    Uses::replace(operation, std::move(folded));
}

} // namespace

void fold_into_weights(Network& network) {
    Uses uses(network);
    const auto fold_all = [&] {
        for (Graph& graph : network.graphs) {
            for (Operation& operation : graph.operations) {
                for (std::size_t position = 0; position < 2 && operation.outputs.size() == 1; ++position)
                    fold_into_convolution(network, uses, operation, position);
            }
        }
    };
    // Once the budget is spent, the rest are fused as epilogues.
    catching<Budget::Spent>(fold_all, [](const Budget::Spent& /*spent*/) {});
}

} // namespace weft::detail::model

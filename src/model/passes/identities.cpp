#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <numeric>

namespace weft::detail::model {

void skip_identities(Network& network) {
    std::vector<TensorId> original(network.tensors.size());
    std::iota(original.begin(), original.end(), TensorId{0});
    for (Graph& graph : network.graphs) {
        for (Operation& operation : graph.operations) {
            for (TensorId& input : operation.inputs)
                input = input != no_tensor ? original[input] : input;
            if (operation.type == "Identity" && operation.outputs.size() == 1 && operation.outputs[0] != no_tensor &&
                Uses::input(operation, 0) != no_tensor)
                original[operation.outputs[0]] = operation.inputs[0];
        }
    }
}

} // namespace weft::detail::model

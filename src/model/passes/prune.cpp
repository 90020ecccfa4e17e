// Dead operations, and the lives of tensors.

#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace weft::detail::model {
namespace {

/// An operation without outputs is there for its effect, as an assignment to a variable is.
bool changes_state(const Operation& operation, const Network& network) {
    return operation.outputs.empty() || std::any_of(operation.inputs.begin(), operation.inputs.end(), [&](TensorId id) {
               return id != no_tensor && network.tensors[id].is_state;
           });
}

bool runs_graphs(const Operation& operation) {
    return std::any_of(operation.attributes.begin(), operation.attributes.end(),
                       [](const auto& named) { return named.second.graph.has_value(); });
}

} // namespace

bool has_state(const Network& network) {
    return std::any_of(network.graphs.begin(), network.graphs.end(), [&](const Graph& graph) {
        return std::any_of(graph.operations.begin(), graph.operations.end(),
                           [&](const Operation& operation) { return changes_state(operation, network); });
    });
}

void prune(Network& network, const std::vector<std::size_t>& graphs) {
    const bool graphs_have_effects = has_state(network);
    std::vector<std::vector<TensorId>> free(network.graphs.size());
    std::vector<bool> is_read(network.tensors.size());
    for (const std::size_t number : graphs) {
        Graph& graph = network.graphs[number];
        std::unordered_set<TensorId> own(graph.inputs.begin(), graph.inputs.end());
        for (const Operation& operation : graph.operations)
            own.insert(operation.outputs.begin(), operation.outputs.end());
        std::unordered_set<TensorId> needed;
        const auto read = [&](TensorId tensor, std::vector<TensorId>& released) {
            is_read[tensor] = true;
            if (needed.insert(tensor).second && !network.tensors[tensor].constant)
                (own.contains(tensor) ? released : free[number]).push_back(tensor);
        };
        graph.released.clear();
        for (const TensorId output : graph.outputs)
            read(output, graph.released);
        std::vector<Operation> kept;
        for (std::size_t place = graph.operations.size(); place-- > 0;) {
            Operation& operation = graph.operations[place];
            const bool is_needed = std::any_of(operation.outputs.begin(), operation.outputs.end(),
                                               [&](TensorId output) { return needed.contains(output); });
            if (!is_needed && !changes_state(operation, network) && !(graphs_have_effects && runs_graphs(operation)))
                continue;
            operation.released.clear();
            for (const TensorId output : operation.outputs) {
                if (output != no_tensor && !needed.contains(output))
                    operation.released.push_back(output);
            }
            for (const TensorId tensor : tensors_read(operation, free))
                read(tensor, operation.released);
            kept.push_back(std::move(operation));
        }
        for (const TensorId input : graph.inputs)
            read(input, graph.released);
        graph.operations.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
    }
    for (TensorId tensor = 0; tensor < network.tensors.size(); ++tensor) {
        if (!is_read[tensor])
            network.tensors[tensor].constant = {};
    }
}

} // namespace weft::detail::model

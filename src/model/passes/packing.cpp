#include <model/array/layers.hpp>
#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

namespace weft::detail::model {

void mark_weights(Network& network) {
    const Uses uses(network);
    for (const Graph& graph : network.graphs) {
        for (const Operation& operation : graph.operations) {
            const TensorId weights = Uses::input(operation, 1);
            const bool is_product = operation.type == "MatMul" || operation.type == "Gemm" ||
                                    operation.type == "Conv" || operation.type.starts_with("weft.Scaled");
            if (is_product && uses.constant(weights) && uses.has_one_reader(weights))
                keep_only_packed(network.tensors[weights].constant);
        }
    }
}

} // namespace weft::detail::model

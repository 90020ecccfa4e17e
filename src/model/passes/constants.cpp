#include <weft/core/catching.hpp>

#include <model/array/constant.hpp>
#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>
#include <model/plan/interpreter.hpp>

#include <algorithm>
#include <optional>
#include <utility>

namespace weft::detail::model {
namespace {

bool can_fold(const Operation& operation, const Network& network) {
    return operation.definition->folding == Operator::Folding::allowed && !operation.outputs.empty() &&
           std::all_of(operation.inputs.begin(), operation.inputs.end(), [&](TensorId id) {
               return id == no_tensor || (network.tensors[id].constant && !network.tensors[id].is_state);
           });
}

/// A branch that is never taken may well be invalid for these constants, so there an error waits for a run.
std::optional<Arrays> evaluate(Interpreter& interpreter, const Operation& operation, bool is_nested) {
#if !defined(WEFT_EXCEPTIONS)
    if (is_nested)
        return std::nullopt;
#endif
    const auto lower = [&]() -> std::optional<Arrays> {
        Arrays results = interpreter.lower(operation);
        for (std::size_t i = 0; i < operation.outputs.size(); ++i) {
            if (operation.outputs[i] != no_tensor && !results[i])
                return std::nullopt;
        }
        return results;
    };
    const auto within_budget = [&] {
        return catching<Budget::Spent>(lower, [](const Budget::Spent& /*spent*/) { return std::nullopt; });
    };
    return is_nested ? catching<Error>(within_budget, [](const Error& /*error*/) { return std::nullopt; })
                     : within_budget();
}

} // namespace

void fold_constants(Network& network, const std::vector<std::size_t>& graphs) {
    Uses uses(network);
    Interpreter interpreter(network);
    // Outer graphs come first, so that nested ones find their constants.
    for (std::size_t level = graphs.size(); level-- > 0;) {
        const bool is_nested = std::none_of(network.entries.begin(), network.entries.end(),
                                            [&](const Entry& entry) { return entry.graph == graphs[level]; });
        std::vector<Operation> left;
        for (Operation& operation : network.graphs[graphs[level]].operations) {
            const std::optional<Arrays> results =
                can_fold(operation, network) ? evaluate(interpreter, operation, is_nested) : std::nullopt;
            if (!results) {
                left.push_back(std::move(operation));
                continue;
            }
            for (std::size_t i = 0; i < operation.outputs.size(); ++i) {
                if (operation.outputs[i] != no_tensor)
                    network.tensors[operation.outputs[i]].constant = (*results)[i];
            }
            for (const TensorId input : operation.inputs)
                uses.drop_reader(input);
        }
        network.graphs[graphs[level]].operations = std::move(left);
    }
}

} // namespace weft::detail::model

// Finds the operator of each operation: a user's, or a row of the table.

#include <model/errors.hpp>
#include <model/operators/user.hpp>
#include <model/passes/passes.hpp>

#include <set>

namespace weft::detail::model {

void resolve_operators(Network& network, const Settings& settings) {
    std::set<std::string>& lacking = network.unsupported;
    for (Graph& graph : network.graphs) {
        for (Operation& operation : graph.operations) {
            if (const auto own = settings.operators.find(operation.type); own != settings.operators.end()) {
                use_user_operator(operation, own->second);
                continue;
            }
            const std::string row = (operation.is_custom ? "custom." : "") + operation.type;
            operation.definition = row.starts_with("weft.") ? nullptr : find_operator(row);
            if (operation.definition == nullptr) {
                lacking.insert(printable(operation.type));
            } else if (operation.definition->obstacle != nullptr) {
                if (const std::string obstacle = operation.definition->obstacle(operation, network); !obstacle.empty())
                    lacking.insert(text(operation.type, " (", obstacle, ")"));
            }
        }
    }
    std::string list;
    for (const std::string& item : lacking)
        list += text(list.empty() ? "" : ", ", item);
    require(lacking.empty(), "it has operators or types that are not supported: ", list,
            ". An operator can be added through ModelOptions::operators");
}

} // namespace weft::detail::model

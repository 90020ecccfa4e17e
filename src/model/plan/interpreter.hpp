#pragma once

// Walks a graph and calls its operators. On arrays that are not known, that records a plan.

#include <weft/core/platform/mutex.hpp>

#include <model/graph.hpp>
#include <model/operators/operator.hpp>

#include <map>
#include <string>
#include <vector>

namespace weft::detail::model {

/// What operations have prepared from constants, for all plans of a model.
struct Preparations {
    Mutex mutex;
    std::map<const Operation*, Arrays> results;
};

class Interpreter {
public:
    /// Folding constants needs neither a recorder nor preparations.
    explicit Interpreter(const Network& network, Recorder* recorder = nullptr, Preparations* preparations = nullptr)
        : network_(&network), recorder_(recorder), preparations_(preparations), values_(network.tensors.size()) {}

    Arrays run(const Graph& graph, std::vector<Array> inputs);
    /// Errors name the operation.
    Arrays lower(const Operation& operation);

    /// By name: what lasts from one run to the next.
    std::map<std::string, Array> state;

private:
    friend Context;

    static std::string state_name(TensorId tensor) { return text("tensor ", tensor); }
    [[nodiscard]] Array value_of(TensorId tensor) const;

    const Network* network_;
    Recorder* recorder_;
    Preparations* preparations_;
    std::vector<Array> values_;
};

} // namespace weft::detail::model

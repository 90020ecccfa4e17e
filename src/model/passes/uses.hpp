#pragma once

#include <model/graph.hpp>
#include <model/operators/operator.hpp>

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::detail::model {

/// Who writes and who reads each tensor. A pass rewrites the last operation of a pattern in place, and leaves the
/// others for `prune`.
class Uses {
public:
    explicit Uses(Network& network) : network_(&network), writers_(network.tensors.size()), readers_(writers_.size()) {
        for (Graph& graph : network.graphs) {
            for (const TensorId output : graph.outputs)
                ++readers_[output];
            for (Operation& operation : graph.operations) {
                for (const TensorId input : operation.inputs) {
                    if (input != no_tensor)
                        ++readers_[input];
                }
                for (const TensorId output : operation.outputs) {
                    if (output != no_tensor)
                        writers_[output] = &operation;
                }
            }
        }
    }

    static TensorId input(const Operation& operation, std::size_t position) {
        return position < operation.inputs.size() ? operation.inputs[position] : no_tensor;
    }

    /// The operation of this type whose only output is the tensor, or null.
    [[nodiscard]] const Operation* writer(TensorId tensor, std::string_view type = {}) const {
        const Operation* const found = tensor < writers_.size() ? writers_[tensor] : nullptr;
        return found != nullptr && (type.empty() || found->type == type) && found->outputs.size() == 1 ? found
                                                                                                       : nullptr;
    }

    [[nodiscard]] bool has_one_reader(TensorId tensor) const {
        return tensor >= readers_.size() || readers_[tensor] == 1;
    }

    /// Absent unless the tensor is a constant.
    [[nodiscard]] Array constant(TensorId tensor) const {
        const bool is_constant = tensor != no_tensor && !network_->tensors[tensor].is_state &&
                                 !network_->tensors[tensor].constant.is_sequence();
        return is_constant ? network_->tensors[tensor].constant : Array();
    }

    /// The value of a constant that has one element.
    [[nodiscard]] std::optional<double> number(TensorId tensor) const {
        const Array value = constant(tensor);
        return value && value.size() == 1 ? std::optional(to_real(value)) : std::nullopt;
    }

    /// Counts one reader less, and frees a constant that then has none.
    void drop_reader(TensorId tensor) {
        if (tensor != no_tensor && (tensor >= readers_.size() || --readers_[tensor] == 0))
            network_->tensors[tensor].constant = {};
    }

    /// Lets another operation give the outputs of this one.
    static void replace(Operation& operation, Operation other) {
        other.outputs = std::move(operation.outputs);
        other.definition = find_operator(other.type);
        operation = std::move(other);
    }

private:
    Network* network_;
    std::vector<const Operation*> writers_;
    std::vector<std::size_t> readers_;
};

/// The inputs of an operation, and what its graphs read from outside themselves, which `free` lists for each graph.
inline std::vector<TensorId> tensors_read(const Operation& operation, const std::vector<std::vector<TensorId>>& free) {
    std::vector<TensorId> read = operation.inputs;
    for (const auto& [name, attribute] : operation.attributes) {
        if (attribute.graph)
            read.insert(read.end(), free[*attribute.graph].begin(), free[*attribute.graph].end());
    }
    std::erase(read, no_tensor);
    return read;
}

/// An integer attribute, if it is one.
inline Index integer_attribute(const Operation& operation, std::string_view name, Index usual) {
    const auto found = operation.attributes.find(name);
    return found != operation.attributes.end() && found->second.integers.size() == 1 ? found->second.integers[0]
                                                                                     : usual;
}

inline double real_attribute(const Operation& operation, std::string_view name, double usual) {
    const auto found = operation.attributes.find(name);
    return found != operation.attributes.end() && found->second.reals.size() == 1 ? found->second.reals[0] : usual;
}

} // namespace weft::detail::model

#include <model/plan/interpreter.hpp>

#include <model/array/constant.hpp>
#include <model/errors.hpp>
#include <model/plan/recorder.hpp>

#include <algorithm>
#include <utility>

namespace weft::detail::model {

Array Interpreter::value_of(TensorId tensor) const {
    if (tensor == no_tensor)
        return {};
    const GraphTensor& declared = network_->tensors[tensor];
    if (const auto changed = declared.is_state ? state.find(state_name(tensor)) : state.end(); changed != state.end())
        return changed->second;
    return declared.constant ? declared.constant : values_[tensor];
}

Arrays Interpreter::run(const Graph& graph, std::vector<Array> inputs) {
    if (inputs.size() != graph.inputs.size())
        fail<ValueError>("a graph takes ", graph.inputs.size(), " inputs, but gets ", inputs.size());
    Budget::spend(1024);
    for (std::size_t i = 0; i < inputs.size(); ++i)
        values_[graph.inputs[i]] = std::move(inputs[i]);
    for (const Operation& operation : graph.operations) {
        Arrays results = lower(operation);
        for (std::size_t i = 0; i < operation.outputs.size(); ++i) {
            if (operation.outputs[i] != no_tensor)
                values_[operation.outputs[i]] = std::move(results[i]);
        }
        results.clear();
        for (const TensorId tensor : operation.released)
            values_[tensor] = {};
        if (recorder_ != nullptr)
            recorder_->checkpoint();
    }
    Arrays outputs;
    for (const TensorId tensor : graph.outputs)
        outputs.push_back(value_of(tensor));
    for (const TensorId tensor : graph.released)
        values_[tensor] = {};
    return outputs;
}

Arrays Interpreter::lower(const Operation& operation) {
    Budget::spend(1024);
    std::vector<Array> inputs;
    inputs.reserve(operation.inputs.size());
    for (const TensorId tensor : operation.inputs)
        inputs.push_back(value_of(tensor));
    const Operation* const outer = recorder_ != nullptr ? std::exchange(recorder_->operation, &operation) : nullptr;
    const auto call = [&] {
        Arrays results = operation.definition->lower(Context(*this, operation, std::move(inputs)));
        for (std::size_t i = results.size(); i < operation.outputs.size(); ++i)
            require(operation.outputs[i] == no_tensor, "it gives ", results.size(), " outputs, and not ", i + 1);
        if (recorder_ != nullptr)
            recorder_->operation = outer;
        return results;
    };
    return within([&] { return place_of(&operation); }, call);
}

Arrays Context::run(std::string_view name, std::vector<Array> inputs) const {
    const std::optional<std::size_t>& graph = attribute(name).graph;
    if (!graph)
        fail<ValueError>("the attribute ", name, " is not a graph");
    return interpreter_->run(network().graphs[*graph], std::move(inputs));
}

Arrays Context::once(std::initializer_list<std::size_t> inputs, const std::function<Arrays()>& prepare) const {
    Preparations* const shared = interpreter_->preparations_;
    const auto is_constant = [&](std::size_t input) {
        return input >= operation_->inputs.size() || operation_->inputs[input] == no_tensor ||
               (input_tensor(input).constant && !input_tensor(input).is_state);
    };
    if (shared == nullptr || !std::all_of(inputs.begin(), inputs.end(), is_constant))
        return prepare();
    const Lock lock(shared->mutex);
    if (const auto known = shared->results.find(operation_); known != shared->results.end())
        return known->second;
    Arrays results = prepare();
    for (const Array& result : results)
        require(!result || result.is_known(), "what is prepared once must not depend on the inputs of the model");
    return shared->results[operation_] = std::move(results);
}

void Context::update(std::size_t input, const Array& value) const {
    require(input_tensor(input).is_state, "input ", input, " must be a variable tensor");
    static_cast<void>(value.expr());
    interpreter_->state[Interpreter::state_name(operation_->inputs[input])] = value;
}

Array& Context::variable(const std::string& name) const {
    return interpreter_->state["variable " + name];
}

const Network& Context::network() const {
    return *interpreter_->network_;
}

Recorder* Context::recorder() const {
    return interpreter_->recorder_;
}

} // namespace weft::detail::model

// An operation's inputs and attributes, with a message for each that is missing or of the wrong kind.

#include <model/operators/operator.hpp>

#include <algorithm>

namespace weft::detail::model {

const Array& Context::operator[](std::size_t input) const {
    require(has(input), "input ", input, " is missing");
    return inputs_[input];
}

bool Context::wants(std::size_t output) const {
    return output < output_count() && operation_->outputs[output] != no_tensor;
}

const GraphTensor& Context::input_tensor(std::size_t input) const {
    require(input < operation_->inputs.size() && operation_->inputs[input] != no_tensor, "input ", input,
            " is missing");
    return network().tensors[operation_->inputs[input]];
}

const GraphTensor& Context::output_tensor(std::size_t output) const {
    require(wants(output), "output ", output, " is missing");
    return network().tensors[operation_->outputs[output]];
}

bool Context::has_attribute(std::string_view name) const {
    return operation_->attributes.contains(name);
}

const Attribute& Context::attribute(std::string_view name) const {
    const auto found = operation_->attributes.find(name);
    require(found != operation_->attributes.end(), "the attribute ", name, " is missing");
    return found->second;
}

Index Context::integer(std::string_view name, std::optional<Index> usual) const {
    if (usual && !has_attribute(name))
        return *usual;
    require(attribute(name).integers.size() == 1, "the attribute ", name, " must be one integer");
    return attribute(name).integers[0];
}

bool Context::flag(std::string_view name, bool usual) const {
    return integer(name, usual ? 1 : 0) != 0;
}

double Context::real(std::string_view name, std::optional<double> usual) const {
    if (usual && !has_attribute(name))
        return *usual;
    const Attribute& found = attribute(name);
    require(found.reals.size() + found.integers.size() == 1, "the attribute ", name, " must be one number");
    return found.reals.empty() ? static_cast<double>(found.integers[0]) : found.reals[0];
}

std::string_view Context::text(std::string_view name, std::string_view usual) const {
    if (!has_attribute(name))
        return usual;
    require(attribute(name).texts.size() == 1, "the attribute ", name, " must be one text");
    return attribute(name).texts[0];
}

std::vector<Index> Context::integers(std::string_view name) const {
    return has_attribute(name) ? attribute(name).integers : std::vector<Index>();
}

std::vector<Index> Context::integers(std::size_t input, std::string_view name) const {
    return has(input) ? to_integers(inputs_[input]) : integers(name);
}

std::size_t Context::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
    const std::string_view given = text(name, *choices.begin());
    const std::string_view* const found = std::find(choices.begin(), choices.end(), given);
    require(found != choices.end(), "the attribute ", name, " cannot be ", quoted(given));
    return static_cast<std::size_t>(found - choices.begin());
}

} // namespace weft::detail::model

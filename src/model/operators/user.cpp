// Users' operators run eagerly, in every run, on tensors in the memory of the backend.

#include <model/operators/user.hpp>

#include <model/array/eager.hpp>
#include <model/operators/operator.hpp>

#include <algorithm>

namespace weft::detail::model {
namespace {

Arrays call_user(const Context& c) {
    std::vector<Array> inputs = c.inputs();
    std::erase_if(inputs, [](const Array& input) { return !input; });
    const Operation* const operation = &c.operation();
    return interrupt(
        "a user's operator", inputs,
        [operation](const Device& /*device*/, std::span<const Source> memory) {
            UserCall call{operation, memory};
            (*operation->user_function)(call);
            return call.outputs;
        },
        c.recorder());
}

Attribute attribute_of(const Operation& operation, std::string_view name) {
    const auto found = operation.attributes.find(name);
    return found != operation.attributes.end() ? found->second : Attribute();
}

} // namespace

void use_user_operator(Operation& operation, const std::function<void(UserCall&)>& function) {
    static constexpr Operator definition{&call_user};
    operation.type = "user's " + operation.type;
    operation.definition = &definition;
    operation.user_function = &function;
}

std::size_t UserCall::input_count() const {
    return operation->inputs.size();
}

bool UserCall::has_input(std::size_t position) const {
    return position < input_count() && operation->inputs[position] != no_tensor;
}

const Source& UserCall::input(std::size_t position, DType type) const {
    require(has_input(position), "input ", position, " is missing");
    const std::span<const TensorId> before = std::span(operation->inputs).first(position);
    const std::size_t place = position - static_cast<std::size_t>(std::count(before.begin(), before.end(), no_tensor));
    require(place < inputs.size(), "input ", position, " is an empty optional");
    require(inputs[place].type == type, "input ", position, " is ", name_of(inputs[place].type), ", not ",
            name_of(type));
    return inputs[place];
}

std::vector<std::int64_t> UserCall::integers(std::string_view name) const {
    const Attribute attribute = attribute_of(*operation, name);
    return attribute.tensor ? to_integers(attribute.tensor) : attribute.integers;
}

std::vector<double> UserCall::reals(std::string_view name) const {
    const Attribute attribute = attribute_of(*operation, name);
    if (attribute.tensor || !attribute.integers.empty())
        return to_reals(attribute.tensor ? attribute.tensor : constant(attribute.integers));
    return attribute.reals;
}

std::vector<std::string> UserCall::texts(std::string_view name) const {
    return attribute_of(*operation, name).texts;
}

} // namespace weft::detail::model

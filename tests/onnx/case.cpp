#include "onnx/case.hpp"

#include "support/numbers.hpp"

#include <onnx/onnx_pb.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <sstream>

namespace conformance {
namespace {

template <class Message>
Message read_message(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    Message message;
    if (!file || !message.ParseFromIstream(&file))
        throw std::runtime_error("cannot read " + path);
    return message;
}

/// A tensor has its elements either as little-endian bytes, or in a list of a wider type.
template <class T, class List>
std::vector<Real> elements_of(const onnx::TensorProto& tensor, const List& list) {
    std::vector<Real> values(list.begin(), list.end());
    for (std::size_t at = 0; at + sizeof(T) <= tensor.raw_data().size(); at += sizeof(T)) {
        T element{};
        std::memcpy(&element, tensor.raw_data().data() + at, sizeof(T));
        values.push_back(element);
    }
    return values;
}

std::vector<Real> short_floats_of(const onnx::TensorProto& tensor, const test::Type& format) {
    std::vector<Real> values = elements_of<std::uint16_t>(tensor, tensor.int32_data());
    for (Real& value : values)
        value = test::decode(format, static_cast<std::uint16_t>(value));
    return values;
}

std::vector<Real> numbers_of(const onnx::TensorProto& tensor, Type type) {
    // clang-format off
    switch (type) {
    case Type::boolean:
    case Type::u8:   return elements_of<std::uint8_t>(tensor, tensor.int32_data());
    case Type::i8:   return elements_of<std::int8_t>(tensor, tensor.int32_data());
    case Type::u16:  return elements_of<std::uint16_t>(tensor, tensor.int32_data());
    case Type::i16:  return elements_of<std::int16_t>(tensor, tensor.int32_data());
    case Type::u32:  return elements_of<std::uint32_t>(tensor, tensor.uint64_data());
    case Type::i32:  return elements_of<std::int32_t>(tensor, tensor.int32_data());
    case Type::u64:  return elements_of<std::uint64_t>(tensor, tensor.uint64_data());
    case Type::i64:  return elements_of<std::int64_t>(tensor, tensor.int64_data());
    case Type::f16:  return short_floats_of(tensor, {"half", 11, true, 16});
    case Type::bf16: return short_floats_of(tensor, {"bfloat16", 8, true, 128});
    case Type::f32:  return elements_of<float>(tensor, tensor.float_data());
    case Type::f64:  return elements_of<double>(tensor, tensor.double_data());
    default:         throw std::runtime_error("weft lacks tensors of strings");
    }
    // clang-format on
}

Value value_of(const onnx::TensorProto& tensor, int type) {
    const Dims shape(tensor.dims().begin(), tensor.dims().end());
    return {static_cast<Type>(type), {shape, numbers_of(tensor, static_cast<Type>(type))}};
}

/// The graph has the type, since the files call `bfloat16` `uint16`.
Value read_value(const std::string& folder, const std::string& kind, int number, const onnx::ValueInfoProto& declared) {
    const std::string path = folder + "/test_data_set_0/" + kind + "_" + std::to_string(number) + ".pb";
    return value_of(read_message<onnx::TensorProto>(path), declared.type().tensor_type().elem_type());
}

void add_attribute(Node& node, const onnx::AttributeProto& attribute) {
    std::vector<Real> numbers(attribute.ints().begin(), attribute.ints().end());
    if (attribute.has_i() || attribute.has_f())
        numbers.push_back(attribute.has_i() ? static_cast<Real>(attribute.i()) : attribute.f());
    if (attribute.has_s())
        node.texts.emplace(attribute.name(), attribute.s());
    else if (attribute.has_t())
        node.attributes.emplace(attribute.name(), value_of(attribute.t(), attribute.t().data_type()));
    else
        node.attributes.emplace(attribute.name(), Value{Type::f64, test::list(numbers)});
}

Dims whole_numbers(const Value& value) {
    Dims result;
    for (const Real number : value.array.values)
        result.push_back(static_cast<std::int64_t>(number));
    return result;
}

/// The tolerance is the default of ONNX's own runner, which no node test overrides.
bool agrees(Type type, Real actual, Real expected) {
    const bool is_float = type == Type::f16 || type == Type::bf16 || type == Type::f32 || type == Type::f64;
    if (is_float && std::isfinite(expected))
        return std::abs(actual - expected) <= 1e-7L + 1e-3L * std::abs(expected);
    return actual == expected || (std::isnan(actual) && std::isnan(expected));
}

} // namespace

bool Node::has(std::size_t number) const {
    return number < inputs.size() && inputs[number].has_value();
}

const Value& Node::input(std::size_t number) const {
    const std::optional<Value>& value = inputs.at(number);
    if (!value)
        throw std::runtime_error("input " + std::to_string(number) + " is absent");
    return *value;
}

double Node::real(std::size_t number, double otherwise) const {
    return has(number) ? static_cast<double>(input(number).array.values.at(0)) : otherwise;
}

Dims Node::integers(std::size_t number, const Dims& otherwise) const {
    return has(number) ? whole_numbers(input(number)) : otherwise;
}

double Node::real(const std::string& name, double otherwise) const {
    return attributes.contains(name) ? static_cast<double>(attributes.at(name).array.values.at(0)) : otherwise;
}

std::int64_t Node::integer(const std::string& name, std::int64_t otherwise) const {
    return integers(name, {otherwise}).at(0);
}

Dims Node::integers(const std::string& name, const Dims& otherwise) const {
    return attributes.contains(name) ? whole_numbers(attributes.at(name)) : otherwise;
}

bool Node::flag(const std::string& name, bool otherwise) const {
    return integer(name, otherwise ? 1 : 0) != 0;
}

std::string Node::text(const std::string& name, const std::string& otherwise) const {
    return texts.contains(name) ? texts.at(name) : otherwise;
}

std::string operation_of(const std::string& folder) {
    const onnx::ModelProto model = read_message<onnx::ModelProto>(folder + "/model.onnx");
    return model.graph().node_size() == 1 ? model.graph().node(0).op_type() : "";
}

Case read_case(const std::string& folder) {
    const onnx::ModelProto model = read_message<onnx::ModelProto>(folder + "/model.onnx");
    const onnx::GraphProto& graph = model.graph();
    Case result;
    Node& node = result.node;
    node.operation = graph.node(0).op_type();
    for (const std::string& name : graph.node(0).input()) {
        node.inputs.emplace_back();
        for (int number = 0; number < graph.input_size(); ++number) {
            if (graph.input(number).name() == name)
                node.inputs.back() = read_value(folder, "input", number, graph.input(number));
        }
    }
    for (const onnx::AttributeProto& attribute : graph.node(0).attribute())
        add_attribute(node, attribute);
    for (const std::string& name : graph.node(0).output())
        node.wants.push_back(!name.empty());
    for (int number = 0; number < graph.output_size(); ++number)
        result.expected.push_back(read_value(folder, "output", number, graph.output(number)));
    return result;
}

std::string mismatch(const Node& node, const Values& actual, const Values& expected) {
    if (actual.size() < node.wants.size())
        return "there are only " + std::to_string(actual.size()) + " outputs";
    std::ostringstream text;
    for (std::size_t number = 0, next = 0; number < node.wants.size(); ++number) {
        if (!node.wants[number])
            continue;
        const auto& [type, array] = actual[number];
        const Value& wanted = expected.at(next++);
        if (type != wanted.type || array.shape != wanted.array.shape) {
            text << "output " << number << " has type " << static_cast<int>(type) << " and shape "
                 << test::to_text(array.shape) << ", not " << static_cast<int>(wanted.type) << " and "
                 << test::to_text(wanted.array.shape);
            return text.str();
        }
        for (std::size_t i = 0; i < array.values.size(); ++i) {
            if (!agrees(type, array.values[i], wanted.array.values[i])) {
                text << "element " << i << " of output " << number << " is " << array.values[i] << ", not "
                     << wanted.array.values[i];
                return text.str();
            }
        }
    }
    return {};
}

} // namespace conformance

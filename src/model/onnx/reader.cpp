// Reads the graphs of an ONNX file. Names become numbers, Constant nodes become constants, and calls of the model's own
// functions are replaced by their bodies. The field numbers are those of onnx.proto.

#include <weft/core/config.hpp>

// protozero reports damage only by throwing.
#if defined(WEFT_EXCEPTIONS)

#include <model/array/expr.hpp>
#include <model/errors.hpp>
#include <model/onnx/message.hpp>
#include <model/onnx/tensors.hpp>
#include <model/onnx/types.hpp>
#include <model/readers.hpp>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

namespace weft::detail::model {
namespace onnx {
namespace {

using Views = std::vector<std::string_view>;
using Attributes = std::map<std::string, Attribute, std::less<>>;
using Versions = std::map<std::string_view, Index>;

constexpr Index oldest_version = 7;
constexpr Index newest_version = 29;

/// The length-delimited fields of a message, by their numbers.
class Members {
public:
    Members(std::string_view message, const char* kind, std::initializer_list<std::uint32_t> wanted) {
        Fields fields(message, kind);
        fields.for_each([&](std::uint32_t number) {
            if (std::find(wanted.begin(), wanted.end(), number) == wanted.end())
                return;
            all_[number].push_back(fields.bytes());
            require(all_[number].size() <= most_tensors, "a list of a ", kind, " exceeds the limit of 2^22 entries");
        });
    }

    [[nodiscard]] const Views& all(std::uint32_t number) { return all_[number]; }
    [[nodiscard]] bool has(std::uint32_t number) { return !all(number).empty(); }
    [[nodiscard]] std::string_view one(std::uint32_t number) { return has(number) ? all(number).back() : ""; }

private:
    std::map<std::uint32_t, Views> all_;
};

std::optional<Index> find_integer(std::string_view message, const char* kind, std::uint32_t wanted) {
    std::optional<Index> value;
    Fields fields(message, kind);
    fields.for_each([&](std::uint32_t number) { value = number == wanted ? fields.integer() : value; });
    return value;
}

std::string_view plain_domain(std::string_view domain) {
    return domain == "ai.onnx" ? "" : domain;
}

std::string qualified(std::string_view domain, std::string_view name) {
    return plain_domain(domain).empty() ? std::string(name) : text(domain, ".", name);
}

void read_versions(const Views& imports, Versions& versions) {
    for (const std::string_view message : imports) {
        versions[plain_domain(Members(message, "OperatorSetIdProto", {1}).one(1))] =
            find_integer(message, "OperatorSetIdProto", 2).value_or(0);
    }
}

/// The names of one graph or one function body.
struct Scope {
    const Scope* outer = nullptr;
    const Versions* versions;
    const Attributes* arguments = nullptr; ///< of the function around it
    std::string prefix{};                  ///< of the names of its operations
    std::size_t depth = 0;
    std::unordered_map<std::string_view, TensorId> names{};

    [[nodiscard]] TensorId find(std::string_view name) const {
        for (const Scope* scope = this; scope != nullptr && !name.empty(); scope = scope->outer) {
            if (const auto found = scope->names.find(name); found != scope->names.end())
                return found->second;
        }
        require(name.empty(), "the tensor ", quoted(name), " is not defined");
        return no_tensor;
    }
};

class Reader {
public:
    Reader(const Contents& contents, const std::optional<std::filesystem::path>& path)
        : tensors_(contents, path, network.unsupported) {
        Members model(contents.bytes(), "ModelProto", {7, 8, 25});
        require(model.has(7), "the file is truncated, or is not an ONNX model: it has no graph");
        require(model.has(8), "the file is truncated or damaged: it imports no operator set");
        read_versions(model.all(8), versions_);
        for (const std::string_view message : model.all(25)) {
            Members function(message, "FunctionProto", {1, 10, 13});
            functions_[{qualified(function.one(10), function.one(1)), function.one(13)}] = message;
        }
        network.entries.push_back({"", read_graph(model.one(7), {nullptr, &versions_})});
    }

    Network network;

private:
    std::size_t read_graph(std::string_view message, Scope scope) {
        Members members(message, "GraphProto", {1, 5, 11, 12, 15});
        Graph graph;
        for (const std::string_view tensor : members.all(5))
            define(scope, Members(tensor, "TensorProto", {8}).one(8), tensors_.initializer(tensor));
        for (const std::string_view tensor : members.all(15)) {
            const std::string_view values = Members(tensor, "SparseTensorProto", {1}).one(1);
            define(scope, Members(values, "TensorProto", {8}).one(8), tensors_.sparse(tensor));
        }
        // An input that has an initializer is a constant.
        const TensorId first_input = network.tensors.size();
        for (const std::string_view input : members.all(11)) {
            Members info(input, "ValueInfoProto", {1, 2});
            if (scope.names.contains(info.one(1)) && scope.find(info.one(1)) < first_input)
                continue;
            graph.inputs.push_back(define(scope, info.one(1), {}));
            declare(network.tensors.back(), info.one(2), scope.depth == 0, true);
        }
        read_nodes(members.all(1), scope, graph);
        for (const std::string_view output : members.all(12)) {
            Members info(output, "ValueInfoProto", {1, 2});
            require(!info.one(1).empty(), "an output of a graph has no name");
            graph.outputs.push_back(scope.find(info.one(1)));
            if (GraphTensor& tensor = network.tensors[graph.outputs.back()]; !tensor.type)
                declare(tensor, info.one(2), scope.depth == 0, false);
        }
        network.graphs.push_back(std::move(graph));
        return network.graphs.size() - 1;
    }

    TensorId define(Scope& scope, std::string_view name, GraphTensor tensor) {
        require(!name.empty(), "an input or an initializer has no name");
        require(network.tensors.size() < most_tensors, "it has more than the limit of 2^22 tensors");
        require(scope.names.emplace(name, network.tensors.size()).second, "the tensor ", quoted(name),
                " is defined twice");
        tensor.name = name;
        return network.add(std::move(tensor));
    }

    /// Reads a TypeProto. Users can pass and get only tensors.
    void declare(GraphTensor& tensor, std::string_view message, bool meets_users, bool is_input) {
        Members kind(message, "TypeProto", {1, 4, 5, 8, 9});
        const Index number = find_integer(kind.one(1), "TypeProto.Tensor", 1).value_or(0);
        tensor.type = onnx_type(number);
        if (meets_users && (kind.has(4) || kind.has(5) || kind.has(8) || kind.has(9)))
            network.unsupported.insert("inputs and outputs that are sequences, maps, optional or sparse");
        else if (meets_users && !tensor.type && (number != 0 || is_input))
            network.unsupported.insert(text("tensors of type ", onnx_type_name(number)));
        Members described(kind.one(1), "TypeProto.Tensor", {2});
        if (!described.has(2))
            return;
        Members axes(described.one(2), "TensorShapeProto", {1});
        require(axes.all(1).size() <= max_rank, "the tensor ", quoted(tensor.name), " has ", axes.all(1).size(),
                " axes, and the limit is ", max_rank);
        Shape shape;
        Shape least;
        tensor.axis_names.clear();
        for (const std::string_view axis : axes.all(1)) {
            shape.push_back(std::max<Index>(find_integer(axis, "Dimension", 1).value_or(-1), -1));
            least.push_back(std::max<Index>(shape.back(), 1));
            tensor.axis_names.emplace_back(Members(axis, "Dimension", {2}).one(2));
        }
        try {
            check_size(least);
        } catch (const Error&) {
            rethrow_within(text("tensor ", quoted(tensor.name)));
        }
        tensor.shape = shape;
    }

    /// All outputs are defined first, since the nodes may come in any order.
    void read_nodes(const Views& messages, Scope& scope, Graph& graph) {
        require(scope.depth <= deepest_nesting, "its graphs or functions are cyclic, or nested more than ",
                deepest_nesting, " deep");
        operations_ += messages.size();
        require(operations_ <= most_operations, "it has more than the limit of 2^20 operations");
        for (const std::string_view message : messages) {
            tensors_.expand(message.size());
            for (Members node(message, "NodeProto", {2}); const std::string_view output : node.all(2)) {
                if (!output.empty())
                    define(scope, output, {});
            }
        }
        for (std::size_t number = 0; number < messages.size(); ++number) {
            Members node(messages[number], "NodeProto", {1, 2, 3, 4, 5, 7, 8});
            Operation operation{qualified(node.one(7), node.one(4)),
                                scope.prefix + (node.one(3).empty() ? text("node ", number) : printable(node.one(3)))};
            const Operation place{operation.type, operation.name};
            try {
                read_node(node, std::move(operation), scope, graph);
            } catch (const Error&) {
                if (scope.depth > 1)
                    throw;
                rethrow_within(place_of(&place));
            }
        }
    }

    void read_node(Members& node, Operation operation, const Scope& scope, Graph& graph) {
        for (const std::string_view input : node.all(1))
            operation.inputs.push_back(scope.find(input));
        for (const std::string_view output : node.all(2))
            operation.outputs.push_back(scope.find(output));
        for (const std::string_view attribute : node.all(5))
            read_attribute(attribute, scope, operation);
        const std::string_view domain = plain_domain(node.one(7));
        if (const auto function = functions_.find({operation.type, node.one(8)}); function != functions_.end())
            return expand_function(function->second, std::move(operation), scope, graph);
        if (domain.empty() && operation.type == "Constant")
            return read_constant(operation);
        const Versions::const_iterator version = scope.versions->find(domain);
        require(version != scope.versions->end() || !domain.empty(), "the model does not import its operator set");
        operation.version = version != scope.versions->end() ? version->second : 1;
        if (domain.empty() && operation.version > newest_version)
            network.unsupported.insert(text("opset ", operation.version, " (the newest is ", newest_version, ")"));
        // Before opset 7, arithmetic has rules of its own for broadcasting.
        if (domain.empty() && operation.version < oldest_version && operation.attributes.contains("broadcast"))
            network.unsupported.insert(text("broadcasting in opset ", operation.version));
        graph.operations.push_back(std::move(operation));
    }

    void read_attribute(std::string_view message, const Scope& scope, Operation& operation) {
        Attribute attribute;
        std::string name;
        std::string_view reference;
        Index kind = 0;
        Fields fields(message, "AttributeProto");
        fields.for_each([&](std::uint32_t number) {
            // clang-format off
            switch (number) {
            case 1: name = fields.bytes(); return;
            case 2: case 7: return fields.append_reals<float>(attribute.reals);
            case 3: case 8: return fields.append_integers(attribute.integers);
            case 4: case 9: attribute.texts.emplace_back(fields.bytes()); return;
            case 5: attribute.tensor = tensors_.dense(fields.bytes()).constant; return;
            case 6: attribute.graph = read_graph(fields.bytes(), {&scope, scope.versions, scope.arguments, scope.prefix, scope.depth + 1}); return;
            case 20: kind = fields.integer(); return;
            case 21: reference = fields.bytes(); return;
            case 22: attribute.tensor = tensors_.sparse(fields.bytes()).constant; return;
            default: return;
            }
            // clang-format on
        });
        if (!reference.empty()) {
            require(scope.arguments != nullptr, "the attribute ", quoted(name), " refers to a function outside one");
            if (!scope.arguments->contains(reference))
                return;
            attribute = scope.arguments->find(reference)->second;
            tensors_.expand(8 * (attribute.reals.size() + attribute.integers.size()));
            for (const std::string& words : attribute.texts)
                tensors_.expand(words.size() + sizeof(std::string));
        }
        // Some writers leave out a value that is 0 or empty.
        attribute.reals.resize(kind == 1 && reference.empty() ? 1 : attribute.reals.size());
        attribute.integers.resize(kind == 2 && reference.empty() ? 1 : attribute.integers.size());
        attribute.texts.resize(kind == 3 && reference.empty() ? 1 : attribute.texts.size());
        operation.attributes[name] = std::move(attribute);
    }

    void read_constant(const Operation& operation) {
        require(operation.attributes.size() == 1 && operation.outputs.size() == 1 && operation.outputs[0] != no_tensor,
                "it must have one attribute and one output");
        const auto& [name, attribute] = *operation.attributes.begin();
        Array& value = network.tensors[operation.outputs[0]].constant;
        if (name.starts_with("value_float"))
            value = cast(constant(attribute.reals), DType::f32);
        else if (name.starts_with("value_int"))
            value = constant(attribute.integers);
        else if (name.starts_with("value_string"))
            network.unsupported.insert("tensors of type string");
        else
            value = attribute.tensor;
        if (name == "value_float" || name == "value_int")
            value = reshape(value, {});
    }

    void expand_function(std::string_view message, Operation call, const Scope& outer, Graph& graph) {
        tensors_.expand(message.size());
        Members function(message, "FunctionProto", {4, 5, 7, 9, 11});
        require(call.inputs.size() <= function.all(4).size() && call.outputs.size() <= function.all(5).size(),
                "it has more inputs or outputs than its function");
        Versions versions = versions_;
        read_versions(function.all(9), versions);
        Scope scope{nullptr, &versions, &call.attributes, printable(call.name) + "/", outer.depth + 1};
        Operation defaults;
        for (const std::string_view attribute : function.all(11))
            read_attribute(attribute, scope, defaults);
        call.attributes.merge(defaults.attributes);
        call.inputs.resize(function.all(4).size(), no_tensor);
        for (std::size_t i = 0; i < call.inputs.size(); ++i)
            scope.names[function.all(4)[i]] = call.inputs[i];
        read_nodes(function.all(7), scope, graph);
        operations_ += call.outputs.size();
        for (std::size_t i = 0; i < call.outputs.size(); ++i) {
            if (call.outputs[i] != no_tensor)
                graph.operations.push_back(
                    {"Identity", call.name, newest_version, {scope.find(function.all(5)[i])}, {call.outputs[i]}});
        }
    }

    TensorReader tensors_;
    Versions versions_;
    std::map<std::pair<std::string, std::string_view>, std::string_view> functions_; // by name and overload
    std::size_t operations_ = 0;
};

} // namespace
} // namespace onnx

Network read_onnx(const Contents& contents, const std::optional<std::filesystem::path>& path) {
    return std::move(onnx::Reader(contents, path).network);
}

} // namespace weft::detail::model

#endif

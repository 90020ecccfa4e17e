#pragma once

// Writes small ONNX models.

#include "support/tensors.hpp"

#include <protozero/pbf_writer.hpp>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace test::onnx {

using Names = std::vector<std::string>;

template <class T>
inline constexpr int type_number = std::is_same_v<T, float>          ? 1
                                   : std::is_same_v<T, std::uint8_t> ? 2
                                   : std::is_same_v<T, std::int8_t>  ? 3
                                   : std::is_same_v<T, std::int32_t> ? 6
                                   : std::is_same_v<T, std::int64_t> ? 7
                                   : std::is_same_v<T, bool>         ? 9
                                                                     : 10;

/// A Protocol Buffers message. Each call adds a field.
struct Message {
    std::string bytes;

    Message& add(std::uint32_t field, const std::string& value) {
        protozero::pbf_writer(bytes).add_string(field, value);
        return *this;
    }
    Message& add(std::uint32_t field, const Message& value) { return add(field, value.bytes); }
    Message& add(std::uint32_t field, std::int64_t value) {
        protozero::pbf_writer(bytes).add_int64(field, value);
        return *this;
    }
    template <class T>
    Message& add_all(std::uint32_t field, const std::vector<T>& values) {
        for (const T& value : values)
            add(field, value);
        return *this;
    }
};

inline Message integer(const std::string& name, std::int64_t value) {
    return Message().add(1, name).add(3, value);
}

inline Message integers(const std::string& name, const Dims& values) {
    return Message().add(1, name).add_all(8, values);
}

inline Message real(const std::string& name, float value) {
    Message attribute = Message().add(1, name);
    protozero::pbf_writer(attribute.bytes).add_float(2, value);
    return attribute;
}

/// A type such as "com.example.Scale" has a domain.
inline Message node(const std::string& type, const Names& inputs, const Names& outputs,
                    const std::vector<Message>& attributes = {}) {
    const std::size_t dot = type.rfind('.');
    Message result = Message().add_all(1, inputs).add_all(2, outputs).add_all(5, attributes);
    return result.add(4, type.substr(dot + 1)).add(7, dot == std::string::npos ? "" : type.substr(0, dot));
}

class Graph {
public:
    /// An extent of -1 is the unknown "n".
    template <class T = float>
    Graph& input(const std::string& name, const Dims& shape) {
        Message axes;
        for (const std::int64_t extent : shape)
            axes.add(1, extent < 0 ? Message().add(2, "n") : Message().add(1, extent));
        message.add(11, Message().add(1, name).add(2, Message().add(1, Message().add(1, type_number<T>).add(2, axes))));
        return *this;
    }

    template <class T = float>
    Graph& constant(const std::string& name, const Array& values) {
        const wf::Tensor<T> host = tensor<T>(values);
        const std::string raw(reinterpret_cast<const char*>(host.data()), values.values.size() * sizeof(T));
        message.add(5, Message().add_all(1, values.shape).add(2, type_number<T>).add(8, name).add(9, raw));
        return *this;
    }

    template <class T = float>
    Graph& scalar(const std::string& name, Real value) {
        return constant<T>(name, {{}, {value}});
    }

    Graph& add(const std::string& type, const Names& inputs, const Names& outputs,
               const std::vector<Message>& attributes = {}) {
        message.add(1, node(type, inputs, outputs, attributes));
        return *this;
    }

    Graph& outputs(const Names& names) {
        for (const std::string& name : names)
            message.add(12, Message().add(1, name));
        return *this;
    }

    [[nodiscard]] Message attribute(const std::string& name) const { return Message().add(1, name).add(6, message); }

    [[nodiscard]] std::string file(const std::vector<Message>& functions = {}) const {
        return Message().add(1, 9).add(7, message).add_all(25, functions).add(8, Message().add(2, 17)).bytes;
    }

    /// The same as bytes, since a string would be taken for a path.
    [[nodiscard]] std::vector<char> model(const std::vector<Message>& functions = {}) const {
        const std::string bytes = file(functions);
        return {bytes.begin(), bytes.end()};
    }

    Message message;
};

} // namespace test::onnx

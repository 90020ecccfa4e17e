#pragma once

// ONNX's node tests as plain data. Nothing here uses weft or Protocol Buffers.

#include "support/array.hpp"

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace conformance {

using test::Dims;
using test::Real;

/// ONNX's numbers for element types.
enum class Type : std::uint8_t { f32 = 1, u8, i8, u16, i16, i32, i64, string, boolean, f16, f64, u32, u64, bf16 = 16 };

struct Value {
    Type type;
    test::Array array;
};

using Values = std::vector<Value>;

/// One use of an operator.
struct Node {
    std::string operation;
    std::vector<std::optional<Value>> inputs;
    std::vector<bool> wants; ///< for each output, whether the case checks it
    std::map<std::string, Value> attributes;
    std::map<std::string, std::string> texts;

    [[nodiscard]] bool has(std::size_t number) const;
    [[nodiscard]] const Value& input(std::size_t number) const;
    [[nodiscard]] const Dims& shape(std::size_t number) const { return input(number).array.shape; }
    [[nodiscard]] std::int64_t rank() const { return std::ssize(shape(0)); }

    // An input or an attribute that is a parameter, and so is read on the host.
    [[nodiscard]] double real(std::size_t number, double otherwise = 0) const;
    [[nodiscard]] Dims integers(std::size_t number, const Dims& otherwise = {}) const;
    [[nodiscard]] double real(const std::string& name, double otherwise) const;
    [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t otherwise = 0) const;
    [[nodiscard]] Dims integers(const std::string& name, const Dims& otherwise = {}) const;
    [[nodiscard]] bool flag(const std::string& name, bool otherwise = false) const;
    [[nodiscard]] std::string text(const std::string& name, const std::string& otherwise = {}) const;
};

/// The operator of the case in a folder, or "" for a graph of several.
std::string operation_of(const std::string& folder);

struct Case {
    Node node;
    Values expected;
};

/// Throws unless the case is one operator on tensors of numbers.
Case read_case(const std::string& folder);

/// Empty if types and shapes are equal, and elements too, or for floats within ONNX's tolerance. Otherwise it says
/// where they are not.
std::string mismatch(const Node& node, const Values& actual, const Values& expected);

/// Gives up on a case that asks for something that weft's function does not have.
inline void require(bool is_supported, const std::string& feature) {
    if (!is_supported)
        throw std::runtime_error("weft lacks " + feature);
}

using Operator = Values (*)(const Node&);
using Operators = std::map<std::string, Operator>;

struct Family {
    Operators cpu;
    Operators opencl;
};

Family elementwise_family();
Family reduction_family();
Family shape_family();
Family product_family();
Family layer_family();
Family image_family();

} // namespace conformance

#pragma once

// What both formats are read into. Tensors are numbered across the whole network, so a nested graph names those of the
// graphs around it as it does its own.

#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>

#include <model/array/array.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail::model {

struct Operator;
struct UserCall;

using TensorId = std::size_t;

/// An optional input or output that is left out.
inline constexpr TensorId no_tensor = ~TensorId{0};

// The limits of a file, which docs/reference/models.md states.
inline constexpr std::size_t most_operations = std::size_t{1} << 20U;
inline constexpr std::size_t most_tensors = std::size_t{1} << 22U;
inline constexpr std::size_t deepest_nesting = 32;

/// TFLite keeps these with a tensor: none, one of each, or one for each position along the axis.
struct StoredQuantization {
    std::vector<float> scales;
    std::vector<Index> zero_points;
    Index axis = 0;
};

struct GraphTensor {
    std::string name;
    /// What the file declares. Only the inputs of an entry must have a type; operators work out the rest.
    std::optional<DType> type{};
    std::optional<Shape> shape{};          ///< with -1 for an unknown extent
    std::vector<std::string> axis_names{}; ///< empty, or one for each axis
    StoredQuantization quantization{};
    Array constant{};
    /// It keeps its value from run to run, and starts as `constant`. An operator changes it by `Context::update`.
    bool is_state = false;
    int stored_bits = 0; ///< of integers that the file packs several to a byte, and that are held in bytes
};

/// A single number is a list of one.
struct Attribute {
    std::vector<Index> integers{};
    std::vector<double> reals{};
    std::vector<std::string> texts{};
    Array tensor{};
    std::optional<std::size_t> graph{};
};

struct Operation {
    /// "Conv" for ONNX's own operators, "domain.Name" for other domains, "tflite.CONV_2D" for TFLite's built-in ones,
    /// and the bare name for its custom ones.
    std::string type;
    std::string name;  ///< says where it is in the file
    Index version = 0; ///< of ONNX's operator set, or of the TFLite operator
    std::vector<TensorId> inputs{};
    std::vector<TensorId> outputs{};
    std::map<std::string, Attribute, std::less<>> attributes{};

    /// TFLite's custom operators may have the names of ONNX's, so the table has them as "custom.Name".
    bool is_custom = false;

    // The passes fill in the rest.
    const Operator* definition = nullptr;
    const std::function<void(UserCall&)>* user_function = nullptr;
    std::vector<TensorId> released{}; ///< what nothing after it reads
};

/// The operations may come in any order. Each tensor is written once, is an input of a graph, or is a constant.
struct Graph {
    std::vector<TensorId> inputs;
    std::vector<TensorId> outputs;
    std::vector<Operation> operations;
    std::vector<TensorId> released{}; ///< its own tensors that last to its end; the passes fill this in
};

/// A graph that users may run, and the further names that a TFLite signature gives to its inputs and outputs.
struct Entry {
    std::string name{};
    std::size_t graph = 0;
    std::map<std::string, TensorId, std::less<>> input_aliases{};
    std::map<std::string, TensorId, std::less<>> output_aliases{};
};

struct Network {
    std::vector<GraphTensor> tensors;
    std::vector<Graph> graphs;
    std::vector<Entry> entries; ///< the default first
    /// What a reader has met that weft lacks. Loading lists it with the operators that weft lacks.
    std::set<std::string> unsupported{};
    /// How often its seeded random operators have drawn.
    std::shared_ptr<std::atomic<std::uint64_t>> draws = std::make_shared<std::atomic<std::uint64_t>>(0);

    TensorId add(GraphTensor tensor) {
        tensors.push_back(std::move(tensor));
        return tensors.size() - 1;
    }
};

/// A name from a file as it may stand in a message: shortened, and without control characters.
std::string printable(std::string_view name);

/// The same in quotes. It is an object, or argument-dependent lookup would choose `std::quoted`.
inline constexpr auto quoted = [](std::string_view name) { return '"' + printable(name) + '"'; };

} // namespace weft::detail::model

#pragma once

// The parts of the TFLite reader.

#include <model/graph.hpp>
#include <model/tflite/table.hpp>

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::detail::model::tflite {

/// Reads tensors (tensors.cpp). Those that share a buffer share its elements.
class TensorReader {
public:
    explicit TensorReader(std::vector<FlatTable> buffers) : buffers_(std::move(buffers)) {}

    /// A tensor whose type or quantisation weft lacks has no type, and the operators that use it refuse it.
    GraphTensor read(const FlatTable& tensor);

private:
    std::vector<FlatTable> buffers_;
    std::map<std::pair<std::size_t, int>, Array> decoded_; ///< by buffer and type
};

/// The row-major elements of a sparse tensor, from the stored ones, which have `size` bytes each (sparse.cpp).
std::string densify(const FlatTable& sparsity, const Shape& shape, std::string_view stored, std::size_t size);

/// The `type` of the operations with this OperatorCode (options.cpp).
std::string operator_type(const FlatTable& code);

/// Gives an operation the built-in options of an Operator as attributes, under the schema's names (options.cpp).
void read_builtin_options(const FlatTable& source, std::size_t graph_count, Operation& operation);

/// Gives an operation the entries of a FlexBuffers map as attributes. Options in any other form become the `uint8`
/// tensor "custom_options" (custom_options.cpp).
void read_custom_options(FlatFile& file, std::string_view bytes, Operation& operation);

} // namespace weft::detail::model::tflite

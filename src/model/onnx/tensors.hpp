#pragma once

// ONNX's stored tensors: in the message, beside the file, or sparse.

#include <model/contents.hpp>
#include <model/graph.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string_view>

namespace weft::detail::model::onnx {

class TensorReader {
public:
    TensorReader(const Contents& contents, std::optional<std::filesystem::path> path,
                 std::set<std::string>& unsupported);

    /// A TensorProto. The constant is absent if weft lacks its type, which is then noted.
    GraphTensor dense(std::string_view message);
    /// The same, but the constant may be a `narrow_constant`, for passes/narrow_weights.cpp to decide on.
    GraphTensor initializer(std::string_view message);
    /// A SparseTensorProto.
    GraphTensor sparse(std::string_view message);

    /// Counts bytes that the file expands to. Throws once they are out of all proportion to it.
    void expand(std::uint64_t bytes);

private:
    struct Stored;

    Array decode(const Stored& stored, DType type, int bits);
    const Contents& open_external(const Stored& stored);

    const Contents* contents_;
    std::optional<std::filesystem::path> path_;
    std::set<std::string>* unsupported_;
    std::map<std::filesystem::path, Contents> external_files_;
    std::uint64_t room_;
};

} // namespace weft::detail::model::onnx

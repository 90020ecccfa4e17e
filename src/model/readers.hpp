#pragma once

// The readers trust nothing. They throw an Error whose message names the place; the caller adds the file's name and
// makes it an IoError. They check that every tensor and graph that they name exists. The passes check the rest: cycles,
// tensors that are written twice or never, and operators.

#include <model/graph.hpp>

#include <filesystem>
#include <optional>
#include <string_view>

namespace weft::detail::model {

class Contents;

/// Without the path of the file, external data is refused.
Network read_onnx(const Contents& contents, const std::optional<std::filesystem::path>& path);

/// The bytes are aligned to 16.
Network read_tflite(std::string_view bytes);

} // namespace weft::detail::model

#pragma once

// ONNX's numbers for element types.

#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>

#include <optional>
#include <string>

namespace weft::detail::model {

/// The element type for one of ONNX's numbers, if weft has it.
std::optional<DType> onnx_type(Index number);

/// The name of any of them, for a message.
std::string onnx_type_name(Index number);

} // namespace weft::detail::model

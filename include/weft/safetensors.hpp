#pragma once

// Files of named tensors in the safetensors format. Needs the headers of nlohmann/json, which `weft::safetensors`
// finds.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/io/safetensors_file.hpp>

#include <weft/core/restore_macros.hpp>

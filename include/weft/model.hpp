#pragma once

// ONNX and TFLite models. Link weft::model.

#include <weft/weft.hpp>
#if defined(WEFT_MODEL_OPENCL)
#include <weft/opencl.hpp>
#endif

#include <weft/core/hide_macros.hpp>

#include <weft/model/model.hpp>

#include <weft/core/restore_macros.hpp>

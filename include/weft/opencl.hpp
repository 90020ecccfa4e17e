#pragma once

// The OpenCL backend. It needs the CLHPP and OpenCL headers to compile, and no OpenCL library to link or to start.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/opencl/device.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/host_memory.hpp>
#include <weft/opencl/image/hooks.hpp>
#include <weft/opencl/index/indexer.hpp>
#include <weft/opencl/tune.hpp>
#if !defined(WEFT_COMPILED)
#include <weft/opencl/definitions.hpp>
#endif

#include <weft/core/restore_macros.hpp>

#pragma once

// The OpenCL backend. It needs the CLHPP and OpenCL headers to compile, and no OpenCL library to link or to start.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/opencl/compaction.hpp>
#include <weft/opencl/context.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/gather.hpp>
#include <weft/opencl/hysteresis.hpp>
#include <weft/opencl/product/evaluators.hpp>
#include <weft/opencl/resampler.hpp>
#include <weft/opencl/sampler.hpp>
#include <weft/opencl/scatter.hpp>
#include <weft/opencl/sorter.hpp>
#include <weft/opencl/tap_loop.hpp>
#include <weft/opencl/tracker.hpp>
#include <weft/opencl/window_fold.hpp>

#include <weft/core/restore_macros.hpp>

#pragma once

// The OpenCL backend. It needs the CLHPP and OpenCL headers to compile, and no OpenCL library to link or to start.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/opencl/engine.hpp>
#include <weft/opencl/image/hysteresis.hpp>
#include <weft/opencl/image/resampler.hpp>
#include <weft/opencl/image/sampler.hpp>
#include <weft/opencl/image/tracker.hpp>
#include <weft/opencl/index/compaction.hpp>
#include <weft/opencl/index/gather.hpp>
#include <weft/opencl/index/scatter.hpp>
#include <weft/opencl/product/evaluators.hpp>
#include <weft/opencl/product/masked_sums.hpp>
#include <weft/opencl/reduce/window_fold.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/sort/sorter.hpp>
#include <weft/opencl/stencil/tap_loop.hpp>

#include <weft/core/restore_macros.hpp>

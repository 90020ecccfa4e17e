#pragma once

// Shares a context, a queue and buffers with a program's own OpenCL code, by raw handles.

#include <weft/opencl.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/interop/opencl_buffers.hpp>
#include <weft/interop/opencl_queues.hpp>

#include <weft/core/restore_macros.hpp>

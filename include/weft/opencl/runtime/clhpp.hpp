#pragma once

// A private copy of CLHPP, in the namespace `weft_clhpp`, whose calls go through the thunks of driver.hpp.
// The user's own opencl.hpp, with any settings, may be included before or after it.

#include <weft/core/config.hpp>
#include <weft/opencl/runtime/driver.hpp>

// CLHPP's standard headers come first, so that the renaming does not reach them.
#include <array>
#include <cstring>
#include <exception>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the names are CLHPP's
#pragma push_macro("CL_HPP_")
#undef CL_HPP_
#pragma push_macro("CL_HPP_TARGET_OPENCL_VERSION")
#undef CL_HPP_TARGET_OPENCL_VERSION
#pragma push_macro("CL_HPP_MINIMUM_OPENCL_VERSION")
#undef CL_HPP_MINIMUM_OPENCL_VERSION
#pragma push_macro("CL_HPP_ENABLE_EXCEPTIONS")
#undef CL_HPP_ENABLE_EXCEPTIONS
#pragma push_macro("CL_HPP_ENABLE_SIZE_T_COMPATIBILITY")
#undef CL_HPP_ENABLE_SIZE_T_COMPATIBILITY
#pragma push_macro("CL_HPP_ENABLE_PROGRAM_CONSTRUCTION_FROM_ARRAY_COMPATIBILITY")
#undef CL_HPP_ENABLE_PROGRAM_CONSTRUCTION_FROM_ARRAY_COMPATIBILITY
#pragma push_macro("CL_HPP_CL_1_2_DEFAULT_BUILD")
#undef CL_HPP_CL_1_2_DEFAULT_BUILD
#pragma push_macro("CL_HPP_NO_STD_ARRAY")
#undef CL_HPP_NO_STD_ARRAY
#pragma push_macro("CL_HPP_NO_STD_STRING")
#undef CL_HPP_NO_STD_STRING
#pragma push_macro("CL_HPP_NO_STD_UNIQUE_PTR")
#undef CL_HPP_NO_STD_UNIQUE_PTR
#pragma push_macro("CL_HPP_NO_STD_VECTOR")
#undef CL_HPP_NO_STD_VECTOR
#pragma push_macro("CL_HPP_USER_OVERRIDE_ERROR_STRINGS")
#undef CL_HPP_USER_OVERRIDE_ERROR_STRINGS
#pragma push_macro("CL_HPP_USE_CL_DEVICE_FISSION")
#undef CL_HPP_USE_CL_DEVICE_FISSION
#pragma push_macro("CL_HPP_USE_CL_IMAGE2D_FROM_BUFFER_KHR")
#undef CL_HPP_USE_CL_IMAGE2D_FROM_BUFFER_KHR
#pragma push_macro("CL_HPP_USE_CL_SUB_GROUPS_KHR")
#undef CL_HPP_USE_CL_SUB_GROUPS_KHR
#pragma push_macro("CL_HPP_USE_DX_INTEROP")
#undef CL_HPP_USE_DX_INTEROP
#pragma push_macro("CL_HPP_USE_IL_KHR")
#undef CL_HPP_USE_IL_KHR
#pragma push_macro("__CL_ENABLE_EXCEPTIONS")
#undef __CL_ENABLE_EXCEPTIONS
#pragma push_macro("CL_TARGET_OPENCL_VERSION")
#undef CL_TARGET_OPENCL_VERSION
#pragma push_macro("cl")
#undef cl

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define cl WEFT_PASTE(weft_clhpp_, WEFT_ABI)

// Every function that the parts of CLHPP in use here call. A missing one is a link error in weft's tests.
#define WEFT_THUNK(name) weft::detail::driver::Thunk<decltype(::name), #name>::call
#define clBuildProgram WEFT_THUNK(clBuildProgram)
#define clCreateBuffer WEFT_THUNK(clCreateBuffer)
#define clCreateCommandQueue WEFT_THUNK(clCreateCommandQueue)
#define clCreateContext WEFT_THUNK(clCreateContext)
#define clCreateKernel WEFT_THUNK(clCreateKernel)
#define clCreateProgramWithBinary WEFT_THUNK(clCreateProgramWithBinary)
#define clCreateProgramWithSource WEFT_THUNK(clCreateProgramWithSource)
#define clEnqueueCopyBuffer WEFT_THUNK(clEnqueueCopyBuffer)
#define clEnqueueMapBuffer WEFT_THUNK(clEnqueueMapBuffer)
#define clEnqueueNDRangeKernel WEFT_THUNK(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer WEFT_THUNK(clEnqueueReadBuffer)
#define clEnqueueUnmapMemObject WEFT_THUNK(clEnqueueUnmapMemObject)
#define clEnqueueWriteBuffer WEFT_THUNK(clEnqueueWriteBuffer)
#define clFinish WEFT_THUNK(clFinish)
#define clFlush WEFT_THUNK(clFlush)
#define clGetContextInfo WEFT_THUNK(clGetContextInfo)
#define clGetDeviceIDs WEFT_THUNK(clGetDeviceIDs)
#define clGetDeviceInfo WEFT_THUNK(clGetDeviceInfo)
#define clGetEventInfo WEFT_THUNK(clGetEventInfo)
#define clGetKernelInfo WEFT_THUNK(clGetKernelInfo)
#define clGetKernelWorkGroupInfo WEFT_THUNK(clGetKernelWorkGroupInfo)
#define clGetPlatformIDs WEFT_THUNK(clGetPlatformIDs)
#define clGetPlatformInfo WEFT_THUNK(clGetPlatformInfo)
#define clGetProgramBuildInfo WEFT_THUNK(clGetProgramBuildInfo)
#define clGetProgramInfo WEFT_THUNK(clGetProgramInfo)
#define clReleaseCommandQueue WEFT_THUNK(clReleaseCommandQueue)
#define clReleaseContext WEFT_THUNK(clReleaseContext)
#define clReleaseDevice WEFT_THUNK(clReleaseDevice)
#define clReleaseEvent WEFT_THUNK(clReleaseEvent)
#define clReleaseKernel WEFT_THUNK(clReleaseKernel)
#define clReleaseMemObject WEFT_THUNK(clReleaseMemObject)
#define clReleaseProgram WEFT_THUNK(clReleaseProgram)
#define clRetainCommandQueue WEFT_THUNK(clRetainCommandQueue)
#define clRetainContext WEFT_THUNK(clRetainContext)
#define clRetainDevice WEFT_THUNK(clRetainDevice)
#define clRetainEvent WEFT_THUNK(clRetainEvent)
#define clRetainKernel WEFT_THUNK(clRetainKernel)
#define clRetainMemObject WEFT_THUNK(clRetainMemObject)
#define clRetainProgram WEFT_THUNK(clRetainProgram)
#define clSetEventCallback WEFT_THUNK(clSetEventCallback)
#define clSetKernelArg WEFT_THUNK(clSetKernelArg)
#define clWaitForEvents WEFT_THUNK(clWaitForEvents)

// If the user's C header came first, it may mark OpenCL 1.2 as deprecated.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <CL/opencl.hpp>
#pragma GCC diagnostic pop

// As with weft's own functions, each set of flags has its own copy.
namespace weft_clhpp = cl;

#undef WEFT_THUNK
#undef clBuildProgram
#undef clCreateBuffer
#undef clCreateCommandQueue
#undef clCreateContext
#undef clCreateKernel
#undef clCreateProgramWithBinary
#undef clCreateProgramWithSource
#undef clEnqueueCopyBuffer
#undef clEnqueueMapBuffer
#undef clEnqueueNDRangeKernel
#undef clEnqueueReadBuffer
#undef clEnqueueUnmapMemObject
#undef clEnqueueWriteBuffer
#undef clFinish
#undef clFlush
#undef clGetContextInfo
#undef clGetDeviceIDs
#undef clGetDeviceInfo
#undef clGetEventInfo
#undef clGetKernelInfo
#undef clGetKernelWorkGroupInfo
#undef clGetPlatformIDs
#undef clGetPlatformInfo
#undef clGetProgramBuildInfo
#undef clGetProgramInfo
#undef clReleaseCommandQueue
#undef clReleaseContext
#undef clReleaseDevice
#undef clReleaseEvent
#undef clReleaseKernel
#undef clReleaseMemObject
#undef clReleaseProgram
#undef clRetainCommandQueue
#undef clRetainContext
#undef clRetainDevice
#undef clRetainEvent
#undef clRetainKernel
#undef clRetainMemObject
#undef clRetainProgram
#undef clSetEventCallback
#undef clSetKernelArg
#undef clWaitForEvents

#undef CL_HPP_
#undef CL_HPP_TARGET_OPENCL_VERSION
#undef CL_HPP_MINIMUM_OPENCL_VERSION
#undef CL_TARGET_OPENCL_VERSION
#undef cl
#pragma pop_macro("CL_HPP_")
#pragma pop_macro("CL_HPP_TARGET_OPENCL_VERSION")
#pragma pop_macro("CL_HPP_MINIMUM_OPENCL_VERSION")
#pragma pop_macro("CL_HPP_ENABLE_EXCEPTIONS")
#pragma pop_macro("CL_HPP_ENABLE_SIZE_T_COMPATIBILITY")
#pragma pop_macro("CL_HPP_ENABLE_PROGRAM_CONSTRUCTION_FROM_ARRAY_COMPATIBILITY")
#pragma pop_macro("CL_HPP_CL_1_2_DEFAULT_BUILD")
#pragma pop_macro("CL_HPP_NO_STD_ARRAY")
#pragma pop_macro("CL_HPP_NO_STD_STRING")
#pragma pop_macro("CL_HPP_NO_STD_UNIQUE_PTR")
#pragma pop_macro("CL_HPP_NO_STD_VECTOR")
#pragma pop_macro("CL_HPP_USER_OVERRIDE_ERROR_STRINGS")
#pragma pop_macro("CL_HPP_USE_CL_DEVICE_FISSION")
#pragma pop_macro("CL_HPP_USE_CL_IMAGE2D_FROM_BUFFER_KHR")
#pragma pop_macro("CL_HPP_USE_CL_SUB_GROUPS_KHR")
#pragma pop_macro("CL_HPP_USE_DX_INTEROP")
#pragma pop_macro("CL_HPP_USE_IL_KHR")
#pragma pop_macro("__CL_ENABLE_EXCEPTIONS")
#pragma pop_macro("CL_TARGET_OPENCL_VERSION")
#pragma pop_macro("cl")
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

#pragma once

// Finds the OpenCL library when it is first called, so that programs start, and link, without one.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/core/platform/environment.hpp>
#include <weft/core/platform/library.hpp>
#include <weft/opencl/runtime/process.hpp>

// The C header is included once for the whole file. Unless the user has chosen a version, it declares them all.
#pragma push_macro("CL_TARGET_OPENCL_VERSION")
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#endif
#include <CL/opencl.h>
#undef CL_TARGET_OPENCL_VERSION
#pragma pop_macro("CL_TARGET_OPENCL_VERSION")

#include <array>
#include <cstddef>
#include <string>

namespace weft::detail::driver {
inline namespace WEFT_ABI {

/// The library that `WEFT_OPENCL_LIBRARY` names, or nothing.
inline std::string named_library() {
    return trusted_path("WEFT_OPENCL_LIBRARY").value_or("");
}

inline SharedLibrary usual_library() {
    for (std::size_t i = 0;; ++i) {
        if (const SharedLibrary library(opencl_libraries[i]); library.is_loaded() || i + 1 == opencl_libraries.size())
            return library;
    }
}

/// The address of an OpenCL function, or null. Unless the user names a library, one that the program already uses
/// comes first.
inline void* find_function(const char* name) {
    static const bool is_named = !named_library().empty();
    if (void* function = is_named ? nullptr : SharedLibrary::find_linked(name))
        return function;
    static const SharedLibrary library = is_named ? SharedLibrary(named_library().c_str()) : usual_library();
    return library.find(name);
}

/// A string as a template argument.
template <std::size_t N>
struct FunctionName {
    std::array<char, N> text{};

    constexpr FunctionName(const char (&name)[N]) { // NOLINT(modernize-avoid-c-arrays): a string literal
        for (std::size_t i = 0; i < N; ++i)
            text[i] = name[i];
    }
};

/// Its `call` stands in for the OpenCL function of that name.
template <class Signature, FunctionName Name>
struct Thunk;

template <class Result, class... Parameters, FunctionName Name>
struct Thunk<Result(Parameters...), Name> {
    static Result call(Parameters... parameters) {
        static void* const function = find_function(Name.text.data());
        if (function == nullptr)
            fail<DeviceError>("OpenCL: the driver has no ", Name.text.data(), "; weft needs OpenCL 1.2 or later");
        return reinterpret_cast<Result (*)(Parameters...)>(function)(parameters...);
    }
};

inline void check_not_forked() {
    if (is_forked)
        fail<DeviceError>(
            "OpenCL: a process cannot use it after a fork, once its parent has; fork first, or use wf::Cpu");
}

/// What follows an error's number in a message.
inline const char* cause_of(cl_int status) {
    const bool memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
    return memory ? " (out of memory)" : status == CL_OUT_OF_RESOURCES ? " (out of resources)" : "";
}

/// Throws DeviceError unless the status is success.
inline void check(cl_int status, const char* action) {
    if (status != CL_SUCCESS)
        fail<DeviceError>("OpenCL: ", action, " failed with error ", status, cause_of(status));
}

} // namespace WEFT_ABI
} // namespace weft::detail::driver

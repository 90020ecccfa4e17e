#pragma once

// Test cases that run on every backend. Including this is all that most tests need.

#include "support/catch.hpp"
#include "support/tensors.hpp"

#if defined(WEFT_TEST_OPENCL)
#include <weft/opencl.hpp>
#include <weft/opencl/runtime/context.hpp>
#endif

#include <cstdlib>
#include <string_view>
#include <type_traits>

namespace test {

template <class B>
inline constexpr bool on_cpu = std::is_same_v<B, wf::Cpu>;

/// Whether a backend takes tensors of `double`. Many devices do not.
template <class B>
bool has_doubles() {
    if constexpr (on_cpu<B>)
        return true;
    else
        return wf::detail::Engine<B>::has_double();
}

#if defined(WEFT_TEST_OPENCL)

inline bool is_set(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && std::string_view(value) == "1";
}

/// Whether an OpenCL test can run. Without a device it is skipped with a notice, unless the environment requires one.
inline bool has_device() {
    if (!wf::opencl::available()) {
        if (is_set("WEFT_TEST_REQUIRE_OPENCL") || is_set("WEFT_TEST_REQUIRE_GPU"))
            FAIL("an OpenCL device is required, and there is none");
        WARN("skipped: there is no OpenCL device");
        return false;
    }
    if (is_set("WEFT_TEST_REQUIRE_GPU") && !wf::opencl::device().is_gpu)
        FAIL("a GPU is required, and the OpenCL device is not one");
    return true;
}

/// What the device in use has, so that a test can leave out what it lacks.
inline const wf::detail::driver::DeviceInfo& device_info() {
    return wf::detail::driver::Context::current().device();
}

#endif

} // namespace test

#define WEFT_TEST_FUNCTION WEFT_PASTE(weft_test_, __COUNTER__)

#if defined(WEFT_TEST_OPENCL)
#define WEFT_ON_DEVICE(name, call)                                                                                     \
    TEST_CASE(name, "[opencl]") {                                                                                      \
        if (::test::has_device())                                                                                      \
            call();                                                                                                    \
    }
#else
#define WEFT_ON_DEVICE(name, call)
#endif

#define WEFT_BACKEND_TEST_CASE(name, function)                                                                         \
    template <class B>                                                                                                 \
    static void function();                                                                                            \
    TEST_CASE(name " (Cpu)") {                                                                                         \
        function<wf::Cpu>();                                                                                           \
    }                                                                                                                  \
    WEFT_ON_DEVICE(name " (OpenCL)", function<wf::OpenCL>)                                                             \
    template <class B>                                                                                                 \
    static void function()

#define WEFT_OPENCL_TEST_CASE(name, function)                                                                          \
    static void function();                                                                                            \
    WEFT_ON_DEVICE(name, function)                                                                                     \
    static void function()

/// A test case whose body runs once for each backend `B`.
#define BACKEND_TEST_CASE(name) WEFT_BACKEND_TEST_CASE(name, WEFT_TEST_FUNCTION)

/// A test case that needs an OpenCL device. Its body is compiled even without one, so it belongs in `opencl/`, or
/// under `#if defined(WEFT_TEST_OPENCL)`.
#define OPENCL_TEST_CASE(name) WEFT_OPENCL_TEST_CASE(name, WEFT_TEST_FUNCTION)

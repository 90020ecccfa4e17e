// A whole program, for what only shows across processes; run.cmake starts it. It prints the number of programs that it
// built. It also has a CLHPP of its own, with other settings than weft's, and exits with work still queued.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 200
#if defined(WEFT_TEST_OWN_CLHPP_FIRST)
#include <CL/opencl.hpp>
#endif

#include <weft/opencl.hpp>

#include <CL/opencl.hpp>

#include <csignal>
#include <iostream>
#include <type_traits>

#include <unistd.h>

static_assert(CL_HPP_TARGET_OPENCL_VERSION == 200 && std::is_base_of_v<std::exception, cl::Error>);

namespace {

weft::Tensor<float, weft::OpenCL> global; // NOLINT(bugprone-throwing-static-initialization): it is empty

/// The process dies if one of the driver's threads takes the signal.
void await_a_signal() {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
    kill(getpid(), SIGTERM);
    int taken = 0;
    sigwait(&awaited, &taken);
}

} // namespace

int main() try {
    if (!weft::opencl::available())
        std::cout << "unavailable; ";
    global = {1, 2, 3};
    global = global * 2 + 1;
    std::cout << "value " << weft::item(slice(global, 2)) << ", built " << weft::stats().programs_built << '\n';
    await_a_signal();
    global = sqrt(global);
} catch (const std::exception& error) {
    std::cout << error.what() << '\n';
}

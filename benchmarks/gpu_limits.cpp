// Names the GPU, and measures its memory's bandwidth and its rate of float multiply-adds with kernels written by hand.
// It ends with status 3 if the OpenCL device is not a GPU, or if there is none.

#include "batch_time.hpp"

#include <weft/opencl.hpp>

#include <cstddef>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

namespace wf = weft;

namespace {

constexpr int items = 1 << 24;

/// Runs `body` for each float4 of two buffers, and prints its name and milliseconds.
void time(const std::string& name, const std::string& body) {
    const wf::Tensor<float, wf::OpenCL> from = wf::random::normal<float, wf::OpenCL>({items, 4}, {.seed = 1});
    const wf::Tensor<float, wf::OpenCL> to = wf::zeros<float, wf::OpenCL>({items, 4});
    std::string source =
        "kernel void weft(global const float4* from, global float4* to) { size_t i = get_global_id(0); " + body + " }";
    wf::detail::driver::Context& context = wf::detail::driver::Context::current();
    weft_clhpp::Kernel kernel = context.kernel(source, [&] { return source; })->handle;
    const auto check = [&](cl_int status) {
        if (status != CL_SUCCESS)
            throw std::runtime_error(name + ": OpenCL failed with status " + std::to_string(status));
    };
    cl_uint index = 0;
    for (const wf::Tensor<float, wf::OpenCL>* tensor : {&from, &to}) {
        const void* const buffer = wf::detail::as_source<wf::OpenCL>(*tensor).storage().handle;
        check(kernel.setArg(index++, sizeof(cl_mem), static_cast<const void*>(&buffer)));
    }
    bench::print_batch_time(name, 10, [&](int) {
        check(context.queue().enqueueNDRangeKernel(kernel, weft_clhpp::NullRange, std::size_t{items}, 128));
    });
}

} // namespace

int main() try {
    if (wf::opencl::devices().empty() || !wf::opencl::device().is_gpu)
        return 3;
    const wf::opencl::Device device = wf::opencl::device();
    std::cout << "device " << device.name << ", " << wf::detail::driver::all_devices()[device.index].driver_version
              << "\nbytes " << 32.0 * items << "\noperations " << 2.0 * 4 * 1024 * items << '\n';
    time("copy", "to[i] = from[i];");
    time("multiply_add", "float4 x = from[i];\n#pragma unroll 128\n"
                         "for (int k = 0; k < 1024; ++k) x = fma(x, (float4)0.999f, (float4)0.5f);"
                         "to[i] = x;");
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

// A shared library with global tensors, which returns with workers awake and work still queued.

#include <weft/opencl.hpp>

#include <cstdio>

namespace {

// NOLINTBEGIN(bugprone-throwing-static-initialization): an empty tensor allocates nothing
weft::Tensor<float> on_host;
weft::Tensor<float, weft::OpenCL> on_device;
// NOLINTEND(bugprone-throwing-static-initialization)

} // namespace

extern "C" void compute() try {
    weft::set_num_threads(2);
    on_host = weft::full<float>({1 << 20}, 7);
    std::printf("CPU %g, ", static_cast<double>(on_host(12345)));
    if (!weft::opencl::available())
        static_cast<void>(weft::opencl::device());
    on_device = {3};
    on_device = on_device * 2 + 1;
    std::printf("device %g\n", static_cast<double>(weft::item(on_device)));
    on_device = on_device * 2 + 1;
} catch (const weft::Error& error) {
    std::puts(error.what());
}

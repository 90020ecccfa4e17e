#pragma once

// Times a statement on the OpenCL device, for a Python script that times its peer in the same way.

#include <weft/opencl.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <string>

namespace bench {

/// Names the device, and throws if it is not a GPU.
inline void require_gpu() {
    const weft::opencl::Device device = weft::opencl::device();
    if (!device.is_gpu)
        throw std::runtime_error(device.name + " is not a GPU");
    std::cerr << "device: " << device.name << '\n';
}

/// Prints the name and the milliseconds of `statement(i)`: the median over some batches that each end in one wait.
template <class Statement>
void print_batch_time(const std::string& name, int batch, const Statement& statement) {
    std::array<double, 9> times{};
    for (double& milliseconds : times) {
        weft::synchronize<weft::OpenCL>();
        const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
        for (int i = 0; i < batch; ++i)
            statement(i);
        weft::synchronize<weft::OpenCL>();
        milliseconds =
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / batch;
    }
    std::ranges::sort(times);
    std::cout << name << ' ' << times[times.size() / 2] << '\n';
}

} // namespace bench

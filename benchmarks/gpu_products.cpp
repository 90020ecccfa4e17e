// Times the products and convolutions of gpu_products.py on the OpenCL device.

#include "gpu_cases.hpp"

#include <weft/nn.hpp>

#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

namespace wf = weft;
namespace nn = weft::nn;
using bench::GpuCases;
using bench::OnGpu;

template <class T = float>
void product(const GpuCases& cases, const std::string& name) {
    if (!cases.has(name + ".a"))
        return;
    const OnGpu<T> a = cases.load<T>(name + ".a");
    const OnGpu<T> b = cases.load<T>(name + ".b");
    cases.time<T>(name, [&] { return matmul(a, b); });
}

void byte_products(const GpuCases& cases, const std::string& name) {
    if (!cases.has(name + ".a"))
        return;
    const OnGpu<std::int8_t> a = cases.load<std::int8_t>(name + ".a");
    const OnGpu<std::int8_t> b = cases.load<std::int8_t>(name + ".b");
    cases.time<std::int32_t>(name, [&] { return wf::matmul_integer(a, b); });
    cases.time<std::int32_t>(name + "_transposed", [&] { return wf::matmul_integer(a, transpose(b)); });
}

/// The images are saved as NCHW.
void convolution(const GpuCases& cases, const std::string& name, nn::Layout layout) {
    if (!cases.has(name + ".a"))
        return;
    const OnGpu<> weights = cases.load(name + ".b");
    const OnGpu<> saved = cases.load(name + ".a");
    const bool is_nchw = layout == nn::Layout::nchw;
    const OnGpu<> images = is_nchw ? saved : OnGpu<>(transpose(saved, {0, 2, 3, 1}));
    const nn::Conv2d<float, wf::OpenCL> layer(
        weights,
        {.padding = weights.shape()[2] / 2, .groups = saved.shape()[1] / weights.shape()[1], .layout = layout});
    cases.time(name + (is_nchw ? "_nchw" : "_nhwc"), [&] { return layer(images); });
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 2)
        throw std::invalid_argument("run this through gpu_products.py");
    bench::require_gpu();
    const GpuCases cases{argv[1]};
    for (const char* name : {"sgemm_4096", "sgemm_2048", "sgemm_1024", "sgemm_4001", "sgemm_1001", "matrix_vector",
                             "vector_matrix", "rows_4", "rows_16", "dot", "heads"})
        product(cases, name);
    for (const char* name : {"half_4096", "half_2048", "half_1000", "half_4001"})
        product<wf::half>(cases, name);
    byte_products(cases, "bytes_4096");
    for (const char* name : {"conv_3x3", "conv_5x5", "conv_1x1", "grouped", "depthwise"}) {
        for (const nn::Layout layout : {nn::Layout::nhwc, nn::Layout::nchw})
            convolution(cases, name, layout);
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

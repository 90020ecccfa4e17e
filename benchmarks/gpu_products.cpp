// Times the products and networks of gpu_products.py on the OpenCL device, and prints a line for each: its name and
// milliseconds. The operands and the ONNX files come from that script's folder, and the results go there.

#include "batch_time.hpp"

#include <weft/io.hpp>
#include <weft/model.hpp>
#include <weft/nn.hpp>
#include <weft/opencl.hpp>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

namespace wf = weft;
namespace nn = weft::nn;

template <class T = float>
using Tensor = wf::Tensor<T, wf::OpenCL>;

class Cases {
public:
    Cases(const char* folder, const char* prefix) : folder_(folder), prefix_(prefix) {}

    template <class T = float>
    void product(const std::string& name) const {
        if (!is_wanted(name))
            return;
        const Tensor<T> a = load<T>(name + ".a");
        const Tensor<T> b = load<T>(name + ".b");
        time<T>(name, [&] { return matmul(a, b); });
    }

    void byte_product(const std::string& name) const {
        if (!is_wanted(name))
            return;
        const Tensor<std::uint8_t> a = load<std::uint8_t>(name + ".a");
        const Tensor<std::int8_t> b = load<std::int8_t>(name + ".b");
        time<std::int32_t>(name, [&] { return wf::matmul_integer(a, b, {.a_offset = -128}); });
    }

    /// The images are saved as NCHW.
    void convolution(const std::string& name, std::int64_t groups, nn::Layout layout) const {
        if (!is_wanted(name))
            return;
        const Tensor<> weights = load(name + ".b");
        const bool is_nchw = layout == nn::Layout::nchw;
        const Tensor<> images = is_nchw ? load(name + ".a") : Tensor<>(transpose(load(name + ".a"), {0, 2, 3, 1}));
        const nn::Conv2d<float, wf::OpenCL> layer(
            weights, {.padding = weights.shape()[2] / 2, .groups = groups, .layout = layout});
        time(name + (is_nchw ? "_nchw" : "_nhwc"), [&] { return layer(images); });
    }

    /// `T` is the type of its input.
    template <class T>
    void network(const std::string& name) const {
        if (!is_wanted(name))
            return;
        for (const wf::Precision precision : {wf::Precision::full, wf::Precision::half}) {
            const wf::Model<wf::OpenCL> model(folder_ / (name + ".onnx"), {.precision = precision});
            for (const char* batch : {"_batch1", "_batch64"}) {
                const Tensor<T> input = load<T>(name + batch);
                const auto run = [&] { return model(input).template get<float>(0); };
                static_cast<void>(run()); // the first run makes the plan, and the second its buffers
                time(name + batch + (precision == wf::Precision::half ? "_half" : ""), run);
            }
        }
    }

private:
    [[nodiscard]] bool is_wanted(const std::string& name) const { return name.starts_with(prefix_); }

    template <class T = float>
    [[nodiscard]] Tensor<T> load(const std::string& name) const {
        return wf::load_npy<T, wf::OpenCL>(folder_ / (name + ".npy"));
    }

    template <class T = float, class Compute>
    void time(const std::string& name, const Compute& compute) const {
        wf::save_npy(folder_ / (name + ".out.npy"), Tensor<T>(compute()));
        const wf::Stats first = wf::stats();
        Tensor<T> out = compute();
        const wf::Stats second = wf::stats();
        if (second.allocations != first.allocations || second.programs_built != first.programs_built)
            throw std::runtime_error(name + ": the second run allocated a buffer or built a kernel");
        bench::print_batch_time(name, 10, [&](int) { out = compute(); });
    }

    std::filesystem::path folder_;
    std::string prefix_;
};

} // namespace

int main(int argc, char** argv) try {
    if (argc != 3)
        throw std::invalid_argument("run this through gpu_products.py");
    bench::require_gpu();
    const Cases cases(argv[1], argv[2]);
    for (const char* name : {"sgemm_4096", "sgemm_2048", "sgemm_1024", "sgemm_4001", "sgemm_1001", "matrix_vector",
                             "vector_matrix", "rows_4", "rows_16", "dot", "heads"})
        cases.product(name);
    for (const char* name : {"half_4096", "half_2048", "half_1000", "half_4001"})
        cases.product<wf::half>(name);
    cases.byte_product("bytes_4096");
    for (const nn::Layout layout : {nn::Layout::nhwc, nn::Layout::nchw}) {
        cases.convolution("conv_3x3", 1, layout);
        cases.convolution("conv_5x5", 1, layout);
        cases.convolution("conv_1x1", 1, layout);
        cases.convolution("grouped", 32, layout);
        cases.convolution("depthwise", 144, layout);
    }
    cases.network<float>("resnet18");
    cases.network<float>("resnet50");
    cases.network<std::int64_t>("minilm");
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

// Times the statements of gpu_table.py on the OpenCL device, and prints a line for each: its name and milliseconds.
// The argument multiplies the sizes.

#include "batch_time.hpp"
#include "statements.hpp"

#include <weft/opencl.hpp>

#include <cmath>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

template <class B>
wf::Tensor<float, B> noise(const wf::Shape& shape, std::uint64_t seed) {
    return wf::random::normal<float, B>(shape, {.seed = seed});
}

/// `expression` takes three operands. At the plain size, its result is checked against the CPU's.
template <class Expression>
void time(const std::string& name, const wf::Shape& shape, Expression expression) {
    const wf::Tensor<float, wf::OpenCL> a = noise<wf::OpenCL>(shape, 1);
    const wf::Tensor<float, wf::OpenCL> b = noise<wf::OpenCL>(shape, 2);
    const wf::Tensor<float, wf::OpenCL> c = noise<wf::OpenCL>(shape, 3);
    wf::Tensor<float, wf::OpenCL> out = expression(a, b, c);
    if (a.size() <= std::int64_t{1} << 26U) {
        const wf::Tensor<float> expected =
            expression(noise<wf::Cpu>(shape, 1), noise<wf::Cpu>(shape, 2), noise<wf::Cpu>(shape, 3));
        if (!allclose(wf::to<wf::Cpu>(out), expected, {.rtol = 1e-5, .atol = 1e-3}))
            throw std::runtime_error(name + ": the device and the CPU disagree");
    }

    bench::print_batch_time(name, 20, [&](int) { out = expression(a, b, c); });
}

} // namespace

int main(int argc, char** argv) try {
    const std::int64_t scale = argc > 1 ? std::stoll(argv[1]) : 1;
    const wf::Shape flat{scale << 26U};
    const wf::Shape matrix{16384 * scale, 4096};
    const std::int64_t side = std::llround(1024 * std::sqrt(scale)) * 8;
    bench::require_gpu();
    time("multiply_add", flat, [](const auto& a, const auto& b, const auto& c) { return a * b + c; });
    time("gelu", flat, [](const auto& a, const auto&, const auto&) { return bench::gelu(a); });
    time("squared_distance", flat, [](const auto& a, const auto& b, const auto&) { return sum(square(a - b)); });
    time("column_sums", matrix, [](const auto& a, const auto&, const auto&) { return sum(a, 0); });
    time("softmax", matrix, [](const auto& a, const auto&, const auto&) { return bench::softmax(a); });
    time("layer_norm", matrix, [](const auto& a, const auto& b, const auto& c) {
        return bench::layer_norm(a + b, slice(c, 0), slice(c, 1));
    });
    time("transposed_add", {side, side}, [](const auto& a, const auto& b, const auto&) { return a + transpose(b); });
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

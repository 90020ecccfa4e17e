// Times the statements of gpu_table.py on the OpenCL device, and prints a line for each: its name and milliseconds.
// The first argument multiplies the sizes. The second is a folder for the operands and the results, if they are wanted.

#include "batch_time.hpp"
#include "statements.hpp"

#include <weft/io.hpp>
#include <weft/opencl.hpp>

#include <cmath>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <string>

namespace {

std::filesystem::path folder;

void save(const std::string& name, const wf::Tensor<float, wf::OpenCL>& values) {
    if (!folder.empty())
        wf::save_npy(folder / (name + ".npy"), values);
}

/// An element depends on its position and not on the shape, so the operands are saved only once.
wf::Tensor<float, wf::OpenCL> noise(const wf::Shape& shape, std::uint64_t seed) {
    return wf::random::normal<float, wf::OpenCL>(shape, {.seed = seed});
}

/// `expression` takes three operands.
template <class Expression>
void time(const std::string& name, const wf::Shape& shape, Expression expression) {
    const wf::Tensor<float, wf::OpenCL> a = noise(shape, 1);
    const wf::Tensor<float, wf::OpenCL> b = noise(shape, 2);
    const wf::Tensor<float, wf::OpenCL> c = noise(shape, 3);
    wf::Tensor<float, wf::OpenCL> out = expression(a, b, c);
    save(name, out);
    bench::print_batch_time(name, 20, [&](int) { out = expression(a, b, c); });
}

} // namespace

int main(int argc, char** argv) try {
    const std::int64_t scale = argc > 1 ? std::stoll(argv[1]) : 1;
    const wf::Shape flat{scale << 26U};
    const wf::Shape matrix{16384 * scale, 4096};
    const std::int64_t side = std::llround(1024 * std::sqrt(scale)) * 8;
    folder = argc > 2 ? argv[2] : "";
    bench::require_gpu();
    save("a", noise(flat, 1));
    save("b", noise(flat, 2));
    save("c", noise(flat, 3));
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

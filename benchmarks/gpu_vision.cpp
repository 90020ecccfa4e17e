// Times the functions of gpu_vision.py on the OpenCL device, and prints a line for each. The image is rgb.npy in
// that script's folder, and the results go there.

#include "batch_time.hpp"
#include "workloads.hpp"

#include <weft/io.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

std::filesystem::path folder;

/// Rotates among copies of the image, which together do not fit the GPU's cache.
template <class Function>
void time(const std::string& name, const wf::Tensor<std::uint8_t>& image, Function function) {
    const std::vector<wf::Tensor<std::uint8_t, wf::OpenCL>> frames(8, wf::to<wf::OpenCL>(image));
    wf::Tensor result = function(frames[0]);
    if (!allclose(wf::to<wf::Cpu>(result), function(image), {.atol = 1e-9}))
        throw std::runtime_error(name + ": the device and the CPU disagree");
    wf::save_npy(folder / (name + ".npy"), result);
    bench::print_batch_time(name, 40, [&](std::size_t i) { result = function(frames[i % frames.size()]); });
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 2)
        throw std::runtime_error("run this through gpu_vision.py");
    folder = argv[1];
    const wf::Tensor<std::uint8_t> rgb = wf::load_npy<std::uint8_t>(folder / "rgb.npy");
    const wf::Tensor<std::uint8_t> gray = im::to_gray(rgb);
    const double c = std::cos(std::numbers::pi / 12);
    const double s = std::sin(std::numbers::pi / 12);
    const wf::Tensor<double> turn = {{c, s, 1920 * (1 - c) - 1080 * s}, {-s, c, 1920 * s + 1080 * (1 - c)}};
    bench::require_gpu();
    time("gray", rgb, [](const auto& x) { return im::to_gray(x); });
    time("gaussian_5x5", gray, [](const auto& x) { return im::gaussian_blur<5>(x); });
    time("sobel_3x3", gray, [](const auto& x) { return im::sobel_x<3>(x); });
    time("median_3x3", gray, [](const auto& x) { return im::median_blur<3>(x); });
    time("pyr_down", gray, [](const auto& x) { return im::pyr_down(x); });
    time("resize", gray, [](const auto& x) { return im::resize(x, {1440, 2560}); });
    time("resize_rgb", rgb, [](const auto& x) { return im::resize(x, {1440, 2560}); });
    time("canny", gray, [](const auto& x) { return im::canny(x, {.low = 50, .high = 150}); });
    time("warp_affine", gray, [&](const auto& x) { return im::warp_affine(x, turn, {2160, 3840}); });
    time("harris_response", gray, [](const auto& x) { return im::harris_response(x, {.aperture = 3, .block = 3}); });
    time("edge_chain", rgb, [](const auto& x) { return bench::edges(x); });
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

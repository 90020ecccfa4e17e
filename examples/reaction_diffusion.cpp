// Grows a Gray-Scott pattern from noise, on a GPU if there is one, and writes it as a picture.
//
//     reaction_diffusion [OUTPUT]

#include "gray_scott.hpp"

#include <weft/image_io.hpp>
#include <weft/opencl.hpp>
#include <weft/weft.hpp>

#include <cstdint>
#include <cstdio>
#include <exception>

namespace wf = weft;

namespace {

constexpr int steps = gray_scott::default_steps;

template <wf::Backend B>
wf::Tensor<std::uint8_t> simulate() {
    gray_scott::Grid<B> grid(gray_scott::seeds<B>());
    for (int step = 0; step < steps; ++step)
        grid.step();

    const wf::Tensor<float, B>& v = grid.v;
    const wf::Tensor<float, B> dark = {20, 24, 62};
    const wf::Tensor<float, B> light = {255, 214, 130};
    const auto level = expand_dims((v - min(v)) / (max(v) - min(v)), -1);
    return wf::to<wf::Cpu>(wf::saturate_cast<std::uint8_t>(dark + level * (light - dark)));
}

} // namespace

int main(int argc, char** argv) try {
    if (argc > 2) {
        std::fputs("usage: reaction_diffusion [OUTPUT]\n", stderr);
        return 2;
    }
    const char* output = argc == 2 ? argv[1] : "reaction_diffusion.png";
    const bool has_gpu = wf::opencl::available() && wf::opencl::device().is_gpu;
    wf::save_image(output, has_gpu ? simulate<wf::OpenCL>() : simulate<wf::Cpu>());
    std::printf("Wrote %s after %d steps on %s\n", output, steps,
                has_gpu ? wf::opencl::device().name.c_str() : "the CPU");
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}

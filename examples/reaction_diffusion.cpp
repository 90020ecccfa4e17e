// Grows a Gray-Scott pattern from noise, on a GPU if there is one, and writes it as a picture.
//
//     reaction_diffusion [OUTPUT]

#include <weft/image_io.hpp>
#include <weft/opencl.hpp>
#include <weft/weft.hpp>

#include <cstdint>
#include <cstdio>
#include <exception>
#include <tuple>
#include <utility>

namespace wf = weft;

namespace {

constexpr int side = 256;
constexpr int steps = 8000;
constexpr float feed = 0.037F;
constexpr float decay = 0.06F;

auto laplacian(const wf::Expression auto& x) {
    return wf::stencil<1, 1>([](auto w) { return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) - 4 * w(0, 0); },
                             {.border = wf::Border::wrap}, x);
}

// The chemical `v` feeds on `u`, and both spread.
template <wf::Backend B>
wf::Tensor<std::uint8_t> simulate() {
    const auto seeds = wf::random::uniform<float, B>({side / 8, side / 8}, {.seed = 7}) < 0.02F;
    wf::Tensor<float, B> v = where(repeat(repeat(seeds, 8, 0), 8, 1), 0.25F, 0.0F);
    wf::Tensor<float, B> u = 1 - 2 * v;
    wf::Tensor<float, B> next_u;
    wf::Tensor<float, B> next_v;
    for (int step = 0; step < steps; ++step) {
        const auto reaction = u * v * v;
        wf::assign(std::tie(next_u, next_v), u + 0.2F * laplacian(u) - reaction + feed * (1 - u),
                   v + 0.1F * laplacian(v) + reaction - (feed + decay) * v);
        std::swap(u, next_u);
        std::swap(v, next_v);
    }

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

// Finds the edges in a photograph. One expression runs on the CPU and through OpenCL, and both give the same bytes.
//
//     edges PICTURE [OUTPUT]

#include <weft/image.hpp>
#include <weft/image_io.hpp>
#include <weft/opencl.hpp>
#include <weft/weft.hpp>

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>

namespace wf = weft;
namespace im = weft::image;

namespace {

// This only describes the work. Assigning the result runs it, in one pass, on the backend where `rgb` lives.
auto edges(const wf::Expression auto& rgb) {
    auto blurred = im::gaussian_blur<5>(im::to_gray(rgb));
    return im::threshold(abs(im::sobel_x<3>(blurred)) + abs(im::sobel_y<3>(blurred)), 60);
}

// Finds the edges on the backend `B`, and prints the best time of many runs. That leaves out the first run's
// allocations and kernel builds, and the copies to and from a device.
template <wf::Backend B>
wf::Tensor<std::uint8_t> run_on(const char* backend, const std::string& device, const wf::Tensor<std::uint8_t>& photo) {
    using Clock = std::chrono::steady_clock;
    using Milliseconds = std::chrono::duration<double, std::milli>;

    const wf::Tensor<std::uint8_t, B> input = wf::to<B>(photo);
    wf::Tensor<std::uint8_t, B> result;
    Milliseconds best = Milliseconds::max();
    for (int run = 0; run < 30; ++run) {
        const Clock::time_point start = Clock::now();
        result = edges(input);
        wf::synchronize<B>();
        best = std::min<Milliseconds>(best, Clock::now() - start);
    }
    std::printf("%-8s%9.3f ms  %s\n", backend, best.count(), device.c_str());
    return wf::to<wf::Cpu>(result);
}

std::string describe_cpu() {
    const int threads = wf::num_threads();
    const std::string count = threads == 1 ? "1 thread" : "up to " + std::to_string(threads) + " threads";
    std::ifstream cpuinfo("/proc/cpuinfo");
    for (std::string line; std::getline(cpuinfo, line);) {
        if (line.starts_with("model name"))
            return line.substr(line.find(": ") + 2) + ", " + count;
    }
    return "this processor, " + count;
}

// Returns false if the backends disagree.
bool compare_backends(const char* picture, const char* output) {
    const wf::Tensor<std::uint8_t> photo = wf::load_image(picture, {.channels = 3});
    std::printf("%s: %" PRId64 " x %" PRId64 " pixels\n", picture, photo.shape()[1], photo.shape()[0]);

    const wf::Tensor<std::uint8_t> a = run_on<wf::Cpu>("CPU", describe_cpu(), photo);
    wf::save_image(output, a);

    bool agree = true;
    if (wf::opencl::available()) {
        const wf::Tensor<std::uint8_t> b = run_on<wf::OpenCL>("OpenCL", wf::opencl::device().name, photo);
        agree = std::equal(a.data(), a.data() + a.size(), b.data());
        std::puts(agree ? "The bytes agree." : "The bytes DIFFER.");
    } else {
        std::puts("OpenCL  no device was found, so there is nothing to compare");
    }
    std::printf("Wrote %s\n", output);
    return agree;
}

} // namespace

int main(int argc, char** argv) {
    if (argc < 2 || argc > 3) {
        std::fputs("usage: edges PICTURE [OUTPUT]\n", stderr);
        return 2;
    }
    const char* output = argc == 3 ? argv[2] : "edges.png";
    if (std::error_code absent; std::filesystem::equivalent(argv[1], output, absent)) {
        std::fprintf(stderr, "edges: the result would overwrite the picture \"%s\"\n", output);
        return 1;
    }
    try {
        return compare_backends(argv[1], output) ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

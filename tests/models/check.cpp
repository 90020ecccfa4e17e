// Compares the hand-written ResNets with PyTorch on both backends. It needs their weights, so `.ci/run models` runs it
// and ctest does not.
//
//     check_models MODELS EXPECTED PICTURES
//
// MODELS holds owner/name/model.safetensors, EXPECTED is from make_expected.py, and PICTURES is examples/data.

#include "../../examples/models/resnet.hpp"
#include "../../examples/models/saved.hpp"

#include <weft/image_io.hpp>
#include <weft/opencl.hpp>

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

namespace {

namespace fs = std::filesystem;

/// Infinite if the shapes differ or there is a NaN.
float greatest_difference(const wf::Tensor<float>& a, const wf::Tensor<float>& b) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    if (a.shape() != b.shape())
        return infinity;
    float greatest = 0;
    for (std::int64_t i = 0; i < a.size(); ++i) {
        const float difference = std::abs(a.data()[i] - b.data()[i]);
        greatest = std::isnan(difference) ? infinity : std::max(greatest, difference);
    }
    return greatest;
}

class Checker {
public:
    Checker(fs::path models, const fs::path& expected, const fs::path& pictures)
        : models_(std::move(models)), expected_(expected) {
        const wf::Tensor<std::uint8_t> photo = wf::load_image(pictures / "chelsea.png");
        image_ = (slice(photo, wf::newaxis, wf::range(0, 224), wf::range(100, 324)) - 128.0F) / 64;
    }

    template <wf::Backend B>
    void check() {
        const wf::Tensor<float, B> image = wf::to<B>(image_);
        for (const int depth : {18, 50}) {
            const std::string name = "timm/resnet" + std::to_string(depth) + ".a1_in1k";
            compare(name, models::ResNet<B>(models::saved_weights(models_ / name / "model.safetensors"), depth), image);
        }
    }

    [[nodiscard]] bool passed() const { return passed_; }

private:
    /// Runs a model twice. Both results must be right, and the second must come from what the first has set up.
    template <wf::Backend B>
    void compare(const std::string& name, const models::ResNet<B>& model, const wf::Tensor<float, B>& image) {
        const wf::Tensor<float> expected = expected_.load<float>(name);
        const auto run = [&] { return greatest_difference(wf::to<wf::Cpu>(model(image)), expected); };
        const float first = run();
        const wf::Stats before = wf::stats();
        const float error = std::max(first, run());
        const std::int64_t buffers = wf::stats().allocations - before.allocations;
        const std::int64_t kernels = wf::stats().programs_built - before.programs_built;
        const bool right = error <= 1e-3F && buffers == 0 && kernels == 0;
        std::printf("  %s is off by %.1e; the second run made %" PRId64 " buffers and %" PRId64 " kernels%s\n",
                    name.c_str(), error, buffers, kernels, right ? "" : ": FAILED");
        std::fflush(stdout);
        passed_ = passed_ && right;
    }

    fs::path models_;
    wf::SafetensorsFile expected_;
    wf::Tensor<float> image_;
    bool passed_ = true;
};

} // namespace

int main(int argc, char** argv) {
    if (argc != 4) {
        std::fputs("usage: check_models MODELS EXPECTED PICTURES\n", stderr);
        return 2;
    }
    // A kernel that is loaded from the disk would not count as built.
    setenv("WEFT_CACHE_DIR", "", 1);
    try {
        Checker checker(argv[1], argv[2], argv[3]);
        std::puts("CPU");
        checker.check<wf::Cpu>();
        std::printf("OpenCL: %s\n", wf::opencl::device().name.c_str());
        const char* needs_gpu = std::getenv("WEFT_TEST_REQUIRE_GPU");
        if (needs_gpu != nullptr && std::string_view(needs_gpu) == "1" && !wf::opencl::device().is_gpu)
            throw wf::DeviceError("a GPU is required, and the OpenCL device is not one");
        checker.check<wf::OpenCL>();
        return checker.passed() ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

// Compares the example models with PyTorch on both backends. It needs their weights, so `.ci/run models` runs it and
// ctest does not.
//
//     check_models MODELS EXPECTED PICTURES
//
// MODELS holds owner/name/model.safetensors, EXPECTED is from make_expected.py, and PICTURES is examples/data.

#include "../../examples/models/minilm.hpp"
#include "../../examples/models/mobilenet.hpp"
#include "../../examples/models/quantized_resnet.hpp"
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
    void check_floats() {
        const wf::Tensor<float, B> image = wf::to<B>(image_);
        for (const int depth : {18, 50}) {
            const std::string name = "timm/resnet" + std::to_string(depth) + ".a1_in1k";
            compare(name, models::ResNet<B>(weights(name), depth), image);
        }
        if (const std::string name = "timm/mobilenetv2_100"; expected_.contains(name))
            compare(name, models::MobileNetV2<B>(weights(name)), image);
        const std::string name = "sentence-transformers/all-MiniLM-L6-v2";
        compare(name, models::MiniLm<B>(weights(name)), expected_.load<std::int64_t, B>("ids"),
                expected_.load<bool, B>("mask"));
    }

    /// The logits are bytes times one scale, so they are equal only if the bytes are.
    void check_bytes() {
        const models::ResNetLayers layers(weights("timm/resnet18.a1_in1k"), 18);
        const models::QuantizedResNet<wf::Cpu> on_cpu(layers, image_);
        const wf::Tensor<float> logits = on_cpu(image_);
        compare_with(logits, 0, "CPU", on_cpu, image_);
        compare_with(logits, 0, "OpenCL", models::QuantizedResNet<wf::OpenCL>(layers, image_),
                     wf::to<wf::OpenCL>(image_));

        const wf::Tensor<float> expected = expected_.load<float>("timm/resnet18.a1_in1k");
        const float share =
            greatest_difference(logits, expected) / (std::ranges::max(expected) - std::ranges::min(expected));
        std::printf("  From PyTorch's floats they differ by %.1f%% of their range%s\n", 100.0 * share,
                    share <= 0.1F ? "" : ": FAILED");
        passed_ = passed_ && share <= 0.1F;
    }

    [[nodiscard]] bool passed() const { return passed_; }

private:
    [[nodiscard]] models::Weights weights(const std::string& name) const {
        return models::saved_weights(models_ / name / "model.safetensors");
    }

    template <class Model, class... Inputs>
    void compare(const std::string& name, const Model& model, const Inputs&... inputs) {
        compare_with(expected_.load<float>(name), 1e-3F, name, model, inputs...);
    }

    /// Runs a model twice. Both results must be right, and the second must come from what the first has set up.
    template <class Model, class... Inputs>
    void compare_with(const wf::Tensor<float>& expected, float tolerance, const std::string& name, const Model& model,
                      const Inputs&... inputs) {
        const auto run = [&] { return greatest_difference(wf::to<wf::Cpu>(model(inputs...)), expected); };
        const float first = run();
        const wf::Stats before = wf::stats();
        const float error = std::max(first, run());
        const std::int64_t buffers = wf::stats().allocations - before.allocations;
        const std::int64_t kernels = wf::stats().programs_built - before.programs_built;
        const bool right = error <= tolerance && buffers == 0 && kernels == 0;
        std::printf("  %-40s off by %.1e; the second run made %" PRId64 " buffers and %" PRId64 " kernels%s\n",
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
        checker.check_floats<wf::Cpu>();
        std::printf("OpenCL: %s\n", wf::opencl::device().name.c_str());
        const char* needs_gpu = std::getenv("WEFT_TEST_REQUIRE_GPU");
        if (needs_gpu != nullptr && std::string_view(needs_gpu) == "1" && !wf::opencl::device().is_gpu)
            throw wf::DeviceError("a GPU is required, and the OpenCL device is not one");
        checker.check_floats<wf::OpenCL>();
        std::puts("ResNet-18 in 8 bits, against its first run on the CPU");
        checker.check_bytes();
        return checker.passed() ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

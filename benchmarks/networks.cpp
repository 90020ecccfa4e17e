// Whole networks on one 224 x 224 image, and an 8-bit product, beside ONNX Runtime. Both load the same ONNX files and
// take NCHW. The hand-written ResNets of the examples, which take NHWC, are timed with them.
//
//     python benchmarks/networks.py FOLDER && bench_networks FOLDER

#include "../examples/models/resnet.hpp"
#include "../examples/models/saved.hpp"
#include "in_turn.hpp"
#include "limits.hpp"

#include <weft/io.hpp>
#include <weft/model.hpp>

#include <onnxruntime_cxx_api.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace {

std::filesystem::path folder;

const Ort::Env& environment() {
    static const Ort::Env shared(ORT_LOGGING_LEVEL_ERROR);
    return shared;
}

/// A session whose input and output are allocated once.
template <class From, class To>
class OnnxModel {
public:
    OnnxModel(const std::string& name, int threads, wf::Tensor<From> input, const wf::Shape& output)
        : input_(std::move(input)), output_(wf::zeros<To>(output)) {
        Ort::SessionOptions options;
        options.SetIntraOpNumThreads(threads);
        options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
        // Its threads spin during a run, as usual, but not through weft's turn.
        options.AddConfigEntry("session.force_spinning_stop", "1");
        session_ = Ort::Session(environment(), (folder / (name + ".onnx")).c_str(), options);
    }

    const wf::Tensor<To>& run() {
        const char* input = "input";
        const char* output = "output";
        session_.Run(Ort::RunOptions(nullptr), &input, &input_value_, 1, &output, &output_value_, 1);
        return output_;
    }

private:
    template <class T>
    static Ort::Value borrow(wf::Tensor<T>& tensor) {
        const std::vector<std::int64_t> shape(tensor.shape().begin(), tensor.shape().end());
        return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault), tensor.data(),
                                        static_cast<std::size_t>(tensor.size()), shape.data(), shape.size());
    }

    Ort::Session session_{nullptr};
    wf::Tensor<From> input_;
    wf::Tensor<To> output_;
    Ort::Value input_value_ = borrow(input_);
    Ort::Value output_value_ = borrow(output_);
};

wf::Tensor<float> image() {
    return wf::load_npy<float>(folder / "image.npy");
}

struct OnnxNetwork : OnnxModel<float, float> {
    OnnxNetwork(const std::string& name, int threads) : OnnxModel(name, threads, image(), {1, 1000}) {}
};

/// The distance between two results, relative to the second's length.
float distance(const wf::Tensor<float>& a, const wf::Tensor<float>& b) {
    return wf::item(sqrt(sum((a - b) * (a - b)) / sum(b * b)));
}

struct Network {
    std::string name;
    /// ONNX Runtime runs the files `name + variant`, and weft the first of them.
    std::vector<std::string> variants{""};
    /// How far weft's result may be from ONNX Runtime's for the file `name`.
    float tolerance = 1e-3F;
    int resnet_depth = 0; ///< of the hand-written model, if there is one
};

void against_onnx_runtime(benchmark::State& state, const Network& network) {
    const int threads = static_cast<int>(state.range(0));
    wf::set_num_threads(threads);
    const wf::Model<> model(folder / (network.name + network.variants.front() + ".onnx"));
    const wf::Tensor<float> input = image();
    const wf::Tensor<float> expected = OnnxNetwork(network.name, threads).run();
    const auto agrees = [&](const std::string& counter, const wf::Tensor<float>& logits) {
        const float error = distance(logits, expected);
        state.counters[counter] = error;
        if (!(error <= network.tolerance))
            state.SkipWithError(("weft and ONNX Runtime disagree by " + std::to_string(error)).c_str());
        return error <= network.tolerance;
    };
    wf::Tensor<float> logits = model(input).get<float>(0);
    if (!agrees("error", logits))
        return;

    std::vector<bench::Contender> others;
    for (const std::string& variant : network.variants) {
        const std::shared_ptr<OnnxNetwork> peer = std::make_shared<OnnxNetwork>(network.name + variant, threads);
        if (!variant.empty())
            state.counters["error_ort" + variant] = distance(peer->run(), expected);
        others.push_back(bench::on_host("ort" + variant, [peer] { peer->run(); }));
    }
    std::optional<models::ResNet<wf::Cpu>> by_hand;
    const wf::Tensor<float> nhwc = transpose(input, {0, 2, 3, 1});
    if (network.resnet_depth != 0) {
        const models::ResNet<wf::Cpu>& resnet =
            by_hand.emplace(models::saved_weights(folder / (network.name + ".safetensors")), network.resnet_depth);
        if (!agrees("error_by_hand", resnet(nhwc)))
            return;
        others.push_back(bench::on_host("weft_by_hand", [&] { logits = resnet(nhwc); }));
    }
    bench::time_in_turn(state, 1, bench::on_host("weft", [&] { logits = model(input).get<float>(0); }), others);
}

/// The multiply-adds are those of the direct algorithm, in the convolutions and the last layer.
void report_peak(benchmark::State& state, double multiply_adds) {
    bench::report_limits(state, static_cast<int>(state.range(0)), {.operations = 2 * multiply_adds});
}

void resnet18(benchmark::State& state) {
    against_onnx_runtime(state, {.name = "resnet18", .resnet_depth = 18});
    report_peak(state, 1.814e9);
}

void resnet50(benchmark::State& state) {
    against_onnx_runtime(state, {.name = "resnet50", .resnet_depth = 50});
    report_peak(state, 4.089e9);
}

void mobilenet_v2(benchmark::State& state) {
    against_onnx_runtime(state, {.name = "mobilenetv2_100"});
    report_peak(state, 0.301e9);
}

/// The errors are from the float network, since ONNX Runtime's sums of signed weights may saturate.
void resnet18_int8(benchmark::State& state) {
    against_onnx_runtime(state, {.name = "resnet18", .variants = {"_u8s8", "_u8u8"}, .tolerance = 0.05F});
}

/// ONNX Runtime has its right operand as a constant, which it packs beforehand. weft packs it each time.
void gemm_int8(benchmark::State& state) {
    const int threads = static_cast<int>(state.range(0));
    wf::set_num_threads(threads);
    const wf::Tensor<std::uint8_t> a = wf::load_npy<std::uint8_t>(folder / "gemm_left.npy");
    const wf::Tensor<std::int8_t> b = wf::load_npy<std::int8_t>(folder / "gemm_right.npy");
    OnnxModel<std::uint8_t, std::int32_t> signed_peer("gemm_u8s8", threads, a, a.shape());
    OnnxModel<std::uint8_t, std::int32_t> unsigned_peer("gemm_u8u8", threads, a, a.shape());
    wf::Tensor<std::int32_t> c;
    bench::time_in_turn(state, 2, bench::on_host("weft", [&] { c = wf::matmul_integer(a, b, {.a_offset = -120}); }),
                        {bench::on_host("ort_u8s8", [&] { signed_peer.run(); }),
                         bench::on_host("ort_u8u8", [&] { unsigned_peer.run(); })});
    if (!wf::item(all(c == unsigned_peer.run())))
        state.SkipWithError("weft and ONNX Runtime disagree");
}

void threads(benchmark::internal::Benchmark* family) {
    family->ArgName("threads")
        ->Arg(1)
        ->Arg(bench::all_cores())
        ->UseManualTime()
        ->Iterations(21)
        ->Unit(benchmark::kMillisecond);
}

BENCHMARK(resnet18)->Apply(threads);
BENCHMARK(resnet50)->Apply(threads);
BENCHMARK(mobilenet_v2)->Apply(threads);
BENCHMARK(resnet18_int8)->Apply(threads);
BENCHMARK(gemm_int8)->Apply(threads);

} // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    if (argc != 2) {
        std::fputs("usage: bench_networks FOLDER, which benchmarks/networks.py has written\n", stderr);
        return 2;
    }
    folder = argv[1];
    benchmark::AddCustomContext("ONNX Runtime", OrtGetApiBase()->GetVersionString());
    try {
        benchmark::RunSpecifiedBenchmarks();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

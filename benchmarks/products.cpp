// Matrix products against oneDNN and OpenBLAS, and convolutions against oneDNN, in float.
// The peers' idle workers must not spin through weft's turn: set GOMP_SPINCOUNT=30000 and OPENBLAS_THREAD_TIMEOUT=20.

#include "in_turn.hpp"
#include "limits.hpp"

#include <weft/nn.hpp>

#include <cblas.h>
#include <dnnl.hpp>
#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace wf = weft;
namespace nn = weft::nn;

namespace {

void use_threads(int threads) {
    wf::set_num_threads(threads);
    omp_set_num_threads(threads);
    openblas_set_num_threads(threads);
}

wf::Tensor<float> random_tensor(const wf::Shape& shape, std::uint64_t seed) {
    return wf::random::normal<float>(shape, {.seed = seed});
}

void compare(benchmark::State& state, const wf::Tensor<float>& own, const wf::Tensor<float>& peer) {
    if (!(wf::item(max(abs(own - peer))) <= 1e-4F * wf::item(max(abs(peer)))))
        state.SkipWithError("the results differ");
}

/// Enough for about five milliseconds.
int repeats_for(double operations) {
    return std::max(1, static_cast<int>(5e8 / operations));
}

void multiply(benchmark::State& state, int m, int n, int k, int threads) {
    use_threads(threads);
    const wf::Tensor<float> a = random_tensor({m, k}, 1);
    const wf::Tensor<float> b = random_tensor({k, n}, 2);
    wf::Tensor<float> c = wf::zeros<float>({m, n});
    wf::Tensor<float> peer = c;
    const auto with_onednn = [&] { dnnl_sgemm('N', 'N', m, n, k, 1, a.data(), k, b.data(), n, 0, peer.data(), n); };
    const auto with_openblas = [&] {
        if (n == 1)
            cblas_sgemv(CblasRowMajor, CblasNoTrans, m, k, 1, a.data(), k, b.data(), 1, 0, peer.data(), 1);
        else if (m == 1)
            cblas_sgemv(CblasRowMajor, CblasTrans, k, n, 1, b.data(), n, a.data(), 1, 0, peer.data(), 1);
        else
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.data(), k, b.data(), n, 0, peer.data(),
                        n);
    };
    const double operations = 2.0 * m * n * k;
    const std::vector<bench::Contender> peers{bench::on_host("onednn", with_onednn),
                                              bench::on_host("openblas", with_openblas)};
    const double seconds = bench::time_in_turn(state, repeats_for(operations + 30.0 * (m + n) * k),
                                               bench::on_host("weft", [&] { c = matmul(a, b); }), peers);
    state.counters["GFLOPS"] = 1e-9 * operations / seconds;
    bench::report_limits(state, threads, {4 * (a.size() + b.size()), 4 * c.size(), operations});
    for (const bench::Contender& contender : peers) {
        peer = 0;
        contender.run(1);
        compare(state, c, peer);
    }
}

struct Layer {
    const char* name;
    std::int64_t side;
    std::int64_t channels;
    std::int64_t outputs;
    std::int64_t taps;
    std::int64_t stride = 1;
    std::int64_t groups = 1;
    std::int64_t batch = 1;
};

/// oneDNN chooses its own layouts, and the conversions to and from them are not timed.
void convolve(benchmark::State& state, const Layer& layer, int threads) {
    use_threads(threads);
    const auto& [name, side, channels, outputs, taps, stride, groups, batch] = layer;
    const std::int64_t pad = taps / 2;
    wf::Tensor<float> x = random_tensor({batch, side, side, channels}, 1);
    wf::Tensor<float> weights = random_tensor({outputs, channels / groups, taps, taps}, 2);
    wf::Tensor<float> bias = random_tensor({outputs}, 3);
    const nn::Conv2d<float> conv(weights, bias, {.stride = stride, .padding = pad, .groups = groups});
    wf::Tensor<float> y = conv(x);
    wf::Tensor<float> peer = wf::zeros<float>(y.shape());

    using Tag = dnnl::memory::format_tag;
    const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    dnnl::stream stream(engine);
    const auto describe = [](const dnnl::memory::dims& dims, Tag tag) {
        return dnnl::memory::desc(dims, dnnl::memory::data_type::f32, tag);
    };
    const dnnl::memory::dims x_dims{batch, channels, side, side};
    const dnnl::memory::dims y_dims{batch, outputs, y.shape()[1], y.shape()[2]};
    const dnnl::memory::dims weights_dims{groups, outputs / groups, channels / groups, taps, taps};
    const dnnl::convolution_forward::primitive_desc plan(
        engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_auto, describe(x_dims, Tag::any),
        describe(weights_dims, Tag::any), describe({outputs}, Tag::x), describe(y_dims, Tag::any), {stride, stride},
        {pad, pad}, {pad, pad});
    const auto converted = [&](dnnl::memory from, dnnl::memory to) {
        dnnl::reorder(from, to).execute(stream, from, to);
        stream.wait();
        return to;
    };
    const std::unordered_map<int, dnnl::memory> arguments{
        {DNNL_ARG_SRC, converted({describe(x_dims, Tag::nhwc), engine, x.data()}, {plan.src_desc(), engine})},
        {DNNL_ARG_WEIGHTS,
         converted({describe(weights_dims, Tag::goihw), engine, weights.data()}, {plan.weights_desc(), engine})},
        {DNNL_ARG_BIAS, {plan.bias_desc(), engine, bias.data()}},
        {DNNL_ARG_DST, {plan.dst_desc(), engine}}};
    const dnnl::convolution_forward primitive(plan);
    const auto with_onednn = [&] {
        primitive.execute(stream, arguments);
        stream.wait();
    };

    const double operations = 2.0 * static_cast<double>(y.size() * weights.size()) / static_cast<double>(outputs);
    const double seconds =
        bench::time_in_turn(state, repeats_for(operations), bench::on_host("weft", [&] { y = conv(x); }),
                            {bench::on_host("onednn", with_onednn)});
    state.counters["GFLOPS"] = 1e-9 * operations / seconds;
    bench::report_limits(state, threads, {4 * (x.size() + weights.size()), 4 * y.size(), operations});
    converted(arguments.at(DNNL_ARG_DST), {describe(y_dims, Tag::nhwc), engine, peer.data()});
    compare(state, y, peer);
}

template <class... Arguments>
void add(const std::string& name, int threads, const Arguments&... arguments) {
    benchmark::RegisterBenchmark((name + "/threads:" + std::to_string(threads)).c_str(), arguments..., threads)
        ->UseManualTime()
        ->Iterations(15)
        ->Unit(benchmark::kMicrosecond);
}

} // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    const dnnl_version_t& version = *dnnl_version();
    benchmark::AddCustomContext("oneDNN", std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
                                              std::to_string(version.patch));
    benchmark::AddCustomContext("OpenBLAS", openblas_get_config());
    for (const int threads : {1, bench::all_cores()}) {
        for (const int side : {64, 256, 512, 1000, 1024, 2048})
            add("sgemm/" + std::to_string(side), threads, multiply, side, side, side);
        add("skinny/matrix_vector", threads, multiply, 2048, 1, 2048);
        add("skinny/vector_matrix", threads, multiply, 1, 2048, 2048);
        add("skinny/16_rows", threads, multiply, 16, 2048, 2048);
        add("skinny/points", threads, multiply, 1 << 18, 3, 3);
        for (const Layer& layer : {Layer{"3x3_56x56x64", 56, 64, 64, 3}, Layer{"3x3_14x14x256", 14, 256, 256, 3},
                                   Layer{"1x1_56x56x256_to_64", 56, 256, 64, 1}, Layer{"stem", 224, 3, 64, 7, 2},
                                   Layer{"depthwise_112x112x32", 112, 32, 32, 3, 1, 32}})
            add(std::string("conv/") + layer.name, threads, convolve, layer);
        for (const Layer& layer :
             {Layer{"3x3_7x7x512", 7, 512, 512, 3}, Layer{"3x3_29x29x100_batch_8", 29, 100, 100, 3, 1, 1, 8},
              Layer{"3x3_stride_2", 56, 64, 128, 3, 2}, Layer{"1x1_56x56x64_to_256", 56, 64, 256, 1},
              Layer{"1x1_7x7x2048_to_512", 7, 2048, 512, 1}, Layer{"1x1_112x112x16_to_96", 112, 16, 96, 1},
              Layer{"1x1_56x56x144_to_24", 56, 144, 24, 1}, Layer{"depthwise_14x14x384", 14, 384, 384, 3, 1, 384},
              Layer{"depthwise_stride_2", 112, 96, 96, 3, 2, 96}})
            add(std::string("other/") + layer.name, threads, convolve, layer);
    }
    benchmark::RunSpecifiedBenchmarks();
    return 0;
}

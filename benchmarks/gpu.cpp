// weft's OpenCL backend beside the CUDA runtime's copy and NPP, on an NVIDIA GPU.
// Each time is that of a batch of statements and one wait, so it includes the host's share of a launch.

#include "batch_time.hpp"
#include "in_turn.hpp"
#include "workloads.hpp"

#include <weft/opencl.hpp>

#include <cuda_runtime.h>
#include <npp.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

template <class T>
using GpuTensor = wf::Tensor<T, wf::OpenCL>;

void check(int status) {
    if (status != 0)
        throw std::runtime_error("CUDA or NPP failed with status " + std::to_string(status));
}

template <class T>
std::shared_ptr<T> cuda_buffer(std::int64_t count, const T* contents = nullptr) {
    void* memory = nullptr;
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
    check(cudaMalloc(&memory, bytes));
    if (contents != nullptr)
        check(cudaMemcpy(memory, contents, bytes, cudaMemcpyHostToDevice));
    return {static_cast<T*>(memory), &cudaFree};
}

template <class Work>
bench::Contender on_opencl(Work work) {
    return {"weft", [work](int repeats) {
                for (int i = 0; i < repeats; ++i)
                    work(i);
                wf::synchronize<wf::OpenCL>();
            }};
}

template <class Work>
bench::Contender on_cuda(const std::string& name, Work work) {
    return {name, [work](int repeats) {
                for (int i = 0; i < repeats; ++i)
                    work(i);
                check(cudaDeviceSynchronize());
            }};
}

template <class T>
bool same(const wf::Tensor<T>& a, const wf::Tensor<T>& b) {
    return std::memcmp(a.data(), b.data(), static_cast<std::size_t>(a.size()) * sizeof(T)) == 0;
}

/// Times a map beside a copy that reads and writes as many bytes in all, so `speedup` is the share of its bandwidth.
template <class T, int Inputs, class Map>
void against_copy(benchmark::State& state, Map map) {
    const std::int64_t count = (std::int64_t{256} << 20U) / std::int64_t{sizeof(T)};
    std::vector<wf::Tensor<T>> host;
    std::vector<GpuTensor<T>> device;
    for (unsigned seed = 1; seed <= Inputs; ++seed)
        device.push_back(wf::to<wf::OpenCL>(host.emplace_back(bench::noise<T>({count}, seed))));
    GpuTensor<T> result = map(device);
    if (!same(wf::to<wf::Cpu>(result), wf::eval(map(host))))
        throw std::runtime_error("the GPU and the CPU disagree");

    const std::int64_t copied = (Inputs + 1) * count / 2 * std::int64_t{sizeof(T)};
    const std::shared_ptr<std::uint8_t> from = cuda_buffer(copied, bench::noise<std::uint8_t>({copied}, 1).data());
    const std::shared_ptr<std::uint8_t> to = cuda_buffer<std::uint8_t>(copied);
    const auto copy = [&](int) {
        check(cudaMemcpyAsync(to.get(), from.get(), static_cast<std::size_t>(copied), cudaMemcpyDeviceToDevice));
    };
    const double seconds =
        bench::time_in_turn(state, 20, on_opencl([&](int) { result = map(device); }), {on_cuda("copy", copy)});
    state.counters["GB/s"] = 2e-9 * static_cast<double>(copied) / seconds;
}

void multiply_add_float(benchmark::State& state) {
    against_copy<float, 3>(state, [](const auto& x) { return x[0] * x[1] + x[2]; });
}

void multiply_add_half(benchmark::State& state) {
    against_copy<wf::half, 3>(state, [](const auto& x) { return wf::cast<wf::half>(x[0] * x[1] + x[2]); });
}

void abs_diff_uint8(benchmark::State& state) {
    against_copy<std::uint8_t, 2>(state, [](const auto& x) { return abs_diff(x[0], x[1]); });
}

/// Only enqueues a kernel of 256 work-items, whose arguments are set once.
bench::Contender bare_launch(const std::string& name, const std::string& source,
                             const std::vector<const GpuTensor<float>*>& arguments) {
    wf::detail::driver::Context& context = wf::detail::driver::Context::current();
    weft_clhpp::Kernel kernel = context.kernel(source, [&] { return source; })->handle;
    for (cl_uint i = 0; i < arguments.size(); ++i) {
        const void* const buffer = wf::detail::as_source<wf::OpenCL>(*arguments[i]).storage().handle;
        check(kernel.setArg(i, sizeof(cl_mem), static_cast<const void*>(&buffer)));
    }
    const auto enqueue = [kernel, queue = context.queue()](int) {
        check(queue.enqueueNDRangeKernel(kernel, weft_clhpp::NullRange, 256, 128));
    };
    return {name, on_opencl(enqueue).run};
}

void cached_launch(benchmark::State& state) {
    const GpuTensor<float> a = wf::ones<float, wf::OpenCL>({1024});
    const GpuTensor<float> b = a + 1;
    const GpuTensor<float> c = a + 2;
    GpuTensor<float> result = a * b + c;
    const std::string by_hand =
        "kernel void weft(global float4* a, global float4* b, global float4* c, global float4* d) {"
        "    size_t i = get_global_id(0); d[i] = a[i] * b[i] + c[i]; }";
    bench::time_in_turn(
        state, 500, on_opencl([&](int) { result = a * b + c; }),
        {bare_launch("by_hand", by_hand, {&a, &b, &c, &result}), bare_launch("empty", "kernel void weft() {}", {})});
}

/// The edge chain in NPP, which has only the replicated border and rounds differently, so its bytes are not compared.
class NppEdges {
public:
    NppEdges(int height, int width) : size_{width, height} {
        cudaDeviceProp device{};
        check(cudaGetDeviceProperties(&device, 0));
        context_.nMultiProcessorCount = device.multiProcessorCount;
        context_.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
        context_.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
        context_.nSharedMemPerBlock = device.sharedMemPerBlock;
        context_.nCudaDevAttrComputeCapabilityMajor = device.major;
        context_.nCudaDevAttrComputeCapabilityMinor = device.minor;
    }

    void with_two_sobels(const std::uint8_t* rgb) const {
        blur(rgb);
        const int w = size_.width;
        sobel_x(blurred_.get());
        check(nppiFilterSobelHorizBorder_8u16s_C1R_Ctx(blurred_.get(), w, size_, {}, y_.get(), 2 * w, size_,
                                                       NPP_MASK_SIZE_3_X_3, NPP_BORDER_REPLICATE, context_));
        check(nppiAbs_16s_C1IR_Ctx(x_.get(), 2 * w, size_, context_));
        check(nppiAbs_16s_C1IR_Ctx(y_.get(), 2 * w, size_, context_));
        check(nppiAdd_16s_C1IRSfs_Ctx(y_.get(), 2 * w, x_.get(), 2 * w, size_, 0, context_));
        threshold();
    }

    void with_gradient_vector(const std::uint8_t* rgb) const {
        blur(rgb);
        const int w = size_.width;
        check(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(blurred_.get(), w, size_, {}, nullptr, 0, nullptr, 0,
                                                          x_.get(), 2 * w, nullptr, 0, size_, NPP_MASK_SIZE_3_X_3,
                                                          nppiNormL1, NPP_BORDER_REPLICATE, context_));
        threshold();
    }

    void gray(const std::uint8_t* rgb) const {
        check(nppiRGBToGray_8u_C3C1R_Ctx(rgb, 3 * size_.width, gray_.get(), size_.width, size_, context_));
    }

    void gaussian(const std::uint8_t* image) const {
        check(nppiFilterGaussBorder_8u_C1R_Ctx(image, size_.width, size_, {}, blurred_.get(), size_.width, size_,
                                               NPP_MASK_SIZE_5_X_5, NPP_BORDER_REPLICATE, context_));
    }

    void sobel_x(const std::uint8_t* image) const {
        check(nppiFilterSobelVertBorder_8u16s_C1R_Ctx(image, size_.width, size_, {}, x_.get(), 2 * size_.width, size_,
                                                      NPP_MASK_SIZE_3_X_3, NPP_BORDER_REPLICATE, context_));
    }

private:
    void blur(const std::uint8_t* rgb) const {
        gray(rgb);
        gaussian(gray_.get());
    }

    void threshold() const {
        check(nppiCompareC_16s_C1R_Ctx(x_.get(), 2 * size_.width, 60, gray_.get(), size_.width, size_, NPP_CMP_GREATER,
                                       context_));
    }

    NppiSize size_;
    NppStreamContext context_{};
    std::int64_t pixels_ = std::int64_t{size_.width} * size_.height;
    std::shared_ptr<std::uint8_t> gray_ = cuda_buffer<std::uint8_t>(pixels_);
    std::shared_ptr<std::uint8_t> blurred_ = cuda_buffer<std::uint8_t>(pixels_);
    std::shared_ptr<std::int16_t> x_ = cuda_buffer<std::int16_t>(pixels_);
    std::shared_ptr<std::int16_t> y_ = cuda_buffer<std::int16_t>(pixels_);
};

using NppCall = void (NppEdges::*)(const std::uint8_t*) const;

template <class Function>
void against_npp(benchmark::State& state, bool is_rgb, Function function, const std::map<std::string, NppCall>& calls,
                 bool is_recorded = false) {
    const int height = static_cast<int>(state.range(0));
    const int width = static_cast<int>(state.range(1));
    const wf::Shape shape = is_rgb ? wf::Shape{height, width, 3} : wf::Shape{height, width};
    constexpr unsigned frames = 8; // together they do not fit the GPU's cache
    std::vector<GpuTensor<std::uint8_t>> ours;
    std::vector<std::shared_ptr<std::uint8_t>> theirs;
    GpuTensor<wf::value_type_t<decltype(function(ours[0]))>> result;
    for (unsigned seed = 1; seed <= frames; ++seed) {
        const wf::Tensor<std::uint8_t> frame = bench::noise<std::uint8_t>(shape, seed);
        theirs.push_back(cuda_buffer(frame.size(), frame.data()));
        result = function(ours.emplace_back(wf::to<wf::OpenCL>(frame)));
        if (!wf::item(all(wf::to<wf::Cpu>(result) == function(frame))))
            throw std::runtime_error("the GPU and the CPU disagree");
    }
    const NppEdges npp(height, width);
    std::vector<bench::Contender> peers;
    peers.reserve(calls.size());
    for (const auto& [name, call] : calls)
        peers.push_back(on_cuda(name, [&, call = call](unsigned i) { (npp.*call)(theirs[i % frames].get()); }));
    const auto statement = [&](unsigned i) { result = function(ours[i % frames]); };
    std::vector<wf::Recording> steps;
    for (unsigned i = 0; is_recorded && i < frames; ++i)
        steps.push_back(wf::record<wf::OpenCL>([&] { statement(i); }));
    bench::time_in_turn(state, 80, on_opencl([&](unsigned i) { is_recorded ? steps[i % frames]() : statement(i); }),
                        peers);
}

template <class Chain>
void against_npp_chains(benchmark::State& state, Chain chain, bool is_recorded = false) {
    against_npp(state, true, chain,
                {{"npp_sobels", &NppEdges::with_two_sobels}, {"npp_gradient", &NppEdges::with_gradient_vector}},
                is_recorded);
}

void edge_chain(benchmark::State& state) {
    against_npp_chains(state, [](const auto& rgb) { return bench::edges(rgb); });
}

void recorded_edge_chain(benchmark::State& state) {
    against_npp_chains(state, [](const auto& rgb) { return bench::edges(rgb); }, true);
}

void own_edge_chain(benchmark::State& state) {
    against_npp_chains(state, [](const auto& rgb) { return bench::own_edges(rgb); });
}

void gray(benchmark::State& state) {
    against_npp(state, true, [](const auto& rgb) { return im::to_gray(rgb); }, {{"npp", &NppEdges::gray}});
}

void gaussian_5x5(benchmark::State& state) {
    against_npp(state, false, [](const auto& x) { return im::gaussian_blur<5>(x); }, {{"npp", &NppEdges::gaussian}});
}

void sobel_3x3(benchmark::State& state) {
    against_npp(state, false, [](const auto& x) { return im::sobel_x<3>(x); }, {{"npp", &NppEdges::sobel_x}});
}

BENCHMARK(multiply_add_float)->UseManualTime()->Iterations(15);
BENCHMARK(cached_launch)->UseManualTime()->Iterations(15);
BENCHMARK(multiply_add_half)->UseManualTime()->Iterations(15);
BENCHMARK(abs_diff_uint8)->UseManualTime()->Iterations(15);
BENCHMARK(edge_chain)->Args({2160, 3840})->Args({2160, 3839})->Args({1080, 1920})->UseManualTime()->Iterations(15);
BENCHMARK(recorded_edge_chain)->Args({1080, 1920})->UseManualTime()->Iterations(15);
BENCHMARK(own_edge_chain)->Args({2160, 3840})->UseManualTime()->Iterations(15);
BENCHMARK(gray)->Args({2160, 3840})->UseManualTime()->Iterations(15);
BENCHMARK(gaussian_5x5)->Args({2160, 3840})->UseManualTime()->Iterations(15);
BENCHMARK(sobel_3x3)->Args({2160, 3840})->UseManualTime()->Iterations(15);

} // namespace

int main(int argc, char** argv) try {
    bench::require_gpu();
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

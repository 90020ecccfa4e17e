// A chain of stencil stages that each use their input twice. Its time per stage should not grow with its length.
// With WEFT_STAGES and WEFT_RESIDUAL defined, only that chain is compiled, as compile_time.sh does.

#include "workloads.hpp"

#include <benchmark/benchmark.h>

namespace {

/// Every stage has lambdas of its own, so none reuses the code of another.
template <int Stages>
auto chain(const wf::Expression auto& x) {
    if constexpr (Stages == 0) {
        return x;
    } else {
        auto before = chain<Stages - 1>(x);
        auto across = wf::stencil<0, 1>([](auto w) { return w(0, -1) + w(0, 1); }, before);
        auto down = wf::stencil<1, 0>([](auto w) { return w(-1, 0) + w(1, 0); }, before);
        return (across + down) * 0.25F;
    }
}

/// The same, where each stage adds its input back, so that its maps would nest if nothing stopped them.
template <int Stages>
auto residual_chain(const wf::Expression auto& x) {
    if constexpr (Stages == 0) {
        return x;
    } else {
        auto before = residual_chain<Stages - 1>(x);
        return (wf::stencil<1, 1>([](auto w) { return w(-1, 0) + w(0, 1); }, before) + before) * 0.25F;
    }
}

template <int Stages, bool Residual>
void stencil_chain(benchmark::State& state) {
    wf::set_num_threads(1);
    const wf::Tensor<float> field = bench::noise<float>({1024, 1024}, 1);
    wf::Tensor<float> result = field;
    while (state.KeepRunning()) {
        if constexpr (Residual)
            result = residual_chain<Stages>(field);
        else
            result = chain<Stages>(field);
    }
    state.counters["per_stage"] = {Stages, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

#if defined(WEFT_STAGES)
BENCHMARK(stencil_chain<WEFT_STAGES, WEFT_RESIDUAL>);
#else
BENCHMARK(stencil_chain<10, false>);
BENCHMARK(stencil_chain<25, false>);
BENCHMARK(stencil_chain<50, false>);
BENCHMARK(stencil_chain<10, true>);
BENCHMARK(stencil_chain<25, true>);
BENCHMARK(stencil_chain<50, true>);
#endif

} // namespace

BENCHMARK_MAIN();

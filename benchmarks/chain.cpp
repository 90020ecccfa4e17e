// A chain of stencil stages that each use their input twice. Its time per stage should not grow with its length.
// With WEFT_STAGES defined, only that length is compiled, which is how compile_time.sh uses this file.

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

template <int Stages>
void stencil_chain(benchmark::State& state) {
    wf::set_num_threads(1);
    const wf::Tensor<float> field = bench::noise<float>({1024, 1024}, 1);
    wf::Tensor<float> result = field;
    while (state.KeepRunning())
        result = chain<Stages>(field);
    state.counters["per_stage"] = {Stages, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

#if defined(WEFT_STAGES)
BENCHMARK(stencil_chain<WEFT_STAGES>);
#else
BENCHMARK(stencil_chain<10>);
BENCHMARK(stencil_chain<25>);
BENCHMARK(stencil_chain<50>);
#endif

} // namespace

BENCHMARK_MAIN();

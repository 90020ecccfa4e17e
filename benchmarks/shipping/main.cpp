// Times two builds that link the compiled core against a header-only one for this processor, on one thread. `speedup`
// is the share of that native speed.

#include "../in_turn.hpp"
#include "builds.hpp"

#include <benchmark/benchmark.h>

#include <cstdint>
#include <string>

namespace {

template <class Tensor>
using Workload = void (*)(Tensor& out, const Tensor& input);

template <class Tensor>
void compare(const std::string& name, const Tensor& input, Workload<Tensor> reference, Workload<Tensor> shipped) {
    const auto measure = [=](benchmark::State& state) {
        Tensor expected;
        Tensor actual;
        reference(expected, input);
        shipped(actual, input);
        if (!allclose(actual, expected, {.rtol = 0, .atol = 1e-3}))
            state.SkipWithError("the results differ");
        bench::time_in_turn(state, 3, bench::on_host("weft", [&] { shipped(actual, input); }),
                            {bench::on_host("native", [&] { reference(expected, input); })});
    };
    benchmark::RegisterBenchmark(name.c_str(), measure)->UseManualTime()->Iterations(31);
}

template <class Tensor>
void add(const std::string& name, const Tensor& input, Workload<Tensor> in_native, Workload<Tensor> in_portable,
         Workload<Tensor> in_debug) {
    compare(name + "/portable", input, in_native, in_portable);
    compare(name + "/debug", input, in_native, in_debug);
}

} // namespace

int main(int argc, char** argv) {
    namespace random = weft::random;
    weft::set_num_threads(1);
    const Bytes rgb = random::integers<std::uint8_t>({1080, 1920, 3}, 0, 256, {.seed = 3});
    add<Floats>("matmul_512", random::normal({512, 512}, {.seed = 4}), native::product, portable::product,
                unoptimised::product);
    add<Floats>("conv_56x56x64", random::normal({1, 56, 56, 64}, {.seed = 5}), native::convolution,
                portable::convolution, unoptimised::convolution);
    add<Floats>("sort_256k", random::normal({1 << 18}, {.seed = 6}), native::sorting, portable::sorting,
                unoptimised::sorting);
    add<Floats>("sort_rows_of_64", random::normal({4096, 64}, {.seed = 7}), native::sorting, portable::sorting,
                unoptimised::sorting);
    add<Bytes>("resize_1080p", rgb, native::resizing, portable::resizing, unoptimised::resizing);
    add<Bytes>("edge_chain_1080p", rgb, native::edge_chain, portable::edge_chain, unoptimised::edge_chain);
    benchmark::Initialize(&argc, argv);
    benchmark::AddCustomContext("cpu_features", weft::cpu_features());
    benchmark::RunSpecifiedBenchmarks();
}

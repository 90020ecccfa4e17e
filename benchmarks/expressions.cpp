// `d = a * b + c` in float on one thread, beside Eigen and xtensor, which use the same memory as weft where they can.

#include "in_turn.hpp"
#include "workloads.hpp"

#include <Eigen/Core>
#if __has_include(<xtensor/containers/xarray.hpp>)
#include <xtensor/containers/xarray.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xnoalias.hpp>
#else
#include <xtensor/xarray.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xtensor.hpp>
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace {

struct Operands {
    explicit Operands(std::int64_t size)
        : a(bench::noise<float>({size}, 1)), b(bench::noise<float>({size}, 2)), c(bench::noise<float>({size}, 3)),
          d(a * b + c) {
        wf::set_num_threads(1);
    }

    /// The peers may fuse the multiplication and the addition, so the last bit can differ.
    [[nodiscard]] bool agrees_with(const float* other) const {
        const wf::Tensor<float> own = a * b + c;
        return std::equal(other, other + own.size(), own.data(),
                          [](float x, float y) { return std::abs(x - y) < 1e-6F; });
    }

    wf::Tensor<float> a;
    wf::Tensor<float> b;
    wf::Tensor<float> c;
    wf::Tensor<float> d;
};

/// Enough repeats for about a millisecond.
int repeats_for(std::int64_t size) {
    return static_cast<int>(std::max<std::int64_t>(1, (std::int64_t{1} << 23U) / (size + 256)));
}

void against_eigen(benchmark::State& state) {
    using Array = Eigen::Map<Eigen::ArrayXf, Eigen::Aligned64>;
    const std::int64_t size = state.range(0);
    Operands x(size);
    const Array a(x.a.data(), size);
    const Array b(x.b.data(), size);
    const Array c(x.c.data(), size);
    Array d(x.d.data(), size);
    const bench::Contender eigen = bench::on_host("eigen", [&] { d = a * b + c; });
    d = 0;
    eigen.run(1);
    if (!x.agrees_with(d.data()))
        state.SkipWithError("weft and Eigen disagree");
    bench::time_in_turn(state, repeats_for(size), bench::on_host("weft", [&] { x.d = x.a * x.b + x.c; }), {eigen});
}

/// `Array` is xtensor's type of run-time rank, like weft's, or its type of fixed rank.
template <class Array>
void against_xtensor(benchmark::State& state) {
    Operands x(state.range(0));
    const auto copy_of = [](const wf::Tensor<float>& tensor) {
        Array array = Array::from_shape(std::array{static_cast<std::size_t>(tensor.size())});
        std::copy_n(tensor.data(), tensor.size(), array.data());
        return array;
    };
    const Array a = copy_of(x.a);
    const Array b = copy_of(x.b);
    const Array c = copy_of(x.c);
    Array d = a * b + c;
    const std::vector<bench::Contender> peers{bench::on_host("xtensor", [&] { d = a * b + c; }),
                                              bench::on_host("xtensor_noalias", [&] { xt::noalias(d) = a * b + c; })};
    for (const bench::Contender& peer : peers) {
        d.fill(0);
        peer.run(1);
        if (!x.agrees_with(d.data()))
            state.SkipWithError("weft and xtensor disagree");
    }
    bench::time_in_turn(state, repeats_for(state.range(0)), bench::on_host("weft", [&] { x.d = x.a * x.b + x.c; }),
                        peers);
}

BENCHMARK(against_eigen)->Arg(16)->RangeMultiplier(4)->Range(1 << 16, 1 << 24)->UseManualTime()->Iterations(100);
BENCHMARK(against_xtensor<xt::xarray<float>>)->Arg(16)->Arg(17)->UseManualTime()->Iterations(100);
BENCHMARK(against_xtensor<xt::xtensor<float, 1>>)->Arg(16)->UseManualTime()->Iterations(100);

} // namespace

BENCHMARK_MAIN();

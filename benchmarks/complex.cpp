// Complex elements on one thread, beside Eigen.

#include "in_turn.hpp"

#include <weft/weft.hpp>

#include <Eigen/Core>

#include <complex>
#include <cstdint>
#include <numeric>

namespace wf = weft;

namespace {

using Number = std::complex<float>;

/// Two operands and the results, each as a tensor and as Eigen's view of it.
struct Arrays {
    wf::Tensor<Number> a;
    wf::Tensor<Number> b;
    wf::Tensor<Number> c;
    wf::Tensor<float> r;
    Eigen::Map<Eigen::ArrayXcf> eigen_a{a.data(), a.size()};
    Eigen::Map<Eigen::ArrayXcf> eigen_b{b.data(), b.size()};
    Eigen::Map<Eigen::ArrayXcf> eigen_c{c.data(), c.size()};
    Eigen::Map<Eigen::ArrayXf> eigen_r{r.data(), r.size()};

    explicit Arrays(const wf::Shape& shape) : a(noise(shape, 1)), b(noise(shape, 2)), c(a), r(real(a)) {}

    static wf::Tensor<Number> noise(const wf::Shape& shape, std::uint64_t seed) {
        return wf::make_complex(wf::random::normal(shape, {.seed = seed}),
                                wf::random::normal(shape, {.seed = seed, .stream = 1}));
    }
};

template <class Weft, class Peer>
void compare(benchmark::State& state, const Weft& weft, const Peer& eigen) {
    wf::set_num_threads(1);
    bench::time_in_turn(state, 4, bench::on_host("weft", weft), {bench::on_host("eigen", eigen)});
}

void product(benchmark::State& state) {
    Arrays x(wf::Shape{state.range(0)});
    compare(state, [&] { x.c = x.a * conj(x.b); }, [&] { x.eigen_c = x.eigen_a * x.eigen_b.conjugate(); });
}

void quotient(benchmark::State& state) {
    Arrays x(wf::Shape{state.range(0)});
    compare(state, [&] { x.c = x.a / x.b; }, [&] { x.eigen_c = x.eigen_a / x.eigen_b; });
}

void magnitude(benchmark::State& state) {
    Arrays x(wf::Shape{state.range(0)});
    compare(state, [&] { x.r = abs(x.a); }, [&] { x.eigen_r = x.eigen_a.abs(); });
}

void power_spectrum(benchmark::State& state) {
    Arrays x(wf::Shape{state.range(0)});
    compare(state, [&] { x.r = square(real(x.a)) + square(imag(x.a)); }, [&] { x.eigen_r = x.eigen_a.abs2(); });
}

void exponential(benchmark::State& state) {
    Arrays x(wf::Shape{state.range(0)});
    compare(state, [&] { x.c = exp(x.a); }, [&] { x.eigen_c = x.eigen_a.exp(); });
}

void square_root(benchmark::State& state) {
    Arrays x(wf::Shape{state.range(0)});
    compare(state, [&] { x.c = sqrt(x.a); }, [&] { x.eigen_c = x.eigen_a.sqrt(); });
}

void total(benchmark::State& state) {
    Arrays x(wf::Shape{state.range(0)});
    compare(state, [&] { x.c(0) = wf::item(sum(x.a)); }, [&] { x.c(0) = x.eigen_a.sum(); });
}

void running_total(benchmark::State& state) {
    Arrays x(wf::Shape{state.range(0)});
    compare(
        state, [&] { x.c = cumsum(x.a); },
        [&] { std::partial_sum(x.eigen_a.begin(), x.eigen_a.end(), x.eigen_c.begin()); });
}

void inner_product(benchmark::State& state) {
    Arrays x(wf::Shape{state.range(0)});
    compare(
        state, [&] { x.c(0) = wf::item(vdot(x.a, x.b)); },
        [&] { x.c(0) = x.eigen_a.matrix().dot(x.eigen_b.matrix()); });
}

/// A square matrix times one of `range(1)` columns.
void matrix_product(benchmark::State& state) {
    using Matrix = Eigen::Map<Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
    const std::int64_t side = state.range(0);
    const std::int64_t columns = state.range(1);
    wf::Tensor<Number> a = Arrays::noise({side, side}, 3);
    Arrays x(wf::Shape{side, columns});
    compare(
        state, [&] { x.c = matmul(a, x.b); },
        [&] {
            Matrix(x.c.data(), side, columns).noalias() =
                Matrix(a.data(), side, side) * Matrix(x.b.data(), side, columns);
        });
}

void in_turns(benchmark::internal::Benchmark* benchmark) {
    benchmark->UseManualTime()->Iterations(25)->Unit(benchmark::kMicrosecond);
}

BENCHMARK(product)->Arg(1 << 14)->Arg(1 << 20)->Apply(in_turns);
BENCHMARK(quotient)->Arg(1 << 14)->Apply(in_turns);
BENCHMARK(magnitude)->Arg(1 << 14)->Apply(in_turns);
BENCHMARK(power_spectrum)->Arg(1 << 14)->Apply(in_turns);
BENCHMARK(exponential)->Arg(1 << 14)->Apply(in_turns);
BENCHMARK(square_root)->Arg(1 << 14)->Apply(in_turns);
BENCHMARK(total)->Arg(1 << 16)->Apply(in_turns);
BENCHMARK(running_total)->Arg(1 << 16)->Apply(in_turns);
BENCHMARK(inner_product)->Arg(1 << 16)->Apply(in_turns);
BENCHMARK(matrix_product)->Args({16, 16})->Args({256, 256})->Args({512, 1})->Apply(in_turns);

} // namespace

BENCHMARK_MAIN();

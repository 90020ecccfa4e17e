// Common statements on one thread, beside a hand-written loop, Eigen and xtensor, which all use the same memory.
// The second size of each is ten times the first, and the others are its neighbours.

#include "in_turn.hpp"
#include "limits.hpp"
#include "statements.hpp"
#include "table/rows.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace {

using table::Row;
using wf::_;
using wf::range;

template <class T>
wf::Tensor<T> noise(const wf::Shape& shape, std::uint64_t seed) {
    if constexpr (std::is_floating_point_v<T>)
        return wf::random::normal<T>(shape, {.seed = seed});
    else
        return wf::random::integers<T>(0, 256, shape, {.seed = seed});
}

/// How many whole operands the statement reads.
std::int64_t operands_read(Row row) {
    if (row == Row::multiply_add)
        return 3;
    return row == Row::slices || row == Row::transposed_add || row == Row::saturating_add ? 2 : 1;
}

/// `expression` takes the three operands.
template <class T, class Expression>
void compare(benchmark::State& state, Row row, Expression expression) {
    wf::set_num_threads(1);
    const wf::Shape shape{state.range(0), state.range(1)};
    wf::Tensor<T> a = noise<T>(shape, 1);
    // Sixteenths add up exactly, where the peers' long running sums would otherwise drift.
    if constexpr (std::is_floating_point_v<T>) {
        if (row == Row::column_sums)
            a = round(a * 16) / 16;
    }
    wf::Tensor<T> b = noise<T>(shape, 2);
    wf::Tensor<T> c = noise<T>(shape, 3);
    wf::Tensor<T> out = expression(a, b, c);
    const wf::Tensor<float> own = out;

    const table::Data data{shape[0], shape[1], a.data(), b.data(), c.data(), out.data()};
    const std::vector<bench::Contender> peers{bench::on_host("hand", table::by_hand(row, data)),
                                              bench::on_host("eigen", table::with_eigen_array(row, data)),
                                              bench::on_host("eigen_tensor", table::with_eigen_tensor(row, data)),
                                              bench::on_host("xtensor", table::with_xtensor(row, data))};
    const float tolerance = std::min(2e-3F, 2e-5F * wf::item(max(abs(own))));
    for (const bench::Contender& peer : peers) {
        out = 0;
        peer.run(1);
        if (!wf::item(all(abs(own - out) <= tolerance)))
            state.SkipWithError(("weft disagrees with " + peer.name).c_str());
    }
    bench::time_in_turn(state, a.size() < 3'000'000 ? 8 : 2, bench::on_host("weft", [&] { out = expression(a, b, c); }),
                        peers);
    constexpr std::int64_t width = sizeof(T);
    bench::report_limits(state, 1, {.read = operands_read(row) * a.size() * width, .written = out.size() * width});
}

/// The start of a matrix, under another shape.
wf::View<const float> start_of(const wf::Tensor<float>& matrix, const wf::Shape& shape) {
    return wf::borrow(matrix.data(), shape);
}

void multiply_add(benchmark::State& state) {
    compare<float>(state, Row::multiply_add, [](auto& a, auto& b, auto& c) { return a * b + c; });
}

void gelu(benchmark::State& state) {
    compare<float>(state, Row::gelu, [](auto& a, auto&, auto&) { return bench::gelu(a); });
}

void column_broadcast(benchmark::State& state) {
    compare<float>(state, Row::column_broadcast,
                   [](auto& a, auto& b, auto&) { return a + start_of(b, {a.shape()[0], 1}); });
}

void slices(benchmark::State& state) {
    compare<float>(state, Row::slices, [](auto& a, auto& b, auto&) {
        return slice(a, range(1, _), range(1, _)) + slice(b, range(_, -1), range(_, -1));
    });
}

void transposed_add(benchmark::State& state) {
    compare<float>(state, Row::transposed_add, [](auto& a, auto& b, auto&) { return a + transpose(b); });
}

void column_sums(benchmark::State& state) {
    compare<float>(state, Row::column_sums, [](auto& a, auto&, auto&) { return sum(a, 0); });
}

void softmax(benchmark::State& state) {
    compare<float>(state, Row::softmax, [](auto& a, auto&, auto&) { return bench::softmax(a); });
}

void layer_norm(benchmark::State& state) {
    compare<float>(state, Row::layer_norm,
                   [](auto& a, auto& b, auto& c) { return bench::layer_norm(a, slice(b, 0), slice(c, 0)); });
}

void saturating_add(benchmark::State& state) {
    compare<std::uint8_t>(state, Row::saturating_add, [](auto& a, auto& b, auto&) { return add_sat(a, b); });
}

void in_turn(benchmark::internal::Benchmark* benchmark) {
    benchmark->UseManualTime()->Iterations(21)->Unit(benchmark::kMillisecond);
}

BENCHMARK(multiply_add)->Args({4096, 4096})->Args({40960, 4096})->Args({4093, 4099})->Args({720, 1280})->Apply(in_turn);
BENCHMARK(gelu)->Args({1024, 1024})->Args({10240, 1024})->Args({720, 1280})->Apply(in_turn);
BENCHMARK(column_broadcast)
    ->Args({2048, 2048})
    ->Args({20480, 2048})
    ->Args({2047, 2049})
    ->Args({14000, 301})
    ->Args({720, 1280})
    ->Apply(in_turn);
BENCHMARK(slices)->Args({2048, 2048})->Args({20480, 2048})->Args({14000, 302})->Args({720, 1280})->Apply(in_turn);
BENCHMARK(transposed_add)->Args({2048, 2048})->Args({6476, 6476})->Args({2047, 2047})->Apply(in_turn);
BENCHMARK(column_sums)->Args({2048, 2048})->Args({20480, 2048})->Args({2047, 2049})->Apply(in_turn);
BENCHMARK(softmax)->Args({4096, 1024})->Args({40960, 1024})->Args({4099, 1008})->Args({128, 768})->Apply(in_turn);
BENCHMARK(layer_norm)->Args({4096, 1024})->Args({40960, 1024})->Args({4099, 1008})->Args({128, 768})->Apply(in_turn);
BENCHMARK(saturating_add)->Args({1080, 1920})->Args({10800, 1920})->Args({720, 1280})->Apply(in_turn);

} // namespace

BENCHMARK_MAIN();

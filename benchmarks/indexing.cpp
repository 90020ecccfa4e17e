// Gathers, scatters and compactions on one thread, beside hand loops that check no index and allocate nothing.

#include "in_turn.hpp"

#include <weft/weft.hpp>

#include <cstdint>
#include <cstring>
#include <random>

namespace wf = weft;
using std::int64_t;
using std::uint8_t;

namespace {

constexpr int64_t million = 1 << 20;
constexpr int64_t pixels = 1920 * 1080;

template <class T>
wf::Tensor<T> below(int64_t limit, const wf::Shape& shape) {
    std::mt19937_64 random(static_cast<std::uint64_t>(limit));
    wf::Tensor<T> result = wf::empty<T>(shape);
    for (int64_t i = 0; i < result.size(); ++i)
        result.data()[i] = static_cast<T>(random() % static_cast<std::uint64_t>(limit));
    return result;
}

template <class Weft, class Loop>
void compare(benchmark::State& state, const Weft& weft, const Loop& loop) {
    wf::set_num_threads(1);
    bench::time_in_turn(state, 2, bench::on_host("weft", weft), {bench::on_host("loop", loop)});
}

template <class T, class I, int64_t Rows, int64_t Width, int64_t Count>
void take_rows(benchmark::State& state) {
    const wf::Tensor<T> x = below<T>(200, {Rows, Width});
    const wf::Tensor<I> indices = below<I>(Rows, {Count});
    wf::Tensor<T> out = take(x, indices, 0);
    compare(
        state, [&] { out = take(x, indices, 0); },
        [&] {
            T* __restrict to = out.data();
            const T* from = x.data();
            const I* at = indices.data();
            for (int64_t i = 0; i < Count; ++i)
                std::memcpy(to + i * Width, from + at[i] * Width, Width * sizeof(T));
        });
}

void take_along_rows(benchmark::State& state) {
    const wf::Tensor<float> x = below<float>(200, {1024, 1024});
    const wf::Tensor<int64_t> indices = below<int64_t>(1024, {1024, 1024});
    wf::Tensor<float> out = x;
    compare(
        state, [&] { out = take_along_axis(x, indices, 1); },
        [&] {
            float* __restrict to = out.data();
            const float* from = x.data();
            const int64_t* at = indices.data();
            for (int64_t row = 0; row < million; row += 1024) {
                for (int64_t i = row; i < row + 1024; ++i)
                    to[i] = from[row + at[i]];
            }
        });
}

void compress_floats(benchmark::State& state) {
    const wf::Tensor<float> x = below<float>(100, {million});
    const wf::Tensor<bool> mask = x < state.range(0);
    wf::Tensor<float> out;
    wf::Tensor<float> room = x;
    compare(
        state, [&] { out = compress(mask, x); },
        [&] {
            float* __restrict to = room.data();
            const float* from = x.data();
            const bool* keep = mask.data();
            for (int64_t i = 0; i < million; to += keep[i++])
                *to = from[i];
        });
}

void argwhere_image(benchmark::State& state) {
    const wf::Tensor<bool> mask = below<int>(100, {1080, 1920}) < state.range(0);
    wf::Tensor<int64_t> out;
    wf::Tensor<int64_t> room = wf::zeros<int64_t>({pixels, 2});
    compare(
        state, [&] { out = argwhere(mask); },
        [&] {
            int64_t* __restrict to = room.data();
            const bool* keep = mask.data();
            for (int64_t y = 0; y < 1080; ++y) {
                for (int64_t x = 0; x < 1920; ++x, to += 2 * *keep++) {
                    to[0] = y;
                    to[1] = x;
                }
            }
        });
}

void bincount_bytes(benchmark::State& state) {
    const wf::Tensor<uint8_t> x = below<uint8_t>(state.range(0), {pixels});
    wf::Tensor<int64_t> counts;
    wf::Tensor<std::uint32_t> tables = wf::zeros<std::uint32_t>({4, 256});
    compare(
        state, [&] { counts = bincount(x); },
        [&] {
            std::uint32_t* __restrict to = tables.data();
            const uint8_t* from = x.data();
            for (int64_t i = 0; i < pixels; i += 4) {
                for (int64_t table = 0; table < 4; ++table)
                    ++to[256 * table + from[i + table]];
            }
        });
}

template <int64_t Rows, int64_t Width>
void scatter_add_rows(benchmark::State& state) {
    const wf::Tensor<float> values = below<float>(9, {million / Width, Width});
    const wf::Tensor<int> indices = below<int>(Rows, {million / Width});
    wf::Tensor<float> sums = wf::zeros<float>({Rows, Width});
    compare(
        state, [&] { scatter_add(sums, indices, values); },
        [&] {
            float* __restrict to = sums.data();
            const float* from = values.data();
            const int* at = indices.data();
            for (int64_t i = 0; i < million / Width; ++i) {
                for (int64_t column = 0; column < Width; ++column)
                    to[at[i] * Width + column] += from[i * Width + column];
            }
        });
}

void in_turns(benchmark::internal::Benchmark* benchmark) {
    benchmark->UseManualTime()->Iterations(40);
}

BENCHMARK(take_rows<uint8_t, uint8_t, 256, 1, pixels>)->Apply(in_turns);
BENCHMARK(take_rows<uint8_t, uint8_t, 256, 3, pixels>)->Apply(in_turns);
BENCHMARK(take_rows<float, int, 4096, 1, million>)->Apply(in_turns);
BENCHMARK(take_rows<float, int64_t, million, 1, million>)->Apply(in_turns);
BENCHMARK(take_rows<float, int, 100'000, 3, million>)->Apply(in_turns);
BENCHMARK(take_rows<float, int64_t, 50'000, 256, 16'384>)->Apply(in_turns);
BENCHMARK(take_along_rows)->Apply(in_turns);
BENCHMARK(compress_floats)->Arg(1)->Arg(50)->Apply(in_turns);
BENCHMARK(argwhere_image)->Arg(1)->Arg(50)->Apply(in_turns);
BENCHMARK(bincount_bytes)->Arg(1)->Arg(256)->Apply(in_turns);
BENCHMARK(scatter_add_rows<1000, 1>)->Apply(in_turns);
BENCHMARK(scatter_add_rows<100'000, 1>)->Apply(in_turns);
BENCHMARK(scatter_add_rows<10'000, 3>)->Apply(in_turns);
BENCHMARK(scatter_add_rows<1000, 64>)->Apply(in_turns);

} // namespace

BENCHMARK_MAIN();

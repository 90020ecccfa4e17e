// Ordinary work in awkward shapes on one thread, beside plain loops: views, short axes, searches, element access and
// batches of small matrices, for which the loop calls Eigen's fixed-size types.

#include "in_turn.hpp"

#include <weft/linalg.hpp>
#include <weft/weft.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

namespace wf = weft;
using std::int64_t;
using std::uint8_t;
using wf::_;

namespace {

constexpr int64_t million = 1 << 20;

template <int Rows, int Columns>
using Matrix = Eigen::Matrix<float, Rows, Columns, Columns == 1 ? Eigen::ColMajor : Eigen::RowMajor>;

template <class T>
wf::Tensor<T> below(int64_t limit, const wf::Shape& shape) {
    std::mt19937_64 random(static_cast<std::uint64_t>(limit));
    wf::Tensor<T> result = wf::empty<T>(shape);
    for (T& element : result)
        element = static_cast<T>(random() % static_cast<std::uint64_t>(limit));
    return result;
}

template <class Weft, class Loop>
void compare(benchmark::State& state, const Weft& weft, const Loop& loop) {
    wf::set_num_threads(1);
    bench::time_in_turn(state, 2, bench::on_host("weft", weft), {bench::on_host("loop", loop)});
}

void sum_of_crop(benchmark::State& state) {
    const int64_t width = state.range(0);
    const wf::Tensor<float> image = below<float>(100, {1000, 1000});
    const wf::View<const float> crop = slice(image, _, wf::range(8, 8 + width));
    wf::Tensor<float> out;
    compare(
        state, [&] { out = sum(crop); },
        [&] {
            float total = 0;
            for (const float* row = crop.data(); row < image.end(); row += 1000)
                total += std::reduce(row, row + width);
            benchmark::DoNotOptimize(total);
        });
}

/// `Spread` chooses the variance, and otherwise it is the maximum.
template <bool Spread>
void statistic_of_crop(benchmark::State& state) {
    const int64_t width = state.range(0);
    const wf::Tensor<float> image = below<float>(100, {1000, 1000});
    const wf::View<const float> crop = slice(image, _, wf::range(8, 8 + width));
    const auto same =
        Matrix<Eigen::Dynamic, Eigen::Dynamic>::Map(image.data(), 1000, 1000).middleCols(8, width).array();
    wf::Tensor<float> out;
    if constexpr (Spread)
        compare(
            state, [&] { out = var(crop); }, [&] { benchmark::DoNotOptimize((same - same.mean()).square().mean()); });
    else
        compare(state, [&] { out = max(crop); }, [&] { benchmark::DoNotOptimize(same.maxCoeff()); });
}

/// The loop leaves its sums in the order of the input's memory, as NumPy does, where weft also transposes them.
void sum_of_transposed(benchmark::State& state) {
    const int64_t side = state.range(1);
    const wf::Tensor<float> x = below<float>(100, std::vector<int64_t>(static_cast<std::size_t>(state.range(0)), side));
    wf::Tensor<float> out = sum(transpose(x), -1);
    compare(
        state, [&] { out = sum(transpose(x), -1); },
        [&] {
            std::copy_n(x.data(), out.size(), out.data());
            for (const float* plane = x.data() + out.size(); plane < x.end(); plane += out.size())
                std::transform(out.begin(), out.end(), plane, out.begin(), std::plus<>());
        });
}

void nearest_centre(benchmark::State& state) {
    const wf::Tensor<float> points = below<float>(100, {100'000, 1, 3});
    const wf::Tensor<float> centres = below<float>(99, {16, 3});
    wf::Tensor<int64_t> out = wf::empty<int64_t>({100'000});
    compare(
        state, [&] { out = argmin(sum(square(points - centres), -1), -1); },
        [&] {
            const float* point = points.data();
            for (int64_t& nearest : out) {
                float least = std::numeric_limits<float>::infinity();
                const float* centre = centres.data();
                for (int64_t number = 0; number < 16; ++number, centre += 3) {
                    const float x = point[0] - centre[0];
                    const float y = point[1] - centre[1];
                    const float z = point[2] - centre[2];
                    const float distance = x * x + y * y + z * z;
                    nearest = distance < least ? number : nearest;
                    least = std::min(least, distance);
                }
                point += 3;
            }
        });
}

template <class T, int64_t Rows>
void argmax_of_rows(benchmark::State& state) {
    const wf::Tensor<T> x = below<T>(200, {Rows, million / Rows});
    wf::Tensor<int64_t> out = wf::empty<int64_t>({Rows});
    compare(
        state, [&] { out = argmax(x, 1); },
        [&] {
            const T* row = x.data();
            for (int64_t& position : out) {
                const T* end = row + million / Rows;
                position =
                    std::find(row, end, std::reduce(row, end, T{0}, [](T a, T b) { return std::max(a, b); })) - row;
                row += million / Rows;
            }
        });
}

/// The argument is the position of the only true element.
template <bool Locates>
void search_mask(benchmark::State& state) {
    wf::Tensor<bool> mask = wf::zeros<bool>({million});
    mask(state.range(0)) = true;
    compare(
        state,
        [&] {
            if constexpr (Locates)
                benchmark::DoNotOptimize(item(argmax(mask)));
            else
                benchmark::DoNotOptimize(item(any(mask)));
        },
        [&] { benchmark::DoNotOptimize(std::find(mask.begin(), mask.end(), true)); });
}

void count_mask(benchmark::State& state) {
    const wf::Tensor<bool> mask = below<bool>(2, {million});
    compare(
        state, [&] { benchmark::DoNotOptimize(item(count_nonzero(mask))); },
        [&] { benchmark::DoNotOptimize(std::count(mask.begin(), mask.end(), true)); });
}

void top_50_of_ascending(benchmark::State& state) {
    wf::Tensor<float> x = wf::empty<float>({million});
    std::iota(x.begin(), x.end(), 0.0F);
    wf::Tensor<float> room = x;
    compare(
        state, [&] { benchmark::DoNotOptimize(wf::Tensor<float>(top_k(x, 50).values)); },
        [&] {
            std::copy(x.begin(), x.end(), room.begin());
            std::nth_element(room.begin(), room.end() - 50, room.end());
        });
}

void product_of_columns(benchmark::State& state) {
    wf::Tensor<float> x = below<float>(21, {1024, 1024});
    for (float& element : x)
        element = 0.9F + element / 100;
    wf::Tensor<float> out = wf::empty<float>({1024});
    compare(
        state, [&] { out = prod(x, 0); },
        [&] {
            float* __restrict to = out.data();
            std::fill_n(to, 1024, 1.0F);
            for (const float* row = x.data(); row < x.end(); row += 1024) {
                for (int64_t i = 0; i < 1024; ++i)
                    to[i] *= row[i];
            }
        });
}

void floor_divide_int64(benchmark::State& state) {
    const wf::Tensor<int64_t> x = below<int64_t>(int64_t{1} << 62U, {million / 16});
    const int64_t divisor = state.range(0);
    wf::Tensor<int64_t> out = wf::empty<int64_t>(x.shape());
    compare(
        state, [&] { out = floor_divide(x, divisor); },
        [&] {
            std::transform(x.begin(), x.end(), out.begin(), [=](int64_t n) { return n / divisor - (n % divisor < 0); });
        });
}

template <class In, class Out>
[[gnu::noinline]] void add_neighbours(const In& in, Out& out, int64_t height, int64_t width) {
    for (int64_t y = 0; y < height; ++y) {
        for (int64_t x = 0; x + 1 < width; ++x)
            out(y, x) = static_cast<typename Out::value_type>(in(y, x) + in(y, x + 1));
    }
}

template <class T>
[[gnu::noinline]] void add_neighbours_at(const T* in, T* out, int64_t height, int64_t width) {
    for (int64_t y = 0; y < height; ++y) {
        for (int64_t x = 0; x + 1 < width; ++x)
            out[y * width + x] = static_cast<T>(in[y * width + x] + in[y * width + x + 1]);
    }
}

template <class Image>
void element_access(benchmark::State& state) {
    using T = typename Image::value_type;
    const int64_t side = state.range(0);
    wf::Tensor<T> first = below<T>(100, {side, side});
    wf::Tensor<T> second = below<T>(99, {side, side});
    const Image& in = first;
    Image out = std::move(second);
    compare(
        state, [&] { add_neighbours(in, out, side, side); },
        [&] { add_neighbours_at<T>(in.data(), out.data(), side, side); });
}

/// The loop leaves the faces of the cube out, as Border::valid does.
void seven_point_stencil(benchmark::State& state) {
    const int64_t side = state.range(0);
    const int64_t inner = side - 2;
    const wf::Tensor<float> x = below<float>(100, {side, side, side});
    wf::Tensor<float> out = wf::empty<float>({inner, inner, inner});
    const auto laplacian = [](auto w) {
        return w(-1, 0, 0) + w(1, 0, 0) + w(0, -1, 0) + w(0, 1, 0) + w(0, 0, -1) + w(0, 0, 1) - 6.0F * w(0, 0, 0);
    };
    compare(
        state, [&] { out = wf::stencil<1, 1, 1>(laplacian, {.border = wf::Border::valid}, x); },
        [&] {
            for (int64_t line = 0; line < inner * inner; ++line) {
                const float* centre = x.data() + ((line / inner + 1) * side + line % inner + 1) * side + 1;
                const auto row = [&](int64_t z, int64_t y, int64_t dx) {
                    return Eigen::ArrayXf::Map(centre + (z * side + y) * side + dx, inner);
                };
                Eigen::ArrayXf::Map(out.data() + line * inner, inner) = laplacian(row);
            }
        });
}

template <int M, int K, int N>
void small_products(benchmark::State& state) {
    const int64_t count = state.range(0);
    const wf::Tensor<float> a = below<float>(100, {count, M, K});
    const wf::Tensor<float> b = below<float>(99, {count, K, N});
    wf::Tensor<float> out = wf::empty<float>({count, M, N});
    compare(
        state, [&] { out = matmul(a, b); },
        [&] {
            float* to = out.data();
            for (const float *left = a.data(), *right = b.data(); left < a.end();
                 left += M * K, right += K * N, to += M * N)
                Matrix<M, N>::Map(to).noalias() = Matrix<M, K>::Map(left) * Matrix<K, N>::Map(right);
        });
}

/// The arguments are the shape of the matrix.
void vector_by_matrix(benchmark::State& state) {
    const int64_t rows = state.range(0);
    const int64_t columns = state.range(1);
    const wf::Tensor<float> weights = below<float>(10, {rows});
    const wf::Tensor<float> points = below<float>(9, {rows, columns});
    wf::Tensor<float> out = wf::empty<float>({columns});
    compare(
        state, [&] { out = matmul(weights, points); },
        [&] {
            Eigen::RowVectorXf::Map(out.data(), columns).noalias() =
                Eigen::RowVectorXf::Map(weights.data(), rows) *
                Matrix<Eigen::Dynamic, Eigen::Dynamic>::Map(points.data(), rows, columns);
        });
}

/// The loop is weft's own product in `float`.
void half_matrix_by_vector(benchmark::State& state) {
    const wf::Tensor<float> x = below<float>(10, {1, 2048});
    const wf::Tensor<float> weights = below<float>(9, {2048, 2048});
    const wf::Tensor<wf::half> halves = wf::cast<wf::half>(weights);
    wf::Tensor<float> out;
    compare(state, [&] { out = matmul(x, transpose(halves)); }, [&] { out = matmul(x, transpose(weights)); });
}

void small_inverses(benchmark::State& state) {
    const wf::Tensor<float> a = below<float>(1000, {10'000, 3, 3});
    wf::Tensor<float> out = wf::empty<float>(a.shape());
    compare(
        state, [&] { out = wf::linalg::inv(a); },
        [&] {
            float* to = out.data();
            for (const float* from = a.data(); from < a.end(); from += 9, to += 9)
                Matrix<3, 3>::Map(to) = Matrix<3, 3>::Map(from).inverse();
        });
}

void in_turns(benchmark::internal::Benchmark* benchmark) {
    benchmark->UseManualTime()->Iterations(20);
}

BENCHMARK(sum_of_crop)->Arg(16)->Arg(48)->Arg(200)->Arg(700)->Arg(990)->Apply(in_turns);
BENCHMARK(statistic_of_crop<false>)->Arg(16)->Arg(48)->Apply(in_turns);
BENCHMARK(statistic_of_crop<true>)->Arg(16)->Arg(48)->Apply(in_turns);
BENCHMARK(sum_of_transposed)->Args({4, 32})->Args({6, 10})->Args({8, 6})->Apply(in_turns);
BENCHMARK(nearest_centre)->Apply(in_turns);
BENCHMARK(argmax_of_rows<uint8_t, 1>)->Apply(in_turns);
BENCHMARK(argmax_of_rows<float, 1>)->Apply(in_turns);
BENCHMARK(argmax_of_rows<float, 1024>)->Apply(in_turns);
BENCHMARK(search_mask<false>)->Arg(1000)->Arg(million - 1)->Apply(in_turns);
BENCHMARK(search_mask<true>)->Arg(1000)->Arg(million - 1)->Apply(in_turns);
BENCHMARK(count_mask)->Apply(in_turns);
BENCHMARK(top_50_of_ascending)->Apply(in_turns);
BENCHMARK(product_of_columns)->Apply(in_turns);
BENCHMARK(floor_divide_int64)->Arg(1000)->Apply(in_turns);
BENCHMARK(element_access<wf::Tensor<float>>)->Arg(300)->Apply(in_turns);
BENCHMARK(element_access<wf::Tensor<uint8_t>>)->Arg(300)->Apply(in_turns);
BENCHMARK(element_access<wf::View<float>>)->Arg(300)->Apply(in_turns);
BENCHMARK(small_products<3, 3, 3>)->Arg(10'000)->Apply(in_turns);
BENCHMARK(small_products<4, 4, 4>)->Arg(10'000)->Apply(in_turns);
BENCHMARK(small_products<8, 8, 8>)->Arg(1000)->Apply(in_turns);
BENCHMARK(small_products<1, 3, 1>)->Arg(100'000)->Apply(in_turns);
BENCHMARK(small_products<3, 3, 1>)->Arg(100'000)->Apply(in_turns);
BENCHMARK(vector_by_matrix)
    ->Args({million, 3})
    ->Args({million, 8})
    ->Args({65536, 40})
    ->Args({1024, 1024})
    ->Apply(in_turns);
BENCHMARK(half_matrix_by_vector)->Apply(in_turns);
BENCHMARK(seven_point_stencil)->Arg(64)->Arg(128)->Arg(200)->Apply(in_turns);
BENCHMARK(small_inverses)->Apply(in_turns);

} // namespace

BENCHMARK_MAIN();

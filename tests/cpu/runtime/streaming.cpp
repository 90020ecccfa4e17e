// Statements that outgrow the caches. Their lines start and end at every place in a cache line.

#include "support/tensors.hpp"

#include <weft/cpu/simd/stream.hpp>

#include <cstdint>
#include <string>

namespace {

constexpr std::int64_t streamed_rows = 3201;
constexpr std::int64_t streamed_columns = 1027;

bool is_non_temporal(const std::string& explanation) {
    return test::contains(explanation, "non-temporal stores");
}

float value_at(std::int64_t row, std::int64_t column) {
    return static_cast<float>((row * 7 + column * 3) % 1021);
}

wf::Tensor<float> large_matrix() {
    wf::Tensor<float> matrix = wf::empty<float>({streamed_rows, streamed_columns});
    float* next = matrix.data();
    for (std::int64_t row = 0; row < streamed_rows; ++row) {
        for (std::int64_t column = 0; column < streamed_columns; ++column)
            *next++ = value_at(row, column);
    }
    return matrix;
}

template <class T, class Expected>
std::int64_t count_wrong(const wf::Tensor<T>& matrix, const Expected& expected) {
    const T* next = matrix.data();
    const std::int64_t columns = matrix.shape()[1];
    std::int64_t wrong = 0;
    for (std::int64_t row = 0; row < matrix.shape()[0]; ++row) {
        for (std::int64_t column = 0; column < columns; ++column)
            wrong += *next++ == expected(row, column) ? 0 : 1;
    }
    return wrong;
}

} // namespace

TEST_CASE("only statements that outgrow the caches use non-temporal stores") {
    const auto large = wf::empty<float>({streamed_rows, streamed_columns});
    const auto half = slice(large, wf::range(0, streamed_rows / 2));
    const auto narrow = wf::empty<float>({12000, 301});
    CHECK(is_non_temporal(wf::explain(large + large)) == wf::detail::simd::can_stream);
    CHECK(is_non_temporal(wf::explain(large - max(large, -1, wf::keepdims))) == wf::detail::simd::can_stream);
    CHECK_FALSE(is_non_temporal(wf::explain(half + half + half + half)));
    CHECK_FALSE(is_non_temporal(wf::explain(narrow + slice(narrow, 0))));
}

TEST_CASE("maps with non-temporal stores") {
    wf::Tensor<float> a = large_matrix();
    CHECK(count_wrong(wf::Tensor<float>(a + a), [](auto y, auto x) { return 2 * value_at(y, x); }) == 0);

    wf::Tensor<float> framed = wf::full<float>({streamed_rows, streamed_columns + 2}, -1);
    slice(framed, wf::_, wf::range(1, -1)) = a + flip(a, 0);
    CHECK(count_wrong(framed, [](auto y, auto x) {
              return x == 0 || x > streamed_columns ? -1 : value_at(y, x - 1) + value_at(streamed_rows - 1 - y, x - 1);
          }) == 0);

    const wf::Tensor<float> reversed = flip(a, 0);
    const wf::Tensor<bool> is_less = a < reversed;
    CHECK(count_wrong(is_less, [](auto y, auto x) { return value_at(y, x) < value_at(streamed_rows - 1 - y, x); }) ==
          0);

    const auto turned = transpose(slice(a, wf::range(0, 3072)));
    CHECK(is_non_temporal(wf::explain(turned + 1)) == wf::detail::simd::can_stream);
    const auto wide = wf::Tensor<float>(turned + 1);
    CHECK(count_wrong(wide, [](auto y, auto x) { return value_at(x, y) + 1; }) == 0);

    a = a + reversed;
    CHECK(count_wrong(a, [](auto y, auto x) { return value_at(y, x) + value_at(streamed_rows - 1 - y, x); }) == 0);
}

TEST_CASE("passes over rows with non-temporal stores") {
    // Each row holds every remainder, so its greatest is 1020.
    const auto below_greatest = [](auto y, auto x) { return value_at(y, x) - 1020; };
    wf::Tensor<float> a = large_matrix();
    CHECK(count_wrong(wf::Tensor<float>(a - max(a, -1, wf::keepdims)), below_greatest) == 0);
    a = a - max(a, -1, wf::keepdims);
    CHECK(count_wrong(a, below_greatest) == 0);
}

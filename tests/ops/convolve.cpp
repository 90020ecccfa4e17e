#include "support/backends.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace {

/// NumPy's definition: a part of the full convolution.
test::Array convolved(const test::Array& a, const test::Array& v, wf::ConvolveMode mode) {
    const std::int64_t shorter = std::min(a.shape[0], v.shape[0]);
    const std::int64_t cut = (shorter - 1) * static_cast<std::int64_t>(mode);
    return test::generate({a.shape[0] + v.shape[0] - 1 - cut}, [&](const test::Dims& at) {
        test::Real sum = 0;
        for (std::int64_t m = 0; m < a.shape[0]; ++m) {
            const std::int64_t tap = at[0] + cut / 2 - m;
            sum += tap >= 0 && tap < v.shape[0] ? a.at({m}) * v.at({tap}) : 0;
        }
        return sum;
    });
}

} // namespace

BACKEND_TEST_CASE("sliding_window shows every window without a copy") {
    const test::Array values = test::iota({4, 5});
    wf::Tensor<float, B> x = test::tensor<float, B>(values);
    static_assert(std::is_same_v<decltype(sliding_window(x, {2, 3})), wf::View<const float, B>>);
    CHECK_ELEMENTS(sliding_window(x, {2, 3}), test::generate({3, 3, 2, 3}, [&](const test::Dims& at) {
                       return values.at({at[0] + at[2], at[1] + at[3]});
                   }));
    CHECK_ELEMENTS(sliding_window(x + 1, {2, 3}, {-1, 1}), test::generate({4, 2, 2, 3}, [&](const test::Dims& at) {
                       return values.at({at[0], at[1] + at[2] + at[3]}) + 1;
                   }));
    CHECK(sliding_window(x, 0, 0).shape() == wf::Shape{5, 5, 0});
    CHECK_ERROR(wf::ShapeError, "sliding_window: a window of 5 does not fit axis 0 of shape (4, 5)",
                sliding_window(x, 5, 0));
    CHECK_ERROR(wf::ShapeError, "sliding_window: the window (2,) needs one extent for each of the axes (0, 1)",
                sliding_window(x, 2));
}

BACKEND_TEST_CASE("convolve gives NumPy's sums in each mode") {
    const auto check = [](const test::Array& a, const test::Array& v) {
        for (const wf::ConvolveMode mode : {wf::ConvolveMode::full, wf::ConvolveMode::same, wf::ConvolveMode::valid})
            CHECK_ELEMENTS(convolve(test::tensor<float, B>(a), test::tensor<float, B>(v), {.mode = mode}),
                           convolved(a, v, mode));
    };
    check(test::noise({9}, 1, 9), test::noise({4}, 1, 9, 2));
    check(test::list({1, 2, std::numeric_limits<test::Real>::infinity(), 3}), test::noise({9}, 1, 9));
    if constexpr (test::on_cpu<B>) {
        for (const std::int64_t taps : {1, 2, 7, 40, 41})
            check(test::noise({40}, 1, 9), test::noise({taps}, 1, 9, 2));
        CHECK_ELEMENTS(convolve(wf::Tensor<std::uint8_t>{200, 100}, flip(wf::Tensor<std::uint8_t>{3, 2})),
                       test::list({144, 32, 44}));
        CHECK_ERROR(wf::ShapeError, "convolve: takes two vectors that are not empty, but a shape is (0,)",
                    convolve(wf::Tensor<float>{1}, wf::Tensor<float>()));
    }
}

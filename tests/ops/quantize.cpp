#include "support/backends.hpp"
#include "support/numbers.hpp"
#include "support/quantized.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

using test::Array;
using test::Real;

namespace {

/// The quotient of stored elements, which for integers have the same scale on all three tensors.
template <class T, class B>
Array stored_quotient(const Array& a, const Array& b, float scale) {
    const wf::Tensor<T, B> x = test::tensor<T, B>(a);
    const wf::Tensor<T, B> y = test::tensor<T, B>(b);
    if constexpr (std::is_integral_v<T>) {
        const wf::Quantization q{.scale = scale, .zero_point = 0, .rounding = wf::Rounding::half_even};
        return test::elements(wf::quantize<T>(wf::dequantize(x, q) / wf::dequantize(y, q), q));
    } else {
        return test::elements(wf::Tensor<T, B>(x / y));
    }
}

template <class T, class B>
void check_arm_divisions() {
    const auto four_each = [](const std::vector<Real>& values) {
        return test::generate(
            {2, 2, 2, 2}, [&](const test::Dims& at) { return values[static_cast<std::size_t>(2 * at[0] + at[1])]; });
    };
    CHECK_ELEMENTS(stored_quotient<T, B>(four_each({2, 3, 4, 5}), four_each({1, 2, 4, 4}), 0.25F),
                   std::is_integral_v<T> ? four_each({8, 6, 4, 5}) : four_each({2, 1.5, 1, 1.25}));
    CHECK_ELEMENTS(stored_quotient<T, B>({{1, 2, 2, 2}, {2, 4, 6, 8, 10, 12, 14, 16}}, {{1, 1, 1, 1}, {2}}, 1),
                   Array({1, 2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}));
    CHECK_ELEMENTS(
        stored_quotient<T, B>({{1, 3, 3, 2}, {1, 4, 3, 8, 5, 12, 7, 16, 9, 20, 11, 24, 13, 28, 15, 32, 17, 36}},
                              {{1, 1, 1, 2}, {1, 2}}, 1),
        test::transform(test::iota({1, 3, 3, 2}), [](Real i) { return i + 1; }));
}

Real rounded_by_rule(Real x, wf::Rounding rounding) {
    return rounding == wf::Rounding::half_even   ? std::nearbyint(x)
           : rounding == wf::Rounding::half_up   ? std::floor(x + 0.5L)
           : rounding == wf::Rounding::half_away ? std::round(x)
                                                 : std::trunc(x);
}

template <class T>
Array quantized_plainly(const Array& reals, const wf::Quantization& q) {
    return test::transform(reals, [&](Real real) {
        const Real steps = std::isnan(real) ? 0 : rounded_by_rule(static_cast<float>(real) / q.scale, q.rounding);
        return std::clamp<Real>(steps + q.zero_point, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()) + 0;
    });
}

} // namespace

BACKEND_TEST_CASE("Arm NN's thirteen divisions") {
    check_arm_divisions<float, B>();
    check_arm_divisions<wf::half, B>();
    check_arm_divisions<std::uint8_t, B>();
    check_arm_divisions<std::int16_t, B>();
    CHECK_ELEMENTS(
        stored_quotient<float, B>(test::list({1, 1, -1, -1, 0, 0, 5}), test::list({0, -0.0, 0, -0.0, 0, -0.0, 5}), 1),
        test::list({INFINITY, -INFINITY, -INFINITY, INFINITY, NAN, NAN, 1}));
}

BACKEND_TEST_CASE("quantize divides, rounds by name, adds the zero point and clamps") {
    std::vector<Real> values{test::nan, test::inf, -test::inf, 3e38F, -3e38F, 8388609, -8388609, 1e-20F, -1e-20F};
    for (const float tie : {0.F, 0.5F, 1.F, 1.5F, 2.5F, 126.5F, 127.5F, 254.5F, 32766.5F, 65534.5F}) {
        for (const float value : {tie, std::nextafter(tie + 1e-30F, 0.F), std::nextafter(tie + 1e-30F, 1e9F)})
            values.insert(values.end(), {value, -value, value * 0.3F});
    }
    const Array reals = test::list(values);
    const wf::Tensor<float, B> x = test::tensor<float, B>(reals);
    for (const wf::Rounding rounding :
         {wf::Rounding::half_even, wf::Rounding::half_up, wf::Rounding::half_away, wf::Rounding::toward_zero}) {
        for (const wf::Quantization& q : {wf::Quantization{1, 3, rounding}, wf::Quantization{0.3F, 127, rounding}}) {
            const std::vector<Array> results = test::elements_of_each(
                wf::quantize<std::uint8_t>(x, q), wf::quantize<std::int8_t>(x, q), wf::quantize<std::int16_t>(x, q),
                wf::quantize<std::uint16_t>(x, q), wf::quantize<std::int32_t>(x, {q.scale, 0, rounding}));
            CHECK_ELEMENTS(results[0], quantized_plainly<std::uint8_t>(reals, q));
            CHECK_ELEMENTS(results[1], quantized_plainly<std::int8_t>(reals, q));
            CHECK_ELEMENTS(results[2], quantized_plainly<std::int16_t>(reals, q));
            CHECK_ELEMENTS(results[3], quantized_plainly<std::uint16_t>(reals, q));
            CHECK_ELEMENTS(results[4], quantized_plainly<std::int32_t>(reals, {q.scale, 0, rounding}));
        }
    }
}

BACKEND_TEST_CASE("quantised arithmetic is one loop, whatever its parameters") {
    const wf::Tensor<std::uint8_t, B> a{{0, 10, 255}, {128, 130, 200}};
    const wf::Tensor<std::int8_t, B> b{-128, 2, 127};
    wf::Tensor<std::uint8_t, B> result;
    const auto add = [&](const wf::Quantization& q) {
        result = wf::quantize<std::uint8_t>(
            wf::dequantize(a, {.scale = 0.5F, .zero_point = 128}) + wf::dequantize(b, {.scale = 0.25F}), q);
    };
    add({.scale = 1, .zero_point = 100});
    CHECK_ELEMENTS(result, Array({2, 3}, {4, 42, 195, 68, 102, 168}));
    const wf::Stats cost = test::cost_of([&] { add({0.5F, 120, wf::Rounding::toward_zero}); });
    CHECK_ELEMENTS(result, Array({2, 3}, {0, 3, 255, 56, 123, 255}));
    CHECK(cost.allocations == 0);
    CHECK(cost.programs_built == 0);
    CHECK(cost.kernels_launched <= 1);
}

BACKEND_TEST_CASE("quantize and dequantize along an axis") {
    const wf::Tensor<float, B> x{{-1, 2, 300}, {4, -5, 6}};
    const wf::AxisQuantization rows{.scales = {0.5F, 2}, .zero_points = {1, -10}, .axis = 0};
    const wf::Tensor<std::int8_t, B> stored = wf::quantize<std::int8_t>(x, rows);
    CHECK_ELEMENTS(stored, Array({2, 3}, {-1, 5, 127, -8, -12, -7}));
    CHECK_ELEMENTS(wf::dequantize(stored, rows), Array({2, 3}, {-1, 2, 63, 4, -4, 6}));
    CHECK_ELEMENTS(wf::quantize<std::int8_t>(x, {.scales = {1, 2, 4}, .axis = -1}),
                   Array({2, 3}, {-1, 1, 75, 4, -2, 2}));
    CHECK_ELEMENTS(wf::quantize<std::int8_t>(wf::empty<float, B>({0, 3}), {.scales = {1}}), Array({0, 3}, {}));
}

BACKEND_TEST_CASE("requantize is the fixed-point output stage") {
    const Array sums = test::hard_sums();
    const wf::Tensor<std::int32_t, B> x = test::tensor<std::int32_t, B>(sums);
    const std::vector<float> ratios{1e-30F, 0x1p-33F, 0x1.fffffep-32F, 0x1p-24F, 3.1e-6F, 0.0123F, 0.125F, 0.25F,
                                    0.4F,   0.5F,     0.99999994F,     1,        2.75F,   20000,   1e30F};
    for (const float ratio : ratios) {
        INFO(ratio);
        const std::vector<Array> results = test::elements_of_each(
            wf::requantize<std::uint8_t>(x, {.scale = ratio}, {.zero_point = 255}),
            wf::requantize<std::int8_t>(x, {.scale = ratio}, {.zero_point = -3}, {.min = -20, .max = 100.5F}),
            wf::requantize<std::int16_t>(x, {.scale = ratio}, {}));
        CHECK_ELEMENTS(results[0], test::transform(sums, test::FixedStage{ratio, 255, 0, 255}));
        CHECK_ELEMENTS(results[1], test::transform(sums, test::FixedStage{ratio, -3, -23, 98}));
        CHECK_ELEMENTS(results[2], test::transform(sums, test::FixedStage{ratio, 0, -32768, 32767}));
    }
    const wf::Shape shape{x.size(), ratios.size()};
    CHECK_ELEMENTS(wf::requantize<std::uint8_t>(broadcast_to(reshape(x, {-1, 1}), shape), {.scales = ratios, .axis = 1},
                                                {.zero_point = 128}),
                   test::generate({shape[0], shape[1]}, [&](const test::Dims& at) {
                       return test::FixedStage{ratios[static_cast<std::size_t>(at[1])], 128}(sums.at({at[0]}));
                   }));
}

TEST_CASE("requantize rounds twice, and subtracts the first zero point") {
    // 5 / 4 becomes 2.5 / 2, and then 3 / 2.
    CHECK_ELEMENTS(wf::requantize<std::int8_t>(wf::Tensor<std::uint8_t>{105, 95, 94}, {0.25F, 100}, {}),
                   test::list({2, -1, -2}));
}

TEST_CASE("the parameters of a quantisation are checked") {
    const wf::Tensor<float> x{{1, 2, 3}};
    const wf::Tensor<std::int8_t> stored{{1, 2, 3}};
    CHECK_ERROR(wf::ValueError, "quantize: a scale must be positive and finite, but is 0",
                wf::quantize<std::uint8_t>(x, {.scale = 0}));
    CHECK_ERROR(wf::ValueError, "dequantize: a scale must be positive and finite, but is -1",
                wf::dequantize(stored, {.scale = -1}));
    CHECK_ERROR(wf::ValueError, "dequantize: a scale must be positive and finite, but is inf",
                wf::dequantize(stored, {.scale = INFINITY}));
    CHECK_ERROR(wf::ValueError, "quantize: a scale must be positive and finite, but is nan",
                wf::quantize<std::int8_t>(x, {.scales = {1, NAN, 1}, .axis = 1}));
    CHECK_ERROR(wf::ValueError, "quantize: the zero point -1 does not fit uint8",
                wf::quantize<std::uint8_t>(x, {.zero_point = -1}));
    CHECK_ERROR(wf::ValueError, "dequantize: the zero point 128 does not fit int8",
                wf::dequantize(stored, {.zero_point = 128}));
    CHECK_ERROR(wf::ValueError, "quantize: the zero point of int32 must be 0, but is 1",
                wf::quantize<std::int32_t>(x, {.zero_point = 1}));
    CHECK_ERROR(wf::ShapeError, "quantize: 2 scales and 0 zero points do not fit axis 1 of shape (1, 3)",
                wf::quantize<std::int8_t>(x, {.scales = {1, 1}, .axis = 1}));
    CHECK_ERROR(wf::ShapeError, "dequantize: axis 2 is out of range for shape (1, 3)",
                wf::dequantize(stored, {.scales = {1}, .axis = 2}));
    CHECK_ERROR(wf::ValueError, "requantize: the zero point 256 does not fit uint8",
                wf::requantize<std::uint8_t>(stored, {.scale = 1}, {.zero_point = 256}));
    CHECK_ERROR(wf::ValueError, "requantize: the ratio of the scales 1e+30 and 1e-30 is not finite",
                wf::requantize<std::uint8_t>(stored, {.scale = 1e30F}, {.scale = 1e-30F}));
    CHECK_ERROR(wf::ValueError, "requantize: cannot clamp to the range from 1 to 0",
                wf::requantize<std::uint8_t>(stored, {.scale = 1}, {}, {1, 0}));
}

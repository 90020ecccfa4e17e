#include "support/backends.hpp"
#include "support/operations.hpp"

#include <cstdint>

using test::list;

namespace {

template <class T, test::Operation... operations>
void check_numbers() {
    using ScalarValue = wf::detail::ScalarValue<T, wf::detail::ProbeDomain>;
    const auto pairs = test::all_pairs(test::edge_values(test::type<T>), test::edge_values(test::type<T>));
    const auto results = [&]<test::Operation operation>() {
        return test::transform(pairs.first, pairs.second, [](test::Real a, test::Real b) {
            return test::perform<operation>(ScalarValue{{}, static_cast<T>(a)}, ScalarValue{{}, static_cast<T>(b)})
                .value;
        });
    };
    test::check_results({operations...}, {results.template operator()<operations>()...}, test::type<T>, pairs.first,
                        pairs.second);
}

} // namespace

BACKEND_TEST_CASE("map applies a lambda to operands that broadcast") {
    const wf::Tensor<float, B> x = {{-2, 4}, {8, -16}};
    const wf::Tensor<float, B> slopes = {0.5, 0.25};
    const auto leaky = [](auto value, auto slope) { return where(value > 0, value, value * slope); };
    CHECK_ELEMENTS(wf::map(leaky, x, slopes), {{2, 2}, {-1, 4, 8, -4}});
    CHECK_ELEMENTS(wf::map(leaky, x, 0.125), {{2, 2}, {-0.25, 4, 8, -2}});
    CHECK_ELEMENTS(wf::map(leaky, x, -1.0), {{2, 2}, {2, 4, 8, 16}});
    CHECK_ERROR(wf::ShapeError, "map: cannot broadcast (2, 2) with (3,)", wf::map(leaky, x, wf::arange(3.0)));
}

BACKEND_TEST_CASE("a lambda may have variables and loops") {
    const auto polynomial = [](auto x) {
        auto sum = wf::cast<std::int16_t>(x);
        auto any_large = x > 200;
        for (int term = 1; term <= 2; ++term) {
            sum *= x;
            sum += term;
            any_large |= sum > 1000;
        }
        return where(any_large, -sum, sum);
    };
    CHECK_ELEMENTS(wf::map(polynomial, wf::Tensor<std::uint8_t, B>{0, 3, 10}), list({2, 32, -1012}));
}

BACKEND_TEST_CASE("a lambda may ignore operands, and may return a scalar") {
    const wf::Tensor<int, B> x = {1, 2};
    const auto results =
        test::elements_of_each(wf::map([](auto, auto b) { return b; }, x, x * 2),
                               wf::map([](auto, auto n) { return n; }, x, 7), wf::map([](auto) { return 0.5F; }, x));
    CHECK_ELEMENTS(results[0], list({2, 4}));
    CHECK_ELEMENTS(results[1], list({7, 7}));
    CHECK_ELEMENTS(results[2], list({0.5, 0.5}));
}

BACKEND_TEST_CASE("run-time scalars can be computed with, and still take the type of the value that they meet") {
    const wf::Tensor<std::uint8_t, B> x = {10, 250};
    const auto results =
        test::elements_of_each(wf::map([](auto v, auto a, auto b) { return v + (a - b) / 2 * -(-1); }, x, 1000, 980),
                               wf::map([](auto v, auto n) { return v * n + wf::cast<float>(n) * n; }, x, 3),
                               wf::map([](auto v, auto n) { return where(n > 5, v, v / 2); }, x, 3),
                               wf::map([](auto v, auto n) { return v + 1 / n - -n / -1; }, x, 0),
                               wf::map([](auto v, auto t) { return v * (1 - t); }, x, 0.25));
    CHECK_ELEMENTS(results[0], list({20, 4}));
    CHECK_ELEMENTS(results[1], list({39, 247}));
    CHECK_ELEMENTS(results[2], list({5, 125}));
    CHECK_ELEMENTS(results[3], list({10, 250}));
    CHECK_ELEMENTS(results[4], list({7.5, 187.5}));
}

BACKEND_TEST_CASE("functions of run-time scalars alone give scalars too") {
    const wf::Tensor<std::uint8_t, B> bytes = {10, 250};
    const wf::Tensor<float, B> floats = {1, 2};
    const auto results =
        test::elements_of_each(wf::map([](auto v, auto n) { return v + abs(n); }, bytes, -10),
                               wf::map([](auto v, auto n) { return v & ((1 << n) - 1); }, bytes, 3),
                               wf::map([](auto v, auto a, auto b) { return v + maximum(a, b) % 7; }, bytes, 2, 13),
                               wf::map([](auto v, auto n) { return v / sqrt(n); }, floats, 4.0));
    CHECK_ELEMENTS(results[0], list({20, 4}));
    CHECK_ELEMENTS(results[1], list({2, 2}));
    CHECK_ELEMENTS(results[2], list({16, 0}));
    CHECK_ELEMENTS(results[3], list({0.5, 1}));
    STATIC_REQUIRE(sizeof(wf::item(wf::map([](auto v, auto n) { return v / sqrt(n); }, floats, 4.0))) == sizeof(float));
}

TEST_CASE("scalars in a lambda are checked when the expression is built") {
    const wf::Tensor<std::uint8_t> x = {1};
    CHECK_ERROR(wf::ValueError, "map: 300 does not fit uint8", wf::map([](auto v, auto n) { return v + n; }, x, 300));
    CHECK_ERROR(wf::ValueError, "map: -3 does not fit uint8", wf::map([](auto v, auto n) { return v * -n; }, x, 3));
    CHECK_ERROR(wf::ValueError, "lambda: 256 does not fit uint8", wf::map([](auto v) { return v + 256; }, x));
}

TEST_CASE("run-time scalars follow the same arithmetic as tensors") {
    using enum test::Operation;
    check_numbers<std::int32_t, add, subtract, multiply, divide, modulo, negate, absolute, minimum, maximum, bit_and,
                  bit_or, bit_xor, bit_not, shift_left, shift_right>();
    check_numbers<double, add, subtract, multiply, divide, modulo, negate, absolute, minimum, maximum, square_root,
                  multiply_add>();
}

TEST_CASE("the shape of a temporary outlives it, and an expression that was moved from is refused") {
    const wf::Tensor<float> a = {{1, 2, 3}, {4, 5, 6}};
    const auto& shape = (a + 1).shape();
    const auto& strides = transpose(a).strides();
    CHECK(shape == wf::Shape{2, 3});
    CHECK(strides == wf::Shape{1, 3});

    auto sum = a + 1;
    const wf::Tensor<float> doubled = std::move(sum) * 2;
    CHECK(doubled(0, 0) == 4);
    // NOLINTNEXTLINE(bugprone-use-after-move)
    CHECK_ERROR(wf::ValueError, "assign: the expression has been moved from", wf::eval(sum));
}

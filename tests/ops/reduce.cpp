#include "support/backends.hpp"
#include "support/rows.hpp"

#include <weft/io.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

using test::Array;
using test::contains;
using test::list;
using wf::_;
using wf::keepdims;

namespace {

constexpr float missing = std::numeric_limits<float>::quiet_NaN();

template <class T = double>
wf::Tensor<T> reduction_fixture(const std::string& name) {
    return wf::load_npy<T>(WEFT_TEST_DIR "/ops/data/reductions_" + name + ".npy");
}

void check_against_numpy(const std::string& name, const std::vector<Array>& results, test::Real floor = 1) {
    const wf::Tensor<double> expected = reduction_fixture(name);
    REQUIRE(std::ssize(results) == expected.shape()[0]);
    for (std::size_t i = 0; i < results.size(); ++i) {
        INFO(name << ", result " << i);
        CHECK(test::largest_error(results[i], test::elements(slice(expected, i)), floor) < 2e-6);
    }
}

template <class T, class E>
constexpr bool reduces_to = std::is_same_v<wf::value_type_t<E>, T>;

template <class T>
const wf::Tensor<T>& tensor_of();

auto softmax(const wf::Expression auto& x) {
    return exp(x - max(x, -1, keepdims)) / sum(exp(x - max(x, -1, keepdims)), -1, keepdims);
}

auto layer_norm(const wf::Expression auto& x) {
    return (x - mean(x, -1, keepdims)) / sqrt(var(x, -1, keepdims) + 1e-5);
}

std::ptrdiff_t occurrences(const std::string& text, const std::string& part) {
    std::ptrdiff_t count = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
        ++count;
    return count;
}

} // namespace

static_assert(reduces_to<std::uint64_t, decltype(sum(tensor_of<std::uint8_t>()))>);
static_assert(reduces_to<std::int64_t, decltype(sum(tensor_of<bool>()))>);
static_assert(reduces_to<std::int64_t, decltype(cumprod(tensor_of<std::int16_t>()))>);
static_assert(reduces_to<float, decltype(sum(tensor_of<wf::half>()))>);
static_assert(reduces_to<double, decltype(mean(tensor_of<int>()))>);
static_assert(reduces_to<double, decltype(mean(tensor_of<double>()))>);
static_assert(reduces_to<wf::bfloat16, decltype(max(tensor_of<wf::bfloat16>()))>);

BACKEND_TEST_CASE("reductions and scans give NumPy's values, NaN and infinities included") {
    const auto x = wf::to<B>(reduction_fixture<float>("input"));
    check_against_numpy("plain", test::elements_of_each(sum(x, 1), prod(x, 1), mean(x, 1), min(x, 1), max(x, -2),
                                                        argmin(x, 1), argmax(x, 1), any(x, 1), all(x, 1),
                                                        count_nonzero(x, 1), var(x, 1), stddev(x, 1, {.ddof = 1})));
    // NumPy raises an error for a row of NaN alone, which has -1 in the fixture.
    const auto is_blank = all(isnan(x), 1, wf::keepdims);
    const wf::Tensor<float, B> filled = where(is_blank, 0, x);
    const wf::Tensor<bool, B> blanks = squeeze(is_blank, 1);
    CHECK_ERROR(wf::ValueError, "nanargmax: needs an element that is not NaN, but all those that it compares are NaN",
                wf::eval(nanargmax(x, 1)));
    check_against_numpy("nan", test::elements_of_each(nansum(x, 1), nanprod(x, 1), nanmean(x, 1), nanmin(x, 1),
                                                      nanmax(x, 1), nanvar(x, 1), nanstd(x, 1, {.ddof = 1}),
                                                      nanargmin(filled, 1) - blanks, nanargmax(filled, 1) - blanks));
    check_against_numpy("scans",
                        test::elements_of_each(cumsum(x, 1), cumprod(x, 1), nancumsum(x, 1), nancumprod(x, 1)));
}

BACKEND_TEST_CASE("a softmax or a layer norm that is written out is one pass, and computes each part once") {
    auto x = wf::to<B>(reduction_fixture<float>("logits"));
    check_against_numpy("normalised", {test::elements(softmax(x)), test::elements(layer_norm(x))}, 0.1L);
    for (const std::string& plan : {wf::explain(softmax(x)), wf::explain(layer_norm(x))})
        CHECK(plan.starts_with("1 pass on " + std::string(test::on_cpu<B> ? "Cpu" : "OpenCL") +
                               ", 0 bytes of temporaries"));
    CHECK(occurrences(wf::explain(softmax(x)), "  max\n") == 1);
    CHECK(occurrences(wf::explain(softmax(x)), "  map\n") == 2);

    const test::Threads threads(2);
    auto large = wf::zeros<float, B>({2000, 300});
    wf::synchronize<B>();
    wf::release_memory<B>();
    const wf::Stats cost = test::cost_of([&] { large = softmax(large); });
    CHECK(cost.bytes_allocated < large.size());
    CHECK(cost.kernels_launched == (test::on_cpu<B> ? 0 : 1));
    CHECK_ELEMENTS(slice(large, -1), test::constant({300}, 1.0F / 300));
}

BACKEND_TEST_CASE("a reduction is computed once, wherever it is used") {
    const auto b = wf::empty<float, B>({2, 101, 512});
    CHECK(occurrences(wf::explain(b / max(b, {1, 2}, keepdims)), "  max\n") == 1);
    const auto total = sum(b, 0);
    CHECK(occurrences(wf::explain(total * flip(total, 0) + b), "  sum\n") == 1);
}

BACKEND_TEST_CASE("the mean of each of three channels is one pass") {
    const wf::Tensor<float, B> image = broadcast_to(wf::Tensor<float, B>{1, 2, 4}, {1000, 1000, 3});
    CHECK(wf::explain(mean(image, {0, 1})).starts_with("1 pass"));
    CHECK_ELEMENTS(mean(image, {0, 1}), list({1, 2, 4}));
}

BACKEND_TEST_CASE("sums neither overflow nor stall") {
    const auto white = wf::full<std::uint8_t, B>({2160, 3840, 3}, 255);
    CHECK(wf::item(sum(white)) == 6'345'216'000U);
    CHECK(wf::item(mean(wf::ones<wf::half, B>({256, 256}))) == 1);
    CHECK(wf::item(sum(wf::ones<float, B>({1 << 25}), 0)) == 33'554'432);
    const auto one = wf::ones<float, B>({2});
    CHECK(wf::item(sum(broadcast_to(one, {1 << 24, 2}))) == 33'554'432);
    CHECK_ELEMENTS(sum(broadcast_to(one, {1 << 25, 2}), 0), list({33'554'432, 33'554'432}));
    const auto tenth = wf::full<float, B>({1}, 0.1F);
    CHECK(wf::item(slice(cumsum(broadcast_to(tenth, {1 << 22}), 0), -1)) == Approx(0.1 * (1 << 22)).epsilon(1e-4));
}

BACKEND_TEST_CASE("a product overflows only if its result does") {
    constexpr test::Real infinite = std::numeric_limits<test::Real>::infinity();
    Array factors =
        test::generate({7, 1024}, [](const test::Dims& at) { return at[1] % 2 == 0 ? 0x1p20L : -0x1p-20L; });
    const std::vector<test::Real> firsts{0x1p20L, 0x3p-149L, 0x1p127L, -0.0L, infinite, 0x1p127L, 0x1p-149L};
    for (std::size_t row = 0; row < firsts.size(); ++row)
        factors.values[1024 * row] = firsts[row];
    factors.values[1024 * 1 + 1] = -1;
    factors.values[1024 * 5 + 1] = 2;
    CHECK_ELEMENTS(prod(test::tensor<float, B>(factors), 1),
                   list({1, 0x3p-149L, 0x1p107L, -0.0L, infinite, -infinite, 0}));
}

BACKEND_TEST_CASE("more than 2^31 elements") {
    constexpr std::int64_t count = (std::int64_t{1} << 31U) + 5;
    CHECK(wf::item(sum(broadcast_to(wf::ones<std::uint8_t, B>({1}), {count}))) == 2'147'483'653U);
}

TEST_CASE("a float sum does not depend on the number of threads") {
    const wf::Tensor<float> x = test::tensor<float>(test::noise({700, 1001}, 1, 1'000'000)) / 7;
    const auto sums = [&](int count) {
        const test::Threads threads(count);
        return std::vector{test::elements(sum(x)).values, test::elements(sum(x, 0)).values,
                           test::elements(sum(x, 1)).values};
    };
    CHECK(sums(1) == sums(2));
    CHECK(sums(1) == sums(7));
}

BACKEND_TEST_CASE("a large mean does not spoil a variance") {
    // The values are 0, 1, 2 and 4 above the offset, whose mean a float cannot hold.
    const Array steps = test::generate({4000}, [](const test::Dims& at) { return (1 << at[0] % 4) / 2; });
    CHECK(wf::item(var(test::tensor<float, B>(steps) + 8'000'000)) == Approx(2.1875).epsilon(1e-6));
    CHECK(wf::item(var(test::tensor<std::int64_t, B>(steps) + 1'700'000'000'000)) == Approx(2.1875).epsilon(1e-6));
}

BACKEND_TEST_CASE("a NaN wins in every lane and in the tail") {
    constexpr std::int64_t length = 133;
    const Array rows = test::generate({length, length}, [](const test::Dims& at) {
        return at[0] == at[1] || at[1] == length - 1 ? test::Real{missing} : static_cast<test::Real>(at[1] % 7);
    });
    const auto x = test::tensor<float, B>(rows);
    const std::vector<Array> found = test::elements_of_each(max(x, 1), argmax(x, 1));
    CHECK_ELEMENTS(found[0], test::constant({length}, missing));
    CHECK_ELEMENTS(found[1], test::iota({length}));
    const wf::Tensor<float, B> few = {3, missing, 1, 5};
    const std::vector<Array> in_few = test::elements_of_each(max(few), argmax(few));
    CHECK_ELEMENTS(in_few[0], test::constant({}, missing));
    CHECK_ELEMENTS(in_few[1], test::constant({}, 1));
}

TEST_CASE("lines run over several short axes of a view") {
    const wf::Tensor<float> x = test::tensor<float>(test::noise({7, 30, 5, 6, 11}, -999, 999));
    const wf::View<const float> crop = slice(x, _, wf::range(1, _), _, wf::range(_, _, -1), wf::range(0, 9));
    for (const wf::View<const float>& view : {crop, wf::View<const float>(transpose(x))}) {
        const Array plain = test::elements(view);
        for (const test::Dims& axes : {test::Dims{0}, test::Dims{4}, test::Dims{1, 2, 3}, test::Dims{0, 1, 2, 3, 4}}) {
            CHECK_ELEMENTS(sum(view, axes), test::reduce_rows(plain, axes, false, test::sum_of));
            CHECK_ELEMENTS(argmax(view, axes), test::reduce_rows(plain, axes, false, test::argmax_of));
        }
    }
}

TEST_CASE("a search finds the first hit, wherever it can stop") {
    constexpr std::int64_t length = 3'000'001;
    const test::Threads threads(3);
    for (const std::int64_t hit : test::Dims{0, 63, 16'384, 70'000, 1'500'000, length - 1}) {
        wf::Tensor<bool> mask = wf::zeros<bool>({length});
        mask(hit) = mask(std::min(hit + 1, length - 1)) = mask(length - 1) = true;
        CHECK(wf::item(argmax(mask)) == hit);
        CHECK(wf::item(any(mask)));
        CHECK_FALSE(wf::item(any(slice(mask, wf::range(0, hit)))));
        CHECK(wf::item(count_nonzero(mask)) == (hit == length - 1 ? 1 : 3));
    }
    const Array bytes = test::noise({5, 700}, -128, 127);
    const wf::Tensor<std::int8_t> x = test::tensor<std::int8_t>(bytes);
    CHECK_ELEMENTS(argmax(x, 1), test::reduce_rows(bytes, {1}, false, test::argmax_of));
    CHECK_ELEMENTS(sum(x, 0), test::reduce_rows(bytes, {0}, false, test::sum_of));
    wf::Tensor<float> rising = wf::arange<float>(20'000);
    CHECK(wf::item(argmax(rising)) == 19'999);
    rising(9000) = rising(19'000) = missing;
    CHECK(wf::item(argmax(rising)) == 9000);
}

BACKEND_TEST_CASE("empty axes") {
    const auto x = wf::empty<float, B>({0, 2});
    const std::vector<Array> results = test::elements_of_each(sum(x, 0), prod(x, 0), mean(x, 0));
    CHECK_ELEMENTS(results[0], list({0, 0}));
    CHECK_ELEMENTS(results[1], list({1, 1}));
    CHECK(std::isnan(results[2].values.at(1)));
    CHECK(wf::eval(max(x, 1)).shape() == wf::Shape{0});
    CHECK(wf::eval(cumsum(x, 0)).shape() == x.shape());
    CHECK_ERROR(wf::ShapeError, "max: needs at least one element, but an axis of shape (0, 2) that it reduces is empty",
                max(x, 0));
}

TEST_CASE("the ways to name axes") {
    const wf::Tensor<float> x = {{1, 2, 3}, {4, 5, 6}};
    CHECK(sum(x).rank() == 0);
    CHECK(sum(x, keepdims).shape() == wf::Shape{1, 1});
    CHECK(sum(x, std::size_t{1}, keepdims).shape() == wf::Shape{2, 1});
    CHECK(sum(x, std::vector{-1}).shape() == wf::Shape{2});
    CHECK(var(x, _, {.ddof = 1, .keepdims = true}).shape() == wf::Shape{1, 1});
    CHECK(wf::item(var(x, {.ddof = 1})) == 3.5F);
    CHECK(var(x, {1}).shape() == wf::Shape{2});
    CHECK(var(x, {}).shape() == x.shape());
    using std::max;
    CHECK(max(x, {0, 1}).rank() == 0);
    CHECK_ELEMENTS(sum(x, {}), test::elements(x));
    CHECK_ELEMENTS(cumsum(transpose(x)), list({1, 5, 7, 12, 15, 21}));
    CHECK(wf::item(sum(slice(x, 1, 1))) == 5);
    CHECK_ERROR(wf::ShapeError, "sum: axis 2 is out of range for shape (2, 3)", sum(x, 2));
    CHECK_ERROR(wf::ShapeError, "sum: axes (1, -1) name an axis twice", sum(x, {1, -1}));
    CHECK(allclose(x, x + 1e-6F));
    CHECK_FALSE(allclose(x, x + 1e-6F, {.rtol = 0}));
}

BACKEND_TEST_CASE("a user's own reduction and scan") {
    const Array values = test::noise({3, 500}, 0, 3);
    const auto x = test::tensor<int, B>(values);
    const auto plus = [](auto a, auto b) { return a + b; };
    CHECK_ELEMENTS(wf::reduce(plus, 10, x, 1),
                   test::reduce_rows(values, {1}, false, [](const test::Row& row) { return 10 + test::sum_of(row); }));
    // Filling zeros with the last other value is associative, but not commutative.
    CHECK_ELEMENTS(wf::scan([](auto a, auto b) { return where(b == 0, a, b); }, x, 1),
                   test::scan_rows(values, 1, [](test::Real a, test::Real b) { return b == 0 ? a : b; }));
    CHECK_ERROR(wf::ValueError, "reduce: 4294967296 does not fit int32", wf::reduce(plus, std::int64_t{1} << 32U, x));
}

TEST_CASE("many short rows reduce into a target whose axes have another order") {
    const test::Array values = test::noise({3, 17, 16, 19}, 1, 99);
    const wf::Tensor<float> x = test::tensor<float>(values);
    wf::Tensor<float> out = wf::empty<float>({19, 16, 17});
    flip(out, 1) = sum(transpose(x), -1);
    CHECK_ELEMENTS(out, test::generate({19, 16, 17}, [&](const test::Dims& at) {
                       const auto term = [&](std::int64_t i) { return values.at({i, at[2], 15 - at[1], at[0]}); };
                       return term(0) + term(1) + term(2);
                   }));
    const test::Array cube = test::noise({2, 7, 6, 5, 3, 9}, 1, 99);
    out = sum(transpose(test::tensor<float>(cube)), -1);
    CHECK_ELEMENTS(out, test::generate({9, 3, 5, 6, 7}, [&](const test::Dims& at) {
                       const auto term = [&](std::int64_t i) {
                           return cube.at({i, at[4], at[3], at[2], at[1], at[0]});
                       };
                       return term(0) + term(1);
                   }));
}

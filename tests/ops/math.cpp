#include "support/backends.hpp"
#include "support/elementary.hpp"
#include "support/numbers.hpp"

#include <weft/io.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

using test::Array;
using test::list;

namespace {

std::vector<Array> rows_of(const Array& table) {
    std::vector<Array> rows;
    for (auto row = table.values.begin(); row != table.values.end(); row += table.shape[1])
        rows.push_back(list({row, row + table.shape[1]}));
    return rows;
}

/// The rows of a file that data/make_math.py wrote.
std::vector<Array> fixture(const std::string& name) {
    return rows_of(test::elements(wf::load_npy<double>(WEFT_TEST_DIR "/ops/data/math_" + name + ".npy")));
}

/// Inside a lambda: the result that `row` counts to, as a `T`.
template <class T, class Row, class... Results>
auto pick(const Row& row, const Results&... results) {
    auto picked = wf::cast<T>(row);
    int next = 0;
    ((picked = where(row == next++, wf::cast<T>(results), picked)), ...);
    return picked;
}

/// The first `count` results that `function(row, x, y)` picks. One map compiles much faster than one for each.
template <class T, class B, class F>
std::vector<Array> results_of(F function, std::size_t count, const Array& x, const Array& y) {
    const wf::Tensor<T, B> row = test::tensor<T, B>(test::iota({static_cast<std::int64_t>(count), 1}));
    return rows_of(test::elements(wf::map(function, row, test::tensor<T, B>(x), test::tensor<T, B>(y))));
}

/// Compares what `function` picks with the rows of a fixture that follow its one or two arguments.
template <class T, class B, class F>
void check_fixture(const std::string& name, std::size_t arguments, F function) {
    const std::vector<Array> rows = fixture(name);
    const std::vector<Array> results =
        results_of<T, B>(function, rows.size() - arguments, rows[0], rows[arguments - 1]);
    for (std::size_t i = 0; i < results.size(); ++i) {
        INFO("result " << i);
        CHECK_ELEMENTS(results[i], rows[arguments + i]);
    }
}

/// Checks the functions from `First` on against NumPy on a fixture's arguments, and against C on many more.
template <class T, class B, std::size_t First, std::size_t... I>
void check_elementary(const std::string& name, std::index_sequence<I...> /*functions*/) {
    const std::vector<Array> rows = fixture(name);
    std::vector<test::Real> xs = rows[0].values;
    std::vector<test::Real> ys = rows[1].values;
    for (const auto& [x, y] : test::hard_arguments) {
        xs.push_back(x);
        ys.push_back(y);
    }
    for (std::uint64_t index = 0; index < 400 * sizeof...(I); ++index) {
        const auto [x, y] = test::sample<T>(test::elementary.at(First + index % sizeof...(I)), index / sizeof...(I));
        xs.push_back(x);
        ys.push_back(y);
    }
    const std::vector<Array> results = results_of<T, B>(
        [](auto row, auto x, auto y) { return pick<T>(row, test::call<test::elementary[First + I].op>(x, y)...); },
        sizeof...(I), list(xs), list(ys));

    for (std::size_t row = 0; row < results.size(); ++row) {
        const test::Elementary& function = test::elementary.at(First + row);
        const double bound = test::on_cpu<B> ? function.cpu_bound : function.opencl_bound;
        const std::vector<test::Real>& numpy = rows[2 + row].values;
        for (std::size_t i = 0; i < xs.size(); ++i) {
            const T result = static_cast<T>(results[row].values[i]);
            // NumPy's doubles are themselves a little off.
            if (test::ulp_error(result, function.reference(static_cast<T>(xs[i]), static_cast<T>(ys[i]))) > bound ||
                (i < numpy.size() && test::ulp_error(result, numpy[i]) > bound + 2))
                FAIL(function.name << "(" << xs[i] << ", " << ys[i] << ") is " << result);
        }
    }
    SUCCEED();
}

} // namespace

BACKEND_TEST_CASE("elementary functions of floats") {
    check_elementary<float, B, 0>("unary", std::make_index_sequence<22>());
    check_elementary<float, B, 22>("binary", std::make_index_sequence<3>());
}

BACKEND_TEST_CASE("elementary functions of doubles") {
    check_elementary<double, B, 0>("unary", std::make_index_sequence<22>());
    check_elementary<double, B, 22>("binary", std::make_index_sequence<3>());
}

BACKEND_TEST_CASE("logaddexp neither overflows nor loses infinities") {
    const std::vector<Array> rows = fixture("binary");
    const std::vector<Array> results = results_of<float, B>(
        [](auto row, auto x, auto y) { return pick<float>(row, logaddexp(x, y), logaddexp2(x, y)); }, 2, rows[0],
        rows[1]);
    for (std::size_t row = 0; row < results.size(); ++row) {
        const auto snap = [](test::Real actual, test::Real numpy) {
            return std::fabs(actual - numpy) < 1e-6 ? numpy : actual;
        };
        CHECK_ELEMENTS(test::transform(results[row], rows[5 + row], snap), rows[5 + row]);
    }
}

BACKEND_TEST_CASE("rounding, signs and classes give NumPy's bits") {
    check_fixture<float, B>("exact", 1, [](auto row, auto x, auto /*y*/) {
        constexpr double infinity = std::numeric_limits<double>::infinity();
        return pick<float>(row, floor(x), ceil(x), trunc(x), round(x), rint(x), sign(x), signbit(x), square(x),
                           reciprocal(x), deg2rad(x), rad2deg(x), isnan(x), isinf(x), isposinf(x), isneginf(x),
                           isfinite(x), round(x, 2), round(x, -2), clip(x, -1, 2), nan_to_num(x),
                           nan_to_num(x, {.nan = 7, .posinf = infinity, .neginf = -9}));
    });
}

BACKEND_TEST_CASE("exact functions of two floats give NumPy's bits") {
    check_fixture<float, B>("pairs", 2, [](auto row, auto x, auto y) {
        // Adding 0 hides which of two zeros was picked, which C leaves open.
        return pick<float>(row, copysign(x, y), heaviside(x, y), fmod(x, y), logical_xor(x, y), fmin(x, y) + 0,
                           fmax(x, y) + 0, isclose(x, y), isclose(x, y, {.rtol = 0.095, .atol = 0, .equal_nan = true}));
    });
}

BACKEND_TEST_CASE("functions of integers give NumPy's values") {
    check_fixture<std::int16_t, B>("integers", 2, [](auto row, auto x, auto y) {
        const auto halved = floor_divide(x, 2);
        return pick<std::int16_t>(row, gcd(x, y), lcm(x, y), power(x, maximum(y, 0)), bitwise_count(x), sign(x),
                                  square(x), round(halved, -1), round(halved, -2));
    });
}

BACKEND_TEST_CASE("integers stay exact where NumPy would throw or go through floats") {
    const Array values = list({0, 1, -1, 2, 16777217});
    const auto functions = [](auto row, auto x, auto y) {
        return pick<int>(row, pow(x, -3), reciprocal(x), round(x, -10), floor(x), isclose(x, y, {.rtol = 0}),
                         isfinite(x));
    };
    const std::vector<Array> results = results_of<int, B>(functions, 6, values, list({0, 1, 1, 3, 16777216}));
    CHECK_ELEMENTS(results[0], list({0, 1, -1, 0, 0}));
    CHECK_ELEMENTS(results[1], list({0, 1, -1, 0, 0}));
    CHECK_ELEMENTS(results[2], list({0, 0, 0, 0, 0}));
    CHECK_ELEMENTS(results[3], values);
    CHECK_ELEMENTS(results[4], list({1, 1, 0, 0, 0}));
    CHECK_ELEMENTS(results[5], list({1, 1, 1, 1, 1}));
    const wf::Tensor<std::uint8_t, B> ends = {0, 7, 255};
    CHECK_ELEMENTS(minimum(clip(ends, -1, 300), 256), test::list({0, 7, 255}));
    CHECK_ERROR(wf::ValueError, "clip: 300 does not fit uint8", clip(ends, 300, 400));
}

BACKEND_TEST_CASE("the lowest int64 has a magnitude") {
    const wf::Tensor<std::int64_t, B> x = {std::numeric_limits<std::int64_t>::lowest(), -7};
    CHECK_ELEMENTS(bitwise_count(x) + gcd(x, 12), list({5, 4}));
}

BACKEND_TEST_CASE("one kernel gives the exact small powers for every exponent") {
    const Array bases = list({-10, -3, -0.0, 0, 0.5, 7, 10, test::inf});
    const wf::Tensor<float, B> x = test::tensor<float, B>(bases);
    CHECK_ELEMENTS(pow(x, 1), bases);
    const wf::Stats cost = test::cost_of([&] {
        for (const int n : {0, 2, 3, 4, 5, 6, 7, 8})
            CHECK_ELEMENTS(pow(x, n), test::transform(bases, [&](test::Real base) { return std::pow(base, n); }));
    });
    CHECK(cost.programs_built == 0);
}

BACKEND_TEST_CASE("functions of a lambda's numbers are numbers, which take the type of its values") {
    const wf::Tensor<float, B> x = {1, 2};
    const auto scaled = wf::map(
        [](auto value, auto k, auto n) {
            return clip(value * exp2(k), 0, hypot(n, 4)) + round(k / 8, n - 2) * sign(-k) + gcd(n, 6) * pow(n, 2);
        },
        x, 2.0, 3);
    static_assert(std::is_same_v<wf::value_type_t<decltype(scaled)>, float>);
    CHECK_ELEMENTS(scaled, list({4 - 0.2F + 27, 5 - 0.2F + 27}));
}

TEST_CASE("the named operators are the operators") {
    const auto functions = [](auto row, auto a, auto b) {
        return pick<float>(row, add(a, b), subtract(a, b), multiply(a, b), divide(a, b), mod(a, b), negative(a),
                           positive(a), absolute(a), bitwise_and(a, b), bitwise_or(a, b), bitwise_xor(a, 1), invert(a),
                           left_shift(a, b), right_shift(a, b), logical_and(a, 0), logical_or(a, 0), logical_not(a),
                           equal(a, b), not_equal(a, b), less(a, b), less_equal(b, 2), greater(a, b),
                           greater_equal(b, 2));
    };
    CHECK_ELEMENTS(wf::map(functions, wf::arange(23), wf::Tensor<int>{-7}, wf::Tensor<int>{2}),
                   list({-5, -9, -14, -3.5, 1, 7, -7, 7, 0, -5, -8, 6, -28, -2, 0, 1, 0, 0, 1, 1, 1, 0, 1}));
}

TEST_CASE("math functions have the promoted types, beside those of std") {
    using namespace std;
    using namespace weft;
    const Tensor<half> halves = {half(numeric_limits<float>::infinity())};
    Tensor<uint8_t> bytes = {12};
    static_assert(is_same_v<value_type_t<decltype(exp(bytes) + atan2(halves, 2.0) + rint(bytes))>, float>);
    static_assert(is_same_v<value_type_t<decltype(pow(bytes, 0.5))>, float>);
    static_assert(
        is_same_v<value_type_t<decltype(pow(2, bytes) + round(bytes) + gcd(bytes, bytes) + lcm(bytes, 3))>, uint8_t>);
    static_assert(is_same_v<decltype(exp(1.0F) + pow(2.0F, 2.0F) + round(0.5F)), float>);
    CHECK_ELEMENTS(nan_to_num(halves), list({65504}));
    CHECK(gcd(12, 18) == 6);
}

#if defined(WEFT_TEST_OPENCL)
OPENCL_TEST_CASE("math on floats needs no double") {
    const wf::Tensor<float, wf::OpenCL> x = {1};
    CHECK(!test::contains(wf::opencl::source(isclose(pow(deg2rad(x), 2.5), logaddexp2(round(x, 2), nan_to_num(x)))),
                          "double"));
}
#endif

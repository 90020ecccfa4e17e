// The elementary functions, straight on registers. The build compiles this once for each instruction set.

#include "support/catch.hpp"
#include "support/elementary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace simd = weft::detail::simd;
using simd::Vector;
using test::Op;

namespace {

template <class T>
using Function = Vector<T> (*)(Vector<T> x, Vector<T> y);

template <Op op, class T>
Vector<T> evaluate(Vector<T> x, [[maybe_unused]] Vector<T> y) {
    if constexpr (op >= Op::atan2)
        return simd::math::evaluate<op>(x, y);
    else
        return simd::math::evaluate<op>(x);
}

template <class T>
std::vector<T> special_values() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values{Limits::quiet_NaN()};
    for (const T value :
         {T{0}, Limits::denorm_min(), Limits::min(), T{0.5}, T{1}, T{2}, T{3}, 1 / Limits::epsilon() + 1,
          std::log(Limits::max()), std::log(Limits::denorm_min()), Limits::max(), Limits::infinity()})
        values.insert(values.end(), {value, -value});
    return values;
}

template <class T>
void check_function(const test::Elementary& function, Function<T> compute) {
#if defined(__MINGW32__)
    // Its C library reduces angles with 66 bits of pi, which is too few for a reference in `double`.
    if (sizeof(T) == 8 && (function.op == Op::sin || function.op == Op::cos || function.op == Op::tan))
        return;
#endif
    constexpr std::size_t lanes = simd::lane_count<Vector<T>>;
    std::vector<std::pair<T, T>> arguments(test::hard_arguments.begin(), test::hard_arguments.end());
    for (const T x : special_values<T>()) {
        for (const T y : special_values<T>())
            arguments.emplace_back(x, y);
    }
    while (arguments.size() < 16384)
        arguments.push_back(test::sample<T>(function, arguments.size()));

    for (std::size_t first = 0; first < arguments.size(); first += lanes) {
        Vector<T> x{};
        Vector<T> y{};
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            x[lane] = arguments[first + lane].first;
            y[lane] = arguments[first + lane].second;
        }
        const Vector<T> results = compute(x, y);
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const auto [a, b] = arguments[first + lane];
            const T result = results[lane];
            const double error = test::ulp_error(result, function.reference(a, b));
            // A special value in another lane may choose a slower path, which must give the same bits.
            const T alone = compute(simd::splat(a), simd::splat(b))[0];
            if (error > function.cpu_bound || (alone != result && !std::isnan(result)))
                FAIL(function.name << "(" << a << ", " << b << ") in " << sizeof(T) << " bytes is " << result << ", "
                                   << error << " ulp off, and alone " << alone);
        }
    }
    SUCCEED();
}

template <class T>
void check_functions() {
    [&]<std::size_t... Rows>(std::index_sequence<Rows...>) {
        (check_function<T>(test::elementary[Rows], evaluate<test::elementary[Rows].op, T>), ...);
    }(std::make_index_sequence<test::elementary.size()>());
}

template <Op op, class T>
T at(T x, T y = 0) {
    return evaluate<op, T>(simd::splat(x), simd::splat(y))[0];
}

template <class T>
void check_exact_results() {
    for (int base = -20; base <= 20; ++base) {
        const T x = static_cast<T>(base);
        CHECK(at<Op::cbrt>(x * x * x) == x);
        CHECK(at<Op::pow, T>(x * x, 0.5) == std::fabs(x));
        CHECK(at<Op::hypot>(3 * x, 4 * x) == 5 * std::fabs(x));
        T power = 1;
        for (int times = 0; times < 30 && std::fabs(power) < 1 / std::numeric_limits<T>::epsilon(); ++times) {
            const T exponent = static_cast<T>(times);
            CHECK(at<Op::pow>(x, exponent) == power);
            CHECK(at<Op::pow_all>(x, exponent) == power);
            CHECK((base != 10 || at<Op::log10>(power) == exponent));
            power *= x;
        }
    }
    for (int n = std::ilogb(std::numeric_limits<T>::denorm_min()); n < std::numeric_limits<T>::max_exponent; ++n) {
        const T power = std::ldexp(T{1}, n);
        const T exponent = static_cast<T>(n);
        CHECK((at<Op::exp2>(exponent) == power && at<Op::log2>(power) == exponent &&
               at<Op::pow, T>(2, exponent) == power));
    }
    CHECK((at<Op::exp>(T{0}) == 1 && at<Op::cos>(T{0}) == 1 && at<Op::cosh>(T{0}) == 1 && at<Op::erfc>(T{0}) == 1));
    CHECK((at<Op::tanh>(T{30}) == 1 && at<Op::erf>(T{30}) == 1 && at<Op::expm1>(T{-50}) == -1));
}

template <class T>
void check_powers_by_number() {
    const test::Elementary& function = test::elementary.back();
    std::vector<T> bases = special_values<T>();
    for (std::uint64_t index = 0; index < 2000; ++index)
        bases.push_back(test::sample<T>(function, index).first);
    for (int halves = -36; halves <= 36; ++halves) {
        const T y = static_cast<T>(halves) / 2;
        double worst = 0;
        for (const T x : bases)
            worst = std::max(worst, test::ulp_error(at<Op::pow_all>(x, y), function.reference(x, y)));
        INFO("exponent " << y);
        CHECK(worst <= function.cpu_bound);
    }
}

} // namespace

TEST_CASE("elementary functions keep their bounds and C's special values") {
    check_functions<float>();
    // The reference needs a wider type, which ARMv7 lacks.
    if constexpr (sizeof(long double) > sizeof(double))
        check_functions<double>();
}

TEST_CASE("powers, roots and logarithms are exact where the type holds the result") {
    check_exact_results<float>();
    check_exact_results<double>();
}

TEST_CASE("the short cuts for an exponent that is a scalar keep the bound of pow") {
    check_powers_by_number<float>();
    check_powers_by_number<double>();
}

TEST_CASE("tanh never exceeds 1") {
    Vector<std::uint32_t> bits{};
    for (std::uint32_t lane = 0; lane < simd::lane_count<Vector<float>>; ++lane)
        bits[lane] = std::bit_cast<std::uint32_t>(7.0F) + lane;
    bool exceeds = false;
    for (; bits[0] < std::bit_cast<std::uint32_t>(8.1F); bits += std::uint32_t{simd::lane_count<Vector<float>>})
        exceeds = exceeds || simd::any_set(evaluate<Op::tanh, float>(simd::bits_as<float>(bits), Vector<float>{}) > 1);
    CHECK(!exceeds);
}

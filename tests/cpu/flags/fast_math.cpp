// Finite results keep their accuracy in a file that is built with fast-math flags.

#include "cpu/flags/fast_math.hpp"
#include "support/catch.hpp"
#include "support/elementary.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <tuple>

namespace {

template <class T>
using Column = std::array<T, fast_math::count>;

template <class T>
void check_elementary_functions() {
    for (const test::Elementary& function : test::elementary) {
        Column<T> x;
        Column<T> y;
        for (std::size_t i = 0, sample = 0; i < x.size(); ++sample) {
            std::tie(x[i], y[i]) = test::sample<T>(function, sample);
            const bool is_ordinary = std::isnormal(x[i]) && (std::isnormal(y[i]) || !function.is_binary());
            i += is_ordinary && std::isnormal(static_cast<T>(function.reference(x[i], y[i]))) ? 1U : 0U;
        }
        Column<T> results;
        fast_math::elementary(static_cast<int>(function.op), x.data(), y.data(), results.data());
        std::size_t worst = 0;
        double worst_error = 0;
        for (std::size_t i = 0; i < x.size(); ++i) {
            const double error = test::ulp_error(results[i], function.reference(x[i], y[i]));
            worst = error > worst_error ? i : worst;
            worst_error = std::max(error, worst_error);
        }
        INFO(function.name << "(" << x[worst] << ", " << y[worst] << ") in " << sizeof(T) << " bytes");
        CHECK(worst_error <= function.cpu_bound);
    }
}

template <class T, class Expected>
std::size_t mismatches(const Column<T>& actual, const Expected& expected) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < actual.size(); ++i)
        count += actual[i] == expected(i) ? 0U : 1U;
    return count;
}

} // namespace

TEST_CASE("elementary functions keep their bounds under fast-math") {
    check_elementary_functions<float>();
    if constexpr (sizeof(long double) > sizeof(double))
        check_elementary_functions<double>();
}

TEST_CASE("arithmetic and rounding stay exact under fast-math") {
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the same values in every run
    Column<float> x;
    Column<float> y;
    Column<int> a;
    Column<int> b;
    for (std::size_t i = 0; i < x.size(); ++i) {
        y[i] = static_cast<float>(random() % 100'000 + 1) / 9973;
        // An estimate goes wrong where the quotient is whole.
        const int times = static_cast<int>(random() % 201) - 100;
        x[i] = i % 2 == 0 ? (static_cast<float>(times) + 0.5F) * y[i] : static_cast<float>(times | 1) * y[i];
        b[i] = static_cast<int>(random() % 300) + 1;
        a[i] = times * b[i] - static_cast<int>(i % 2);
    }
    std::array<Column<float>, 9> floats;
    std::array<Column<int>, 2> ints;
    auto& [floors, nearest, quotients, thirds, roots, remainders, sum_errors, fused, extremes] = floats;
    fast_math::compute({x.data(), y.data(), a.data(), b.data(), floors.data(), nearest.data(), quotients.data(),
                        thirds.data(), roots.data(), remainders.data(), sum_errors.data(), fused.data(), ints[0].data(),
                        ints[1].data(), extremes.data()});

    CHECK(mismatches(floors, [&](std::size_t i) { return std::floor(x[i]); }) == 0);
    CHECK(mismatches(nearest, [&](std::size_t i) { return std::nearbyint(x[i]); }) == 0);
    CHECK(mismatches(quotients, [&](std::size_t i) { return x[i] / y[i]; }) == 0);
    CHECK(mismatches(thirds, [&](std::size_t i) { return x[i] / 3; }) == 0);
    CHECK(mismatches(roots, [&](std::size_t i) { return std::sqrt(std::fabs(x[i])); }) == 0);
    CHECK(mismatches(remainders, [&](std::size_t i) { return std::fmod(x[i], y[i]); }) == 0);
    CHECK(mismatches(sum_errors, [&](std::size_t i) { return y[i] - ((x[i] + y[i]) - x[i]); }) == 0);
    CHECK(mismatches(fused, [&](std::size_t i) { return std::fma(x[i], y[i], -(x[i] * y[i])); }) == 0);
    for (const Column<int>& quotient : ints)
        CHECK(mismatches(quotient, [&](std::size_t i) { return a[i] / b[i]; }) == 0);
    const float least = std::fabs(*std::ranges::min_element(x, {}, [](float value) { return std::fabs(value); }));
    CHECK(extremes[0] == least);
    CHECK(extremes[1] == -least);
}

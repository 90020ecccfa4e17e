// Sums and products whose lanes or blocks overflow, although the same steps in order do not.

#include "support/backends.hpp"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace {

/// A pattern repeated down `count` rows, in each of `columns` columns.
test::Array repeated_down(const std::vector<test::Real>& pattern, std::int64_t count, std::int64_t columns) {
    test::Array array = test::constant({count, columns}, 0);
    for (std::size_t i = 0; i < array.values.size(); ++i)
        array.values[i] = pattern[i / static_cast<std::size_t>(columns) % pattern.size()];
    return array;
}

template <class Combine>
test::Array scanned_down(test::Array array, std::int64_t columns, Combine combine) {
    for (auto i = static_cast<std::size_t>(columns); i < array.values.size(); ++i)
        array.values[i] = combine(array.values[i - static_cast<std::size_t>(columns)], array.values[i]);
    return array;
}

} // namespace

BACKEND_TEST_CASE("a running product overflows only where its result does") {
    CHECK_ELEMENTS(cumprod(wf::arange<float, B>(259)), test::constant({259}, 0));
    const auto times = [](test::Real a, test::Real b) { return a * b; };
    for (const std::int64_t columns : {1, 19}) {
        const test::Array x = repeated_down({0x1p-100, 0x1p100, -0x1p100, 1, 0x1p-120, 0x1p20, 1}, 5000, columns);
        CHECK_ELEMENTS(cumprod(test::tensor<float, B>(x), 0), scanned_down(x, columns, times));
    }
    const test::Array dips = repeated_down({0x1p100, 0x1.8p-70, 0x1p-79, 0x1p49, 0, 1}, 200, 1);
    CHECK_ELEMENTS(cumprod(test::tensor<float, B>(dips), 0), scanned_down(dips, 1, times));
    const auto infinity = std::numeric_limits<float>::infinity();
    CHECK_ELEMENTS(cumprod(wf::Tensor<float, B>{3, 0x1p127F, 1, infinity, 0}, 0),
                   test::list({3, infinity, infinity, infinity, std::nan("")}));
}

BACKEND_TEST_CASE("sums and running sums overflow only where their results do") {
    const test::Real big = 0x1p127;
    const auto plus = [](test::Real a, test::Real b) { return a + b; };
    for (const auto& [count, columns] : {std::pair{4, 1}, {1000, 19}, {300000, 1}}) {
        CAPTURE(count, columns);
        const test::Array x = repeated_down({-big, big, big, -big}, count, columns);
        const auto tensor = test::tensor<float, B>(x);
        CHECK_ELEMENTS(cumsum(tensor, 0), scanned_down(x, columns, plus));
        CHECK_ELEMENTS(sum(tensor, 0), test::constant({columns}, 0));
    }
    const auto infinity = std::numeric_limits<float>::infinity();
    const wf::Tensor<float, B> rows = {{0x1p127F, 0x1p127F}, {0x1p-120F, 0x1p-120F}, {infinity, 1}};
    CHECK_ELEMENTS(sum(rows, 1), test::list({infinity, 0x1p-119, infinity}));
    CHECK_ELEMENTS(nanmean(rows, 1), test::list({big, 0x1p-120, infinity}));
}

#include "support/backends.hpp"
#include "support/operations.hpp"

#include <cstdint>

// The names of the operations would hide weft's functions from other files in the batch.
namespace bitwise_tests {

using enum test::Operation;
using test::list;

namespace {

template <class B, class T>
void check_shifts_by_numbers() {
    const test::Array values = test::edge_values(test::type<T>);
    const auto x = test::tensor<T, B>(values);
    for (const int count : {-128, -1, 0, 1, 7, 8, 15, 16, 31, 32, 63, 64, 127}) {
        if (count < test::type<T>.lowest())
            continue;
        INFO("by " << count);
        test::check_results({shift_left, shift_right}, test::elements_of_each(x << count, x >> count), test::type<T>,
                            values, test::constant(values.shape, count));
    }
}

} // namespace

BACKEND_TEST_CASE("bit operations") {
    test::check_operations<B, std::int16_t, bit_and, bit_or, bit_xor, bit_not>();
    test::check_operations<B, bool, bit_and, bit_or, bit_xor, bit_not>();
}

BACKEND_TEST_CASE("a shift by a count out of range gives 0, or -1 for a negative value shifted right") {
    test::check_operations<B, std::int8_t, shift_left, shift_right>();
    test::check_operations<B, std::int32_t, shift_left, shift_right>();
    test::check_operations<B, std::uint64_t, shift_left, shift_right>();
    check_shifts_by_numbers<B, std::uint8_t>();
    check_shifts_by_numbers<B, std::int32_t>();
}

BACKEND_TEST_CASE("logical operators test for nonzero, and NaN is nonzero") {
    const auto a = test::tensor<float, B>(list({0, -0.0, 0.25, test::nan, 2}));
    const wf::Tensor<std::int16_t, B> b = {0, 256, 0, -1, 1};
    const auto results = test::elements_of_each(a && b, a || b, !a, b && 0.5);
    CHECK_ELEMENTS(results[0], list({0, 0, 0, 1, 1}));
    CHECK_ELEMENTS(results[1], list({0, 1, 1, 1, 1}));
    CHECK_ELEMENTS(results[2], list({1, 1, 0, 0, 0}));
    CHECK_ELEMENTS(results[3], list({0, 1, 0, 1, 1}));
}

} // namespace bitwise_tests

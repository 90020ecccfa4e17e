#include "support/backends.hpp"
#include "support/operations.hpp"

#include <cstdint>

// The names of the operations would hide weft's functions from other files in the batch.
namespace comparison_tests {

using enum test::Operation;
using test::list;

namespace {

template <class B, class X, class Y>
void check_tensors() {
    test::check_mixed_operations<B, X, Y, bool, less, greater_equal, equal>();
}

template <class B, class T, class Number>
void check_numbers() {
    const test::Array values = test::edge_values(test::type<T>);
    const auto x = test::tensor<T, B>(values);
    for (const test::Real value : test::edge_values(test::type<Number>).values) {
        INFO(test::type<T>.name << " with the " << test::type<Number>.name << " " << value);
        const Number n = static_cast<Number>(value);
        test::check_results({less, less_equal, greater, greater_equal, equal},
                            test::elements_of_each((x < n), x <= n, (x > n), x >= n, x == n), test::type<bool>, values,
                            test::constant(values.shape, value));
    }
}

} // namespace

BACKEND_TEST_CASE("only != holds for NaN, and the two zeros are equal") {
    test::check_mixed_operations<B, float, float, bool, less, less_equal, greater, greater_equal, equal, not_equal>();
}

BACKEND_TEST_CASE("signed and unsigned integers compare exactly") {
    check_tensors<B, std::uint32_t, std::int32_t>();
    check_tensors<B, std::uint64_t, std::int64_t>();
    check_tensors<B, std::int8_t, std::uint64_t>();
}

BACKEND_TEST_CASE("integers and floats compare exactly") {
    check_tensors<B, std::int32_t, float>();
    check_tensors<B, wf::bfloat16, std::int64_t>();
    if (test::has_doubles<B>())
        check_tensors<B, double, std::uint64_t>();
}

BACKEND_TEST_CASE("an integer tensor compares exactly with any number, even one out of its range") {
    check_numbers<B, std::uint8_t, int>();
    check_numbers<B, std::int64_t, double>();
}

BACKEND_TEST_CASE("a scalar beside a float tensor takes its type") {
    const wf::Tensor<float, B> x = {0.1F, 0.2F};
    CHECK_ELEMENTS(x == 0.1, list({1, 0}));
}

} // namespace comparison_tests

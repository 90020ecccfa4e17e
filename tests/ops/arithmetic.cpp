#include "support/backends.hpp"
#include "support/operations.hpp"

#include <cmath>
#include <cstdint>

// The names of the operations would hide weft's functions from other files in the batch.
namespace arithmetic_tests {

using enum test::Operation;
using test::inf;
using test::list;

namespace {

template <class B, class T>
void check_integers() {
    test::check_operations<B, T, add, subtract, multiply, divide, modulo, negate, absolute>();
}

template <class B, class T>
void check_floats() {
    test::check_operations<B, T, add, subtract, multiply, divide, modulo, negate, absolute, square_root,
                           multiply_add>();
}

} // namespace

BACKEND_TEST_CASE("integers wrap, truncate, and give 0 for a zero divisor") {
    check_integers<B, std::int8_t>();
    check_integers<B, std::uint16_t>();
    check_integers<B, std::int32_t>();
    check_integers<B, std::int64_t>();
}

BACKEND_TEST_CASE("float arithmetic is IEEE") {
    check_floats<B, float>();
    if (test::has_doubles<B>())
        check_floats<B, double>();
}

BACKEND_TEST_CASE("operands of different types are computed in the promoted type") {
    test::check_mixed_operations<B, std::uint8_t, std::int8_t, std::int16_t, multiply, divide>();
    test::check_mixed_operations<B, std::uint32_t, std::int16_t, std::int64_t, subtract, multiply_add>();
    test::check_mixed_operations<B, std::int64_t, float, float, add>();
    test::check_mixed_operations<B, wf::half, wf::bfloat16, float, multiply>();
}

BACKEND_TEST_CASE("adding bools is or, and multiplying them is and") {
    test::check_operations<B, bool, add, multiply>();
}

BACKEND_TEST_CASE("a multiply and an add are fused only by fma") {
    const auto a = test::tensor<float, B>(test::constant({67}, 1 + 0x1p-12L));
    const auto b = test::tensor<float, B>(test::constant({67}, 1 + 0x1p-11L));
    const auto of_numbers = [](auto x, auto p, auto q) { return x * 0 + (p * p - q); };
    const auto results =
        test::elements_of_each(a * a - b, wf::fma(a, a, -b), wf::map(of_numbers, a, 1 + 0x1p-12F, 1 + 0x1p-11F));
    CHECK_ELEMENTS(results[0], test::constant({67}, 0));
    CHECK_ELEMENTS(results[1], test::constant({67}, 0x1p-24L));
    CHECK_ELEMENTS(results[2], test::constant({67}, 0));
}

BACKEND_TEST_CASE("the tail of a loop computes what its body does") {
    for (const std::int64_t length : {1, 3, 9, 15, 16, 17, 63, 64, 65, 1001}) {
        const auto zeros = test::tensor<float, B>(test::constant({length}, 0));
        CHECK_ELEMENTS(1 / -zeros, test::constant({length}, -inf));
        const auto divisors = test::tensor<int, B>(test::constant({length}, 0));
        CHECK_ELEMENTS(7 / divisors, test::constant({length}, 0));
    }
}

BACKEND_TEST_CASE("true_divide and sqrt of short integers give float") {
    const wf::Tensor<std::int16_t, B> a = {1, 9, -7, 0, 2};
    const wf::Tensor<std::int16_t, B> b = {4, 0, 2, 0, 3};
    const auto results = test::elements_of_each(true_divide(a, b), wf::sqrt(a));
    CHECK_ELEMENTS(results[0], list({0.25, inf, -3.5, test::nan, 2.0F / 3}));
    CHECK_ELEMENTS(results[1], list({1, 3, test::nan, 0, std::sqrt(2.0F)}));
}

BACKEND_TEST_CASE("a scalar takes the tensor's type") {
    const wf::Tensor<std::uint8_t, B> bytes = {0, 100, 255};
    const wf::Tensor<float, B> floats = {1, 3, 9};
    const auto results = test::elements_of_each(bytes + 200, 10 - bytes, bytes / 0, bytes * 0.5, floats * 0.1);
    CHECK_ELEMENTS(results[0], list({200, 44, 199}));
    CHECK_ELEMENTS(results[1], list({10, 166, 11}));
    CHECK_ELEMENTS(results[2], list({0, 0, 0}));
    CHECK_ELEMENTS(results[3], list({0, 50, 127.5}));
    CHECK_ELEMENTS(results[4], list({0.1F, 3 * 0.1F, 9 * 0.1F}));
}

BACKEND_TEST_CASE("an integer that does not fit is refused when the expression is built") {
    const wf::Tensor<std::uint8_t, B> bytes = {1};
    const wf::Tensor<std::int64_t, B> longs = {1};
    CHECK_ERROR(wf::ValueError, "add: 256 does not fit uint8", bytes + 256);
    CHECK_ERROR(wf::ValueError, "multiply: -1 does not fit uint8", -1 * bytes);
    CHECK_ERROR(wf::ValueError, "subtract: 18446744073709551615 does not fit int64", longs - UINT64_MAX);
    CHECK_ERROR(wf::ValueError, "where: 300 does not fit uint8", wf::where(bytes > 0, bytes, 300));
}

BACKEND_TEST_CASE("shapes broadcast as in NumPy, empty and rank 0 included") {
    const auto of_shape = [](const test::Dims& shape) { return test::tensor<int, B>(test::iota(shape)); };
    CHECK_ELEMENTS(of_shape({2, 1}) + of_shape({3}), {{2, 3}, {0, 1, 2, 1, 2, 3}});
    CHECK_ELEMENTS(of_shape({}) + of_shape({2}), list({0, 1}));
    CHECK_ELEMENTS(of_shape({}) + of_shape({}), {{}, {0}});
    CHECK_ELEMENTS(of_shape({1, 1}) + of_shape({0, 1}), {{0, 1}, {}});
    CHECK_ERROR(wf::ShapeError, "add: cannot broadcast (2, 1) with (0, 1)", of_shape({2, 1}) + of_shape({0, 1}));
    CHECK_ERROR(wf::ShapeError, "add: cannot broadcast (2, 3) with (4,)", of_shape({2, 3}) + of_shape({4}));
}

} // namespace arithmetic_tests

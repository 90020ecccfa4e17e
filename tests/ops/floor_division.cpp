#include "support/backends.hpp"
#include "support/operations.hpp"

#include <cstdint>

using test::inf;
using test::list;
using test::Operation;

BACKEND_TEST_CASE("floor_divide and remainder round toward -infinity") {
    test::check_operations<B, std::uint8_t, Operation::floor_divide, Operation::floor_remainder>();
    test::check_operations<B, std::int32_t, Operation::floor_divide, Operation::floor_remainder>();
    test::check_operations<B, float, Operation::floor_divide, Operation::floor_remainder>();
}

TEST_CASE("64-bit quotients are exact at every magnitude") {
    test::Random random(1);
    wf::Tensor<std::int64_t> a = wf::empty<std::int64_t>({20'000});
    wf::Tensor<std::int64_t> b = wf::empty<std::int64_t>(a.shape());
    for (std::int64_t i = 0; i < a.size(); ++i) {
        b(i) = static_cast<std::int64_t>(random.bits()) >> random.between(0, 62);
        b(i) = b(i) == 0 || b(i) == -1 ? 1 : b(i);
        a(i) = static_cast<std::int64_t>(random.bits()) >> random.between(0, 20);
        a(i) -= i % 2 * (a(i) % b(i));
    }
    const wf::Tensor<std::int64_t> quotients = floor_divide(a, b);
    int wrong = 0;
    for (std::int64_t i = 0; i < a.size(); ++i)
        wrong += quotients(i) != a(i) / b(i) - (a(i) % b(i) != 0 && (a(i) < 0) != (b(i) < 0));
    CHECK(wrong == 0);
}

BACKEND_TEST_CASE("floor_divide and remainder give NumPy's floats") {
    if (!test::has_doubles<B>())
        return;
    const auto a = test::tensor<double, B>(list({1, -7, 7, -0.0, 6, 5, -5, 1, inf}));
    const auto b = test::tensor<double, B>(list({0.1, 2, -2, 3, -3, inf, inf, 0, 2}));
    const auto results = test::elements_of_each(floor_divide(a, b), wf::remainder(a, b));
    CHECK_ELEMENTS(results[0], list({9, -4, -4, -0.0, -2, 0, -1, inf, test::nan}));
    CHECK_ELEMENTS(results[1], list({0.09999999999999995, 1, -1, 0, -0.0, 5, inf, test::nan, test::nan}));
}

#include "support/backends.hpp"
#include "support/operations.hpp"

#include <cstdint>

using test::list;
using test::Operation;

BACKEND_TEST_CASE("minimum and maximum propagate NaN from either side") {
    test::check_operations<B, float, Operation::minimum, Operation::maximum>();
}

BACKEND_TEST_CASE("minimum and maximum of integers") {
    test::check_operations<B, bool, Operation::minimum, Operation::maximum>();
    test::check_mixed_operations<B, std::uint32_t, std::int8_t, std::int64_t, Operation::minimum, Operation::maximum>();
}

BACKEND_TEST_CASE("where takes any type of condition, of any width") {
    if (!test::has_doubles<B>())
        return;
    const auto wide = test::tensor<double, B>(list({0, 0.5, test::nan, -0.0}));
    const wf::Tensor<std::uint8_t, B> narrow = {9, 0, 7, 0};
    const auto results = test::elements_of_each(where(wide, narrow, 1), where(narrow, wide, -1),
                                                where(narrow > 7, 255, -3), where(narrow, wide > 0, true));
    CHECK_ELEMENTS(results[0], list({1, 0, 7, 1}));
    CHECK_ELEMENTS(results[1], list({0, -1, test::nan, -1}));
    CHECK_ELEMENTS(results[2], list({255, -3, -3, -3}));
    CHECK_ELEMENTS(results[3], list({0, 1, 0, 1}));
}

BACKEND_TEST_CASE("where broadcasts all three operands") {
    const wf::Tensor<bool, B> condition = {{true}, {false}};
    const wf::Tensor<int, B> row = {1, 2, 3};
    const auto scalar = test::tensor<int, B>({{}, {7}});
    CHECK_ELEMENTS(where(condition, row, scalar), {{2, 3}, {1, 2, 3, 7, 7, 7}});
    CHECK_ERROR(wf::ShapeError, "where: cannot broadcast (2, 3) with (2,)",
                where(condition, row, wf::Tensor<int, B>{1, 2}));
}

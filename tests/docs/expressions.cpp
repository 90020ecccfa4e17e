#include "docs/manual.hpp"

TEST_CASE("Expressions") {
    const wf::Tensor<float> a = {{1, 2}, {3, 4}};
    const wf::Tensor<float> z = {9, 16};
#include "expressions/intro.inc"
    CHECK_ELEMENTS(b, {{2, 2}, {5, 8, 9, 12}});
    CHECK(test::passes(e) == 1);
}

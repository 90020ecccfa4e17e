#include "docs/manual.hpp"

TEST_CASE("Reductions") {
    const wf::Tensor<float> a = {1, 2};
    const wf::Tensor<float> b = {4, 6};
    wf::Tensor<float> x = {{1, 1}, {5, 5}};
#include "reductions/intro.inc"
    CHECK(distance == 25);
    CHECK_ELEMENTS(p, test::constant({2, 2}, 0.5));
    CHECK_ELEMENTS(x, {{2, 2}, {-2, -2, 2, 2}});
    CHECK(test::passes(sum(square(a - b))) == 1);
    CHECK(test::passes(e / sum(e, -1, wf::keepdims)) == 1);
}

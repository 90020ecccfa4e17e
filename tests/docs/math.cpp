#include "docs/manual.hpp"

TEST_CASE("Math") {
    const wf::Tensor<float> x = {1, 2};
    const wf::Tensor<float> a = {1, 2, NAN};
    const wf::Tensor<float> b = {1.0005f, 2.1f, NAN};
#include "math/intro.inc"
    CHECK(gelu(0) == Approx(0.841192));
    CHECK(wf::eval(decayed)(0) == Approx(std::exp(-0.25)));
    CHECK_ELEMENTS(same, test::list({1, 0, 1}));
}

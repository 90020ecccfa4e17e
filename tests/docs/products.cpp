#include "docs/manual.hpp"

TEST_CASE("Products") {
    const wf::Tensor<float> x = {{1, 2}};
    const wf::Tensor<float> w = {{2, -2}, {4, -4}};
    const wf::Tensor<float>& weights = w;
    const wf::Tensor<float> bias = {1, 2};
    const wf::Tensor<float> skip = {{10, 20}};
    const wf::Tensor<float> q = test::filled<float>({1, 1, 2, 2}, 3);
    const wf::Tensor<float>& k = q;
    const wf::Tensor<float>& v = q;
#include "products/intro.inc"
    CHECK_ELEMENTS(y, {{1, 2}, {16, 20}});
    CHECK_ELEMENTS(scores, test::constant({1, 1, 2, 2}, 18));
    CHECK(hidden(0, 0, 1, 0) == Approx(0.841345));
    CHECK(test::passes(maximum(matmul(x, w) * 0.5f + bias, 0) + skip) == 1);
}

TEST_CASE("Products: residual blocks") {
    const nn::Conv2d<float> conv(test::filled<float>({1, 1, 1, 1}, 2));
    const wf::Tensor<float> input = test::filled<float>({1, 2, 2, 1}, 1);
    wf::Tensor<float> y;
    wf::Tensor<float> t;
#include "products/the_epilogue.inc"
    CHECK_ELEMENTS(y, test::constant({1, 2, 2, 1}, 9));
    CHECK(test::passes(block(block(input))) == 3);
    CHECK(test::passes(block(input)) == 1);
}

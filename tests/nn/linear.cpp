#include "nn/conv_cases.hpp"

#include <cstdint>

using namespace test::convolutions;

BACKEND_TEST_CASE("linear gives PyTorch's results") {
    const wf::Tensor<float, B> x = conv_operand<B>({2, 4, 6, 5}, 0);
    const wf::Tensor<float, B> b = conv_operand<B>({4}, 2);
    const Array pytorch = conv_fixture("linear").next();
    CHECK(conv_error(nn::linear(x, conv_operand<B>({4, 5}, 1), b), pytorch) == 0);
    CHECK(conv_error(nn::Linear<float, B>(conv_operand<wf::Cpu>({4, 5}, 1), b)(x), pytorch) == 0);
    CHECK_ELEMENTS(nn::linear(conv_operand<B>({0, 3}), conv_operand<B>({2, 3})), test::constant({0, 2}, 0));
}

BACKEND_TEST_CASE("linear reads its weights anew, and Linear keeps its own") {
    const wf::Tensor<float, B> x = wf::ones<float, B>({3, 8});
    wf::Tensor<float, B> weights = wf::ones<float, B>({2, 8});
    const auto function = nn::linear(x, weights);
    const nn::Linear<float, B> layer(weights);
    weights = 2;
    CHECK_ELEMENTS(function, test::constant({3, 2}, 16));
    CHECK_ELEMENTS(layer(x), test::constant({3, 2}, 8));
}

BACKEND_TEST_CASE("a float layer takes an evaluated promoted result") {
    const auto x = wf::to<B>(reshape(wf::arange(4.0), {1, 1, 1, 4}));
    const wf::Tensor<float, B> dense = nn::Linear<float, B>(wf::ones<float, B>({2, 4}))(x);
    CHECK_ELEMENTS(dense, test::constant({1, 1, 1, 2}, 6));
    const wf::Tensor<float, B> convolved = nn::Conv2d<float, B>(wf::ones<float, B>({2, 4, 1, 1}))(x);
    CHECK_ELEMENTS(convolved, test::constant({1, 1, 1, 2}, 6));
}

TEST_CASE("a half Linear rounds its weights, and takes no pass to widen them") {
    const nn::Linear<wf::half> layer(wf::full<float>({2, 8}, 2049));
    const auto result = layer(wf::ones<float>({3, 8}));
    CHECK(wf::explain(result).starts_with("1 pass "));
    CHECK_ELEMENTS(result, test::constant({3, 2}, 8 * 2048));
}

TEST_CASE("one Linear serves inputs of any size and strides") {
    test::Random random(17);
    const Array weights = test::noise({40, 48}, -4, 4);
    const nn::Linear<float> layer(test::tensor<float>(weights));
    for (const std::int64_t side : {1, 30, 2, 7, 4, 13, 1}) {
        const Array x = test::noise({1, side, side, 48}, -4, 4, 2);
        CHECK(conv_error(layer(test::scattered<float, wf::Cpu>(random, x)),
                         test::matrix_product(x, test::permuted(weights, {1, 0}))) == 0);
    }
}

TEST_CASE("linear says what does not fit") {
    const wf::Tensor<float> x = blank({1, 5, 6, 4});
    const wf::Tensor<float> w = blank({2, 4, 3, 3});
    CHECK_ERROR(wf::ShapeError, "linear: the weights (2, 3) take a last axis of 3, but the input is (1, 5, 6, 4)",
                nn::linear(x, blank({2, 3})));
    CHECK_ERROR(wf::ShapeError, "Linear: the weights must be (out, in), but their shape is (2, 4, 3, 3)",
                nn::Linear<float>(w));
}

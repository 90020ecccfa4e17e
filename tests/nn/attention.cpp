#include "nn/conv_cases.hpp"

using namespace test::convolutions;

BACKEND_TEST_CASE("attention gives PyTorch's results") {
    test::JoinedResults pytorch = conv_fixture("attention");
    const wf::Tensor<float, B> q = conv_operand<B>({2, 2, 3, 4}, 0);
    const wf::Tensor<float, B> k = conv_operand<B>({2, 2, 5, 4}, 1);
    const wf::Tensor<float, B> v = conv_operand<B>({2, 2, 5, 3}, 2);
    const Array additive = test::sixteenths({2, 1, 3, 5}, 3);
    // One query sees no key.
    const Array allowed = test::generate(
        additive.shape, [&](const Dims& at) { return additive.at(at) > 0 && (at[0] != 1 || at[2] != 1); });
    CHECK(conv_error(nn::attention(q, k, v), pytorch.next()) < 1e-6);
    CHECK(conv_error(nn::attention(q, k, v, {.is_causal = true, .scale = 2}), pytorch.next()) < 1e-6);
    CHECK(conv_error(nn::attention(q, k, v, test::tensor<float, B>(additive)), pytorch.next()) < 1e-6);
    CHECK(conv_error(nn::attention(q, k, v, test::tensor<bool, B>(allowed)), pytorch.next()) < 1e-6);
    CHECK(conv_error(nn::attention(q, conv_operand<B>({0, 4}), conv_operand<B>({0, 3})),
                     test::constant({2, 2, 3, 3}, 0)) == 0);
}

TEST_CASE("attention says what does not fit") {
    const wf::Tensor<float> x = blank({1, 5, 6, 4});
    CHECK_THROWS_AS(nn::attention(x, x, blank({2, 4, 3, 3})), wf::ShapeError);
    CHECK_ERROR(wf::ShapeError, "attention: cannot broadcast (5,) to (1, 5, 6, 6)", nn::attention(x, x, x, blank({5})));
}

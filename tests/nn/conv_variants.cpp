// The convolutions that are built on `conv2d`: transposed, and of volumes.

#include "nn/conv_cases.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

using namespace test::convolutions;

BACKEND_TEST_CASE("conv_transpose2d and conv3d give PyTorch's results") {
    test::JoinedResults pytorch = conv_fixture("variants");
    const nn::Layout nchw = nn::Layout::nchw;
    const wf::Tensor<float, B> x = conv_operand<B>({2, 4, 6, 5}, 0);
    const wf::Tensor<float, B> w = conv_operand<B>({4, 2, 3, 2}, 1);
    const wf::Tensor<float, B> b = conv_operand<B>({4}, 2);
    CHECK(conv_error(nn::conv_transpose2d(
                         x, w, b,
                         {.stride = {2, 3}, .padding = {1, 2}, .output_padding = {1, 0}, .groups = 2, .layout = nchw}),
                     pytorch.next()) == 0);
    CHECK(
        conv_error(
            nn::conv3d(conv_operand<B>({1, 4, 4, 3, 5}, 0), conv_operand<B>({4, 2, 2, 3, 2}, 1), b,
                       {.stride = {2, 1, 1}, .padding = {1, 1, 0}, .dilation = {1, 1, 2}, .groups = 2, .layout = nchw}),
            pytorch.next()) == 0);
}

BACKEND_TEST_CASE("conv_transpose2d takes an empty batch") {
    CHECK_ELEMENTS(nn::conv_transpose2d(conv_operand<B>({0, 2, 2, 2}), conv_operand<B>({2, 3, 3, 3}), {.stride = 2}),
                   test::constant({0, 5, 5, 3}, 0));
}

TEST_CASE("conv_transpose2d and conv3d say what does not fit") {
    const wf::Tensor<float> x = blank({1, 5, 6, 4});
    const wf::Tensor<float> w = blank({2, 4, 3, 3});
    CHECK_ERROR(
        wf::ShapeError,
        "conv_transpose2d: the input (1, 5, 6, 4) has 4 channels in this layout, but the weights (2, 4, 3, 3) take 2",
        nn::conv_transpose2d(x, w));
    CHECK_THROWS_AS(nn::conv_transpose2d(x, blank({4, 2, 3, 3}), {.stride = 2, .output_padding = 2}), wf::ValueError);
    CHECK_THROWS_AS(nn::conv_transpose2d(x, blank({4, 2, 3, 3}), {.padding = 4}), wf::ShapeError);
    CHECK_ERROR(wf::ShapeError, "conv3d: the input needs 5 axes, but its shape is (1, 5, 6, 4)",
                nn::conv3d(x, blank({2, 4, 1, 1, 1})));
}

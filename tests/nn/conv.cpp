// `conv2d`, by the algorithms that take any kernel.

#include "nn/conv_cases.hpp"

#include <cstdint>
#include <limits>
#include <vector>

using namespace test::convolutions;

BACKEND_TEST_CASE("conv2d gives PyTorch's results") {
    const wf::Tensor<float, B> x = conv_operand<B>({2, 4, 6, 5}, 0);
    const wf::Tensor<float, B> w = conv_operand<B>({4, 2, 3, 2}, 1);
    const wf::Tensor<float, B> b = conv_operand<B>({4}, 2);
    const nn::ConvOptions options{
        .stride = {2, 1}, .padding = {1, 0, 2, 1}, .dilation = {1, 2}, .groups = 2, .layout = nn::Layout::nchw};
    const Array pytorch = conv_fixture("plain").next();
    CHECK(conv_error(nn::conv2d(x, w, b, options), pytorch) == 0);
    CHECK(conv_error(nn::Conv2d<float, B>(w, b, options)(x), pytorch) == 0);
}

TEST_CASE("convolutions cross their blocks in pixels, channels and K") {
    test::Random random(14);
    std::vector<ConvMethod> methods = general_methods();
    check_conv_case<wf::Cpu>(random, same_size_case({2, 21, 20, 420}, 270, {1, 1}, nn::Layout::nhwc), methods);
    methods.insert(methods.end(), {{ConvAlgorithm::winograd, 2}, {ConvAlgorithm::winograd, 4}});
    check_conv_case<wf::Cpu>(random, same_size_case({1, 7, 9, 410}, 270, {3, 3}, nn::Layout::nhwc), methods);
    check_conv_case<wf::Cpu>(random, same_size_case({2, 61, 70, 17}, 33, {3, 3}, nn::Layout::nchw), methods);
}

TEST_CASE("depthwise windows of three and five taps meet every border, whatever the number of channels") {
    test::Random random(22);
    for (const Dims& input : {Dims{1, 3, 1, 5}, {2, 7, 19, 21}, {1, 6, 14, 16}}) {
        for (const std::int64_t stride : {1, 2}) {
            for (const std::int64_t pad : {1, 2}) {
                const test::Sliding sliding{{stride, stride}, {1, 1}, {pad, pad}, {pad, pad}, input[3]};
                check_conv_case<wf::Cpu>(random, {input, {input[3], 1, 2 * pad + 1, 2 * pad + 1}, sliding},
                                         {{ConvAlgorithm::direct}});
            }
        }
    }
}

TEST_CASE("the bits of a convolution do not depend on the number of threads") {
    const wf::Tensor<float> x = wf::random::normal<float>({1, 29, 31, 48}, {.seed = 1});
    const wf::Tensor<float> w = wf::random::normal<float>({48, 48, 3, 3}, {.seed = 2});
    const auto on_threads = [&](int count, ConvAlgorithm algorithm, std::int64_t groups) {
        const test::Threads threads(count);
        return test::elements(nn::conv2d(x, wf::slice(w, wf::_, wf::range(0, 48 / groups)),
                                         {.padding = 1, .groups = groups, .algorithm = algorithm}));
    };
    for (const ConvAlgorithm algorithm :
         {ConvAlgorithm::automatic, ConvAlgorithm::direct, ConvAlgorithm::gemm, ConvAlgorithm::winograd})
        CHECK_ELEMENTS(on_threads(3, algorithm, 1), on_threads(1, algorithm, 1));
    CHECK_ELEMENTS(on_threads(3, ConvAlgorithm::automatic, 48), on_threads(1, ConvAlgorithm::automatic, 48));
}

BACKEND_TEST_CASE("conv2d takes empty batches and channels") {
    CHECK_ELEMENTS(nn::conv2d(conv_operand<B>({0, 5, 5, 3}), conv_operand<B>({2, 3, 3, 3})),
                   test::constant({0, 3, 3, 2}, 0));
    CHECK_ELEMENTS(nn::conv2d(conv_operand<B>({1, 3, 4, 0}), conv_operand<B>({2, 0, 3, 3})),
                   test::constant({1, 1, 2, 2}, 0));
}

TEST_CASE("a stride beyond the images costs a padded convolution no memory") {
    const wf::Tensor<float> x = wf::ones<float>({40, 3, 3, 64});
    const wf::Tensor<float> w = wf::ones<float>({2, 64, 3, 3});
    CHECK_ELEMENTS(nn::conv2d(x, w, {.stride = std::numeric_limits<std::int32_t>::max(), .padding = 1}),
                   test::constant({40, 1, 1, 2}, 2 * 2 * 64));
}

TEST_CASE("a stride beyond large images costs a depthwise convolution no work") {
    const wf::Tensor<float> x = wf::ones<float>({1, 256, 256, 64});
    const wf::Tensor<float> w = wf::ones<float>({64, 1, 3, 3});
    CHECK_ELEMENTS(nn::conv2d(x, w, {.stride = {1, std::numeric_limits<std::int32_t>::max()}, .groups = 64}),
                   test::constant({1, 254, 1, 64}, 9));
}

TEST_CASE("conv2d says what does not fit") {
    const wf::Tensor<float> x = blank({1, 5, 6, 4});
    const wf::Tensor<float> w = blank({2, 4, 3, 3});
    CHECK_ERROR(wf::ShapeError, "conv2d: the input needs 4 axes, but its shape is (5, 6, 4)",
                nn::conv2d(blank({5, 6, 4}), w));
    CHECK_ERROR(wf::ShapeError, "conv2d: the weights must be (out, in / groups, kh, kw), but their shape is (2,)",
                nn::conv2d(x, blank({2})));
    CHECK_ERROR(wf::ShapeError,
                "conv2d: the input (1, 5, 6, 4) has 5 channels in this layout, but the weights (2, 4, 3, 3) take 4",
                nn::conv2d(x, w, {.layout = nn::Layout::nchw}));
    CHECK_ERROR(wf::ShapeError, "conv2d: 4 groups do not divide the first axis of the weights (2, 4, 3, 3)",
                nn::conv2d(x, w, {.groups = 4}));
    CHECK_ERROR(wf::ShapeError,
                "conv2d: the bias must be a vector with one element for each of the 2 outputs, but its shape is (1,)",
                nn::conv2d(x, w, blank({1})));
    CHECK_ERROR(
        wf::ShapeError,
        "conv2d: a kernel that spans 7 does not fit an axis of 5 with padding 1 and 0, in the input (1, 5, 6, 4)",
        nn::conv2d(x, w, {.padding = {1, 1, 0, 0}, .dilation = 3}));
    CHECK_THROWS_AS(nn::conv2d(x, w, {.groups = 2}), wf::ShapeError);
    CHECK_THROWS_AS(nn::conv2d(x, blank({2, 4, 0, 3})), wf::ShapeError);
    CHECK_THROWS_AS(nn::conv2d(x, w, {.padding = std::numeric_limits<std::int32_t>::max()}), wf::ShapeError);
    CHECK_THROWS_AS(nn::conv2d(x, w, {.stride = 1 << 30, .padding = 1 << 30}), wf::ShapeError);
    CHECK_ERROR(wf::ValueError, "conv2d: the stride must be from 1 to 2^31 - 1, but is (1, 0)",
                nn::conv2d(x, w, {.stride = {1, 0}}));
    for (const nn::ConvOptions& options :
         std::vector<nn::ConvOptions>{{.padding = -1},
                                      {.padding = std::numeric_limits<std::int64_t>::max()},
                                      {.dilation = 0},
                                      {.groups = 0},
                                      {.winograd_tile = 3}}) {
        CHECK_THROWS_AS(nn::conv2d(x, w, options), wf::ValueError);
        CHECK_THROWS_AS(nn::Conv2d<float>(w, options), wf::ValueError);
    }
    CHECK_THROWS_AS(nn::Conv2d<float>(w, blank({3})), wf::ShapeError);
    CHECK_THROWS_AS(nn::Conv2d<float>(blank({})), wf::ShapeError);
}

// `Conv2d`: its own weights, its epilogue, and chains of layers.

#include "nn/conv_cases.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

using namespace test::convolutions;

namespace {

template <int Stages, class Layer, wf::Expression X>
auto residual_stages(const Layer& layer, const X& x) {
    if constexpr (Stages == 0)
        return x;
    else
        return residual_stages<Stages - 1>(layer, layer(x) + x);
}

} // namespace

BACKEND_TEST_CASE("no algorithm of conv2d keeps the weights that it has packed") {
    const wf::Tensor<float, B> x = wf::ones<float, B>({1, 3, 3, 8});
    for (const ConvMethod& method : general_methods()) {
        wf::Tensor<float, B> w = wf::ones<float, B>({2, 8, 3, 3});
        const auto function = nn::conv2d(x, w, {.algorithm = method.algorithm});
        CHECK(conv_error(function, test::constant({1, 1, 1, 2}, 72)) < 1e-3);
        w = 2;
        CHECK(conv_error(function, test::constant({1, 1, 1, 2}, 144)) < 1e-3);
    }
}

BACKEND_TEST_CASE("conv2d reads its weights anew, and Conv2d keeps its own") {
    const wf::Tensor<float, B> x = wf::ones<float, B>({1, 3, 3, 8});
    wf::Tensor<float, B> w = wf::ones<float, B>({2, 8, 3, 3});
    const nn::ConvOptions options{.algorithm = ConvAlgorithm::winograd};
    const auto function = nn::conv2d(x, w, options);
    std::optional<nn::Conv2d<float, B>> layer(std::in_place, w, options);
    const auto outlives_its_layer = (*layer)(x);
    CHECK(conv_error(function, test::constant({1, 1, 1, 2}, 72)) < 1e-3);
    w = 2;
    CHECK(conv_error(function, test::constant({1, 1, 1, 2}, 144)) < 1e-3);
    *layer = nn::Conv2d<float, B>(w, options);
    CHECK(conv_error((*layer)(x), test::constant({1, 1, 1, 2}, 144)) < 1e-3);
    layer.reset();
    CHECK(conv_error(outlives_its_layer, test::constant({1, 1, 1, 2}, 72)) < 1e-3);
}

TEST_CASE("one Conv2d serves inputs of any size and strides") {
    test::Random random(17);
    ConvCase conv = same_size_case({1, 1, 1, 48}, 40, {3, 3}, nn::Layout::nhwc);
    const Array bias = test::noise({40}, -9, 9);
    const nn::Conv2d<float> layer(test::tensor<float>(conv.w()), test::tensor<float>(bias), {.padding = 1});
    for (const std::int64_t side : {1, 30, 2, 7, 4, 13, 1}) {
        conv.input = {1, side, side, 48};
        const wf::View<const float> x = test::scattered<float, wf::Cpu>(random, conv.x());
        CHECK(conv_error(layer(x), test::convolution(conv.x(), conv.w(), bias, conv.sliding)) < 0.02);
    }
}

TEST_CASE("a widely dilated Conv2d leaves out the taps in its padding, on the images where that pays") {
    const std::vector<ConvCase> cases{
        {{2, 13, 17, 40}, {70, 40, 3, 3}, {{1, 1}, {9, 9}, {9, 9}, {9, 9}}},
        {{1, 30, 11, 64}, {6, 32, 3, 2}, {{2, 1}, {31, 8}, {31, 8}, {40, 0}, 2}},
        {{3, 1, 50, 520}, {17, 520, 1, 3}, {{1, 3}, {1, 30}, {0, 60}, {1, 0}}},
    };
    for (ConvCase conv : cases) {
        const Array bias = test::noise({conv.weights[0]}, -9, 9);
        const nn::Conv2d<float> layer(test::tensor<float>(conv.w()), test::tensor<float>(bias),
                                      conv.options(ConvAlgorithm::automatic));
        const Array expected = test::convolution(conv.x(), conv.w(), bias, conv.sliding);
        const wf::Tensor<float> x = test::tensor<float>(conv.x());
        const wf::Tensor<float> planes = transpose(x, {0, 3, 1, 2});
        for (const int count : {1, 3}) {
            const test::Threads threads(count);
            CAPTURE(conv.describe(), count);
            CHECK(test::contains(wf::explain(layer(x)), "without the padding"));
            CHECK_ELEMENTS(layer(x), expected);
            CHECK_ELEMENTS(abs(layer(x)), test::transform(expected, [](Real y) { return std::abs(y); }));
            // These are copied with their padding, and need the weights packed in other blocks.
            CHECK_ELEMENTS(layer(transpose(planes, {0, 2, 3, 1})), expected);
        }
    }
}

BACKEND_TEST_CASE("bias, skip and activation are the epilogue of a convolution, and repeating it costs nothing") {
    for (const nn::Layout layout : {nn::Layout::nhwc, nn::Layout::nchw}) {
        const ConvCase conv = same_size_case({2, 9, 10, 20}, 20, {3, 3}, layout);
        const Array bias = test::noise({20}, -9, 9);
        const Array sums = conv.arranged(test::convolution(conv.x(), conv.w(), bias, conv.sliding));
        const Array input = conv.arranged(conv.x());
        const Array expected =
            test::transform(sums, input, [](Real sum, Real skip) { return std::max<Real>(sum + skip, 0); });
        for (const ConvAlgorithm algorithm : {ConvAlgorithm::gemm, ConvAlgorithm::winograd}) {
            const nn::Conv2d<float, B> layer(test::tensor<float>(conv.w()), test::tensor<float>(bias),
                                             conv.options(algorithm));
            wf::Tensor<float, B> x = test::tensor<float, B>(input);
            const auto block = wf::maximum(layer(x) + x, 0);
            CHECK(wf::explain(block).starts_with("1 pass "));
            wf::Tensor<float, B> result = block;
            const wf::Stats cost = test::cost_of([&] { result = block; });
            CHECK(cost.allocations == 0);
            CHECK(cost.programs_built == 0);
            CHECK(conv_error(result, expected) < 0.01);
            x = block;
            CHECK(conv_error(x, expected) < 0.01);
        }
    }
}

BACKEND_TEST_CASE("50 convolutions that each use their input twice take linear time") {
    const nn::Conv2d<float, B> identity(test::tensor<float>(Array({2, 2, 1, 1}, {1, 0, 0, 1})));
    const auto chain = residual_stages<50>(identity, wf::ones<float, B>({1, 3, 3, 2}));
    CHECK(std::stoi(wf::explain(chain)) <= 150);
    CHECK_ELEMENTS(chain, test::constant({1, 3, 3, 2}, 0x1p50L));
}

#include "nn/conv_cases.hpp"
#include "nn/layers.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

using namespace test::convolutions;

BACKEND_TEST_CASE("Winograd equals the direct convolution on the Arm Compute Library's shapes") {
    struct Shapes {
        Dims input;
        std::int64_t outputs;
        std::int64_t tile = 0;
    };
    for (const Shapes& shapes : {Shapes{{1, 2, 31, 17}, 19}, Shapes{{1, 8, 16, 16}, 16}, Shapes{{5, 6, 14, 14}, 512},
                                 Shapes{{4, 5, 23, 17}, 13}, Shapes{{3, 4, 64, 64}, 7, 4}}) {
        const wf::Tensor<float, B> x = conv_operand<B>(shapes.input, 0);
        const wf::Tensor<float, B> w = conv_operand<B>({shapes.outputs, shapes.input[1], 3, 3}, 1);
        nn::ConvOptions options{.padding = 1, .layout = nn::Layout::nchw, .algorithm = ConvAlgorithm::direct};
        const Array direct = test::elements(nn::conv2d(x, w, options));
        options.algorithm = ConvAlgorithm::winograd;
        options.winograd_tile = shapes.tile;
        CHECK(conv_error(nn::conv2d(x, w, options), direct) < 1e-4);
    }
}

BACKEND_TEST_CASE("Winograd keeps NaN, infinities and huge values to the windows that hold them") {
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    test::Random random(19);
    const auto check = [&](const ConvCase& conv, const Array& x, const Array& w) {
        const Array expected = conv.arranged(test::convolution(x, w, test::constant({w.shape[0]}, 0), conv.sliding));
        const auto images = test::scattered<float, B>(random, conv.arranged(x));
        const auto weights = test::scattered<float, B>(random, w);
        for (const auto& [algorithm, tile] : winograd_methods()) {
            CAPTURE(conv.describe(), tile);
            CHECK(test::layers::distance(nn::conv2d(images, weights, conv.options(algorithm, tile)), expected, 1e-3) ==
                  test::no_difference);
        }
    };
    for (const ConvCase& conv : {same_size_case({2, 7, 10, 35}, 67, {3, 3}, nn::Layout::nhwc),
                                 same_size_case({1, 3, 11, 3}, 5, {1, 5}, nn::Layout::nchw)}) {
        const Array faint = test::transform(conv.w(), [](Real weight) { return weight / 64; });
        for (const Real odd : {std::numeric_limits<Real>::quiet_NaN(), infinity, 0x1p127L, -0x1p70L}) {
            CAPTURE(odd);
            Array x = conv.x();
            x.values[x.values.size() / 3] = x.values.back() = odd;
            check(conv, x, faint);
        }
        // The middle tap of the last filter never meets the padding.
        Array w = faint;
        w.values[w.values.size() - static_cast<std::size_t>(w.shape[2] * w.shape[3] + 1) / 2] = infinity;
        check(conv, conv.x(), w);
    }

    Array ones = test::constant({1, 16, 16, 16}, 1);
    ones.values[(7 * 16 + 7) * 16] = infinity;
    const nn::Conv2d<float, B> layer(test::tensor<float>(test::constant({16, 16, 3, 3}, 1)), {.padding = 1});
    const Array result = test::elements(layer(test::tensor<float, B>(ones)));
    CHECK(std::ranges::count(result.values, infinity) == 9 * 16);
    CHECK(std::ranges::none_of(result.values, [](Real value) { return std::isnan(value); }));
}

BACKEND_TEST_CASE("Winograd in half does not overflow") {
    const nn::Conv2d<wf::half, B> conv(test::tensor<wf::half>(test::constant({2, 8, 3, 3}, 1.0L / 64)),
                                       {.algorithm = ConvAlgorithm::winograd, .winograd_tile = 4});
    const wf::Tensor<wf::half, B> result = conv(test::tensor<wf::half, B>(test::constant({1, 10, 10, 8}, 2000)));
    CHECK_ELEMENTS(result, test::constant({1, 8, 8, 2}, 2250));
}

BACKEND_TEST_CASE("Winograd says why it refuses a convolution, and automatic takes another algorithm") {
    struct Refusal {
        Dims kernel;
        std::int64_t stride;
        std::int64_t dilation;
        std::int64_t groups;
        std::string need;
    };
    test::Random random(18);
    for (const auto& [kernel, stride, dilation, groups, need] :
         {Refusal{{3, 3}, 2, 1, 1, "a stride of 1"}, Refusal{{3, 3}, 1, 2, 1, "a dilation of 1"},
          Refusal{{3, 3}, 1, 1, 2, "one group"}, Refusal{{4, 4}, 1, 1, 1, "a kernel whose sides are 1, 3, 5 or 7"},
          Refusal{{9, 1}, 1, 1, 1, "a kernel whose sides are 1, 3, 5 or 7"},
          Refusal{{1, 1}, 1, 1, 1, "a kernel larger than 1 x 1"}}) {
        const ConvCase conv{{1, 16, 16, 32},
                            {32, 32 / groups, kernel[0], kernel[1]},
                            {{stride, stride}, {dilation, dilation}, {0, 0}, {0, 0}, groups}};
        const wf::Tensor<float, B> x = test::tensor<float, B>(conv.x());
        const wf::Tensor<float, B> w = test::tensor<float, B>(conv.w());
        const nn::ConvOptions winograd = conv.options(ConvAlgorithm::winograd);
        const std::string reason = ": winograd needs " + need + ", but the kernel is " + std::to_string(kernel[0]) +
                                   " x " + std::to_string(kernel[1]) + " with stride " +
                                   test::to_text({stride, stride}) + ", dilation " +
                                   test::to_text({dilation, dilation}) + " and groups " + std::to_string(groups);
        CHECK_ERROR(wf::ValueError, "conv2d" + reason, nn::conv2d(x, w, winograd));
        CHECK_ERROR(wf::ValueError, "Conv2d" + reason, (nn::Conv2d<float, B>(w, winograd)));
        CHECK_FALSE(
            test::contains(wf::explain(nn::conv2d(x, w, conv.options(ConvAlgorithm::automatic, 4))), "Winograd"));
        check_conv_case<B>(random, conv, {{ConvAlgorithm::automatic, 4}});
    }
}

TEST_CASE("Winograd refuses a quantised type") {
    CHECK_ERROR(wf::ValueError,
                "conv2d: winograd needs float, half or bfloat16 elements, not integer or quantised ones",
                nn::conv2d(wf::zeros<std::uint8_t>({1, 5, 6, 4}), wf::zeros<std::int8_t>({2, 4, 3, 3}),
                           {.algorithm = ConvAlgorithm::winograd}));
}

TEST_CASE("the CPU takes Winograd where it pays, and the tile that is asked for") {
    const auto method = [](std::int64_t channels, std::int64_t taps, const nn::ConvOptions& options) {
        return wf::explain(nn::conv2d(blank({1, 56, 56, channels}), blank({64, channels, taps, taps}), options));
    };
    CHECK(test::contains(method(64, 3, {.padding = 1}), "Winograd F(4x4, 3x3)"));
    CHECK(test::contains(method(64, 3, {.padding = 1, .winograd_tile = 2}), "Winograd F(2x2, 3x3)"));
    CHECK(test::contains(method(64, 5, {}), "Winograd F(2x2, 5x5)"));
    CHECK(test::contains(method(64, 7, {}), "direct"));
    CHECK(test::contains(method(64, 7, {.algorithm = ConvAlgorithm::winograd, .winograd_tile = 4}),
                         "Winograd F(2x2, 7x7)"));
    CHECK(test::contains(method(64, 3, {.algorithm = ConvAlgorithm::gemm}), "implicit GEMM"));
    CHECK_FALSE(test::contains(method(1, 3, {}), "Winograd"));
}

TEST_CASE("Winograd gives the same bits whether threads share out its tiles or its places") {
    const Array weights = test::transform(test::noise({136, 200, 3, 3}, -999, 999), [](Real w) { return w / 997; });
    Array images = test::transform(test::noise({2, 9, 10, 200}, -999, 999), [](Real x) { return x / 991; });
    images.values[1234] = 1e30L; // its tiles are computed directly
    const nn::Conv2d<float> layer(test::tensor<float>(weights),
                                  {.padding = 1, .algorithm = ConvAlgorithm::winograd, .winograd_tile = 4});
    const wf::Tensor<float> x = test::tensor<float>(images);
    const test::Threads one(1);
    const Array alone = test::elements(layer(x));
    const test::Threads many(24);
    CHECK(test::contains(wf::explain(layer(x)), "in three steps"));
    CHECK_ELEMENTS(layer(x), alone);
}

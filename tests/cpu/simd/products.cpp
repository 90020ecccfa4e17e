// Products, and the integer arithmetic around them. The build compiles this once for each instruction set, and all
// must give the same bytes.

#include "support/products.hpp"
#include "support/quantized.hpp"
#include "support/tensors.hpp"

#include <weft/nn.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

using test::Array;

namespace {

/// The integer reference's layer. It takes one weight scale, which spares the file the `int32` product.
Array run_layer(const test::IntegerLayer& layer, const Array& x, const Array& weights, const Array& bias) {
    const wf::nn::QuantizedConv2d<> conv(
        test::tensor<std::int8_t>(weights), {layer.scales[0], layer.zero_points[0]}, test::tensor<std::int32_t>(bias),
        {{layer.input_scale, layer.input_zero_point}, {layer.output_scale, layer.output_zero_point}},
        {.padding = layer.padding, .groups = x.shape[3] / weights.shape[1]});
    return test::elements(conv(test::tensor<std::uint8_t>(x)));
}

void check_layer(test::IntegerLayer layer, const Array& x, const Array& weights) {
    std::fill(layer.scales.begin(), layer.scales.end(), layer.scales[0]);
    const Array bias = test::noise({weights.shape[0]}, -9000, 9000);
    CHECK_ELEMENTS(run_layer(layer, x, weights, bias), layer(x, weights, bias));
}

} // namespace

TEST_CASE("products of matrices") {
    for (const test::Dims& sizes :
         {test::Dims{1, 300, 5}, {3, 9, 70}, {29, 131, 83}, {20, 132, 150}, {7, 2052, 120}, {40, 7, 1}}) {
        const Array a = test::noise({sizes[0], sizes[1]}, 0, 255);
        const Array b = test::noise({sizes[1], sizes[2]}, -128, 127, 2);
        CHECK_ELEMENTS(matmul(test::tensor<float>(a), test::tensor<float>(b)), test::offset_product(a, b));
        for (const std::int32_t zero_point : {0, 100})
            CHECK_ELEMENTS(matmul_integer(test::tensor<std::uint8_t>(a), test::tensor<std::int8_t>(b), {1, zero_point},
                                          {1, -zero_point}),
                           test::offset_product(a, b, -zero_point, zero_point));
    }
}

TEST_CASE("floats times narrow weights, by every route") {
    const Array weights = test::noise({531, 83}, -128, 127, 2);
    const wf::Tensor<wf::half> halves = test::tensor<wf::half>(weights);
    const wf::Tensor<std::int8_t> turned = test::tensor<std::int8_t>(test::permuted(weights, {1, 0}));
    const wf::nn::Linear<wf::half> layer(transpose(halves));
    for (const std::int64_t rows : {1, 3, 19}) {
        const Array x = test::noise({rows, 531}, -9, 9);
        const Array expected = test::matrix_product(x, weights);
        CHECK_ELEMENTS(matmul(test::tensor<float>(x), halves), expected);
        CHECK_ELEMENTS(matmul(test::tensor<float>(x), transpose(turned)), expected);
        CHECK_ELEMENTS(layer(test::tensor<float>(x)), expected);
    }
    CHECK(wf::explain(matmul(wf::Tensor<float>(wf::ones<float>({1, 531})), halves)).starts_with("1 pass "));
}

TEST_CASE("attention over several blocks of keys") {
    const Array k = test::sixteenths({530, 16}, 1);
    const Array v = test::sixteenths({2, 530, 16}, 2);
    for (const std::int64_t queries : {2, 15}) {
        // The last block has the largest scores, and the first query sees none of it.
        const Array q = test::sixteenths({2, queries, 16}, 3);
        const Array bias = test::generate({530}, [](const test::Dims& at) { return at[0] / 64; });
        const Array causal = test::generate({queries, 530}, [&](const test::Dims& at) {
            return at[1] <= at[0] + 511 ? bias.at(at) : -std::numeric_limits<test::Real>::infinity();
        });
        const wf::Tensor<float> result =
            wf::nn::attention(test::tensor<float>(q), test::tensor<float>(k), test::tensor<float>(v),
                              test::tensor<float>(bias), {.is_causal = true, .query_offset = 511});
        CHECK(test::greatest_error(test::elements(result), test::attention(q, k, v, causal, 0.25)) < 1e-6);
    }
}

TEST_CASE("convolutions of bytes") {
    for (const test::ExtremeLayer& extreme : test::extreme_layers())
        check_layer(extreme.layer, extreme.x, extreme.weights);
    for (const std::int64_t depth : {18, 3, 1}) {
        test::IntegerLayer layer = test::spread_layer(18, depth == 3 ? 0 : -5);
        layer.output_scale = 0.05F;
        check_layer(layer, test::noise({1, 5, 6, 18}, 0, 255), test::noise({18, depth, 3, 3}, -128, 127, 2));
    }
    // A depthwise weight less its zero point takes one, two or three signed bytes.
    for (const std::int32_t zero_point : {0, 127, -128}) {
        test::IntegerLayer layer = test::spread_layer(24, zero_point);
        layer.output_scale = 0.1F;
        layer.padding = 2;
        check_layer(layer, test::noise({2, 4, 11, 24}, 0, 255), test::noise({24, 1, 5, 5}, -128, 127, 2));
    }
}

TEST_CASE("the output stage, with a factor in each lane") {
    const wf::AxisQuantization from{.scales = {0x1p-40F, 0x1.fffffep-32F, 3.1e-6F, 0.0123F, 0.25F, 0.7F, 2.75F},
                                    .axis = 1};
    const Array sums = test::hard_sums();
    const Array grid = test::generate({sums.shape[0], 7}, [&](const test::Dims& at) { return sums.at({at[0]}); });
    CHECK_ELEMENTS(wf::requantize<std::int8_t>(test::tensor<std::int32_t>(grid), from, {.zero_point = 3}),
                   test::generate(grid.shape, [&](const test::Dims& at) {
                       return test::FixedStage{from.scales[static_cast<std::size_t>(at[1])], 3, -128, 127}(grid.at(at));
                   }));
}

TEST_CASE("quantize, at ties and beyond the range") {
    const wf::Tensor<float> x{NAN, INFINITY, -3e9F, 0.49999997F, 0.5F, 1.5F, -2.5F, 300};
    CHECK_ELEMENTS(wf::quantize<std::uint8_t>(x, {1, 9}), test::list({9, 255, 0, 9, 9, 11, 7, 255}));
    CHECK_ELEMENTS(wf::quantize<std::uint8_t>(x, {1, 9, wf::Rounding::half_away}),
                   test::list({9, 255, 0, 9, 10, 11, 6, 255}));
}

// Products, and the integer arithmetic around them. The build compiles this once for each instruction set, and all
// must give the same bytes.

#include "support/quantized.hpp"
#include "support/tensors.hpp"

#include <weft/nn.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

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

TEST_CASE("convolutions of bytes") {
    for (const test::ExtremeLayer& extreme : test::extreme_layers())
        check_layer(extreme.layer, extreme.x, extreme.weights);
    for (const std::int64_t depth : {18, 3, 1}) {
        test::IntegerLayer layer = test::spread_layer(18, depth == 3 ? 0 : -5);
        layer.output_scale = 0.05F;
        check_layer(layer, test::noise({1, 5, 6, 18}, 0, 255), test::noise({18, depth, 3, 3}, -128, 127, 2));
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

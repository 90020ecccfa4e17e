#include "docs/manual.hpp"

TEST_CASE("Quantisation: elementwise") {
    const wf::Tensor<float> x = {-1, 3};
    const wf::Tensor<std::uint8_t> b = {1, 4};
    const wf::Quantization qb{.scale = 0.5f};
#include "quantization/intro.inc"
    CHECK_ELEMENTS(a, test::list({124, 140}));
    CHECK_ELEMENTS(c, test::list({120, 134}));
}

TEST_CASE("Quantisation: integer products") {
    const wf::Tensor<std::uint8_t> a = {{130, 124}};
    const wf::Tensor<std::int8_t> b = {{5, -3}, {-3, 5}};
    const wf::Tensor<std::int32_t> bias = {4, 4};
    const wf::Quantization qa{.scale = 0.5f, .zero_point = 128};
    const wf::Quantization qb{.scale = 0.5f, .zero_point = -3};
    const wf::Quantization qc{.zero_point = 10};
#include "quantization/integer_products.inc"
    CHECK_ELEMENTS(same, {{1, 2}, {16, -32}});
    CHECK_ELEMENTS(c, {{1, 2}, {15, 10}});
}

TEST_CASE("Quantisation: layers") {
    const wf::Quantization qx;
    const wf::Quantization qy{.scale = 0.5f};
    const wf::Quantization weight_quantization;
    const wf::Tensor<std::int8_t> weights = test::filled<std::int8_t>({1, 1, 3, 3}, 1);
    const wf::Tensor<std::int32_t> bias = {-1};
    const wf::Tensor<float> float_weights = test::filled<float>({1, 1}, 2);
    const wf::Tensor<float> float_bias = {1};
    const wf::Tensor<std::uint8_t> x = test::filled<std::uint8_t>({1, 3, 3, 1}, 1);
#include "quantization/convolutions_and_fully_connected_layers.inc"
    CHECK_ELEMENTS(y, {{1, 3, 3, 1}, {6, 10, 6, 10, 12, 10, 6, 10, 6}});
    CHECK_ELEMENTS(linear(x), test::constant({1, 3, 3, 1}, 6));

    const wf::Tensor<std::uint8_t>& skip = x;
    const wf::Quantization qs{.zero_point = 5};
    const wf::Quantization qz;
#include "quantization/convolutions_and_fully_connected_layers_2.inc"
    CHECK_ELEMENTS(y, {{1, 3, 3, 1}, {0, 1, 0, 1, 2, 1, 0, 1, 0}});
}

TEST_CASE("Quantisation: an LSTM goes on from its states") {
#include "quantization/lstm.inc"
    CHECK(first.output.shape() == wf::Shape{20, 1, 16});
    CHECK_ELEMENTS(next.cell, test::elements(lstm(wf::zeros<std::int8_t>({40, 1, 8})).cell));
}

#include "docs/manual.hpp"

TEST_CASE("Layers") {
    const nn::Conv2d<float> conv(test::filled<float>({1, 1, 3, 3}, 1), {.padding = 1});
    const wf::Tensor<float> x = test::filled<float>({1, 3, 3, 1}, 1);
    const wf::Tensor<float> skip = test::filled<float>({1, 3, 3, 1}, -7);
    const wf::Tensor<float> weights = {{1}, {0}};
    const wf::Tensor<float> bias = {0, 1};
#include "layers/intro.inc"
    CHECK_ELEMENTS(y, test::constant({1, 2, 2, 1}, 2));
    CHECK(p(0, 0) == Approx(1 / (1 + std::exp(-1.0))));
}

TEST_CASE("Layers: recurrent") {
    const wf::Tensor<float> x = {{{1}}};
    const wf::Tensor<float> weight_ih = test::filled<float>({4, 1}, 1);
    const wf::Tensor<float>& weight_hh = weight_ih;
    const wf::Tensor<float> bias_ih = test::filled<float>({4}, 0);
    const wf::Tensor<float>& bias_hh = bias_ih;
    const wf::Tensor<float> w = test::filled<float>({1, 1}, 2);
    const wf::Tensor<float>& u = w;
#include "layers/recurrent_layers.inc"
    const double gate = 1 / (1 + std::exp(-1.0));
    CHECK(cell(0, 0) == Approx(gate * std::tanh(1.0)));
    CHECK(output(0, 0, 0) == Approx(gate * std::tanh(gate * std::tanh(1.0))));
    CHECK(last(0, 0) == Approx(std::tanh(2.0)));
}

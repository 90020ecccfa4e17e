#include "nn/layers.hpp"

#include <concepts>
#include <cstdint>

using test::Array;
using test::layers::Fixture;

BACKEND_TEST_CASE("activations match PyTorch, for NaN, infinities and large inputs too") {
    Fixture expected("activations");
    const wf::Tensor<float, B> x = test::tensor<float, B>(expected.next({32}));
    const auto in_lambda = wf::map([](auto value, auto alpha) { return nn::elu(value, alpha); }, x, 0.5);
    for (const Array& result :
         test::elements_of_each(nn::relu(x), nn::relu6(x), nn::hardtanh(x, -2, 3), nn::leaky_relu(x), in_lambda,
                                nn::softplus(x), nn::sigmoid(x), nn::silu(x), nn::silu(x, 1.702), nn::hardsigmoid(x),
                                nn::hardswish(x), nn::tanh(x, 2, 0.25), nn::gelu(x), nn::gelu_tanh(x)))
        CHECK_LAYER(result, expected.next({32}), 5e-7);
}

TEST_CASE("relu keeps integers, and half gives float") {
    static_assert(std::same_as<wf::value_type_t<decltype(nn::relu6(wf::Tensor<std::int8_t>()))>, std::int8_t>);
    static_assert(std::same_as<wf::value_type_t<decltype(nn::gelu(wf::Tensor<wf::half>()))>, float>);
    CHECK_ELEMENTS(nn::relu6(wf::Tensor<std::int8_t>{-128, 3, 127}), test::list({0, 3, 6}));
}

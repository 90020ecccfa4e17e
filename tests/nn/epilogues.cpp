// On the CPU the kernels of a product compute a bias, a residual and a ReLU themselves, where the columns fill their
// registers. That must give the bits of a plain loop, which adds in the order written.

#include "support/backends.hpp"
#include "support/products.hpp"

#include <weft/nn.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace {

/// `sums` is a lazy product whose elements are exactly `expected`.
void check_epilogues(const auto& sums, const test::Array& expected) {
    const wf::Tensor<float> product = test::tensor<float, wf::Cpu>(expected);
    const wf::Tensor<float> bias = wf::random::normal<float>({product.shape().back()}, {.seed = 1});
    wf::Tensor<float> skip = wf::random::normal<float>(product.shape(), {.seed = 2});
    skip.data()[0] = std::numeric_limits<float>::quiet_NaN();
    skip.data()[skip.size() - 1] = -std::numeric_limits<float>::infinity();
    const auto differences = [&](const wf::Tensor<float>& actual, float (*plain)(float, float, float)) {
        std::int64_t count = 0;
        for (std::int64_t i = 0; i < product.size(); ++i) {
            const float value = plain(product.data()[i], bias.data()[i % bias.size()], skip.data()[i]);
            count += actual.data()[i] == value || (std::isnan(actual.data()[i]) && std::isnan(value)) ? 0 : 1;
        }
        return count;
    };
    CAPTURE(product.shape());
    CHECK(differences(sums, [](float p, float, float) { return p; }) == 0);
    CHECK(differences(sums + sums, [](float p, float, float) { return p + p; }) == 0);
    CHECK(differences(sums + bias + skip, [](float p, float b, float s) { return p + b + s; }) == 0);
    CHECK(differences(skip + sums + bias, [](float p, float b, float s) { return s + p + b; }) == 0);
    CHECK(differences(skip + bias + sums, [](float p, float b, float s) { return s + b + p; }) == 0);
    CHECK(differences(wf::nn::relu(skip + sums), [](float p, float, float s) { return s + p < 0 ? 0 : s + p; }) == 0);
    wf::Tensor<float> in_place = skip;
    in_place = wf::nn::relu6(in_place + (sums + bias));
    CHECK(differences(in_place, [](float p, float b, float s) { return std::clamp(s + (p + b), 0.0F, 6.0F); }) == 0);
}

} // namespace

TEST_CASE("a matrix product ends with a clamped sum") {
    for (const test::Dims& size : {test::Dims{1, 9, 16}, {3, 5, 80}, {29, 1100, 64}, {53, 20, 528}, {23, 7, 530}}) {
        const test::Array a = test::sixteenths({size[0], size[1]}, 1);
        const test::Array b = test::sixteenths({size[1], size[2]}, 2);
        check_epilogues(wf::matmul(test::tensor<float, wf::Cpu>(a), test::tensor<float, wf::Cpu>(b)),
                        test::matrix_product(a, b));
    }
}

TEST_CASE("a convolution ends with a clamped sum") {
    const std::int64_t groups = GENERATE(1, 2, 32);
    const std::int64_t stride = GENERATE(1, 2);
    const std::int64_t taps = GENERATE(3, 5);
    const test::Array x = test::sixteenths({2, 21, 13, 32}, 1);
    const test::Array weights = test::sixteenths({32, 32 / groups, taps, taps}, 2);
    CAPTURE(groups, stride, taps);
    check_epilogues(
        wf::nn::conv2d(test::tensor<float, wf::Cpu>(x), test::tensor<float, wf::Cpu>(weights),
                       {.stride = stride, .padding = 1, .groups = groups, .algorithm = wf::nn::ConvAlgorithm::direct}),
        test::convolution(x, weights, test::noise({32}, 0, 0), {{stride, stride}, {1, 1}, {1, 1}, {1, 1}, groups}));
}

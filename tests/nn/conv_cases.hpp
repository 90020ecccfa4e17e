#pragma once

// What the tests of convolutions, `linear` and attention share: operands, cases and the results of
// data/make_convolution.py.

#include "support/backends.hpp"
#include "support/products.hpp"
#include "support/scattered.hpp"

#include <weft/io.hpp>
#include <weft/nn.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace nn = weft::nn;

namespace test::convolutions {

using nn::ConvAlgorithm;
using test::Array;
using test::Dims;
using test::Real;

template <class B, class T = float>
wf::Tensor<T, B> conv_operand(const Dims& shape, std::int64_t seed = 0) {
    return tensor<T, B>(sixteenths(shape, seed));
}

template <wf::Expression E>
Real conv_error(const E& actual, const Array& expected) {
    return greatest_error(elements(actual), expected);
}

inline JoinedResults conv_fixture(const std::string& name) {
    return JoinedResults(elements(wf::load_npy<float>(WEFT_TEST_DIR "/nn/data/convolution_" + name + ".npy")));
}

/// A convolution of whole numbers, whose sums are exact unless Winograd's algorithm computes them.
struct ConvCase {
    Dims input; ///< channels last
    Dims weights;
    Sliding sliding;
    nn::Layout layout = nn::Layout::nhwc;

    [[nodiscard]] Array x() const { return noise(input, -4, 4, 1); }
    [[nodiscard]] Array w() const { return noise(weights, -4, 4, 2); }

    [[nodiscard]] ConvCase in(nn::Layout other) const { return {input, weights, sliding, other}; }

    [[nodiscard]] Array arranged(const Array& batch) const {
        if (layout == nn::Layout::nhwc)
            return batch;
        return permuted(batch, input.size() == 4 ? Dims{0, 3, 1, 2} : Dims{0, 4, 1, 2, 3});
    }

    [[nodiscard]] nn::ConvOptions options(ConvAlgorithm algorithm, std::int64_t tile = 0) const {
        return {{sliding.stride[0], sliding.stride[1]},
                {sliding.before[0], sliding.before[1], sliding.after[0], sliding.after[1]},
                {sliding.dilation[0], sliding.dilation[1]},
                sliding.groups,
                layout,
                algorithm,
                tile};
    }

    [[nodiscard]] std::string describe() const {
        return to_text(input) + " by " + to_text(weights) + ", " + sliding.describe() +
               (layout == nn::Layout::nchw ? ", nchw" : ", nhwc");
    }
};

/// Stride 1, and as many outputs as inputs.
inline ConvCase same_size_case(const Dims& input, std::int64_t outputs, const Dims& kernel, nn::Layout layout) {
    const Dims padding{kernel[0] / 2, kernel[1] / 2};
    return {input, {outputs, input[3], kernel[0], kernel[1]}, {{1, 1}, {1, 1}, padding, padding}, layout};
}

struct ConvMethod {
    ConvAlgorithm algorithm;
    std::int64_t tile = 0;
};

template <class B, class T = float>
void check_conv_case(Random& random, const ConvCase& conv, const std::vector<ConvMethod>& methods) {
    const Array bias = noise({conv.weights[0]}, -9, 9);
    const Array expected = conv.arranged(convolution(conv.x(), conv.w(), bias, conv.sliding));
    const wf::View<const T, B> x = scattered<T, B>(random, conv.arranged(conv.x()));
    const wf::View<const T, B> w = scattered<T, B>(random, conv.w());
    for (const ConvMethod& method : methods) {
        CAPTURE(conv.describe(), x.strides(), w.strides(), method.algorithm, method.tile);
        const bool is_exact = method.algorithm == ConvAlgorithm::direct || method.algorithm == ConvAlgorithm::gemm;
        CHECK(conv_error(nn::conv2d(x, w, tensor<T, B>(bias), conv.options(method.algorithm, method.tile)), expected) <=
              (is_exact ? 0 : 1e-4L * std::max<Real>(16, greatest_magnitude(expected))));
    }
}

inline std::vector<ConvMethod> general_methods() {
    return {{ConvAlgorithm::automatic}, {ConvAlgorithm::direct}, {ConvAlgorithm::gemm}};
}

inline std::vector<ConvMethod> winograd_methods() {
    return {{ConvAlgorithm::winograd, 2}, {ConvAlgorithm::winograd, 4}};
}

/// For the tests of errors, where only shapes matter.
inline wf::Tensor<float> blank(const wf::Shape& shape) {
    return wf::zeros<float>(shape);
}

} // namespace test::convolutions

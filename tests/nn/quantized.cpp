#include "support/quantized.hpp"
#include "support/backends.hpp"

#include <weft/io.hpp>
#include <weft/nn.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

using test::Array;
using test::Real;

namespace nn = wf::nn;

namespace {

template <class T = std::uint8_t>
wf::Tensor<T> quantized_fixture(const std::string& name) {
    return wf::load_npy<T>(WEFT_TEST_DIR "/nn/data/quantized_" + name + ".npy");
}

template <class E, class F>
Real steps_between(const E& actual, const F& expected) {
    return test::largest_gap(test::elements(actual), test::elements(expected));
}

nn::LayerQuantization ends_of(const test::IntegerLayer& layer, const wf::ValueRange& clamp = {}) {
    return {{layer.input_scale, layer.input_zero_point}, {layer.output_scale, layer.output_zero_point}, clamp};
}

template <class T>
Real stored_in(Real steps, Real zero_point) {
    using Limits = std::numeric_limits<T>;
    return std::clamp<Real>(std::nearbyint(steps) + zero_point, Limits::min(), Limits::max()) + 0;
}

// The parameters in make_quantized.py.
constexpr wf::Quantization fixture_input{0.05F, 121};
constexpr wf::Quantization fixture_output{0.2F, 130};
constexpr wf::Quantization fixture_pooled{0.03F, 110};

} // namespace

BACKEND_TEST_CASE("matmul_integer adds offsets, or subtracts zero points") {
    const Array left = test::noise({5, 37}, 0, 255);
    const Array right = test::noise({37, 3}, -128, 127, 2);
    const wf::Tensor<std::uint8_t, B> a = test::tensor<std::uint8_t, B>(left);
    const wf::Tensor<std::int8_t, B> b = test::tensor<std::int8_t, B>(right);
    CHECK_ELEMENTS(wf::matmul_integer(a, b), test::offset_product(left, right));
    for (const std::int32_t offset : {-255, -1, 3, 1000})
        CHECK_ELEMENTS(wf::matmul_integer(a, b, {.a_offset = offset, .b_offset = 2 - offset}),
                       test::offset_product(left, right, offset, 2 - offset));
    CHECK_ELEMENTS(wf::matmul_integer(a, b, {.zero_point = 12}, {.zero_point = -7}),
                   test::offset_product(left, right, -12, 7));
    const Array centred = test::generate(
        right.shape, [&](const test::Dims& at) { return right.at(at) - 5 * static_cast<test::Real>(at[1]); });
    CHECK_ELEMENTS(wf::matmul_integer(a, b, {.zero_point = 12}, wf::AxisQuantization{{1}, {0, 5, 10}, 1}),
                   test::offset_product(left, centred, -12));
    CHECK_ERROR(wf::ValueError, "matmul_integer: the zero point 128 does not fit int8",
                wf::matmul_integer(a, b, {}, {.zero_point = 128}));
    CHECK_ERROR(wf::ShapeError, "matmul_integer: cannot multiply (5, 37) by (5, 37), since 37 columns meet 5 rows",
                wf::matmul_integer(a, a));
}

BACKEND_TEST_CASE("matmul_integer is exact at its greatest K, and for any offsets until it wraps") {
    const auto product = [](std::int64_t depth, Real a, Real b, const wf::MatmulOffsets& offsets) {
        return wf::item(wf::matmul_integer(test::tensor<std::uint8_t, B>(test::constant({1, depth}, a)),
                                           test::tensor<std::int8_t, B>(test::constant({depth, 1}, b)), offsets));
    };
    CHECK(product(33025, 255, -128, {0, -127}) == -255 * 255 * 33025);
    CHECK(product(33025, 0, 127, {-255, 128}) == -255 * 255 * 33025);
    CHECK(product(37, 0, 127, {-256, 129}) == -256 * 256 * 37);
    CHECK(product(1, 5, 1, {INT32_MIN, 0}) == INT32_MIN + 5);
    CHECK(product(1, 5, 1, {INT32_MAX, 0}) == INT32_MIN + 4);
}

BACKEND_TEST_CASE("QuantizedConv2d equals the integer reference") {
    const Array x = test::noise({2, 6, 7, 12}, 0, 255);
    const wf::Tensor<std::uint8_t, B> input = test::tensor<std::uint8_t, B>(x);
    const Array bias = test::noise({24}, -9000, 9000);
    for (const std::int64_t groups : {1, 3, 12}) {
        INFO(groups);
        const Array weights = test::noise({24, 12 / groups, 3, 3}, -128, 127, 2);
        test::IntegerLayer layer = test::spread_layer(24, groups == 3 ? -4 : 0);
        layer.stride = groups == 1 ? 2 : 1;
        layer.low = 99;
        layer.high = 199;
        const nn::QuantizedConv2d<std::uint8_t, B> conv(test::tensor<std::int8_t>(weights),
                                                        wf::AxisQuantization{layer.scales, layer.zero_points},
                                                        test::tensor<std::int32_t>(bias), ends_of(layer, {0, 30}),
                                                        {.stride = layer.stride, .padding = 1, .groups = groups});
        wf::Tensor<std::uint8_t, B> result = conv(input);
        const wf::Stats cost = test::cost_of([&] { result = conv(input); });
        CHECK_ELEMENTS(result, layer(x, weights, bias));
        CHECK(cost.allocations + cost.programs_built == 0);
        CHECK(conv(wf::empty<std::uint8_t, B>({0, 1, 1, 12})).shape() == wf::Shape{0, 1, 1, 24});
    }
}

BACKEND_TEST_CASE("quantised layers are exact at extreme values") {
    for (const test::ExtremeLayer& extreme : test::extreme_layers()) {
        const test::IntegerLayer& layer = extreme.layer;
        const nn::QuantizedConv2d<std::uint8_t, B> conv(test::tensor<std::int8_t>(extreme.weights),
                                                        wf::AxisQuantization{layer.scales, layer.zero_points},
                                                        ends_of(layer), {.padding = 1});
        CHECK_ELEMENTS(conv(test::tensor<std::uint8_t, B>(extreme.x)), extreme.result);

        const Array filters = test::constant({64, 1, 3, 3}, extreme.weights.values[0]);
        test::IntegerLayer apart = layer;
        apart.scales.assign(64, 60);
        apart.zero_points.assign(64, layer.zero_points[0]);
        const nn::QuantizedConv2d<std::uint8_t, B> depthwise(test::tensor<std::int8_t>(filters),
                                                             {60, layer.zero_points[0]}, ends_of(layer),
                                                             {.padding = 1, .groups = 64});
        CHECK_ELEMENTS(depthwise(test::tensor<std::uint8_t, B>(extreme.x)),
                       apart(extreme.x, filters, test::constant({64}, 0)));

        const Array row({1, 576}, extreme.x.values);
        const Array matrix({3, 576}, extreme.weights.values);
        const nn::QuantizedLinear<std::uint8_t, B> linear(
            test::tensor<std::int8_t>(matrix), wf::AxisQuantization{layer.scales, layer.zero_points}, ends_of(layer));
        CHECK_ELEMENTS(linear(test::tensor<std::uint8_t, B>(row)), layer(row, matrix, test::constant({3}, 0)));
    }
}

BACKEND_TEST_CASE("QuantizedLinear takes signed inputs, and zero points that differ") {
    const Array x = test::noise({7, 50}, -128, 127);
    const Array weights = test::noise({19, 50}, 0, 255, 2);
    const Array bias = test::noise({19}, -9000, 9000);
    test::IntegerLayer layer = test::spread_layer(19, 140);
    layer.input_zero_point = layer.output_zero_point = -9;
    layer.low = -128;
    layer.high = 127;
    layer.scales[2] = 40;
    for (const std::int32_t odd_one : {140, 120}) {
        layer.zero_points[5] = odd_one;
        const nn::QuantizedLinear<std::int8_t, B> linear(test::tensor<std::uint8_t>(weights),
                                                         wf::AxisQuantization{layer.scales, layer.zero_points},
                                                         test::tensor<std::int32_t>(bias), ends_of(layer));
        CHECK_ELEMENTS(linear(test::tensor<std::int8_t, B>(x)), layer(x, weights, bias));
    }
}

BACKEND_TEST_CASE("quantised layers are within 1 of ONNX Runtime") {
    const wf::Tensor<std::uint8_t, B> x = wf::to<B>(quantized_fixture("input"));
    const wf::Tensor<std::uint8_t> weights = quantized_fixture("weights");
    const wf::Tensor<std::int32_t> bias = quantized_fixture<std::int32_t>("bias");
    const nn::LayerQuantization ends{fixture_input, fixture_output};
    constexpr nn::Layout nchw = nn::Layout::nchw;
    wf::AxisQuantization channels{.zero_points = {125}};
    for (int output = 0; output < 8; ++output)
        channels.scales.push_back(static_cast<float>(output + 4) / 1024);

    const nn::QuantizedConv2d<std::uint8_t, B> dense(weights, channels, bias, ends, {.padding = 1, .layout = nchw});
    const nn::QuantizedConv2d<std::uint8_t, B> depthwise(slice(weights, wf::_, wf::range(0, 1)),
                                                         {.scale = 0.02F, .zero_point = 131}, bias, ends,
                                                         {.padding = 1, .groups = 8, .layout = nchw});
    const nn::QuantizedLinear<std::uint8_t, B> linear(reshape(weights, {8, 72}), {0.01F, 125}, ends);
    CHECK(steps_between(dense(x), slice(quantized_fixture("convolutions"), 0)) <= 1);
    CHECK(steps_between(depthwise(x), slice(quantized_fixture("convolutions"), 1)) <= 1);
    CHECK(steps_between(linear(reshape(x, {14, 72})), quantized_fixture("linear")) <= 1);

    for (const int excludes : {0, 1}) {
        const nn::PoolOptions options{
            .window = 3, .stride = 2, .padding = 1, .exclude_padding = excludes == 1, .layout = nchw};
        CHECK(steps_between(nn::quantized_avg_pool2d(x, fixture_input, fixture_pooled, options),
                            slice(quantized_fixture("averages"), excludes)) <= 1);
    }
    CHECK(steps_between(nn::quantized_global_avg_pool(x, fixture_input, fixture_pooled, {.layout = nchw}),
                        quantized_fixture("global")) <= 1);
    CHECK(steps_between(nn::quantized_softmax(x, fixture_input), quantized_fixture("softmax")) <= 1);
    CHECK(steps_between(nn::quantized_resize(x, {10, 5}, fixture_input, fixture_input, {.layout = nchw}),
                        quantized_fixture("resized")) <= 1);
}

BACKEND_TEST_CASE("quantised pooling, resizing and softmax round their ties by name") {
    const wf::Tensor<std::uint8_t, B> x = test::tensor<std::uint8_t, B>({{1, 1, 4, 1}, {8, 9, 14, 15}});
    const wf::Quantization even{0.1F, 11};
    const wf::Quantization away{0.1F, 11, wf::Rounding::half_away};
    const nn::PoolOptions pairs{.window = {1, 2}};
    CHECK_ELEMENTS(nn::quantized_avg_pool2d(x, even, even, pairs), Array({1, 1, 2, 1}, {9, 15}));
    CHECK_ELEMENTS(nn::quantized_avg_pool2d(x, even, away, pairs), Array({1, 1, 2, 1}, {8, 15}));
    CHECK_ELEMENTS(nn::quantized_global_avg_pool(x, even, away), Array({1, 1, 1, 1}, {12}));
    CHECK_ELEMENTS(nn::quantized_max_pool2d(x, even, {0.05F, 100}, pairs), Array({1, 1, 2, 1}, {96, 108}));
    CHECK_ELEMENTS(nn::quantized_l2_pool2d(x, even, {0.05F, 100}, pairs), Array({1, 1, 2, 1}, {107, 110}));
    CHECK_ELEMENTS(nn::quantized_resize(x, {1, 2}, even, away), Array({1, 1, 2, 1}, {8, 15}));
    const nn::QuantizedResizeOptions nearest{.interpolation = wf::image::Interpolation::nearest};
    CHECK_ELEMENTS(nn::quantized_resize(x, {1, 2}, even, even, nearest), Array({1, 1, 2, 1}, {9, 15}));
    CHECK_ELEMENTS(nn::quantized_resize(x, {1, 2}, even, {0.1F, 2}, nearest), Array({1, 1, 2, 1}, {0, 6}));
    const wf::Tensor<std::uint8_t, B> logits{{7, 7, 7, 7}, {255, 0, 0, 0}, {20, 20, 19, 0}};
    CHECK_ELEMENTS(nn::quantized_softmax(logits, {.scale = 0.5F}, -1, {.beta = 2}),
                   Array({3, 4}, {64, 64, 64, 64, 255, 0, 0, 0, 108, 108, 40, 0}));
}

BACKEND_TEST_CASE("quantised averages and resizing equal the rounded real results") {
    const wf::Quantization q{0.1F, 11};
    for (const Array& x : {test::noise({1, 4, 20, 9}, 0, 255), test::constant({1, 4, 20, 9}, 255)}) {
        const wf::Tensor<std::uint8_t, B> input = test::tensor<std::uint8_t, B>(x);
        const auto centred = [&](std::int64_t row, std::int64_t column, std::int64_t channel) {
            return x.at({0, row, std::clamp<std::int64_t>(column, 0, 19), channel}) - 11;
        };
        CHECK_ELEMENTS(nn::quantized_avg_pool2d(input, q, q, {.window = {2, 3}}),
                       test::generate({1, 2, 6, 9}, [&](const test::Dims& at) {
                           Real sum = 0;
                           for (std::int64_t tap = 0; tap < 6; ++tap)
                               sum += centred(2 * at[1] + tap / 3, 3 * at[2] + tap % 3, at[3]);
                           return stored_in<std::uint8_t>(sum / 6, 11);
                       }));
        CHECK_ELEMENTS(nn::quantized_resize(input, {4, 40}, q, q),
                       test::generate({1, 4, 40, 9}, [&](const test::Dims& at) {
                           const Real further = centred(at[1], at[2] / 2 + at[2] % 2 * 2 - 1, at[3]);
                           return stored_in<std::uint8_t>(0.75L * centred(at[1], at[2] / 2, at[3]) + further / 4, 11);
                       }));
    }
}

BACKEND_TEST_CASE("quantised softmax and its logarithm equal the rounded real results") {
    const Array x = test::noise({9, 70}, 0, 255);
    const wf::Tensor<std::uint8_t, B> input = test::tensor<std::uint8_t, B>(x);
    for (const float scale : {1e-30F, 0.02F, 0.3F, 3e38F}) {
        const Array logarithms = test::generate(x.shape, [&](const test::Dims& at) {
            Real total = 0;
            for (std::int64_t other = 0; other < 70; ++other)
                total += std::exp((x.at({at[0], other}) - x.at(at)) * scale);
            return -std::log(total);
        });
        CHECK_ELEMENTS(nn::quantized_softmax(input, {scale, 7}), test::transform(logarithms, [](Real real) {
                           return stored_in<std::uint8_t>(256 * std::exp(real), 0);
                       }));
        CHECK_ELEMENTS(nn::quantized_log_softmax(input, {scale, 7}),
                       test::transform(logarithms, [](Real real) { return stored_in<std::uint8_t>(16 * real, 255); }));
    }
}

BACKEND_TEST_CASE("quantised activations have ACL's fixed output scales") {
    const auto check = []<class T>(T lowest, Real sigmoid_steps, Real sigmoid_zero, Real tanh_steps, Real tanh_zero) {
        constexpr Real stride = sizeof(T) == 1 ? 1 : 257;
        const Array x = test::transform(test::iota({16, 16}), [&](Real i) { return i * stride + lowest; });
        const wf::Tensor<T, B> input = test::tensor<T, B>(x);
        const wf::Quantization q{sizeof(T) == 1 ? 0x1p-4F : 0x1p-12F, 20};
        const Array reals = test::transform(x, [&](Real stored) { return (stored - 20) * q.scale; });
        CHECK_ELEMENTS(nn::quantized_sigmoid(input, q), test::transform(reals, [&](Real real) {
                           return stored_in<T>(sigmoid_steps * static_cast<float>(1 / (1 + std::exp(-real))),
                                               sigmoid_zero);
                       }));
        CHECK_ELEMENTS(nn::quantized_tanh(input, q), test::transform(reals, [&](Real real) {
                           return stored_in<T>(tanh_steps * static_cast<float>(std::tanh(real)), tanh_zero);
                       }));
        CHECK_ELEMENTS(nn::quantized_activation(input, q, {0.25F, 3}, [](double real) { return std::abs(real); }),
                       test::transform(reals, [](Real real) { return stored_in<T>(4 * std::abs(real), 3); }));
    };
    check(std::uint8_t{0}, 256, 0, 128, 128);
    check(std::int8_t{-128}, 256, -128, 128, 0);
    check(std::int16_t{-32768}, 32768, 0, 32768, 0);
}

TEST_CASE("choose_quantization covers the samples and zero") {
    const auto check = [](const wf::Quantization& q, float scale, std::int32_t zero_point) {
        CHECK(q.scale == scale);
        CHECK(q.zero_point == zero_point);
    };
    const wf::Tensor<float> samples{{0, 2, -3}, {0, 0.5F, -2.5F}};
    check(nn::choose_quantization<std::uint8_t>(samples), 5.F / 255, 153);
    check(nn::choose_quantization<std::int8_t>(samples), 5.F / 255, 25);
    check(nn::choose_quantization<std::int16_t>(samples, {.symmetric = true}), 3.F / 32767, 0);
    check(nn::choose_quantization<std::uint8_t>({.min = 1, .max = 51}), 0.2F, 0);
    check(nn::choose_quantization<std::uint8_t>(wf::Tensor<float>()), 1, 0);
    const wf::AxisQuantization columns = nn::choose_quantization<std::int8_t>(samples, -1, {.symmetric = true});
    CHECK(columns.scales == std::vector<float>{1, 2.F / 127, 3.F / 127});
    CHECK(columns.zero_points == std::vector<std::int32_t>{0, 0, 0});
    CHECK_ERROR(wf::ValueError, "choose_quantization: the values must have a finite range, but it is from 1 to inf",
                nn::choose_quantization<std::uint8_t>(wf::Tensor<float>{1, INFINITY}));
}

TEST_CASE("a layer from floats follows them, even where a filter is faint or blank") {
    const wf::Tensor<float> weights{{1, -0.5F}, {1e-12F, 0}, {0, 0}};
    const wf::Tensor<float> bias{0.25F, 3, -1.125F};
    const nn::LayerQuantization ends{.input = {0.5F, 10}, .output = {0.125F, 128}};
    const wf::Tensor<std::uint8_t> x{{14, 8}};
    CHECK_ELEMENTS(nn::QuantizedLinear<>::from_float(weights, bias, ends)(x), Array({1, 3}, {150, 152, 119}));
    CHECK_ELEMENTS(nn::QuantizedConv2d<>::from_float(reshape(weights, {3, 2, 1, 1}), ends)(reshape(x, {1, 1, 1, 2})),
                   Array({1, 1, 1, 3}, {148, 128, 128}));
}

TEST_CASE("quantised layers check their parameters") {
    const wf::Tensor<std::int8_t> weights = wf::zeros<std::int8_t>({2, 2, 3, 3});
    CHECK(test::contains(test::message_of<wf::ValueError>([&] {
                             const nn::QuantizedConv2d<> conv(weights, {}, {},
                                                              {.algorithm = nn::ConvAlgorithm::winograd});
                         }),
                         "QuantizedConv2d: winograd needs float, half or bfloat16 elements, not integer or quantised"));
    CHECK_ERROR(wf::ShapeError, "QuantizedConv2d: the weights' scales must lie along axis 0, not axis 1",
                nn::QuantizedConv2d<>(weights, wf::AxisQuantization{.scales = {1, 1}, .axis = 1}, {}));
    CHECK_ERROR(wf::ValueError, "QuantizedConv2d: the zero point -1 does not fit uint8",
                nn::QuantizedConv2d<>(weights, {}, {.input = {.zero_point = -1}}));
    CHECK_ERROR(wf::ValueError, "QuantizedConv2d: a scale must be positive and finite, but is 0",
                nn::QuantizedConv2d<>(weights, {.scale = 0}, {}));
    CHECK_THROWS_AS(nn::QuantizedConv2d<>(weights, {}, wf::Tensor<std::int32_t>{1, 2, 3}, {}), wf::ShapeError);
    CHECK_THROWS_AS(nn::QuantizedLinear<>(weights, {}, {}), wf::ShapeError);
    CHECK_THROWS_AS(nn::QuantizedLinear<>::from_float(wf::Tensor<float>{{1, NAN}}, {}), wf::ValueError);
    const wf::Tensor<std::uint8_t> x = wf::empty<std::uint8_t>({1, 2, 2, 1});
    CHECK_THROWS_AS(nn::quantized_avg_pool2d(x, {}, {}, {.window = 3000, .padding = 1500}), wf::ValueError);
    CHECK_THROWS_AS(nn::quantized_softmax(x, {}, -1, {.beta = -1}), wf::ValueError);
    CHECK_ERROR(wf::ValueError, "quantized_tanh: the zero point 256 does not fit uint8",
                nn::quantized_tanh(x, {1, 256}));
    CHECK_THROWS_AS(nn::quantized_resize(x, {0, 1}, {}, {}), wf::ShapeError);
}

BACKEND_TEST_CASE("toward_zero leaves a flat quantised image as it is") {
    const wf::Quantization q{.scale = 0.1F, .zero_point = 3, .rounding = wf::Rounding::toward_zero};
    const auto flat = [](std::int64_t side) {
        return test::generate({1, side, side, 64}, [](const test::Dims& at) { return at[3] * 1021 + 3; });
    };
    const auto x = test::tensor<std::uint16_t, B>(flat(21));
    CHECK_ELEMENTS(nn::quantized_global_avg_pool(x, q, q), flat(1));
    CHECK_ELEMENTS(nn::quantized_l2_pool2d(x, q, q, {.window = 7, .root_mean_square = true}), flat(3));
    CHECK_ELEMENTS(nn::quantized_resize(x, {5, 5}, q, q), flat(5));
}

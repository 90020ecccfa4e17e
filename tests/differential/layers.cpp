// Pooling, norms and quantised layers.

#include "nn/layers.hpp"
#include "differential/family.hpp"
#include "support/pools.hpp"
#include "support/products.hpp"
#include "support/quantized.hpp"
#include "support/rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace test::layers {
namespace {

using std::int64_t;

template <class T, class B>
void check_pools(Trial& trial) {
    const int64_t deep = trial.one_in(3) ? 3 : 1;
    const auto triple = [&](int64_t low, int64_t high) {
        return wf::WindowSize3d{trial.between(low, low + deep - 1), trial.between(low, high), trial.between(low, high)};
    };
    nn::Pool3dOptions options{triple(1, 4),
                              triple(1, 3),
                              0,
                              trial.one_in(2),
                              trial.one_in(2),
                              both_layouts[trial.bits() % 2],
                              trial.one_in(3) ? triple(1, 2) : 1,
                              trial.one_in(2),
                              trial.one_in(4)};
    if (!trial.one_in(3)) {
        options.padding.before = triple(0, 3);
        options.padding.after = triple(0, 3);
    }
    // Some rows are cut into several pieces.
    const int64_t channels = trial.pick({1, 2, 3, 16, stays_small() ? 5 : 67});
    Dims shape{trial.between(1, 2), channels, 1, trial.between(1, 3),
               trial.is_large() || (trial.one_in(12) && !stays_small()) ? 2400 / channels : trial.between(1, 20)};
    const wf::Shape padding = options.padding.shape();
    for (std::size_t i = 0; i < 3; ++i) {
        const int64_t least =
            (options.window.shape()[i] - 1) * options.dilation.shape()[i] - padding[i] - padding[i + 3];
        shape[i + 2] += std::max<int64_t>(least, 0);
    }
    const Operand<T, B> x = trial.operand<T, B>(arranged(trial.noise(shape, -100, 100), options.layout));
    const Array planar = options.layout == nn::Layout::nchw ? x.values : permuted(x.values, {0, 4, 1, 2, 3});
    const PlainPools expected =
        plain_pools(planar, options, std::is_integral_v<T> ? -128 : -std::numeric_limits<Real>::infinity());
    const Tolerance close{2e-6L, 2e-6L};
    trial.check("max_pool3d", nn::max_pool3d(x.view, options), arranged(expected.maxima, options.layout));
    trial.check("avg_pool3d", nn::avg_pool3d(x.view, options), arranged(expected.means, options.layout), close);
    if constexpr (!std::is_integral_v<T>)
        trial.check("l2_pool3d", nn::l2_pool3d(x.view, options), arranged(expected.norms, options.layout), close);
}

Array plain_softmax(const Array& x, const Dims& axes) {
    const Array powers = transform(x, [](Real value) { return std::exp(value); });
    const Array totals = reduce_rows(powers, axes, true, sum_of);
    return generate(x.shape, [&](const Dims& at) { return powers.at(at) / totals.at(at); });
}

/// With mean 0 and variance 1 along the last axis.
Array standardized(const Array& x) {
    const Dims last{std::ssize(x.shape) - 1};
    const auto mean_of = [](const Row& row) { return sum_of(row) / static_cast<Real>(row.size()); };
    const Array means = reduce_rows(x, last, true, mean_of);
    const Array centred = generate(x.shape, [&](const Dims& at) { return x.at(at) - means.at(at); });
    const Array variances = reduce_rows(transform(centred, [](Real d) { return d * d; }), last, true, mean_of);
    return generate(x.shape, [&](const Dims& at) { return centred.at(at) / std::sqrt(variances.at(at) + 1e-5L); });
}

} // namespace

DIFFERENTIAL_TEST_CASE("pooling", 90, 3, 30) {
    const std::array types{check_pools<float, B>, check_pools<wf::half, B>, check_pools<std::int8_t, B>,
                           check_pools<float, B>};
    types[trial.turn(types.size())](trial);
}

DIFFERENTIAL_TEST_CASE("norms", 120, 3) {
    const auto quarters = [&](const Dims& shape) {
        return trial.operand<float, B>(transform(trial.noise(shape, -40, 40), [](Real value) { return value / 4; }));
    };
    const Tolerance close{1e-5L, 1e-5L};
    if (trial.turn(3) == 2) {
        const int64_t groups = trial.between(1, 4);
        const Dims shape{trial.between(1, 3), groups * trial.extent(1, 8), trial.between(1, trial.size(6, 60)),
                         trial.extent(1, trial.size(9, 60))};
        const nn::Layout layout = both_layouts[trial.bits() % 2];
        const Operand<float, B> x = quarters(arranged(constant(shape, 0), layout).shape);
        Array planar = layout == nn::Layout::nchw ? x.values : permuted(x.values, {0, 3, 1, 2});
        planar.shape = {shape[0] * groups, shape[1] / groups * shape[2] * shape[3]};
        trial.check("group_norm", nn::group_norm(x.view, groups, {.layout = layout}),
                    arranged({shape, standardized(planar).values}, layout), close);
        return;
    }
    const Operand<float, B> x = quarters(trial.shape(trial.size(trial.pick({300, 3000}), 100'000), 1));
    const Dims& shape = x.values.shape;
    if (trial.turn(3) == 0) {
        const Dims axes{trial.between(0, std::ssize(shape) - 1)};
        trial.note("axes " + to_text(axes));
        trial.check("softmax", nn::softmax(x.view, axes), plain_softmax(x.values, axes), {.relative = 1e-5L});
        return;
    }
    const Operand<float, B> gamma = trial.operand<float, B>({shape.back()}, -2, 2);
    const Operand<float, B> beta = trial.operand<float, B>({shape.back()}, -2, 2);
    const Array standard = standardized(x.values);
    trial.check(
        "layer_norm", nn::layer_norm(x.view, gamma.view, beta.view),
        generate(shape, [&](const Dims& at) { return standard.at(at) * gamma.values.at(at) + beta.values.at(at); }),
        close);
}

DIFFERENTIAL_TEST_CASE("quantised layers", 120, 3) {
    using std::int32_t;
    using std::int8_t;
    using std::uint8_t;
    const int64_t most = stays_small() ? 12 : trial.size(40, 100);
    const std::size_t turn = trial.turn(3);
    if (turn == 0) {
        const Dims extents{trial.extent(1, 2 * most), trial.extent(1, 8 * most), trial.extent(1, 2 * most)};
        const Operand<uint8_t, B> a = trial.operand<uint8_t, B>({extents[0], extents[1]}, 0, 255);
        const Operand<int8_t, B> b = trial.operand<int8_t, B>({extents[1], extents[2]}, -128, 127);
        const wf::MatmulOffsets offsets{trial.pick({0, -128, -255, 3}), trial.pick({0, 0, 128, -7})};
        trial.check("matmul_integer", wf::matmul_integer(a.view, b.view, offsets),
                    offset_product(a.values, b.values, offsets.a_offset, offsets.b_offset));
        return;
    }
    const int64_t groups = turn == 1 ? trial.pick({1, 1, 3, 17}) : 1;
    const int64_t depth = groups == 17 ? 1 : trial.extent(1, turn == 1 ? most / groups : 8 * most);
    const int64_t outputs = groups * (groups == 17 ? trial.between(1, 2) : trial.extent(1, most / groups));
    IntegerLayer layer = spread_layer(outputs, trial.pick({0, 0, -4}));
    layer.stride = turn == 1 ? trial.between(1, 3) : 1;
    layer.padding = trial.between(0, 2);
    const wf::AxisQuantization steps{layer.scales, layer.zero_points};
    const nn::LayerQuantization ends{{layer.input_scale, layer.input_zero_point},
                                     {layer.output_scale, layer.output_zero_point}};
    const Array bias = trial.noise({outputs}, -9000, 9000);
    if (turn == 1) {
        const Array weights = trial.noise({outputs, depth, trial.between(1, 3), trial.between(1, 3)}, -128, 127);
        const Operand<uint8_t, B> x = trial.operand<uint8_t, B>(
            {trial.between(1, 2), trial.between(3, 3 + most / 4), trial.between(3, 3 + most / 4), groups * depth}, 0,
            255);
        const nn::QuantizedConv2d<uint8_t, B> conv(
            tensor<int8_t>(weights), steps, tensor<int32_t>(bias), ends,
            {.stride = layer.stride, .padding = layer.padding, .groups = groups});
        trial.check("QuantizedConv2d", conv(x.view), layer(x.values, weights, bias));
    } else {
        const Array weights = trial.noise({outputs, depth}, -128, 127);
        const Operand<uint8_t, B> x = trial.operand<uint8_t, B>({trial.extent(1, most), depth}, 0, 255);
        const nn::QuantizedLinear<uint8_t, B> linear(tensor<int8_t>(weights), steps, tensor<int32_t>(bias), ends);
        trial.check("QuantizedLinear", linear(x.view), layer(x.values, weights, bias));
    }
}

} // namespace test::layers

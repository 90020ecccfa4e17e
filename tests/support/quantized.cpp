#include "support/quantized.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

namespace test {

Real FixedStage::operator()(Real sum) const {
    int exponent = 0;
    const std::int64_t multiplier = std::llround(std::ldexp(std::frexp(double{ratio}, &exponent), 31));
    const Real raised = std::clamp(std::ldexp(sum, std::max(exponent, 0)), -0x1p31L, 0x1p31L);
    const std::int64_t product = (static_cast<std::int64_t>(raised) * multiplier + (1 << 30)) >> 31;
    const std::int64_t rounded = std::llround(std::ldexp(static_cast<Real>(product), std::min(exponent, 0)));
    return static_cast<Real>(std::clamp(rounded + zero_point, low, high));
}

Array IntegerLayer::operator()(const Array& x, const Array& weights, const Array& bias) const {
    if (x.shape.size() == 2) {
        IntegerLayer unpadded = *this;
        unpadded.padding = 0;
        const Array result = unpadded({{x.shape[0], 1, 1, x.shape[1]}, x.values},
                                      {{weights.shape[0], weights.shape[1], 1, 1}, weights.values}, bias);
        return {{x.shape[0], weights.shape[0]}, result.values};
    }
    const Dims& w = weights.shape;
    const std::int64_t outputs_in_group = w[0] / (x.shape[3] / w[1]);
    const auto places = [&](std::size_t axis) { return (x.shape[axis] + 2 * padding - w[axis + 1]) / stride + 1; };
    return generate({x.shape[0], places(1), places(2), w[0]}, [&](const Dims& at) {
        const std::size_t output = static_cast<std::size_t>(at[3]);
        Real sum = bias.values[output];
        for (std::int64_t tap = 0; tap < w[1] * w[2] * w[3]; ++tap) {
            const std::int64_t channel = at[3] / outputs_in_group * w[1] + tap / (w[2] * w[3]);
            const std::int64_t row = at[1] * stride - padding + tap / w[3] % w[2];
            const std::int64_t column = at[2] * stride - padding + tap % w[3];
            if (row < 0 || row >= x.shape[1] || column < 0 || column >= x.shape[2])
                continue;
            const std::int64_t pixel = (at[0] * x.shape[1] + row) * x.shape[2] + column;
            sum += (x.values[static_cast<std::size_t>(pixel * x.shape[3] + channel)] - input_zero_point) *
                   (weights.values[static_cast<std::size_t>(at[3] * w[1] * w[2] * w[3] + tap)] - zero_points[output]);
        }
        return FixedStage{input_scale * scales[output] / output_scale, output_zero_point, low, high}(sum);
    });
}

IntegerLayer spread_layer(std::int64_t outputs, std::int32_t weight_zero_point) {
    IntegerLayer layer{.input_scale = 0.02F, .input_zero_point = 101, .output_scale = 0.3F, .output_zero_point = 99};
    for (std::int64_t output = 0; output < outputs; ++output) {
        layer.scales.push_back(0.004F * static_cast<float>(1 + output % 7));
        layer.zero_points.push_back(weight_zero_point);
    }
    return layer;
}

std::vector<ExtremeLayer> extreme_layers() {
    std::vector<ExtremeLayer> layers;
    for (const std::int32_t pixel : {0, 255}) {
        for (const std::int32_t weight : {-128, 127}) {
            for (const std::int32_t zero_point : {0, -1 - weight}) {
                const IntegerLayer layer{1, 255 - pixel, {1, 0.7F, 0.3F}, std::vector(3, zero_point), 3e5F, 128};
                const Array x = constant({1, 3, 3, 64}, pixel);
                const Array weights = constant({3, 64, 3, 3}, weight);
                layers.push_back({layer, x, weights, layer(x, weights, constant({3}, 0))});
            }
        }
    }
    return layers;
}

Array offset_product(const Array& a, const Array& b, Real a_offset, Real b_offset) {
    return generate({a.shape[0], b.shape[1]}, [&](const Dims& at) {
        Real sum = 0;
        for (std::int64_t k = 0; k < a.shape[1]; ++k)
            sum += (a.values[static_cast<std::size_t>(at[0] * a.shape[1] + k)] + a_offset) *
                   (b.values[static_cast<std::size_t>(k * b.shape[1] + at[1])] + b_offset);
        return sum;
    });
}

Array hard_sums() {
    std::vector<Real> sums{-0x1p31L, 0x1p31L - 1};
    for (int sum = -40; sum <= 40; ++sum)
        sums.push_back(sum);
    Random random(1);
    for (int bit = 4; bit < 31; ++bit) {
        const std::int64_t power = std::int64_t{1} << bit;
        for (const std::int64_t sum :
             {power - 2, power - 1, power, power + 1, power / 2 * 3, random.between(power, 2 * power - 1)}) {
            sums.push_back(static_cast<Real>(sum));
            sums.push_back(static_cast<Real>(-sum));
        }
    }
    return list(sums);
}

Real largest_gap(const Array& a, const Array& b) {
    if (a.shape != b.shape)
        return std::numeric_limits<Real>::infinity();
    Real gap = 0;
    for (std::size_t i = 0; i < a.values.size(); ++i)
        gap = std::max(gap, std::abs(a.values[i] - b.values[i]));
    return gap;
}

} // namespace test

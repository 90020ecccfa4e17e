#pragma once

#include "support/tensors.hpp"

#include <weft/nn.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace test {

struct PlainPools {
    Array maxima;
    Array means;
    Array norms;
};

/// The three pools of (N, C, D, H, W), by their definitions. `lowest` is the maximum of nothing.
inline PlainPools plain_pools(const Array& x, const wf::nn::Pool3dOptions& options, Real lowest) {
    const wf::Shape window = options.window.shape();
    const wf::Shape stride = options.stride.shape();
    const wf::Shape dilation = options.dilation.shape();
    const wf::Shape padding = options.padding.shape();
    Dims shape = x.shape;
    for (std::size_t i = 0; i < 3; ++i) {
        const double room =
            static_cast<double>(x.shape[i + 2] + padding[i] + padding[i + 3] - dilation[i] * (window[i] - 1) - 1) /
            static_cast<double>(stride[i]);
        const std::int64_t last = static_cast<std::int64_t>(options.ceil_mode ? std::ceil(room) : std::floor(room));
        const bool drops =
            options.ceil_mode && !options.keep_last_window && last * stride[i] >= x.shape[i + 2] + padding[i];
        shape[i + 2] = drops ? last : last + 1;
    }
    PlainPools pools{constant(shape, 0), constant(shape, 0), constant(shape, 0)};
    std::size_t next = 0;
    pools.maxima = generate(shape, [&](const Dims& at) {
        Real greatest = lowest;
        Real sum = 0;
        Real squares = 0;
        Real divisor = 0;
        Dims from = at;
        for (std::int64_t tap = 0; tap < window[0] * window[1] * window[2]; ++tap) {
            bool is_real = true;
            bool overhangs = false;
            std::int64_t rest = tap;
            for (std::size_t i = 0; i < 3; rest /= window[i++]) {
                from[i + 2] = at[i + 2] * stride[i] - padding[i] + rest % window[i] * dilation[i];
                is_real = is_real && from[i + 2] >= 0 && from[i + 2] < x.shape[i + 2];
                overhangs = overhangs || from[i + 2] >= x.shape[i + 2] + padding[i + 3];
            }
            const Real value = is_real ? x.at(from) : 0;
            greatest = is_real ? std::max(greatest, value) : greatest;
            sum += value;
            squares += value * value;
            divisor += (options.exclude_padding ? is_real : !overhangs) ? 1 : 0;
        }
        pools.means.values[next] = divisor == 0 ? 0 : sum / divisor;
        pools.norms.values[next++] = std::sqrt(options.root_mean_square && divisor != 0 ? squares / divisor : squares);
        return greatest;
    });
    return pools;
}

} // namespace test

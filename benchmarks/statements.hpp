#pragma once

// Expressions as a user would write them out, for any backend.

#include <weft/weft.hpp>

namespace wf = weft;

namespace bench {

auto gelu(const wf::Expression auto& x) {
    return 0.5F * x * (1 + tanh(0.79788456F * (x + 0.044715F * x * x * x)));
}

auto softmax(const wf::Expression auto& x) {
    const auto e = exp(x - max(x, -1, wf::keepdims));
    return e / sum(e, -1, wf::keepdims);
}

auto layer_norm(const wf::Expression auto& x, const wf::Expression auto& gain, const wf::Expression auto& bias) {
    return (x - mean(x, -1, wf::keepdims)) / sqrt(var(x, -1, wf::keepdims) + 1e-5F) * gain + bias;
}

} // namespace bench

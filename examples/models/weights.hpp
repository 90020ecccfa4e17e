#pragma once

// Where a model gets its parameters.

#include <weft/nn.hpp>
#include <weft/weft.hpp>

#include <cmath>
#include <cstdint>
#include <functional>
#include <string>

namespace wf = weft;
namespace nn = weft::nn;

namespace models {

/// Gives the parameter that PyTorch knows by this name, which must have this shape.
using Weights = std::function<wf::Tensor<float>(const std::string& name, const wf::Shape& shape)>;

/// Parameters that depend only on the seed and their names, of a size that keeps activations near 1.
inline Weights random_weights(std::uint64_t seed = 0) {
    return [seed](const std::string& name, const wf::Shape& shape) -> wf::Tensor<float> {
        std::uint64_t stream = 0;
        for (const char letter : name)
            stream = stream * 131 + static_cast<unsigned char>(letter);
        float fan_in = 1;
        for (std::size_t axis = 1; axis < shape.size(); ++axis)
            fan_in *= static_cast<float>(shape[axis]);
        const float bound = shape.size() > 1 ? std::sqrt(4 / fan_in) : 0.2F;
        const float centre = shape.size() == 1 && (name.ends_with("weight") || name.ends_with("var")) ? 1 : 0;
        return wf::random::uniform<float>(shape, centre - bound, centre + bound, {.seed = seed, .stream = stream});
    };
}

/// The convolution named `conv`, of shape (out, in, side, side), with the batch norm `norm` folded into it.
template <wf::Backend B>
nn::Conv2d<float, B> folded(const Weights& weights, const std::string& conv, const std::string& norm,
                            const wf::Shape& shape, std::int64_t stride = 1) {
    const auto vector = [&](const char* part) { return weights(norm + part, {shape[0]}); };
    const auto [kernel, bias] = nn::fold_batch_norm(weights(conv + ".weight", shape), vector(".running_mean"),
                                                    vector(".running_var"), vector(".weight"), vector(".bias"));
    return {kernel, bias, {.stride = stride, .padding = shape[2] / 2}};
}

/// The fully connected layer of this name.
template <wf::Backend B>
nn::Linear<float, B> linear(const Weights& weights, const std::string& name, std::int64_t out, std::int64_t in) {
    return {weights(name + ".weight", {out, in}), weights(name + ".bias", {out})};
}

} // namespace models

#pragma once

// ResNet-18 and ResNet-50, with the parameter names of timm and torchvision.

#include "weights.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace models {

inline constexpr nn::PoolOptions stem_pool{.window = 3, .stride = 2, .padding = 1};

/// The layers of a ResNet, on the host.
struct ResNetLayers {
    struct Block {
        std::vector<Convolution> path;
        std::optional<Convolution> shortcut;
    };

    ResNetLayers(const Weights& weights, int depth, std::int64_t classes = 1000)
        : stem(folded(weights, "conv1", "bn1", {64, 3, 7, 7}, 2)) {
        if (depth != 18 && depth != 50)
            throw std::invalid_argument("ResNet: the depth must be 18 or 50, but it is " + std::to_string(depth));
        const std::vector<int> counts = depth == 18 ? std::vector{2, 2, 2, 2} : std::vector{3, 4, 6, 3};
        std::int64_t in = 64;
        for (std::size_t stage = 0; stage < counts.size(); ++stage) {
            const std::int64_t width = 64 << stage;
            const std::int64_t out = depth == 18 ? width : 4 * width;
            for (int i = 0; i < counts[stage]; ++i, in = out) {
                const std::string name = "layer" + std::to_string(stage + 1) + "." + std::to_string(i) + ".";
                const std::int64_t stride = stage > 0 && i == 0 ? 2 : 1;
                const auto conv = [&](const char* number, const wf::Shape& shape, std::int64_t step = 1) {
                    return folded(weights, name + "conv" + number, name + "bn" + number, shape, step);
                };
                Block& block = blocks.emplace_back();
                if (depth == 18)
                    block.path = {conv("1", {out, in, 3, 3}, stride), conv("2", {out, out, 3, 3})};
                else
                    block.path = {conv("1", {width, in, 1, 1}), conv("2", {width, width, 3, 3}, stride),
                                  conv("3", {out, width, 1, 1})};
                if (in != out)
                    block.shortcut =
                        folded(weights, name + "downsample.0", name + "downsample.1", {out, in, 1, 1}, stride);
            }
        }
        head_weights = weights("fc.weight", {classes, in});
        head_bias = weights("fc.bias", {classes});
    }

    Convolution stem;
    std::vector<Block> blocks;
    wf::Tensor<float> head_weights;
    wf::Tensor<float> head_bias;
};

template <wf::Backend B>
class ResNet {
public:
    using Tensor = wf::Tensor<float, B>;

    ResNet(const Weights& weights, int depth) : ResNet(ResNetLayers(weights, depth)) {}

    explicit ResNet(const ResNetLayers& layers)
        : stem_(layers.stem.on<B>()), head_(layers.head_weights, layers.head_bias) {
        for (const ResNetLayers::Block& from : layers.blocks) {
            Block& block = blocks_.emplace_back();
            for (const Convolution& conv : from.path)
                block.path.push_back(conv.on<B>());
            if (const std::optional<Convolution>& shortcut = from.shortcut)
                block.shortcut = shortcut->on<B>();
        }
    }

    /// Takes normalised images (N, H, W, 3) to logits (N, classes). Each assignment is one pass: the bias, the
    /// residual and the activation are computed as the convolution finishes each tile.
    [[nodiscard]] Tensor operator()(const Tensor& images) const {
        Tensor x = nn::relu(stem_(images));
        x = Tensor(nn::max_pool2d(x, stem_pool));
        for (const Block& block : blocks_) {
            Tensor y = nn::relu(block.path.front()(x));
            if (block.path.size() == 3)
                y = Tensor(nn::relu(block.path[1](y)));
            if (block.shortcut)
                x = Tensor((*block.shortcut)(x));
            x = Tensor(nn::relu(block.path.back()(y) + x));
        }
        return head_(mean(x, {1, 2}));
    }

private:
    struct Block {
        std::vector<nn::Conv2d<float, B>> path;
        std::optional<nn::Conv2d<float, B>> shortcut;
    };

    nn::Conv2d<float, B> stem_;
    std::vector<Block> blocks_;
    nn::Linear<float, B> head_;
};

} // namespace models

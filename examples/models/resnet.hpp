#pragma once

// A model that is written by hand: ResNet-18 and ResNet-50, with the parameter names of timm and torchvision.

#include "weights.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace models {

template <wf::Backend B>
class ResNet {
public:
    using Tensor = wf::Tensor<float, B>;

    ResNet(const Weights& weights, int depth, std::int64_t classes = 1000)
        : stem_(folded<B>(weights, "conv1", "bn1", {64, 3, 7, 7}, 2)), blocks_(load_blocks(weights, depth)),
          head_(linear<B>(weights, "fc", classes, depth == 18 ? 512 : 2048)) {}

    /// Takes normalised images (N, H, W, 3) to logits (N, classes). Each assignment is one pass: the bias, the
    /// residual and the activation are computed as the convolution finishes each tile.
    [[nodiscard]] Tensor operator()(const Tensor& images) const {
        Tensor x = nn::relu(stem_(images));
        x = Tensor(nn::max_pool2d(x, {.window = 3, .stride = 2, .padding = 1}));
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

    static std::vector<Block> load_blocks(const Weights& weights, int depth) {
        if (depth != 18 && depth != 50)
            throw std::invalid_argument("ResNet: the depth must be 18 or 50, but it is " + std::to_string(depth));
        const std::vector<int> counts = depth == 18 ? std::vector{2, 2, 2, 2} : std::vector{3, 4, 6, 3};
        std::vector<Block> blocks;
        std::int64_t in = 64;
        for (std::size_t stage = 0; stage < counts.size(); ++stage) {
            const std::int64_t width = 64 << stage;
            const std::int64_t out = depth == 18 ? width : 4 * width;
            for (int i = 0; i < counts[stage]; ++i, in = out) {
                const std::string name = "layer" + std::to_string(stage + 1) + "." + std::to_string(i) + ".";
                const std::int64_t stride = stage > 0 && i == 0 ? 2 : 1;
                Block& block = blocks.emplace_back();
                const auto add = [&](const char* number, const wf::Shape& shape, std::int64_t step = 1) {
                    block.path.push_back(folded<B>(weights, name + "conv" + number, name + "bn" + number, shape, step));
                };
                if (depth == 18) {
                    add("1", {out, in, 3, 3}, stride);
                    add("2", {out, out, 3, 3});
                } else {
                    add("1", {width, in, 1, 1});
                    add("2", {width, width, 3, 3}, stride);
                    add("3", {out, width, 1, 1});
                }
                if (in != out)
                    block.shortcut =
                        folded<B>(weights, name + "downsample.0", name + "downsample.1", {out, in, 1, 1}, stride);
            }
        }
        return blocks;
    }

    nn::Conv2d<float, B> stem_;
    std::vector<Block> blocks_;
    nn::Linear<float, B> head_;
};

} // namespace models

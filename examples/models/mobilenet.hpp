#pragma once

// MobileNetV2, with the parameter names of timm's mobilenetv2_100.

#include "weights.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace models {

template <wf::Backend B>
class MobileNetV2 {
public:
    using Tensor = wf::Tensor<float, B>;

    explicit MobileNetV2(const Weights& weights)
        : stem_(folded(weights, "conv_stem", "bn1", {32, 3, 3, 3}, 2).on<B>()),
          last_(folded(weights, "conv_head", "bn2", {1280, 320, 1, 1}).on<B>()),
          head_(linear<B>(weights, "classifier", 1000, 1280)) {
        // The channels, the number of blocks and the first block's stride.
        constexpr std::array<std::array<std::int64_t, 3>, 7> stages{
            {{16, 1, 1}, {24, 2, 2}, {32, 3, 2}, {64, 4, 2}, {96, 3, 1}, {160, 3, 2}, {320, 1, 1}}};
        std::int64_t in = 32;
        for (std::size_t stage = 0; stage < stages.size(); ++stage) {
            const auto [out, count, stride] = stages[stage];
            for (int i = 0; i < count; ++i, in = out) {
                const std::string name = "blocks." + std::to_string(stage) + "." + std::to_string(i) + ".";
                int norms = 0;
                const auto conv = [&](const char* part, const wf::Shape& shape, std::int64_t step = 1,
                                      std::int64_t groups = 1) {
                    return folded(weights, name + part, name + "bn" + std::to_string(++norms), shape, step, groups)
                        .on<B>();
                };
                const std::int64_t wide = stage == 0 ? in : 6 * in;
                blocks_.push_back({stage == 0 ? std::nullopt : std::optional(conv("conv_pw", {wide, in, 1, 1})),
                                   conv("conv_dw", {wide, 1, 3, 3}, i == 0 ? stride : 1, wide),
                                   conv(stage == 0 ? "conv_pw" : "conv_pwl", {out, wide, 1, 1}), i > 0});
            }
        }
    }

    /// Takes normalised images (N, H, W, 3) to logits (N, 1000).
    [[nodiscard]] Tensor operator()(const Tensor& images) const {
        Tensor x = nn::relu6(stem_(images));
        for (const Block& block : blocks_) {
            Tensor y;
            if (block.expand)
                y = nn::relu6((*block.expand)(x));
            y = Tensor(nn::relu6(block.depthwise(block.expand ? y : x)));
            x = block.residual ? Tensor(block.project(y) + x) : Tensor(block.project(y));
        }
        x = Tensor(nn::relu6(last_(x)));
        return head_(mean(x, {1, 2}));
    }

private:
    struct Block {
        std::optional<nn::Conv2d<float, B>> expand;
        nn::Conv2d<float, B> depthwise;
        nn::Conv2d<float, B> project;
        bool residual;
    };

    nn::Conv2d<float, B> stem_;
    std::vector<Block> blocks_;
    nn::Conv2d<float, B> last_;
    nn::Linear<float, B> head_;
};

} // namespace models

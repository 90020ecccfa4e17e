#pragma once

// A ResNet in 8 bits: unsigned activations, and signed weights with a scale for each channel.

#include "resnet.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace models {

template <wf::Backend B>
class QuantizedResNet {
public:
    using Bytes = wf::Tensor<std::uint8_t, B>;

    /// Takes each scale from what the float layers make of `samples`, normalised images (N, H, W, 3). They run on the
    /// CPU whatever the backend, so that all backends get the same scales.
    QuantizedResNet(const ResNetLayers& layers, const wf::Tensor<float>& samples)
        : QuantizedResNet(layers, Samples(samples)) {}

    /// Takes normalised images (N, H, W, 3) to logits (N, classes).
    [[nodiscard]] wf::Tensor<float, B> operator()(const wf::Tensor<float, B>& images) const {
        Bytes x = wf::quantize<std::uint8_t>(images, input_);
        x = Bytes(stem_.conv(x));
        x = Bytes(nn::max_pool2d(x, stem_pool));
        wf::Quantization q = stem_.output;
        for (const Block& block : blocks_) {
            Bytes y = block.path.front().conv(x);
            if (block.path.size() == 3)
                y = Bytes(block.path[1].conv(y));
            if (block.shortcut) {
                x = Bytes(block.shortcut->conv(x));
                q = block.shortcut->output;
            }
            // The result's zero point is 0, so saturation is the ReLU.
            const Layer& last = block.path.back();
            x = Bytes(
                wf::quantize<std::uint8_t>(dequantize(last.conv(y), last.output) + dequantize(x, q), block.output));
            q = block.output;
        }
        x = Bytes(nn::quantized_global_avg_pool(x, q, head_.pooled, {.keepdims = false}));
        x = Bytes(head_.linear(x));
        return dequantize(x, head_.output);
    }

private:
    /// What the samples have become at some point of the network.
    struct Samples {
        explicit Samples(wf::Tensor<float> reals)
            : values(std::move(reals)), q(nn::choose_quantization<std::uint8_t>(values)) {}

        wf::Tensor<float> values;
        wf::Quantization q;
    };

    struct Layer {
        nn::QuantizedConv2d<std::uint8_t, B> conv;
        wf::Quantization output;
    };

    struct Block {
        std::vector<Layer> path;
        std::optional<Layer> shortcut;
        wf::Quantization output;
    };

    struct Head {
        wf::Quantization pooled;
        nn::QuantizedLinear<std::uint8_t, B> linear;
        wf::Quantization output;
    };

    QuantizedResNet(const ResNetLayers& layers, Samples x)
        : input_(x.q), stem_(calibrate(layers.stem, x, true)), blocks_(calibrate(layers.blocks, x)),
          head_(calibrate_head(layers, x)) {}

    /// Each of these also takes `x` through what it makes.
    static Layer calibrate(const Convolution& from, Samples& x, bool relu) {
        const wf::Tensor<float> sums = from.on<wf::Cpu>()(x.values);
        const wf::Quantization input = x.q;
        x = Samples(relu ? wf::Tensor<float>(nn::relu(sums)) : sums);
        return {nn::QuantizedConv2d<std::uint8_t, B>::from_float(
                    from.weights, from.bias, {input, x.q, relu ? wf::ValueRange{.min = 0} : wf::ValueRange{}},
                    from.options),
                x.q};
    }

    static std::vector<Block> calibrate(const std::vector<ResNetLayers::Block>& layers, Samples& x) {
        x.values = nn::max_pool2d(x.values, stem_pool);
        std::vector<Block> blocks;
        for (const ResNetLayers::Block& from : layers) {
            Block& block = blocks.emplace_back();
            Samples y = x;
            for (const Convolution& conv : from.path)
                block.path.push_back(calibrate(conv, y, &conv != &from.path.back()));
            if (const std::optional<Convolution>& shortcut = from.shortcut)
                block.shortcut = calibrate(*shortcut, x, false);
            x = Samples(nn::relu(y.values + x.values));
            block.output = x.q;
        }
        return blocks;
    }

    static Head calibrate_head(const ResNetLayers& layers, const Samples& x) {
        const Samples pooled(mean(x.values, {1, 2}));
        const Samples logits(nn::Linear<float>(layers.head_weights, layers.head_bias)(pooled.values));
        return {pooled.q,
                nn::QuantizedLinear<std::uint8_t, B>::from_float(layers.head_weights, layers.head_bias,
                                                                 {pooled.q, logits.q}),
                logits.q};
    }

    wf::Quantization input_;
    Layer stem_;
    std::vector<Block> blocks_;
    Head head_;
};

} // namespace models

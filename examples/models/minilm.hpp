#pragma once

// The sentence encoder all-MiniLM-L6-v2: a BERT, the mean over its tokens, and a normalisation.

#include "weights.hpp"

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace models {

struct MiniLmSizes {
    std::int64_t vocabulary = 30522;
    std::int64_t positions = 512;
    std::int64_t layers = 6;
    std::int64_t width = 384;
    std::int64_t heads = 12;
    std::int64_t inner = 1536;
    float epsilon = 1e-12F;
};

template <wf::Backend B>
class MiniLm {
public:
    using Tensor = wf::Tensor<float, B>;

    explicit MiniLm(const Weights& weights, const MiniLmSizes& sizes = {}) : sizes_(sizes) {
        const std::int64_t width = sizes.width;
        if (sizes.heads < 1 || width % sizes.heads != 0)
            throw std::invalid_argument("MiniLm: the width must be a multiple of the number of heads");
        const auto norm = [&](const std::string& name) {
            return Norm{wf::to<B>(weights(name + ".LayerNorm.weight", {width})),
                        wf::to<B>(weights(name + ".LayerNorm.bias", {width}))};
        };
        words_ = wf::to<B>(weights("embeddings.word_embeddings.weight", {sizes.vocabulary, width}));
        // Every token is of the first type.
        positions_ = wf::to<B>(weights("embeddings.position_embeddings.weight", {sizes.positions, width}) +
                               slice(weights("embeddings.token_type_embeddings.weight", {2, width}), 0));
        embedded_ = norm("embeddings");
        for (std::int64_t i = 0; i < sizes.layers; ++i) {
            const std::string name = "encoder.layer." + std::to_string(i) + ".";
            layers_.push_back({linear<B>(weights, name + "attention.self.query", width, width),
                               linear<B>(weights, name + "attention.self.key", width, width),
                               linear<B>(weights, name + "attention.self.value", width, width),
                               linear<B>(weights, name + "attention.output.dense", width, width),
                               linear<B>(weights, name + "intermediate.dense", sizes.inner, width),
                               linear<B>(weights, name + "output.dense", width, sizes.inner),
                               norm(name + "attention.output"), norm(name + "output")});
        }
    }

    /// Takes token ids (N, T) to vectors (N, width) of length 1. The mask (N, T) is false at padding.
    [[nodiscard]] Tensor operator()(const wf::Tensor<std::int64_t, B>& ids, const wf::Tensor<bool, B>& mask) const {
        if (ids.rank() != 2 || mask.shape() != ids.shape() || ids.shape()[1] > sizes_.positions)
            throw std::invalid_argument("MiniLm: the ids and the mask must be (sentences, tokens), with at most " +
                                        std::to_string(sizes_.positions) + " tokens");
        const std::int64_t n = ids.shape()[0];
        const std::int64_t t = ids.shape()[1];
        const auto heads = [&](const Tensor& x) {
            return transpose(reshape(x, {n, t, sizes_.heads, sizes_.width / sizes_.heads}), {0, 2, 1, 3});
        };

        Tensor x = normalised(take(words_, ids, 0) + slice(positions_, wf::range(0, t)), embedded_);
        for (const Layer& layer : layers_) {
            const Tensor mixed = transpose(nn::attention(heads(layer.query(x)), heads(layer.key(x)),
                                                         heads(layer.value(x)), reshape(mask, {n, 1, 1, t})),
                                           {0, 2, 1, 3});
            x = normalised(layer.merge(reshape(mixed, x.shape())) + x, layer.attended);
            const Tensor inner = nn::gelu(layer.expand(x));
            x = normalised(layer.contract(inner) + x, layer.finished);
        }
        const auto kept = wf::cast<float>(reshape(mask, {n, t, 1}));
        const Tensor pooled = sum(x * kept, 1) / maximum(sum(kept, 1), 1);
        return nn::l2_normalize(pooled, -1);
    }

private:
    struct Norm {
        Tensor gamma;
        Tensor beta;
    };

    struct Layer {
        nn::Linear<float, B> query, key, value, merge, expand, contract;
        Norm attended, finished;
    };

    [[nodiscard]] Tensor normalised(const Tensor& x, const Norm& norm) const {
        return nn::layer_norm(x, norm.gamma, norm.beta, sizes_.epsilon);
    }

    MiniLmSizes sizes_;
    Tensor words_;
    Tensor positions_;
    Norm embedded_;
    std::vector<Layer> layers_;
};

} // namespace models

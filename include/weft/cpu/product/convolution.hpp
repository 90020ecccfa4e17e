#pragma once

// Chooses the algorithm of a convolution, and runs the two that are plain GEMMs: `direct` multiplies the patches where
// they lie, and `gemm` first gathers a few at a time.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/product/depthwise.hpp>
#include <weft/cpu/product/driver.hpp>
#include <weft/cpu/product/patches.hpp>
#include <weft/cpu/product/winograd.hpp>
#include <weft/cpu/product/words.hpp>
#include <weft/expr/product/convolution.hpp>
#include <weft/expr/product/epilogue.hpp>

#include <concepts>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class Factor>
class PatchProduct {
public:
    WEFT_PLANNING PatchProduct(const ConvolutionNode& node, const Source& images, const Source& weights,
                               const Epilogue& epilogue)
        : node_(&node), form_(images, weights, node.zero_points),
          zeros_(form_.zeros(node.axes[0].taps * node.axes[1].taps * Form::words(weights.shape()[1]))),
          patches_(code, in_words(images), node.axes, {node.shape[1], node.shape[2]}, zeros_.left,
                   are_bytes && images.layout.dense_size() < 0),
          driver_(code, {1, element_count(leading_axes(node.shape, 3)), node.groups, node.shape[3] / node.groups},
                  described(), RightRoute::packed_whole, zeros_, epilogue, movers_for<all_sizes>) {}

    [[nodiscard]] PassReport report() const {
        return product_report(patches_.gathers ? "implicit GEMM" : "direct", driver_.threads(),
                              driver_.scratch_bytes());
    }

    WEFT_PLANNING void run(const Source& images, const Source& weights) {
        const Index runs = static_cast<Index>(patches_.offsets.size());
        const Source panels = packed_form(*node_, runs, driver_.packed_bytes(), [&](std::byte* to) {
            const Shape& shape = weights.shape();
            const Shape& from = weights.layout.strides();
            const Source words = form_.convert(Side::right, {weights.origin,
                                                             {{shape[0], shape[2], shape[3], shape[1]},
                                                              {from[0], from[2], from[3], from[1]},
                                                              weights.layout.offset()},
                                                             weights.type});
            const Shape& strides = words.layout.strides();
            driver_.pack(
                {words.host_address(), strides[0], words.shape()[3], strides[3], shape[3], strides[2], strides[1]}, to);
        });
        if constexpr (are_bytes) {
            const Shape& shape = images.shape();
            const Shape& from = images.layout.strides();
            const Index channels = shape[3] / node_->groups;
            const Source words = form_.convert(Side::left,
                                               {images.origin,
                                                {{shape[0], shape[1], shape[2], node_->groups, channels},
                                                 {from[0], from[1], from[2], channels * from[3], from[3]},
                                                 images.layout.offset()},
                                                images.type},
                                               true);
            const Shape& strides = words.layout.strides();
            patches_.images = {
                words.origin,
                {patches_.images.shape(), {strides[0], strides[1], strides[2], 1}, words.layout.offset()},
                words.type};
        }
        driver_.run(panels.host_address());
    }

private:
    using Form = WordForm<Factor>;
    static constexpr const Multiplier& code = multiplier<typename Form::Words>;
    static constexpr bool are_bytes = sizeof(Factor) == 1;

    /// Bytes become words only when the pass runs. If they are dense, so are the words.
    [[nodiscard]] Source in_words(const Source& images) const {
        Shape shape = images.shape();
        shape[3] = node_->groups * Form::words(shape[3] / node_->groups);
        return are_bytes ? Source{nullptr, Layout(shape), DType::i32} : images;
    }

    /// Runs of a few words would spend more time on loop overhead than on multiplying.
    Patches& described() {
        patches_.describe_runs(node_->groups);
        patches_.gathers = node_->algorithm == ConvAlgorithm::gemm ||
                           (node_->algorithm == ConvAlgorithm::automatic && patches_.length < 4 &&
                            patches_.offsets.size() > 1 && node_->shape[3] > 4 * node_->groups * code.panel_columns());
        return patches_;
    }

    const ConvolutionNode* node_;
    Form form_;
    ZeroWords zeros_;
    Patches patches_;
    Driver driver_;
};

template <class Factor>
class AnyConvolution {
public:
    explicit AnyConvolution(const Pass& pass)
        : node_(static_cast<const ConvolutionNode*>(pass.stages[0].step)), images_(pass.stages[0].feeds[0].source),
          weights_(pass.stages[0].feeds[1].source), epilogue_runner_(pass) {}

    void run() const {
        with_plan([&](auto&& plan) {
            plan.run(*images_, *weights_);
            return true;
        });
    }

    [[nodiscard]] PassReport report() const {
        return with_plan([](const auto& plan) { return plan.report(); });
    }

private:
    template <class Use>
    auto with_plan(const Use& use) const {
        if constexpr (std::same_as<Factor, float>) {
            if (const Index tile = Winograd<Factor>::choose_tile(*node_); tile != 0)
                return use(Winograd<Factor>(*node_, tile, *images_, epilogue_runner_));
        }
        if (Depthwise<Factor>::suits(*node_))
            return use(Depthwise<Factor>(*node_, epilogue_runner_));
        return use(PatchProduct<Factor>(*node_, *images_, *weights_, epilogue_runner_));
    }

    const ConvolutionNode* node_;
    const Source* images_;
    const Source* weights_;
    Epilogue epilogue_runner_;
};

} // namespace cpu

template <class Factor>
const Evaluator* Products<Cpu>::convolution_evaluator() {
    return &cpu::evaluator_of<cpu::AnyConvolution<Factor>>;
}

} // namespace WEFT_ABI
} // namespace weft::detail

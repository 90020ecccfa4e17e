#pragma once

// Chooses the algorithm of a convolution, and runs the two that are plain GEMMs: `direct` multiplies the patches where
// they lie, and `gemm` first gathers a few at a time.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/product/byte_depthwise.hpp>
#include <weft/cpu/product/depthwise.hpp>
#include <weft/cpu/product/driver.hpp>
#include <weft/cpu/product/patches.hpp>
#include <weft/cpu/product/winograd.hpp>
#include <weft/cpu/product/words.hpp>
#include <weft/expr/product/bands.hpp>
#include <weft/expr/product/convolution.hpp>
#include <weft/expr/product/epilogue.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class Factor>
class PatchProduct {
public:
    WEFT_PLANNING PatchProduct(const ConvolutionNode& node, const Source& images, const Source& weights,
                               const Epilogue& epilogue)
        : node_(&node), form_(images, weights, node.zero_points), patches_(make_patches(images)),
          driver_(code, code, tile_choice<typename Form::Words>(),
                  {1, element_count(leading_axes(node.shape, 3)), node.groups, node.shape[3] / node.groups}, patches_,
                  RightRoute::packed_whole, form_.zeros(describe_patches()), epilogue, movers_for<all_sizes>) {}

    [[nodiscard]] PassReport report() const {
        return product_report(driver_.uses_tiles() ? "implicit GEMM by AMX"
                              : patches_.gathers   ? "implicit GEMM"
                              : patches_.has_gaps  ? "direct without the padding"
                                                   : "direct",
                              driver_.threads(), driver_.scratch_bytes());
    }

    void run(const Source& /*images*/, const Source& weights) const {
        if (panels_ != nullptr)
            return driver_.run(panels_);
        const Source panels = packed(weights);
        panels_ = node_->packed != nullptr ? panels.host_address() : nullptr;
        driver_.run(panels.host_address());
    }

    [[nodiscard]] Source packed(const Source& weights) const {
        // The blocks of K follow the runs.
        const Index key = 2 * runs() + (patches_.has_gaps ? 1 : 0);
        return packed_form(*node_, key, driver_.packed_bytes(), [&](std::byte* to) { pack(weights, to); });
    }

    [[nodiscard]] bool plan_bands(const Source& /*images*/, const CachedEnds& cached, BandedPass& banded) {
        driver_.note_cached(cached);
        banded.steps = driver_.steps();
        banded.scratch_bytes = driver_.scratch_bytes();
        banded.weight_bytes = driver_.packed_bytes();
        banded.channel_unit = node_->groups == 1 ? EpilogueRunner::column_unit : 0;
        banded.can_fetch_ahead = !driver_.uses_tiles();
        return true;
    }

    void run_band(const Source& /*images*/, std::byte* weights, const Band& band, std::byte* scratch) const {
        const Index width = node_->shape[2];
        driver_.run_part(weights, {band.lines.begin * width, band.lines.end * width}, band, scratch);
    }

private:
    using Form = WordForm<Factor>;
    static constexpr const Multiplier& code = multiplier<typename Form::Words>;
    static constexpr bool are_bytes = sizeof(Factor) == 1;

    [[nodiscard]] Index runs() const { return static_cast<Index>(patches_.offsets.size()); }

    [[nodiscard]] WEFT_PLANNING Patches make_patches(const Source& images) const {
        std::optional<Patches::Bytes> bytes;
        if constexpr (are_bytes)
            bytes = {form_.left_shift(images.type), form_.zeros(0).left};
        const bool ends_within_words = are_bytes && images.shape()[3] / node_->groups % 4 != 0;
        const Patches::Reading reading = ends_within_words                                  ? Patches::Reading::copied
                                         : !are_bytes && Patches::suit_gaps(*node_, images) ? Patches::Reading::gapped
                                                                                            : Patches::Reading::usual;
        return {code, images, node_->axes, {node_->shape[1], node_->shape[2]}, reading, bytes};
    }

    /// Returns the words of a patch. Runs of a few would spend more time on loop overhead than on multiplying.
    WEFT_PLANNING Index describe_patches() {
        patches_.describe_runs(node_->groups);
        patches_.gathers = node_->algorithm == ConvAlgorithm::gemm ||
                           (node_->algorithm == ConvAlgorithm::automatic && patches_.length < 4 && runs() > 1 &&
                            node_->shape[3] > 4 * node_->groups * code.panel_columns());
        return runs() * patches_.length;
    }

    WEFT_PLANNING void pack(const Source& weights, std::byte* to) const {
        const Shape& shape = weights.shape();
        const Shape& from = weights.layout.strides();
        Source taps{
            weights.origin,
            {{shape[0], shape[2], shape[3], shape[1]}, {from[0], from[2], from[3], from[1]}, weights.layout.offset()},
            weights.type};
        // If a run is several pixels, a word may hold bytes of more than one.
        if (are_bytes && runs() < shape[2] * shape[3] && shape[1] % ByteShift::per_word != 0) {
            const Source dense = allocate<Cpu>(node_->name, taps.type, taps.shape());
            execute_one<Cpu, false, 1>(nullptr, {&taps, 1}, dense);
            taps = {dense.origin, Layout({shape[0], shape[2], 1, shape[3] * shape[1]}), dense.type};
        }
        const Source words = form_.convert(Side::right, taps);
        const Shape& strides = words.layout.strides();
        driver_.pack(
            {words.host_address(), strides[0], words.shape()[3], strides[3], words.shape()[2], strides[2], strides[1]},
            to);
    }

    const ConvolutionNode* node_;
    Form form_;
    Patches patches_;
    Driver driver_;
    mutable const std::byte* panels_ = nullptr; // of a layer, once they have been found
};

/// An algorithm, with the parts of the pass that it refers to. One that can run in bands also has
///     packed(weights)                            the weights as it reads them
///     plan_bands(images, cached, banded)         whether it can for these images; it fills in its costs
///     run_band(images, packed, band, scratch)
template <class Algorithm>
class ConvolutionPlan {
public:
    explicit ConvolutionPlan(const Pass& pass)
        : images_(pass.stages[0].feeds[0].source), weights_(pass.stages[0].feeds[1].source), epilogue_(pass),
          algorithm_(*static_cast<const ConvolutionNode*>(pass.stages[0].step), *images_, *weights_, epilogue_) {}

    void run() const { algorithm_.run(*images_, *weights_); }
    [[nodiscard]] PassReport report() const { return algorithm_.report(); }

    WEFT_PLANNING static BandedPass prepare_bands(const Pass& pass, const CachedEnds& cached) {
        const ConvolutionNode& node = *static_cast<const ConvolutionNode*>(pass.stages[0].step);
        BandedPass banded;
        if constexpr (requires { &Algorithm::run_band; }) {
            const std::shared_ptr<ConvolutionPlan> plan = make_recycled<ConvolutionPlan>(pass);
            const Source& images = *plan->images_;
            if (node.packed == nullptr || !plan->algorithm_.plan_bands(images, cached, banded))
                return {};
            banded.plan = plan;
            banded.run = [](const void* erased, const Band& band, std::byte* scratch) {
                static_cast<const ConvolutionPlan*>(erased)->run_band(band, scratch);
            };
            banded.images = images.layout.is_identity(images.shape()) ? images.shape() : Shape{};
            banded.result = node.shape;
            banded.is_result_dense = plan->epilogue_.targets[0].layout.is_identity(node.shape);
            banded.down = node.axes[0];
        }
        return banded;
    }

private:
    void run_band(const Band& band, std::byte* scratch) const {
        if (packed_ == nullptr)
            packed_ = algorithm_.packed(*weights_).host_address();
        if (band.lines.size() > 0)
            algorithm_.run_band(*images_, packed_, band, scratch);
    }

    const Source* images_;
    const Source* weights_;
    Epilogue epilogue_;
    Algorithm algorithm_;
    mutable std::byte* packed_ = nullptr; // the layer keeps it
};

template <class Factor>
struct AnyConvolution {
    static bool run_unplanned(const Pass& /*pass*/) { return false; }

    static BandedPass prepare_bands(const Pass& pass, const CachedEnds& cached) {
        return with_plan(pass, [&]<class Plan>(Plan*) { return Plan::prepare_bands(pass, cached); });
    }

    template <class Use>
    static auto with_plan(const Pass& pass, const Use& use) {
        const ConvolutionNode& node = *static_cast<const ConvolutionNode*>(pass.stages[0].step);
        if constexpr (std::same_as<Factor, float>) {
            if (Winograd<Factor>::choose_tile(node) != 0)
                return use(static_cast<ConvolutionPlan<Winograd<Factor>>*>(nullptr));
        }
        using Channelwise = std::conditional_t<sizeof(Factor) == 1, ByteDepthwise<>, Depthwise<Factor>>;
        if (suits_depthwise(node))
            return use(static_cast<ConvolutionPlan<Channelwise>*>(nullptr));
        return use(static_cast<ConvolutionPlan<PatchProduct<Factor>>*>(nullptr));
    }
};

} // namespace cpu

template <class Factor>
const Evaluator* Products<Cpu>::convolution_evaluator() {
    return &cpu::evaluator_of<cpu::AnyConvolution<Factor>>;
}

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// What quantised convolutions and linear layers share: an 8-bit GEMM, with the output stage as its epilogue.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/nn/calibration.hpp>
#include <weft/nn/parameters.hpp>
#include <weft/ops/matmul_integer.hpp>
#include <weft/ops/quantize.hpp>
#include <weft/ops/requantize.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

namespace weft::nn {
inline namespace WEFT_ISA {

/// The parameters of what goes into a layer and of what comes out.
struct LayerQuantization {
    Quantization input{};
    Quantization output{};
    /// In real values: `{.min = 0}` is a ReLU, and `{0, 6}` a ReLU6.
    ValueRange clamp{};
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// A `Multiply` has
///     name                    of the layer
///     check(weights)          of their shape, whose first axis is that of the outputs
///     operator()(x, weights, extras)    the `int32` sums, whose last axis is that of the outputs
/// Copies share one state, which never changes.
template <class T, class B, class Multiply>
class QuantizedProduct {
public:
    template <class W, class Q, class C, bool MayDiffer = std::same_as<Q, AxisQuantization>>
    QuantizedProduct(const Multiply& multiply, const W& weights, const Q& q, const C& bias,
                     const nn::LayerQuantization& layer, std::bool_constant<MayDiffer> /*zero_points*/ = {}) {
        static_assert(Integer<element_t<C>> && promote(dtype_of<element_t<C>>, DType::i32) == DType::i32,
                      "weft: a quantised layer's bias is int32; for floats say from_float");
        multiply.check(weights.shape());
        check_bias(name, bias.shape(), weights.shape()[0]);
        check_quantization<T>(name, layer.input);
        check_quantization<T>(name, layer.output);
        const Shape spread = check_quantization<element_t<W>>(name, q, weights.shape());
        if (!spread.empty() && spread.size() != weights.rank())
            fail<ShapeError>(name, ": the weights' scales must lie along axis 0, not axis ",
                             weights.rank() - spread.size());
        const QuantizationLists lists = lists_of(q);
        const std::shared_ptr<State> state = std::make_shared<State>(multiply, layer, lists, weights.shape()[0]);
        state->bias = snapshot<std::int32_t, B>(bias);
        state_ = state;
        if constexpr (MayDiffer) {
            if (!lists.has_one_zero_point()) {
                state->differences = snapshot<std::int32_t, B>(centred<backend_t<W>, Q>(name, weights, lists, spread));
                state->multiply_differences = &multiply_differences;
                return;
            }
        }
        // Signed weights are what the processors' dot products take.
        if constexpr (std::is_signed_v<element_t<W>>)
            state->weights = snapshot<std::int8_t, B>(weights);
        else
            state->weights = snapshot<std::int8_t, B>(cast<std::int8_t>(weights ^ 128));
        state->weight_zero_point = lists.zero_point(0) - (std::is_signed_v<element_t<W>> ? 0 : 128);
    }

    /// Symmetric `int8` weights with a scale for each output. The host does the work, so all backends get the same.
    template <class W, class C>
    static QuantizedProduct from_float(const Multiply& multiply, const W& weights, const C& bias,
                                       const nn::LayerQuantization& layer) {
        require_real<element_t<W>>();
        require_real<element_t<C>>();
        multiply.check(weights.shape());
        check_bias(name, bias.shape(), weights.shape()[0]);
        check_quantization<T>(name, layer.input);
        check_quantization<T>(name, layer.output);
        return from_host_floats(multiply, snapshot<float, Cpu>(cast<float>(weights)),
                                snapshot<float, Cpu>(cast<float>(bias)), layer);
    }

    [[nodiscard]] const Multiply& multiply() const { return state_->multiply; }

    /// The lazy result, whose last axis is that of the outputs.
    template <Expression X>
    [[nodiscard]] auto operator()(const X& x) const {
        static_assert(std::same_as<canonical_t<element_t<X>>, T>,
                      "weft: the input of a quantised layer has the layer's type; say wf::quantize on it");
        const State& state = *state_;
        const Sums sums =
            state.multiply_differences != nullptr
                ? state.multiply_differences(state, erased<B>(x))
                : state.multiply(x, state.weights,
                                 {{state.layer.input.zero_point, state.weight_zero_point}, {state_, &state.packed}});
        return make_map<OutputStage<T>>(name, sums + state.bias, state.multipliers, state.shifts,
                                        state.layer.output.zero_point, state.range.low, state.range.high,
                                        state.has_large_factors);
    }

private:
    using Sums = Leaf<std::int32_t, B, true>;
    static constexpr const char* name = Multiply::name;

    struct State {
        Multiply multiply;
        nn::LayerQuantization layer;
        StoredRange<T> range;
        Leaf<std::int32_t, B, false> multipliers;
        Leaf<std::int32_t, B, false> shifts;
        bool has_large_factors = false;
        Tensor<std::int32_t, B> bias;
        Tensor<std::int8_t, B> weights;
        std::int32_t weight_zero_point = 0;
        PackedForms packed;
        // In place of the bytes, if their zero points differ. Only a file that may need that compiles its product.
        Tensor<std::int32_t, B> differences;
        Sums (*multiply_differences)(const State& state, const Leaf<T, B, true>& x) = nullptr;

        State(const Multiply& product, const nn::LayerQuantization& ends, const QuantizationLists& lists, Index outputs)
            : multiply(product), layer(ends), range(name, ends.clamp, ends.output),
              multipliers(
                  tabulate<std::int32_t, B>(name, {outputs}, [&](Index i) { return factor(lists, i).multiplier; })),
              shifts(tabulate<std::int32_t, B>(name, {outputs}, [&](Index i) { return factor(lists, i).shift; })) {
            for (Index i = 0; i < outputs; ++i)
                has_large_factors = has_large_factors || factor(lists, i).shift < 0;
        }

        [[nodiscard]] FixedFactor factor(const QuantizationLists& lists, Index output) const {
            return fixed_factor(name, layer.input.scale * lists.scale(output), layer.output.scale);
        }
    };

    static Sums multiply_differences(const State& state, const Leaf<T, B, true>& x) {
        return state.multiply(make_map<SubtractZeroPoint>(name, x, state.layer.input.zero_point), state.differences,
                              {});
    }

    static QuantizedProduct from_host_floats(const Multiply& multiply, const Tensor<float>& weights,
                                             const Tensor<float>& bias, const nn::LayerQuantization& layer) {
        AxisQuantization q;
        const std::vector<ValueRange> ranges = ranges_of_runs(weights, bias.size());
        Tensor<std::int32_t> whole_bias = empty<std::int32_t>(bias.shape());
        for (std::size_t i = 0; i < ranges.size(); ++i) {
            if (!local::isfinite(bias(i)))
                fail<ValueError>(name, ": the bias must be finite, but one element is ", bias(i));
            // Folding a batch norm can leave a filter so faint that its bias would overflow, or with no weights to set
            // the step of its bias.
            const double input_scale = layer.input.scale;
            const bool is_blank = ranges[i].min == 0 && ranges[i].max == 0;
            const double natural = is_blank ? layer.output.scale / input_scale * 0x1p-8
                                            : quantization_for<std::int8_t>(name, ranges[i], true).scale;
            q.scales.push_back(static_cast<float>(local::max(natural, local::abs(bias(i)) / input_scale * 0x1p-30)));
            whole_bias(i) = static_cast<std::int32_t>(local::nearbyint(bias(i) / (input_scale * q.scales[i])));
        }
        return {multiply, quantize<std::int8_t>(weights, q), q, whole_bias, layer, std::false_type{}};
    }

    std::shared_ptr<const State> state_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

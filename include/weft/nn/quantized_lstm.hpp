#pragma once

// An LSTM in integers alone, with the bytes of TFLite's kernel. It is the scheme of the Arm Compute Library's QLSTM.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/linear.hpp>
#include <weft/nn/parameters.hpp>
#include <weft/nn/quantized_lstm_steps.hpp>
#include <weft/nn/recurrence.hpp>
#include <weft/ops/quantization.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/slice.hpp>

#include <concepts>
#include <cstdint>
#include <memory>

namespace weft::nn {
inline namespace WEFT_ISA {

/// The symmetric weights of one gate, on the host, and their scales. A tensor that is left empty is absent.
struct QuantizedLstmGate {
    Tensor<std::int8_t> input_weights{}; ///< (cells, features)
    float input_scale = 1;
    Tensor<std::int8_t> recurrent_weights{}; ///< (cells, outputs)
    float recurrent_scale = 1;
    /// (cells,), in steps of the input's scale times `input_scale`, or with a layer norm of `norm_scale / 1024`
    Tensor<std::int32_t> bias{};
    Tensor<std::int16_t> peephole_weights{}; ///< (cells,)
    float peephole_scale = 1;
    Tensor<std::int16_t> norm_weights{}; ///< (cells,)
    float norm_scale = 1;
    float sum_scale = detail::lstm_gate_scale; ///< of what the layer norm reads; without one it plays no part
};

/// The weights and the quantisation of a `QuantizedLSTM`. A tensor that is left empty is absent.
struct QuantizedLstmParameters {
    QuantizedLstmGate input_gate{}; ///< without weights, it is 1 less the forget gate (CIFG)
    QuantizedLstmGate forget_gate{};
    QuantizedLstmGate cell_gate{};
    QuantizedLstmGate output_gate{};
    Tensor<std::int8_t> projection_weights{}; ///< (outputs, cells)
    float projection_scale = 1;
    Tensor<std::int32_t> projection_bias{}; ///< (outputs,), in steps of `unprojected.scale * projection_scale`

    Quantization input{};
    Quantization output{};       ///< also of the hidden state
    Quantization unprojected{};  ///< of what the projection reads; without one it plays no part
    float cell_scale = 0x1p-11F; ///< a power of two from 2^-15 to 2^-9
    float cell_clip = 0;         ///< in real values, and 0 for none
    float projection_clip = 0;
    bool batch_first = false; ///< sequences are (N, steps, features), and not (steps, N, features)
};

/// The hidden state after each step, and both states after the last one.
template <Backend B = Cpu>
struct QuantizedLstmResult {
    Tensor<std::int8_t, B> output;
    Tensor<std::int8_t, B> hidden;
    Tensor<std::int16_t, B> cell;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

inline constexpr const char* quantized_lstm_name = "QuantizedLSTM";

/// A copy of a tensor that has this shape, or else zeros if it is optional and empty.
template <class B, class T>
Tensor<T, B> lstm_tensor(const char* name, const Tensor<T>& given, const Shape& shape, bool is_optional) {
    if (is_optional && given.size() == 0)
        return zeros<T, B>(shape);
    if (given.shape() != shape)
        fail<ShapeError>(quantized_lstm_name, ": ", name, " must have shape ", shape, ", not ", given.shape());
    return snapshot<T, B>(given);
}

/// Weights that are packed once, and the factor of their sums.
template <class B>
struct LstmProduct {
    Tensor<std::int8_t, B> weights;
    std::int32_t zero_point;
    FixedMultiplier factor;
    std::shared_ptr<const PackedForms> packed = std::make_shared<const PackedForms>();

    LstmProduct(const char* name, const Tensor<std::int8_t>& given, const Shape& shape, float scale,
                const Quantization& operand, float sum_scale)
        : weights(lstm_tensor<B>(name, given, shape, false)), zero_point(operand.zero_point),
          factor(LstmFactors::product(quantized_lstm_name, scale, operand.scale, sum_scale)) {
        check_quantization<std::int8_t>(quantized_lstm_name, Quantization{scale});
    }

    [[nodiscard]] auto operator()(View<const std::int8_t, B> x) const {
        return connect_fully(quantized_lstm_name, x, weights, {{zero_point, 0}, packed});
    }
};

template <class B>
class LstmGate {
public:
    using Sums = Tensor<std::int16_t, B>;

    LstmGate(const nn::QuantizedLstmGate& gate, const nn::QuantizedLstmParameters& layer, const LstmFactors& factors,
             Index cells, Index features, Index outputs)
        : sum_scale_(gate.norm_weights.size() != 0 ? gate.sum_scale : lstm_gate_scale),
          input_("input_weights", gate.input_weights, {cells, features}, gate.input_scale, layer.input, sum_scale_),
          recurrent_("recurrent_weights", gate.recurrent_weights, {cells, outputs}, gate.recurrent_scale, layer.output,
                     sum_scale_),
          no_bias_(zeros<std::int32_t, B>({cells})), bias_(lstm_tensor<B>("bias", gate.bias, {cells}, true)) {
        if (gate.peephole_weights.size() != 0) {
            peephole_ = lstm_tensor<B>("peephole_weights", gate.peephole_weights, {cells}, false);
            peephole_factor_ = factors.peephole(name, gate.peephole_scale, sum_scale_);
        }
        if (gate.norm_weights.size() != 0) {
            norm_ = lstm_tensor<B>("norm_weights", gate.norm_weights, {cells}, false);
            norm_factor_ = fixed_multiplier(name, gate.norm_scale);
            least_variance_ = LstmFactors::least_variance(gate.norm_scale);
        }
    }

    /// The input's share of every step.
    [[nodiscard]] Sums begin(View<const std::int8_t, B> x) const {
        return add(0, input_(x) + (norm_.size() != 0 ? no_bias_ : bias_), input_.factor);
    }

    /// The gate of one step, before its activation.
    [[nodiscard]] Sums finish(View<const std::int16_t, B> begun, const Tensor<std::int8_t, B>& hidden,
                              const Sums& cell) const {
        Sums gate = add(begun, recurrent_(hidden), recurrent_.factor);
        if (peephole_.size() != 0)
            gate = add(gate, cast<std::int32_t>(cell) * peephole_, peephole_factor_);
        if (norm_.size() == 0)
            return gate;
        const auto wide = cast<std::int64_t>(gate);
        const auto mean = make_map<GateMean>(name, sum(wide, -1, keepdims), norm_.size());
        const auto variance =
            make_map<GateVariance>(name, sum(wide * wide, -1, keepdims), mean, norm_.size(), least_variance_);
        return make_map<NormalizeGate>(name, gate, mean, make_map<InverseRoot<false>>(name, variance),
                                       make_map<InverseRoot<true>>(name, variance), norm_, bias_,
                                       norm_factor_.multiplier, norm_factor_.exponent);
    }

private:
    static constexpr const char* name = quantized_lstm_name;

    template <class G, class S>
    static Sums add(const G& gate, const S& sums, const FixedMultiplier& factor) {
        return make_map<AddToGate>(name, gate, sums, factor.multiplier, factor.exponent);
    }

    float sum_scale_;
    LstmProduct<B> input_;
    LstmProduct<B> recurrent_;
    Tensor<std::int32_t, B> no_bias_;
    Tensor<std::int32_t, B> bias_;
    Sums peephole_;
    FixedMultiplier peephole_factor_;
    Sums norm_;
    FixedMultiplier norm_factor_;
    std::int32_t least_variance_ = 1;
};

template <class B>
class QuantizedRecurrence {
public:
    using Result = nn::QuantizedLstmResult<B>;

    explicit QuantizedRecurrence(const nn::QuantizedLstmParameters& p)
        : cells_(checked_extent(p, p.forget_gate.input_weights, 0)),
          features_(checked_extent(p, p.forget_gate.input_weights, 1)),
          outputs_(p.projection_weights.size() != 0 ? checked_extent(p, p.projection_weights, 0) : cells_),
          time_axis_(p.batch_first ? 1 : 0), output_(p.output),
          hidden_(p.projection_weights.size() != 0 ? p.unprojected : p.output),
          factors_(name, p.cell_scale, hidden_.scale, p.output.scale, p.cell_clip, p.projection_clip),
          forget_(gate(p.forget_gate, p)), candidate_(gate(p.cell_gate, p)), emit_(gate(p.output_gate, p)),
          input_(p.input_gate.input_weights.size() != 0 ? gate(p.input_gate, p) : nullptr) {
        if (p.projection_weights.size() != 0) {
            projection_ =
                std::make_unique<LstmProduct<B>>("projection_weights", p.projection_weights, Shape{outputs_, cells_},
                                                 p.projection_scale, hidden_, output_.scale);
            projection_bias_ = lstm_tensor<B>("projection_bias", p.projection_bias, {outputs_}, true);
        }
    }

    /// The states that stand for 0, for an input of this shape.
    [[nodiscard]] Result start(const Shape& input) const {
        const Index batch = sequence_batch(name, input, features_, time_axis_ == 1);
        return {empty<std::int8_t, B>({input[0], input[1], outputs_}),
                full<std::int8_t, B>({batch, outputs_}, output_.zero_point), zeros<std::int16_t, B>({batch, cells_})};
    }

    void run(const Tensor<std::int8_t, B>& x, Result& state) const {
        const Sums inputs = input_ ? input_->begin(x) : Sums();
        const Sums forgets = forget_->begin(x);
        const Sums candidates = candidate_->begin(x);
        const Sums emits = emit_->begin(x);
        for (Index time = 0; time < x.shape()[time_axis_]; ++time) {
            const auto at = [&](auto& sequence) { return slice(swapaxes(sequence, 0, time_axis_), time); };
            const auto finish = [&](const Gate& which, const Sums& begun) {
                return which->finish(at(begun), state.hidden, state.cell);
            };
            const Sums forget = finish(forget_, forgets);
            const Sums input = input_ ? finish(input_, inputs) : Sums();
            state.cell =
                make_map<UpdateCell>(name, state.cell, input_ ? input : forget, forget, finish(candidate_, candidates),
                                     !input_, factors_.cell_bits, factors_.cell_limit);
            Tensor<std::int8_t, B> hidden =
                make_map<EmitHidden>(name, finish(emit_, emits), state.cell, factors_.cell_bits,
                                     factors_.hidden.multiplier, factors_.hidden.exponent, hidden_.zero_point);
            state.hidden = projection_ ? project(hidden) : std::move(hidden);
            at(state.output) = state.hidden;
        }
    }

private:
    using Gate = std::unique_ptr<const LstmGate<B>>;
    using Sums = Tensor<std::int16_t, B>;
    static constexpr const char* name = quantized_lstm_name;

    static Index checked_extent(const nn::QuantizedLstmParameters& p, const Tensor<std::int8_t>& weights,
                                std::size_t axis) {
        for (const Quantization& q : {p.input, p.output, p.unprojected})
            check_quantization<std::int8_t>(name, q);
        check_linear_weights(name, weights.shape());
        return weights.shape()[axis];
    }

    [[nodiscard]] Gate gate(const nn::QuantizedLstmGate& given, const nn::QuantizedLstmParameters& p) const {
        return std::make_unique<const LstmGate<B>>(given, p, factors_, cells_, features_, outputs_);
    }

    [[nodiscard]] Tensor<std::int8_t, B> project(const Tensor<std::int8_t, B>& hidden) const {
        const auto steps = make_map<ScaleFixed>(name, (*projection_)(hidden) + projection_bias_,
                                                projection_->factor.multiplier, projection_->factor.exponent);
        return cast<std::int8_t>(clip(steps + output_.zero_point, factors_.output_low, factors_.output_high));
    }

    Index cells_;
    Index features_;
    Index outputs_;
    std::size_t time_axis_;
    Quantization output_;
    Quantization hidden_;
    LstmFactors factors_;
    Gate forget_;
    Gate candidate_;
    Gate emit_;
    Gate input_;
    std::unique_ptr<const LstmProduct<B>> projection_;
    Tensor<std::int32_t, B> projection_bias_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ISA {

/// Long short-term memory from `int8` to `int8`, with optional peepholes, layer norms, projection, clipping and coupled
/// input gate. It copies and packs its weights once, and its results are evaluated eagerly.
template <Backend B = Cpu>
class QuantizedLSTM {
public:
    using Result = QuantizedLstmResult<B>;

    /// Throws ShapeError for shapes that do not fit, and ValueError for scales and zero points.
    WEFT_TAGGED explicit QuantizedLSTM(const QuantizedLstmParameters& parameters)
        : recurrence_(std::make_shared<const detail::QuantizedRecurrence<B>>(parameters)) {}

    /// Starts from a hidden state (N, outputs) and an `int16` cell state (N, cells).
    template <Expression X, Expression H, Expression C>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x, const H& hidden, const C& cell) const {
        Result result = recurrence_->start(x.shape());
        if (hidden.shape() != result.hidden.shape() || cell.shape() != result.cell.shape())
            detail::fail<ShapeError>(detail::quantized_lstm_name, ": the states must have shapes ",
                                     result.hidden.shape(), " and ", result.cell.shape(), ", not ", hidden.shape(),
                                     " and ", cell.shape());
        result.hidden = hidden;
        result.cell = cell;
        recurrence_->run(x, result);
        return result;
    }

    /// Starts from states that stand for 0.
    template <Expression X>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x) const {
        Result result = recurrence_->start(x.shape());
        recurrence_->run(x, result);
        return result;
    }

private:
    std::shared_ptr<const detail::QuantizedRecurrence<B>> recurrence_;
};

} // namespace WEFT_ISA
} // namespace weft::nn

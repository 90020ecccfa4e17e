#pragma once

// The older LSTM in `uint8`, with the arithmetic of TFLite's "basic" kernel. It is the scheme of the Arm Compute
// Library's LSTMLayerQuantized and of Arm NN's QuantizedLstm.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/fixed_point.hpp>
#include <weft/nn/linear.hpp>
#include <weft/nn/quantized_lstm_steps.hpp>
#include <weft/nn/recurrence.hpp>
#include <weft/ops/quantization.hpp>
#include <weft/ops/slice.hpp>

#include <cstdint>
#include <memory>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The next cell state, which is Q4, from gates that are Q3 before their activations.
struct UpdateBasicCell {
    template <class G>
    WEFT_INLINE auto operator()(const G& cell, const G& input, const G& forget, const G& candidate) const {
        using N = fixed::Numbers<16>;
        const auto added = N::times(fixed::tanh(fixed::whole<G>(candidate), 3), fixed::sigmoid(fixed::whole<G>(input)));
        const auto kept = N::times(fixed::whole<G>(cell), fixed::sigmoid(fixed::whole<G>(forget)));
        return saturate_cast<std::int16_t>(fixed::shift_rounded(added, 4) + kept);
    }
};

struct EmitBasicHidden {
    template <class G>
    WEFT_INLINE auto operator()(const G& output, const G& cell) const {
        using N = fixed::Numbers<16>;
        const auto squashed = fixed::tanh(N::shift_saturated(fixed::whole<G>(cell), 1), 3);
        const auto hidden = N::times(squashed, fixed::sigmoid(fixed::whole<G>(output)));
        return saturate_cast<std::uint8_t>(fixed::shift_rounded(hidden, 8) + 128);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ISA {

/// The hidden state after each step, and both states after the last one.
template <Backend B = Cpu>
struct QuantizedBasicLstmResult {
    Tensor<std::uint8_t, B> output;
    Tensor<std::uint8_t, B> hidden;
    Tensor<std::int16_t, B> cell;
};

/// Long short-term memory from `uint8` sequences (steps, N, features) to `uint8`. The input and the hidden state have
/// the scale 1/128 and the zero point 128, and the `int16` cell state has the scale 2^-11. It copies and packs its
/// weights once, and its results are evaluated eagerly.
template <Backend B = Cpu>
class QuantizedBasicLSTM {
public:
    using Result = QuantizedBasicLstmResult<B>;

    /// The `uint8` weights are (4 cells, features) and (4 cells, cells), and share their parameters. Their rows are the
    /// input, forget, cell and output gates in turn. The `int32` bias (4 cells,) is in steps of the weights' scale over
    /// 128. Throws ShapeError for shapes that do not fit, and ValueError for the scale or the zero point.
    template <Expression W, Expression U, Expression C>
    WEFT_TAGGED QuantizedBasicLSTM(const W& weight_ih, const U& weight_hh, const C& bias, const Quantization& weights)
        : state_(std::make_shared<const State>(detail::snapshot<std::uint8_t, B>(weight_ih),
                                               detail::snapshot<std::uint8_t, B>(weight_hh),
                                               detail::snapshot<std::int32_t, B>(bias))),
          zero_point_(weights.zero_point) {
        detail::check_recurrent_weights(name, {4}, weight_ih.shape(), weight_hh.shape());
        detail::check_vector(name, "the bias", bias.shape(), weight_hh.shape()[0]);
        detail::check_quantization<std::uint8_t>(name, weights);
        factor_ = detail::fixed_multiplier(name, weights.scale / 128.0 / detail::lstm_gate_scale);
    }

    /// Starts from a hidden state and a cell state, both (N, cells).
    template <Expression X, Expression H, Expression C>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x, const H& hidden, const C& cell) const {
        const Shape shape = state_shape(x.shape());
        if (hidden.shape() != shape || cell.shape() != shape)
            detail::fail<ShapeError>(name, ": both states must have shape ", shape, ", not ", hidden.shape(), " and ",
                                     cell.shape());
        Result result{empty<std::uint8_t, B>({x.shape()[0], shape[0], shape[1]}), hidden, cell};
        const Tensor<std::int32_t, B> inputs = multiply(x, state_->input) + state_->bias;
        Tensor<std::int16_t, B> gates;
        const auto gate = [&](std::int64_t number) {
            return slice(gates, _, range(number * shape[1], (number + 1) * shape[1]));
        };
        for (std::int64_t time = 0; time < x.shape()[0]; ++time) {
            gates = detail::make_map<detail::AddToGate>(name, 0,
                                                        multiply(result.hidden, state_->hidden) + slice(inputs, time),
                                                        factor_.multiplier, factor_.exponent);
            result.cell = detail::make_map<detail::UpdateBasicCell>(name, result.cell, gate(0), gate(1), gate(2));
            result.hidden = detail::make_map<detail::EmitBasicHidden>(name, gate(3), result.cell);
            slice(result.output, time) = result.hidden;
        }
        return result;
    }

    /// Starts from states that stand for 0.
    template <Expression X>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x) const {
        const Shape shape = state_shape(x.shape());
        return (*this)(x, full<std::uint8_t, B>(shape, 128), zeros<std::int16_t, B>(shape));
    }

private:
    using Bytes = Tensor<std::uint8_t, B>;
    static constexpr const char* name = "QuantizedBasicLSTM";

    struct Weights {
        Bytes bytes;
        detail::PackedForms packed{};
    };

    struct State {
        Weights input;
        Weights hidden;
        Tensor<std::int32_t, B> bias;

        WEFT_TAGGED State(Bytes&& weight_ih, Bytes&& weight_hh, Tensor<std::int32_t, B>&& own_bias)
            : input{std::move(weight_ih)}, hidden{std::move(weight_hh)}, bias(std::move(own_bias)) {}
    };

    WEFT_TAGGED [[nodiscard]] Shape state_shape(const Shape& input) const {
        return {detail::sequence_batch(name, input, state_->input.bytes.shape()[1], false),
                state_->hidden.bytes.shape()[1]};
    }

    WEFT_TAGGED [[nodiscard]] auto multiply(const Bytes& x, const Weights& weights) const {
        return detail::connect_fully(name, x, weights.bytes, {{128, zero_point_}, {state_, &weights.packed}});
    }

    std::shared_ptr<const State> state_;
    std::int32_t zero_point_;
    detail::FixedMultiplier factor_;
};

} // namespace WEFT_ISA
} // namespace weft::nn

#pragma once

// Recurrent layers of one level and one direction, with PyTorch's weights. A layer copies and packs them once, from any
// backend. The input's share of all steps is one product. Results are evaluated eagerly, and `half` gives `float`.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/nn/activation.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/parameters.hpp>
#include <weft/nn/recurrence.hpp>
#include <weft/ops/slice.hpp>

#include <cstdint>

namespace weft::nn {
inline namespace WEFT_ISA {

/// The activation of a recurrent layer.
enum class Nonlinearity : std::uint8_t { tanh, relu, relu6, sigmoid, identity };

struct RnnOptions {
    Nonlinearity nonlinearity = Nonlinearity::tanh;
    bool batch_first = false; ///< sequences are (N, steps, features), and not (steps, N, features)
    bool reverse = false;     ///< runs from the last step to the first; each output stays at the step of its input
};

struct LstmOptions {
    bool batch_first = false;
    bool reverse = false;
};

struct GruOptions {
    bool batch_first = false;
    bool reverse = false;
};

/// The hidden state after each step, and after the last one as (N, hidden).
template <detail::Float T, Backend B = Cpu>
struct RnnResult {
    Tensor<T, B> output;
    Tensor<T, B> hidden;
};

/// The same, and the last state of the cells.
template <detail::Float T, Backend B = Cpu>
struct LstmResult {
    Tensor<T, B> output;
    Tensor<T, B> hidden;
    Tensor<T, B> cell;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T, class B, class E>
void store_nonlinearity(const View<T, B>& target, const E& x, nn::Nonlinearity kind) {
    using Kind = nn::Nonlinearity;
    if (kind == Kind::tanh)
        target.assign(tanh(x));
    else if (kind == Kind::sigmoid)
        target.assign(nn::sigmoid(x));
    else
        target.assign(clip(x, kind == Kind::identity ? -infinity_v<T> : 0, kind == Kind::relu6 ? 6 : infinity_v<T>));
}

struct KeepByGate {
    template <class V>
    WEFT_INLINE V operator()(const V& gate, const V& last, const V& fresh) const {
        return fresh + gate * (last - fresh);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ISA {

/// `h = tanh(x W_ih' + b_ih + h W_hh' + b_hh)` at each step. Throws ShapeError for shapes that do not fit.
template <detail::Float T, Backend B = Cpu>
class RNN {
public:
    using Result = RnnResult<detail::arithmetic_t<T>, B>;

    /// The weights are (hidden, features) and (hidden, hidden).
    template <Expression W, Expression U, Expression C, Expression D>
    WEFT_TAGGED RNN(const W& weight_ih, const U& weight_hh, const C& bias_ih, const D& bias_hh,
                    const RnnOptions& options = {})
        : recurrence_("RNN", {1, options.batch_first, options.reverse}, weight_ih, weight_hh, bias_ih, bias_hh),
          nonlinearity_(options.nonlinearity) {}

    template <Expression W, Expression U>
    WEFT_TAGGED RNN(const W& weight_ih, const U& weight_hh, const RnnOptions& options = {})
        : recurrence_("RNN", {1, options.batch_first, options.reverse}, weight_ih, weight_hh),
          nonlinearity_(options.nonlinearity) {}

    /// Starts from a hidden state (N, hidden).
    template <Expression X, Expression H>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x, const H& hidden) const {
        Result result{{}, recurrence_.initial("the hidden state", x.shape(), hidden)};
        result.output = recurrence_.run(x, result.hidden, [&](const auto& step) {
            detail::store_nonlinearity(step.next, step.recurrent + step.input, nonlinearity_);
        });
        return result;
    }

    /// Starts from zeros.
    template <Expression X>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x) const {
        return (*this)(x, zeros<detail::arithmetic_t<T>, B>(recurrence_.state_shape(x.shape())));
    }

private:
    detail::Recurrence<T, B> recurrence_;
    Nonlinearity nonlinearity_;
};

/// The gated recurrent unit. The rows of the weights and biases are the reset, update and new gates in turn, and the
/// reset gate multiplies the hidden state's product with its bias. Throws ShapeError for shapes that do not fit.
template <detail::Float T, Backend B = Cpu>
class GRU {
public:
    using Result = RnnResult<detail::arithmetic_t<T>, B>;

    /// The weights are (3 hidden, features) and (3 hidden, hidden).
    template <Expression W, Expression U, Expression C, Expression D>
    WEFT_TAGGED GRU(const W& weight_ih, const U& weight_hh, const C& bias_ih, const D& bias_hh,
                    const GruOptions& options = {})
        : recurrence_("GRU", {3, options.batch_first, options.reverse}, weight_ih, weight_hh, bias_ih, bias_hh) {}

    template <Expression W, Expression U>
    WEFT_TAGGED GRU(const W& weight_ih, const U& weight_hh, const GruOptions& options = {})
        : recurrence_("GRU", {3, options.batch_first, options.reverse}, weight_ih, weight_hh) {}

    /// Starts from a hidden state (N, hidden).
    template <Expression X, Expression H>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x, const H& hidden) const {
        Result result{{}, recurrence_.initial("the hidden state", x.shape(), hidden)};
        Tensor<detail::arithmetic_t<T>, B> sums;
        const auto part = [size = recurrence_.size()](const auto& all, std::int64_t number) {
            return slice(all, _, range(number * size, (number + 1) * size));
        };
        result.output = recurrence_.run(x, result.hidden, [&](const auto& step) {
            sums = step.recurrent;
            const auto fresh = tanh(part(step.input, 2) + sigmoid(part(step.input, 0) + part(sums, 0)) * part(sums, 2));
            step.next.assign(detail::make_map<detail::KeepByGate>("GRU", sigmoid(part(step.input, 1) + part(sums, 1)),
                                                                  step.last, fresh));
        });
        return result;
    }

    /// Starts from zeros.
    template <Expression X>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x) const {
        return (*this)(x, zeros<detail::arithmetic_t<T>, B>(recurrence_.state_shape(x.shape())));
    }

private:
    detail::Recurrence<T, B> recurrence_;
};

/// Long short-term memory. The rows of the weights and biases are the input, forget, cell and output gates in turn.
/// Throws ShapeError for shapes that do not fit.
template <detail::Float T, Backend B = Cpu>
class LSTM {
public:
    using Result = LstmResult<detail::arithmetic_t<T>, B>;

    /// The weights are (4 hidden, features) and (4 hidden, hidden).
    template <Expression W, Expression U, Expression C, Expression D>
    WEFT_TAGGED LSTM(const W& weight_ih, const U& weight_hh, const C& bias_ih, const D& bias_hh,
                     const LstmOptions& options = {})
        : recurrence_("LSTM", {4, options.batch_first, options.reverse}, weight_ih, weight_hh, bias_ih, bias_hh) {}

    template <Expression W, Expression U>
    WEFT_TAGGED LSTM(const W& weight_ih, const U& weight_hh, const LstmOptions& options = {})
        : recurrence_("LSTM", {4, options.batch_first, options.reverse}, weight_ih, weight_hh) {}

    /// With peepholes (3 hidden,): the weights of each cell in its input, forget and output gates in turn.
    template <Expression W, Expression U, Expression C, Expression D, Expression P>
    WEFT_TAGGED LSTM(const W& weight_ih, const U& weight_hh, const C& bias_ih, const D& bias_hh, const P& peepholes,
                     const LstmOptions& options = {})
        : LSTM(weight_ih, weight_hh, bias_ih, bias_hh, options) {
        detail::check_vector("LSTM", "the peepholes", peepholes.shape(), 3 * recurrence_.size());
        peepholes_ = detail::snapshot<T, B>(peepholes);
    }

    /// Starts from a hidden state and that of the cells, both (N, hidden).
    template <Expression X, Expression H, Expression C>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x, const H& hidden, const C& cell) const {
        Result result{{},
                      recurrence_.initial("the hidden state", x.shape(), hidden),
                      recurrence_.initial("the cell state", x.shape(), cell)};
        State gates;
        const auto part = [size = recurrence_.size()](const State& all, std::int64_t number) {
            return slice(all, ellipsis, range(number * size, (number + 1) * size));
        };
        const auto gate = [&](std::int64_t number, std::int64_t peephole) {
            return sigmoid(detail::quick_fma(part(peepholes_, peephole), result.cell, part(gates, number)));
        };
        result.output = recurrence_.run(x, result.hidden, [&](const auto& step) {
            gates = step.recurrent + step.input;
            result.cell = gate(1, 1) * result.cell + gate(0, 0) * tanh(part(gates, 2));
            step.next.assign(gate(3, 2) * tanh(result.cell));
        });
        return result;
    }

    /// Starts from zeros.
    template <Expression X>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x) const {
        const State start = zeros<detail::arithmetic_t<T>, B>(recurrence_.state_shape(x.shape()));
        return (*this)(x, start, start);
    }

private:
    using State = Tensor<detail::arithmetic_t<T>, B>;

    detail::Recurrence<T, B> recurrence_;
    State peepholes_ = zeros<detail::arithmetic_t<T>, B>({3 * recurrence_.size()});
};

} // namespace WEFT_ISA
} // namespace weft::nn

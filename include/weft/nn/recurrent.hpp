#pragma once

// Recurrent layers of one level and one direction, with PyTorch's weights. A layer copies and packs them once, from any
// backend. The input's share of all steps is one product. Results are evaluated eagerly, and `half` gives `float`.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/nn/activation.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/linear.hpp>
#include <weft/nn/parameters.hpp>
#include <weft/ops/slice.hpp>

#include <cstdint>
#include <utility>

namespace weft::nn {
inline namespace WEFT_ISA {

enum class Nonlinearity : std::uint8_t { tanh, relu };

struct RnnOptions {
    Nonlinearity nonlinearity = Nonlinearity::tanh;
    bool batch_first = false; ///< sequences are (N, steps, features), and not (steps, N, features)
    bool reverse = false;     ///< runs from the last step to the first; each output stays at the step of its input
};

struct LstmOptions {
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

/// The two products of a recurrent layer, and its loop over the steps.
template <class T, class B>
class Recurrence {
public:
    using State = Tensor<arithmetic_t<T>, B>;

    /// There are two biases, or none.
    template <class W, class U, class... Biases>
    Recurrence(const char* operation, Index gates, bool batch_first, bool reverse, const W& weight_ih,
               const U& weight_hh, const Biases&... biases)
        : operation_(operation), size_(checked_size(gates, weight_ih.shape(), weight_hh.shape(), biases...)),
          features_(weight_ih.shape()[1]), batch_first_(batch_first), reverse_(reverse),
          input_(weight_ih, (zeros<T, B>({gates * size_}) + ... + snapshot<T, B>(biases))), hidden_(weight_hh) {}

    /// That of the hidden state.
    [[nodiscard]] Index size() const { return size_; }

    /// The shape of a state, for an input of this shape.
    [[nodiscard]] Shape state_shape(const Shape& input) const {
        if (input.size() != 3 || input[2] != features_)
            fail<ShapeError>(operation_, ": the input must be ", batch_first_ ? "(N, steps, " : "(steps, N, ",
                             features_, "), but its shape is ", input);
        return {input[batch_first_ ? 0 : 1], size_};
    }

    template <Expression E>
    [[nodiscard]] State initial(const char* name, const Shape& input, const E& state) const {
        if (state.shape() != state_shape(input))
            fail<ShapeError>(operation_, ": ", name, " must have shape ", state_shape(input), ", not ", state.shape());
        return state;
    }

    /// Calls `step(sums, next)`, which writes the next hidden state from the lazy sums of its gates. Returns them all,
    /// and leaves the last in `hidden`.
    template <class X, class Step>
    State run(const X& x, State& hidden, const Step& step) const {
        const State inputs = input_(x);
        State output = empty<arithmetic_t<T>, B>({x.shape()[0], x.shape()[1], size_});
        const auto at = [&](auto& sequence, Index time) {
            return slice(swapaxes(sequence, 0, batch_first_ ? 1 : 0), time);
        };
        const Index steps = x.shape()[batch_first_ ? 1 : 0];
        View<const arithmetic_t<T>, B> last = hidden;
        for (Index count = 0; count < steps; ++count) {
            const Index time = reverse_ ? steps - 1 - count : count;
            step(hidden_(last) + at(inputs, time), at(output, time));
            last.rebind(at(std::as_const(output), time));
        }
        hidden = last;
        return output;
    }

private:
    template <class... Biases>
    [[nodiscard]] Index checked_size(Index gates, const Shape& input, const Shape& hidden,
                                     const Biases&... biases) const {
        if (input.size() != 2 || hidden.size() != 2 || hidden[0] != gates * hidden[1] || input[0] != hidden[0]) {
            const char* rows = gates == 1 ? "hidden" : "4 hidden";
            fail<ShapeError>(operation_, ": the weights must be (", rows, ", features) and (", rows,
                             ", hidden), but their shapes are ", input, " and ", hidden);
        }
        (check_vector(operation_, "a bias", biases.shape(), hidden[0]), ...);
        return hidden[1];
    }

    const char* operation_;
    Index size_;
    Index features_;
    bool batch_first_;
    bool reverse_;
    nn::Linear<arithmetic_t<T>, B> input_;
    nn::Linear<arithmetic_t<T>, B> hidden_;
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
        : recurrence_("RNN", 1, options.batch_first, options.reverse, weight_ih, weight_hh, bias_ih, bias_hh),
          nonlinearity_(options.nonlinearity) {}

    template <Expression W, Expression U>
    WEFT_TAGGED RNN(const W& weight_ih, const U& weight_hh, const RnnOptions& options = {})
        : recurrence_("RNN", 1, options.batch_first, options.reverse, weight_ih, weight_hh),
          nonlinearity_(options.nonlinearity) {}

    /// Starts from a hidden state (N, hidden).
    template <Expression X, Expression H>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x, const H& hidden) const {
        Result result{{}, recurrence_.initial("the hidden state", x.shape(), hidden)};
        result.output = recurrence_.run(x, result.hidden, [&](const auto& sums, auto next) {
            if (nonlinearity_ == Nonlinearity::relu)
                next = relu(sums);
            else
                next = tanh(sums);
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
        : recurrence_("LSTM", 4, options.batch_first, options.reverse, weight_ih, weight_hh, bias_ih, bias_hh) {}

    template <Expression W, Expression U>
    WEFT_TAGGED LSTM(const W& weight_ih, const U& weight_hh, const LstmOptions& options = {})
        : recurrence_("LSTM", 4, options.batch_first, options.reverse, weight_ih, weight_hh) {}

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
        result.output = recurrence_.run(x, result.hidden, [&](const auto& sums, auto next) {
            gates = sums;
            result.cell = gate(1, 1) * result.cell + gate(0, 0) * tanh(part(gates, 2));
            next = gate(3, 2) * tanh(result.cell);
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

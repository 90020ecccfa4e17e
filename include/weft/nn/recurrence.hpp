#pragma once

// What the recurrent layers share: the rules for their shapes, and the loop over the steps.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/linear.hpp>
#include <weft/nn/parameters.hpp>
#include <weft/ops/slice.hpp>

#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// What a recurrent layer's weights hold, and how it reads a sequence.
struct RecurrentForm {
    Index gates;
    bool batch_first = false;
    bool reverse = false;
    bool is_projected = false; ///< the hidden state need not be as long as a gate
};

/// Returns the length of the hidden state.
WEFT_PLANNING inline Index check_recurrent_weights(const char* operation, const RecurrentForm& form, const Shape& input,
                                                   const Shape& hidden) {
    if (input.size() != 2 || hidden.size() != 2 || input[0] != hidden[0] ||
        (form.is_projected ? hidden[0] % form.gates != 0 : hidden[0] != form.gates * hidden[1])) {
        const std::string rows =
            text(form.gates == 1 ? "" : text(form.gates, " "), form.is_projected ? "cells" : "hidden");
        fail<ShapeError>(operation, ": the weights must be (", rows, ", features) and (", rows,
                         ", hidden), but their shapes are ", input, " and ", hidden);
    }
    return hidden[1];
}

/// Checks the shape of some sequences, and gives their number.
WEFT_PLANNING inline Index sequence_batch(const char* operation, const Shape& input, Index features, bool batch_first) {
    if (input.size() != 3 || input[2] != features)
        fail<ShapeError>(operation, ": the input must be ", batch_first ? "(N, steps, " : "(steps, N, ", features,
                         "), but its shape is ", input);
    return input[batch_first ? 0 : 1];
}

/// The two products of a recurrent layer, and its loop over the steps.
template <class T, class B>
class Recurrence {
public:
    using Real = arithmetic_t<T>;
    using State = Tensor<Real, B>;

    /// What a layer needs in order to write its next hidden state.
    template <class Product>
    struct Step {
        View<const Real, B> input; ///< the input's share of the gates, with its bias
        Product recurrent;         ///< the lazy share of the last hidden state, with its bias
        View<const Real, B> last;
        View<Real, B> next;
    };

    template <class W, class U, class C, class D>
    Recurrence(const char* operation, const RecurrentForm& form, const W& weight_ih, const U& weight_hh,
               const C& bias_ih, const D& bias_hh)
        : operation_(operation), form_(form),
          size_(check_recurrent_weights(operation, form, weight_ih.shape(), weight_hh.shape())),
          features_(weight_ih.shape()[1]), input_(weight_ih, checked_bias(bias_ih, weight_ih.shape())),
          hidden_(weight_hh, checked_bias(bias_hh, weight_hh.shape())) {}

    template <class W, class U>
    Recurrence(const char* operation, const RecurrentForm& form, const W& weight_ih, const U& weight_hh)
        : operation_(operation), form_(form),
          size_(check_recurrent_weights(operation, form, weight_ih.shape(), weight_hh.shape())),
          features_(weight_ih.shape()[1]), input_(weight_ih), hidden_(weight_hh) {}

    /// That of the hidden state.
    [[nodiscard]] Index size() const { return size_; }

    /// The shape of a state, for an input of this shape.
    [[nodiscard]] Shape state_shape(const Shape& input) const {
        return {sequence_batch(operation_, input, features_, form_.batch_first), size_};
    }

    template <Expression E>
    [[nodiscard]] State initial(const char* name, const Shape& input, const E& state) const {
        if (state.shape() != state_shape(input))
            fail<ShapeError>(operation_, ": ", name, " must have shape ", state_shape(input), ", not ", state.shape());
        return state;
    }

    /// Calls `advance` with each Step. Returns all the hidden states, and leaves the last in `hidden`.
    template <class X, class Advance>
    State run(const X& x, State& hidden, const Advance& advance) const {
        const State inputs = input_(x);
        State output = empty<Real, B>({x.shape()[0], x.shape()[1], size_});
        const auto at = [&](auto& sequence, Index time) {
            return slice(swapaxes(sequence, 0, form_.batch_first ? 1 : 0), time);
        };
        const Index steps = x.shape()[form_.batch_first ? 1 : 0];
        View<const Real, B> last = hidden;
        for (Index count = 0; count < steps; ++count) {
            const Index time = form_.reverse ? steps - 1 - count : count;
            advance(Step<decltype(hidden_(last))>{at(inputs, time), hidden_(last), last, at(output, time)});
            last.rebind(at(std::as_const(output), time));
        }
        hidden = last;
        return output;
    }

private:
    template <class C>
    [[nodiscard]] Tensor<T, B> checked_bias(const C& bias, const Shape& weights) const {
        check_vector(operation_, "a bias", bias.shape(), weights[0]);
        return snapshot<T, B>(bias);
    }

    const char* operation_;
    RecurrentForm form_;
    Index size_;
    Index features_;
    nn::Linear<Real, B> input_;
    nn::Linear<Real, B> hidden_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// The weights and the bias of a convolution or a linear layer.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/creation.hpp>

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

WEFT_PLANNING inline void check_bias(const char* operation, const Shape& bias, Index outputs) {
    if (bias != Shape{outputs})
        fail<ShapeError>(operation, ": the bias must be a vector with one element for each of the ", outputs,
                         " outputs, but its shape is ", bias);
}

/// Adds a bias to sums whose last axis is that of the outputs.
template <Expression S, Expression C>
auto with_bias(const char* operation, const S& sums, const C& bias) {
    check_bias(operation, bias.shape(), sums.shape().back());
    return sums + bias;
}

template <Expression S>
S with_bias(const char* /*operation*/, const S& sums) {
    return sums;
}

/// A copy of an expression from any backend.
template <class T, class B, Expression E>
Tensor<T, B> snapshot(const E& expression) {
    if constexpr (std::same_as<backend_t<E>, B> || std::same_as<loose_backend_t<E>, AnyBackend>)
        return expression;
    else
        return to<B>(expression);
}

/// Copies that never change, so the copies of a layer and the expressions that it has built all share them.
template <class T, class B, bool StaysNarrow = Products<B>::reads_short_floats>
class Parameters {
    /// The type in which the backend reads the weights, so that it does not widen them for every product.
    using Stored = std::conditional_t<StaysNarrow, T, arithmetic_t<T>>;

public:
    /// The first axis of the weights is that of the outputs.
    template <Expression W, Expression C>
    Parameters(const char* operation, const W& weights, const C& bias) {
        check_bias(operation, bias.shape(), weights.shape()[0]);
        state_ = std::make_shared<const State>(snapshot<T, B>(weights), snapshot<T, B>(bias));
    }

    template <Expression W>
    Parameters(const char* operation, const W& weights)
        : Parameters(operation, weights, zeros<T, B>({weights.shape()[0]})) {}

    [[nodiscard]] const Tensor<Stored, B>& weights() const { return state_->weights; }
    [[nodiscard]] const Tensor<T, B>& bias() const { return state_->bias; }

    /// For a product of an `X` and the weights.
    template <Expression X>
    [[nodiscard]] ProductExtras extras(const X& /*input*/) const {
        static_assert(std::same_as<typename product_types_t<X, Tensor<T, B>>::Sum, arithmetic_t<T>>,
                      "weft: the input is wider than the layer's weights; say wf::cast<float> on it");
        return {{}, {state_, &state_->packed}};
    }

private:
    struct State {
        Tensor<Stored, B> weights;
        Tensor<T, B> bias;
        PackedForms packed;

        State(Tensor<T, B>&& own_weights, Tensor<T, B>&& own_bias)
            : weights(std::move(own_weights)), bias(std::move(own_bias)) {}
    };

    std::shared_ptr<const State> state_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

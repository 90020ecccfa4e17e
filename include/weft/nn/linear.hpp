#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/nn/parameters.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/rearrange.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {

WEFT_PLANNING inline void check_linear_weights(const char* operation, const Shape& weights) {
    if (weights.size() != 2)
        fail<ShapeError>(operation, ": the weights must be (out, in), but their shape is ", weights);
}

/// Makes every check, and gives the sums (..., out) of a fully connected layer. Bytes give `int32`.
template <Expression X, Expression W>
auto connect_fully(const char* operation, const X& x, const W& weights, const ProductExtras& extras = {}) {
    using B = product_backend_t<X, W>;
    using Types = product_types_t<X, W>;
    check_linear_weights(operation, weights.shape());
    if (x.rank() == 0 || x.shape().back() != weights.shape()[1])
        fail<ShapeError>(operation, ": the weights ", weights.shape(), " take a last axis of ", weights.shape()[1],
                         ", but the input is ", x.shape());
    const Source sums =
        multiply_matrices<Types, B>(operation, Types::operand(x), Types::weights(transpose(weights), extras), extras);
    return Leaf<typename Types::Sum, B, true>({}, sums.shape(), sums);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// Takes (..., in) and weights (out, in) to (..., out). `half` gives `float`, and integers give `int32` or `int64`.
/// Throws ShapeError if the shapes do not fit.
template <Expression X, Expression W>
[[nodiscard]] auto linear(const X& x, const W& weights) {
    return detail::connect_fully("linear", x, weights);
}

/// The same, plus a bias (out,).
template <Expression X, Expression W, Expression C>
[[nodiscard]] auto linear(const X& x, const W& weights, const C& bias) {
    return detail::with_bias("linear", detail::connect_fully("linear", x, weights), bias);
}

} // namespace WEFT_ABI
inline namespace WEFT_ISA {

/// `linear` with its own copy of the weights and the bias, which it packs once. They may come from any backend.
template <detail::Float T, Backend B = Cpu>
class Linear {
public:
    /// Throws ShapeError unless the shapes are (out, in) and (out,).
    template <Expression W, Expression C>
    WEFT_TAGGED Linear(const W& weights, const C& bias) : parameters_("Linear", checked(weights), bias) {}

    template <Expression W>
    WEFT_TAGGED explicit Linear(const W& weights) : parameters_("Linear", checked(weights)) {}

    /// The lazy result for an input with any leading axes. It may outlive the layer.
    template <Expression X>
    WEFT_TAGGED [[nodiscard]] auto operator()(const X& x) const {
        const auto& input = detail::rounded_if_promoted(x);
        return detail::connect_fully("Linear", input, parameters_.weights(), parameters_.extras(input)) +
               parameters_.bias();
    }

private:
    template <Expression W>
    WEFT_TAGGED static const W& checked(const W& weights) {
        detail::check_linear_weights("Linear", weights.shape());
        return weights; // NOLINT(bugprone-return-const-ref-from-parameter): used within the constructor
    }

    detail::Parameters<T, B, detail::Products<B>::reads_short_floats || detail::Products<B>::reads_narrow_weights>
        parameters_;
};

} // namespace WEFT_ISA
} // namespace weft::nn

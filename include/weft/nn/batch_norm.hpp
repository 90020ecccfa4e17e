#pragma once

// Normalisation by stored statistics. `mean`, `variance`, `gamma` and `beta` have an element for each channel; any
// other shape throws ShapeError.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/norm.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>

#include <concepts>

namespace weft::nn {
inline namespace WEFT_ISA {

/// The parameters of a layer that has taken in the batch norm after it.
template <detail::Float T, Backend B = Cpu>
struct FoldedWeights {
    Tensor<T, B> weights;
    Tensor<T, B> bias;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// `bias` may be a scalar.
template <class B, class W, class A, class M, class V, class G, class C>
auto fold_statistics(const W& weights, const A& bias, const M& mean, const V& variance, const G& gamma, const C& beta,
                     double epsilon) {
    using T = element_t<W>;
    constexpr const char* operation = "fold_batch_norm";
    check_epsilon(operation, epsilon);
    if (weights.rank() < 2)
        fail<ShapeError>(operation, ": the weights need at least 2 axes, but their shape is ", weights.shape());
    const auto check = [&]<class P>(const char* name, const P& parameter) {
        if constexpr (Expression<P>) {
            static_assert(std::same_as<element_t<P>, T>,
                          "weft: fold_batch_norm takes vectors of the weights' type; wf::cast them");
            check_vector(operation, name, parameter.shape(), weights.shape()[0]);
        }
    };
    check("the bias", bias);
    check("the mean", mean);
    check("the variance", variance);
    check("gamma", gamma);
    check("beta", beta);
    const Tensor<arithmetic_t<T>, B> scale = gamma / sqrt(variance + epsilon);
    return nn::FoldedWeights<T, B>{weights * along_axis(scale, 0, weights.rank()), (bias - mean) * scale + beta};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// `(x - mean) / sqrt(variance + epsilon)`, for a batch of two or more axes.
template <Expression X, Expression M, Expression V>
[[nodiscard]] auto batch_norm(const X& x, const M& mean, const V& variance, const NormOptions& options = {}) {
    using B = detail::common_backend_t<X, M, V>;
    detail::check_epsilon("batch_norm", options.epsilon);
    const detail::ChannelAxis channels("batch_norm", x.shape(), options.layout);
    const auto scale = detail::computed_once<B>(1 / sqrt(channels.along("the variance", variance) + options.epsilon));
    return (cast<detail::fraction_t<detail::element_t<X>>>(x) - channels.along("the mean", mean)) * scale;
}

/// The same, times `gamma` and plus `beta`.
template <Expression X, Expression M, Expression V, Expression G, Expression C>
[[nodiscard]] auto batch_norm(const X& x, const M& mean, const V& variance, const G& gamma, const C& beta,
                              const NormOptions& options = {}) {
    using B = detail::common_backend_t<X, M, V, G, C>;
    detail::check_epsilon("batch_norm", options.epsilon);
    const detail::ChannelAxis channels("batch_norm", x.shape(), options.layout);
    const auto scale = detail::computed_once<B>(channels.along("gamma", gamma) /
                                                sqrt(channels.along("the variance", variance) + options.epsilon));
    return detail::quick_fma(cast<detail::fraction_t<detail::element_t<X>>>(x) - channels.along("the mean", mean),
                             scale, channels.along("beta", beta));
}

/// The weights (out, ...) and bias with which a convolution or a linear layer also does the batch norm that follows it.
/// They are computed eagerly, and have the type of the arguments, which must all have the same.
template <Expression W, Expression A, Expression M, Expression V, Expression G, Expression C>
    requires detail::Float<detail::element_t<W>>
[[nodiscard]] auto fold_batch_norm(const W& weights, const A& bias, const M& mean, const V& variance, const G& gamma,
                                   const C& beta, double epsilon = 1e-5) {
    using B = detail::common_backend_t<W, A, M, V, G, C>;
    return detail::fold_statistics<B>(weights, bias, mean, variance, gamma, beta, epsilon);
}

/// The same for a layer that has no bias.
template <Expression W, Expression M, Expression V, Expression G, Expression C>
    requires detail::Float<detail::element_t<W>>
[[nodiscard]] auto fold_batch_norm(const W& weights, const M& mean, const V& variance, const G& gamma, const C& beta,
                                   double epsilon = 1e-5) {
    using B = detail::common_backend_t<W, M, V, G, C>;
    return detail::fold_statistics<B>(weights, 0, mean, variance, gamma, beta, epsilon);
}

} // namespace WEFT_ABI
} // namespace weft::nn

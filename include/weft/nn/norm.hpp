#pragma once

// Normalisation by the statistics of the input. Each gives `float` for integers.
// Each throws ShapeError for a parameter of the wrong shape, and ValueError for an epsilon that is negative or NaN.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/nn/channels.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/moments.hpp>
#include <weft/ops/power.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/reducers.hpp>
#include <weft/ops/reducing.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/take.hpp>

#include <cstddef>
#include <cstdint>
#include <tuple>

namespace weft::nn {
inline namespace WEFT_ISA {

struct NormOptions {
    double epsilon = 1e-5; ///< added to the variance
    Layout layout = Layout::nhwc;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

inline void check_epsilon(const char* operation, double epsilon) {
    if (!(epsilon >= 0))
        fail<ValueError>(operation, ": epsilon cannot be negative, but it is ", epsilon);
}

/// A rounded mean that is clamped to the extremes of its row, so it is exact for a flat one, even if the sum overflows.
template <class T>
struct MeanEstimate {
    using State = std::tuple<T, T, T>;
    using Parameter = T;

    static constexpr State identity() { return {T{0}, worst_value<Op::minimum, T>(), worst_value<Op::maximum, T>()}; }

    template <class V>
    WEFT_INLINE static auto lift(const V& value) {
        const auto x = convert<T>(value);
        return std::tuple(x, x, x);
    }
    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        return {std::get<0>(a) + std::get<0>(b), primitive<Op::minimum, T>(std::get<1>(a), std::get<1>(b)),
                primitive<Op::maximum, T>(std::get<2>(a), std::get<2>(b))};
    }
    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& count) {
        const auto& [sum, least, greatest] = state;
        return primitive<Op::minimum, T>(primitive<Op::maximum, T>(sum / count, least), greatest);
    }
};

template <class T, class E>
auto estimate_mean(const Reducing& rows, const E& x) {
    return rows.with<MeanEstimate<T>>(static_cast<T>(rows.frame.row_length()), x);
}

/// `(x - mean) / sqrt(variance + epsilon)`. The mean is subtracted in two parts, an estimate and then the mean of what
/// that leaves. Where the variance is small, the division would magnify the error of a rounded mean.
template <class B, class E>
auto standardize(const char* operation, const E& input, const Axes& axes, double epsilon) {
    using T = fraction_t<element_t<E>>;
    check_epsilon(operation, epsilon);
    const Reducing rows(operation, input.shape(), axes, keepdims);
    const auto x = computed_once<B>(input);
    const auto estimate = estimate_mean<T>(rows, x);
    const T count = static_cast<T>(rows.frame.row_length());
    const auto centred = x - estimate;
    return (centred - rows.with<Mean<T>>(count, centred)) *
           (1 / sqrt(rows.with<SquaredDeviations<T>>(count, x, estimate) / count + epsilon));
}

/// The last axes of `shape`, which must have the shape of `gamma`.
inline Shape layer_norm_axes(const Shape& shape, const Shape& gamma) {
    Shape axes;
    for (std::size_t back = 1; back <= gamma.size() && back <= shape.size(); ++back) {
        if (shape[shape.size() - back] == gamma[gamma.size() - back])
            axes.push_back(-static_cast<Index>(back));
    }
    if (gamma.empty() || axes.size() != gamma.size())
        fail<ShapeError>("layer_norm: gamma must have the shape of the last axes of ", shape, ", not ", gamma);
    return axes;
}

/// `standardize` over runs of channels. The moments of each channel come first, since a group's few adjacent channels
/// would not fill a register.
template <class B, class E>
auto standardize_groups(const E& input, const ChannelAxis& channels, Index groups, double epsilon) {
    using T = fraction_t<element_t<E>>;
    check_epsilon(channels.operation, epsilon);
    const Shape grouped{input.shape()[0], groups, channels.group_size(groups)};
    const Reducing planes(channels.operation, input.shape(), channels.spatial, keepdims);
    const Reducing runs(channels.operation, grouped, -1, keepdims);
    const auto for_channels = [&](const auto& of_groups) {
        return erased<B>(reshape(broadcast_to(computed_once<B>(of_groups), grouped), planes.shape));
    };
    const auto x = computed_once<B>(input);
    const T count = static_cast<T>(channels.pixels);
    const auto estimates = estimate_mean<T>(planes, x);
    const auto squares = reshape(planes.with<SquaredDeviations<T>>(count, x, estimates), grouped);
    const auto estimate = estimate_mean<T>(runs, reshape(estimates, grouped));
    // From the estimate of each group to the mean of each of its channels.
    const auto offsets = computed_once<B>(reshape(estimates, grouped) - estimate +
                                          reshape(planes.with<Mean<T>>(count, x - estimates), grouped));
    const auto residual = mean_of<false>(runs, offsets);
    const auto variance = mean_of<false>(runs, squares / count + square(offsets - residual));
    return (x - for_channels(estimate) - for_channels(residual)) * for_channels(1 / sqrt(variance + epsilon));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// `(x - mean) / sqrt(variance + epsilon)` over the last axis.
template <Expression X>
[[nodiscard]] auto layer_norm(const X& x, double epsilon = 1e-5) {
    return detail::standardize<backend_t<X>>("layer_norm", x, -1, epsilon);
}

/// The same over as many of the last axes as `gamma` has, times `gamma`.
template <Expression X, Expression G>
[[nodiscard]] auto layer_norm(const X& x, const G& gamma, double epsilon = 1e-5) {
    const Shape axes = detail::layer_norm_axes(x.shape(), gamma.shape());
    return detail::standardize<detail::common_backend_t<X, G>>("layer_norm", x, axes, epsilon) * gamma;
}

/// The same, plus `beta`, which has the shape of `gamma`.
template <Expression X, Expression G, Expression C>
[[nodiscard]] auto layer_norm(const X& x, const G& gamma, const C& beta, double epsilon = 1e-5) {
    const Shape axes = detail::layer_norm_axes(x.shape(), gamma.shape());
    if (beta.shape() != gamma.shape())
        detail::fail<ShapeError>("layer_norm: beta must have shape ", gamma.shape(), ", not ", beta.shape());
    return detail::quick_fma(detail::standardize<detail::common_backend_t<X, G, C>>("layer_norm", x, axes, epsilon),
                             gamma, beta);
}

/// `(x - mean) / sqrt(variance + epsilon)` over any axes, with ACL's epsilon.
template <Expression X>
[[nodiscard]] auto mean_stddev_norm(const X& x, const detail::Axes& axes = -1, double epsilon = 1e-8) {
    return detail::standardize<backend_t<X>>("mean_stddev_norm", x, axes, epsilon);
}

/// Standardises each channel of each item of a batch that has one or more spatial axes.
template <Expression X>
[[nodiscard]] auto instance_norm(const X& x, const NormOptions& options = {}) {
    const detail::ChannelAxis channels("instance_norm", x.shape(), options.layout, 3);
    return detail::standardize<backend_t<X>>("instance_norm", x, channels.spatial, options.epsilon);
}

/// The same, times `gamma` and plus `beta`, which have an element for each channel.
template <Expression X, Expression G, Expression C>
[[nodiscard]] auto instance_norm(const X& x, const G& gamma, const C& beta, const NormOptions& options = {}) {
    using B = detail::common_backend_t<X, G, C>;
    const detail::ChannelAxis channels("instance_norm", x.shape(), options.layout, 3);
    return detail::quick_fma(detail::standardize<B>("instance_norm", x, channels.spatial, options.epsilon),
                             channels.along("gamma", gamma), channels.along("beta", beta));
}

/// Standardises each of `groups` runs of channels, in each item of a batch.
template <Expression X>
[[nodiscard]] auto group_norm(const X& x, std::int64_t groups, const NormOptions& options = {}) {
    const detail::ChannelAxis channels("group_norm", x.shape(), options.layout);
    return detail::standardize_groups<backend_t<X>>(x, channels, groups, options.epsilon);
}

/// The same, times `gamma` and plus `beta`, which have an element for each channel.
template <Expression X, Expression G, Expression C>
[[nodiscard]] auto group_norm(const X& x, std::int64_t groups, const G& gamma, const C& beta,
                              const NormOptions& options = {}) {
    using B = detail::common_backend_t<X, G, C>;
    const detail::ChannelAxis channels("group_norm", x.shape(), options.layout);
    return detail::quick_fma(detail::standardize_groups<B>(x, channels, groups, options.epsilon),
                             channels.along("gamma", gamma), channels.along("beta", beta));
}

/// `x / max(sqrt(sum(x * x)), epsilon)` over one axis or several. ACL bounds the sum, so its 1e-12 is 1e-6 here.
template <Expression X>
[[nodiscard]] auto l2_normalize(const X& x, const detail::Axes& axes = -1, double epsilon = 1e-12) {
    using Squares = detail::SumOfSquares<detail::fraction_t<detail::element_t<X>>>;
    detail::check_epsilon("l2_normalize", epsilon);
    const detail::Reducing rows("l2_normalize", x.shape(), axes, keepdims);
    const auto input = detail::computed_once<backend_t<X>>(x);
    return input / maximum(sqrt(rows.with<Squares>({}, input)), epsilon);
}

} // namespace WEFT_ABI
} // namespace weft::nn

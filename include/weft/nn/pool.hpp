#pragma once

// Pooling. Padding is never read: a maximum ignores it, and a sum takes it for 0. A maximum has the type of the input
// and keeps NaN; averages and norms give `float` for integers. Each throws ValueError for a size out of range, and
// ShapeError for the wrong rank or a window that does not fit.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/pooling.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/moments.hpp>
#include <weft/ops/reducers.hpp>
#include <weft/ops/reducing.hpp>
#include <weft/ops/selection.hpp>

namespace weft::nn {
inline namespace WEFT_ISA {

struct GlobalPoolOptions {
    Layout layout = Layout::nhwc;
    bool keepdims = true;          ///< false gives (N, C)
    bool root_mean_square = false; ///< L2 pooling divides its sum by the number of pixels, as in ACL
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// A window that lies wholly in the padding gives 0.
struct WindowMean {
    template <class V, class C>
    WEFT_INLINE V operator()(const V& sum, const C& /*count*/, const C& divisor) const {
        return sum / convert<element_t<V>>(maximum(divisor, 1));
    }
};

struct WindowRoot {
    template <class V, class C, class N>
    WEFT_INLINE V operator()(const V& sum, const C& count, const C& divisor, const N& divides) const {
        return sqrt(WindowMean{}(sum, count, divisor * divides));
    }
};

template <class E>
auto pool_maxima(const Pooling& pooling, const E& x) {
    using T = canonical_t<element_t<E>>;
    return pooling.with<Extreme<Op::maximum, T>, WindowState<T>>(x);
}

template <class E>
auto pool_means(const Pooling& pooling, const E& x) {
    return pooling.with<Sum<fraction_t<element_t<E>>>, WindowMean>(x);
}

template <class E>
auto pool_norms(const Pooling& pooling, const E& x, bool divides) {
    return pooling.with<SumOfSquares<fraction_t<element_t<E>>>, WindowRoot>(x, divides ? 1 : 0);
}

inline Reducing global_pooling(const char* operation, const Shape& input, const nn::GlobalPoolOptions& options) {
    return {operation, input, ChannelAxis(operation, input, options.layout, 3).spatial, KeepDims(options.keepdims)};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// The greatest element of each window of a batch of images.
template <Expression E>
[[nodiscard]] auto max_pool2d(const E& x, const PoolOptions& options = {}) {
    return detail::pool_maxima(detail::describe_pooling("max_pool2d", x.shape(), options), x);
}

/// The mean of each window.
template <Expression E>
[[nodiscard]] auto avg_pool2d(const E& x, const PoolOptions& options = {}) {
    return detail::pool_means(detail::describe_pooling("avg_pool2d", x.shape(), options), x);
}

/// The root of the sum of the squares in each window, or of their mean.
template <Expression E>
[[nodiscard]] auto l2_pool2d(const E& x, const PoolOptions& options = {}) {
    return detail::pool_norms(detail::describe_pooling("l2_pool2d", x.shape(), options), x, options.root_mean_square);
}

/// `max_pool2d` for a batch of volumes.
template <Expression E>
[[nodiscard]] auto max_pool3d(const E& x, const Pool3dOptions& options = {}) {
    return detail::pool_maxima(detail::describe_pooling("max_pool3d", x.shape(), options), x);
}

/// `avg_pool2d` for a batch of volumes.
template <Expression E>
[[nodiscard]] auto avg_pool3d(const E& x, const Pool3dOptions& options = {}) {
    return detail::pool_means(detail::describe_pooling("avg_pool3d", x.shape(), options), x);
}

/// `l2_pool2d` for a batch of volumes.
template <Expression E>
[[nodiscard]] auto l2_pool3d(const E& x, const Pool3dOptions& options = {}) {
    return detail::pool_norms(detail::describe_pooling("l2_pool3d", x.shape(), options), x, options.root_mean_square);
}

/// The greatest element of each channel of each item of a batch that has one or more spatial axes.
template <Expression E>
[[nodiscard]] auto global_max_pool(const E& x, const GlobalPoolOptions& options = {}) {
    using Greatest = detail::Extreme<detail::Op::maximum, detail::canonical_t<detail::element_t<E>>>;
    return detail::global_pooling("global_max_pool", x.shape(), options).of_elements().template with<Greatest>({}, x);
}

/// The mean of each channel, likewise.
template <Expression E>
[[nodiscard]] auto global_avg_pool(const E& x, const GlobalPoolOptions& options = {}) {
    return detail::mean_of<false>(detail::global_pooling("global_avg_pool", x.shape(), options), x);
}

/// The root of the sum of the squares of each channel, or of their mean, likewise.
template <Expression E>
[[nodiscard]] auto global_l2_pool(const E& x, const GlobalPoolOptions& options = {}) {
    using Squares = detail::SumOfSquares<detail::fraction_t<detail::element_t<E>>>;
    const detail::Reducing planes = detail::global_pooling("global_l2_pool", x.shape(), options);
    return sqrt(planes.with<Squares>({}, x) / (options.root_mean_square ? planes.frame.row_length() : 1));
}

} // namespace WEFT_ABI
} // namespace weft::nn

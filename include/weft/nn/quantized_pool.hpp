#pragma once

// Pooling from stored integers of 8 or 16 bits to the same type. Each function throws as its float form and `quantize`
// do, and rounds by `output.rounding`.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/image/rounding.hpp>
#include <weft/nn/pool.hpp>
#include <weft/nn/rescaling.hpp>
#include <weft/ops/quantize.hpp>
#include <weft/ops/sign.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The mean of some stored integers, from their exact sum. Padding counts as a real 0.
template <class T>
struct QuantizedMean {
    template <class V, class C, class Z, class S, class K>
    WEFT_INLINE auto operator()(const V& sum, const C& count, const C& divisor, const Z& input_zero_point,
                                const S& step, const Z& zero_point, const K& rule) const {
        const V centred = sum - lift<element_t<V>, domain_t<V>>(count) * input_zero_point;
        const auto total = convert<float>(centred);
        auto steps = total / (primitive<Op::maximum, float>(divisor, 1) * step);
        const auto slack = derived_scalar(rule, truncation_slack(static_cast<Rounding>(scalar_value(rule)), 3));
        // A float holds a smaller sum exactly.
        steps = choose<float>(abs(total) < 0x1p24F, steps, snap_to_whole(steps, slack));
        return Quantize<T>{}(steps, 1, zero_point, rule);
    }
};

struct SnapToWhole {
    template <class V, class S>
    WEFT_INLINE V operator()(const V& x, const S& slack) const {
        return snap_to_whole(x, slack);
    }
};

template <class E, class Options>
auto quantized_maxima(const char* name, const E& x, const Quantization& input, const Quantization& output,
                      const Options& options) {
    const Rescaling<element_t<E>> rescaling(name, input, output);
    return rescaling.finish(rescaling.centred(pool_maxima(describe_pooling(name, x.shape(), options), x)));
}

/// How many elements a window has, as a `double`, which cannot overflow.
inline double window_taps(const Shape& window) {
    double taps = 1;
    for (const Index side : window)
        taps *= static_cast<double>(side);
    return taps;
}

template <class E, class Options>
auto quantized_means(const char* name, const E& x, const Quantization& input, const Quantization& output,
                     const Options& options) {
    using T = canonical_t<element_t<E>>;
    constexpr std::int32_t most_taps = std::int32_t{1} << (31 - 8 * sizeof(T));
    const Rescaling<T> rescaling(name, input, output);
    const Pooling pooling = describe_pooling(name, x.shape(), options);
    if (window_taps(options.window.shape()) > most_taps)
        fail<ValueError>(name, ": the window ", options.window.shape(), " has more than ", most_taps, " elements");
    return pooling.with<Sum<std::int32_t>, QuantizedMean<T>>(x, input.zero_point, rescaling.to.scale, output.zero_point,
                                                             static_cast<int>(output.rounding));
}

template <class E, class Options>
auto quantized_norms(const char* name, const E& x, const Quantization& input, const Quantization& output,
                     const Options& options) {
    const Rescaling<element_t<E>> rescaling(name, input, output);
    const auto norms =
        pool_norms(describe_pooling(name, x.shape(), options), rescaling.centred(x), options.root_mean_square);
    // The root halves the relative error of the sum.
    const double roundings = window_taps(options.window.shape()) / 2 + 2;
    return rescaling.finish(make_map<SnapToWhole>(name, norms, truncation_slack(output.rounding, roundings)));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// If the two parameters are equal, `max_pool2d` itself gives the same with less work.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_max_pool2d(const E& x, const Quantization& input, const Quantization& output,
                                        const PoolOptions& options = {}) {
    return detail::quantized_maxima("quantized_max_pool2d", x, input, output, options);
}

/// The sum of each window is exact. Throws ValueError for a window so large that it might not fit an `int32`.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_avg_pool2d(const E& x, const Quantization& input, const Quantization& output,
                                        const PoolOptions& options = {}) {
    return detail::quantized_means("quantized_avg_pool2d", x, input, output, options);
}

/// Sums the squares in `float`, in an order that all backends share.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_l2_pool2d(const E& x, const Quantization& input, const Quantization& output,
                                       const PoolOptions& options = {}) {
    return detail::quantized_norms("quantized_l2_pool2d", x, input, output, options);
}

/// `quantized_max_pool2d` for a batch of volumes.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_max_pool3d(const E& x, const Quantization& input, const Quantization& output,
                                        const Pool3dOptions& options = {}) {
    return detail::quantized_maxima("quantized_max_pool3d", x, input, output, options);
}

/// `quantized_avg_pool2d` for a batch of volumes.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_avg_pool3d(const E& x, const Quantization& input, const Quantization& output,
                                        const Pool3dOptions& options = {}) {
    return detail::quantized_means("quantized_avg_pool3d", x, input, output, options);
}

/// `quantized_l2_pool2d` for a batch of volumes.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_l2_pool3d(const E& x, const Quantization& input, const Quantization& output,
                                       const Pool3dOptions& options = {}) {
    return detail::quantized_norms("quantized_l2_pool3d", x, input, output, options);
}

/// The mean of each channel of each item, from its exact sum.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_global_avg_pool(const E& x, const Quantization& input, const Quantization& output,
                                             const GlobalPoolOptions& options = {}) {
    using T = detail::canonical_t<detail::element_t<E>>;
    constexpr const char* name = "quantized_global_avg_pool";
    const detail::Rescaling<T> rescaling(name, input, output);
    const detail::Reducing planes = detail::global_pooling(name, x.shape(), options);
    const std::int64_t count = planes.frame.row_length();
    return detail::make_map<detail::QuantizedMean<T>>(name, planes.with<detail::Sum<std::int64_t>>({}, x), count, count,
                                                      input.zero_point, rescaling.to.scale, output.zero_point,
                                                      static_cast<int>(output.rounding));
}

} // namespace WEFT_ABI
} // namespace weft::nn

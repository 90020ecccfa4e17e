#pragma once

// Chooses scales and zero points from the extremes of sample data.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/opaque.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/extrema.hpp>
#include <weft/ops/quantization.hpp>
#include <weft/ops/rearrange.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

namespace weft::nn {
inline namespace WEFT_ISA {

struct CalibrationOptions {
    /// Puts 0 in the middle of the type, which for a signed one is a zero point of 0. Weights usually want this.
    bool symmetric = false;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
Quantization quantization_for(const char* operation, const ValueRange& range, bool is_symmetric) {
    if (!local::isfinite(range.min) || !local::isfinite(range.max) || range.min > range.max)
        fail<ValueError>(operation, ": the values must have a finite range, but it is from ", range.min, " to ",
                         range.max);
    constexpr float lowest = std::numeric_limits<T>::min();
    constexpr float highest = std::numeric_limits<T>::max();
    constexpr float middle = (lowest + highest + 1) / 2;
    // Zero must be exact, for padding.
    const float low = local::min(range.min, 0.F);
    const float high = local::max(range.max, 0.F);
    // Halving is exact, and keeps the difference finite.
    const float step = is_symmetric ? rounded_quotient(local::max(-low, high), highest - middle)
                                    : rounded_quotient(opaque(high / 2) - opaque(low / 2), (highest - lowest) / 2);
    // A device may take a denormal scale for 0.
    const float scale = low == high ? 1 : local::max(step, min_v<float>);
    const float zero_point =
        is_symmetric ? middle : local::min(local::nearbyint(lowest - rounded_quotient(low, scale)), highest);
    return {scale, static_cast<std::int32_t>(zero_point)};
}

/// The range of each of `count` equal runs of the elements. That of no elements is from 0 to 0.
template <Expression E>
std::vector<ValueRange> ranges_of_runs(const E& samples, Index count) {
    require_real<element_t<E>>();
    std::vector<ValueRange> ranges(static_cast<std::size_t>(count), {0, 0});
    if (samples.size() == 0)
        return ranges;
    const Tensor<float, backend_t<E>> values = cast<float>(samples);
    const Tensor<float> lows = to<Cpu>(weft::min(reshape(values, {count, -1}), 1));
    const Tensor<float> highs = to<Cpu>(weft::max(reshape(values, {count, -1}), 1));
    for (std::size_t i = 0; i < ranges.size(); ++i)
        ranges[i] = {lows(i), highs(i)};
    return ranges;
}

template <class T, Expression E>
AxisQuantization quantization_along(const char* operation, const E& samples, Index axis, bool is_symmetric) {
    const std::size_t first = normalize_axis(operation, axis, samples.shape());
    Shape order{first};
    for (std::size_t other = 0; other < samples.rank(); ++other) {
        if (other != first)
            order.push_back(static_cast<Index>(other));
    }
    AxisQuantization result{.axis = axis};
    for (const ValueRange& range : ranges_of_runs(transpose(samples, order), samples.shape()[first])) {
        const Quantization q = quantization_for<T>(operation, range, is_symmetric);
        result.scales.push_back(q.scale);
        result.zero_points.push_back(q.zero_point);
    }
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// The parameters with the finest scale under which a `T` covers a range and holds 0 exactly. A range of nothing but 0
/// gets a scale of 1. Throws ValueError unless the range is finite and in order.
template <detail::Quantized T>
[[nodiscard]] Quantization choose_quantization(const ValueRange& range, const CalibrationOptions& options = {}) {
    return detail::quantization_for<T>("choose_quantization", range, options.symmetric);
}

/// The same for the range of some samples, which are evaluated eagerly. Throws ValueError for NaN or an infinity.
template <detail::Quantized T, Expression E>
[[nodiscard]] Quantization choose_quantization(const E& samples, const CalibrationOptions& options = {}) {
    return choose_quantization<T>(detail::ranges_of_runs(samples, 1)[0], options);
}

/// The same for each position along an axis.
template <detail::Quantized T, Expression E, detail::Integer Axis>
[[nodiscard]] AxisQuantization choose_quantization(const E& samples, Axis axis,
                                                   const CalibrationOptions& options = {}) {
    return detail::quantization_along<T>("choose_quantization", samples, detail::to_index(axis), options.symmetric);
}

} // namespace WEFT_ABI
} // namespace weft::nn

#pragma once

// Softmax and its logarithm, from stored integers to the same type. The powers come from a table and are summed as
// integers, so every backend agrees. Each throws as `softmax` and `dequantize` do, and ValueError for a `beta` that is
// negative or not finite.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/nn/softmax.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/quantize.hpp>
#include <weft/ops/take.hpp>

#include <cmath>
#include <cstdint>
#include <numbers>
#include <tuple>

namespace weft::detail {
inline namespace WEFT_ABI {

inline constexpr int power_bits = 30;

/// For each element, how many steps it lies below the maximum of its row, and its power; and the sum of a row's powers.
template <class E>
auto tabulated_powers(const char* operation, const E& x, const Quantization& input, const Axes& axes, double beta) {
    using T = canonical_t<element_t<E>>;
    check_quantization<T>(operation, input);
    if (beta < 0 || !local::isfinite(beta))
        fail<ValueError>(operation, ": beta must be finite and not negative, but is ", beta);
    const Reducing rows(operation, x.shape(), axes, keepdims);
    const auto table = tabulate<std::int32_t, backend_t<E>>(operation, {1 << (8 * sizeof(T))}, [&](Index steps) {
        const double distance = static_cast<double>(steps) * input.scale;
        return static_cast<std::int32_t>(std::lround(local::ldexp(std::exp(-beta * distance), power_bits)));
    });
    const auto steps_down = cast<unsigned_t<sizeof(T)>>(rows.with<Extreme<Op::maximum, T>>({}, x) - x);
    const auto powers = take(table, steps_down, 0, {IndexMode::clip});
    return std::tuple(steps_down, powers, cast<float>(rows.with<Sum<std::int64_t>>({}, powers)));
}

/// The logarithm of a sum of such powers, within 1e-5. The last bits of `log` differ by backend, and these do not.
struct LogOfPowers {
    template <class V>
    WEFT_INLINE V operator()(const V& sum) const {
        const auto bits = reinterpret_as<std::int32_t>(sum);
        const V mantissa = reinterpret_as<float>((bits & 0x7fffff) | 0x3f800000);
        const V z = (mantissa - 1) / (mantissa + 1);
        const V s = z * z;
        return convert<float>((bits >> 23) - (127 + power_bits)) * std::numbers::ln2 +
               z * (2 + s * (2.0 / 3 + s * (2.0 / 5 + s * (2.0 / 7 + s * (2.0 / 9)))));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// `softmax`, with the parameters of `quantized_sigmoid`: for bytes, a scale of 1/256 and the lowest value as the zero
/// point.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_softmax(const E& x, const Quantization& input, const detail::Axes& axes = -1,
                                     const SoftmaxOptions& options = {}) {
    using T = detail::canonical_t<detail::element_t<E>>;
    const auto [steps_down, powers, sums] = detail::tabulated_powers("quantized_softmax", x, input, axes, options.beta);
    return quantize<T>(powers * (1 / sums), sizeof(T) == 1 ? Quantization{0x1p-8F, detail::min_v<T>}
                                                           : Quantization{1 / (detail::max_v<T> + 1.0F), 0});
}

/// `log_softmax` of bytes, with a scale of 1/16 and the highest value as the zero point.
template <detail::ByteExpression E>
[[nodiscard]] auto quantized_log_softmax(const E& x, const Quantization& input, const detail::Axes& axes = -1,
                                         const SoftmaxOptions& options = {}) {
    using T = detail::canonical_t<detail::element_t<E>>;
    constexpr const char* name = "quantized_log_softmax";
    const auto [steps_down, powers, sums] = detail::tabulated_powers(name, x, input, axes, options.beta);
    // One step of 16 already saturates.
    const double step = detail::local::min(options.beta * input.scale, 16.0);
    return quantize<T>(cast<float>(steps_down) * -step - detail::make_map<detail::LogOfPowers>(name, sums),
                       {0x1p-4F, detail::max_v<T>});
}

} // namespace WEFT_ABI
} // namespace weft::nn

#pragma once

// Activations from stored integers of 8 or 16 bits to the same type. The host computes the result for every integer as
// the expression is built, so all backends give the same. Each function throws as `quantize` does.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/quantize.hpp>
#include <weft/ops/take.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
inline constexpr std::int32_t stored_count = std::int32_t{1} << (8 * sizeof(T));

/// The table is in the order of the bits, so a signed integer needs no offset.
template <class E, class Function>
auto look_up_stored(const char* operation, const E& x, const Quantization& input, const Quantization& output,
                    const Function& function) {
    using T = canonical_t<element_t<E>>;
    check_quantization<T>(operation, input);
    check_quantization<T>(operation, output);
    const auto results = tabulate<float, Cpu>(operation, {stored_count<T>}, [&](Index bits) {
        const float real = input.scale * static_cast<float>(static_cast<T>(bits) - input.zero_point);
        return static_cast<float>(function(double{real}));
    });
    const Tensor<T> table = quantize<T>(results, output);
    return take(to<backend_t<E>>(table), cast<std::make_unsigned_t<T>>(x), 0, {IndexMode::clip});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// `quantize(function(dequantize(x, input)), output)` for a plain function of a `double`, which is not kept.
template <detail::QuantizedExpression E, std::invocable<double> Function>
[[nodiscard]] auto quantized_activation(const E& x, const Quantization& input, const Quantization& output,
                                        const Function& function) {
    return detail::look_up_stored("quantized_activation", x, input, output, function);
}

/// `sigmoid`, with ACL's fixed output. Bytes have a scale of 1/256 and their lowest value as the zero point. `int16`
/// has 1/32768 and 0, and `uint16` 1/65536 and 0.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_sigmoid(const E& x, const Quantization& input) {
    using T = detail::element_t<E>;
    constexpr std::int32_t zero_point = sizeof(T) == 1 ? std::numeric_limits<T>::min() : 0;
    constexpr float steps = std::numeric_limits<T>::max() + 1 - zero_point;
    return detail::look_up_stored("quantized_sigmoid", x, input, {1 / steps, zero_point},
                                  [](double real) { return 1 / (1 + std::exp(-real)); });
}

/// `tanh`, with ACL's fixed output: a scale of 1/128 or 1/32768, and the middle of the type as the zero point.
template <detail::QuantizedExpression E>
[[nodiscard]] auto quantized_tanh(const E& x, const Quantization& input) {
    using T = detail::element_t<E>;
    constexpr std::int32_t steps = detail::stored_count<T> / 2;
    return detail::look_up_stored("quantized_tanh", x, input, {1.F / steps, std::is_signed_v<T> ? 0 : steps},
                                  [](double real) { return std::tanh(real); });
}

} // namespace WEFT_ABI
} // namespace weft::nn

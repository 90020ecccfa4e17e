#pragma once

// Converts between real values and stored integers. Both conversions are maps, so they fuse with what lies between them
// into one loop.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/quantization.hpp>
#include <weft/ops/round_by_rule.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
struct Quantize {
    template <class V, class S, class Z, class K>
    WEFT_INLINE auto operator()(const V& real, const S& scale, [[maybe_unused]] const Z& zero_point,
                                const K& rule) const {
        auto steps = primitive<Op::divide, float>(real, scale);
        if (may_be_set(derived_scalar(rule, static_cast<Rounding>(scalar_value(rule)) != Rounding::half_even)))
            steps = RoundByRule{}(steps, rule);
        const auto whole = saturate_cast<std::int32_t>(steps);
        if constexpr (sizeof(T) == 4) {
            return whole;
        } else {
            using Wide = signed_t<2 * sizeof(T)>;
            return saturate_cast<T>(primitive<Op::add_sat, Wide>(saturate_cast<Wide>(whole), zero_point));
        }
    }
};

struct Dequantize {
    template <class V, class S, class Z>
    WEFT_INLINE auto operator()(const V& stored, const S& scale, const Z& zero_point) const {
        return primitive<Op::multiply, float>(primitive<Op::subtract, std::int32_t>(stored, zero_point), scale);
    }
};

/// The map `F` of `x`, the scale and the zero point of a `T`, and some more numbers.
template <class F, class T, class E, class Q, class... Numbers>
auto map_with_quantization(const char* operation, const E& x, const Q& q, Numbers... numbers) {
    using B = backend_t<E>;
    const Shape spread = check_quantization<T>(operation, q, x.shape());
    const QuantizationLists lists = lists_of(q);
    return make_map<F>(
        operation, x, parameter_operand<Q, B>(operation, spread, [&](Index i) { return lists.scale(i); }),
        parameter_operand<Q, B>(operation, spread, [&](Index i) { return lists.zero_point(i); }), numbers...);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// `round(x / scale) + zero_point` in `float`, clamped to an integer `T` of 8 or 16 bits, or `int32`. NaN gives the
/// zero point. Throws ValueError for a scale that is not positive and finite, or a zero point that `T` cannot hold;
/// that of an `int32` must be 0.
template <detail::QuantizedOrSum T, Expression E>
[[nodiscard]] auto quantize(const E& x, const Quantization& q) {
    return detail::map_with_quantization<detail::Quantize<detail::canonical_t<T>>, T>("quantize", x, q,
                                                                                      static_cast<int>(q.rounding));
}

/// The same along an axis. Throws ShapeError if the lists do not fit it.
template <detail::QuantizedOrSum T, Expression E>
[[nodiscard]] auto quantize(const E& x, const AxisQuantization& q) {
    return detail::map_with_quantization<detail::Quantize<detail::canonical_t<T>>, T>("quantize", x, q,
                                                                                      static_cast<int>(q.rounding));
}

/// `scale * (x - zero_point)`, as a `float`. It takes the types that `quantize` gives, and throws as that does.
template <Expression E>
    requires detail::QuantizedOrSum<detail::element_t<E>>
[[nodiscard]] auto dequantize(const E& x, const Quantization& q) {
    return detail::map_with_quantization<detail::Dequantize, detail::element_t<E>>("dequantize", x, q);
}

/// The same along an axis.
template <Expression E>
    requires detail::QuantizedOrSum<detail::element_t<E>>
[[nodiscard]] auto dequantize(const E& x, const AxisQuantization& q) {
    return detail::map_with_quantization<detail::Dequantize, detail::element_t<E>>("dequantize", x, q);
}

} // namespace WEFT_ABI
} // namespace weft

#pragma once

// The fixed-point output stage of the Arm Compute Library's GEMMLowp. It uses no float, so every backend agrees.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/opaque.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/quantization.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The factor `multiplier / 2^(32 + shift)`. The shift is negative from a half on.
struct FixedFactor {
    std::int32_t multiplier;
    std::int32_t shift;
};

/// The ratio of two scales, in `float`, whose 24 bits the multiplier holds exactly.
template <std::same_as<float> F>
WEFT_PLANNING FixedFactor fixed_factor(const char* operation, F from, F to) {
    const F ratio = from / to;
    if (!(ratio <= max_v<F>))
        fail<ValueError>(operation, ": the ratio of the scales ", from, " and ", to, " is not finite");
    int exponent = 0;
    const F fraction = local::frexp(ratio, &exponent);
    // From 2^19 on, every sum but 0 saturates.
    return {static_cast<std::int32_t>(fraction * 0x1p31F), -1 - (exponent < 20 ? exponent : 20)};
}

/// The stored integers between which results are clamped.
template <class T>
struct StoredRange {
    T low;
    T high;

    StoredRange(const char* operation, const ValueRange& range, const Quantization& q)
        : low(stored(range.min, q)), high(stored(range.max, q)) {
        if (!(range.min <= range.max))
            fail<ValueError>(operation, ": cannot clamp to the range from ", range.min, " to ", range.max);
    }

private:
    /// Halves go away from zero, as they do in the stage.
    static T stored(float real, const Quantization& q) {
        constexpr T lowest = std::numeric_limits<T>::min();
        constexpr T highest = std::numeric_limits<T>::max();
        const float steps = local::round(rounded_quotient(real, q.scale)) + static_cast<float>(q.zero_point);
        return steps >= highest ? highest : steps > lowest ? static_cast<T>(steps) : lowest;
    }
};

/// Scales sums by a FixedFactor, adds the zero point and clamps. `has_large_factors` is set if a shift is negative.
template <class T>
struct OutputStage {
    template <class V, class M, class S, class Z, class L, class K>
    WEFT_INLINE auto operator()(const V& sum, const M& multiplier, const S& shift, const Z& zero_point, const L& low,
                                const L& high, const K& has_large_factors) const {
        // Adding 1 to this and halving it rounds, and unlike adding a half before the whole shift it cannot overflow.
        const V doubled = may_be_set(has_large_factors) ? twice_any_product(sum, multiplier, shift)
                                                        : shifted(scaled(sum, multiplier), shift);
        if constexpr (sizeof(T) == 1) {
            // What 16 bits cannot hold saturates anyway, and they take half the registers.
            const auto narrow = saturate_cast<std::int16_t>(doubled);
            return clamped(primitive<Op::add_sat, std::int16_t>(narrow, twice_plus_one(zero_point)) >> 1, low, high);
        } else {
            return clamped(((doubled + 1) >> 1) + zero_point, low, high);
        }
    }

private:
    template <class Z>
    WEFT_INLINE static auto twice_plus_one(const Z& zero_point) {
        if constexpr (Value<Z>)
            return primitive<Op::bit_or, std::int16_t>(primitive<Op::add, std::int16_t>(zero_point, zero_point), 1);
        else
            return derived_scalar(zero_point, 2 * scalar_value(zero_point) + 1);
    }

    template <class V, class M>
    WEFT_INLINE static V scaled(const V& sum, const M& multiplier) {
        return primitive<Op::multiply_q31, std::int32_t>(sum, multiplier);
    }

    /// A negative number loses 1 first, so that its ties will go away from zero.
    template <class V, class S>
    WEFT_INLINE static V shifted(const V& product, const S& shift) {
        return (product + (product >> 31)) >> shift;
    }

    template <class V, class M, class S>
    WEFT_INLINE static V twice_any_product(const V& sum, const M& multiplier, const S& shift) {
        using I = std::int32_t;
        const auto is_large = primitive<Op::less, I>(shift, 0);
        const V exponent = primitive<Op::bit_not, I>(shift);
        // A sum that saturates the result is cut before it can overflow.
        const V limit = (1 << 29) >> exponent;
        const V raised = primitive<Op::minimum, I>(primitive<Op::maximum, I>(sum, -limit), limit) << exponent;
        const V product = scaled(choose<I>(is_large, raised, sum), multiplier);
        return choose<I>(is_large, product + product, shifted(product, shift));
    }

    template <class V, class L>
    WEFT_INLINE static auto clamped(const V& value, const L& low, const L& high) {
        return primitive<Op::minimum, T>(primitive<Op::maximum, T>(saturate_cast<T>(value), low), high);
    }
};

struct SubtractZeroPoint {
    template <class V, class Z>
    WEFT_INLINE auto operator()(const V& stored, const Z& zero_point) const {
        return primitive<Op::subtract, std::int32_t>(stored, zero_point);
    }
};

/// `x` less its zero points, as `int32`. The lists broadcast under the shape `spread`.
template <class B, class Q, class E>
auto centred(const char* operation, const E& x, const QuantizationLists& lists, const Shape& spread) {
    return make_map<SubtractZeroPoint>(
        operation, x, parameter_operand<Q, B>(operation, spread, [&](Index i) { return lists.zero_point(i); }));
}

template <class T, class E, class Q>
auto requantize_with(const char* operation, const E& x, const Q& from, const Quantization& to,
                     const ValueRange& clamp) {
    using B = backend_t<E>;
    const Shape spread = check_quantization<element_t<E>>(operation, from, x.shape());
    check_quantization<T>(operation, to);
    const StoredRange<T> range(operation, clamp, to);
    const QuantizationLists lists = lists_of(from);
    const auto factor = [&](Index i) { return fixed_factor(operation, lists.scale(i), to.scale); };
    bool has_large_factors = false;
    for (Index i = 0; i < element_count(spread); ++i)
        has_large_factors = factor(i).shift < 0 || has_large_factors;
    const auto operand = [&](const auto& parameter) { return parameter_operand<Q, B>(operation, spread, parameter); };
    return make_map<OutputStage<T>>(
        operation, centred<B, Q>(operation, x, lists, spread), operand([&](Index i) { return factor(i).multiplier; }),
        operand([&](Index i) { return factor(i).shift; }), to.zero_point, range.low, range.high, has_large_factors);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Takes integers with the parameters `from` to a `T` with the parameters `to`, in fixed point, and clamps their real
/// values. For the sums of a product, `from.scale` is the product of its operands' scales. The result is within 1 of
/// `quantize<T>(dequantize(x, from), to)`, and no `.rounding` changes it. Throws as `quantize` does.
template <detail::Quantized T, Expression E>
    requires detail::QuantizedOrSum<detail::element_t<E>>
[[nodiscard]] auto requantize(const E& x, const Quantization& from, const Quantization& to,
                              const ValueRange& clamp = {}) {
    return detail::requantize_with<detail::canonical_t<T>>("requantize", x, from, to, clamp);
}

/// The same, from a scale for each channel.
template <detail::Quantized T, Expression E>
    requires detail::QuantizedOrSum<detail::element_t<E>>
[[nodiscard]] auto requantize(const E& x, const AxisQuantization& from, const Quantization& to,
                              const ValueRange& clamp = {}) {
    return detail::requantize_with<detail::canonical_t<T>>("requantize", x, from, to, clamp);
}

} // namespace WEFT_ABI
} // namespace weft

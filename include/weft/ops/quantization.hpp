#pragma once

// The parameters that give integers a real value, and the rules for them.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/rounding.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/transfer.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft {
inline namespace WEFT_ISA {

/// A stored integer `q` stands for `scale * (q - zero_point)`.
struct Quantization {
    float scale = 1;
    std::int32_t zero_point = 0;
    Rounding rounding = Rounding::half_even; ///< for `quantize`; `half_away` gives Arm NN's results
};

/// A scale and a zero point for each position along one axis. A list with one number serves every position.
struct AxisQuantization {
    std::vector<float> scales{};
    std::vector<std::int32_t> zero_points{}; ///< all 0 if it is empty
    std::int64_t axis = 0;
    Rounding rounding = Rounding::half_even;
};

/// The real values from `min` to `max`.
struct ValueRange {
    float min = -detail::infinity_v<float>;
    float max = detail::infinity_v<float>;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
concept QuantizedByte = Integer<T> && sizeof(T) == 1;

/// An integer of 8 or 16 bits.
template <class T>
concept Quantized = Integer<T> && sizeof(T) <= 2;

/// The same, or the `int32` of sums and biases.
template <class T>
concept QuantizedOrSum = Quantized<T> || (std::signed_integral<T> && sizeof(T) == 4);

template <class E>
concept ByteExpression = Expression<E> && QuantizedByte<element_t<E>>;

template <class E>
concept QuantizedExpression = Expression<E> && Quantized<element_t<E>>;

template <class Q>
concept AnyQuantization = std::same_as<Q, Quantization> || std::same_as<Q, AxisQuantization>;

/// Either kind of parameters, seen as lists.
struct QuantizationLists {
    const float* scales;
    std::size_t scale_count = 1;
    const std::int32_t* zero_points;
    std::size_t zero_point_count = 1;

    [[nodiscard]] float scale(Index position) const { return scales[scale_count == 1 ? 0 : position]; }
    [[nodiscard]] std::int32_t zero_point(Index position) const {
        return zero_point_count == 0 ? 0 : zero_points[zero_point_count == 1 ? 0 : position];
    }
    [[nodiscard]] bool has_one_zero_point() const {
        for (std::size_t i = 1; i < zero_point_count; ++i) {
            if (zero_points[i] != zero_points[0])
                return false;
        }
        return true;
    }
};

template <AnyQuantization Q>
QuantizationLists lists_of(const Q& q) {
    if constexpr (std::same_as<Q, Quantization>)
        return {&q.scale, 1, &q.zero_point, 1};
    else
        return {q.scales.data(), q.scales.size(), q.zero_points.data(), q.zero_points.size()};
}

/// Throws ValueError unless the scales are positive and finite, and the zero points fit `T`.
template <class T>
WEFT_PLANNING void check_quantization_values(const char* operation, const QuantizationLists& lists) {
    for (std::size_t i = 0; i < lists.scale_count; ++i) {
        if (!(lists.scales[i] > 0 && lists.scales[i] <= max_v<float>))
            fail<ValueError>(operation, ": a scale must be positive and finite, but is ", lists.scales[i]);
    }
    for (std::size_t i = 0; i < lists.zero_point_count; ++i) {
        if (sizeof(T) == 4 && lists.zero_points[i] != 0)
            fail<ValueError>(operation, ": the zero point of int32 must be 0, but is ", lists.zero_points[i]);
        if (!fits<T>(lists.zero_points[i]))
            fail<ValueError>(operation, ": the zero point ", lists.zero_points[i], " does not fit ",
                             name_of(dtype_of<T>));
    }
}

/// Makes every check on the parameters of a `T` of this shape. Gives the shape under which they broadcast to it.
template <class T, AnyQuantization Q>
Shape check_quantization(const char* operation, const Q& q, [[maybe_unused]] const Shape& shape = {}) {
    const QuantizationLists lists = lists_of(q);
    check_quantization_values<T>(operation, lists);
    Shape spread;
    if constexpr (std::same_as<Q, AxisQuantization>) {
        const std::size_t axis = normalize_axis(operation, q.axis, shape);
        const std::size_t extent = static_cast<std::size_t>(shape[axis]);
        if ((lists.scale_count != 1 && lists.scale_count != extent) ||
            (lists.zero_point_count > 1 && lists.zero_point_count != extent))
            fail<ShapeError>(operation, ": ", lists.scale_count, " scales and ", lists.zero_point_count,
                             " zero points do not fit axis ", q.axis, " of shape ", shape);
        spread.push_back(shape[axis]);
        while (spread.size() < shape.size() - axis)
            spread.push_back(1);
    }
    return spread;
}

/// `parameter(position)` as an operand of a map: one number for a whole tensor, and otherwise a table.
template <class Q, class B, class Function>
auto parameter_operand([[maybe_unused]] const char* operation, [[maybe_unused]] const Shape& spread,
                       const Function& parameter) {
    if constexpr (std::same_as<Q, Quantization>)
        return parameter(0);
    else
        return tabulate<decltype(parameter(0)), B>(operation, spread, parameter);
}

} // namespace WEFT_ABI
} // namespace weft::detail

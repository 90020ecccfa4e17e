#pragma once

// The arithmetic of complex values. A real operand arrives with an imaginary part of +0, as in NumPy.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/selection.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {

/// For `const auto [x, y] = parts_of(z)`.
template <class V>
struct ComplexParts {
    V real;
    V imaginary;
};

template <class Z>
WEFT_INLINE auto parts_of(const Z& z) {
    return ComplexParts<decltype(real_part(z))>{real_part(z), imaginary_part(z)};
}

template <Op op>
    requires(op == Op::add || op == Op::subtract || op == Op::negate || op == Op::round_even)
struct ComplexPrimitive<op> {
    template <class Z, class... Rest>
    WEFT_INLINE static Z apply(const Z& z, const Rest&... rest) {
        using T = part_t<element_t<Z>>;
        return complex_of(primitive<op, T>(real_part(z), real_part(rest)...),
                          primitive<op, T>(imaginary_part(z), imaginary_part(rest)...));
    }
};

template <>
struct ComplexPrimitive<Op::multiply> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z, const Z& w) {
        const auto [a, b] = parts_of(z);
        const auto [c, d] = parts_of(w);
        return complex_of(a * c - b * d, a * d + b * c);
    }
};

/// A power of two that moves a number away from both ends of its range, so that a few steps on it neither overflow nor
/// lose digits to underflow.
template <class V>
struct Headroom {
    using T = element_t<V>;
    static constexpr T root = 2 / epsilon_v<T>;

    V factor;
    V inverse;
    V root_of_inverse;

    WEFT_INLINE explicit Headroom(const V& magnitude)
        : factor(pick(magnitude, T{0.25}, root * root)), inverse(pick(magnitude, 4, 1 / (root * root))),
          root_of_inverse(pick(magnitude, 2, 1 / root)) {}

    WEFT_INLINE static V pick(const V& magnitude, T if_huge, T if_tiny) {
        return choose<T>(magnitude > max_v<T> / 4, if_huge,
                         choose<T>(magnitude < 2 * min_v<T> / epsilon_v<T>, if_tiny, 1));
    }
};

/// The greater magnitude of two parts.
template <class V>
WEFT_INLINE V greater_magnitude(const V& x, const V& y) {
    return primitive<Op::maximum, element_t<V>>(abs(x), abs(y));
}

/// Smith's method, on operands that are scaled as Baudin and Smith propose.
template <>
struct ComplexPrimitive<Op::divide> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z, const Z& w) {
        const auto [a, b] = parts_of(z);
        const auto [c, d] = parts_of(w);
        const auto is_level = abs(c) >= abs(d);
        const auto major = where(is_level, c, d);
        const auto minor = where(is_level, d, c);
        const Headroom above(greater_magnitude(a, b));
        const Headroom below(abs(major));
        const auto x = where(is_level, a, b) * above.factor;
        const auto y = where(is_level, b, a) * above.factor;
        const auto ratio = minor / major;
        // A divisor of zero divides each part by +0.
        const auto is_zero = major == 0 && is_level;
        const auto real = where(is_zero, a, x + y * ratio);
        const auto imaginary = where(is_zero, b, where(is_level, y - x * ratio, x * ratio - y));
        const auto divisor = where(is_zero, 0, major * below.factor + minor * below.factor * ratio);
        const auto scale = below.factor * above.inverse;
        return complex_of(real / divisor * scale, imaginary / divisor * scale);
    }
};

template <>
struct ComplexPrimitive<Op::equal> {
    template <class Z>
    WEFT_INLINE static auto apply(const Z& z, const Z& w) {
        return real_part(z) == real_part(w) && imaginary_part(z) == imaginary_part(w);
    }
};

template <>
struct ComplexPrimitive<Op::abs> {
    template <class Z>
    WEFT_INLINE static auto apply(const Z& z) {
        return primitive<Op::hypot, part_t<element_t<Z>>>(real_part(z), imaginary_part(z));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// The trigonometric and hyperbolic functions of complex values, and their inverses. Each pair is one function, turned
// by a right angle. The formulas are Kahan's, from "Branch Cuts for Complex Elementary Functions".

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/ops/complex/exponential.hpp>
#include <weft/ops/sign.hpp>

#include <numbers>

namespace weft::detail {
inline namespace WEFT_ABI {

template <Op op>
    requires(op == Op::sinh || op == Op::cosh)
struct ComplexPrimitive<op> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        using T = part_t<element_t<Z>>;
        const auto [x, y] = parts_of(z);
        const Phase phase(x, y);
        const auto is_steep = abs(x) > phase.steep;
        const auto odd = primitive<Op::sinh, T>(where(is_steep, x / 2, x));
        const auto even = primitive<Op::cosh, T>(where(is_steep, x / 2, x));
        const auto second = where(is_steep, 2 * even, 1);
        const auto real = op == Op::sinh ? odd : even;
        const auto imaginary = op == Op::sinh ? even : odd;
        return complex_of(phase.times_cosine(real, second, real == 0),
                          phase.times_sine(imaginary, second, imaginary == 0));
    }
};

template <>
struct ComplexPrimitive<Op::tanh> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        using T = part_t<element_t<Z>>;
        const auto [x, y] = parts_of(z);
        const auto tangent = primitive<Op::tan, T>(where(abs(x) == infinity_v<T> && !(abs(y) < infinity_v<T>), 0, y));
        const auto secant_squared = 1 + tangent * tangent;
        // Beyond this, the real part is 1 in magnitude.
        const auto is_flat = abs(x) > (sizeof(T) == 4 ? 10 : 20);
        const auto odd = primitive<Op::sinh, T>(x);
        const auto divisor = 1 + secant_squared * odd * odd;
        const auto real = where(is_flat, Sign{}(x) + 0 * tangent, secant_squared * sqrt(1 + odd * odd) * odd / divisor);
        const auto imaginary =
            where(is_flat, 4 * tangent / secant_squared * primitive<Op::exp, T>(-2 * abs(x)), tangent / divisor);
        return complex_of(where(x == 0, x, real), where(y == 0, y, imaginary));
    }
};

template <>
struct ComplexPrimitive<Op::cos> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        const auto [x, y] = parts_of(z);
        return primitive<Op::cosh, element_t<Z>>(complex_of(-y, x));
    }
};

/// An odd function is its counterpart with the parts exchanged, before and after.
template <Op op>
    requires(op == Op::sin || op == Op::tan || op == Op::asinh || op == Op::atan)
struct ComplexPrimitive<op> {
    static constexpr Op counterpart = op == Op::sin     ? Op::sinh
                                      : op == Op::tan   ? Op::tanh
                                      : op == Op::asinh ? Op::asin
                                                        : Op::atanh;

    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        const auto [x, y] = parts_of(z);
        const auto [u, v] = parts_of(primitive<counterpart, element_t<Z>>(complex_of(y, x)));
        return complex_of(v, u);
    }
};

/// Whether 1 is lost beside a number.
template <class V>
WEFT_INLINE auto dwarfs_one(const V& x, const V& y) {
    constexpr element_t<V> limit = 1 / epsilon_v<element_t<V>>;
    return abs(x) > limit || abs(y) > limit;
}

template <Op op>
    requires(op == Op::asin || op == Op::acos)
struct ComplexPrimitive<op> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        using T = part_t<element_t<Z>>;
        const auto [x, y] = parts_of(z);
        const auto [a, b] = parts_of(primitive<Op::sqrt, element_t<Z>>(complex_of(1 - x, -y)));
        const auto [c, d] = parts_of(primitive<Op::sqrt, element_t<Z>>(complex_of(1 + x, y)));
        const auto is_far = dwarfs_one(x, y);
        auto imaginary = primitive<Op::asinh, T>(a * d - b * c);
        if (may_hold(is_far))
            imaginary = where(is_far, with_sign_of(log_magnitude(x, y) + std::numbers::ln2_v<T>, y), imaginary);
        if constexpr (op == Op::asin) {
            return complex_of(where(x == 0, x, primitive<Op::atan2, T>(x, where(is_far, abs(y), a * c - b * d))),
                              imaginary);
        } else {
            const auto arc = primitive<Op::atan2, T>(where(is_far, abs(y), a), where(is_far, x, c));
            return complex_of(where(x == 0, std::numbers::pi_v<T> / 2, where(is_far, arc, 2 * arc)), -imaginary);
        }
    }
};

template <>
struct ComplexPrimitive<Op::acosh> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        const auto [u, v] = parts_of(primitive<Op::acos, element_t<Z>>(z));
        return complex_of(abs(v), with_sign_of(u, imaginary_part(z)));
    }
};

template <>
struct ComplexPrimitive<Op::atanh> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        using T = part_t<element_t<Z>>;
        const auto [signed_x, y] = parts_of(z);
        const auto x = abs(signed_x);
        auto real = primitive<Op::log1p, T>(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
        auto imaginary = primitive<Op::atan2, T>(2 * y, (1 - x) * (1 + x) - y * y) / 2;
        // Beside a pole, the square of `y` may underflow.
        if (const auto is_at_pole = x == 1 && abs(y) < epsilon_v<T>; may_hold(is_at_pole))
            real = where(is_at_pole, (std::numbers::ln2_v<T> - primitive<Op::log, T>(abs(y))) / 2, real);
        if (const auto is_far = dwarfs_one(x, y); may_hold(is_far)) {
            const auto half_size = primitive<Op::hypot, T>(x / 2, y / 2);
            real = where(is_far, where(half_size == infinity_v<T>, 0, x / 4 / half_size / half_size), real);
            const auto right_angle = with_sign_of(lift<T, typename Z::domain>(std::numbers::pi_v<T> / 2), y);
            imaginary = where(is_far && (abs(y) == infinity_v<T> || (x == x && y == y)), right_angle, imaginary);
        }
        return complex_of(with_sign_of(where(x == 0, 0, real), signed_x), imaginary);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

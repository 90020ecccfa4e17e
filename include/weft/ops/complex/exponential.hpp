#pragma once

// Exponentials, logarithms, roots and powers of complex values. Branch cuts and special values are those of C's Annex
// G, which NumPy follows.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/ops/complex/arithmetic.hpp>
#include <weft/ops/sign.hpp>

#include <limits>
#include <numbers>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The cosine and the sine of an imaginary part, as the factors of a function of the real part, which may be too large
/// for its type although the products are not.
template <class V>
class Phase {
    using T = element_t<V>;

public:
    WEFT_INLINE Phase(const V& x, const V& y)
        : cosine_(where(abs(x) == infinity_v<T> && !(abs(y) < infinity_v<T>), 1, primitive<Op::cos, T>(y))),
          sine_(primitive<Op::sin, T>(y)) {}

    /// Beyond it, `exp` is about to overflow, and a function of the real part is taken as two factors.
    static constexpr T steep = (std::numeric_limits<T>::max_exponent - 1) * std::numbers::ln2_v<T>;

    /// Where `vanishes` holds, the first factor is exactly 0, and so is the product even with an undefined phase.
    template <class C>
    [[nodiscard]] WEFT_INLINE V times_cosine(const V& first, const V& second, const C& vanishes) const {
        return where(vanishes && is_nan(cosine_), first, first * cosine_ * second);
    }

    /// A sine of 0 gives 0 even with infinite factors.
    template <class C>
    [[nodiscard]] WEFT_INLINE V times_sine(const V& first, const V& second, const C& vanishes) const {
        const V zero = where(first < 0 || (first == 0 && SignBit{}(first)), -sine_, sine_);
        return where(sine_ == 0, zero, where(vanishes && is_nan(sine_), first, first * sine_ * second));
    }

private:
    V cosine_;
    V sine_;
};

template <Op op>
    requires(op == Op::exp || op == Op::exp2)
struct ComplexPrimitive<op> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        using T = part_t<element_t<Z>>;
        constexpr T unit = op == Op::exp ? 1 : std::numbers::ln2_v<T>;
        const auto [x, y] = parts_of(z);
        const Phase phase(x, y * unit);
        const auto is_steep = x > phase.steep / unit;
        const auto first = primitive<op, T>(where(is_steep, x / 2, x));
        const auto second = where(is_steep, first, 1);
        const auto vanishes = x == -infinity_v<T>;
        return complex_of(phase.times_cosine(first, second, vanishes), phase.times_sine(first, second, vanishes));
    }
};

template <>
struct ComplexPrimitive<Op::expm1> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        using T = part_t<element_t<Z>>;
        const auto [x, y] = parts_of(z);
        const auto [real, imaginary] = parts_of(primitive<Op::exp, element_t<Z>>(z));
        const auto half_sine = primitive<Op::sin, T>(y / 2);
        const auto near_zero = primitive<Op::expm1, T>(x) * primitive<Op::cos, T>(y) - 2 * half_sine * half_sine;
        return complex_of(where(abs(x) < 1, near_zero, real - 1), imaginary);
    }
};

/// `log(hypot(x, y))`, which neither overflows nor loses the digits of a magnitude near 1.
template <class V>
WEFT_INLINE V log_magnitude(const V& x, const V& y) {
    using T = element_t<V>;
    const V greater = where(abs(x) < abs(y), abs(y), abs(x));
    const V lesser = where(abs(x) < abs(y), abs(x), abs(y));
    const V ratio = where(lesser == 0, 0, lesser / greater);
    return where(greater == infinity_v<T> || lesser == infinity_v<T>, infinity_v<T>,
                 primitive<Op::log, T>(greater) + primitive<Op::log1p, T>(ratio * ratio) / 2);
}

template <Op op>
    requires(op == Op::log || op == Op::log2 || op == Op::log10)
struct ComplexPrimitive<op> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        using T = part_t<element_t<Z>>;
        constexpr T unit = op == Op::log ? 1 : op == Op::log2 ? std::numbers::log2e_v<T> : std::numbers::log10e_v<T>;
        const auto [x, y] = parts_of(z);
        return complex_of(log_magnitude(x, y) * unit, primitive<Op::atan2, T>(y, x) * unit);
    }
};

template <>
struct ComplexPrimitive<Op::log1p> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        using T = part_t<element_t<Z>>;
        const auto [x, y] = parts_of(z);
        const auto near_zero = primitive<Op::log1p, T>(x * (2 + x) + y * y) / 2;
        return complex_of(where(abs(x) < 0.5F && abs(y) < 0.5F, near_zero, log_magnitude(1 + x, y)),
                          primitive<Op::atan2, T>(y, 1 + x));
    }
};

template <>
struct ComplexPrimitive<Op::sqrt> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& z) {
        using T = part_t<element_t<Z>>;
        const auto [x, y] = parts_of(z);
        const Headroom room(greater_magnitude(x, y));
        const auto scaled = abs(x) * room.factor;
        const auto root = sqrt((scaled + primitive<Op::hypot, T>(scaled, y * room.factor)) / 2) * room.root_of_inverse;
        const auto is_vertical = abs(y) == infinity_v<T>;
        const auto greater = where(is_vertical, infinity_v<T>, root);
        const auto lesser = where(is_vertical || root == 0, abs(y), abs(y) / (2 * root));
        return complex_of(where(x < 0, lesser, greater), with_sign_of(where(x < 0, greater, lesser), y));
    }
};

/// As in NumPy, a whole exponent below 100 in magnitude is taken by multiplications, and 0 to a power whose real part
/// is not positive is NaN.
template <Op op>
    requires(op == Op::pow || op == Op::pow_all)
struct ComplexPrimitive<op> {
    template <class Z>
    WEFT_INLINE static Z apply(const Z& base, const Z& exponent) {
        using C = element_t<Z>;
        using T = part_t<C>;
        const auto [x, y] = parts_of(exponent);
        const auto is_whole = y == 0 && abs(x) < 100 && x == primitive<Op::floor, T>(x);
        Z result = base;
        if (may_hold(!is_whole))
            result = primitive<Op::exp, C>(exponent * primitive<Op::log, C>(base));
        if (may_hold(is_whole))
            result = where(is_whole, whole_power(base, where(is_whole, x, 1)), result);
        const auto of_zero = choose<T>(x > 0, 0, nan_v<T>);
        return where(exponent == 0, 1, where(base == 0, complex_of(of_zero, of_zero), result));
    }

private:
    /// The exponent is not 0. No factor of 1 starts the product, since that would turn an infinity into NaN.
    template <class Z, class V>
    WEFT_INLINE static Z whole_power(const Z& base, const V& exponent) {
        const auto bits = V::domain::template convert<signed_t<sizeof(element_t<V>)>>(abs(exponent));
        Z square = base;
        Z result = base;
        for (int bit = 2; bit < 100 && may_hold(bits >= bit); bit *= 2) {
            square = square * square;
            result = where((bits & bit) == 0, result, where((bits & (bit - 1)) == 0, square, result * square));
        }
        if (may_hold(exponent < 0))
            result = where(exponent < 0, 1 / result, result);
        return result;
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Powers and roots.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/numbers.hpp>
#include <weft/ops/selection.hpp>

#include <limits>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// By repeated squaring. A negative exponent gives what `1 / pow(base, -exponent)` would without overflow.
template <class V>
WEFT_INLINE V integer_power(const V& base, const V& exponent) {
    using T = element_t<V>;
    V square = base;
    V bits = exponent;
    V result = choose<T>((exponent & 1) != 0, base, 1);
    if constexpr (std::is_signed_v<T>) {
        bits = maximum(exponent, 0);
        result = where(exponent < 0 && abs(base) != 1, 0, result);
    }
    for (int step = 1; step < std::numeric_limits<T>::digits && may_hold(bits > 1); ++step) {
        bits = bits >> 1;
        square = square * square;
        result = where((bits & 1) != 0, result * square, result);
    }
    return result;
}

struct Power {
    static constexpr bool is_costly = true;

    template <class A, class B>
    WEFT_INLINE auto operator()(const A& base, const B& exponent) const {
        using T = numeric_t<A, B>;
        if constexpr (Float<part_t<T>>)
            return primitive<(Value<B> ? Op::pow : Op::pow_all), T>(base, exponent);
        else
            return integer_power(lift<T, domain_t<A, B>>(base), lift<T, domain_t<A, B>>(exponent));
    }
};

struct Square {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        return primitive<Op::multiply, numeric_t<A>>(a, a);
    }
};

struct Reciprocal {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        return primitive<Op::divide, numeric_t<A>>(1, a);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// `base` to the power `exponent`. Two integers give an integer that wraps; with a negative exponent it is 0, unless
/// the base is 1 or -1.
template <class B, class E>
    requires detail::Operands<B, E>
[[nodiscard]] WEFT_INLINE auto pow(B&& base, E&& exponent) {
    return detail::math_function<detail::Power>("pow", std::forward<B>(base), std::forward<E>(exponent));
}

/// NumPy's name for `pow`.
template <class B, class E>
    requires detail::Operands<B, E>
[[nodiscard]] WEFT_INLINE auto power(B&& base, E&& exponent) {
    return weft::pow(std::forward<B>(base), std::forward<E>(exponent));
}

/// `x * x`. Integers wrap.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto square(X&& x) {
    return detail::math_function<detail::Square>("square", std::forward<X>(x));
}

/// `1 / x`. As in NumPy, integers stay integers.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto reciprocal(X&& x) {
    return detail::math_function<detail::Reciprocal>("reciprocal", std::forward<X>(x));
}

/// The real cube root. Integers give floats.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto cbrt(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::cbrt>>("cbrt", std::forward<X>(x));
}

/// `sqrt(x * x + y * y)`, without overflow or underflow on the way. Integers give floats.
template <class X, class Y>
    requires detail::Operands<X, Y>
[[nodiscard]] WEFT_INLINE auto hypot(X&& x, Y&& y) {
    return detail::math_function<detail::Elementary<detail::Op::hypot>>("hypot", std::forward<X>(x),
                                                                        std::forward<Y>(y));
}

} // namespace WEFT_ABI
} // namespace weft

#pragma once

// The trigonometric functions and their inverses. Angles are in radians, and integers give floats.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/numbers.hpp>

#include <numbers>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <bool to_degrees>
struct ConvertAngle {
    template <class A>
    WEFT_INLINE auto operator()(const A& angle) const {
        using T = real_only_t<common_float_t<A>>;
        return primitive<Op::multiply, T>(angle,
                                          to_degrees ? 180 / std::numbers::pi_v<T> : std::numbers::pi_v<T> / 180);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The sine, accurate for angles of any size.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto sin(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::sin>>("sin", std::forward<X>(x));
}

/// The cosine, accurate for angles of any size.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto cos(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::cos>>("cos", std::forward<X>(x));
}

/// The tangent, accurate for angles of any size.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto tan(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::tan>>("tan", std::forward<X>(x));
}

/// The inverse sine, from -pi/2 to pi/2. It is NaN outside -1 to 1.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto arcsin(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::asin>>("arcsin", std::forward<X>(x));
}

/// The inverse cosine, from 0 to pi. It is NaN outside -1 to 1.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto arccos(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::acos>>("arccos", std::forward<X>(x));
}

/// The inverse tangent, from -pi/2 to pi/2.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto arctan(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::atan>>("arctan", std::forward<X>(x));
}

/// The angle of the point `(x, y)`, from -pi to pi.
template <class Y, class X>
    requires detail::Operands<Y, X>
[[nodiscard]] WEFT_INLINE auto arctan2(Y&& y, X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::atan2>>("arctan2", std::forward<Y>(y),
                                                                        std::forward<X>(x));
}

/// C++'s name for `arcsin`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto asin(X&& x) {
    return weft::arcsin(std::forward<X>(x));
}

/// C++'s name for `arccos`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto acos(X&& x) {
    return weft::arccos(std::forward<X>(x));
}

/// C++'s name for `arctan`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto atan(X&& x) {
    return weft::arctan(std::forward<X>(x));
}

/// C++'s name for `arctan2`.
template <class Y, class X>
    requires detail::Operands<Y, X>
[[nodiscard]] WEFT_INLINE auto atan2(Y&& y, X&& x) {
    return weft::arctan2(std::forward<Y>(y), std::forward<X>(x));
}

/// Degrees as radians.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto deg2rad(X&& x) {
    return detail::math_function<detail::ConvertAngle<false>>("deg2rad", std::forward<X>(x));
}

/// Radians as degrees.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto rad2deg(X&& x) {
    return detail::math_function<detail::ConvertAngle<true>>("rad2deg", std::forward<X>(x));
}

/// Another name for `deg2rad`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto radians(X&& x) {
    return weft::deg2rad(std::forward<X>(x));
}

/// Another name for `rad2deg`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto degrees(X&& x) {
    return weft::rad2deg(std::forward<X>(x));
}

} // namespace WEFT_ABI
} // namespace weft

#pragma once

// The hyperbolic functions and their inverses. Integers give floats.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/numbers.hpp>

#include <utility>

namespace weft {
inline namespace WEFT_ABI {

/// The hyperbolic sine.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto sinh(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::sinh>>("sinh", std::forward<X>(x));
}

/// The hyperbolic cosine.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto cosh(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::cosh>>("cosh", std::forward<X>(x));
}

/// The hyperbolic tangent.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto tanh(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::tanh>>("tanh", std::forward<X>(x));
}

/// The inverse hyperbolic sine.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto arcsinh(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::asinh>>("arcsinh", std::forward<X>(x));
}

/// The inverse hyperbolic cosine. It is NaN below 1.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto arccosh(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::acosh>>("arccosh", std::forward<X>(x));
}

/// The inverse hyperbolic tangent. It is infinite at -1 and 1, and NaN beyond them.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto arctanh(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::atanh>>("arctanh", std::forward<X>(x));
}

/// C++'s name for `arcsinh`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto asinh(X&& x) {
    return weft::arcsinh(std::forward<X>(x));
}

/// C++'s name for `arccosh`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto acosh(X&& x) {
    return weft::arccosh(std::forward<X>(x));
}

/// C++'s name for `arctanh`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto atanh(X&& x) {
    return weft::arctanh(std::forward<X>(x));
}

} // namespace WEFT_ABI
} // namespace weft

#pragma once

// NumPy's names for the logical and bit operators.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/bitwise.hpp>

#include <utility>

namespace weft {
inline namespace WEFT_ABI {

/// `a && b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto logical_and(A&& a, B&& b) {
    return std::forward<A>(a) && std::forward<B>(b);
}

/// `a || b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto logical_or(A&& a, B&& b) {
    return std::forward<A>(a) || std::forward<B>(b);
}

/// Whether exactly one is nonzero.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto logical_xor(A&& a, B&& b) {
    return detail::elementwise<detail::Logical<detail::Op::bit_xor>>("logical_xor", std::forward<A>(a),
                                                                     std::forward<B>(b));
}

/// `!a`
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto logical_not(A&& a) {
    return !std::forward<A>(a);
}

/// `a & b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto bitwise_and(A&& a, B&& b) {
    return std::forward<A>(a) & std::forward<B>(b);
}

/// `a | b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto bitwise_or(A&& a, B&& b) {
    return std::forward<A>(a) | std::forward<B>(b);
}

/// `a ^ b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto bitwise_xor(A&& a, B&& b) {
    return std::forward<A>(a) ^ std::forward<B>(b);
}

/// `~a`
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto bitwise_not(A&& a) {
    return ~std::forward<A>(a);
}

/// `~a`
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto invert(A&& a) {
    return ~std::forward<A>(a);
}

/// `a << b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto left_shift(A&& a, B&& b) {
    return std::forward<A>(a) << std::forward<B>(b);
}

/// `a >> b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto right_shift(A&& a, B&& b) {
    return std::forward<A>(a) >> std::forward<B>(b);
}

} // namespace WEFT_ABI
} // namespace weft

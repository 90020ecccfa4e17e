#pragma once

// NumPy's names for the arithmetic operators and the comparisons.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/floor_division.hpp>

#include <utility>

namespace weft {
inline namespace WEFT_ABI {

/// `a + b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto add(A&& a, B&& b) {
    return std::forward<A>(a) + std::forward<B>(b);
}

/// `a - b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto subtract(A&& a, B&& b) {
    return std::forward<A>(a) - std::forward<B>(b);
}

/// `a * b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto multiply(A&& a, B&& b) {
    return std::forward<A>(a) * std::forward<B>(b);
}

/// `true_divide`, as in NumPy. For integers it is not `a / b`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto divide(A&& a, B&& b) {
    return weft::true_divide(std::forward<A>(a), std::forward<B>(b));
}

/// `a % b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto fmod(A&& a, B&& b) {
    return std::forward<A>(a) % std::forward<B>(b);
}

/// `remainder`, as in NumPy. It is not `a % b`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto mod(A&& a, B&& b) {
    return weft::remainder(std::forward<A>(a), std::forward<B>(b));
}

/// `-a`
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto negative(A&& a) {
    return -std::forward<A>(a);
}

/// `+a`
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto positive(A&& a) {
    return +std::forward<A>(a);
}

/// Another name for `abs`.
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto absolute(A&& a) {
    return weft::abs(std::forward<A>(a));
}

/// `a == b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto equal(A&& a, B&& b) {
    return std::forward<A>(a) == std::forward<B>(b);
}

/// `a != b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto not_equal(A&& a, B&& b) {
    return std::forward<A>(a) != std::forward<B>(b);
}

/// `a < b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto less(A&& a, B&& b) {
    return std::forward<A>(a) < std::forward<B>(b);
}

/// `a <= b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto less_equal(A&& a, B&& b) {
    return std::forward<A>(a) <= std::forward<B>(b);
}

/// `a > b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto greater(A&& a, B&& b) {
    return std::forward<A>(a) > std::forward<B>(b);
}

/// `a >= b`
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto greater_equal(A&& a, B&& b) {
    return std::forward<A>(a) >= std::forward<B>(b);
}

} // namespace WEFT_ABI
} // namespace weft

#pragma once

// Primitives on the run-time numbers of a lambda. The host computes them, and the result is again a number, which takes
// the type of the value that it meets: `x / sqrt(n)` is `float` for a `float` x, even where n is a `double`.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/expr/primitive.hpp>
#include <weft/expr/value.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace weft::detail::inline WEFT_ISA {

template <Op op, Float T>
WEFT_INLINE T compute_number(T a, T b = 0, T c = 0) {
    // clang-format off
    if constexpr (op == Op::add) return a + b;
    else if constexpr (op == Op::subtract) return a - b;
    else if constexpr (op == Op::multiply) return unfused(a * b);
    else if constexpr (op == Op::divide) return a / b;
    else if constexpr (op == Op::modulo) return std::fmod(a, b);
    else if constexpr (op == Op::negate) return -a;
    else if constexpr (op == Op::abs) return std::fabs(a);
    else if constexpr (op == Op::minimum) return b < a || std::isnan(b) ? b : a;
    else if constexpr (op == Op::maximum) return b > a || std::isnan(b) ? b : a;
    else if constexpr (op == Op::sqrt) return std::sqrt(a);
    else if constexpr (op == Op::fma) return std::fma(a, b, c);
    else static_assert(always_false<T>);
    // clang-format on
}

template <Op op, std::integral T>
WEFT_INLINE T compute_number(T a, T b = 0) {
    const std::uint64_t x = number_as<std::uint64_t>(a);
    const std::uint64_t y = number_as<std::uint64_t>(b);
    const bool negative = std::is_signed_v<T> && (x >> 63U) != 0;
    const bool by_minus_one = std::is_signed_v<T> && y + 1 == 0;
    const bool shifts_out = y >= 8 * sizeof(T);
    // clang-format off
    if constexpr (op == Op::add) return static_cast<T>(x + y);
    else if constexpr (op == Op::subtract) return static_cast<T>(x - y);
    else if constexpr (op == Op::multiply) return static_cast<T>(x * y);
    else if constexpr (op == Op::divide) return by_minus_one ? static_cast<T>(-x) : static_cast<T>(b == 0 ? 0 : a / b);
    else if constexpr (op == Op::modulo) return static_cast<T>(b == 0 || by_minus_one ? 0 : a % b);
    else if constexpr (op == Op::negate) return static_cast<T>(-x);
    else if constexpr (op == Op::abs) return static_cast<T>(negative ? -x : x);
    else if constexpr (op == Op::minimum) return b < a ? b : a;
    else if constexpr (op == Op::maximum) return b > a ? b : a;
    else if constexpr (op == Op::bit_and) return static_cast<T>(x & y);
    else if constexpr (op == Op::bit_or) return static_cast<T>(x | y);
    else if constexpr (op == Op::bit_xor) return static_cast<T>(x ^ y);
    else if constexpr (op == Op::bit_not) return static_cast<T>(std::same_as<T, bool> ? x ^ 1U : ~x);
    else if constexpr (op == Op::shift_left_all) return static_cast<T>(shifts_out ? 0 : x << y);
    else if constexpr (op == Op::shift_right_all) return shifts_out ? static_cast<T>(-negative) : static_cast<T>(a >> y);
    else static_assert(always_false<T>);
    // clang-format on
}

/// The primitive `op` in the type `T`: a value if any term is one, and otherwise a number.
template <Op op, class T, class... As>
WEFT_INLINE auto compute(const As&... terms) {
    if constexpr ((Value<As> || ...))
        return primitive<op, T>(terms...);
    else
        return Number<T, domain_t<As...>>{{}, compute_number<op>(number_as<T>(number_value(terms))...)};
}

} // namespace weft::detail::inline WEFT_ISA

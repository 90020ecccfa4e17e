#pragma once

// NumPy's division, which rounds toward -infinity.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/selection.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Whether a truncating division that left `rest` gave a quotient one too high.
template <class V>
WEFT_INLINE auto rounded_up(const V& rest, const V& divisor) {
    return (rest != 0) & ((rest < 0) ^ (divisor < 0));
}

/// Zero, with the sign of the float `x`.
template <class V>
WEFT_INLINE V signed_zero(const V& x) {
    using Bits = unsigned_t<sizeof(element_t<V>)>;
    constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
    return V::domain::template reinterpret<element_t<V>>(V::domain::template reinterpret<Bits>(x) & sign);
}

struct Remainder {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        using T = numeric_t<A, B>;
        const auto divisor = lift<T, domain_t<A, B>>(b);
        const auto rest = primitive<Op::modulo, T>(a, divisor);
        const auto result = where(rounded_up(rest, divisor), rest + divisor, rest);
        if constexpr (Float<T>)
            return where(rest == 0, signed_zero(divisor), result);
        else
            return result;
    }
};

struct FloorDivide {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        using T = numeric_t<A, B>;
        const auto dividend = lift<T, domain_t<A, B>>(a);
        const auto divisor = lift<T, domain_t<A, B>>(b);
        if constexpr (Float<T>) {
            const auto quotient = dividend / divisor;
            // Flooring the rounded quotient would disagree with `remainder`: 1 / 0.1 rounds up to 10, but is below it.
            const auto rest = dividend % divisor;
            const auto near_whole = (dividend - rest) / divisor - convert<T>(rounded_up(rest, divisor));
            const auto below = primitive<Op::floor, T>(near_whole);
            const auto whole = where(near_whole - below > 0.5F, below + 1, below);
            return where(divisor == 0, quotient, where(near_whole == 0, signed_zero(quotient), whole));
        } else if constexpr (std::same_as<T, std::int64_t>) {
            // A negative quotient is the complement of `(|a| - 1) / |b|`, which saves a costly product of 64 bits.
            using Magnitude = std::uint64_t;
            const auto sign = choose<T>((dividend == 0) | (divisor == 0), 0, (dividend ^ divisor) >> 63);
            return convert<T>(convert<Magnitude>(abs(dividend) + sign) / convert<Magnitude>(abs(divisor))) ^ sign;
        } else {
            const auto quotient = dividend / divisor;
            return quotient - convert<T>(rounded_up(dividend - quotient * divisor, divisor) & (divisor != 0));
        }
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// `a / b`, rounded toward -infinity. A zero integer divisor gives 0.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto floor_divide(A&& a, B&& b) {
    return detail::elementwise<detail::FloorDivide>("floor_divide", std::forward<A>(a), std::forward<B>(b));
}

/// The remainder of `floor_divide`, which has the sign of `b`. A zero integer divisor gives 0.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto remainder(A&& a, B&& b) {
    return detail::elementwise<detail::Remainder>("remainder", std::forward<A>(a), std::forward<B>(b));
}

} // namespace WEFT_ABI
} // namespace weft

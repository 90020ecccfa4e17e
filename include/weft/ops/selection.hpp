#pragma once

// Functions that pick one of their operands.

#include <weft/core/config.hpp>
#include <weft/expr/map.hpp>
#include <weft/expr/primitive.hpp>
#include <weft/expr/value.hpp>
#include <weft/ops/numbers.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace weft::detail::inline WEFT_ISA {

struct Where {
    template <class C, class A, class B>
    WEFT_INLINE auto operator()(const C& condition, const A& a, const B& b) const {
        return choose<common_t<A, B>>(condition, a, b);
    }
};

template <Op op>
struct Extremum {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        using T = common_t<A, B>;
        if constexpr (!Value<A> && !Value<B>) {
            return compute<op, T>(a, b);
        } else if constexpr (std::same_as<T, bool>) {
            return primitive<(op == Op::minimum ? Op::bit_and : Op::bit_or), bool>(a, b);
        } else if constexpr (Float<T>) {
            const auto y = lift<T, domain_t<A, B>>(b);
            const auto wins = op == Op::minimum ? primitive<Op::less, T>(y, a) : primitive<Op::less, T>(a, y);
            return choose<T>(primitive<Op::bit_or, bool>(wins, is_nan(y)), y, a);
        } else {
            return primitive<op, T>(a, b);
        }
    }
};

using Minimum = Extremum<Op::minimum>;
using Maximum = Extremum<Op::maximum>;

} // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// `a` where the condition is nonzero, and `b` elsewhere. Two plain numbers keep their C++ type.
template <class C, class A, class B>
    requires detail::Operands<C, A, B>
[[nodiscard]] WEFT_INLINE auto where(C&& condition, A&& a, B&& b) {
    return detail::elementwise<detail::Where>("where", std::forward<C>(condition), std::forward<A>(a),
                                              std::forward<B>(b));
}

/// The lesser of each pair, or NaN if either is.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto minimum(A&& a, B&& b) {
    return detail::elementwise<detail::Minimum>("minimum", std::forward<A>(a), std::forward<B>(b));
}

/// The greater of each pair, or NaN if either is.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto maximum(A&& a, B&& b) {
    return detail::elementwise<detail::Maximum>("maximum", std::forward<A>(a), std::forward<B>(b));
}

} // namespace weft::inline WEFT_ISA

#pragma once

// Functions that pick one of their operands.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/numbers.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

struct Where {
    template <class C, class A, class B>
    WEFT_INLINE auto operator()(const C& condition, const A& a, const B& b) const {
        return choose<common_t<A, B>>(condition, a, b);
    }
};

/// An operand of a minimum or a maximum in the integer type `T`. A scalar beyond the end of the range at which it can
/// never be chosen becomes that end, so `minimum(bytes, 300)` is the bytes.
template <Op op, class T, class A>
WEFT_INLINE decltype(auto) within_range(const A& term) {
    using N = element_t<A>;
    constexpr T end = op == Op::minimum ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
    if constexpr (Value<A> || !Integer<N> || !fits<N>(end)) {
        return term;
    } else if constexpr (Plain<A>) {
        return compute_scalar<op>(static_cast<N>(term), static_cast<N>(end));
    } else {
        return A{{}, compute_scalar<op>(term.value, static_cast<N>(end)), -1, term.operation};
    }
}

template <Op op>
struct Extremum {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        using T = common_t<A, B>;
        if constexpr (!Value<A> && !Value<B>) {
            return compute<op, T>(a, b);
        } else if constexpr (std::same_as<T, bool>) {
            return primitive<(op == Op::minimum ? Op::bit_and : Op::bit_or), bool>(a, b);
        } else if constexpr (Float<part_t<T>>) {
            const auto y = lift<T, domain_t<A, B>>(b);
            return choose<T>(is_nan(y), y, primitive<op, T>(a, y));
        } else {
            return primitive<op, T>(within_range<op, T>(a), within_range<op, T>(b));
        }
    }
};

using Minimum = Extremum<Op::minimum>;
using Maximum = Extremum<Op::maximum>;

/// The extremum that passes over NaN.
template <Op op>
struct NumericExtremum {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        using T = common_t<A, B>;
        const auto x = lift<T, domain_t<A, B>>(a);
        if constexpr (Float<part_t<T>>) {
            const auto wins = op == Op::minimum ? primitive<Op::less, T>(b, x) : primitive<Op::less, T>(x, b);
            return choose<T>(primitive<Op::bit_or, bool>(wins, is_nan(x)), b, x);
        } else {
            return Extremum<op>{}(x, b);
        }
    }
};

struct Clip {
    template <class X, class L, class H>
    WEFT_INLINE auto operator()(const X& x, const L& low, const H& high) const {
        return Minimum{}(Maximum{}(lift<common_t<X, L, H>, domain_t<X, L, H>>(x), low), high);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// `a` where the condition is nonzero, and `b` elsewhere. Two scalars keep their C++ type.
template <class C, class A, class B>
    requires detail::Operands<C, A, B>
[[nodiscard]] WEFT_INLINE auto where(C&& condition, A&& a, B&& b) {
    // The type of the condition has no say in promotion.
    if constexpr (detail::influence_v<C> != 0 && (Expression<C> || detail::Value<C>))
        return weft::where(detail::elementwise<detail::Cast<bool>>("where", std::forward<C>(condition)),
                           std::forward<A>(a), std::forward<B>(b));
    else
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

/// The lesser of each pair. It is NaN only if both are.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto fmin(A&& a, B&& b) {
    return detail::math_function<detail::NumericExtremum<detail::Op::minimum>>("fmin", std::forward<A>(a),
                                                                               std::forward<B>(b));
}

/// The greater of each pair. It is NaN only if both are.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto fmax(A&& a, B&& b) {
    return detail::math_function<detail::NumericExtremum<detail::Op::maximum>>("fmax", std::forward<A>(a),
                                                                               std::forward<B>(b));
}

/// `minimum(maximum(x, low), high)`, so NaN stays, and `high` wins over a greater `low`.
template <class X, class L, class H>
    requires detail::Operands<X, L, H>
[[nodiscard]] WEFT_INLINE auto clip(X&& x, L&& low, H&& high) {
    return detail::math_function<detail::Clip>("clip", std::forward<X>(x), std::forward<L>(low), std::forward<H>(high));
}

} // namespace WEFT_ABI
} // namespace weft

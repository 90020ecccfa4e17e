#pragma once

// Comparisons give `bool`, and are exact: they never round, wrap or throw to bring their operands to one type.
// The exception is a scalar beside a float tensor, which takes the tensor's type, so that `x == 0.1` can hold.

#include <weft/core/config.hpp>
#include <weft/core/exact_number.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/arithmetic.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Where a scalar falls among the values of the integer type `T`.
template <class T>
struct Bracket {
    T floor = max_v<T>;      ///< the greatest value not above it
    T ceiling = lowest_v<T>; ///< the least value not below it
    bool has_floor = false;
    bool has_ceiling = false;
    bool is_nan = false;

    template <class N>
    WEFT_INLINE explicit Bracket(N number) {
        constexpr T lowest = std::numeric_limits<T>::lowest();
        constexpr T highest = std::numeric_limits<T>::max();
        bool inside = false;
        if constexpr (Float<N>) {
            is_nan = __builtin_isnan(number);
            inside = number >= static_cast<N>(lowest) && number < beyond_range<T, N>;
        } else {
            inside = fits<T>(number);
        }
        if (!inside) {
            has_floor = number > N{0};
            has_ceiling = !has_floor && !is_nan;
            return;
        }
        const T whole = static_cast<T>(number);
        const bool above = Float<N> && number > static_cast<N>(whole);
        const bool below = Float<N> && number < static_cast<N>(whole);
        has_floor = true;
        has_ceiling = !(above && whole == highest);
        floor = below ? static_cast<T>(whole - 1) : whole;
        ceiling = !has_ceiling ? lowest : above ? static_cast<T>(whole + 1) : whole;
    }
};

/// One fact about a scalar's bracket. For a run-time scalar it stays a call without side effects, which the optimiser
/// moves out of the loop whole; it would leave the branches inside.
template <class T, class N, class Fact>
[[gnu::const, gnu::noinline]] auto hoisted_fact(N number) noexcept {
    return Fact{}(Bracket<T>(number));
}

template <class T, class A, class Fact>
WEFT_INLINE auto bracket_fact(const A& number, Fact fact) {
    using N = arithmetic_t<element_t<A>>;
    if constexpr (Plain<A>)
        return fact(Bracket<T>(number_as<N>(number)));
    else
        return derived_scalar(number, hoisted_fact<T, N, Fact>(number_as<N>(number.value)));
}

/// Compares an integer value with a scalar, as `x op number`, or as `number op x` if reversed.
template <Op op, bool reversed, class X, class N>
WEFT_INLINE auto compare_with_scalar(const X& x, const N& number) {
    using T = numeric_t<X>;
    using At = Bracket<T>;
    // x < n is x < ceil(n), n < x is floor(n) < x, x <= n is x <= floor(n), and n <= x is ceil(n) <= x.
    constexpr bool uses_floor = (op == Op::less) == reversed;
    const auto bound = bracket_fact<T>(number, [](const At& at) { return uses_floor ? at.floor : at.ceiling; });
    const auto verdict = bracket_fact<T>(number, [](const At& at) {
        const bool bounded = uses_floor ? at.has_floor : at.has_ceiling;
        const bool whole = at.has_floor && at.has_ceiling && at.floor == at.ceiling;
        return op == Op::less ? !bounded && !at.is_nan : op == Op::equal ? whole : bounded;
    });
    // Where there is no such bound, the verdict is the answer for every x.
    constexpr Op combine = op == Op::less ? Op::bit_or : Op::bit_and;
    if constexpr (reversed)
        return primitive<combine, bool>(primitive<op, T>(bound, x), verdict);
    else
        return primitive<combine, bool>(primitive<op, T>(x, bound), verdict);
}

/// Compares `uint64` with a signed value: as unsigned, unless the signed one is negative.
template <Op op, class A, class B>
WEFT_INLINE auto compare_across_signs(const A& a, const B& b) {
    const auto as_unsigned = primitive<op, std::uint64_t>(a, b);
    if constexpr (std::is_signed_v<element_t<B>>)
        return primitive<Op::bit_and, bool>(as_unsigned, primitive<Op::less_equal, element_t<B>>(0, b));
    else if constexpr (op == Op::equal)
        return compare_across_signs<op>(b, a);
    else
        return primitive<Op::bit_or, bool>(as_unsigned, primitive<Op::less, element_t<A>>(a, 0));
}

/// Compares a float with an integer that it may not hold: as floats, and where those tie, as integers.
template <Op op, class F, class I, class A, class B>
WEFT_INLINE auto compare_across_kinds(const A& a, const B& b) {
    constexpr bool integer_first = !Float<element_t<A>>;
    const auto x = convert<F>(a);
    const auto y = convert<F>(b);
    // The greatest integers round up to a float that exceeds them all.
    const auto beyond = primitive<Op::equal, F>(x, beyond_range<I, F>);
    const auto on_tie = choose<bool>(beyond, integer_first && op != Op::equal, primitive<op, I>(a, b));
    return choose<bool>(primitive<Op::equal, F>(x, y), on_tie, primitive<op, F>(x, y));
}

template <Op op, class A, class B>
WEFT_INLINE auto compare_terms(const A& a, const B& b) {
    using X = arithmetic_t<element_t<A>>;
    using Y = arithmetic_t<element_t<B>>;
    if constexpr (Complex<X> || Complex<Y>) {
        return compute<op, common_t<A, B>>(a, b);
    } else if constexpr (!Value<A> && !Value<B>) {
        // The host compares two scalars, in a type that holds both.
        using Wide = std::conditional_t<std::same_as<X, Y>, X, ExactNumber>;
        const Wide x = static_cast<Wide>(number_as<X>(scalar_value(a)));
        const Wide y = static_cast<Wide>(number_as<Y>(scalar_value(b)));
        return ScalarValue<bool, domain_t<A, B>>{{}, op == Op::less ? x < y : op == Op::less_equal ? x <= y : x == y};
    } else if constexpr (!Value<B> && !Float<X>) {
        return compare_with_scalar<op, false>(a, b);
    } else if constexpr (!Value<A> && !Float<Y>) {
        return compare_with_scalar<op, true>(b, a);
    } else if constexpr (!promotable(dtype_of<X>, dtype_of<Y>)) {
        return compare_across_signs<op>(a, b);
    } else {
        using T = numeric_t<A, B>;
        using I = std::conditional_t<Float<X>, Y, X>;
        if constexpr (Value<A> && Value<B> && Float<T> &&
                      std::numeric_limits<I>::digits > std::numeric_limits<T>::digits)
            return compare_across_kinds<op, T, I>(a, b);
        else
            return primitive<op, T>(a, b);
    }
}

template <Op op, bool reversed = false>
struct Compare {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        if constexpr (reversed)
            return compare_terms<op>(b, a);
        else
            return compare_terms<op>(a, b);
    }
};

struct NotEqual {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        return is_false(compare_terms<Op::equal>(a, b));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Whether each element of `a` equals that of `b`, as `bool`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator==(A&& a, B&& b) {
    return detail::elementwise<detail::Compare<detail::Op::equal>>("equal", std::forward<A>(a), std::forward<B>(b));
}

/// Whether each element of `a` differs from that of `b`, as `bool`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator!=(A&& a, B&& b) {
    return detail::elementwise<detail::NotEqual>("not_equal", std::forward<A>(a), std::forward<B>(b));
}

/// Whether each element of `a` is less than that of `b`, as `bool`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator<(A&& a, B&& b) {
    return detail::elementwise<detail::Compare<detail::Op::less>>("less", std::forward<A>(a), std::forward<B>(b));
}

/// Whether each element of `a` is at most that of `b`, as `bool`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator<=(A&& a, B&& b) {
    return detail::elementwise<detail::Compare<detail::Op::less_equal>>("less_equal", std::forward<A>(a),
                                                                        std::forward<B>(b));
}

/// Whether each element of `a` is greater than that of `b`, as `bool`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator>(A&& a, B&& b) {
    return detail::elementwise<detail::Compare<detail::Op::less, true>>("greater", std::forward<A>(a),
                                                                        std::forward<B>(b));
}

/// Whether each element of `a` is at least that of `b`, as `bool`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator>=(A&& a, B&& b) {
    return detail::elementwise<detail::Compare<detail::Op::less_equal, true>>("greater_equal", std::forward<A>(a),
                                                                              std::forward<B>(b));
}

} // namespace WEFT_ABI
} // namespace weft

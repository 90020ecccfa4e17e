#pragma once

// Exponentials, logarithms and the error function. Integers give floats.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/numbers.hpp>
#include <weft/ops/selection.hpp>

#include <numbers>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The logarithm of a sum of two powers, where `op` is `exp` or `exp2`.
template <Op op>
struct LogAddExp {
    static constexpr bool is_costly = true;

    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        using T = common_float_t<A, B>;
        const auto x = lift<T, domain_t<A, B>>(a);
        const auto y = lift<T, domain_t<A, B>>(b);
        // Equal infinities have no difference.
        const auto excess = primitive<Op::log1p, T>(primitive<op, T>(where(x == y, 0, -abs(x - y))));
        if constexpr (op == Op::exp)
            return where(x > y, x, y) + excess;
        else
            return where(x > y, x, y) + excess * std::numbers::log2e_v<T>;
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// `e` to the power `x`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto exp(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::exp>>("exp", std::forward<X>(x));
}

/// 2 to the power `x`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto exp2(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::exp2>>("exp2", std::forward<X>(x));
}

/// `exp(x) - 1`, accurate for small `x` too.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto expm1(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::expm1>>("expm1", std::forward<X>(x));
}

/// The natural logarithm: -infinity at 0, and NaN below it.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto log(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::log>>("log", std::forward<X>(x));
}

/// The logarithm to base 2.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto log2(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::log2>>("log2", std::forward<X>(x));
}

/// The logarithm to base 10.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto log10(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::log10>>("log10", std::forward<X>(x));
}

/// `log(1 + x)`, accurate for small `x` too.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto log1p(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::log1p>>("log1p", std::forward<X>(x));
}

/// `log(exp(a) + exp(b))`, without overflow or underflow on the way.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto logaddexp(A&& a, B&& b) {
    return detail::math_function<detail::LogAddExp<detail::Op::exp>>("logaddexp", std::forward<A>(a),
                                                                     std::forward<B>(b));
}

/// `log2(exp2(a) + exp2(b))`, without overflow or underflow on the way.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto logaddexp2(A&& a, B&& b) {
    return detail::math_function<detail::LogAddExp<detail::Op::exp2>>("logaddexp2", std::forward<A>(a),
                                                                      std::forward<B>(b));
}

/// The error function.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto erf(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::erf>>("erf", std::forward<X>(x));
}

/// `1 - erf(x)`, accurate for large `x` too.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto erfc(X&& x) {
    return detail::math_function<detail::Elementary<detail::Op::erfc>>("erfc", std::forward<X>(x));
}

} // namespace WEFT_ABI
} // namespace weft

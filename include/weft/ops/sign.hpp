#pragma once

// Functions of the sign.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/numbers.hpp>
#include <weft/ops/selection.hpp>

#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The magnitude of the float `x`, with the sign of `from`.
template <class V>
WEFT_INLINE V with_sign_of(const V& x, const V& from) {
    using Bits = unsigned_t<sizeof(element_t<V>)>;
    constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
    return reinterpret_as<element_t<V>>((reinterpret_as<Bits>(x) & (sign - 1)) | (reinterpret_as<Bits>(from) & sign));
}

struct Sign {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        using T = numeric_t<A>;
        const auto x = lift<T, domain_t<A>>(a);
        if constexpr (Complex<T>)
            return direction(real_part(x), imaginary_part(x));
        else if constexpr (Float<T>)
            return where(x > 0, 1, where(x < 0, -1, abs(x)));
        else if constexpr (std::is_signed_v<T>)
            return minimum(maximum(x, -1), 1);
        else
            return minimum(x, 1);
    }

private:
    /// An infinite part prevails over a finite one. The parts are divided by the greater first, or `hypot` could
    /// overflow.
    template <class V>
    WEFT_INLINE static auto direction(const V& x, const V& y) {
        using T = element_t<V>;
        const V greater = where(abs(x) < abs(y) || abs(y) == infinity_v<T>, abs(y), abs(x));
        const auto scaled = [&](const V& part) {
            return where(greater == infinity_v<T>, where(abs(part) == greater, Sign{}(part), 0), part / greater);
        };
        const V size = where(abs(x) == infinity_v<T> && abs(y) == infinity_v<T>, nan_v<T>,
                             primitive<Op::hypot, T>(scaled(x), scaled(y)));
        return where(x == 0 && y == 0, 0, complex_of(scaled(x) / size, scaled(y) / size));
    }
};

struct SignBit {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        using T = numeric_t<A>;
        if constexpr (Float<T>)
            return reinterpret_as<signed_t<sizeof(T)>>(lift<T, domain_t<A>>(a)) < 0;
        else
            return lift<T, domain_t<A>>(a) < 0;
    }
};

struct CopySign {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        using T = real_only_t<common_float_t<A, B>>;
        return with_sign_of(lift<T, domain_t<A, B>>(a), lift<T, domain_t<A, B>>(b));
    }
};

struct FloatAbs {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        return primitive<Op::abs, real_only_t<common_float_t<A>>>(a);
    }
};

struct Heaviside {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& at_zero) const {
        using T = real_only_t<common_float_t<A, B>>;
        const auto x = lift<T, domain_t<A, B>>(a);
        return where(x > 0, 1, where(x < 0, 0, choose<T>(x == 0, at_zero, x)));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// -1, 0 or 1, in the type of `x`. NaN stays NaN. For a complex number other than 0 it is `x / abs(x)`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto sign(X&& x) {
    return detail::math_function<detail::Sign>("sign", std::forward<X>(x));
}

/// Whether the sign is negative, as that of -0.0 is.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto signbit(X&& x) {
    return detail::math_function<detail::SignBit>("signbit", std::forward<X>(x));
}

/// The magnitude of `a` with the sign of `b`. Integers give floats.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto copysign(A&& a, B&& b) {
    return detail::math_function<detail::CopySign>("copysign", std::forward<A>(a), std::forward<B>(b));
}

/// `abs` in floating point: integers give floats.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto fabs(X&& x) {
    return detail::math_function<detail::FloatAbs>("fabs", std::forward<X>(x));
}

/// 0 for a negative `x`, 1 for a positive one, and `at_zero` between. Integers give floats.
template <class X, class A>
    requires detail::Operands<X, A>
[[nodiscard]] WEFT_INLINE auto heaviside(X&& x, A&& at_zero) {
    return detail::math_function<detail::Heaviside>("heaviside", std::forward<X>(x), std::forward<A>(at_zero));
}

} // namespace WEFT_ABI
} // namespace weft

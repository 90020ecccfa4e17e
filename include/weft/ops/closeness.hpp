#pragma once

// Tests for NaN, infinity and nearness.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/numbers.hpp>
#include <weft/ops/selection.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

enum class FloatClass : std::uint8_t { nan, infinite, positive_infinite, negative_infinite, finite };

template <FloatClass tested>
struct IsOfClass {
    template <class A>
        requires Complex<element_t<A>>
    WEFT_INLINE auto operator()(const A& a) const {
        if constexpr (tested == FloatClass::positive_infinite || tested == FloatClass::negative_infinite)
            require_real<element_t<A>>();
        const auto z = as_value<domain_t<A>>(a);
        return primitive<(tested == FloatClass::finite ? Op::bit_and : Op::bit_or), bool>((*this)(real_part(z)),
                                                                                          (*this)(imaginary_part(z)));
    }

    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        using T = common_t<A>;
        constexpr T infinity = infinity_v<T>;
        if constexpr (!Float<T>)
            return domain_t<A>::literal(tested == FloatClass::finite);
        else if constexpr (tested == FloatClass::nan)
            return is_nan(lift<T, domain_t<A>>(a));
        else if constexpr (tested == FloatClass::infinite)
            return primitive<Op::abs, T>(a) == infinity;
        else if constexpr (tested == FloatClass::finite)
            return primitive<Op::abs, T>(a) < infinity;
        else
            return primitive<Op::equal, T>(a, tested == FloatClass::positive_infinite ? infinity : -infinity);
    }
};

/// The greatest finite value of an element type.
template <class T>
inline constexpr double greatest_finite =
    std::same_as<T, half>       ? 65504
    : std::same_as<T, bfloat16> ? 0x1.fep127
                                : static_cast<double>(std::numeric_limits<arithmetic_t<T>>::max());

struct NanToNum {
    template <class A, class N>
        requires Complex<element_t<A>>
    WEFT_INLINE auto operator()(const A& a, const N& nan, const N& posinf, const N& neginf) const {
        return on_each_part(*this, a, nan, posinf, neginf);
    }

    template <class A, class N>
    WEFT_INLINE auto operator()(const A& a, const N& nan, const N& posinf, const N& neginf) const {
        using T = common_t<A>;
        const auto x = lift<T, domain_t<A>>(a);
        if constexpr (Float<T>) {
            constexpr T infinity = infinity_v<T>;
            return choose<T>(x == infinity, posinf, choose<T>(x == -infinity, neginf, choose<T>(x == x, x, nan)));
        } else {
            return x;
        }
    }
};

/// Whether `float` would round 32 or 64-bit integers that meet a `double` scalar.
template <class A, class B>
inline constexpr bool rounds_integers =
    influence_v<A, B> == wide_integers && (Float<element_t<A>> || Float<element_t<B>>);

struct IsClose {
    template <class A, class B, class N, class E>
    WEFT_INLINE auto operator()(const A& a, const B& b, const N& rtol, const N& atol, const E& equal_nan) const {
        using Domain = domain_t<A, B>;
        using T = std::conditional_t<rounds_integers<A, B>, double, common_float_t<A, B>>;
        const auto x = lift<T, Domain>(a);
        const auto y = lift<T, Domain>(b);
        const auto tolerance = lift<part_t<T>, Domain>(atol) + lift<part_t<T>, Domain>(rtol) * abs(y);
        if constexpr (Float<element_t<A>> || Float<element_t<B>> || Complex<T>) {
            return (abs(x - y) <= tolerance && IsOfClass<FloatClass::finite>{}(y)) || x == y ||
                   (is_nan(x) && is_nan(y) && equal_nan);
        } else {
            // As floats, large integers that differ could be equal.
            const auto i = as_value<Domain>(a);
            const auto j = as_value<Domain>(b);
            using Bits =
                std::conditional_t<sizeof(element_t<A>) < 8 && sizeof(element_t<B>) < 8, std::uint32_t, std::uint64_t>;
            const auto difference = primitive<Op::subtract, Bits>(i, j);
            const auto distance = choose<T>((i < 0) ^ (j < 0), abs(x - y), where(i < j, -difference, difference));
            return distance <= tolerance || i == j;
        }
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// The tolerances of `isclose` and `allclose`.
struct CloseOptions {
    double rtol = 1e-5;
    double atol = 1e-8;
    bool equal_nan = false;
};

/// What `nan_to_num` puts in. By default an infinity becomes the finite value of the input's type that is nearest.
struct NanToNumOptions {
    double nan = 0;
    std::optional<double> posinf = std::nullopt;
    std::optional<double> neginf = std::nullopt;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Whether `x` is NaN.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto isnan(X&& x) {
    return detail::math_function<detail::IsOfClass<detail::FloatClass::nan>>("isnan", std::forward<X>(x));
}

/// Whether `x` is infinite, with either sign.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto isinf(X&& x) {
    return detail::math_function<detail::IsOfClass<detail::FloatClass::infinite>>("isinf", std::forward<X>(x));
}

/// Whether `x` is +infinity.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto isposinf(X&& x) {
    return detail::math_function<detail::IsOfClass<detail::FloatClass::positive_infinite>>("isposinf",
                                                                                           std::forward<X>(x));
}

/// Whether `x` is -infinity.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto isneginf(X&& x) {
    return detail::math_function<detail::IsOfClass<detail::FloatClass::negative_infinite>>("isneginf",
                                                                                           std::forward<X>(x));
}

/// Whether `x` is neither infinite nor NaN.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto isfinite(X&& x) {
    return detail::math_function<detail::IsOfClass<detail::FloatClass::finite>>("isfinite", std::forward<X>(x));
}

/// Replaces NaN and the infinities. Integers stay as they are.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto nan_to_num(X&& x, const NanToNumOptions& options = {}) {
    constexpr double greatest = detail::greatest_finite<detail::part_t<typename std::remove_cvref_t<X>::value_type>>;
    return detail::math_function<detail::NanToNum>("nan_to_num", std::forward<X>(x), options.nan,
                                                   options.posinf.value_or(greatest),
                                                   options.neginf.value_or(-greatest));
}

/// Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto isclose(A&& a, B&& b, const CloseOptions& options = {}) {
    return detail::math_function<detail::IsClose>("isclose", std::forward<A>(a), std::forward<B>(b), options.rtol,
                                                  options.atol, options.equal_nan);
}

} // namespace WEFT_ABI
} // namespace weft

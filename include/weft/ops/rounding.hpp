#pragma once

// Rounding to whole numbers and to decimals.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/opaque.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/numbers.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/sign.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

enum class Toward : std::uint8_t { down, up, zero, nearest };

template <Toward toward>
struct ToWhole {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        using T = common_t<A>;
        const auto x = lift<T, domain_t<A>>(a);
        if constexpr (Complex<T>)
            return primitive<(toward == Toward::nearest ? Op::round_even : Op::floor), T>(x);
        else if constexpr (!Float<T>)
            return x;
        else if constexpr (toward == Toward::down)
            return primitive<Op::floor, T>(x);
        else if constexpr (toward == Toward::up)
            return -primitive<Op::floor, T>(-x);
        else if constexpr (toward == Toward::zero)
            return with_sign_of(primitive<Op::floor, T>(abs(x)), x);
        else
            return primitive<Op::round_even, T>(x);
    }
};

struct Rint {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        return primitive<Op::round_even, common_float_t<A>>(a);
    }
};

/// `10^n`, or 1 for a negative `n`. Beyond its range a float is infinite, and an integer is 0.
template <class T>
[[gnu::const, gnu::noinline]] T power_of_ten(double n) noexcept {
    using Wide = std::conditional_t<Float<T>, double, std::uint64_t>;
    Wide power = 1;
    for (int digit = 0; digit < n; ++digit) {
        if (power > static_cast<Wide>(max_v<T> / 10)) {
            if constexpr (Float<T>)
                return opaque(infinity_v<T>);
            else
                return 0;
        }
        power *= 10;
    }
    return static_cast<T>(power);
}

struct RoundToDecimals {
    template <class A, class D>
        requires Complex<element_t<A>>
    WEFT_INLINE auto operator()(const A& a, const D& decimals) const {
        return on_each_part(*this, a, decimals);
    }

    template <class A, class D>
    WEFT_INLINE auto operator()(const A& a, const D& decimals) const {
        using T = numeric_t<A>;
        using Domain = domain_t<A, D>;
        const double places = number_as<double>(scalar_value(decimals));
        const auto x = lift<T, Domain>(a);
        const auto unit = lift<T, Domain>(derived_scalar(decimals, power_of_ten<T>(-places)));
        if constexpr (Float<T>) {
            // NumPy's steps, and so its bits. One of the two factors is 1.
            const auto scale = lift<T, Domain>(derived_scalar(decimals, power_of_ten<T>(places)));
            const auto scaled = x * scale / unit;
            const auto whole = primitive<Op::round_even, T>(scaled);
            return where(abs(scaled) <= max_v<T>, where(whole == 0, whole, whole * unit / scale), x);
        } else {
            const auto units = x / unit;
            const auto rest = abs(x - units * unit);
            const auto away = rest > unit - rest || (rest == unit - rest && (units & 1) != 0);
            return where(away, units + Sign{}(x), units) * unit;
        }
    }
};

/// An integer that is the same for all elements.
template <class D>
concept IntegerNumber = (Plain<D> || RuntimeScalar<D>) && Integer<element_t<D>>;

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Rounds toward -infinity. Integers stay as they are.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto floor(X&& x) {
    return detail::math_function<detail::ToWhole<detail::Toward::down>>("floor", std::forward<X>(x));
}

/// Rounds toward +infinity. Integers stay as they are.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto ceil(X&& x) {
    return detail::math_function<detail::ToWhole<detail::Toward::up>>("ceil", std::forward<X>(x));
}

/// Rounds toward zero. Integers stay as they are.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto trunc(X&& x) {
    return detail::math_function<detail::ToWhole<detail::Toward::zero>>("trunc", std::forward<X>(x));
}

/// Rounds half to even, as NumPy's does and C's does not. Integers stay as they are.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto round(X&& x) {
    return detail::math_function<detail::ToWhole<detail::Toward::nearest>>("round", std::forward<X>(x));
}

/// Rounds half to even at a number of decimals. A negative number rounds to tens, hundreds and so on, integers too.
template <class X, detail::IntegerNumber D>
    requires detail::Operands<X, D>
[[nodiscard]] WEFT_INLINE auto round(X&& x, D decimals) {
    return detail::math_function<detail::RoundToDecimals>("round", std::forward<X>(x), decimals);
}

/// Rounds half to even in floating point: integers give floats.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto rint(X&& x) {
    return detail::math_function<detail::Rint>("rint", std::forward<X>(x));
}

} // namespace WEFT_ABI
} // namespace weft

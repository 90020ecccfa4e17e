#pragma once

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/map/map.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
struct SaturateCast {
    static constexpr bool names_its_type = true;

    template <class A>
    WEFT_INLINE auto operator()(const A& term) const {
        using From = arithmetic_t<element_t<A>>;
        if constexpr (Complex<From> && Integer<T>) {
            return (*this)(real_part(as_value<domain_t<A>>(term)));
        } else if constexpr (!Integer<T> || std::same_as<From, bool>) {
            return Cast<T>{}(term);
        } else if constexpr (requires { A::domain::template saturate<T>(term); }) {
            return A::domain::template saturate<T>(term);
        } else if constexpr (Float<From>) {
            return convert<T>(primitive<Op::round_even, From>(term));
        } else {
            auto value = as_value<domain_t<A>>(term);
            if constexpr (!fits<T>(std::numeric_limits<From>::lowest()))
                value = primitive<Op::maximum, From>(value, lowest_v<T>);
            if constexpr (!fits<T>(std::numeric_limits<From>::max()))
                value = primitive<Op::minimum, From>(value, max_v<T>);
            return convert<T>(value);
        }
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Converts to `T`. Between integers it keeps the low bits; from a float to an integer it truncates, clamps, and
/// sends NaN to 0; to `bool` it tests for nonzero. Any other real type takes the real part of a complex number.
template <detail::Element T, detail::Operands A>
[[nodiscard]] WEFT_INLINE auto cast(A&& a) {
    return detail::elementwise<detail::Cast<detail::canonical_t<T>>>("cast", std::forward<A>(a));
}

/// Converts to an integer `T` by rounding half to even and clamping; NaN gives 0. To any other type it is `cast`.
template <detail::Element T, detail::Operands A>
[[nodiscard]] WEFT_INLINE auto saturate_cast(A&& a) {
    return detail::elementwise<detail::SaturateCast<detail::canonical_t<T>>>("saturate_cast", std::forward<A>(a));
}

} // namespace WEFT_ABI
} // namespace weft

#pragma once

// Arithmetic that clamps to the range of an integer type. On floats it is the ordinary arithmetic.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/arithmetic.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <Op op, class Ordinary>
struct Saturating {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        if constexpr (Integer<common_t<A, B>>)
            return primitive<op, common_t<A, B>>(a, b);
        else
            return Ordinary{}(a, b);
    }
};

struct AbsDiff {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        using T = common_t<A, B>;
        if constexpr (std::same_as<T, bool>)
            return primitive<Op::bit_xor, T>(a, b);
        else if constexpr (Float<T>)
            return primitive<Op::abs, T>(primitive<Op::subtract, T>(a, b));
        else
            return primitive<(std::is_signed_v<T> ? Op::sub_sat : Op::subtract), T>(primitive<Op::maximum, T>(a, b),
                                                                                    primitive<Op::minimum, T>(a, b));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// `a + b`, clamped to the promoted type.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto add_sat(A&& a, B&& b) {
    return detail::elementwise<detail::Saturating<detail::Op::add_sat, detail::Add>>("add_sat", std::forward<A>(a),
                                                                                     std::forward<B>(b));
}

/// `a - b`, clamped to the promoted type.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto sub_sat(A&& a, B&& b) {
    return detail::elementwise<detail::Saturating<detail::Op::sub_sat, detail::Subtract>>("sub_sat", std::forward<A>(a),
                                                                                          std::forward<B>(b));
}

/// The distance between `a` and `b`, clamped to the promoted type.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto abs_diff(A&& a, B&& b) {
    return detail::elementwise<detail::AbsDiff>("abs_diff", std::forward<A>(a), std::forward<B>(b));
}

} // namespace WEFT_ABI
} // namespace weft

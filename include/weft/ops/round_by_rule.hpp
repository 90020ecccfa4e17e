#pragma once

// Rounding by a `Rounding` that is chosen at run time.

#include <weft/core/config.hpp>
#include <weft/core/rounding.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>

#include <cstdint>
#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Rounds floats to whole numbers, exactly. The rule is a `Rounding` as an `int`: a literal or a run-time scalar.
struct RoundByRule {
    template <class V, class K>
    WEFT_INLINE auto operator()(const V& value, const K& rule) const {
        using F = arithmetic_t<element_t<V>>;
        const Rounding rounding = static_cast<Rounding>(scalar_value(rule));
        const auto x = convert<F>(value);
        const auto nearest = primitive<Op::round_even, F>(x);
        if (!may_be_set(derived_scalar(rule, rounding != Rounding::half_even)))
            return nearest;
        // Seen from zero, `nearest` falls short by `rest`, which is exact. It moves outward if that reaches a limit,
        // and inward if it is below another; a limit of 1 or -1 is never met.
        const auto negative = primitive<Op::less, F>(x, 0);
        const auto outward = choose<F>(negative, -1, 1);
        const auto rest = primitive<Op::multiply, F>(primitive<Op::subtract, F>(x, nearest), outward);
        constexpr F just_above_tie = std::numeric_limits<F>::epsilon() / 4 - F{0.5};
        const bool is_up = rounding == Rounding::half_up;
        const F out = is_up || rounding == Rounding::half_away ? F{0.5} : F{1};
        const F in = rounding == Rounding::toward_zero ? F{0} : F{-1};
        const auto out_limit = choose<F>(negative, derived_scalar(rule, is_up ? F{1} : out), derived_scalar(rule, out));
        const auto in_limit =
            choose<F>(negative, derived_scalar(rule, is_up ? just_above_tie : in), derived_scalar(rule, in));
        return choose<F>(
            primitive<Op::less_equal, F>(out_limit, rest), primitive<Op::add, F>(nearest, outward),
            choose<F>(primitive<Op::less, F>(rest, in_limit), primitive<Op::subtract, F>(nearest, outward), nearest));
    }
};

/// The same as an `int32`, for floats that are known to fit one.
template <class V, class K>
WEFT_INLINE auto nearby_int(const V& value, const K& rule) {
    return V::domain::template convert<std::int32_t>(RoundByRule{}(value, rule));
}

} // namespace WEFT_ABI
} // namespace weft::detail

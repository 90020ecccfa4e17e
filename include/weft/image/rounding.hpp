#pragma once

// How the vision functions bring a sum or a quotient to a whole number.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/rounding.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>

#include <cmath>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// What to add to the magnitude of an integer before a division that truncates, so that the quotient is rounded by a
/// rule.
struct RoundingBias {
    std::uint64_t positive; ///< for an integer that is not negative
    std::uint64_t negative; ///< for one that is
    std::uint64_t if_odd;   ///< 0 or 1, which is added too if the quotient without any bias is odd

    WEFT_INLINE constexpr RoundingBias(Rounding rounding, std::uint64_t divisor)
        : positive(rounding == Rounding::toward_zero ? 0 : divisor / 2), negative(positive),
          if_odd(rounding == Rounding::half_even && divisor % 2 == 0 ? 1 : 0) {
        positive -= if_odd;
        negative -= rounding == Rounding::half_up && divisor % 2 == 0 ? 1 : if_odd;
    }
};

/// Whether multiplying or dividing by a number makes no rounding error.
inline bool is_power_of_two(double number) {
    int exponent = 0;
    return local::abs(local::frexp(number, &exponent)) == 0.5;
}

/// The relative error of so many roundings in the type `F`, if the result is to be truncated, and otherwise 0.
template <class F = float>
float truncation_slack(Rounding rounding, double roundings) {
    return rounding == Rounding::toward_zero ? static_cast<float>(roundings * epsilon_v<F> / 2) : 0;
}

/// The nearest whole number, if a float is within `slack` times its own magnitude of it, and within `most`. Otherwise
/// it is the float itself. A sum that misses a whole number by its rounding error must not be truncated to the one
/// before.
template <class V, class S, class M = float>
WEFT_INLINE V snap_to_whole(const V& x, const S& slack, const M& most = 0.5F) {
    using F = element_t<V>;
    if (!may_be_set(derived_scalar(slack, scalar_value(slack) > 0)))
        return x;
    const V nearest = primitive<Op::round_even, F>(x);
    const V miss = primitive<Op::abs, F>(primitive<Op::subtract, F>(x, nearest));
    const V allowed = primitive<Op::minimum, F>(primitive<Op::multiply, F>(primitive<Op::abs, F>(x), slack), most);
    return choose<F>(primitive<Op::less_equal, F>(miss, allowed), nearest, x);
}

} // namespace WEFT_ABI
} // namespace weft::detail

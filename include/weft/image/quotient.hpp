#pragma once

// The last step of a linear filter: dividing its sum, with a rounding that is chosen at run time.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/rounding.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/image/rounding.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/round_by_rule.hpp>
#include <weft/ops/selection.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Divides a sum by 2^Shift, and gives a `T`. Without the numbers of `with_scalars`, integers round half up.
template <class T, int Shift>
struct ShiftedQuotient {
    /// Passes the numbers that follow an integer sum to `use`. They are for its two's complement, which a shift floors.
    template <class Use>
    WEFT_INLINE static auto with_scalars(Rounding rounding, const Use& use) {
        constexpr std::uint64_t divisor = std::uint64_t{1} << Shift;
        const RoundingBias bias(rounding, divisor);
        return use(static_cast<std::int64_t>(bias.positive), static_cast<std::int64_t>(bias.if_odd),
                   static_cast<std::int64_t>(divisor - 1 - bias.negative - bias.positive - bias.if_odd));
    }

    template <class V>
    WEFT_INLINE auto operator()(const V& sum) const {
        if constexpr (Float<T>)
            return cast<T>(sum * (1.0F / (1 << Shift)));
        else
            return cast<T>((sum + (1 << (Shift - 1))) >> Shift);
    }

    template <class V, class N>
    WEFT_INLINE auto operator()(const V& sum, const N& bias, const N& if_odd,
                                [[maybe_unused]] const N& if_negative) const {
        const V biased = sum + bias + ((sum >> Shift) & if_odd);
        if constexpr (std::is_signed_v<T>)
            return cast<T>((biased + ((sum >> 31) & if_negative)) >> Shift);
        else
            return cast<T>(biased >> Shift);
    }
};

/// Divides a signed integer by a positive one exactly, and saturates the result to a `T` of at most 16 bits.
template <class T>
struct RoundedQuotient {
    /// Passes the numbers that follow the sum to `use`. The sum's magnitude plus the divisor must fit its type.
    template <class Use>
    static auto with_scalars(std::int64_t divisor, Rounding rounding, const Use& use) {
        // A tie that goes to the even quotient is first rounded away from zero, and then leaves a remainder of 0.
        const RoundingBias bias(rounding, static_cast<std::uint64_t>(divisor));
        return use(divisor, 1 / static_cast<float>(divisor), static_cast<std::int64_t>(bias.positive + bias.if_odd),
                   static_cast<std::int64_t>(bias.negative + bias.if_odd), bias.if_odd != 0 ? 0 : -1);
    }

    template <class V, class N, class F, class R>
    WEFT_INLINE auto operator()(const V& sum, const N& divisor, const F& reciprocal, const N& bias,
                                const N& negative_bias, const R& tie_remainder) const {
        using Sum = element_t<V>;
        const auto negative = primitive<Op::less, Sum>(sum, 0);
        const V biased = where(negative, negative_bias - sum, sum + bias);
        // The estimate is within 1, unless it is capped, and then the result saturates anyway.
        const V estimate = V::domain::template convert<Sum>(
            primitive<Op::minimum, float>(cast<float>(biased) * reciprocal, float{1 << 17}));
        const V rest = biased - estimate * divisor;
        V quotient = where(primitive<Op::less, Sum>(rest, divisor), estimate, estimate + 1);
        quotient = where(primitive<Op::less, Sum>(rest, 0), estimate - 1, quotient);
        const auto is_tie = primitive<Op::equal, Sum>(biased - quotient * divisor, tie_remainder);
        quotient = where(is_tie, quotient & -2, quotient);
        return saturate_cast<T>(where(negative, -quotient, quotient));
    }
};

/// The mean of some bytes from their 16-bit sum, by one multiplication.
struct ByteMean {
    /// Whether it is exact, which it is for all counts from 2 to 128 and most up to 256. Ties go up.
    static constexpr bool serves(std::int64_t area, Rounding rounding) {
        if (area < 2 || area > 256 || RoundingBias(rounding, static_cast<std::uint64_t>(area)).if_odd != 0)
            return false;
        const int count = static_cast<int>(area);
        const int one = 1 << (16 + shift_for(count));
        return 256 * count * (factor_for(count) * count - one) < one;
    }

    static constexpr int shift_for(int count) {
        return static_cast<int>(local::bit_width(static_cast<unsigned>(count - 1))) - 1;
    }
    static constexpr int factor_for(int count) { return ((1 << (16 + shift_for(count))) + count - 1) / count; }
    static constexpr int bias_for(int count, Rounding rounding) {
        return static_cast<int>(RoundingBias(rounding, static_cast<std::uint64_t>(count)).positive);
    }

    template <class V, class B, class N>
    WEFT_INLINE auto operator()(const V& sum, const B& bias, const N& factor, const N& shift) const {
        return cast<std::uint8_t>(primitive<Op::multiply_high, std::uint16_t>(sum + bias, factor) >> shift);
    }
};

/// Divides a float, and gives a `T`. An integer is rounded and saturated, and NaN gives 0.
template <class T>
struct FloatQuotient {
    /// `slack` and `most` are those of `snap_to_whole`.
    template <class Use>
    static auto with_scalars(double divisor, Rounding rounding, const Use& use, [[maybe_unused]] float slack = 0,
                             [[maybe_unused]] float most = 0.5F) {
        if constexpr (Float<T>)
            return use(divisor);
        else // not every device rounds a division correctly, and integer results must agree
            return use(1 / divisor, slack, most, static_cast<int>(rounding));
    }

    template <class V, class N>
    WEFT_INLINE auto operator()(const V& sum, const N& divisor) const {
        return cast<T>(sum / divisor);
    }

    template <class V, class N, class S, class K>
    WEFT_INLINE auto operator()(const V& sum, const N& reciprocal, const S& slack, const S& most, const K& rule) const {
        return cast<T>(RoundByRule{}(snap_to_whole(sum * reciprocal, slack, most), rule));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

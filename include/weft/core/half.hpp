#pragma once

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

// These four take either one number or a vector of them, with the 16-bit pattern in the low half of 32 bits.

template <class Float, class Bits>
WEFT_INLINE constexpr Float half_to_float(Bits half_bits) {
    const Bits shifted = (half_bits & 0x7fffU) << 13U;
    const Bits exponent = shifted & 0x0f800000U;
    const Bits normal = shifted + (112U << 23U);
    const Bits special = shifted | 0x7f800000U;
    const Bits subnormal = local::bit_cast<Bits>(local::bit_cast<Float>(shifted + (113U << 23U)) - 0x1p-14F);
    const Bits magnitude = exponent == 0x0f800000U ? special : (exponent == 0U ? subnormal : normal);
    return local::bit_cast<Float>(magnitude | ((half_bits & 0x8000U) << 16U));
}

template <class Bits, class Float>
WEFT_INLINE constexpr Bits float_to_half(Float value) {
    const Bits bits = local::bit_cast<Bits>(value);
    const Bits magnitude = bits & 0x7fffffffU;
    const Bits normal = (magnitude - (112U << 23U) + 0xfffU + ((magnitude >> 13U) & 1U)) >> 13U;
    // The last place of 0.5 is the smallest half, so the addition does the rounding.
    const Bits subnormal = local::bit_cast<Bits>(local::bit_cast<Float>(magnitude) + 0.5F) - 0x3f000000U;
    const Bits infinity = Bits{} + 0x7c00U;
    const Bits special = magnitude > 0x7f800000U ? infinity | 0x200U : infinity;
    const Bits finite = magnitude < (113U << 23U) ? subnormal : normal;
    return (magnitude >= (143U << 23U) ? special : finite) | ((bits >> 16U) & 0x8000U);
}

template <class Float, class Bits>
WEFT_INLINE constexpr Float bfloat16_to_float(Bits bits) {
    return local::bit_cast<Float>(bits << 16U);
}

template <class Bits, class Float>
WEFT_INLINE constexpr Bits float_to_bfloat16(Float value) {
    const Bits bits = local::bit_cast<Bits>(value);
    const Bits rounded = bits + 0x7fffU + ((bits >> 16U) & 1U);
    return ((bits & 0x7fffffffU) > 0x7f800000U ? bits | 0x400000U : rounded) >> 16U;
}

/// Narrows to float so that narrowing once more rounds as a single step would: an inexact result is made odd.
template <class T>
constexpr float round_to_odd(T number) {
    const float nearest = static_cast<float>(number);
    if constexpr (std::is_floating_point_v<T> && sizeof(T) > sizeof(float)) {
        const bool inexact = nearest < number || nearest > number;
        const bool overshot = inexact && (nearest > number) == (number > 0);
        return local::bit_cast<float>((local::bit_cast<std::uint32_t>(nearest) - (overshot ? 1U : 0U)) |
                                      (inexact ? 1U : 0U));
    } else {
        return nearest;
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {

/// IEEE binary16, for storage: arithmetic on it has type `float`. Conversions round half to even.
struct half {
    std::uint16_t bits;

    WEFT_TAGGED half() = default;
    template <class T>
        requires std::is_arithmetic_v<T>
    WEFT_TAGGED constexpr half(T number)
        : bits(static_cast<std::uint16_t>(detail::float_to_half<std::uint32_t>(detail::round_to_odd(number)))) {}
    WEFT_TAGGED constexpr operator float() const { return detail::half_to_float<float>(std::uint32_t{bits}); }
};

/// The upper 16 bits of a `float`, for storage: arithmetic on it has type `float`. Conversions round half to even.
struct bfloat16 {
    std::uint16_t bits;

    WEFT_TAGGED bfloat16() = default;
    template <class T>
        requires std::is_arithmetic_v<T>
    WEFT_TAGGED constexpr bfloat16(T number)
        : bits(static_cast<std::uint16_t>(detail::float_to_bfloat16<std::uint32_t>(detail::round_to_odd(number)))) {}
    WEFT_TAGGED constexpr operator float() const { return detail::bfloat16_to_float<float>(std::uint32_t{bits}); }
};

} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// The limits of a 16-bit float whose significand has `Digits` bits. The flags are those of `float`.
template <class T, int Digits, int MaxDigits10, int MaxExponent10, int MinExponent10>
struct ShortFloatLimits : std::numeric_limits<float> {
    static constexpr bool is_iec559 = std::same_as<T, half>;
    static constexpr int digits = Digits;
    static constexpr int digits10 = (Digits - 1) * 3 / 10;
    static constexpr int max_digits10 = MaxDigits10;
    static constexpr int max_exponent = 1 << (15 - Digits);
    static constexpr int min_exponent = 3 - max_exponent;
    static constexpr int max_exponent10 = MaxExponent10;
    static constexpr int min_exponent10 = MinExponent10;

    static constexpr T min() noexcept { return from_bits(unit_exponent); }
    static constexpr T max() noexcept { return from_bits(0x7fffU - unit_exponent); }
    static constexpr T lowest() noexcept { return from_bits(0xffffU - unit_exponent); }
    static constexpr T denorm_min() noexcept { return from_bits(1); }
    static constexpr T epsilon() noexcept { return 1.0F / unit_exponent; }
    static constexpr T round_error() noexcept { return 0.5F; }
    static constexpr T infinity() noexcept { return from_bits(0x8000U - unit_exponent); }
    // NOLINTBEGIN(readability-identifier-naming): the standard's names
    static constexpr T quiet_NaN() noexcept { return from_bits(0x8000U - unit_exponent / 2); }
    static constexpr T signaling_NaN() noexcept { return from_bits(0x8001U - unit_exponent); }
    // NOLINTEND(readability-identifier-naming)

private:
    static constexpr unsigned unit_exponent = 1U << (Digits - 1);

    static constexpr T from_bits(unsigned bits) { return local::bit_cast<T>(static_cast<std::uint16_t>(bits)); }
};

} // namespace WEFT_ABI
} // namespace weft::detail

template <>
struct std::numeric_limits<weft::half> : weft::detail::ShortFloatLimits<weft::half, 11, 5, 4, -4> {};

template <>
struct std::numeric_limits<weft::bfloat16> : weft::detail::ShortFloatLimits<weft::bfloat16, 8, 4, 38, -37> {};

#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>

#include <compare>
#include <concepts>
#include <cstdint>

namespace weft {
inline namespace WEFT_ISA {

/// The type of an option that takes a number of any element type, without rounding. All but its constructor is
/// internal. `long double` would not do: it is no wider than `double` on ARMv7 and Apple's chips.
class ExactNumber {
public:
    template <class T>
        requires std::integral<T> || detail::Float<T>
    WEFT_TAGGED constexpr ExactNumber(T number) : rounded_(static_cast<double>(number)) {
        if constexpr (std::integral<T> && sizeof(T) == 8)
            rest_ = static_cast<int>(static_cast<std::uint64_t>(number) - bits());
    }

    WEFT_TAGGED [[nodiscard]] constexpr double rounded() const { return rounded_; }

    /// Whether it is a whole number that an integer type, or `bool`, can hold.
    WEFT_TAGGED [[nodiscard]] constexpr bool fits(detail::DType type) const {
        const std::uint64_t all =
            type == detail::DType::boolean ? 1 : ~std::uint64_t{0} >> (64 - 8 * detail::size_of(type));
        const std::uint64_t highest = detail::is_signed_integer(type) ? all / 2 : all;
        const std::int64_t lowest = detail::is_signed_integer(type) ? static_cast<std::int64_t>(~highest) : 0;
        return *this >= lowest && *this <= highest && *this == of_bits(bits(), rounded_ < 0);
    }

    /// The two's complement of a number that an `int64` or a `uint64` can hold.
    WEFT_TAGGED [[nodiscard]] constexpr std::uint64_t bits() const {
        const std::uint64_t whole = rounded_ < 0        ? 0 - static_cast<std::uint64_t>(-rounded_)
                                    : rounded_ < 0x1p64 ? static_cast<std::uint64_t>(rounded_)
                                                        : 0;
        return whole + static_cast<std::uint64_t>(rest_);
    }

    WEFT_TAGGED static constexpr ExactNumber of_bits(std::uint64_t bits, bool is_negative) {
        return is_negative ? ExactNumber(static_cast<std::int64_t>(bits)) : ExactNumber(bits);
    }

    /// Rounding keeps the order, so the rest only breaks ties.
    WEFT_TAGGED friend constexpr std::partial_ordering operator<=>(const ExactNumber&, const ExactNumber&) = default;

private:
    double rounded_;
    int rest_ = 0;
};

} // namespace WEFT_ISA
} // namespace weft

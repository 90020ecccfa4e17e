#pragma once

#include <weft/core/config.hpp>

#include <cstdint>

namespace weft {
inline namespace WEFT_ISA {

/// How a result between two integers is rounded.
enum class Rounding : std::uint8_t {
    half_even,  ///< to the nearest, and a tie to the even one
    half_up,    ///< to the nearest, and a tie toward +infinity
    half_away,  ///< to the nearest, and a tie away from zero
    toward_zero ///< the fraction is dropped
};

} // namespace WEFT_ISA
} // namespace weft

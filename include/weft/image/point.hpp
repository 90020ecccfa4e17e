#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>

#include <cstdint>

namespace weft::image {
inline namespace WEFT_ISA {

/// A pixel, by its column and its row.
struct Point {
    std::int32_t x = 0;
    std::int32_t y = 0;

    WEFT_TAGGED constexpr Point() = default;

    /// Takes any numbers, such as a detector's. A float is rounded to the nearest, and clamped to `int32`. Throws
    /// ValueError for NaN.
    template <detail::Element X, detail::Element Y>
    WEFT_TAGGED constexpr Point(X column, Y row)
        : x(nearest(detail::number_as<double>(column))), y(nearest(detail::number_as<double>(row))) {
        detail::require_real<X>();
        detail::require_real<Y>();
    }

    WEFT_TAGGED friend constexpr bool operator==(const Point&, const Point&) = default;

private:
    WEFT_TAGGED static constexpr std::int32_t nearest(double coordinate) {
        if (coordinate != coordinate)
            detail::fail<ValueError>("Point: a coordinate must be a number, not NaN");
        constexpr double most = 0x1p31 - 1;
        return static_cast<std::int32_t>(coordinate < -most  ? -most
                                         : coordinate > most ? most
                                                             : coordinate + (coordinate < 0 ? -0.5 : 0.5));
    }
};

} // namespace WEFT_ISA
} // namespace weft::image

#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A size or a stride in pixels: `{down, across}`, or one number for both.
struct PixelPair {
    Index down;
    Index across;

    template <Integer I>
    constexpr PixelPair(I both) : PixelPair(both, both) {}
    template <Integer I, Integer J>
    constexpr PixelPair(I rows, J columns) : down(static_cast<Index>(rows)), across(static_cast<Index>(columns)) {}

    [[nodiscard]] Shape shape() const { return {down, across}; }
    [[nodiscard]] bool is_positive() const { return down > 0 && across > 0; }
    [[nodiscard]] bool divides(PixelPair other) const { return other.down % down == 0 && other.across % across == 0; }
    [[nodiscard]] bool fits_in(PixelPair other) const { return down <= other.down && across <= other.across; }

    friend constexpr PixelPair operator/(PixelPair a, PixelPair b) { return {a.down / b.down, a.across / b.across}; }
    friend constexpr PixelPair operator-(PixelPair a, PixelPair b) { return {a.down - b.down, a.across - b.across}; }
    friend constexpr bool operator==(const PixelPair&, const PixelPair&) = default;
};

} // namespace WEFT_ABI
} // namespace weft::detail

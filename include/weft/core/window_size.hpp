#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// What a size with so many axes has before its height and width.
template <std::size_t Axes>
struct LeadingSides {
    friend constexpr bool operator==(const LeadingSides&, const LeadingSides&) = default;
};

template <>
struct LeadingSides<3> {
    std::int64_t depth;

    friend constexpr bool operator==(const LeadingSides&, const LeadingSides&) = default;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// A size, a stride or a dilation in pixels: `{height, width}`, or `{depth, height, width}` with three axes. One number
/// serves all the axes.
template <std::size_t Axes>
    requires(Axes == 2 || Axes == 3)
struct BasicWindowSize : detail::LeadingSides<Axes> {
    std::int64_t height;
    std::int64_t width;

    template <detail::Integer I>
    WEFT_TAGGED constexpr BasicWindowSize(I side) : height(detail::to_index(side)), width(height) {
        if constexpr (Axes == 3)
            this->depth = height;
    }

    template <detail::Integer H, detail::Integer W>
        requires(Axes == 2)
    WEFT_TAGGED constexpr BasicWindowSize(H rows, W columns)
        : height(detail::to_index(rows)), width(detail::to_index(columns)) {}

    template <detail::Integer D, detail::Integer H, detail::Integer W>
        requires(Axes == 3)
    WEFT_TAGGED constexpr BasicWindowSize(D planes, H rows, W columns)
        : detail::LeadingSides<3>{detail::to_index(planes)}, height(detail::to_index(rows)),
          width(detail::to_index(columns)) {}

    /// The numbers, in the order of the axes.
    WEFT_TAGGED [[nodiscard]] Shape shape() const {
        if constexpr (Axes == 3)
            return {this->depth, height, width};
        else
            return {height, width};
    }

    WEFT_TAGGED friend constexpr bool operator==(const BasicWindowSize&, const BasicWindowSize&) = default;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// `{height, width}`, or one number for both.
using WindowSize = BasicWindowSize<2>;
/// `{depth, height, width}`, or one number for all three.
using WindowSize3d = BasicWindowSize<3>;

} // namespace WEFT_ABI
} // namespace weft

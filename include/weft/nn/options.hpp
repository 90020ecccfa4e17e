#pragma once

// The types that the options of several layers share.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/window_size.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/rearrange.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::nn {
inline namespace WEFT_ISA {

/// The order of the axes of a batch of images: channels last, or channels before the rows and columns.
enum class Layout : std::uint8_t { nhwc, nchw };

/// One number for every side, or one for both ends of each axis, or `{top, left, bottom, right}`, which with three axes
/// is `{front, top, left, back, bottom, right}`.
template <std::size_t Axes>
struct BasicPadding {
    BasicWindowSize<Axes> before;
    BasicWindowSize<Axes> after;

    template <detail::Integer... I>
        requires(sizeof...(I) == 1 || sizeof...(I) == Axes)
    WEFT_TAGGED constexpr BasicPadding(I... both_ends) : before(both_ends...), after(before) {}

    template <detail::Integer I, detail::Integer J, detail::Integer K, detail::Integer L>
        requires(Axes == 2)
    WEFT_TAGGED constexpr BasicPadding(I top, J left, K bottom, L right) : before(top, left), after(bottom, right) {}

    template <detail::Integer I, detail::Integer J, detail::Integer K, detail::Integer L, detail::Integer M,
              detail::Integer N>
        requires(Axes == 3)
    WEFT_TAGGED constexpr BasicPadding(I front, J top, K left, L back, M bottom, N right)
        : before(front, top, left), after(back, bottom, right) {}

    /// The numbers before each axis, and then those after.
    WEFT_TAGGED [[nodiscard]] Shape shape() const {
        Shape all = before.shape();
        for (const std::int64_t width : after.shape())
            all.push_back(width);
        return all;
    }
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// `{top, left, bottom, right}`, `{height, width}`, or one number for all sides.
using Padding = BasicPadding<2>;
/// `{front, top, left, back, bottom, right}`, `{depth, height, width}`, or one number for all sides.
using Padding3d = BasicPadding<3>;

} // namespace WEFT_ABI
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// Images of four axes in a layout, as (N, H, W, C).
template <Expression E>
auto to_nhwc(E&& images, nn::Layout layout) {
    return transpose(std::forward<E>(images), layout == nn::Layout::nchw ? Shape{0, 2, 3, 1} : Shape{0, 1, 2, 3});
}

/// Images or volumes whose channels are last, in a layout.
template <Expression E>
auto from_nhwc(E&& images, nn::Layout layout) {
    return moveaxis(std::forward<E>(images), -1, layout == nn::Layout::nchw ? 1 : -1);
}

} // namespace WEFT_ABI
} // namespace weft::detail

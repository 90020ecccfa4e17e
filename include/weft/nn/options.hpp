#pragma once

// What the options of layers are made of.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/pixel_pair.hpp>
#include <weft/core/shape.hpp>
#include <weft/ops/rearrange.hpp>

#include <cstdint>
#include <utility>

namespace weft::nn {
inline namespace WEFT_ABI {

/// The order of the axes of a batch of images: channels last, or channels before the rows and columns.
enum class Layout : std::uint8_t { nhwc, nchw };

} // namespace WEFT_ABI
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// `{top, left, bottom, right}`, or `{down, across}` for both ends of each axis, or one number for every side.
struct Padding {
    PixelPair before;
    PixelPair after;

    template <Integer I>
    constexpr Padding(I all) : Padding(all, all) {}
    template <Integer I, Integer J>
    constexpr Padding(I down, J across) : Padding(down, across, down, across) {}
    template <Integer I, Integer J, Integer K, Integer L>
    constexpr Padding(I top, J left, K bottom, L right) : before(top, left), after(bottom, right) {}

    [[nodiscard]] Shape shape() const { return {before.down, before.across, after.down, after.across}; }
};

/// Images of four axes in a layout, as (N, H, W, C).
template <Expression E>
auto to_nhwc(E&& images, nn::Layout layout) {
    return transpose(std::forward<E>(images), layout == nn::Layout::nchw ? Shape{0, 2, 3, 1} : Shape{0, 1, 2, 3});
}

template <Expression E>
auto from_nhwc(E&& images, nn::Layout layout) {
    return transpose(std::forward<E>(images), layout == nn::Layout::nchw ? Shape{0, 3, 1, 2} : Shape{0, 1, 2, 3});
}

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Conversions that only move channels. They take any element type.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/expr/image/channels.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/join.hpp>
#include <weft/ops/slice.hpp>

#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

enum class ChannelOrder : std::uint8_t { rgb, bgr, rgba };

inline void check_plane(const char* operation, const Shape& shape) {
    if (shape.size() != 2)
        fail<ShapeError>(operation, ": needs an (H, W) plane, but the shape is ", shape);
}

/// Colours that broadcast together, as the pixels of a `height` x `width` image. Alpha is opaque.
template <ChannelOrder order, class B, class Red, class Green, class Blue>
auto make_pixels(const char* operation, Index height, Index width, const Red& red, const Green& green,
                 const Blue& blue) {
    using T = canonical_t<element_t<Red>>;
    if constexpr (order == ChannelOrder::rgb)
        return make_channels<T, B>(operation, {height, width, 3}, red, green, blue);
    else if constexpr (order == ChannelOrder::bgr)
        return make_channels<T, B>(operation, {height, width, 3}, blue, green, red);
    else if constexpr (Float<T>)
        return make_channels<T, B>(operation, {height, width, 4}, red, green, blue, 1);
    else
        return make_channels<T, B>(operation, {height, width, 4}, red, green, blue, max_v<T>);
}

/// `red` is the channel of the image, 0 or 2, that holds that colour.
template <ChannelOrder order, class E>
auto reorder_channels(const char* operation, const E& image, int red) {
    check_color(operation, image.shape());
    const auto pixels = erased<backend_t<E>>(image);
    return make_pixels<order, backend_t<E>>(operation, image.shape()[0], image.shape()[1], slice(pixels, _, _, red),
                                            slice(pixels, _, _, 1), slice(pixels, _, _, 2 - red));
}

template <ChannelOrder order, class E>
auto repeat_gray(const char* operation, const E& gray) {
    check_plane(operation, gray.shape());
    const auto plane = erased<backend_t<E>>(gray);
    return make_pixels<order, backend_t<E>>(operation, gray.shape()[0], gray.shape()[1], plane, plane, plane);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// One channel of an (H, W, C) image, as (H, W). A tensor or a view gives a view. Throws ShapeError if there is none.
template <Expression E, detail::Integer I>
[[nodiscard]] auto extract_channel(E&& image, I channel) {
    if (image.rank() != 3 || detail::to_index(channel) < 0 || detail::to_index(channel) >= image.shape()[2])
        detail::fail<ShapeError>("extract_channel: needs an (H, W, C) image with a channel ", channel,
                                 ", but the shape is ", image.shape());
    return slice(std::forward<E>(image), _, _, channel);
}

/// Planes of one (H, W) shape as the channels of an image. Their types promote.
template <Expression E, Expression... Rest>
[[nodiscard]] auto combine_channels(const E& first, const Rest&... rest) {
    detail::check_plane("combine_channels", first.shape());
    for (const Shape& shape : {first.shape(), rest.shape()...}) {
        if (shape != first.shape())
            detail::fail<ShapeError>("combine_channels: cannot combine ", first.shape(), " with ", shape);
    }
    return detail::make_channels<detail::joined_t<E, Rest...>, detail::joined_backend_t<E, Rest...>>(
        "combine_channels", {first.shape()[0], first.shape()[1], 1 + sizeof...(Rest)}, first, rest...);
}

// Each of these gives (H, W, 3), or (H, W, 4) with an alpha of 1 for floats and of the largest value for integers.
// Each takes (H, W, 3) or (H, W, 4), whose alpha it ignores, or (H, W) if grey, and throws ShapeError for the rest.

/// RGB as RGBA.
template <Expression E>
[[nodiscard]] auto rgb_to_rgba(const E& rgb) {
    return detail::reorder_channels<detail::ChannelOrder::rgba>("rgb_to_rgba", rgb, 0);
}

/// RGBA as RGB.
template <Expression E>
[[nodiscard]] auto rgba_to_rgb(const E& rgba) {
    return detail::reorder_channels<detail::ChannelOrder::rgb>("rgba_to_rgb", rgba, 0);
}

/// RGB as BGR.
template <Expression E>
[[nodiscard]] auto rgb_to_bgr(const E& rgb) {
    return detail::reorder_channels<detail::ChannelOrder::bgr>("rgb_to_bgr", rgb, 0);
}

/// BGR as RGB.
template <Expression E>
[[nodiscard]] auto bgr_to_rgb(const E& bgr) {
    return detail::reorder_channels<detail::ChannelOrder::rgb>("bgr_to_rgb", bgr, 2);
}

/// BGR as RGBA.
template <Expression E>
[[nodiscard]] auto bgr_to_rgba(const E& bgr) {
    return detail::reorder_channels<detail::ChannelOrder::rgba>("bgr_to_rgba", bgr, 2);
}

/// RGBA as BGR.
template <Expression E>
[[nodiscard]] auto rgba_to_bgr(const E& rgba) {
    return detail::reorder_channels<detail::ChannelOrder::bgr>("rgba_to_bgr", rgba, 0);
}

/// Grey as RGB.
template <Expression E>
[[nodiscard]] auto gray_to_rgb(const E& gray) {
    return detail::repeat_gray<detail::ChannelOrder::rgb>("gray_to_rgb", gray);
}

/// Grey as BGR.
template <Expression E>
[[nodiscard]] auto gray_to_bgr(const E& gray) {
    return detail::repeat_gray<detail::ChannelOrder::bgr>("gray_to_bgr", gray);
}

/// Grey as RGBA.
template <Expression E>
[[nodiscard]] auto gray_to_rgba(const E& gray) {
    return detail::repeat_gray<detail::ChannelOrder::rgba>("gray_to_rgba", gray);
}

} // namespace WEFT_ABI
} // namespace weft::image

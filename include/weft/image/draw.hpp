#pragma once

// Drawing on a tensor or a view on the CPU. Each function paints eagerly and in place, and leaves out what lies outside
// the image. Each throws ShapeError for a colour with other channels, and ValueError for a colour that the image's type
// cannot hold, or a length out of range.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/window_size.hpp>
#include <weft/image/canvas.hpp>
#include <weft/image/font.hpp>
#include <weft/image/point.hpp>

#include <cstdint>
#include <string_view>

namespace weft::image {
inline namespace WEFT_ISA {

struct DrawOptions {
    /// As in OpenCV, more than 1 covers `(thickness + 1) / 2` pixels on either side of the outline.
    int thickness = 1;
    bool filled = false; ///< for boxes and circles, which then have no thickness
};

struct TextOptions {
    int scale = 1; ///< the side of each pixel of the font, whose letters are 5 x 8
};

} // namespace WEFT_ISA

inline namespace WEFT_ABI {

/// A line with both its ends, which are round if it is thick.
template <Expression E>
void draw_line(E&& image, Point from, Point to, const Color& color, const DrawOptions& options = {}) {
    const detail::Canvas<value_type_t<E>> canvas("draw_line", image, color);
    canvas.check_length("thickness", options.thickness, 1);
    if (options.thickness == 1)
        canvas.thin_line(from, to);
    else
        canvas.thick_line(from, to, (options.thickness + 1) / 2);
}

/// An upright rectangle with two opposite corners, both of which are part of it.
template <Expression E>
void draw_box(E&& image, Point corner, Point opposite, const Color& color, const DrawOptions& options = {}) {
    const detail::Canvas<value_type_t<E>> canvas("draw_box", image, color);
    canvas.check_length("thickness", options.thickness, 1);
    const std::int64_t left = detail::local::min(corner.x, opposite.x);
    const std::int64_t top = detail::local::min(corner.y, opposite.y);
    const std::int64_t right = detail::local::max(corner.x, opposite.x);
    const std::int64_t bottom = detail::local::max(corner.y, opposite.y);
    if (options.filled)
        return canvas.rectangle(left, top, right, bottom);
    const std::int64_t reach = options.thickness == 1 ? 0 : (options.thickness + 1) / 2;
    for (const std::int64_t x : {left, right})
        canvas.rectangle(x - reach, top, x + reach, bottom);
    for (const std::int64_t y : {top, bottom}) {
        canvas.rectangle(left, y - reach, right, y + reach);
        canvas.ring({left, y}, -1, reach * reach);
        canvas.ring({right, y}, -1, reach * reach);
    }
}

/// A circle, or with `filled` the pixels within the radius of the centre.
template <Expression E>
void draw_circle(E&& image, Point centre, int radius, const Color& color, const DrawOptions& options = {}) {
    const detail::Canvas<value_type_t<E>> canvas("draw_circle", image, color);
    canvas.check_length("thickness", options.thickness, 1);
    canvas.check_length("radius", radius, 0);
    if (!options.filled && options.thickness == 1)
        return canvas.thin_circle(centre, radius);
    const std::int64_t reach = (options.thickness + 1) / 2;
    const std::int64_t inner = radius - reach;
    const std::int64_t outer = radius + reach;
    if (options.filled)
        canvas.ring(centre, -1, std::int64_t{radius} * radius);
    else // the radii are half a pixel beyond those
        canvas.ring(centre, inner <= 0 ? -1 : inner * (inner - 1), outer * (outer + 1));
}

/// Text whose top-left corner is at a point. It may have several lines. A character beyond ASCII is drawn as a box.
template <Expression E>
void draw_text(E&& image, std::string_view words, Point corner, const Color& color, const TextOptions& options = {}) {
    using BitmapFont = detail::BitmapFont;
    const detail::Canvas<value_type_t<E>> canvas("draw_text", image, color);
    canvas.check_length("scale", options.scale, 1);
    const std::int64_t scale = options.scale;
    BitmapFont::lay_out(words, [&](std::uint64_t glyph, std::int64_t column, std::int64_t line) {
        for (; glyph != 0; glyph &= glyph - 1) {
            const int bit = __builtin_ctzll(glyph);
            const std::int64_t x =
                corner.x + scale * (column * BitmapFont::advance + BitmapFont::columns - 1 - bit % 8);
            const std::int64_t y = corner.y + scale * (line * BitmapFont::line_height + BitmapFont::rows - 1 - bit / 8);
            canvas.rectangle(x, y, x + scale - 1, y + scale - 1);
        }
    });
}

/// The height and the width of the box that `draw_text` paints in. Throws ValueError for a scale below 1.
[[nodiscard]] inline WindowSize text_size(std::string_view words, const TextOptions& options = {}) {
    using BitmapFont = detail::BitmapFont;
    if (options.scale < 1)
        detail::fail<ValueError>("text_size: the scale must be at least 1, not ", options.scale);
    WindowSize size = 0;
    BitmapFont::lay_out(words, [&](std::uint64_t /*glyph*/, std::int64_t column, std::int64_t line) {
        size.height = options.scale * (line * BitmapFont::line_height + BitmapFont::rows);
        size.width =
            detail::local::max(size.width, options.scale * (column * BitmapFont::advance + BitmapFont::columns));
    });
    return size;
}

} // namespace WEFT_ABI
} // namespace weft::image

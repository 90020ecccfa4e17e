#pragma once

// Fitting an image into a network's input without distorting it, and bringing the network's boxes back.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/resize.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/selection.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::image {
inline namespace WEFT_ISA {

struct LetterboxOptions {
    AnyNumber fill = 114; ///< of every channel of the bars
    bool centered = true; ///< otherwise the image lies in the top-left corner
    Interpolation interpolation = Interpolation::bilinear;
    ResizeLayout layout = ResizeLayout::hwc;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// Where an image lies in its letterbox. Each member has the vertical value first.
struct LetterboxPlace {
    Shape size{0, 0};
    Shape corner{0, 0};

    WEFT_PLANNING LetterboxPlace(const char* operation, const Shape& image, const Shape& box, bool centered) {
        if (image.size() != 2 && image.size() != 3)
            fail<ShapeError>(operation, ": needs the shape of an (H, W) or (H, W, C) image, not ", image);
        check_shape(operation, image);
        if (box.size() != 2 || box[0] < 1 || box[1] < 1)
            fail<ShapeError>(operation, ": the size must be {height, width}, at least 1 x 1, not ", box);
        if (image[0] == 0 || image[1] == 0)
            return;
        const auto ratio = [&](std::size_t axis) {
            return static_cast<double>(box[axis]) / static_cast<double>(image[axis]);
        };
        const double scale = local::min(ratio(0), ratio(1));
        for (std::size_t axis = 0; axis < 2; ++axis) {
            size[axis] = local::clamp<Index>(
                static_cast<Index>(local::nearbyint(static_cast<double>(image[axis]) * scale)), 1, box[axis]);
            corner[axis] = centered ? (box[axis] - size[axis]) / 2 : 0;
        }
    }
};

struct UnletterboxedCoordinate {
    template <class V, class P, class K>
    WEFT_INLINE auto operator()(const V& coordinate, const P& position, const K& left, const K& across, const K& width,
                                const K& top, const K& down, const K& height) const {
        return where(position & 1, clip((coordinate - top) * down, 0, height),
                     clip((coordinate - left) * across, 0, width));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Resizes an image by the largest factor at which it fits `{height, width}`, and fills the rest with bars. The second
/// bar takes an odd pixel. Throws ShapeError for a size below 1 x 1, and ValueError if the type cannot hold the fill.
template <Expression E>
[[nodiscard]] auto letterbox(const E& image, const Shape& size, const LetterboxOptions& options = {}) {
    using T = detail::element_t<E>;
    const detail::ImageStack stack("letterbox", image.shape(), options.layout);
    const detail::LetterboxPlace place("letterbox", stack.image, size, options.centered);
    const detail::BorderRule bars = static_cast<detail::BorderRule>(Border::constant(options.fill.value));
    const detail::ElementBytes fill = detail::border_element("letterbox", bars, detail::dtype_of<T>);
    if (stack.image[0] == 0 || stack.image[1] == 0) {
        T value{};
        std::memcpy(&value, fill.data(), sizeof(T));
        return detail::erased<backend_t<E>>(full<T, backend_t<E>>(stack.resized(size), value));
    }
    // Large areas are averaged much faster without bars.
    if (options.interpolation == Interpolation::area && stack.image[1] >= 14 * place.size[1]) {
        const auto resized =
            resize(image, place.size, {.interpolation = Interpolation::area, .layout = options.layout});
        return detail::resize_into("letterbox", resized, {"letterbox", resized.shape(), options.layout},
                                   {place.size, place.corner, size}, {}, bars);
    }
    return detail::resize_into("letterbox", image, stack, {place.size, place.corner, size}, {options.interpolation},
                               bars);
}

/// Takes coordinates in `letterbox(image, size, options)` back to the image, and clips them to it. The last axis holds
/// pairs (x, y), such as the boxes (x1, y1, x2, y2). Throws ShapeError if its length is odd.
template <Expression E>
[[nodiscard]] auto unletterbox_boxes(const E& boxes, const Shape& image_shape, const Shape& size,
                                     const LetterboxOptions& options = {}) {
    constexpr const char* name = "unletterbox_boxes";
    const Shape image =
        options.layout == ResizeLayout::hwc ? image_shape : detail::ImageStack(name, image_shape, options.layout).image;
    const detail::LetterboxPlace place(name, image, size, options.centered);
    if (boxes.rank() == 0 || boxes.shape().back() % 2 != 0)
        detail::fail<ShapeError>(name, ": the last axis must hold pairs (x, y), but the shape is ", boxes.shape());
    const auto corner = [&](std::size_t axis) { return static_cast<float>(place.corner[axis]); };
    const auto side = [&](std::size_t axis) { return static_cast<float>(image[axis]); };
    const auto scale = [&](std::size_t axis) {
        return place.size[axis] == 0 ? 0 : side(axis) / static_cast<float>(place.size[axis]);
    };
    return detail::make_map<detail::UnletterboxedCoordinate>(
        name, boxes, detail::positions<backend_t<E>>(name, {boxes.shape().back()}), corner(1), scale(1), side(1),
        corner(0), scale(0), side(0));
}

} // namespace WEFT_ABI
} // namespace weft::image

#pragma once

// What the vision functions accept as an image.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>

#include <concepts>
#include <cstdint>

namespace weft::image {
inline namespace WEFT_ISA {

/// How the length of a gradient is measured: `|x| + |y|`, or the root of `x^2 + y^2`.
enum class Norm : std::uint8_t { l1, l2 };

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
constexpr void check_pixel_type() {
    static_assert(Float<T> || std::same_as<T, std::uint8_t> || std::same_as<T, std::int16_t> ||
                      std::same_as<T, std::uint16_t>,
                  "weft: this function takes images of uint8, int16, uint16 or floats; wf::cast the image first");
}

template <class T>
void check_image(const char* operation, const Shape& shape) {
    check_pixel_type<T>();
    if (shape.size() != 2 && shape.size() != 3)
        fail<ShapeError>(operation, ": needs an (H, W) or (H, W, C) image, but the shape is ", shape);
}

inline void check_color(const char* operation, const Shape& shape) {
    if (shape.size() != 3 || (shape[2] != 3 && shape[2] != 4))
        fail<ShapeError>(operation, ": needs an (H, W, 3) or (H, W, 4) image, but the shape is ", shape);
}

/// Throws ShapeError if there is none.
inline Index channel_count(const char* operation, const Shape& shape) {
    if (shape.size() == 3 && shape[2] == 0)
        fail<ShapeError>(operation, ": needs at least one channel, but the shape is ", shape);
    return shape.size() == 3 ? shape[2] : 1;
}

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Cameras store pixels as the sensor saw them, and note in the EXIF data which way is up.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/ops/rearrange.hpp>

#include <cstddef>
#include <string_view>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The orientation, from 1 to 8, in EXIF data that starts at its TIFF header. Damaged data gives 1, which is upright.
inline int exif_orientation(std::string_view tiff) {
    const bool big_endian = tiff.starts_with("MM");
    if (!big_endian && !tiff.starts_with("II"))
        return 1;
    const auto number = [&](std::size_t offset, std::size_t size) {
        std::size_t value = 0;
        if (offset <= tiff.size() && size <= tiff.size() - offset) {
            for (std::size_t i = 0; i < size; ++i)
                value = value * 256 + static_cast<unsigned char>(tiff[offset + (big_endian ? i : size - 1 - i)]);
        }
        return value;
    };
    constexpr std::size_t orientation_tag = 0x112;
    constexpr std::size_t entry_size = 12;
    const std::size_t directory = number(4, 4);
    for (std::size_t i = 0; i < number(directory, 2); ++i) {
        const std::size_t entry = directory + 2 + i * entry_size;
        const std::size_t value = number(entry + 8, 2);
        if (number(entry, 2) == orientation_tag && value >= 1 && value <= 8)
            return static_cast<int>(value);
    }
    return 1;
}

/// The layout that shows stored (H, W, C) pixels upright.
inline Layout upright(Layout layout, int orientation) {
    if (orientation >= 5)
        layout = transpose_layout(layout, {1, 0, 2});
    const int flips = (orientation - 1) % 4;
    if (flips == 1 || flips == 2)
        layout = flip_layout(layout, 1);
    if (flips == 2 || flips == 3)
        layout = flip_layout(layout, 0);
    return layout;
}

} // namespace WEFT_ABI
} // namespace weft::detail

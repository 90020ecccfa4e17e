#pragma once

#include <weft/core/config.hpp>
#include <weft/expr/image/resampling.hpp>

#include <cstddef>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace cpu {

/// Copies a row of an image with any strides to adjacent elements of `Size` bytes.
template <std::size_t Size>
void copy_image_row(const ImageLayout& image, const std::byte* from, std::byte* to) {
    if (image.has_dense_rows()) {
        std::memcpy(to, from, static_cast<std::size_t>(image.width * image.channels) * Size);
        return;
    }
    const ImageLayout row = image; // the stores cannot change a copy
    for (Index channel = 0; channel < row.channels; ++channel) {
        for (Index x = 0; x < row.width; ++x)
            std::memcpy(to + (x * row.channels + channel) * Index{Size},
                        from + (x * row.column_stride + channel * row.channel_stride) * Index{Size}, Size);
    }
}

} // namespace cpu

} // namespace WEFT_ABI
} // namespace weft::detail

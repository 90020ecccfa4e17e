#pragma once

// Pixels as a decoder leaves them, and their conversion to what the caller asked for.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/io/file.hpp>

#include <cstdint>
#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {

struct Raster {
    /// (H, W, 1), (H, W, 3) or (H, W, 4), of `uint8` or `uint16`.
    Source pixels;
    /// As in EXIF.
    int orientation = 1;
};

/// How a decoder is to deliver the samples.
struct SampleRequest {
    /// Whether samples of 16 bits are kept. Otherwise they lose their low byte.
    bool deep = false;
    /// Whether samples are left as the file has them, neither scaled nor looked up in a palette.
    bool stored = false;
};

inline void check_stored_samples(const File& file, SampleRequest request, bool has_deep_samples) {
    if (request.stored && has_deep_samples && !request.deep)
        file.fail("uint8 cannot hold its stored values, which have more than 8 bits; load them as uint16");
}

/// Refuses a size before any memory is spent on it. `plausible` says whether the file is long enough to encode it.
inline void check_claimed_size(const File& file, Index width, Index height, bool plausible, Index max_pixels) {
    if (!plausible)
        file.fail("the file is truncated or corrupt: it is too short for ", width, " x ", height, " pixels");
    if (width * height > max_pixels)
        file.fail("its ", width, " x ", height, " pixels are more than max_pixels, which is ", max_pixels);
}

template <class To, class From>
void convert_pixel(To* to, Index to_channels, const From* from, Index from_channels, bool stored) {
    constexpr unsigned white = std::numeric_limits<To>::max();
    const unsigned scale = stored ? 1 : white / std::numeric_limits<From>::max();
    const unsigned red = from[0] * scale;
    const unsigned green = from_channels == 1 ? red : from[1] * scale;
    const unsigned blue = from_channels == 1 ? red : from[2] * scale;
    if (to_channels == 1) {
        // The same result as `image::to_gray`.
        to[0] = static_cast<To>((9798 * red + 19235 * green + 3735 * blue + 16384) >> 15U);
        return;
    }
    to[0] = static_cast<To>(red);
    to[1] = static_cast<To>(green);
    to[2] = static_cast<To>(blue);
    if (to_channels == 4)
        to[3] = static_cast<To>(from_channels == 4 ? from[3] * scale : white);
}

/// Contiguous pixels with the given number of channels, from rows and columns of any stride. The loop is plain because
/// decoding takes longer, and because every caller would otherwise compile a kernel for every conversion.
template <class To, class From>
Source convert_pixels(const Source& pixels, Index channels, bool stored) {
    const Shape& shape = pixels.shape();
    const Shape& strides = pixels.layout.strides();
    if (sizeof(To) == sizeof(From) && channels == shape[2] && pixels.layout.is_identity(shape))
        return pixels;
    Source result = allocate<Cpu>("load_image", dtype_of<To>, {shape[0], shape[1], channels});
    const From* from = reinterpret_cast<const From*>(pixels.host_address());
    To* to = reinterpret_cast<To*>(result.host_address());
    for (Index y = 0; y < shape[0]; ++y) {
        for (Index x = 0; x < shape[1]; ++x, to += channels)
            convert_pixel(to, channels, from + y * strides[0] + x * strides[1], shape[2], stored);
    }
    return result;
}

/// The address of a row of pixels, as the libraries take it.
inline std::uint8_t* row_of(const Source& pixels, Index y) {
    const Index bytes = pixels.layout.strides()[0] * static_cast<Index>(size_of(pixels.type));
    return reinterpret_cast<std::uint8_t*>(pixels.host_address()) + y * bytes;
}

} // namespace WEFT_ABI
} // namespace weft::detail

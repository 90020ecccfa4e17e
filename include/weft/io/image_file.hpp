#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/message.hpp>
#include <weft/core/source.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/exif.hpp>
#include <weft/io/file.hpp>
#include <weft/io/host.hpp>
#include <weft/io/jpeg.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/png.hpp>
#include <weft/io/pnm.hpp>
#include <weft/io/raster.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

namespace weft {
inline namespace WEFT_ISA {

struct LoadImageOptions {
    /// 1 for grey, 3 for RGB, 4 for RGBA, or 0 for what the file holds.
    int channels = 0;
    /// Whether to turn the picture as its EXIF orientation says.
    bool upright = true;
    /// A larger picture is refused before it is decoded.
    std::int64_t max_pixels = std::int64_t{1} << 28U;
    /// A progressive JPEG with more scans is refused. Encoders write about ten.
    int max_scans = 500;
    /// Whether to give the numbers that the file stores: a palette's indices, and samples that are not scaled.
    bool stored_values = false;
};

struct SaveImageOptions {
    /// From 1 to 100, for JPEG. The other formats are lossless.
    int quality = 95;
    /// Whether a PNM file holds its samples as decimal text.
    bool plain = false;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
concept Sample = std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t>;

inline Raster decode_image(ByteStream& file, bool deep, const LoadImageOptions& options) {
    const Index max_pixels = options.max_pixels;
    const SampleRequest request{deep, options.stored_values};
    std::string bytes;
    file.append_to(bytes, 64);
    const bool is_png = png_signature.starts_with(bytes) || bytes.starts_with(png_signature);
    const bool is_jpeg = bytes.starts_with(jpeg_signature);
    if (!is_png && !is_jpeg && !is_pnm(bytes))
        refuse_format(file, bytes, "a PNG, JPEG or PNM file");
    file.append_to(bytes, file.remaining());
    if (is_jpeg)
        return decode_jpeg(file, bytes, max_pixels, options.max_scans);
    return is_png ? decode_png(file, bytes, request, max_pixels) : decode_pnm(file, bytes, request, max_pixels);
}

template <class T>
Source read_image(const std::filesystem::path& path, const LoadImageOptions& options) {
    if (options.channels < 0 || options.channels == 2 || options.channels > 4)
        fail<ValueError>("load_image: channels must be 1, 3 or 4, or 0 for the file's own, not ", options.channels);
    if (options.max_pixels < 1 || options.max_scans < 1)
        fail<ValueError>("load_image: max_pixels and max_scans must be positive, but are ", options.max_pixels, " and ",
                         options.max_scans);
    InputFile file("load_image", path);
    Raster raster = decode_image(file, sizeof(T) == 2, options);
    Source& pixels = raster.pixels;
    if (options.upright)
        pixels.layout = upright(pixels.layout, raster.orientation);
    const Index channels = options.channels == 0 ? pixels.shape()[2] : options.channels;
    Source image = pixels.type == DType::u8 ? convert_pixels<T, std::uint8_t>(pixels, channels, options.stored_values)
                                            : convert_pixels<T, T>(pixels, channels, options.stored_values);
    const Shape shape = image.shape();
    image.layout = Layout(channels == 1 ? Shape{shape[0], shape[1]} : shape);
    return image;
}

enum class ImageFormat : std::uint8_t { png, jpeg, pbm, pgm, ppm, pnm };

inline ImageFormat format_of(const std::filesystem::path& path) {
    std::string extension = path_text(path.extension());
    for (char& letter : extension) {
        if (letter >= 'A' && letter <= 'Z')
            letter = static_cast<char>(letter - 'A' + 'a');
    }
    using enum ImageFormat;
    for (const auto& [ending, format] : {std::pair{".png", png},
                                         {".jpg", jpeg},
                                         {".jpeg", jpeg},
                                         {".pbm", pbm},
                                         {".pgm", pgm},
                                         {".ppm", ppm},
                                         {".pnm", pnm}}) {
        if (extension == ending)
            return format;
    }
    fail<IoError>("save_image: cannot write \"", path_text(path),
                  "\": the name must end in .png, .jpg, .jpeg, .pbm, .pgm, .ppm or .pnm");
}

/// The shape as (H, W, C), if the format can hold such an image.
inline Shape check_savable(ImageFormat format, DType type, const Shape& shape, const SaveImageOptions& options) {
    const Index channels = shape.size() == 3 ? shape[2] : 1;
    if ((shape.size() != 2 && shape.size() != 3) || (channels != 1 && channels != 3 && channels != 4))
        fail<ShapeError>("save_image: needs an (H, W) or (H, W, 1, 3 or 4) image, but the shape is ", shape);
    const Index longest = format == ImageFormat::jpeg ? Index{JPEG_MAX_DIMENSION} : Index{PNG_UINT_31_MAX};
    if (shape[0] < 1 || shape[1] < 1 || shape[0] > longest || shape[1] > longest)
        fail<ShapeError>("save_image: each side must be from 1 to ", longest, " pixels, but the shape is ", shape);
    if (options.quality < 1 || options.quality > 100)
        fail<ValueError>("save_image: the quality must be from 1 to 100, not ", options.quality);
    if (format != ImageFormat::png && channels == 4)
        fail<ShapeError>("save_image: ", format == ImageFormat::jpeg ? "JPEG" : "PNM",
                         " has no alpha, but the shape is ", shape, "; slice it off, or save a PNG");
    if (channels == 1 ? format == ImageFormat::ppm : format == ImageFormat::pbm || format == ImageFormat::pgm)
        fail<ShapeError>("save_image: .pbm and .pgm hold 1 channel and .ppm holds 3, but the shape is ", shape,
                         "; .pnm holds either");
    if (format == ImageFormat::jpeg && type != DType::u8)
        fail<ValueError>("save_image: JPEG holds uint8, not ", name_of(type), "; scale it down, or save a PNG");
    return {shape[0], shape[1], channels};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The picture in a PNG, JPEG or PNM file, whatever its name: (H, W) if grey, (H, W, 3) if RGB, and (H, W, 4) if it has
/// transparency. `T` is `uint8` or `uint16`, and white is its largest value unless `stored_values` is set. Throws
/// IoError for a missing or damaged file, and ValueError for an option out of range.
template <detail::Element T = std::uint8_t, Backend B = Cpu>
[[nodiscard]] Tensor<T, B> load_image(const std::filesystem::path& path, const LoadImageOptions& options = {}) {
    static_assert(detail::Sample<T>, "weft: load_image gives uint8 or uint16; wf::cast the result");
    if constexpr (detail::Sample<T>)
        return detail::from_host<T, B>(detail::read_image<T>(path, options));
    else
        return {};
}

/// Writes an (H, W) or (H, W, C) expression from any backend, in the format that the extension names. PNG takes 1, 3
/// or 4 channels of `uint8` or `uint16`, PNM 1 or 3 of either, and JPEG 1 or 3 of `uint8`; anything else throws
/// ShapeError or ValueError. Throws IoError on failure, and then leaves any earlier file as it was.
template <Expression E>
void save_image(const std::filesystem::path& path, const E& image, const SaveImageOptions& options = {}) {
    using T = value_type_t<E>;
    static_assert(detail::Sample<T>, "weft: save_image takes uint8 or uint16; use wf::saturate_cast first");
    const detail::ImageFormat format = detail::format_of(path);
    const Shape shape = detail::check_savable(format, detail::dtype_of<T>, image.shape(), options);
    detail::Source pixels = detail::to_host(image);
    pixels.layout = {shape, detail::Layout(shape).strides(), pixels.layout.offset()};

    detail::OutputFile file("save_image", path);
    if (format == detail::ImageFormat::png)
        detail::encode_png(file, pixels);
    else if (format == detail::ImageFormat::jpeg)
        detail::encode_jpeg(file, pixels, options.quality);
    else
        detail::encode_pnm(file, pixels, format == detail::ImageFormat::pbm, options.plain);
    file.commit();
}

} // namespace WEFT_ABI
} // namespace weft

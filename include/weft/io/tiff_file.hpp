#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/file.hpp>
#include <weft/io/host.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/tiff_decoder.hpp>
#include <weft/io/tiff_session.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace weft {
inline namespace WEFT_ISA {

struct LoadTiffOptions {
    int page = 0;
    /// A page with more samples, in all its channels, is refused before it is decoded.
    std::int64_t max_samples = std::int64_t{1} << 30U;
};

/// All are lossless.
enum class TiffCompression : std::uint8_t { none, lzw, deflate };

struct SaveTiffOptions {
    TiffCompression compression = TiffCompression::lzw;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// Throws IoError unless the type `wanted` holds every value of the file's.
inline Source read_tiff(const std::filesystem::path& path, DType wanted, const LoadTiffOptions& options) {
    if (options.page < 0 || options.max_samples < 1)
        fail<ValueError>("load_tiff: the page must be 0 or more and max_samples positive, but they are ", options.page,
                         " and ", options.max_samples);
    InputFile file("load_tiff", path);
    std::string bytes;
    file.append_to(bytes, 64);
    if (!bytes.starts_with("II") && !bytes.starts_with("MM"))
        refuse_format(file, bytes, "a TIFF file");
    file.append_to(bytes, file.remaining());
    const TiffSession session(file, bytes, "rm");
    for (int page = 1; page <= options.page; ++page) {
        if (TIFFLastDirectory(session.tiff()) != 0)
            file.fail("it has no page ", options.page, "; its last is ", page - 1);
        session.check(TIFFReadDirectory(session.tiff()) == 1);
    }
    const TiffDecoder decoder(file, session);
    const DType stored = decoder.type();
    const bool is_wider = size_of(wanted) > size_of(stored) && promote(stored, wanted) == wanted;
    if (stored != wanted && !is_wider)
        file.fail("its samples are ", name_of(stored), ", which ", name_of(wanted), " cannot hold");
    return decoder.decode(options.max_samples);
}

/// The loop is plain because decoding takes longer, and because every caller would otherwise compile many kernels.
template <class To, class... Froms>
Source widen_samples(const Source& samples) {
    if (samples.type == dtype_of<To>)
        return samples;
    Source result = allocate<Cpu>("load_tiff", dtype_of<To>, samples.shape());
    const auto widen = [&]<class From>(From) {
        if constexpr (sizeof(From) < sizeof(To)) {
            const From* const from = reinterpret_cast<const From*>(samples.host_address());
            To* const to = reinterpret_cast<To*>(result.host_address());
            for (Index i = 0, count = samples.type == dtype_of<From> ? element_count(samples.shape()) : 0; i < count;
                 ++i)
                to[i] = number_as<To>(from[i]);
        }
    };
    (widen(Froms{}), ...);
    return result;
}

/// Takes contiguous samples.
inline void write_tiff(const std::filesystem::path& path, const Source& samples, const Shape& shape,
                       TiffCompression compression) {
    OutputFile file("save_tiff", path);
    std::string bytes;
    {
        // Compression can make noise half as long again, and the offsets of the classic format have 32 bits.
        const TiffSession session(file, bytes, byte_count(samples) > std::size_t{1} << 31U ? "w8" : "w");
        const DType type = samples.type;
        const int channels = static_cast<int>(shape[2]);
        const int colors = channels == 3 || channels == 4 ? 3 : 1;
        const Index pitch = shape[1] * channels * static_cast<Index>(size_of(type));
        const Index rows = local::clamp<Index>((Index{1} << 16U) / pitch, 1, shape[0]);
        session.set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(shape[0]));
        session.set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(shape[1]));
        session.set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(rows));
        session.set(TIFFTAG_SAMPLESPERPIXEL, channels);
        session.set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * size_of(type)));
        session.set(TIFFTAG_SAMPLEFORMAT, is_float(type)                               ? SAMPLEFORMAT_IEEEFP
                                          : type == integer_dtype(size_of(type), true) ? SAMPLEFORMAT_INT
                                                                                       : SAMPLEFORMAT_UINT);
        session.set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        session.set(TIFFTAG_PHOTOMETRIC, colors == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
        const std::vector<std::uint16_t> extras(static_cast<std::size_t>(channels - colors),
                                                channels == 4 ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
        if (!extras.empty())
            session.set(TIFFTAG_EXTRASAMPLES, channels - colors, extras.data());
        if (compression != TiffCompression::none) {
            session.set(TIFFTAG_COMPRESSION,
                        compression == TiffCompression::lzw ? COMPRESSION_LZW : COMPRESSION_ADOBE_DEFLATE);
            session.set(TIFFTAG_PREDICTOR, is_float(type) ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL);
        }
        // libtiff may change what it encodes, so it gets a copy.
        const Source strip = allocate<Cpu>("save_tiff", DType::u8, {rows * pitch});
        for (Index top = 0; top < shape[0]; top += rows) {
            const Index size = local::min(rows, shape[0] - top) * pitch;
            std::memcpy(strip.host_address(), samples.host_address() + top * pitch, static_cast<std::size_t>(size));
            session.check(TIFFWriteEncodedStrip(session.tiff(), static_cast<std::uint32_t>(top / rows),
                                                strip.host_address(), static_cast<tmsize_t>(size)) >= 0);
        }
        session.check(TIFFWriteDirectory(session.tiff()) == 1);
    }
    file.write(bytes);
    file.commit();
}

template <class T>
concept TiffSample = !std::same_as<T, bool> && !std::same_as<T, bfloat16>;

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The samples of one page of a TIFF file, as they are stored: (H, W), or (H, W, C) with several channels. `T` is their
/// type, or one that holds all its values. Throws IoError for any other type and for a missing or damaged file, and
/// ValueError for an option out of range.
template <detail::Element T = std::uint8_t, Backend B = Cpu>
[[nodiscard]] Tensor<T, B> load_tiff(const std::filesystem::path& path, const LoadTiffOptions& options = {}) {
    static_assert(detail::TiffSample<T>, "weft: TIFF holds no bool or bfloat16; wf::cast the result");
    detail::Source samples =
        detail::widen_samples<T, std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t,
                              half, float>(detail::read_tiff(path, detail::dtype_of<T>, options));
    const Shape shape = samples.shape();
    samples.layout = detail::Layout(shape[2] == 1 ? Shape{shape[0], shape[1]} : shape);
    return detail::from_host<T, B>(std::move(samples));
}

/// Writes an (H, W) or (H, W, C) expression of integers or floats from any backend. Three channels are marked as RGB,
/// and four as RGBA. Throws ShapeError for another rank or an empty image. Throws IoError on failure, and then leaves
/// any earlier file as it was.
template <Expression E>
void save_tiff(const std::filesystem::path& path, const E& image, const SaveTiffOptions& options = {}) {
    static_assert(detail::TiffSample<value_type_t<E>>,
                  "weft: TIFF holds no bool or bfloat16; wf::cast the image first");
    Shape shape = image.shape();
    if (shape.size() == 2)
        shape.push_back(1);
    if (shape.size() != 3 || image.size() == 0 || !detail::fits<std::uint32_t>(shape[0]) ||
        !detail::fits<std::uint32_t>(shape[1]) || !detail::fits<std::uint16_t>(shape[2]))
        detail::fail<ShapeError>("save_tiff: needs an (H, W) or (H, W, C) image with a pixel, sides below 2^32 and "
                                 "fewer than 2^16 channels, but the shape is ",
                                 image.shape());
    detail::write_tiff(path, detail::to_host(image), shape, options.compression);
}

} // namespace WEFT_ABI
} // namespace weft

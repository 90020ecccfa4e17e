#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/io/exif.hpp>
#include <weft/io/file.hpp>
#include <weft/io/raster.hpp>
#include <weft/io/trap.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <png.h>

namespace weft::detail {
inline namespace WEFT_ABI {

inline constexpr std::string_view png_signature = "\x89PNG\r\n\x1a\n";

/// libpng's state for reading or for writing, freed however the work ends.
struct PngSession {
    Trap trap;
    bool writing;
    png_structp png = nullptr;
    png_infop info = nullptr;

    PngSession(const File& file, bool for_writing) : trap(file), writing(for_writing) {}
    PngSession(const PngSession&) = delete;
    PngSession& operator=(const PngSession&) = delete;

    ~PngSession() {
        if (writing)
            png_destroy_write_struct(&png, &info);
        else
            png_destroy_read_struct(&png, &info, nullptr);
    }

    /// To be called inside the trap.
    void start() {
        const png_error_ptr on_error = [](png_structp failed, png_const_charp message) {
            PngSession& session = *static_cast<PngSession*>(png_get_error_ptr(failed));
            session.trap.spring(session.writing ? "libpng failed: " : "the PNG data is corrupt: ", message);
        };
        const png_error_ptr on_warning = [](png_structp, png_const_charp) {};
        png = (writing ? png_create_write_struct : png_create_read_struct)(PNG_LIBPNG_VER_STRING, this, on_error,
                                                                           on_warning);
        info = png_create_info_struct(png);
        if (info == nullptr)
            trap.spring("libpng did not start: it is out of memory, or its version is not that of png.h");
        png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    }

    void use_native_byte_order() const {
        if constexpr (std::endian::native == std::endian::little)
            png_set_swap(png);
    }
};

inline void read_png_bytes(png_structp png, png_bytep into, std::size_t count) {
    std::string_view& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (count > rest.size())
        static_cast<PngSession*>(png_get_error_ptr(png))->trap.spring("the file is truncated");
    std::memcpy(into, rest.data(), count);
    rest.remove_prefix(count);
}

inline int png_orientation([[maybe_unused]] const PngSession& session) {
#if defined(PNG_READ_eXIf_SUPPORTED)
    png_uint_32 size = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(session.png, session.info, &size, &exif) != 0)
        return exif_orientation({reinterpret_cast<const char*>(exif), size});
#endif
    return 1;
}

inline Raster decode_png(const File& file, std::string_view bytes, SampleRequest request, Index max_pixels) {
    PngSession session(file, false);
    session.trap.run([&] {
        session.start();
        png_set_read_fn(session.png, &bytes, read_png_bytes);
        // Text and colour profiles go unread: they do not change the samples, and they too can inflate hugely.
        png_set_keep_unknown_chunks(session.png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
        png_set_keep_unknown_chunks(session.png, PNG_HANDLE_CHUNK_AS_DEFAULT, reinterpret_cast<png_const_bytep>("eXIf"),
                                    1);
        png_read_info(session.png, session.info);
    });
    png_structp png = session.png;
    png_infop info = session.info;

    const Index width = png_get_image_width(png, info);
    const Index height = png_get_image_height(png, info);
    const std::uint64_t most_rows = best_deflate_ratio * bytes.size() / png_get_rowbytes(png, info);
    check_claimed_size(file, width, height, static_cast<std::uint64_t>(height) <= most_rows, max_pixels);
    check_stored_samples(file, request, png_get_bit_depth(png, info) == 16);

    int passes = 1;
    session.trap.run([&] {
        if (request.stored)
            png_set_packing(png);
        else
            png_set_expand(png);
        if ((png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) != 0 ||
            (!request.stored && png_get_valid(png, info, PNG_INFO_tRNS) != 0))
            png_set_gray_to_rgb(png);
        if (request.deep)
            session.use_native_byte_order();
        else
            png_set_strip_16(png);
        passes = png_set_interlace_handling(png);
        png_read_update_info(png, info);
    });

    const DType type = png_get_bit_depth(png, info) == 16 ? DType::u16 : DType::u8;
    const Source pixels = allocate<Cpu>("load_image", type, {height, width, png_get_channels(png, info)});
    session.trap.run([&] {
        for (int pass = 0; pass < passes; ++pass) {
            for (Index y = 0; y < height; ++y)
                png_read_row(png, row_of(pixels, y), nullptr);
        }
        png_read_end(png, info);
    });
    return {pixels, png_orientation(session)};
}

/// Takes contiguous (H, W, C) pixels.
inline void encode_png(const File& file, const Source& pixels) {
    const Shape& shape = pixels.shape();
    const int colored = shape[2] == 4 ? PNG_COLOR_TYPE_RGB_ALPHA : PNG_COLOR_TYPE_RGB;
    PngSession session(file, true);
    session.trap.run([&] {
        session.start();
        png_init_io(session.png, file.stream());
        png_set_IHDR(session.png, session.info, static_cast<png_uint_32>(shape[1]), static_cast<png_uint_32>(shape[0]),
                     pixels.type == DType::u16 ? 16 : 8, shape[2] == 1 ? PNG_COLOR_TYPE_GRAY : colored,
                     PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
        png_write_info(session.png, session.info);
        session.use_native_byte_order();
        for (Index y = 0; y < shape[0]; ++y)
            png_write_row(session.png, row_of(pixels, y));
        png_write_end(session.png, nullptr);
    });
}

} // namespace WEFT_ABI
} // namespace weft::detail

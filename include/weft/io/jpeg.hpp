#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/io/exif.hpp>
#include <weft/io/file.hpp>
#include <weft/io/raster.hpp>
#include <weft/io/trap.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h's settings.
#include <jpeglib.h>

#include <jerror.h>

namespace weft::detail {
inline namespace WEFT_ABI {

inline constexpr std::string_view jpeg_signature = "\xff\xd8\xff";

[[noreturn]] inline void on_jpeg_error(j_common_ptr state) {
    Trap& trap = *static_cast<Trap*>(state->client_data);
    if (state->err->msg_code == JWRN_JPEG_EOF)
        trap.spring("the file is truncated");
    std::array<char, JMSG_LENGTH_MAX> message{};
    state->err->format_message(state, message.data());
    trap.spring(state->is_decompressor != 0 ? "the JPEG data is corrupt or unsupported: " : "libjpeg failed: ",
                message.data());
}

/// libjpeg only warns of damage, and invents the missing pixels. So every warning is an error here, except for the
/// slips that some cameras make in sound files, such as spare bytes before a marker.
inline void on_jpeg_message(j_common_ptr state, int level) {
    const int code = state->err->msg_code;
    const bool harmless = level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                          code == JWRN_NOT_SEQUENTIAL || code == JWRN_EXTRANEOUS_DATA;
    if (!harmless)
        on_jpeg_error(state);
}

/// libjpeg's state for reading or for writing, freed however the work ends.
template <class State>
struct JpegSession {
    Trap trap;
    jpeg_error_mgr errors{};
    State state{};

    explicit JpegSession(const File& file) : trap(file) {
        state.err = jpeg_std_error(&errors);
        state.client_data = &trap;
        errors.error_exit = on_jpeg_error;
        errors.emit_message = on_jpeg_message;
    }

    JpegSession(const JpegSession&) = delete;
    JpegSession& operator=(const JpegSession&) = delete;
    ~JpegSession() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }
};

inline int jpeg_orientation(const jpeg_decompress_struct& state) {
    constexpr std::string_view exif("Exif\0\0", 6);
    for (jpeg_saved_marker_ptr marker = state.marker_list; marker != nullptr; marker = marker->next) {
        const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
        if (data.starts_with(exif))
            return exif_orientation(data.substr(exif.size()));
    }
    return 1;
}

/// Huffman coding spends at least a bit on every block of 8 x 8 samples. Arithmetic coding has no useful bound.
inline bool is_plausible_jpeg(const jpeg_decompress_struct& state) {
    std::uint64_t blocks = 0;
    for (int i = 0; i < state.num_components; ++i)
        blocks += std::uint64_t{state.comp_info[i].width_in_blocks} * state.comp_info[i].height_in_blocks;
    return state.arith_code != 0 || blocks / 8 <= state.src->bytes_in_buffer;
}

/// Files hold inks inverted, by Adobe's convention, so each is the light that it lets through.
inline void cmyk_to_rgb(const std::vector<std::uint8_t>& inks, std::uint8_t* rgb) {
    for (std::size_t x = 0; x < inks.size() / 4; ++x) {
        for (std::size_t channel = 0; channel < 3; ++channel)
            rgb[3 * x + channel] = static_cast<std::uint8_t>((inks[4 * x + channel] * inks[4 * x + 3] + 127) / 255);
    }
}

/// Each scan of a progressive file takes a few bytes, and a pass over the whole picture.
struct JpegScanLimit : jpeg_progress_mgr {
    int most;
    std::string cause;

    explicit JpegScanLimit(int max_scans)
        : jpeg_progress_mgr{}, most(max_scans), cause(text("it has more scans than max_scans, which is ", max_scans)) {
        progress_monitor = [](j_common_ptr state) {
            const JpegScanLimit& limit = *static_cast<const JpegScanLimit*>(state->progress);
            if (reinterpret_cast<j_decompress_ptr>(state)->input_scan_number > limit.most)
                static_cast<Trap*>(state->client_data)->spring(limit.cause.c_str());
        };
    }
};

inline Raster decode_jpeg(const File& file, std::string_view bytes, Index max_pixels, int max_scans) {
    JpegScanLimit limit(max_scans);
    JpegSession<jpeg_decompress_struct> session(file);
    jpeg_decompress_struct& state = session.state;
    session.trap.run([&] {
        jpeg_create_decompress(&state);
        state.progress = &limit;
        jpeg_mem_src(&state, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
        jpeg_save_markers(&state, JPEG_APP0 + 1, 0xffff);
        jpeg_read_header(&state, TRUE);
    });
    if (state.out_color_space == JCS_UNKNOWN)
        file.fail("its ", state.num_components, " channels are not grey, colour or CMYK");
    const Index width = state.image_width;
    const Index height = state.image_height;
    check_claimed_size(file, width, height, is_plausible_jpeg(state), max_pixels);

    const int channels = state.out_color_space == JCS_GRAYSCALE ? 1 : 3;
    Raster raster{allocate<Cpu>("load_image", DType::u8, {height, width, channels}), jpeg_orientation(state)};
    std::vector<std::uint8_t> inks(state.out_color_space == JCS_CMYK ? std::size_t{4} * state.image_width : 0);
    session.trap.run([&] {
        jpeg_start_decompress(&state);
        for (Index y = 0; y < height; ++y) {
            JSAMPROW row = inks.empty() ? row_of(raster.pixels, y) : inks.data();
            jpeg_read_scanlines(&state, &row, 1);
            cmyk_to_rgb(inks, row_of(raster.pixels, y));
        }
        jpeg_finish_decompress(&state);
    });
    return raster;
}

/// Takes contiguous (H, W, 1) or (H, W, 3) pixels of `uint8`.
inline void encode_jpeg(const File& file, const Source& pixels, int quality) {
    const Shape& shape = pixels.shape();
    JpegSession<jpeg_compress_struct> session(file);
    jpeg_compress_struct& state = session.state;
    session.trap.run([&] {
        jpeg_create_compress(&state);
        jpeg_stdio_dest(&state, file.stream());
        state.image_height = static_cast<JDIMENSION>(shape[0]);
        state.image_width = static_cast<JDIMENSION>(shape[1]);
        state.input_components = static_cast<int>(shape[2]);
        state.in_color_space = shape[2] == 1 ? JCS_GRAYSCALE : JCS_RGB;
        jpeg_set_defaults(&state);
        jpeg_set_quality(&state, quality, TRUE);
        jpeg_start_compress(&state, TRUE);
        for (Index y = 0; y < shape[0]; ++y) {
            JSAMPROW row = row_of(pixels, y);
            jpeg_write_scanlines(&state, &row, 1);
        }
        jpeg_finish_compress(&state);
    });
}

} // namespace WEFT_ABI
} // namespace weft::detail

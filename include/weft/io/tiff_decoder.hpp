#pragma once

// Reads one page of a TIFF file: in strips or tiles, with the channels side by side or in planes.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/io/tiff_session.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {

class TiffDecoder {
public:
    TiffDecoder(const File& file, const TiffSession& session)
        : file_(&file), session_(&session), height_(session.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
          width_(session.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
          channels_(session.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
          bits_(session.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
          photometric_(session.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
        if (photometric_ == PHOTOMETRIC_YCBCR &&
            session.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG && !is_planar())
            session.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        else if (photometric_ > PHOTOMETRIC_PALETTE && photometric_ != PHOTOMETRIC_CFA &&
                 photometric_ != PHOTOMETRIC_SEPARATED)
            file.fail("its photometric interpretation, ", photometric_, ", is not supported");
    }

    /// The type of what `decode` gives.
    [[nodiscard]] DType type() const {
        const int format = session_->field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
        const bool is_whole = bits_ == 8 || bits_ == 16 || bits_ == 32 || bits_ == 64;
        if (format == SAMPLEFORMAT_UINT && (is_whole || (bits_ >= 1 && bits_ < 16)))
            return integer_dtype(static_cast<std::size_t>(divide_up(bits_, 8)), false);
        if (format == SAMPLEFORMAT_INT && is_whole)
            return integer_dtype(static_cast<std::size_t>(bits_ / 8), true);
        if (format != SAMPLEFORMAT_IEEEFP || !is_whole || bits_ == 8)
            file_->fail("samples of ", bits_, " bits in the format ", format, " are not supported");
        return bits_ == 16 ? DType::f16 : bits_ == 32 ? DType::f32 : DType::f64;
    }

    /// Contiguous (H, W, C) samples.
    [[nodiscard]] Source decode(Index max_samples) const {
        TIFF* const tiff = session_->tiff();
        const bool is_tiled = TIFFIsTiled(tiff) != 0;
        const Index rows = is_tiled ? session_->field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                    : local::min<Index>(session_->field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height_);
        const Index columns = is_tiled ? session_->field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width_;
        check_size(height_, width_, max_samples);
        check_size(rows, columns, max_samples);
        const Index together = is_planar() ? 1 : channels_;
        const Index pitch = divide_up(columns * together * bits_, 8);
        const Source block = allocate<Cpu>("load_tiff", DType::u8, {rows * pitch});
        Source samples = allocate<Cpu>("load_tiff", type(), {height_, width_, channels_});
        const Index size = static_cast<Index>(size_of(samples.type));
        std::uint32_t number = 0;
        for (Index plane = 0; plane < channels_; plane += together) {
            for (Index top = 0; top < height_; top += rows) {
                for (Index left = 0; left < width_; left += columns) {
                    const Index used_rows = local::min(rows, height_ - top);
                    const tmsize_t bytes = static_cast<tmsize_t>((is_tiled ? rows : used_rows) * pitch);
                    // A codec may leave the end of a damaged block unwritten.
                    std::memset(block.host_address(), 0, static_cast<std::size_t>(bytes));
                    session_->check((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                                        tiff, number++, block.host_address(), bytes) == bytes);
                    for (Index row = 0; row < used_rows; ++row)
                        unpack(block.host_address() + row * pitch, local::min(columns, width_ - left) * together,
                               samples.host_address() + (((top + row) * width_ + left) * channels_ + plane) * size,
                               channels_ / together * size);
                }
            }
        }
        return samples;
    }

private:
    [[nodiscard]] bool is_planar() const {
        return session_->field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    }

    void check_size(Index rows, Index columns, Index max_samples) const {
        if (rows < 1 || columns < 1 || channels_ < 1)
            file_->fail("the file is corrupt: it claims ", columns, " x ", rows, " x ", channels_, " samples");
        if (rows > local::min(max_samples, Index{1} << 56U) / columns / channels_)
            file_->fail("its ", columns, " x ", rows, " x ", channels_, " samples are more than max_samples, which is ",
                        max_samples);
    }

    /// Copies samples to places that are `step` bytes apart. Those that are not whole bytes start with their highest
    /// bit.
    void unpack(const std::byte* from, Index count, std::byte* to, Index step) const {
        const std::size_t size = static_cast<std::size_t>(divide_up(bits_, 8));
        if (bits_ == 8 * step) {
            std::memcpy(to, from, static_cast<std::size_t>(count) * size);
        } else if (bits_ % 8 == 0) {
            for (Index i = 0; i < count; ++i, from += size)
                std::memcpy(to + i * step, from, size);
        } else {
            std::uint32_t waiting = 0;
            for (Index i = 0, held = 0; i < count; ++i) {
                for (; held < bits_; held += 8)
                    waiting = waiting << 8U | static_cast<std::uint32_t>(*from++);
                held -= bits_;
                std::memcpy(to + i * step, element_bytes(waiting >> held & ((1U << bits_) - 1), size).data(), size);
            }
        }
    }

    const File* file_;
    const TiffSession* session_;
    Index height_;
    Index width_;
    Index channels_;
    Index bits_;
    int photometric_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Netpbm's bitmaps, grey maps and pixel maps: P1 to P3 as decimal text, and P4 to P6 as bytes.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/io/file.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/raster.hpp>
#include <weft/io/unicode.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

constexpr bool is_pnm_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

constexpr bool is_pnm(std::string_view start) {
    return start.size() >= 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '6' &&
           (start.size() == 2 || is_pnm_space(start[2]) || start[2] == '#');
}

/// Gives the samples of a file's first picture in order. Once it is constructed, the file is long enough for them.
class PnmReader {
public:
    PnmReader(const File& file, std::string_view bytes, Index max_pixels)
        : file_(&file), rest_(bytes.substr(2)), plain_(bytes[1] <= '3'), bitmap_(bytes[1] == '1' || bytes[1] == '4') {
        const Index width = header_number("the width", 0x7fffffff);
        const Index height = header_number("the height", 0x7fffffff);
        shape_ = {height, width, bytes[1] == '3' || bytes[1] == '6' ? 3 : 1};
        white_ = bitmap_ ? 1 : header_number("the largest value", 65535);

        // As text, a sample takes at least a digit and, except in a bitmap, a space before it.
        const Index sample_bytes = (plain_ ? !bitmap_ : white_ > 255) ? 2 : 1;
        const Index row_bytes = bitmap_ && !plain_ ? (width + 7) / 8 : width * shape_[2] * sample_bytes;
        const bool after_return = !plain_ && end_header() == '\r';
        check_claimed_size(file, width, height, height <= static_cast<Index>(rest_.size()) / row_bytes, max_pixels);
        if (after_return && rest_.starts_with('\n'))
            settle_line_end(static_cast<std::size_t>(height * row_bytes));
    }

    [[nodiscard]] const Shape& shape() const { return shape_; }
    [[nodiscard]] Index white() const { return white_; }

    /// In a bitmap, 1 is black.
    [[nodiscard]] bool is_bitmap() const { return bitmap_; }

    /// Sample `i` of the current row, from 0 to `white()`.
    std::size_t next(Index i) {
        const Index sample = plain_ ? number("a sample", bitmap_ ? 1 : rest_.size()) : raw_sample(i);
        if (sample > white_)
            file_->fail("it has a sample of ", sample, ", but its largest value is ", white_);
        return static_cast<std::size_t>(sample);
    }

    void finish() {
        skip_space();
        if (plain_ && !rest_.empty() && is_digit(rest_[0]))
            file_->fail("it has more samples than ", shape_[1], " x ", shape_[0], " pixels");
    }

private:
    void skip_comment() {
        if (rest_.starts_with('#'))
            rest_.remove_prefix(local::min(rest_.find_first_of("\r\n"), rest_.size()));
    }

    void skip_space() {
        for (skip_comment(); !rest_.empty() && is_pnm_space(rest_[0]); skip_comment())
            rest_.remove_prefix(1);
    }

    [[noreturn]] void malformed(const char* expected) const {
        if (rest_.empty())
            file_->fail("the file is truncated");
        file_->fail("the PNM data is corrupt: expected ", expected, ", but found ", excerpt(rest_.substr(0, 8)));
    }

    Index number(const char* name, std::size_t most_digits) {
        skip_space();
        Index value = 0;
        std::size_t digits = 0;
        for (; digits < local::min(most_digits, rest_.size()) && is_digit(rest_[digits]); ++digits) {
            value = 10 * value + (rest_[digits] - '0');
            if (value > 0xffffffff)
                file_->fail("the PNM data is corrupt: ", name, " has too many digits");
        }
        if (digits == 0)
            malformed(name);
        rest_.remove_prefix(digits);
        return value;
    }

    Index header_number(const char* name, Index most) {
        const Index value = number(name, rest_.size());
        if (value < 1 || value > most)
            file_->fail("the PNM data is corrupt: ", name, " is ", value, ", and must be from 1 to ", most);
        return value;
    }

    /// Exactly one character of white space ends the header, since the first sample may look like another.
    char end_header() {
        skip_comment();
        if (rest_.empty() || !is_pnm_space(rest_[0]))
            malformed("the end of the header");
        const char last = rest_[0];
        rest_.remove_prefix(1);
        return last;
    }

    /// Some programs end the header with CR LF. Only the file's length tells that from a first sample of 10.
    void settle_line_end(std::size_t raster_bytes) {
        const auto ends_at = [&](std::size_t end) { return end == rest_.size() || is_pnm(rest_.substr(end)); };
        if (ends_at(raster_bytes))
            return;
        if (!ends_at(raster_bytes + 1))
            file_->fail("its header ends in CR LF and it is longer than its pixels; it may have been saved as text");
        rest_.remove_prefix(1);
    }

    Index raw_sample(Index i) {
        const Index first = static_cast<unsigned char>(rest_[0]);
        if (bitmap_) {
            rest_.remove_prefix(i % 8 == 7 || i == shape_[1] - 1 ? 1 : 0);
            return first >> (7 - i % 8) & 1;
        }
        const Index sample = white_ > 255 ? 256 * first + static_cast<unsigned char>(rest_[1]) : first;
        rest_.remove_prefix(white_ > 255 ? 2 : 1);
        return sample;
    }

    const File* file_;
    std::string_view rest_;
    bool plain_;
    bool bitmap_;
    Shape shape_;
    Index white_ = 1;
};

/// Unless the stored values are asked for, samples are scaled to 8 bits, or to 16 if the file has more.
inline Raster decode_pnm(const File& file, std::string_view bytes, SampleRequest request, Index max_pixels) {
    PnmReader reader(file, bytes, max_pixels);
    const Index white = reader.white();
    check_stored_samples(file, request, white > 255);
    const Index full = white > 255 ? 65535 : 255;
    const bool wide = request.deep && white > 255;
    std::vector<std::uint16_t> scaled;
    for (Index sample = 0; sample <= white; ++sample) {
        const Index light = reader.is_bitmap() ? 1 - sample : sample;
        const Index value = (light * full + white / 2) / white >> (white > 255 && !wide ? 8 : 0);
        scaled.push_back(static_cast<std::uint16_t>(request.stored ? sample : value));
    }

    const Shape& shape = reader.shape();
    const Source pixels = allocate<Cpu>("load_image", wide ? DType::u16 : DType::u8, shape);
    const Index count = shape[1] * shape[2];
    for (Index y = 0; y < shape[0]; ++y) {
        std::uint8_t* row = row_of(pixels, y);
        for (Index i = 0; i < count; ++i) {
            const std::uint16_t sample = scaled[reader.next(i)];
            if (wide)
                reinterpret_cast<std::uint16_t*>(row)[i] = sample;
            else
                row[i] = static_cast<std::uint8_t>(sample);
        }
    }
    reader.finish();
    return {pixels};
}

/// Takes contiguous (H, W, 1) or (H, W, 3) pixels. In a bitmap, all but 0 become white.
inline void encode_pnm(const OutputFile& file, const Source& pixels, bool bitmap, bool plain) {
    const Shape& shape = pixels.shape();
    const bool wide = pixels.type == DType::u16;
    const int kind = bitmap ? 1 : 2 + static_cast<int>(shape[2] == 3);
    file.write(text("P", plain ? kind : kind + 3, "\n", shape[1], " ", shape[0], "\n"));
    if (!bitmap)
        file.write(wide ? "65535\n" : "255\n");

    // The format allows lines of 70 characters.
    constexpr Index samples_in_line = 9;
    const Index count = shape[1] * shape[2];
    std::string bytes;
    for (Index y = 0; y < shape[0]; ++y, bytes.clear()) {
        const std::uint8_t* row = row_of(pixels, y);
        for (Index i = 0; i < count; ++i) {
            const unsigned value = wide ? reinterpret_cast<const std::uint16_t*>(row)[i] : row[i];
            const unsigned sample = bitmap ? static_cast<unsigned>(value == 0) : value;
            if (plain) {
                bytes += text(sample, (i + 1) % samples_in_line == 0 || i + 1 == count ? "\n" : " ");
            } else if (bitmap) {
                bytes.resize(static_cast<std::size_t>(i / 8 + 1));
                bytes.back() = static_cast<char>(static_cast<unsigned char>(bytes.back()) | sample << (7 - i % 8));
            } else {
                if (wide)
                    bytes += static_cast<char>(sample / 256);
                bytes += static_cast<char>(sample % 256);
            }
        }
        file.write(bytes);
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

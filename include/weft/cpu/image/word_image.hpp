#pragma once

// An image that is read four bytes at a time, at any positions, without touching a byte outside its rows.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>
#include <weft/cpu/image/row_copy.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/pick.hpp>
#include <weft/expr/image/sampling.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// The image itself if its rows are contiguous and hold a word, and otherwise a copy with room for one.
template <std::size_t Size>
Source with_word_rows(const Source& input) {
    const ImageLayout image(input.layout);
    const Index length = image.width * image.channels;
    if (image.has_dense_rows() && length * Index{Size} >= 4)
        return input;
    const Index pitch = length < 4 ? 4 : length;
    Source copy{make_recycled<const HostBuffer>(static_cast<std::size_t>(image.height * pitch) * Size),
                Layout({image.height, image.width, image.channels}, {pitch, image.channels, 1}, 0), input.type};
    for (Index y = 0; y < image.height; ++y) {
        std::byte* row = copy.host_address() + y * pitch * Index{Size};
        std::memset(row, 0, 4);
        copy_image_row<Size>(image, input.host_address() + y * image.row_stride * Index{Size}, row);
    }
    return copy;
}

struct WordImage {
    using Ints = simd::Vector<std::int32_t>;
    using Words = simd::Vector<std::uint32_t>;
    static constexpr std::size_t lanes = simd::register_bytes / 4;

    const std::byte* data;
    Index pitch = 0;
    std::int32_t height = 0;
    std::int32_t width = 0;
    std::int32_t pixel_bytes = 0;
    std::int32_t row_bytes = 0;
    bool is_far = false; ///< offsets do not fit `int32`
    BorderMode mode;
    std::uint64_t constant = 0; ///< repeated

    WordImage(const Source& input, const SamplingRule& sampling) : data(input.host_address()), mode(sampling.mode) {
        const ImageLayout image(input.layout);
        const std::size_t size = size_of(input.type);
        pitch = image.height == 1 ? 0 : image.row_stride * static_cast<Index>(size);
        height = static_cast<std::int32_t>(image.height);
        width = static_cast<std::int32_t>(image.width);
        pixel_bytes = static_cast<std::int32_t>(image.channels * static_cast<Index>(size));
        row_bytes = width * pixel_bytes;
        is_far = !fits<std::int32_t>((pitch < 0 ? -pitch : pitch) * height + row_bytes);
        for (std::size_t byte = 0; byte < sizeof(constant); byte += size)
            std::memcpy(reinterpret_cast<std::byte*>(&constant) + byte, sampling.constant.data(), size);
    }

    /// The offset may be anywhere, so the address is not computed as a pointer.
    WEFT_INLINE void prefetch(Index offset) const {
        const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(data) + static_cast<std::uintptr_t>(offset);
        __builtin_prefetch(reinterpret_cast<const void*>(address)); // NOLINT(performance-no-int-to-ptr)
    }

    /// Negative in the lanes that are not in [0, extent).
    WEFT_INLINE static Ints outside(Ints positions, std::int32_t extent) {
        return positions | (extent - 1 - positions);
    }

    WEFT_INLINE static bool any_outside(Ints x, std::int32_t columns, Ints y, std::int32_t rows) {
        return simd::any_set((outside(x, columns) | outside(y, rows)) >> 31);
    }

    /// The word at a byte of a constant pixel.
    [[nodiscard]] WEFT_INLINE Words constant_words(std::int32_t byte) const {
        return simd::splat(static_cast<std::uint32_t>(constant >> (8 * (byte & 4))));
    }

    /// Whether every window lies wholly in a constant border.
    [[nodiscard]] WEFT_INLINE bool sees_only_constant(Ints x, Ints y, std::int32_t side) const {
        const std::int32_t margin = side - 1;
        return mode == BorderMode::constant &&
               !simd::any_set(~(outside(x + margin, width + margin) | outside(y + margin, height + margin)) >> 31);
    }

    /// For each row of windows that are inside an image of one channel, a word that starts with its `Side` elements.
    template <std::size_t Side, std::size_t Size>
    [[nodiscard]] WEFT_INLINE std::array<Words, Side> column_of_words(Ints x, Ints y, Ints offsets) const {
        std::array<Words, Side> words;
        if constexpr (simd::Patch::is_fast) {
            static_assert(Side <= 2);
            // Under a mild warp all the windows lie in a small patch of the image, which the first and the last window
            // locate.
            constexpr std::int32_t size = Size;
            constexpr std::int32_t side = Side;
            const auto start = [](Ints positions, std::int32_t limit) {
                const std::int32_t least = positions[0] < positions[lanes - 1] ? positions[0] : positions[lanes - 1];
                return least < limit ? least : limit;
            };
            const std::int32_t left = start(x * size, row_bytes - simd::Patch::width);
            const std::int32_t top = start(y, height - simd::Patch::height);
            const Ints across = x * size - left;
            const Ints down = y - top;
            if ((left | top) >= 0 &&
                !any_outside(across, simd::Patch::width - side * size + 1, down, simd::Patch::height - side + 1)) {
                const simd::Patch patch(data + top * pitch + left, pitch);
                words[0] = patch.pick < Side * Size == 4 ? 4 : 2 > (across, down);
                if constexpr (Side == 2)
                    words[1] = Size == 1 ? words[0] >> 16 : patch.pick<4>(across, down + 1);
                return words;
            }
        }
        for (std::size_t dy = 0; dy < Side; ++dy)
            words[dy] = simd::pick_words(data + static_cast<Index>(dy) * pitch, offsets);
        return words;
    }

    /// Windows that the border rule applies to.
    template <std::size_t Side>
    class Window {
    public:
        WEFT_INLINE Window(const WordImage& image, Ints x, Ints y) : image_(&image) {
            for (std::size_t i = 0; i < Side; ++i, x += 1, y += 1) {
                columns_[i] = resolve(image.mode, x, image.width);
                rows_[i] = resolve(image.mode, y, image.height);
            }
        }

        /// The word at a byte of one tap's pixel. Bytes beyond the row are 0.
        [[nodiscard]] WEFT_INLINE Words at(std::size_t dy, std::size_t dx, std::int32_t byte) const {
            return image_->words_at(rows_[dy], columns_[dx], byte);
        }

    private:
        const WordImage* image_;
        std::array<Ints, Side> columns_;
        std::array<Ints, Side> rows_;
    };

    /// `resolve_border` of each lane. A position in a constant border becomes negative.
    [[nodiscard, gnu::noinline]] static Ints resolve(BorderMode mode, Ints positions, std::int32_t extent) {
        if (mode == BorderMode::constant)
            return positions | (outside(positions, extent) >> 31);
        if (mode == BorderMode::replicate || extent == 1)
            return positions < 0 ? Ints{} : positions < extent ? positions : simd::splat(extent - 1);
        // Most positions are within one image of the edge, and need no division.
        const std::int32_t doubled = mode == BorderMode::reflect ? 1 : 0;
        const Ints before = mode == BorderMode::wrap ? positions + extent : -doubled - positions;
        const Ints after = mode == BorderMode::wrap ? positions - extent : 2 * extent - 2 + doubled - positions;
        const Ints folded = positions < 0 ? before : positions < extent ? positions : after;
        if (!simd::any_set(outside(folded, extent) >> 31))
            return folded;
        for (std::size_t lane = 0; lane < lanes; ++lane)
            positions[lane] = static_cast<std::int32_t>(resolve_border(mode, positions[lane], extent));
        return positions;
    }

private:
    [[nodiscard, gnu::noinline]] Words words_at(Ints rows, Ints columns, std::int32_t byte) const {
        const Ints is_constant = (rows | columns) >> 31;
        rows &= ~is_constant;
        const Ints wanted = (columns & ~is_constant) * pixel_bytes + byte;
        const Ints last = simd::splat(row_bytes < 4 ? 0 : row_bytes - 4);
        const Ints starts = wanted < last ? wanted : last;
        Words words{};
        if (is_far) {
            for (std::size_t lane = 0; lane < lanes; ++lane)
                words[lane] = simd::load<std::uint32_t>(data + rows[lane] * pitch + starts[lane]);
        } else {
            words = simd::pick_words(data, rows * static_cast<std::int32_t>(pitch) + starts);
        }
        words >>= simd::bits_as<std::uint32_t>(8 * (wanted - starts));
        return is_constant < 0 ? constant_words(byte) : words;
    }
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// The stage that reads windows at scattered points of an image in memory, or gives their positions. Elements are
// gathered as words of four bytes, which hold the neighbours and the channels that come next.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/image/stage.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/pick.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class StoredPoints final : public PointSupplier {
public:
    static constexpr std::size_t widest = 6; ///< the 3 x 3 windows of the taps of a bilinear sampling

    WEFT_PLANNING StoredPoints(const PixelImage& image, Index side)
        : image_(image), side_(side), size_(static_cast<Index>(size_of(image.type))),
          group_(image.channel_stride == 1 ? image.channels : 1), reach_((image.row_length() + group_) * size_) {
        const Index span = local::abs(image.row_stride) * image.height * size_ + reach_;
        if (size_ > 4 || image.column_stride < 0 || !fits<std::int32_t>(span))
            return;
        if (image.source == nullptr)
            loop_ = size_ == 1 ? &number<1> : size_ == 2 ? &number<2> : &number<4>;
        else if (reach_ >= 4 && !image.has_gaps)
            loop_ = size_ == 1 ? gather_for<1>() : size_ == 2 ? gather_for<2>() : gather_for<4>();
        else if (size_ == 1)
            loop_ = &pick<1>;
    }

    void write(const PointWindows& windows, std::byte* to, std::byte* /*scratch*/) const override {
        for (Index channel = 0; channel < image_.channels; channel += group_)
            loop_(*this, windows, image_.offset + channel * image_.channel_stride,
                  to + channel * side_ * side_ * windows.count * size_);
    }

private:
    using Ints = simd::Vector<std::int32_t>;
    using Words = simd::Vector<std::uint32_t>;
    using Loop = void (*)(const StoredPoints& self, PointWindows windows, Index offset, std::byte* to);
    static constexpr Index lanes = simd::register_bytes / 4;

    template <std::size_t Size>
    [[nodiscard]] Loop gather_for() const {
        return side_ == 1   ? &gather<Size, 1>
               : side_ == 2 ? &gather<Size, 2>
               : side_ == 3 ? &gather<Size, 3>
                            : &gather<Size, widest>;
    }

    WEFT_INLINE static Ints load(const std::int32_t* from) {
        return simd::load<Ints>(reinterpret_cast<const std::byte*>(from));
    }

    template <std::size_t Size>
    WEFT_INLINE static void store_low(std::byte* to, Words words) {
        std::array<std::byte, simd::register_bytes> packed;
        simd::store_low_bytes<Size>(packed.data(), words & (~std::uint32_t{0} >> (32 - 8 * Size)));
        std::memcpy(to, packed.data(), lanes * Size);
    }

    /// The words at `starts` in each of the windows' rows.
    template <std::size_t Side>
    WEFT_INLINE static std::array<Words, Side> words_at(const std::byte* first, std::int32_t pitch, std::int32_t reach,
                                                        const std::array<Ints, Side>& rows, Ints starts) {
        // Later rows of the target are likely to read further down, on a path that the hardware cannot foresee.
        const std::uintptr_t below = reinterpret_cast<std::uintptr_t>(first) +
                                     static_cast<std::uintptr_t>(Index{rows[Side - 1][0]} * pitch + starts[0]);
#pragma GCC unroll 3
        for (Index ahead = 8; ahead < 11; ++ahead)
            prefetch(below + static_cast<std::uintptr_t>(ahead * pitch));
        std::array<Words, Side> words{};
        if (simd::pick_nearby_words(first, pitch, reach, rows, starts, words))
            return words;
#pragma GCC unroll 6
        for (std::size_t i = 0; i < Side; ++i)
            words[i] = simd::pick_words(first, rows[i] * pitch + starts);
        return words;
    }

    template <std::size_t Size, std::size_t Side>
    [[gnu::flatten]] static void gather(const StoredPoints& self, PointWindows windows, Index offset, std::byte* to) {
        constexpr std::int32_t size = Size;
        const PixelImage image = self.image_;
        const std::byte* const first = static_cast<const std::byte*>(image.source->storage().handle) + offset * size;
        const std::int32_t pitch = static_cast<std::int32_t>(image.row_stride) * size;
        const std::int32_t step = static_cast<std::int32_t>(image.column_stride) * size;
        const std::int32_t reach = static_cast<std::int32_t>(self.reach_);
        const std::int32_t group = static_cast<std::int32_t>(self.group_);
        const Index run = windows.count * size;
        for (Index at = 0; at < windows.count; at += lanes) {
            std::array<Ints, Side> rows;
#pragma GCC unroll 6
            for (std::size_t i = 0; i < Side; ++i)
                rows[i] = load(windows.rows + static_cast<Index>(i) * windows.count + at) >> image.row_shift;
            std::array<Words, Side> words{};
            Ints starts = simd::splat(reach);
            for (Index j = 0; j < Index{Side}; ++j) {
                Ints wanted = (load(windows.columns + j * windows.count + at) >> image.column_shift) * step;
                for (Index channel = 0; channel < group; ++channel, wanted += size) {
                    if (simd::any_set(((wanted - starts) | (starts + (4 - size) - wanted)) >> 31)) {
                        starts = wanted < reach - 4 ? wanted : simd::splat(reach - 4);
                        words = words_at(first, pitch, reach, rows, starts);
                    }
                    const Words shifts = simd::bits_as<std::uint32_t>(wanted - starts) * 8;
                    std::byte* const column = to + (channel * Index{Side * Side} + j) * run + at * size;
#pragma GCC unroll 6
                    for (std::size_t i = 0; i < Side; ++i)
                        store_low<Size>(column + static_cast<Index>(i * Side) * run, words[i] >> shifts);
                }
            }
        }
    }

    template <std::size_t Size>
    static void number(const StoredPoints& self, PointWindows windows, Index offset, std::byte* to) {
        const PixelImage image = self.image_;
        for (Index tap = 0; tap < self.side_ * self.side_; ++tap) {
            const std::int32_t* const rows = windows.rows + tap / self.side_ * windows.count;
            const std::int32_t* const columns = windows.columns + tap % self.side_ * windows.count;
            for (Index at = 0; at < windows.count; at += lanes, to += lanes * Index{Size})
                store_low<Size>(to, simd::bits_as<std::uint32_t>(
                                        load(rows + at) * static_cast<std::int32_t>(image.row_stride) +
                                        load(columns + at) * static_cast<std::int32_t>(image.column_stride) +
                                        static_cast<std::int32_t>(offset)));
        }
    }

    /// For what does not fit words, or lies between gaps. `Size` is 0 for any.
    template <Index Size>
    static void pick(const StoredPoints& self, PointWindows windows, Index offset, std::byte* to) {
        const PixelImage image = self.image_;
        const Index size = Size != 0 ? Size : self.size_;
        const Index taps = self.side_ * self.side_;
        const Index count = windows.count;
        std::array<Index, PointWindows::most> places;
        for (Index tap = 0; tap < taps; ++tap) {
            const std::int32_t* const rows = windows.rows + tap / self.side_ * count;
            const std::int32_t* const columns = windows.columns + tap % self.side_ * count;
            for (Index at = 0; at < count; ++at)
                places.data()[at] = offset + (rows[at] >> image.row_shift) * image.row_stride +
                                    (columns[at] >> image.column_shift) * image.column_stride;
            for (Index channel = 0; channel < self.group_; ++channel) {
                std::byte* const run = to + (channel * taps + tap) * count * size;
                for (Index at = 0; image.source == nullptr && at < count; ++at)
                    copy_element(
                        run + at * size,
                        element_bytes(static_cast<std::uint64_t>(places.data()[at] + channel), size_of(image.type))
                            .data(),
                        size);
                if (image.source == nullptr || !image.reads(channel))
                    continue;
                const std::byte* const first =
                    static_cast<const std::byte*>(image.source->storage().handle) + channel * size;
#pragma GCC unroll 4
                for (Index at = 0; at < count; ++at)
                    copy_element(run + at * size, first + places.data()[at] * size, size);
            }
        }
    }

    PixelImage image_;
    Index side_;
    Index size_;
    Index group_; // the channels that lie together
    Index reach_; // the bytes of a group's row
    Loop loop_ = &pick<0>;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

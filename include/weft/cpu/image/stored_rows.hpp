#pragma once

// The stage that reads some columns of an image in memory, or gives positions.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/image/row_gather.hpp>
#include <weft/cpu/image/stage.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/simd/masked.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class StoredRows final : public RowSupplier {
public:
    /// Rows that are written while others are read must be copied.
    WEFT_PLANNING StoredRows(StageMaker& maker, const PixelImage& image, Columns columns, bool may_interleave,
                             bool is_written)
        : image_(image), size_(static_cast<Index>(size_of(image.type))), count_(columns.count),
          mover_(&mover_for(*maker.movers, size_of(image.type))), reach_((image.row_length() + 1) * size_),
          gather_(reach_, 0, image.has_gaps) {
        const bool is_even = image.column_stride == 0 || (columns.list == nullptr && image.column_shift == 0);
        const bool has_pixels = image.has_whole_pixels();
        maker.work += count_ * image.channels * size_;
        if (image.source != nullptr) {
            first_ = static_cast<std::byte*>(image.source->storage().handle);
            is_interleaved = may_interleave && is_even && has_pixels;
            is_stored = is_even && !is_written && (is_interleaved || image.column_stride == 1) &&
                        count_ * (is_interleaved ? image.channels : 1) >= pack_room;
            const bool can_span_gaps = simd::has_lane_masks || image.row_length() < image.source->storage().gapless_run;
            gathers_ = !(is_even && (has_pixels || image.column_stride == 1)) && reach_ >= Index{simd::window_bytes} &&
                       image.column_stride * size_ <= 16 && fits<std::int32_t>(reach_) &&
                       (!image.has_gaps || can_span_gaps);
        }
        if (!is_even || gathers_ || image.unread_channels != 0) {
            for (Index i = 0; i < count_; ++i)
                offsets_.push_back((columns[i] >> image.column_shift) * image.column_stride);
        }
        if (gathers_)
            plan_gather();
    }

    [[nodiscard]] Index identity(Index row) const override {
        return image_.row_stride == 0 ? 0 : row >> image_.row_shift;
    }

    [[nodiscard]] PixelLine stored(Index row) const override {
        return {first_ + offset_of(row) * size_, image_.channel_stride * size_};
    }

    void expect(Index row) const override {
        if (!is_stored && !gathers_)
            return;
        const Index planes = image_.channel_stride > image_.column_stride ? image_.channels : 1;
        const PixelLine line = stored(row);
        for (Index plane = 0; image_.row_stride != 0 && plane < planes; ++plane)
            prefetch_row(line.address, plane * line.pitch, reach_);
    }

    void write(Index row, PixelLine to, std::byte* /*scratch*/) const override {
        if (image_.source == nullptr)
            return write_numbers(row, to);
        const PixelLine from = stored(row);
        if (is_interleaved) {
            std::memcpy(to.address, from.address, static_cast<std::size_t>(count_ * image_.channels * size_));
        } else if (offsets_.empty()) {
            mover_->copy_plane(to.address, from.address, {image_.channels, to.pitch / size_, image_.channel_stride},
                               {count_, 1, image_.column_stride});
        } else {
            for (Index channel = 0; channel < image_.channels; ++channel) {
                if (!image_.reads(channel))
                    continue;
                const PixelLine own{from.address + channel * from.pitch, from.pitch};
                const PixelLine plane{to.address + channel * to.pitch, to.pitch};
                if (!gathers_) {
                    pick(own.address, plane.address);
                } else if (image_.has_gaps) {
                    gather<1, true>(own, plane);
                } else if (channel + 1 < image_.channels && image_.reads(channel + 1)) {
                    gather<2, false>(own, plane);
                    ++channel;
                } else {
                    gather<1, false>(own, plane);
                }
            }
        }
    }

private:
    /// Elements are gathered as their bytes, so one loop serves every type.
    using Gather = RowGather<std::uint8_t, std::uint8_t>;

    [[nodiscard]] Index offset_of(Index row) const {
        return image_.offset + (row >> image_.row_shift) * image_.row_stride;
    }

    void plan_gather() {
        const Index elements = Index{Gather::lanes} / size_;
        for (Index first = 0; first < count_; first += elements) {
            Gather::Offsets bytes;
            bytes.fill(Gather::unused);
            std::int32_t* next = bytes.data();
            for (Index i = first; i < local::min(first + elements, count_); ++i) {
                for (Index byte = 0; byte < size_; ++byte)
                    *next++ = static_cast<std::int32_t>(offsets_[static_cast<std::size_t>(i)] * size_ + byte);
            }
            gather_.add(bytes);
        }
    }

    template <std::size_t Channels, bool HasGaps>
    [[gnu::noinline]] void gather(PixelLine from, PixelLine to) const {
        Gather::Reader<Channels, HasGaps> reader(gather_, from.address, from.pitch);
        for (const std::byte* const end = to.address + count_ * size_; to.address < end;
             to.address += simd::register_bytes) {
            const std::array<simd::Vector<std::uint8_t>, Channels> bytes = reader.next();
#pragma GCC unroll 2
            for (std::size_t channel = 0; channel < Channels; ++channel)
                simd::store(to.address + static_cast<Index>(channel) * to.pitch, bytes[channel]);
        }
    }

    WEFT_PLANNING void pick(const std::byte* from, std::byte* to) const {
        for (const Index offset : offsets_) {
            copy_element(to, from + offset * size_, size_);
            to += size_;
        }
    }

    WEFT_PLANNING void write_numbers(Index row, PixelLine to) const {
        for (Index channel = 0; channel < image_.channels; ++channel, to.address += to.pitch) {
            const Index first = offset_of(row) + channel * image_.channel_stride;
            const auto bytes_of = [&](Index number) {
                return element_bytes(static_cast<std::uint64_t>(number), static_cast<std::size_t>(size_));
            };
            if (image_.column_stride == 0)
                mover_->copy_plane(to.address, bytes_of(first).data(), {}, {count_, 1, 0});
            else if (offsets_.empty() && size_ == Index{sizeof(Index)})
                write_positions(to.address, first, {count_, 1, image_.column_stride});
            else
                for (Index i = 0; i < count_; ++i) {
                    const Index step = offsets_.empty() ? i * image_.column_stride : offsets_.begin()[i];
                    copy_element(to.address + i * size_, bytes_of(first + step).data(), size_);
                }
        }
    }

    PixelImage image_;
    Index size_;
    Index count_;
    const Mover* mover_;
    Index reach_; // the bytes from the first element of a channel's row to the end of its last
    Gather gather_;
    bool gathers_ = false;
    std::byte* first_ = nullptr;
    List<Index> offsets_; // of the columns in a row, unless they are evenly spaced
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Joins contiguous operands row by row. Box by box, narrow ones would each cross the whole result with scalar stores.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/byte_lookup.hpp>
#include <weft/expr/map/assemble.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

template <>
class Interleaver<Cpu> {
public:
    WEFT_PLANNING static bool run(Index rows, std::span<const Source> inputs, const Source& target) {
        Interleaver plan;
        plan.target_ = target.host_address();
        for (const Source& input : inputs) {
            if ((rows > 1 && rows < 2 * chunk) || !plan.add(input, rows))
                return false;
        }
        if (plan.pitch_ > longest_row)
            return false;
        const int threads = threads_for(rows, 2 * plan.pitch_, rows / chunk);
        parallel_for(threads, threads, [&](Index task, int /*slot*/) { plan.write(share_of(rows, task, threads)); });
        return true;
    }

private:
    using Chunk = simd::SixteenBytes;
    static constexpr Index chunk = sizeof(Chunk);
    static constexpr Index most_repeats = 8;      // more are filled faster by a broadcast
    static constexpr Index widest_chunked = 256;  // bytes, beyond which `memcpy` is worth its call
    static constexpr Index longest_row = 1 << 16; // bytes; threads share longer ones better box by box
    static constexpr std::size_t most_shuffled = 4;

    /// Some columns of every row.
    struct Segment {
        const std::byte* start;
        Index width; ///< in bytes
    };

    /// Accepts contiguous rows, which may each be repeated along axis 1.
    WEFT_PLANNING bool add(const Source& input, Index rows) {
        const Layout& layout = input.layout;
        const bool repeats = layout.shape().size() > 1 && layout.shape()[0] == rows && layout.strides()[1] == 0;
        const Index times = repeats ? layout.shape()[1] : 1;
        const Index count = (repeats ? narrow_axis(layout, 1, 0, 1) : layout).dense_size();
        if (!input.is_memory() || count < 0 || times > most_repeats)
            return false;
        for (Index time = 0; time < times; ++time)
            pitch_ +=
                segments_.push_back({input.host_address(), count / rows * static_cast<Index>(size_of(input.type))})
                    .width;
        return true;
    }

    /// Leaves segments that are the planes of a few channels to the mover. Returns whether they are.
    [[nodiscard]] bool merge(Interval rows) const {
        const Index width = segments_[0].width;
        const Index count = static_cast<Index>(segments_.size());
        if (count < 2 || count > cpu::Mover::max_channels || (width != 1 && width != 2 && width != 4 && width != 8))
            return false;
        std::array<const std::byte*, cpu::Mover::max_channels> planes{};
        for (std::size_t i = 0; i < segments_.size(); ++i) {
            if (segments_[i].width != width)
                return false;
            planes[i] = segments_[i].start + rows.begin * width;
        }
        const auto merge_planes = width == 1   ? &cpu::merge_planes<1>
                                  : width == 2 ? &cpu::merge_planes<2>
                                  : width == 4 ? &cpu::merge_planes<4>
                                               : &cpu::merge_planes<8>;
        return merge_planes(target_ + rows.begin * pitch_, planes.data(), count, rows.size()) != 0;
    }

    /// A whole chunk overwrites bytes that are written later, so the last rows, which nothing follows, are copied
    /// exactly.
    void write(Interval rows) const {
        if (merge(rows))
            return;
        const Index last = rows.end - chunk;
        Index row = rows.begin;
        if (simd::can_look_up_bytes && pitch_ <= chunk && segments_.size() <= most_shuffled)
            row = shuffle_rows(row, last);
        std::byte* to = target_ + row * pitch_;
        for (const std::span<const Segment> segments(segments_.begin(), segments_.size()); row < rows.end; ++row) {
            const Index widest = row < last ? widest_chunked : 0;
            for (const Segment segment : segments) {
                const std::byte* from = segment.start + row * segment.width;
                if (segment.width > widest) {
                    std::memcpy(to, from, static_cast<std::size_t>(segment.width));
                } else {
                    for (Index done = 0; done < segment.width; done += chunk) {
                        simd::store(to + done, simd::load<Chunk>(from + done));
                        __asm__(""); // keeps the loop from becoming a call
                    }
                }
                to += segment.width;
            }
        }
    }

    /// For ragged segments, such as RGB and alpha: writes as many rows together as fit a chunk. Returns the first row
    /// that is still to be written.
    [[nodiscard]] Index shuffle_rows(Index row, Index last) const {
        const Index group = chunk / pitch_;
        std::array<Segment, most_shuffled> segments{};
        std::array<Chunk, most_shuffled> patterns{};
        Index column = 0;
        for (std::size_t i = 0; i < most_shuffled; ++i) {
            segments[i] = i < segments_.size() ? segments_[i] : Segment{segments_[0].start, 0};
            patterns[i] |= simd::no_byte;
            for (Index byte = 0; byte < group * segments[i].width; ++byte)
                patterns[i][byte / segments[i].width * pitch_ + column + byte % segments[i].width] =
                    static_cast<std::uint8_t>(byte);
            column += segments[i].width;
        }
        const Index step = group * pitch_;
        for (std::byte* to = target_ + row * pitch_; row < last; row += group, to += step) {
            Chunk merged{};
#pragma GCC unroll 4
            for (std::size_t i = 0; i < most_shuffled; ++i)
                merged |=
                    simd::look_up_bytes(simd::load<Chunk>(segments[i].start + row * segments[i].width), patterns[i]);
            simd::store(to, merged);
        }
        return row;
    }

    List<Segment> segments_;
    std::byte* target_ = nullptr;
    Index pitch_ = 0; // the bytes of a row
};

} // namespace WEFT_ABI
} // namespace weft::detail

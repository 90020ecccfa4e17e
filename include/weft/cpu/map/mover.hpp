#pragma once

// Copies a box of elements between any two sets of strides. It is how every layout reaches a kernel's contiguous loop.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/partial_load.hpp>
#include <weft/cpu/simd/shuffle.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// One axis of a copy: its extent, and the strides of both sides in elements.
struct Span {
    Index count = 1;
    Index to = 0;
    Index from = 0;
};

template <Index Size>
[[gnu::noinline]] void copy_line(std::byte* to, const std::byte* from, const Span& line) {
    using T = unsigned_t<Size>;
    using V = simd::Vector<T>;
    constexpr Index lanes = simd::lane_count<V>;
    const Span span = line;
    Index i = 0;
    if (span.to == 1 && span.from == 1) {
        std::memcpy(to, from, static_cast<std::size_t>(span.count * Size));
        return;
    }
    if (span.to == 1 && span.from == 0) {
        for (const V repeated = simd::splat(simd::load<T>(from)); i + lanes <= span.count; i += lanes)
            simd::store(to + i * Size, repeated);
    } else if (span.to == 1 && span.from == -1) {
        for (; i + lanes <= span.count; i += lanes)
            simd::store(to + i * Size,
                        simd::reverse(simd::load<V>(from - (i + lanes - 1) * Size), simd::lane_indices<V>()));
    }
    for (; i < span.count; ++i) {
        simd::store(to + i * span.to * Size, simd::load<T>(from + i * span.from * Size));
        __asm__(""); // keeps the auto-vectoriser from multiplying a loop that it cannot speed up
    }
}

/// Splits the pixels of a line into planes `pitch` bytes apart, as far as whole blocks go. Returns how many it split.
/// `wanted` has a bit for each channel that is read. Other threads may be writing the rest, whose planes get any
/// values.
template <std::size_t Size, std::size_t Channels>
[[gnu::noinline]] Index split_line(std::byte* to, std::size_t pitch, const std::byte* from, Index pixels,
                                   unsigned wanted) {
    const std::size_t bytes = static_cast<std::size_t>(pixels) * Size;
    if (bytes < simd::split_bytes)
        return 0;
    constexpr std::size_t parts = Channels * simd::split_bytes / simd::register_bytes;
    const bool is_partial = wanted + 1 != 1U << Channels;
    std::array<std::uint64_t, parts> masks{};
    for (std::size_t part = 0; is_partial && part < parts; ++part)
        masks[part] = simd::channel_mask(Size, Size * Channels, wanted, part * simd::register_bytes);
    alignas(simd::register_bytes) std::array<std::byte, Channels * simd::split_bytes> copy;
    for (std::size_t done = 0; done < bytes; done += simd::split_bytes) {
        const std::size_t at = done + simd::split_bytes <= bytes ? done : bytes - simd::split_bytes;
        const std::byte* block = from + at * Channels;
        if (is_partial) {
#pragma GCC unroll 8
            for (std::size_t part = 0; part < parts; ++part) {
                const std::size_t offset = part * simd::register_bytes;
                prefetch_ahead(block + offset);
                simd::store(copy.data() + offset, simd::load_partly(block + offset, masks[part]));
            }
            block = copy.data();
        }
        simd::split_block<Size>(to + at, pitch, block, std::make_index_sequence<Channels>());
    }
    return pixels;
}

/// The reverse of `split_line`, for planes that may lie anywhere, or be the same.
template <std::size_t Size, std::size_t Channels>
[[gnu::noinline]] Index merge_line(std::byte* to, const std::byte* const* from, Index pixels) {
    const std::size_t bytes = static_cast<std::size_t>(pixels) * Size;
    if (bytes < simd::split_bytes)
        return 0;
    std::array<const std::byte*, Channels> planes;
    std::memcpy(static_cast<void*>(planes.data()), static_cast<const void*>(from), sizeof(planes));
    for (std::size_t done = 0; done < bytes; done += simd::split_bytes) {
        const std::size_t at = done + simd::split_bytes <= bytes ? done : bytes - simd::split_bytes;
        simd::merge_block<Size>(to + at * Channels, planes, at, std::make_index_sequence<Channels>());
    }
    return pixels;
}

/// For 2, 3 or 4 planes.
template <std::size_t Size>
Index merge_planes(std::byte* to, const std::byte* const* from, Index planes, Index pixels) {
    return (planes == 2   ? &merge_line<Size, 2>
            : planes == 3 ? &merge_line<Size, 3>
                          : &merge_line<Size, 4>)(to, from, pixels);
}

/// A transposing copy, in blocks of `Bytes` to a row: the rows are adjacent in the source, and the columns in the
/// target.
template <Index Size, std::size_t Bytes>
[[gnu::noinline]] void transpose_plane(std::byte* to, const std::byte* from, Span rows, Span columns) {
    constexpr Index side = simd::block_side<Size>;
    constexpr Index width = Index{Bytes} / Size;
    const Index pitch = columns.from * Size;
    // The last block on each axis overlaps the one before.
    for (Index column = 0; column < columns.count; column += width) {
        const Index x = column + width <= columns.count ? column : columns.count - width;
        for (Index row = 0; row < rows.count; row += side) {
            const Index y = row + side <= rows.count ? row : rows.count - side;
            const std::byte* block = from + y * Size + x * pitch;
            // The hardware prefetcher does not predict short runs of memory that lie far apart.
            for (Index line = 0; pitch > 256 && row % (4 * side) == 0 && line < width; ++line)
                __builtin_prefetch(reinterpret_cast<const void*>( // NOLINT(performance-no-int-to-ptr)
                                       reinterpret_cast<std::uintptr_t>(block) +
                                       static_cast<std::uintptr_t>((line + local::max<Index>(width, 16)) * pitch)),
                                   0, 2);
            simd::transpose_block<Size, Bytes>(to + (y * rows.to + x) * Size, rows.to * Size, block, pitch,
                                               std::make_index_sequence<side>());
        }
    }
}

/// Copies runs of `Part` to twice as many bytes, each as two parts that may overlap.
template <std::size_t Part>
[[gnu::noinline]] void copy_short_runs(std::byte* to, const std::byte* from, Span runs, Index bytes) {
    const Index second = bytes - Index{Part};
    for (Index run = 0; run < runs.count; ++run, to += runs.to, from += runs.from) {
        std::memcpy(to, from, Part);
        std::memcpy(to + second, from + second, Part);
    }
}

template <Index Size>
void copy_plane(std::byte* to, const std::byte* from, Span rows, Span columns) {
    constexpr Index side = simd::block_side<Size>;
    if (rows.to == 1 && columns.to != 1)
        std::swap(rows, columns);
    if (columns.to == 1 && rows.from == 1 && columns.from == rows.count && rows.count <= 4 && rows.count > 1 &&
        rows.to > 0) {
        const auto split = rows.count == 2   ? &split_line<Size, 2>
                           : rows.count == 3 ? &split_line<Size, 3>
                                             : &split_line<Size, 4>;
        if (split(to, static_cast<std::size_t>(rows.to * Size), from, columns.count, (1U << rows.count) - 1) != 0)
            return;
    }
    if (columns.to == 1 && rows.from == 1 && rows.to == columns.count && columns.count <= 4 && columns.count > 1) {
        const Index pitch = columns.from * Size;
        const std::array<const std::byte*, 4> planes{from, from + pitch, from + 2 % columns.count * pitch,
                                                     from + 3 % columns.count * pitch};
        if (merge_planes<Size>(to, planes.data(), columns.count, rows.count) != 0)
            return;
    }
    if (columns.to == 1 && rows.from == 1 && columns.from > 1 && rows.count >= side && columns.count >= side) {
        const bool is_wide = columns.count * Size >= Index{simd::register_bytes};
        (is_wide ? &transpose_plane<Size, simd::register_bytes> : &transpose_plane<Size, 16>)(to, from, rows, columns);
        return;
    }
    if (const Index bytes = columns.count * Size;
        columns.to == 1 && columns.from == 1 && columns.count > 1 && rows.count > 1 && bytes >= 4 && bytes <= 64) {
        (bytes > 32   ? &copy_short_runs<32>
         : bytes > 16 ? &copy_short_runs<16>
         : bytes > 8  ? &copy_short_runs<8>
                      : &copy_short_runs<4>)(to, from, {rows.count, rows.to * Size, rows.from * Size}, bytes);
        return;
    }
    if (columns.count < 8 && rows.count > columns.count)
        std::swap(rows, columns);
    for (Index row = 0; row < rows.count; ++row)
        copy_line<Size>(to + row * rows.to * Size, from + row * rows.from * Size, columns);
}

/// Writes the positions that a line of an index source holds, and up to a register more.
inline void write_positions(std::byte* to, Index first, Span line) {
    using V = simd::Vector<Index>;
    V ramp{};
    for (std::size_t lane = 0; lane < simd::lane_count<V>; ++lane)
        ramp[lane] = static_cast<Index>(lane) * line.from;
    for (Index i = 0; i < line.count; i += Index{simd::lane_count<V>})
        simd::store(to + i * Index{sizeof(Index)}, ramp + (first + i * line.from));
}

/// The copying code for one element size.
struct Mover {
    static constexpr Index max_channels = 4;

    void (*copy_plane)(std::byte* to, const std::byte* from, Span rows, Span columns);
    /// For 2, 3 and 4 channels.
    std::array<Index (*)(std::byte* to, std::size_t pitch, const std::byte* from, Index pixels, unsigned wanted), 3>
        split_line;
};

template <std::size_t Size>
inline constexpr Mover mover{&copy_plane<Size>, {&split_line<Size, 2>, &split_line<Size, 3>, &split_line<Size, 4>}};

/// Each element of 16 bytes is a vector already, so there is nothing to shuffle.
template <Index Size>
    requires(Size == 16)
void copy_wide_plane(std::byte* to, const std::byte* from, Span rows, Span columns) {
    for (Index row = 0; row < rows.count; ++row) {
        for (Index column = 0; column < columns.count; ++column) {
            std::memcpy(to + (row * rows.to + column * columns.to) * Size,
                        from + (row * rows.from + column * columns.from) * Size, Size);
            __asm__(""); // keeps the auto-vectoriser away
        }
    }
}

inline Index split_nothing(std::byte* /*to*/, std::size_t /*pitch*/, const std::byte* /*from*/, Index /*pixels*/,
                           unsigned /*wanted*/) {
    return 0;
}

template <std::size_t Size>
    requires(Size == 16)
inline constexpr Mover mover<Size>{&copy_wide_plane<Size>, {&split_nothing, &split_nothing, &split_nothing}};

/// The movers for sizes 1, 2, 4, 8 and 16.
using Movers = std::array<const Mover*, 5>;

inline const Mover& mover_for(const Movers& movers, std::size_t size) {
    return *movers[static_cast<std::size_t>(std::countr_zero(size))];
}

/// Copies a plane of a source into a buffer, from the element at `offset` in its origin. Positions need room for a
/// register more.
inline void stage_plane(const Movers& movers, std::byte* buffer, const Source& source, Index offset, Span rows,
                        Span columns) {
    const Index size = static_cast<Index>(size_of(source.type));
    if (source.is_memory()) {
        mover_for(movers, size_of(source.type))
            .copy_plane(buffer, static_cast<const std::byte*>(source.storage().handle) + offset * size, rows, columns);
        return;
    }
    for (Index row = 0; row < rows.count; ++row)
        write_positions(buffer + row * rows.to * size, offset + row * rows.from, columns);
}

template <std::size_t Sizes, std::size_t Size>
consteval const Mover* mover_if_used() {
    if constexpr ((Sizes & Size) != 0)
        return &mover<Size>;
    else
        return nullptr;
}

/// Only the movers for the given sizes, or-ed together, so that a program compiles no others.
template <std::size_t Sizes>
inline constexpr Movers movers_for{mover_if_used<Sizes, 1>(), mover_if_used<Sizes, 2>(), mover_if_used<Sizes, 4>(),
                                   mover_if_used<Sizes, 8>(), mover_if_used<Sizes, 16>()};

/// A box that is row-major on one side, as axes that are longer than 1 and cannot be merged, the innermost first.
class BoxWalk {
public:
    WEFT_PLANNING BoxWalk(const Shape& extents, const Shape& strides) {
        Index dense = 1;
        for (std::size_t axis = extents.size(); axis-- > 0; dense *= extents[axis]) {
            if (extents[axis] == 1)
                continue;
            if (rank_ > 0 && strides[axis] == spans_[rank_ - 1].from * spans_[rank_ - 1].count)
                spans_[rank_ - 1].count *= extents[axis];
            else
                spans_[rank_++] = {extents[axis], dense, strides[axis]};
        }
    }

    /// `to` is the stride on the row-major side, and `from` the stride on the strided side.
    [[nodiscard]] Span span(std::size_t depth) const { return spans_[depth]; }
    [[nodiscard]] bool is_contiguous() const { return rank_ == 0 || (rank_ == 1 && spans_[0].from == 1); }

    /// The offsets of the current position on the row-major side and on the strided side.
    [[nodiscard]] Index dense() const { return dense_; }
    [[nodiscard]] Index strided() const { return strided_; }

    /// Moves to the next position on all but the `inner` innermost axes. Returns false after the last.
    WEFT_PLANNING bool advance(std::size_t inner) {
        for (std::size_t depth = inner; depth < rank_; ++depth) {
            const Index steps = position_[depth] + 1 < spans_[depth].count ? 1 : -position_[depth];
            position_[depth] += steps;
            dense_ += steps * spans_[depth].to;
            strided_ += steps * spans_[depth].from;
            if (steps == 1)
                return true;
        }
        return false;
    }

private:
    std::array<Span, max_rank> spans_{};
    std::array<Index, max_rank> position_{};
    std::size_t rank_ = 0;
    Index dense_ = 0;
    Index strided_ = 0;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

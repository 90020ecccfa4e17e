#pragma once

// Gathers on the CPU. What moves is an item: one element, or all the adjacent ones that share an index.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/index/indices.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/byte_table.hpp>
#include <weft/expr/index/indexing.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Copies `count` items of `bytes` each, from `stride * index` bytes into the data.
using ItemCopier = void (*)(std::byte* to, const std::byte* data, const std::byte* indices, Index count, Index stride,
                            Index bytes);

/// For items of exactly `Bytes`, of which the data is an array.
template <class I, Index Bytes>
void copy_packed_items(std::byte* to, const std::byte* data, const std::byte* indices, Index count, Index /*stride*/,
                       Index /*bytes*/) {
    constexpr Index group = Bytes > 8 ? 4 : 8;
    const auto copy = [=](Index i) {
        std::memcpy(to + i * Bytes, data + static_cast<Index>(index_at<I>(indices, i)) * Bytes, Bytes);
    };
    Index i = 0;
    for (; i + group <= count; i += group) {
        // The scattered loads hide the two streams from the hardware's prefetcher.
        prefetch_ahead(indices + i * Index{sizeof(I)});
        prefetch_ahead(to + i * Bytes);
#pragma GCC unroll 8
        for (Index next = i; next < i + group; ++next)
            copy(next);
    }
    for (; i < count; ++i)
        copy(i);
}

/// For items of `Piece` to twice as many bytes, as two pieces that may overlap. With a `Piece` of 0, for any size.
template <class I, Index Piece>
void copy_items(std::byte* to, const std::byte* data, const std::byte* indices, Index count, Index stride,
                Index bytes) {
    for (Index i = 0; i < count; ++i, to += bytes) {
        const std::byte* from = data + static_cast<Index>(index_at<I>(indices, i)) * stride;
        if constexpr (Piece == 0) {
            std::memcpy(to, from, static_cast<std::size_t>(bytes));
        } else {
            std::memcpy(to, from, Piece);
            std::memcpy(to + (bytes - Piece), from + (bytes - Piece), Piece);
        }
    }
}

template <class I, Index Size>
ItemCopier item_copier(Index bytes, Index stride) {
    if (bytes == Size && stride == Size)
        return &copy_packed_items<I, Size>;
    if (bytes == 3 * Size && stride == 3 * Size)
        return &copy_packed_items<I, 3 * Size>;
    constexpr std::array<ItemCopier, 7> by_size{&copy_items<I, Size>,
                                                &copy_items<I, local::max<Index>(Size, 2)>,
                                                &copy_items<I, local::max<Index>(Size, 4)>,
                                                &copy_items<I, local::max<Index>(Size, 8)>,
                                                &copy_items<I, 16>,
                                                &copy_items<I, 32>,
                                                &copy_items<I, 64>};
    const int width = local::bit_width(static_cast<std::size_t>(bytes - 1) / 2);
    return bytes > 128 ? &copy_items<I, 0> : by_size[static_cast<std::size_t>(width)];
}

template <Index Size, class I>
class GatherRunner {
public:
    WEFT_PLANNING GatherRunner(const AxisIndexing& indexing, IndexRange<I> range, const Source& data,
                               const Source& indices, ElementBytes fill, const Source& target)
        : axes_(index_loop(indexing, data.layout, target.layout)), data_(data.host_address()),
          indices_(indices.host_address()), target_(target.host_address()), extent_(indexing.extent()),
          stride_(data.layout.strides()[indexing.axis]), mode_(indexing.mode), is_inside_(range.is_inside(extent_)),
          fill_(fill) {
        const bool has_rows = axes_[0].index == 0 && axes_[0].base == 1 && axes_[0].extent * Size <= longest_item;
        item_ = has_rows ? axes_[0].extent : 1;
        items_ = target.layout.dense_size() / item_;
        const std::size_t first = has_rows ? 1 : 0;
        while (axes_.size() < first + 2)
            axes_.push_back({});
        loop_ = {axes_.begin() + first, axes_.end()};
    }

    void run() {
        // A load by index costs about as much as streaming 16 bytes.
        const bool uses_table = make_table();
        const int threads = threads_for(items_, 2 * item_ * Size + (uses_table ? 0 : 16), items_);
        const Index tasks = threads == 1 ? 1 : local::min(4 * Index{threads}, items_ / (uses_table ? 1024 : 1));
        parallel_for(tasks, threads, [&](Index task, int /*slot*/) {
            uses_table ? look_up(share_of(items_, task, tasks)) : copy(share_of(items_, task, tasks));
        });
    }

private:
    static constexpr Index longest_item = Index{64} << 10U; // longer rows are divided between threads
    static constexpr Index box_items = 2048;

    /// Where the items of a box lie from its base, in elements. Those that are to be filled have offset 0.
    struct Offsets {
        IndexBox box;
        std::array<Index, box_items> items;
        std::array<std::uint16_t, box_items> missing;
        std::size_t missing_count = 0;
    };

    /// Lists what each of the 256 values of a small index selects, if that is few bytes and the same everywhere.
    bool make_table() {
        if (sizeof(I) != 1 || item_ * Size > Index{simd::widest_table_entry} || items_ < 2048 ||
            loop_[0].extent != items_ || loop_[0].base != 0 || loop_[0].index != 1)
            return false;
        for (Index entry = 0; entry < 256; ++entry) {
            const Index position = resolve_index(static_cast<I>(entry), extent_, mode_);
            for (Index byte = 0; byte < item_ * Size; ++byte)
                table_[static_cast<std::size_t>(256 * byte + entry)] =
                    position < 0 ? fill_[static_cast<std::size_t>(byte % Size)]
                                 : data_[position * stride_ * Size + byte];
        }
        return true;
    }

    template <Index Width = Size>
    void look_up(Interval share) const {
        if constexpr (sizeof(I) == 1 && Width <= Index{simd::widest_table_entry}) {
            if (Width != item_ * Size)
                return look_up<Width + Size>(share);
            simd::look_up_bytes<Width>(target_ + share.begin * Width, table_.data(), indices_ + share.begin,
                                       static_cast<std::size_t>(share.size()));
        }
    }

    void copy(Interval share) const {
        Offsets offsets;
        for (Index item = share.begin; item < share.end;) {
            const IndexBox box = index_box(loop_, item, local::min(box_items, share.end - item));
            if (!copy_directly(box))
                copy_by_offsets(box, offsets);
            item += box.rows * box.columns;
        }
    }

    /// Copies long lines whose indices need no wrapping or clipping, and parts of long rows.
    [[nodiscard]] bool copy_directly(const IndexBox& box) const {
        const std::byte* indices = indices_ + box.index * Index{sizeof(I)};
        const Index bytes = item_ * Size;
        if (box.rows == 1 && loop_[0].index == 0 && loop_[0].base == item_) {
            const Index position = resolve_index(index_at<I>(indices, 0), extent_, mode_);
            if (position >= 0)
                std::memcpy(target_ + box.value * Size, data_ + (box.base + position * stride_) * Size,
                            static_cast<std::size_t>(box.columns * bytes));
            return position >= 0;
        }
        if (loop_[0].index != 1 || loop_[0].base != 0 || (box.rows > 1 && box.columns < (loop_[1].index == 0 ? 64 : 8)))
            return false;
        if (!is_inside_ && !range_of<I>(indices, box.columns + (box.rows - 1) * loop_[1].index).is_inside(extent_))
            return false;
        const ItemCopier copier = item_copier<I, Size>(bytes, stride_ * Size);
        for (Index row = 0; row < box.rows; ++row)
            copier(target_ + (box.value + row * loop_[1].value) * Size, data_ + (box.base + row * loop_[1].base) * Size,
                   indices + row * loop_[1].index * Index{sizeof(I)}, box.columns, stride_ * Size, bytes);
        return true;
    }

    void copy_by_offsets(const IndexBox& box, Offsets& offsets) const {
        // Boxes that read the same indices have the same offsets.
        if (box.index != offsets.box.index || box.columns != offsets.box.columns || box.rows != offsets.box.rows)
            find_offsets(box, offsets);
        std::byte* const to = target_ + box.value * Size;
        if (extent_ != 0)
            item_copier<Index, Size>(item_ * Size, Size)(to, data_ + box.base * Size,
                                                         reinterpret_cast<const std::byte*>(offsets.items.data()),
                                                         box.rows * box.columns, Size, item_ * Size);
        for (std::size_t i = 0; i < offsets.missing_count; ++i) {
            for (Index element = 0; element < item_; ++element)
                std::memcpy(to + (offsets.missing[i] * item_ + element) * Size, fill_.data(), Size);
        }
    }

    void find_offsets(const IndexBox box, Offsets& offsets) const {
        const IndexAxis across = loop_[0];
        const IndexAxis down = loop_[1];
        const Index extent = extent_;
        const Index stride = stride_;
        const IndexMode mode = mode_;
        const std::byte* const indices = indices_;
        std::size_t item = 0;
        std::size_t missing = 0;
        for (Index row = 0; row < box.rows; ++row) {
            for (Index column = 0; column < box.columns; ++column, ++item) {
                const I index = index_at<I>(indices, box.index + row * down.index + column * across.index);
                const Index position = resolve_index(index, extent, mode);
                offsets.items[item] = (row * down.base + column * across.base + position * stride) & ~(position >> 63);
                offsets.missing[missing] = static_cast<std::uint16_t>(item);
                missing += position < 0 ? 1 : 0;
            }
        }
        offsets.box = box;
        offsets.missing_count = missing;
    }

    List<IndexAxis> axes_;
    std::span<const IndexAxis> loop_; // over items
    const std::byte* data_;
    const std::byte* indices_;
    std::byte* target_;
    Index extent_;
    Index stride_;
    Index item_ = 1; // in elements
    Index items_ = 0;
    IndexMode mode_;
    bool is_inside_;
    ElementBytes fill_;
    std::array<std::byte, 256 * simd::widest_table_entry> table_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

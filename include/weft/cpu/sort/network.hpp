#pragma once

// Sorts short rows side by side, one in each lane, with Batcher's odd-even merging network. No step branches on a key.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/sort/keys.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class SortingNetwork {
public:
    static constexpr Index longest = 2048;

    explicit SortingNetwork(Index length) : length_(length), memory_(most_exchanges(length) * sizeof(Exchange)) {
        add_sort(0, static_cast<Index>(local::bit_ceil(static_cast<std::uint64_t>(length))));
    }

    /// `keys` holds one vector for each place in the rows.
    template <class Key>
    void sort(Key* keys) const {
        using V = simd::Vector<Key>;
        for_each_key(exchanges(), {0, size_}, [=](Index /*position*/, Exchange exchange) {
            const Index low = exchange.low * key_lanes<Key>;
            const Index high = exchange.high * key_lanes<Key>;
            const V a = load_at<V>(keys, low);
            const V b = load_at<V>(keys, high);
            store_at(keys, low, a < b ? a : b);
            store_at(keys, high, a < b ? b : a);
        });
    }

    /// The same, moving `indices` along and breaking ties by them.
    template <class Key>
    void sort(Key* keys, Key* indices) const {
        using V = simd::Vector<Key>;
        for_each_key(exchanges(), {0, size_}, [=](Index /*position*/, Exchange exchange) {
            const Index low = exchange.low * key_lanes<Key>;
            const Index high = exchange.high * key_lanes<Key>;
            const V a = load_at<V>(keys, low);
            const V b = load_at<V>(keys, high);
            const V i = load_at<V>(indices, low);
            const V j = load_at<V>(indices, high);
            const V first = a == b ? (i < j ? i : j) : (a < b ? i : j);
            store_at(keys, low, a < b ? a : b);
            store_at(keys, high, a < b ? b : a);
            store_at(indices, low, first);
            store_at(indices, high, first ^ i ^ j);
        });
    }

private:
    struct Exchange {
        std::uint16_t low;
        std::uint16_t high;
    };

    static std::size_t most_exchanges(Index length) {
        const std::size_t levels = static_cast<std::size_t>(local::bit_width(static_cast<std::uint64_t>(length)));
        return static_cast<std::size_t>(length) * levels * (levels + 1) / 4 + 1;
    }

    [[nodiscard]] Exchange* exchanges() const { return reinterpret_cast<Exchange*>(memory_.data()); }

    /// Places beyond the length stand for keys above all others, which never move. Going depth first keeps most
    /// exchanges in the first-level cache.
    WEFT_PLANNING void add_sort(Index begin, Index size) {
        const Index half = size / 2;
        const Index end = local::min(begin + size, length_);
        if (end - begin < 2)
            return;
        add_sort(begin, half);
        add_sort(begin + half, half);
        Exchange* const list = exchanges();
        Index count = size_;
        for (Index gap = half; gap > 0 && begin + half < end; gap /= 2) {
            for (Index start = gap == half ? begin : begin + gap; start + gap < end; start += 2 * gap) {
                for (Index low = start; low < start + gap && low + gap < end; ++low)
                    list[count++] = {static_cast<std::uint16_t>(low), static_cast<std::uint16_t>(low + gap)};
            }
        }
        size_ = count;
    }

    Index length_;
    HostBuffer memory_;
    Index size_ = 0;
};

/// Transposes `rows` x `columns` keys into `columns` x `rows`. The pitches are the distances between rows.
template <class From, class To>
[[gnu::noinline]] void transpose_keys(const From* from, Index from_pitch, To* to, Index to_pitch, Index rows,
                                      Index columns) {
    const auto copy_line = [](const From* source, Index source_step, To* target, Index target_step, Index count) {
#pragma GCC unroll 4
        for (Index i = 0; i < count; ++i)
            store_at(target, i * target_step, static_cast<To>(load_at<From>(source, i * source_step)));
    };
    constexpr Index tile = 64;
    for (Index first = 0; rows <= columns && first < columns; first += tile) {
        for (Index row = 0; row < rows; ++row)
            copy_line(from + row * from_pitch + first, 1, to + first * to_pitch + row, to_pitch,
                      local::min(tile, columns - first));
    }
    for (Index first = 0; rows > columns && first < rows; first += tile) {
        for (Index column = 0; column < columns; ++column)
            copy_line(from + first * from_pitch + column, from_pitch, to + column * to_pitch + first, 1,
                      local::min(tile, rows - first));
    }
}

/// Rows that are sorted together. Place `i` of row `r` is at `i * key_lanes + r`.
template <class Key>
struct RowBlock {
    Interval rows;
    Key* keys;
    Key* indices;
    bool is_lossy; ///< as `encode_keys` says
};

/// Whether the network beats sorting row by row. It needs enough rows to fill the lanes, and gains with their number.
template <class Key>
bool suits_network(const SortRows& rows, Index longest_for_each_lane) {
    constexpr Index lanes = local::min<Index>(key_lanes<Key>, 16);
    // An index must fit in a key.
    constexpr Index longest = sizeof(Key) == 1 ? 256 : SortingNetwork::longest;
    return rows.length <= local::min(longest, lanes * longest_for_each_lane) &&
           rows.count >= local::min(lanes, 2 + rows.length / 32);
}

/// Sorts the rows block by block, and calls `finish(block)` for each.
template <class Key, bool HasIndices, class Finish>
void sort_in_blocks(const SortRows& rows, const KeyCode<Key>& code, const Finish& finish) {
    constexpr Index lanes = key_lanes<Key>;
    const Index length = rows.length;
    const SortingNetwork network(length);
    const Index blocks = divide_up(rows.count, lanes);
    const int threads = threads_for(rows.count * length, 48, blocks);
    const Index tasks = threads == 1 ? 1 : 4 * threads;
    const Index room = round_up((HasIndices ? 2 : 1) * length * lanes, 128);
    const HostBuffer scratch(static_cast<std::size_t>(threads * room) * sizeof(Key));
    const Key* const elements = reinterpret_cast<const Key*>(rows.elements.host_address());
    parallel_for(tasks, threads, [&, length](Index task, int slot) {
        Key* const keys = reinterpret_cast<Key*>(scratch.data()) + slot * room;
        Key* const indices = keys + length * lanes;
        const Interval share = share_of(blocks, task, tasks);
        for (Index block = share.begin; block < share.end; ++block) {
            const Interval span{block * lanes, local::min(block * lanes + lanes, rows.count)};
            if (span.size() < lanes)
                std::memset(keys, 0, static_cast<std::size_t>(length * lanes) * sizeof(Key));
            transpose_keys(elements + span.begin * length, length, keys, lanes, span.size(), length);
            const bool is_lossy = encode_keys(code, keys, keys, {0, length * lanes});
            if constexpr (HasIndices) {
                for (Index i = 0; i < length; ++i)
                    store_at(indices, i * lanes, simd::splat(static_cast<Key>(i)));
                network.sort(keys, indices);
            } else {
                network.sort(keys);
            }
            finish(RowBlock<Key>{span, keys, indices, is_lossy});
        }
    });
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

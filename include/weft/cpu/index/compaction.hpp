#pragma once

// Compaction on the CPU: count each block of the mask, add up the counts, and then write the blocks in any order.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/compress.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/index/indexing.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// A bit for each of the first 64 bytes of a part of a mask, or for all of fewer.
WEFT_INLINE std::uint64_t mask_word(const std::byte* mask, Interval part) {
    if (part.size() >= 64) [[likely]]
        return simd::nonzero_bits(mask + part.begin);
    std::array<std::byte, 64> padded{};
    std::memcpy(padded.data(), mask + part.begin, static_cast<std::size_t>(part.size()));
    return simd::nonzero_bits(padded.data());
}

/// Elements in memory, for `keep_masked`.
template <class T>
struct StoredLanes {
    const std::byte* data;

    [[nodiscard]] WEFT_INLINE T one(Index at) const { return simd::load<T>(data + at * Index{sizeof(T)}); }
    [[nodiscard]] WEFT_INLINE simd::Vector<T> several(Index at) const {
        return simd::load<simd::Vector<T>>(data + at * Index{sizeof(T)});
    }
};

/// The sequence of positions, for `keep_masked`.
struct PositionLanes {
    [[nodiscard]] WEFT_INLINE static Index one(Index at) { return at; }
    [[nodiscard]] WEFT_INLINE static simd::Vector<Index> several(Index at) {
        constexpr std::array<Index, 8> steps{0, 1, 2, 3, 4, 5, 6, 7};
        return simd::load<simd::Vector<Index>>(reinterpret_cast<const std::byte*>(steps.data())) + at;
    }
};

/// Writes, side by side, the `count` lanes that a part of a mask keeps.
template <class Lanes>
[[gnu::noinline]] void keep_masked(std::byte* to, const std::byte* mask, Interval part, Index count, const Lanes from) {
    constexpr Index size = sizeof(from.one(0));
    constexpr Index lanes = simd::register_bytes / size;
    if constexpr (size >= simd::narrowest_compressed_lane) {
        for (const bool is_dense = count * 256 > part.size(); is_dense && part.size() >= 64; part.begin += 64) {
            const std::uint64_t bits = simd::nonzero_bits(mask + part.begin);
#pragma GCC unroll 8
            for (Index lane = 0; lane < 64; lane += lanes)
                to = simd::store_compressed(to, from.several(part.begin + lane), bits >> lane);
        }
    }
    for (; count != 0 && part.size() > 0; part.begin += 64) {
        std::uint64_t bits = mask_word(mask, part);
        if (bits == ~std::uint64_t{0}) {
            for (Index lane = 0; lane < 64; lane += lanes, to += lanes * size)
                simd::store(to, from.several(part.begin + lane));
            continue;
        }
        for (; bits != 0; bits &= bits - 1, to += size)
            simd::store(to, from.one(part.begin + std::countr_zero(bits)));
    }
}

/// Evenly spaced `int64` in memory.
struct IndexColumn {
    Index* first;
    Index step;

    WEFT_INLINE void store(Index at, simd::Vector<Index> lanes) const {
        if (step == 1)
            return simd::store(reinterpret_cast<std::byte*>(first + at), lanes);
#pragma GCC unroll 8
        for (Index lane = 0; lane < Index{simd::lane_count<simd::Vector<Index>>}; ++lane)
            first[(at + lane) * step] = lanes[lane];
    }
};

/// Divides positions by an extent. The quotients may replace them.
/// A position in a mask is far below 2^51, up to which the quotient of doubles is exact.
template <std::size_t... I>
[[gnu::noinline]] void divide_positions(const Index* positions, Index count, Index extent, const IndexColumn quotients,
                                        const IndexColumn remainders, std::index_sequence<I...> /*lanes*/) {
    using Indices = simd::Vector<Index>;
    constexpr Index lanes = sizeof...(I);
    const double inverse = 1 / static_cast<double>(extent);
    const bool are_pairs = quotients.step == 2 && remainders.step == 2;
    Index i = 0;
    // Narrower x86 registers have no conversions between int64 and double.
    for (; simd::register_bytes == 64 && i + lanes <= count; i += lanes) {
        const Indices whole = simd::load<Indices>(reinterpret_cast<const std::byte*>(positions + i));
        const Indices quotient =
            __builtin_convertvector((__builtin_convertvector(whole, simd::Vector<double>) + 0.5) * inverse, Indices);
        const Indices rest = whole - quotient * extent;
        if (are_pairs) {
            const IndexColumn pairs{quotients.first, 1};
            pairs.store(2 * i, __builtin_shufflevector(quotient, rest, (I / 2 + I % 2 * lanes)...));
            pairs.store(2 * i + lanes, __builtin_shufflevector(quotient, rest, ((I + lanes) / 2 + I % 2 * lanes)...));
        } else {
            quotients.store(i, quotient);
            remainders.store(i, rest);
        }
    }
    for (; i < count; ++i) {
        const Index quotient = static_cast<Index>((static_cast<double>(positions[i]) + 0.5) * inverse);
        remainders.first[i * remainders.step] = positions[i] - quotient * extent;
        quotients.first[i * quotients.step] = quotient;
    }
}

/// A template, so that only the files that use it compile it.
template <std::same_as<Cpu> B>
class Compaction {
public:
    explicit Compaction(Source mask)
        : mask_(std::move(mask)), size_(mask_.layout.dense_size()), blocks_(divide_up(size_, block_size)),
          scratch_(static_cast<std::size_t>(blocks_ + 1) * sizeof(Index)),
          starts_(reinterpret_cast<Index*>(scratch_.data())) {
        const std::byte* const bytes = mask_.host_address();
        for_each_block(1, [&](Index block, Interval part) {
            Index count = 0;
            for (; part.size() > 0; part.begin += 64)
                count += local::popcount(mask_word(bytes, part));
            starts_[block + 1] = count;
        });
        starts_[0] = 0;
        for (Index block = 0; block < blocks_; ++block)
            starts_[block + 1] += starts_[block];
    }

    [[nodiscard]] Index count() const { return starts_[blocks_]; }

    template <std::size_t Size>
    void write_elements(const Source& data, const Source& target) const {
        write<Size>(target, StoredLanes<unsigned_t<Size>>{data.host_address()});
    }

    void write_coordinates(const Shape& shape, std::span<const Source> targets) const {
        if (shape.size() == 1)
            return write<sizeof(Index)>(targets[0], PositionLanes{});
        for_each_block(8, [&](Index block, Interval part) {
            const Index count = starts_[block + 1] - starts_[block];
            if (count == 0)
                return;
            std::array<Index, block_size> positions;
            keep_masked(reinterpret_cast<std::byte*>(positions.data()), mask_.host_address(), part, count,
                        PositionLanes{});
            const auto column = [&](std::size_t axis) -> IndexColumn {
                const Index step = targets[axis].layout.strides()[0];
                return {reinterpret_cast<Index*>(targets[axis].host_address()) + starts_[block] * step, step};
            };
            for (std::size_t axis = shape.size() - 1; axis > 0; --axis)
                divide_positions(positions.data(), count, shape[axis],
                                 axis == 1 ? column(0) : IndexColumn{positions.data(), 1}, column(axis),
                                 simd::lane_indices<simd::Vector<Index>>());
        });
    }

private:
    static constexpr Index block_size = 2048;

    template <Index Size, class Lanes>
    void write(const Source& target, const Lanes& from) const {
        for_each_block(1 + Size, [&](Index block, Interval part) {
            keep_masked(target.host_address() + starts_[block] * Size, mask_.host_address(), part,
                        starts_[block + 1] - starts_[block], from);
        });
    }

    /// `bytes` is the work for each element of the mask.
    template <class Visit>
    void for_each_block(Index bytes, const Visit& visit) const {
        const int threads = threads_for(size_, bytes, blocks_);
        const Index tasks = threads == 1 ? 1 : 4 * threads;
        parallel_for(tasks, threads, [&](Index task, int /*slot*/) {
            const Interval share = share_of(blocks_, task, tasks);
            for (Index block = share.begin; block < share.end; ++block)
                visit(block, Interval{block * block_size, local::min((block + 1) * block_size, size_)});
        });
    }

    Source mask_;
    Index size_;
    Index blocks_;
    HostBuffer scratch_;
    Index* starts_; // of each block in the result, and then the end
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

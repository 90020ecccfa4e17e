#pragma once

// What the CPU's gathers and scatters share: the range of some indices, and a selection cut into boxes.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/index/indexing.hpp>

#include <cstddef>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Index `i`. The caller's type may be another of the same size, such as `long long`.
template <class I>
WEFT_INLINE I index_at(const std::byte* indices, Index i) {
    return simd::load<I>(indices + i * Index{sizeof(I)});
}

/// The range of at least one index.
template <class I>
[[gnu::noinline]] IndexRange<I> range_of(const std::byte* indices, Index count) {
    using V = simd::Vector<I>;
    constexpr Index lanes = simd::lane_count<V>;
    IndexRange<I> range{index_at<I>(indices, 0), index_at<I>(indices, 0)};
    Index i = 0;
    if (count >= 4 * lanes) {
        V lowest = simd::splat(range.lowest);
        V highest = lowest;
        for (; i + 2 * lanes <= count; i += 2 * lanes) {
            const V a = simd::load<V>(indices + i * Index{sizeof(I)});
            const V b = simd::load<V>(indices + (i + lanes) * Index{sizeof(I)});
            const V low = a < b ? a : b;
            const V high = a > b ? a : b;
            lowest = low < lowest ? low : lowest;
            highest = high > highest ? high : highest;
        }
        for (Index lane = 0; lane < lanes; ++lane)
            range = {local::min(range.lowest, I{lowest[lane]}), local::max(range.highest, I{highest[lane]})};
    }
    for (; i < count; ++i)
        range = {local::min(range.lowest, index_at<I>(indices, i)), local::max(range.highest, index_at<I>(indices, i))};
    return range;
}

/// Part of a line of a loop, or several whole lines, and where it starts in each operand.
struct IndexBox {
    Index rows = 0;
    Index columns = 0;
    Index base = 0;
    Index index = 0;
    Index value = 0;
};

/// The largest box of at most `most` items that starts at item `first`. The loop has at least two axes.
inline IndexBox index_box(std::span<const IndexAxis> loop, Index first, Index most) {
    IndexBox box{1, 1};
    for (std::size_t depth = 0; depth < loop.size(); ++depth) {
        const IndexAxis& axis = loop[depth];
        const Index position = first < axis.extent ? first : first % axis.extent;
        first = first < axis.extent ? 0 : first / axis.extent;
        box.base += position * axis.base;
        box.index += position * axis.index;
        box.value += position * axis.value;
        if (depth == 0)
            box.columns = local::min(axis.extent - position, most);
        else if (depth == 1 && box.columns == loop[0].extent)
            box.rows = local::min(axis.extent - position, most / box.columns);
    }
    return box;
}

template <class I>
IndexRange<I> find_range(const Source& indices) {
    const Index count = indices.layout.dense_size();
    const int threads = threads_for(count, sizeof(I), count);
    if (threads == 1)
        return range_of<I>(indices.host_address(), count);
    List<IndexRange<I>> parts;
    for (int part = 0; part < threads; ++part)
        parts.push_back({});
    parallel_for(threads, threads, [&](Index part, int /*slot*/) {
        const Interval share = share_of(count, part, threads);
        parts[static_cast<std::size_t>(part)] =
            range_of<I>(indices.host_address() + share.begin * Index{sizeof(I)}, share.size());
    });
    return range_of<I>(reinterpret_cast<const std::byte*>(parts.begin()), 2 * Index{threads});
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Scatters on the CPU. Each element of the target gets its terms from one thread, in row-major order.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/index/indices.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/index/indexing.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Integers are added as unsigned, which wraps.
template <class Sum, class Value, class I>
struct ScatterRunner {
    using Total = std::conditional_t<Float<Sum>, Sum, unsigned_t<sizeof(Sum)>>;
    static constexpr Index sum_size = sizeof(Sum);
    static constexpr Index value_size = sizeof(Value);

    std::byte* target;
    const std::byte* indices;
    const std::byte* values;
    Index extent;
    Index stride;
    IndexMode mode;

    WEFT_INLINE static void add(std::byte* to, const std::byte* from) {
        const Total term = static_cast<Total>(static_cast<Sum>(simd::load<Value>(from)));
        simd::store(to, static_cast<Total>(simd::load<Total>(to) + term));
    }

    [[nodiscard]] ScatterRunner moved(const IndexAxis& axis, Index steps) const {
        ScatterRunner result = *this;
        result.target += steps * axis.base * sum_size;
        result.indices += steps * axis.index * Index{sizeof(I)};
        result.values += steps * axis.value * value_size;
        return result;
    }

    /// Runs a loop whose innermost axis comes first.
    void run(std::span<const IndexAxis> loop) const {
        const bool has_slices = loop[0].index == 0;
        if (loop.size() > (has_slices ? 2 : 1)) {
            for (Index i = 0; i < loop.back().extent; ++i)
                moved(loop.back(), i).run(loop.first(loop.size() - 1));
        } else if (has_slices) {
            add_slices(*this, loop.size() == 2 ? loop[1] : IndexAxis{}, loop[0]);
        } else {
            add_elements(*this, loop[0]);
        }
    }

private:
    /// Calls `add_item(to, from)` for each index of a line that names a position.
    template <class AddItem>
    WEFT_INLINE void for_each_item(const IndexAxis line, Index step, const AddItem& add_item) const {
#pragma GCC unroll 2
        for (Index i = 0; i < line.extent; ++i) {
            const I index = index_at<I>(indices, i * line.index);
            Index position = static_cast<Index>(index);
            if (static_cast<std::uint64_t>(position) >= static_cast<std::uint64_t>(extent)) [[unlikely]] {
                position = resolve_index(index, extent, mode);
                if (position < 0)
                    continue;
            }
            add_item(target + (i * line.base + position * step) * sum_size, values + i * line.value * value_size);
        }
    }

    // These functions take their arguments by value, so the compiler knows that no store aliases them.

    [[gnu::noinline]] static void add_elements(const ScatterRunner run, const IndexAxis line) {
        const auto add_one = [](std::byte* to, const std::byte* from) { add(to, from); };
        if (line.base == 0 && line.index == 1 && line.value == 1 && run.stride == 1)
            run.for_each_item({line.extent, 0, 1, 1}, 1, add_one);
        else
            run.for_each_item(line, run.stride, add_one);
    }

    [[gnu::noinline]] static void add_slices(const ScatterRunner run, const IndexAxis line, const IndexAxis slice) {
        const bool is_dense = slice.base == 1 && slice.value == 1;
        if (is_dense && slice.extent == 3 && line.base == 0) {
            return run.for_each_item({line.extent, 0, line.index, line.value}, run.stride,
                                     [](std::byte* to, const std::byte* from) {
                                         add(to, from);
                                         add(to + sum_size, from + value_size);
                                         add(to + 2 * sum_size, from + 2 * value_size);
                                     });
        }
        run.for_each_item(line, run.stride, [=](std::byte* to, const std::byte* from) {
            Index i = 0;
            if constexpr (!std::same_as<Value, bool>) {
                using Totals = simd::Vector<Total>;
                constexpr Index lanes = simd::lane_count<Totals>;
                using Terms = simd::Vector<Value, lanes * value_size>;
                for (; is_dense && i + lanes <= slice.extent; i += lanes) {
                    const Totals terms = __builtin_convertvector(simd::load<Terms>(from + i * value_size), Totals);
                    simd::store(to + i * sum_size, simd::load<Totals>(to + i * sum_size) + terms);
                }
            }
            for (; i < slice.extent; ++i) {
                add(to + i * slice.base * sum_size, from + i * slice.value * value_size);
                __asm__(""); // keeps the auto-vectoriser from multiplying a loop that it cannot speed up
            }
        });
    }
};

/// The most bins that are counted in several tables, so that equal neighbours do not wait for each other's stores.
inline constexpr Index few_bins = 1024;

/// Adds to `counts` how often each of fewer than 2^32 indices occurs.
template <class I>
[[gnu::noinline]] void count_in_tables(Index* counts, Index bins, const std::byte* indices, Index size) {
    constexpr std::size_t tables = sizeof(I) == 1 ? 8 : 4;
    // The padding keeps one bin of different tables from looking like one address to the store buffer.
    std::array<std::array<std::uint32_t, (sizeof(I) == 1 ? 256 : few_bins) + 16>, tables> partial{};
    Index i = 0;
    for (; i + Index{tables} <= size; i += Index{tables}) {
#pragma GCC unroll 8
        for (std::size_t table = 0; table < tables; ++table)
            ++partial[table][index_at<unsigned_t<sizeof(I)>>(indices, i + static_cast<Index>(table))];
    }
    for (; i < size; ++i)
        ++partial[0][index_at<unsigned_t<sizeof(I)>>(indices, i)];
    for (std::size_t table = 0; table < tables; ++table) {
        for (Index bin = 0; bin < bins; ++bin)
            counts[bin] += partial[table][static_cast<std::size_t>(bin)];
    }
}

template <class I>
void count_indices(Index* counts, Index bins, const std::byte* indices, Interval share) {
    constexpr Index most = Index{1} << 31U;
    for (; bins <= few_bins && share.size() >= 8 * few_bins; share.begin += local::min(share.size(), most))
        count_in_tables<I>(counts, bins, indices + share.begin * Index{sizeof(I)}, local::min(share.size(), most));
    for (Index i = share.begin; i < share.end; ++i)
        ++counts[index_at<unsigned_t<sizeof(I)>>(indices, i)];
}

template <class Total, class Value, class I>
void scatter(const AxisIndexing& indexing, const Source& target, const Source& indices, const Source& values) {
    const List<IndexAxis> loop = index_loop(indexing, target.layout, values.layout);
    const ScatterRunner<Total, Value, I> whole{target.host_address(),
                                               indices.host_address(),
                                               values.host_address(),
                                               indexing.extent(),
                                               target.layout.strides()[indexing.axis],
                                               indexing.mode};
    // Threads divide an axis of the target that the indices do not select along, into whole cache lines or more.
    std::size_t divided = 0;
    Index pieces = 1;
    for (std::size_t depth = 0; depth < loop.size(); ++depth) {
        const Index reach = local::abs(loop[depth].base) * Index{sizeof(Total)};
        const Index possible = reach == 0 ? 1 : loop[depth].extent / divide_up(512, reach);
        divided = possible >= pieces ? depth : divided;
        pieces = local::max(possible, pieces);
    }
    const int threads = threads_for(element_count(indexing.shape), 3 * sizeof(Total), pieces);
    parallel_for(threads, threads, [&](Index task, int /*slot*/) {
        std::array<IndexAxis, max_rank> part;
        std::copy(loop.begin(), loop.end(), part.begin());
        IndexAxis& axis = part[divided];
        const Interval share = share_of(axis.extent, task, threads);
        axis.extent = share.size();
        whole.moved(axis, share.begin).run({part.data(), loop.size()});
    });
}

template <class I>
void count_all(const Source& target, const Source& indices) {
    const Index size = indices.layout.dense_size();
    const Index bins = local::min(target.layout.dense_size(), sizeof(I) == 1 ? 256 : target.layout.dense_size());
    Index* const counts = reinterpret_cast<Index*>(target.host_address());
    const int threads = threads_for(size, 16, size / (4 * bins));
    if (threads == 1)
        return count_indices<I>(counts, bins, indices.host_address(), {0, size});
    const Index pitch = round_up(bins, 16);
    const HostBuffer scratch(static_cast<std::size_t>(threads * pitch) * sizeof(Index));
    Index* const partial = reinterpret_cast<Index*>(scratch.data());
    parallel_for(threads, threads, [&](Index task, int /*slot*/) {
        std::fill_n(partial + task * pitch, bins, 0);
        count_indices<I>(partial + task * pitch, bins, indices.host_address(), share_of(size, task, threads));
    });
    for (Index task = 0; task < threads; ++task) {
        for (Index bin = 0; bin < bins; ++bin)
            counts[bin] += partial[task * pitch + bin];
    }
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// The CPU's Indexer hook (expr/backend.hpp): gathers, scatters, counting and compaction.

#include <weft/core/config.hpp>
#include <weft/cpu/index/compaction.hpp>
#include <weft/cpu/index/gather.hpp>
#include <weft/cpu/index/indices.hpp>
#include <weft/cpu/index/scatter.hpp>
#include <weft/expr/backend.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <>
struct Indexer<Cpu> {
    using Compaction = cpu::Compaction<Cpu>;
    template <class T>
    using Sum = std::conditional_t<ShortFloat<T>, float, std::conditional_t<std::same_as<T, bool>, Index, T>>;
    template <class T>
    using LongSum = std::conditional_t<Float<T>, double, Sum<T>>;

    template <class I>
    static IndexRange<I> range(const Source& indices) {
        return cpu::find_range<I>(indices);
    }

    template <std::size_t Size, class I>
    static void gather(const AxisIndexing& indexing, IndexRange<I> range, const Source& data, const Source& indices,
                       ElementBytes fill, const Source& target) {
        cpu::GatherRunner<Size, I>(indexing, range, data, indices, fill, target).run();
    }

    template <class Total, class Value, class I>
    static void add(const AxisIndexing& indexing, const Source& target, const Source& indices, const Source& values) {
        cpu::scatter<Total, Value, I>(indexing, target, indices, values);
    }

    template <class I>
    static void count(const Source& target, const Source& indices) {
        cpu::count_all<I>(target, indices);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

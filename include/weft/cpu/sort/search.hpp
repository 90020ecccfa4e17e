#pragma once

// Binary searches, several in step, so that their loads overlap and none branches on a key.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/sort/keys.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class Key>
void search_span(const Source& row, const Needles& needles, Interval span, Index* places) {
    using V = simd::Vector<Key>;
    constexpr Index batch = 64;
    const KeyCode<Key> code(row.type);
    const Key* const sorted = reinterpret_cast<const Key*>(row.host_address());
    const Index length = row.layout.dense_size();
    const Key only = static_cast<Key>(needles.only_element);
    const Key* const elements =
        needles.elements == nullptr ? &only : reinterpret_cast<const Key*>(needles.elements->host_address());
    const std::byte* const after_ties = needles.after_ties == nullptr ? nullptr : needles.after_ties->host_address();
    std::array<Key, batch> bound_memory{};
    std::array<Key, batch> probe_memory{};
    Key* const bounds = bound_memory.data();
    Key* const probes = probe_memory.data();
    for (Index first = span.begin; first < span.end; first += batch) {
        const Index count = local::min(batch, span.end - first);
        Index* const starts = places + first;
        // Elements come before a needle if their keys are below its bound.
        encode_keys(code, elements + first, bounds, {0, count});
        std::uint64_t after_all = 0;
        for (Index i = 0; i < count; ++i) {
            const bool after = after_ties == nullptr ? needles.all_after_ties : after_ties[first + i] != std::byte{0};
            after_all |= static_cast<std::uint64_t>(after && bounds[i] == code.ones) << i;
            bounds[i] = static_cast<Key>(bounds[i] + after);
            starts[i] = 0;
        }
        // Each place is one of the `choices` from its start on.
        for (Index choices = length + 1; choices > 1; choices -= choices / 2) {
            const Index step = choices / 2;
            for (Index i = 0; i < count; ++i)
                probes[i] = load_at<Key>(sorted, starts[i] + step - 1);
            for (Index i = 0; i < count; i += key_lanes<Key>)
                store_at(probes, i, code.key(load_at<V>(probes, i)));
            for (Index i = 0; i < count; ++i)
                starts[i] += step & -Index{probes[i] < bounds[i]};
        }
        for (; after_all != 0; after_all &= after_all - 1)
            starts[std::countr_zero(after_all)] = length;
    }
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

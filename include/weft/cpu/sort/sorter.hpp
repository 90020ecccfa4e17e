#pragma once

// The CPU's Sorter hook (expr/backend.hpp). It chooses a method by the number and the length of the rows, and shares
// the work among threads.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/sort/keys.hpp>
#include <weft/cpu/sort/network.hpp>
#include <weft/cpu/sort/radix.hpp>
#include <weft/cpu/sort/search.hpp>
#include <weft/cpu/sort/select.hpp>
#include <weft/expr/sort/sorting.hpp>

#include <algorithm>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class T>
T* array_of(const Source& source) {
    return reinterpret_cast<T*>(source.host_address());
}

/// Calls `body(row, team, keys, indices)` for each row, with scratch for so many keys and indices. Threads take whole
/// rows, unless more of them can be used within one.
template <class Key, class Body>
void for_each_long_row(const SortRows& rows, Index keys, Index indices, const Body& body) {
    const int apart = threads_for(rows.count * rows.length, 48, rows.count);
    const int together = RowTeam::size_for(rows.length);
    const int teams = together > apart ? 1 : apart;
    const int team_size = together > apart ? together : 1;
    ScratchPlan plan;
    const Index parts_at = plan.reserve(team_size * Index{sizeof(RowPart)});
    const Index keys_at = plan.reserve(keys * Index{sizeof(Key)});
    const Index indices_at = plan.reserve(indices * Index{sizeof(Index)});
    const HostBuffer scratch(static_cast<std::size_t>(teams * plan.size()));
    const Index tasks = teams == 1 ? 1 : 4 * teams;
    parallel_for(tasks, teams, [&](Index task, int slot) {
        std::byte* const own = scratch.data() + slot * plan.size();
        const RowTeam team(reinterpret_cast<RowPart*>(own + parts_at), team_size);
        const Interval share = share_of(rows.count, task, tasks);
        for (Index row = share.begin; row < share.end; ++row)
            body(row, team, reinterpret_cast<Key*>(own + keys_at), reinterpret_cast<Index*>(own + indices_at));
    });
}

/// Writes the indices of the first `keep` elements of a row. Both scratch arrays hold `2 * room`.
template <class Key>
void rank_by_selection(const KeyCode<Key>& code, const Key* elements, Index length, Index keep, Index* first,
                       const SortItems<Key>& scratch, Index room, const RowTeam& threads) {
    const Index each = collecting_room<Key>(keep);
    const RowTeam team =
        RowTeam(threads.begin(), static_cast<int>(local::min<Index>(threads.size(), room / each))).share(length);
    team.run([&](RowPart& part) {
        const SortItems<Key> own = scratch.from((&part - team.begin()) * each);
        part.found = collect_least(code, elements, keep, own, own.keys + room, part);
    });
    Index count = 0;
    for (const RowPart& part : team) {
        scratch.from((&part - team.begin()) * each).copy_to(scratch.from(count), part.found);
        count += part.found;
    }
    std::copy_n(radix_sort(scratch, scratch.from(room), count, threads).indices, keep, first);
}

/// The same by sorting the row. The scratch holds twice as many keys as the row, and indices unless all are kept.
template <class Key>
void rank_by_sorting(const KeyCode<Key>& code, const Key* elements, Index length, Index keep, Index* first,
                     const SortItems<Key>& scratch, const RowTeam& threads) {
    const SortItems<Key> spare{scratch.keys + length, keep == length ? first : scratch.indices + length};
    threads.share(length).run([&](const RowPart& part) {
        encode_keys(code, elements, scratch.keys, part.span);
        for (Index i = part.span.begin, end = part.span.end; i < end; ++i)
            scratch.indices[i] = i;
    });
    const Index* const order = radix_sort(scratch, spare, length, threads).indices;
    if (order != first)
        std::copy_n(order, keep, first);
}

template <class Key>
struct MiddleKeys {
    Key lower = KeyCode<Key>::ones;
    Key upper = KeyCode<Key>::ones;
};

/// `keys` is scratch for twice the row.
template <class Key>
MiddleKeys<Key> select_middles(const KeyCode<Key>& code, const Key* elements, Index length, bool skips_nan, Key* keys,
                               const RowTeam& threads) {
    const bool may_have_nan = threads.share(length).encode(code, elements, keys);
    const Index numbers = length - (may_have_nan ? std::count(keys, keys + length, code.ones) : 0);
    if (numbers == 0 || (numbers < length && !skips_nan))
        return {};
    const KeyRanks<Key> lower = select_key(keys, keys + length, length, (numbers - 1) / 2, threads);
    if (numbers / 2 < lower.ranks.end)
        return {lower.key, lower.key};
    const Key next = static_cast<Key>(lower.key + 1);
    return {lower.key, static_cast<Key>(next + threads.share(length).range(keys, next).low)};
}

} // namespace cpu

template <>
struct Sorter<Cpu> {
    template <class Key>
    static void sort(const SortRows& rows, const Source& values) {
        const KeyCode<Key> code(rows.elements.type);
        const Index length = rows.length;
        const Key* const in = cpu::array_of<Key>(rows.elements);
        Key* const out = cpu::array_of<Key>(values);
        if (cpu::suits_network<Key>(rows, 128)) {
            cpu::sort_in_blocks<Key, false>(rows, code, [&](const cpu::RowBlock<Key>& block) {
                constexpr Index lanes = cpu::key_lanes<Key>;
                cpu::decode_keys(code, block.keys, block.keys, {0, length * lanes});
                cpu::transpose_keys(block.keys, lanes, out + block.rows.begin * length, length, length,
                                    block.rows.size());
                for (Index row = block.rows.begin; block.is_lossy && row < block.rows.end; ++row)
                    cpu::restore_bits(code, in + row * length, out + row * length, length);
            });
            return;
        }
        cpu::for_each_long_row<Key>(rows, length, 0, [&](Index row, const cpu::RowTeam& team, Key* keys, Index*) {
            Key* const sorted = out + row * length;
            const bool is_lossy = team.share(length).encode(code, in + row * length, keys);
            const Key* const order = cpu::radix_sort<Key>({keys, nullptr}, {sorted, nullptr}, length, team).keys;
            team.share(length).run([&](const cpu::RowPart& part) { cpu::decode_keys(code, order, sorted, part.span); });
            if (is_lossy)
                cpu::restore_bits(code, in + row * length, sorted, length);
        });
    }

    template <class Key>
    static void rank(const SortRows& rows, Index keep, bool descending, const Source& indices, const Source* values) {
        const KeyCode<Key> code(rows.elements.type, descending);
        const Index length = rows.length;
        const Key* const in = cpu::array_of<Key>(rows.elements);
        Index* const first = cpu::array_of<Index>(indices);
        Key* const out = values == nullptr ? nullptr : cpu::array_of<Key>(*values);
        const auto fetch_values = [in, first, out, keep, length](Interval span) {
            for (Index row = span.begin; out != nullptr && row < span.end; ++row) {
                for (Index i = row * keep; i < (row + 1) * keep; ++i)
                    cpu::store_at(out, i, cpu::load_at<Key>(in, row * length + first[i]));
            }
        };
        if (cpu::suits_network<Key>(rows, keep * 16 < length ? 16 : 64)) {
            cpu::sort_in_blocks<Key, true>(rows, code, [&](const cpu::RowBlock<Key>& block) {
                cpu::transpose_keys(block.indices, cpu::key_lanes<Key>, first + block.rows.begin * keep, keep, keep,
                                    block.rows.size());
                fetch_values(block.rows);
            });
            return;
        }
        const Index each = cpu::collecting_room<Key>(keep);
        const bool selects = 4 * each <= length;
        const Index room =
            selects ? each * local::min<Index>(cpu::RowTeam::size_for(length), length / (2 * each)) : length;
        const auto rank_row = [&](Index row, const cpu::RowTeam& team, Key* keys, Index* order) {
            const Key* const elements = in + row * length;
            if (selects)
                cpu::rank_by_selection(code, elements, length, keep, first + row * keep, {keys, order}, room, team);
            else
                cpu::rank_by_sorting(code, elements, length, keep, first + row * keep, {keys, order}, team);
            fetch_values({row, row + 1});
        };
        cpu::for_each_long_row<Key>(rows, 2 * room, keep == length ? room : 2 * room, rank_row);
    }

    template <class Key>
    static void middles(const SortRows& rows, bool skips_nan, const Source& pairs) {
        const KeyCode<Key> code(rows.elements.type);
        const Index length = rows.length;
        Key* const lower = cpu::array_of<Key>(pairs);
        Key* const upper = lower + rows.count;
        const auto write = [&](Index row, const cpu::MiddleKeys<Key>& keys) {
            cpu::store_at(lower, row, code.bits(keys.lower));
            cpu::store_at(upper, row, code.bits(keys.upper));
        };
        if (length > 0 && cpu::suits_network<Key>(rows, 32)) {
            cpu::sort_in_blocks<Key, false>(rows, code, [&](const cpu::RowBlock<Key>& block) {
                constexpr Index lanes = cpu::key_lanes<Key>;
                const Interval used{0, block.rows.size()};
                cpu::decode_keys(code, block.keys + (length - 1) / 2 * lanes, lower + block.rows.begin, used);
                cpu::decode_keys(code, block.keys + length / 2 * lanes, upper + block.rows.begin, used);
                for (Index lane = 0; block.is_lossy && lane < used.end; ++lane) {
                    const Key* const keys = block.keys + lane;
                    Index numbers = length;
                    while (numbers > 0 && keys[(numbers - 1) * lanes] == code.ones)
                        numbers = skips_nan ? numbers - 1 : 0;
                    if (numbers == 0)
                        write(block.rows.begin + lane, {});
                    else
                        write(block.rows.begin + lane, {keys[(numbers - 1) / 2 * lanes], keys[numbers / 2 * lanes]});
                }
            });
            return;
        }
        const Key* const in = cpu::array_of<Key>(rows.elements);
        cpu::for_each_long_row<Key>(rows, 2 * length, 0, [&](Index row, const cpu::RowTeam& team, Key* keys, Index*) {
            write(row, cpu::select_middles(code, in + row * length, length, skips_nan, keys, team));
        });
    }

    template <class Key>
    static void search(const Source& row, const Needles& needles, const Source& places) {
        const Index count = places.layout.dense_size();
        const int threads = threads_for(count, 256, count);
        parallel_for(threads, threads, [&](Index task, int /*slot*/) {
            cpu::search_span<Key>(row, needles, share_of(count, task, threads), cpu::array_of<Index>(places));
        });
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

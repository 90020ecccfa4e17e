#pragma once

// A stable radix sort of one row. It orders only as many leading bits as tell most keys apart, from the lowest digit of
// those up, and then sorts each run of keys that still tie in the same way.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/sort/keys.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Keys, and the indices that move with them unless they are null.
template <class Key>
struct SortItems {
    Key* keys;
    Index* indices;

    [[nodiscard]] SortItems from(Index position) const {
        return {keys + position, indices == nullptr ? nullptr : indices + position};
    }

    void copy_to(const SortItems& other, Index count) const {
        std::memmove(other.keys, keys, static_cast<std::size_t>(count) * sizeof(Key));
        if (indices != nullptr)
            std::memmove(other.indices, indices, static_cast<std::size_t>(count) * sizeof(Index));
    }
};

inline constexpr Index longest_insertion = 40;

template <class Key>
void insertion_sort(const SortItems<Key> items, Index count) {
    for (Index next = 1; next < count; ++next) {
        const Key key = items.keys[next];
        const Index index = items.indices == nullptr ? 0 : items.indices[next];
        Index place = next;
        for (; place > 0 && items.keys[place - 1] > key; --place) {
            items.keys[place] = items.keys[place - 1];
            if (items.indices != nullptr)
                items.indices[place] = items.indices[place - 1];
        }
        items.keys[place] = key;
        if (items.indices != nullptr)
            items.indices[place] = index;
    }
}

/// Moves a part's items to the places that its counts give for their digits.
template <class Key>
void scatter_digits(const SortItems<Key> from, const SortItems<Key> to, const Digit<Key> digit, RowPart& part) {
    if (from.indices == nullptr) {
        for_each_key(from.keys, part.span,
                     [&](Index /*position*/, Key key) { to.keys[part.counts[digit(key)]++] = key; });
        return;
    }
    for_each_key(from.keys, part.span, [&](Index position, Key key) {
        const Index index = from.indices[position];
        const Index place = part.counts[digit(key)]++;
        to.keys[place] = key;
        to.indices[place] = index;
    });
}

template <class Key>
void radix_pass(const SortItems<Key>& from, const SortItems<Key>& to, const Digit<Key>& digit, const RowTeam team) {
    team.run([&](RowPart& part) { part.count_digits(from.keys, digit); });
    Index place = 0;
    for (std::size_t value = 0, values = digit.values(); value < values; ++value) {
        for (RowPart& part : team)
            place += std::exchange(part.counts[value], place);
    }
    team.run([&](RowPart& part) { scatter_digits(from, to, digit, part); });
}

template <class Key>
SortItems<Key> radix_sort(SortItems<Key> items, SortItems<Key> spare, Index count, const RowTeam& threads);

/// Finishes a row that is in the order of `(key - low) >> shift`.
template <class Key>
void sort_ties(const SortItems<Key>& items, const SortItems<Key>& spare, Key low, int shift, const RowTeam& team) {
    const auto lead = [low, shift](Key key) { return static_cast<Key>(key - low) >> shift; };
    const Key* const keys = items.keys;
    const Key* const last = keys + (team.end() - 1)->span.end;
    // No run may be split between threads.
    for (RowPart* part = team.begin() + 1; part < team.end(); ++part) {
        const Key before = keys[part->span.begin - 1];
        const auto ties = [&](Key key) { return lead(key) == lead(before); };
        part->span.begin = (part - 1)->span.end = std::partition_point(keys + part->span.begin, last, ties) - keys;
    }
    team.run([&](RowPart& part) {
        const Interval span = part.span;
        for (Index end = span.begin + 1; end < span.end; ++end) {
            if (lead(keys[end]) != lead(keys[end - 1]))
                continue;
            const Index begin = end - 1;
            while (end < span.end && lead(keys[end]) == lead(keys[begin]))
                ++end;
            const SortItems<Key> run = radix_sort(items.from(begin), spare.from(begin), end - begin, {&part, 1});
            if (run.keys != keys + begin)
                run.copy_to(items.from(begin), end - begin);
        }
    });
}

/// Returns whichever of `items` and `spare` holds the result.
template <class Key>
SortItems<Key> radix_sort(SortItems<Key> items, SortItems<Key> spare, Index count, const RowTeam& threads) {
    if (count <= longest_insertion) {
        insertion_sort(items, count);
        return items;
    }
    if (std::is_sorted(items.keys, items.keys + count))
        return items;
    const RowTeam team = threads.share(count);
    const KeyRange range = team.range(items.keys);
    const int count_bits = static_cast<int>(local::bit_width(static_cast<std::uint64_t>(count)));
    const int top = static_cast<int>(local::bit_width(range.high - range.low));
    const int bottom = std::countr_zero(range.set_bits);
    // Beyond 9 bits, the places that a pass writes to no longer fit in the first-level cache.
    const int widest = local::clamp(count_bits - 2, 6, 9);
    // The sign and the exponent of floats tell few of them apart, hence the margin.
    const int passes = (local::min(top - bottom, count_bits + 12) + widest - 1) / widest;
    const int width = local::min(widest, (top - bottom + passes - 1) / passes);
    const int first = local::max(bottom, top - passes * width);
    const Key low = static_cast<Key>(range.low);
    for (int shift = first; shift < top; shift += width) {
        radix_pass(items, spare, Digit<Key>{low, shift, width}, team);
        std::swap(items, spare);
    }
    if (first > bottom)
        sort_ties(items, spare, low, first, team);
    return items;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

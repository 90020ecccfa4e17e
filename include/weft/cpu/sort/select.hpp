#pragma once

// Selection by digits, which takes linear time whatever the order of the keys.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/sort/keys.hpp>
#include <weft/cpu/sort/radix.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// A key, and the ranks that it and its equals take.
template <class Key>
struct KeyRanks {
    Key key;
    Interval ranks;
};

/// Finds the key of a rank. Each round keeps the keys that share its leading digit, in `spare`.
template <class Key>
KeyRanks<Key> select_key(const Key* keys, Key* spare, Index count, Index rank, const RowTeam& threads) {
    const RowTeam team = threads.share(count);
    for (Interval ranks{0, count};; keys = spare) {
        const KeyRange range = team.range(keys);
        if (range.low == range.high)
            return {static_cast<Key>(range.low), ranks};
        const int top = static_cast<int>(local::bit_width(range.high - range.low));
        const int count_bits = static_cast<int>(local::bit_width(static_cast<std::uint64_t>(ranks.size())));
        const int width = local::min(top, local::clamp(count_bits - 1, 4, widest_digit));
        const Digit<Key> digit{static_cast<Key>(range.low), top - width, width};
        team.run([&](RowPart& part) { part.count_digits(keys, digit); });
        std::size_t value = 0;
        for (ranks.end = ranks.begin;; ++value) {
            for (const RowPart& part : team)
                ranks.end += part.counts[value];
            if (rank < ranks.end)
                break;
            ranks.begin = ranks.end;
        }
        if (digit.shift == 0)
            return {static_cast<Key>(range.low + value), ranks};
        team.run([keys, spare, digit, value](RowPart& part) {
            Index kept = part.span.begin;
            for_each_key(keys, part.span, [&kept, digit, spare, value](Index /*position*/, Key key) {
                spare[kept] = key;
                kept += digit(key) == value;
            });
            part.span.end = kept;
        });
    }
}

/// Keeps the `keep` least items, in their order, and returns the greatest of their keys. The earlier of equals stay.
template <class Key>
Key keep_least(const SortItems<Key> items, Key* spare, Index count, Index keep, const RowTeam& team) {
    const KeyRanks<Key> last = select_key(items.keys, spare, count, keep - 1, team);
    Index equals = keep - last.ranks.begin;
    for (Index i = 0, kept = 0; kept < keep; ++i) {
        const Key key = items.keys[i];
        items.keys[kept] = key;
        items.indices[kept] = items.indices[i];
        equals -= key == last.key;
        kept += (key < last.key) | ((key == last.key) & (equals >= 0));
    }
    return last.key;
}

/// The items that `collect_least` needs room for.
template <class Key>
constexpr Index collecting_room(Index keep) {
    return 2 * keep + 32 + key_lanes<Key>;
}

/// Collects a few items of a part, in their order, among which are its `keep` least, and returns their number.
/// Elements that cannot beat those found so far are passed over a vector at a time.
template <class Key>
Index collect_least(const KeyCode<Key> code, const Key* elements, Index keep, const SortItems<Key> items, Key* spare,
                    RowPart& part) {
    using V = simd::Vector<Key>;
    const Interval span = part.span;
    const Index full = collecting_room<Key>(keep) - key_lanes<Key>;
    // Where the elements get better and better, each would beat all before it. The last few give a limit for those.
    Key limit = max_v<Key>;
    if (span.size() > 16 * full) {
        encode_keys(code, elements + span.end - full, items.keys, {0, full});
        limit = select_key(items.keys, spare, full, keep - 1, {&part, 1}).key;
        limit = limit == max_v<Key> ? limit : static_cast<Key>(limit + 1);
    }
    Index count = local::min(full, span.size());
    encode_keys(code, elements + span.begin, items.keys, {0, count});
    for (Index i = 0; i < count; ++i)
        items.indices[i] = span.begin + i;
    Key bound = 0;
    const auto offer = [&](Key key, Index index) {
        items.keys[count] = key;
        items.indices[count] = index;
        count += key < bound;
    };
    for (Index i = span.begin + count; i < span.end; i += key_lanes<Key>) {
        if (count >= full) {
            bound = local::min(limit, keep_least(items, spare, count, keep, {&part, 1}));
            count = keep;
        }
        if (i + key_lanes<Key> > span.end) {
            for (Index rest = i; rest < span.end; ++rest)
                offer(code.key(load_at<Key>(elements, rest)), rest);
        } else if (const V keys = code.key(load_at<V>(elements, i)); any_lane(keys < bound)) {
            for (Index lane = 0; lane < key_lanes<Key>; ++lane)
                offer(keys[lane], i + lane);
        }
    }
    if (count <= keep)
        return count;
    keep_least(items, spare, count, keep, {&part, 1});
    return keep;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

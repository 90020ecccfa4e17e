#pragma once

// Loops over one row's keys, and the threads that share them.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/sort/sorting.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class Key>
inline constexpr Index key_lanes = simd::register_bytes / sizeof(Key);

/// Element `position` of an array of keys, or a vector from there on. It may alias elements of any type.
template <class V, class Key>
WEFT_INLINE V load_at(const Key* array, Index position) {
    return simd::load<V>(reinterpret_cast<const std::byte*>(array + position));
}

template <class V, class Key>
WEFT_INLINE void store_at(Key* array, Index position, V value) {
    simd::store(reinterpret_cast<std::byte*>(array + position), value);
}

template <class V>
WEFT_INLINE bool any_lane(V v) {
    if constexpr (sizeof(V) == 16) {
        const simd::Vector<std::uint64_t, 16> words = simd::bits_as<std::uint64_t>(v);
        return (words[0] | words[1]) != 0;
    } else {
        using Half = std::make_index_sequence<simd::lane_count<V> / 2>;
        return any_lane(simd::half_of<0>(v, Half()) | simd::half_of<1>(v, Half()));
    }
}

/// Writes the keys of elements, perhaps in their place. Returns false if each key gives its element's bits back.
template <class Key>
bool encode_keys(const KeyCode<Key> code, const Key* elements, Key* keys, Interval span) {
    using V = simd::Vector<Key>;
    V lost{};
    Index i = span.begin;
    for (; i + key_lanes<Key> <= span.end; i += key_lanes<Key>) {
        const V bits = load_at<V>(elements, i);
        const V key = code.key(bits);
        lost |= (code.bits(key) ^ bits) | (static_cast<V>(bits & Key{code.ones / 2}) > code.infinity ? key : V{});
        store_at(keys, i, key);
    }
    bool is_lossy = any_lane(lost);
    for (; i < span.end; ++i) {
        const Key bits = load_at<Key>(elements, i);
        keys[i] = code.key(bits);
        is_lossy |= code.bits(keys[i]) != bits || (bits & (code.ones / 2)) > code.infinity;
    }
    return is_lossy;
}

template <class Key>
void decode_keys(const KeyCode<Key> code, const Key* keys, Key* elements, Interval span) {
    Index i = span.begin;
    for (; i + key_lanes<Key> <= span.end; i += key_lanes<Key>)
        store_at(elements, i, code.bits(load_at<simd::Vector<Key>>(keys, i)));
    for (; i < span.end; ++i)
        store_at(elements, i, code.bits(keys[i]));
}

/// Gives the zeros and NaNs of a sorted row of floats their own bits back, in their first order.
template <class Key>
void restore_bits(const KeyCode<Key> code, const Key* elements, Key* sorted, Index length) {
    const auto first_with = [&](Key key) {
        return std::partition_point(sorted, sorted + length,
                                    [&](const Key& element) { return code.key(load_at<Key>(&element, 0)) < key; });
    };
    Key* zeros = first_with(code.sign);
    Key* nans = first_with(code.ones);
    for (Index i = 0; i < length; ++i) {
        const Key bits = load_at<Key>(elements, i);
        const Key magnitude = bits & (code.ones / 2);
        if (magnitude == 0)
            store_at(zeros++, 0, bits);
        else if (magnitude > code.infinity)
            store_at(nans++, 0, bits);
    }
}

struct KeyRange {
    std::uint64_t low = ~std::uint64_t{0};
    std::uint64_t high = 0;
    std::uint64_t set_bits = 0; ///< the keys, or-ed together

    WEFT_INLINE void include(const KeyRange& other) {
        low = other.low < low ? other.low : low;
        high = other.high > high ? other.high : high;
        set_bits |= other.set_bits;
    }
};

/// The range of `key - origin`, which wraps.
template <class Key>
KeyRange key_range(const Key* keys, Interval span, Key origin = 0) {
    using V = simd::Vector<Key>;
    KeyRange range;
    Index i = span.begin;
    if (span.size() >= 2 * key_lanes<Key>) {
        V low = ~V{};
        V high{};
        V set_bits{};
        for (; i + key_lanes<Key> <= span.end; i += key_lanes<Key>) {
            const V key = load_at<V>(keys, i) - origin;
            low = key < low ? key : low;
            high = key > high ? key : high;
            set_bits |= key;
        }
        for (Index lane = 0; lane < key_lanes<Key>; ++lane)
            range.include({low[lane], high[lane], set_bits[lane]});
    }
    for (; i < span.end; ++i) {
        const Key key = static_cast<Key>(keys[i] - origin);
        range.include({key, key, key});
    }
    return range;
}

/// Calls `visit(position, key)` in order. Reading four keys ahead of the stores that visits make halves the time.
template <class Key, class Visit>
WEFT_INLINE void for_each_key(const Key* keys, const Interval span, const Visit& visit) {
    Index i = span.begin;
    for (; i + 4 <= span.end; i += 4) {
        const Key a = keys[i];
        const Key b = keys[i + 1];
        const Key c = keys[i + 2];
        const Key d = keys[i + 3];
        visit(i, a);
        visit(i + 1, b);
        visit(i + 2, c);
        visit(i + 3, d);
    }
    for (; i < span.end; ++i)
        visit(i, keys[i]);
}

inline constexpr int widest_digit = 11;

/// Some adjacent bits of the distance from the lowest key.
template <class Key>
struct Digit {
    Key low;
    int shift;
    int width;

    [[nodiscard]] std::size_t values() const { return std::size_t{1} << width; }
    WEFT_INLINE std::size_t operator()(Key key) const {
        return static_cast<std::size_t>(static_cast<Key>(key - low) >> shift) & (values() - 1);
    }
};

/// One thread's share of a row, and what it has found there.
struct alignas(64) RowPart {
    std::array<Index, std::size_t{1} << widest_digit> counts;
    Interval span;
    KeyRange range;
    Index found;

    template <class Key>
    void count_digits(const Key* keys, const Digit<Key> digit) {
        std::fill_n(counts.data(), digit.values(), 0);
        for_each_key(keys, span, [&](Index /*position*/, Key key) { ++counts[digit(key)]; });
    }
};

/// The threads that work on one row.
class RowTeam {
public:
    RowTeam(RowPart* parts, int size) : parts_(parts), size_(size) {}

    /// How many threads are worth using for a row.
    static int size_for(Index length) { return threads_for(length, 16, length); }

    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] RowPart* begin() const { return parts_; }
    [[nodiscard]] RowPart* end() const { return parts_ + size_; }

    /// Shares a row among as many of the threads as it is worth.
    [[nodiscard]] RowTeam share(Index length) const {
        if (size_ == 1) {
            parts_->span = {0, length};
            return *this;
        }
        const RowTeam team(parts_, local::min(size_, size_for(length)));
        for (int part = 0; part < team.size_; ++part)
            parts_[part].span = share_of(length, part, team.size_);
        return team;
    }

    /// Calls `body(part)` for each part.
    template <class Body>
    void run(const Body& body) const {
        run_erased([](const void* context, RowPart& part) { (*static_cast<const Body*>(context))(part); }, &body);
    }

    template <class Key>
    KeyRange range(const Key* keys, Key origin = 0) const {
        run([&](RowPart& part) { part.range = key_range(keys, part.span, origin); });
        KeyRange whole;
        for (const RowPart& part : *this)
            whole.include(part.range);
        return whole;
    }

    /// `encode_keys` of the whole row.
    template <class Key>
    bool encode(const KeyCode<Key>& code, const Key* elements, Key* keys) const {
        run([&](RowPart& part) { part.found = encode_keys(code, elements, keys, part.span); });
        return std::any_of(begin(), end(), [](const RowPart& part) { return part.found != 0; });
    }

private:
    // Each body is compiled once, and not again for a single thread.
    [[gnu::noinline]] void run_erased(void (*call)(const void*, RowPart&), const void* context) const {
        parallel_for(size_, size_, [&](Index part, int /*slot*/) { call(context, parts_[part]); });
    }

    RowPart* parts_;
    int size_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// What the sorting functions ask of a backend. Elements are ordered by unsigned keys of their own size, so a backend's
// code depends on that size alone.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Turns the bits of elements into keys, and back. Both zeros share a key, and every NaN has the greatest.
/// `V` is a `Key` or a vector of them.
template <class Key>
struct KeyCode {
    static constexpr Key ones = static_cast<Key>(~Key{0});
    static constexpr Key sign = static_cast<Key>(ones / 2 + 1);

    Key flip = 0;         ///< the sign bit of a signed type
    Key infinity = ones;  ///< greater magnitudes are NaN
    Key positives = ones; ///< greater patterns are negative floats
    Key reversal = 0;     ///< all ones for a descending order

    explicit KeyCode(DType type, bool descending = false) : reversal(descending ? ones : Key{0}) {
        if (is_float(type) || is_signed_integer(type))
            flip = sign;
        if (is_float(type)) {
            const int fraction = type == DType::f16 ? 10 : type == DType::bf16 ? 7 : type == DType::f32 ? 23 : 52;
            positives = ones / 2;
            infinity = static_cast<Key>(std::uint64_t{positives} >> fraction << fraction);
        }
    }

    [[nodiscard]] bool has_nan() const { return infinity != ones; }

    template <class V>
    [[nodiscard]] WEFT_INLINE V key(V bits) const {
        const V ordered = bits > positives ? static_cast<V>(-bits) : static_cast<V>(bits ^ flip);
        const V greatest = static_cast<V>(bits | ones);
        return static_cast<V>((static_cast<V>(bits & Key{ones / 2}) > infinity ? greatest : ordered) ^ reversal);
    }

    /// The element of an ascending key. It is +0 for either zero, and one fixed NaN for all.
    template <class V>
    [[nodiscard]] WEFT_INLINE V bits(V key) const {
        return key < static_cast<Key>(positives + 1) ? static_cast<V>(-key) : static_cast<V>(key ^ flip);
    }
};

/// Contiguous memory as `count` rows of `length` elements.
struct SortRows {
    const Source& elements;
    Index count;
    Index length;
};

/// What to look for in a sorted row. The place of a needle is the number of elements before it.
struct Needles {
    const Source* elements = nullptr;   ///< contiguous, and of the row's type
    const Source* after_ties = nullptr; ///< a `bool` for each needle: whether equal elements come before it
    std::uint64_t only_element = 0;     ///< the bits of the one needle, if there are no `elements`
    bool all_after_ties = false;        ///< used if there is no `after_ties`
};

} // namespace WEFT_ABI
} // namespace weft::detail

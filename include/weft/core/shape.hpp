#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

using Index = std::int64_t;

inline constexpr std::size_t max_rank = 8;

/// Any integer as an Index. Throws ShapeError beyond 2^63 - 1.
template <Integer I>
constexpr Index to_index(I value) {
    if (!fits<Index>(value))
        fail<ShapeError>("shape: ", value, " does not fit int64");
    return static_cast<Index>(value);
}

template <class R>
concept IntegerSequence = requires(const R& range) {
    requires Integer<std::remove_cvref_t<decltype(*std::begin(range))>>;
    std::end(range);
};

/// A container of integers. A tensor is not one, or `max(a, b)` would take the elements of `b` for axes.
template <class R>
concept IntegerRange = !std::is_base_of_v<DetailTag, R> && IntegerSequence<R>;

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {

/// Up to eight 64-bit integers, one per axis: a shape, strides or a list of axes.
/// Built from integers of any type, as `{h, w, 3}`, or from a container of them that is not a tensor.
class Shape {
public:
    using value_type = std::int64_t;

    WEFT_TAGGED constexpr Shape() = default;

    template <detail::Integer... I>
        requires(sizeof...(I) > 0)
    WEFT_TAGGED constexpr Shape(I... values) {
        (push_back(detail::to_index(values)), ...);
    }

    template <detail::IntegerRange R>
    WEFT_TAGGED constexpr Shape(const R& values) {
        for (const detail::Integer auto value : values)
            push_back(detail::to_index(value));
    }

    /// The number of axes.
    WEFT_TAGGED [[nodiscard]] constexpr std::size_t size() const { return size_; }
    WEFT_TAGGED [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
    WEFT_TAGGED constexpr std::int64_t operator[](std::size_t axis) const { return values_[axis]; }
    WEFT_TAGGED constexpr std::int64_t& operator[](std::size_t axis) { return values_[axis]; }
    WEFT_TAGGED [[nodiscard]] constexpr std::int64_t back() const { return values_[size_ - 1]; }
    WEFT_TAGGED [[nodiscard]] constexpr const std::int64_t* begin() const { return values_.data(); }
    WEFT_TAGGED [[nodiscard]] constexpr const std::int64_t* end() const { return values_.data() + size_; }

    /// Appends an axis. Throws ShapeError for a ninth.
    WEFT_TAGGED constexpr void push_back(std::int64_t value) {
        if (size_ >= detail::max_rank)
            detail::fail<ShapeError>("shape: a tensor has at most ", detail::max_rank, " axes");
        values_[size_++] = value;
    }

    WEFT_TAGGED friend constexpr bool operator==(const Shape& a, const Shape& b) {
        // The places beyond the last axis hold 0.
        std::int64_t difference = 0;
        for (std::size_t axis = 0; axis < detail::max_rank; ++axis)
            difference |= a[axis] ^ b[axis];
        return a.size_ == b.size_ && difference == 0;
    }

    /// Prints as NumPy does: `(2, 3)`, `(4,)`, `()`.
    template <class Traits>
    WEFT_TAGGED friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                                                    const Shape& shape) {
        return stream << detail::text(shape);
    }

private:
    std::array<std::int64_t, detail::max_rank> values_{};
    std::size_t size_ = 0;
};

} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// The number of elements of a shape that `check_shape` has accepted.
constexpr Index element_count(const Shape& shape) {
    Index count = 1;
    for (std::size_t axis = 0; axis < shape.size() && count != 0; ++axis)
        count *= shape[axis];
    return count;
}

/// Refuses negative extents, and shapes whose size in bytes would overflow even with their empty axes left out.
WEFT_PLANNING inline void check_shape(const char* operation, const Shape& shape) {
    Index bytes = sizeof(double);
    for (const Index extent : shape) {
        if (extent < 0)
            fail<ShapeError>(operation, ": shape ", shape, " has a negative extent");
        if (extent != 0 && __builtin_mul_overflow(bytes, extent, &bytes))
            fail<ShapeError>(operation, ": shape ", shape, " has too many elements");
    }
}

/// The shape that NumPy's broadcasting gives for `a` and `b`.
WEFT_PLANNING inline Shape broadcast_shapes(const char* operation, const Shape& a, const Shape& b) {
    Shape result = a.size() >= b.size() ? a : b;
    const Shape& shorter = a.size() >= b.size() ? b : a;
    for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
        Index& extent = result[result.size() - shorter.size() + axis];
        if (extent == 1)
            extent = shorter[axis];
        else if (shorter[axis] != 1 && shorter[axis] != extent)
            fail<ShapeError>(operation, ": cannot broadcast ", a, " with ", b);
    }
    check_shape(operation, result);
    return result;
}

/// Throws unless `from` broadcasts to exactly `to`.
WEFT_PLANNING inline void check_broadcast(const char* operation, const Shape& from, const Shape& to) {
    bool possible = from.size() <= to.size();
    for (std::size_t axis = 0; possible && axis < from.size(); ++axis)
        possible = from[axis] == 1 || from[axis] == to[to.size() - from.size() + axis];
    if (!possible)
        fail<ShapeError>(operation, ": cannot broadcast ", from, " to ", to);
}

/// An axis that may count from the end, as a position.
inline std::size_t normalize_axis(const char* operation, Index axis, const Shape& shape) {
    const Index rank = static_cast<Index>(shape.size());
    if (axis < -rank || axis >= rank)
        fail<ShapeError>(operation, ": axis ", axis, " is out of range for shape ", shape);
    return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

/// A set of axes, with a bit for each.
using AxisSet = unsigned;

constexpr bool has_axis(AxisSet axes, std::size_t axis) {
    return ((axes >> axis) & 1U) != 0;
}

/// Throws ShapeError for an axis that is out of range or named twice.
inline AxisSet axis_set(const char* operation, const Shape& axes, const Shape& shape) {
    AxisSet set = 0;
    for (const Index axis : axes) {
        const std::size_t position = normalize_axis(operation, axis, shape);
        if (has_axis(set, position))
            fail<ShapeError>(operation, ": axes ", axes, " name an axis twice");
        set |= 1U << position;
    }
    return set;
}

/// The same axes as positions, in their order.
inline Shape normalize_axes(const char* operation, const Shape& axes, const Shape& shape) {
    axis_set(operation, axes, shape);
    Shape positions;
    for (const Index axis : axes)
        positions.push_back(static_cast<Index>(normalize_axis(operation, axis, shape)));
    return positions;
}

/// An index along `axis` that may count from the end, as a position.
inline Index normalize_index(const char* operation, Index index, std::size_t axis, const Shape& shape) {
    if (index < -shape[axis] || index >= shape[axis])
        fail<ShapeError>(operation, ": index ", index, " is out of range for axis ", axis, " of shape ", shape);
    return index < 0 ? index + shape[axis] : index;
}

constexpr Index divide_up(Index value, Index divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr Index round_up(Index value, Index multiple) {
    return divide_up(value, multiple) * multiple;
}

/// The remainder that is never negative.
constexpr Index floor_mod(Index value, Index period) {
    const Index rest = value % period;
    return rest < 0 ? rest + period : rest;
}

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/map/reindex.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

struct Open {};

/// One argument of `slice`.
struct Subscript {
    enum class Kind : std::uint8_t { range, index, newaxis, ellipsis };

    Kind kind = Kind::range;
    std::optional<Index> start;
    std::optional<Index> stop;
    Index step = 1;
};

template <class B>
concept Bound = Integer<B> || std::same_as<B, Open>;

template <class S>
concept Subscriptable = Bound<S> || std::same_as<S, Subscript>;

/// Bounds are clamped to the axis, so one too large for an Index is as good as the largest.
template <Bound B>
constexpr std::optional<Index> to_bound([[maybe_unused]] B bound) {
    if constexpr (Integer<B>)
        return fits<Index>(bound) ? static_cast<Index>(bound) : std::numeric_limits<Index>::max();
    else
        return std::nullopt;
}

template <Subscriptable S>
constexpr Subscript to_subscript([[maybe_unused]] const S& subscript) {
    if constexpr (Integer<S>)
        return {Subscript::Kind::index, to_index(subscript), std::nullopt, 1};
    else if constexpr (std::same_as<S, Open>)
        return {};
    else
        return subscript;
}

/// The first position and the length of a range on an axis, by Python's rules.
inline std::pair<Index, Index> resolve_range(const Subscript& range, Index extent) {
    if (range.step == 0)
        fail<ValueError>("slice: the step of a range cannot be 0");
    const bool forward = range.step > 0;
    const Index low = forward ? 0 : -1;
    const Index high = forward ? extent : extent - 1;
    const auto place = [&](const std::optional<Index>& bound, Index otherwise) {
        const Index position = !bound ? otherwise : *bound < 0 ? *bound + extent : *bound;
        return position < low ? low : position > high ? high : position;
    };
    const Index start = place(range.start, forward ? low : high);
    const Index stop = place(range.stop, forward ? high : low);
    if (forward ? stop <= start : stop >= start)
        return {0, 0};
    return {start, (stop - start - (forward ? 1 : -1)) / range.step + 1};
}

inline Layout slice_layout(const Layout& layout, std::span<const Subscript> subscripts) {
    using Kind = Subscript::Kind;
    const Shape& whole = layout.shape();
    std::size_t named = 0;
    std::size_t ellipses = 0;
    for (const Subscript& subscript : subscripts) {
        named += subscript.kind == Kind::range || subscript.kind == Kind::index ? 1U : 0U;
        ellipses += subscript.kind == Kind::ellipsis ? 1U : 0U;
    }
    if (named > whole.size())
        fail<ShapeError>("slice: ", named, " subscripts are too many for shape ", whole);
    if (ellipses > 1)
        fail<ShapeError>("slice: at most one ellipsis is allowed, not ", ellipses);

    Shape shape;
    Shape strides;
    Index offset = layout.offset();
    std::size_t axis = 0;
    const auto keep_until = [&](std::size_t end) {
        for (; axis < end; ++axis) {
            shape.push_back(whole[axis]);
            strides.push_back(layout.strides()[axis]);
        }
    };
    for (const Subscript& subscript : subscripts) {
        if (subscript.kind == Kind::ellipsis) {
            keep_until(axis + whole.size() - named);
        } else if (subscript.kind == Kind::newaxis) {
            shape.push_back(1);
            strides.push_back(0);
        } else if (subscript.kind == Kind::index) {
            offset += normalize_index("slice", subscript.start.value_or(0), axis, whole) * layout.strides()[axis];
            ++axis;
        } else {
            const auto [start, length] = resolve_range(subscript, whole[axis]);
            offset += start * layout.strides()[axis];
            shape.push_back(length);
            strides.push_back(layout.strides()[axis] * (length > 1 ? subscript.step : 1));
            ++axis;
        }
    }
    keep_until(whole.size());
    return {shape, strides, offset};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// In `slice`, a whole axis; in `range`, an open end.
inline constexpr detail::Open _{};

/// In `slice`, a new axis of extent 1.
inline constexpr detail::Subscript newaxis{detail::Subscript::Kind::newaxis, std::nullopt, std::nullopt, 1};

/// In `slice`, all the axes that the other subscripts leave.
inline constexpr detail::Subscript ellipsis{detail::Subscript::Kind::ellipsis, std::nullopt, std::nullopt, 1};

/// Python's `start:stop:step`. A negative bound counts from the end, and bounds are clamped to the axis.
template <detail::Bound Start, detail::Bound Stop, detail::Bound Step = int>
[[nodiscard]] constexpr detail::Subscript range(Start start, Stop stop, Step step = 1) {
    return {detail::Subscript::Kind::range, detail::to_bound(start), detail::to_bound(stop),
            detail::to_bound(step).value_or(1)};
}

/// NumPy's `x[...]`, with integers, `range`, `_`, `newaxis` and `ellipsis`. A tensor or a view gives a view, and a lazy
/// expression stays lazy. Throws ShapeError for an index out of range or too many subscripts.
template <Expression E, detail::Subscriptable... Subscripts>
[[nodiscard]] auto slice(E&& x, const Subscripts&... subscripts) {
    const std::array<detail::Subscript, sizeof...(Subscripts)> list{detail::to_subscript(subscripts)...};
    return detail::reindex(std::forward<E>(x),
                           [&](const detail::Layout& layout) { return detail::slice_layout(layout, list); });
}

} // namespace WEFT_ABI
} // namespace weft

#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/ops/slice.hpp>

#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Where `split` cuts: any number of integers, in braces or in a container.
struct Cuts {
    List<Index> positions;

    template <Integer... I>
    Cuts(I... values) {
        (positions.push_back(to_index(values)), ...);
    }

    template <IntegerSequence R>
    Cuts(const R& values) {
        for (const Integer auto value : values)
            positions.push_back(to_index(value));
    }
};

template <class E>
auto split_at(E& x, const Cuts& cuts, std::size_t axis) {
    const auto part = [&](Index start, Index stop) {
        const std::pair<Index, Index> span = resolve_range(range(start, stop), x.shape()[axis]);
        return reindex(x, [&](const Layout& layout) { return narrow_axis(layout, axis, span.first, span.second); });
    };
    std::vector<decltype(part(0, 0))> parts;
    parts.reserve(cuts.positions.size() + 1);
    Index start = 0;
    for (const Index stop : cuts.positions)
        parts.push_back(part(std::exchange(start, stop), stop));
    parts.push_back(part(start, std::numeric_limits<Index>::max()));
    return parts;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Cuts an axis before each of the `indices`, which follow the rules of `range`. The result is a `std::vector` of
/// views for a tensor or a view, and of lazy expressions otherwise.
template <Expression E, detail::Integer A = int>
[[nodiscard]] auto split(E&& x, const detail::Cuts& indices, A axis = 0) {
    return detail::split_at(x, indices, detail::normalize_axis("split", detail::to_index(axis), x.shape()));
}

/// Cuts an axis into equal sections. Throws ShapeError unless they divide it, and ValueError for fewer than one.
template <Expression E, detail::Integer N, detail::Integer A = int>
[[nodiscard]] auto split(E&& x, N sections, A axis = 0) {
    const std::size_t position = detail::normalize_axis("split", detail::to_index(axis), x.shape());
    const detail::Index count = detail::to_index(sections);
    if (count < 1)
        detail::fail<ValueError>("split: needs at least one section, not ", count);
    if (x.shape()[position] % count != 0)
        detail::fail<ShapeError>("split: axis ", position, " of shape ", x.shape(), " does not divide into ", count,
                                 " equal sections");
    detail::Cuts cuts;
    for (detail::Index section = 1; section < count; ++section)
        cuts.positions.push_back(section * (x.shape()[position] / count));
    return detail::split_at(x, cuts, position);
}

} // namespace WEFT_ABI
} // namespace weft

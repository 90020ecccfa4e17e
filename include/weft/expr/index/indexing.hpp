#pragma once

// What gathers and scatters share. Element `i` of a selection is the tensor's at `base(i) + index(i) * stride`.

#include <weft/core/config.hpp>
#include <weft/core/index_mode.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/planner.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>

#include <cstddef>
#include <limits>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The elements that contiguous indices select along one axis of a tensor.
struct AxisIndexing {
    const char* operation;
    IndexMode mode;
    Shape indexed; ///< the tensor's shape
    std::size_t axis;
    Shape shape;         ///< of the selection, in which some axes take the place of `axis`
    Shape index_strides; ///< for each axis of the selection

    [[nodiscard]] Index extent() const { return indexed[axis]; }
    [[nodiscard]] std::size_t index_axes() const { return shape.size() + 1 - indexed.size(); }
};

/// Throws ShapeError if there is something to select, and an empty axis to select it from.
inline AxisIndexing checked_indexing(const AxisIndexing& indexing) {
    check_shape(indexing.operation, indexing.shape);
    if (indexing.extent() == 0 && indexing.mode != IndexMode::fill && element_count(indexing.shape) != 0)
        fail<ShapeError>(indexing.operation, ": every index is out of range for axis ", indexing.axis, " of shape ",
                         indexing.indexed);
    return indexing;
}

/// Each index selects a whole slice, as in `take`.
WEFT_PLANNING inline AxisIndexing index_slices(const char* operation, const Shape& indexed, const Shape& indices,
                                               Index axis, IndexMode mode) {
    AxisIndexing result{operation, mode, indexed, normalize_axis(operation, axis, indexed), {}, {}};
    if (indexed.size() + indices.size() > max_rank + 1)
        fail<ShapeError>(operation, ": indices ", indices, " into shape ", indexed, " give more than ", max_rank,
                         " axes");
    const Layout dense(indices);
    for (std::size_t old = 0; old < indexed.size(); ++old) {
        for (std::size_t i = 0; i < (old == result.axis ? indices.size() : 1); ++i) {
            result.shape.push_back(old == result.axis ? indices[i] : indexed[old]);
            result.index_strides.push_back(old == result.axis ? dense.strides()[i] : 0);
        }
    }
    return checked_indexing(result);
}

/// Each index selects one element of its own line, as in `take_along_axis`. The other axes broadcast.
WEFT_PLANNING inline AxisIndexing index_lines(const char* operation, const Shape& indexed, const Shape& indices,
                                              Index axis, IndexMode mode) {
    AxisIndexing result{operation, mode, indexed, normalize_axis(operation, axis, indexed), indices, {}};
    if (indices.size() != indexed.size())
        fail<ShapeError>(operation, ": indices ", indices, " must have as many axes as shape ", indexed);
    for (std::size_t other = 0; other < indexed.size(); ++other) {
        if (other == result.axis || indexed[other] == 1 || indexed[other] == indices[other])
            continue;
        if (indices[other] != 1)
            fail<ShapeError>(operation, ": cannot broadcast indices ", indices, " with ", indexed, " outside axis ",
                             result.axis);
        result.shape[other] = indexed[other];
    }
    result.index_strides = loop_strides(Layout(indices), indices.size());
    return checked_indexing(result);
}

/// One axis of a loop over a selection: its extent, and the strides of the operands in elements.
struct IndexAxis {
    Index extent = 1;
    Index base = 0;
    Index index = 0;
    Index value = 0; ///< in what a gather writes or a scatter reads
};

/// The fewest axes that visit a selection in row-major order, the innermost first. At least one remains.
WEFT_PLANNING inline List<IndexAxis> index_loop(const AxisIndexing& indexing, const Layout& tensor,
                                                const Layout& values) {
    List<IndexAxis> loop(max_rank);
    const std::size_t rank = indexing.shape.size();
    for (std::size_t axis = rank; axis-- > 0;) {
        IndexAxis next{indexing.shape[axis], 0, indexing.index_strides[axis], values.broadcast_stride(axis, rank)};
        if (axis < indexing.axis)
            next.base = tensor.broadcast_stride(axis, indexing.indexed.size());
        else if (axis >= indexing.axis + indexing.index_axes())
            next.base = tensor.broadcast_stride(axis + 1 - indexing.index_axes(), indexing.indexed.size());
        const IndexAxis inner = loop.empty() ? IndexAxis{} : loop.back();
        if (!loop.empty() && next.base == inner.base * inner.extent && next.index == inner.index * inner.extent &&
            next.value == inner.value * inner.extent)
            loop.back().extent *= next.extent;
        else if (next.extent != 1)
            loop.push_back(next);
    }
    if (loop.empty())
        loop.push_back({});
    return loop;
}

template <class I>
struct IndexRange {
    I lowest = std::numeric_limits<I>::lowest();
    I highest = std::numeric_limits<I>::max();

    /// Whether every index is in range and not negative, so that none needs wrapping or clipping.
    [[nodiscard]] bool is_inside(Index extent) const {
        return fits<std::uint64_t>(lowest) && fits<Index>(highest) && static_cast<Index>(highest) < extent;
    }
};

/// Whether the mode is IndexMode::raise, and an index of this type may be out of range.
template <class I>
bool needs_check(const AxisIndexing& indexing) {
    const IndexRange<I> all;
    return indexing.mode == IndexMode::raise && (resolve_index(all.lowest, indexing.extent(), IndexMode::raise) < 0 ||
                                                 resolve_index(all.highest, indexing.extent(), IndexMode::raise) < 0);
}

/// Bounds on the indices. Under IndexMode::raise, throws ShapeError for the highest or lowest if it is out of range.
template <class B, class I>
IndexRange<I> check_indices(const AxisIndexing& indexing, const Source& indices) {
    const auto is_valid = [&](I index) { return resolve_index(index, indexing.extent(), IndexMode::raise) >= 0; };
    IndexRange<I> range;
    if (!needs_check<I>(indexing))
        return range;
    range = Indexer<B>::template range<I>(indices);
    if (!is_valid(range.lowest) || !is_valid(range.highest))
        fail<ShapeError>(indexing.operation, ": index ", is_valid(range.highest) ? range.lowest : range.highest,
                         " is out of range for axis ", indexing.axis, " of shape ", indexing.indexed);
    return range;
}

} // namespace WEFT_ABI
} // namespace weft::detail

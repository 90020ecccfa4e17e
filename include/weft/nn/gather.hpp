#pragma once

// Slices chosen by tuples of indices. The last axis of the indices holds a tuple: one index for each of the first axes
// of the tensor. Each counts from the end if it is negative, and follows `.mode` if it is out of range.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/index_mode.hpp>
#include <weft/nn/channels.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/take.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace weft::nn {
inline namespace WEFT_ISA {

struct GatherNdOptions {
    std::int64_t batch_dims = 0; ///< leading axes that the tensor and the indices share, which the tuples skip
    IndexMode mode = IndexMode::raise;
    ExactNumber fill_value = 0; ///< for IndexMode::fill; any number
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// Looks indices along one axis of a tensor up in a table, and names that axis in an error.
template <class B, class I>
struct AxisLookup {
    /// Stays out of range when the offsets along other axes are added to it.
    static constexpr Index nowhere = -(Index{1} << 59U);

    AxisIndexing tensor;

    void run(std::span<const Source> inputs, const Source& target) const {
        const IndexRange<I> range = check_indices<B, I>(tensor, inputs[1]);
        Indexer<B>::template gather<sizeof(Index), I>(
            index_slices(tensor.operation, inputs[0].shape(), target.shape(), 0, tensor.mode), range, inputs[0],
            inputs[1], element_bytes(static_cast<std::uint64_t>(nowhere), sizeof(Index)), target);
    }

    [[nodiscard]] const char* method() const { return "a gather"; }
};

/// `offsets`, plus `stride` times the position that each index names along an axis of a shape.
template <class B, Expression A>
Source add_offsets(const Source& offsets, const A& indices, const AxisIndexing& axis, Index stride) {
    List<Source> inputs(2);
    inputs.push_back(make_copy_node("copy", {nullptr, Layout({axis.extent()}, {stride}, 0), DType::i64}));
    inputs.push_back(as_contiguous_source<B>(indices));
    const AxisLookup<B, index_type_t<A>> lookup{checked_indexing(axis)};
    return as_source<B>(Leaf<Index, B, true>({}, indices.shape(), offsets) +
                            make_routine<Index, B>(axis.operation, indices.shape(), lookup, std::move(inputs)),
                        Engine<B>::chain_evaluator());
}

/// A tensor seen as a list of slices, of which each tuple selects one.
struct Tuples {
    const char* operation;
    Shape indexed;
    std::size_t first_axis = 0; ///< that the tuples index
    Shape leading;              ///< the axes that number the slices
    Shape list;                 ///< (slices, elements of one)
    Shape shape;                ///< of the indices, without their last axis
    Shape selection;            ///< that, followed by the shape of a slice

    WEFT_PLANNING Tuples(const char* name, const Shape& tensor, const Shape& indices, Index batch_dims)
        : operation(name), indexed(tensor), list{1, 1} {
        const Index rank = static_cast<Index>(indices.size());
        if (batch_dims < 0 || batch_dims >= rank || indices.back() > static_cast<Index>(tensor.size()) - batch_dims)
            fail<ShapeError>(name, ": the last axis of the indices ", indices, " must count at most the axes of ",
                             tensor, batch_dims == 0 ? "" : text(" after ", batch_dims, " batch axes"));
        first_axis = static_cast<std::size_t>(batch_dims);
        for (std::size_t axis = 0; axis + 1 < indices.size(); ++axis) {
            if (axis < first_axis && indices[axis] != tensor[axis])
                fail<ShapeError>(name, ": the indices ", indices, " must share ", batch_dims, " batch axes with ",
                                 tensor);
            shape.push_back(indices[axis]);
        }
        selection = shape;
        for (std::size_t axis = 0; axis < tensor.size(); ++axis) {
            const bool leads = axis < first_axis + static_cast<std::size_t>(indices.back());
            (leads ? leading : selection).push_back(tensor[axis]);
            list[leads ? 0 : 1] *= tensor[axis];
        }
    }

    /// The number of the slice that each tuple selects, or one that is out of range.
    template <class B, Expression A>
    [[nodiscard]] Leaf<Index, B, true> slices(const A& indices, IndexMode mode) const {
        const Shape strides = Layout(leading).strides();
        Shape batch_strides = shape;
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            batch_strides[axis] = axis < first_axis ? strides[axis] : 0;
        Source offsets{nullptr, Layout(shape, batch_strides, 0), DType::i64};
        for (std::size_t axis = first_axis; axis < leading.size(); ++axis)
            offsets = add_offsets<B>(offsets, slice(indices, ellipsis, axis - first_axis),
                                     {operation, mode, indexed, axis, shape, {}}, strides[axis]);
        return {{}, shape, offsets};
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// The slice of `x` for each tuple: indices (..., K) give (..., x.shape[K:]). It is lazy, and checks the indices as
/// `take` does.
template <Expression E, Expression A>
[[nodiscard]] auto gather_nd(const E& x, const A& indices, const GatherNdOptions& options = {}) {
    const detail::Tuples tuples("gather_nd", x.shape(), indices.shape(), options.batch_dims);
    const TakeOptions checked{options.mode == IndexMode::fill ? IndexMode::fill : IndexMode::clip, options.fill_value};
    const auto slices = tuples.slices<detail::common_backend_t<E, A>>(indices, options.mode);
    return reshape(
        detail::make_gather("gather_nd", detail::index_slices, reshape(x, tuples.list), ravel(slices), 0, checked),
        tuples.selection);
}

/// The row of `weights` (rows, features) for each index, as `take` gives it.
template <Expression A, Expression W>
[[nodiscard]] auto embedding(const A& indices, const W& weights, const TakeOptions& options = {}) {
    if (weights.rank() != 2)
        detail::fail<ShapeError>("embedding: the weights must be (rows, features), but their shape is ",
                                 weights.shape());
    return detail::make_gather("embedding", detail::index_slices, weights, indices, 0, options);
}

} // namespace WEFT_ABI
} // namespace weft::nn

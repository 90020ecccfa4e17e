#pragma once

// `repeat` with a count for each element. The form with one count is lazy, and lives in tile.hpp.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/scan.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/take.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Each of 0, 1, ... up to `extent`, as often as its contiguous count says.
template <class B, class I>
Tensor<Index, B> repeated_positions(const Source& counts, Index extent) {
    const Index size = counts.layout.dense_size();
    if (counts.shape().size() > 1 || (size != 1 && size != extent))
        fail<ShapeError>("repeat: counts ", counts.shape(), " do not fit an axis of ", extent, " elements");
    if (extent == 0)
        return {};
    const IndexRange<I> bounds = Indexer<B>::template range<I>(counts);
    if (!fits<std::uint64_t>(bounds.lowest))
        fail<ValueError>("repeat: a count must not be negative, but one is ", bounds.lowest);
    if (!bounds.is_inside((Index{1} << 62U) / extent))
        fail<ShapeError>("repeat: a count of ", bounds.highest, " gives too many elements");
    const Tensor<Index, B> ends = cumsum(cast<Index>(broadcast_to(Access::make<View<const I, B>>(counts), {extent})));
    const Index total = item(slice(ends, -1));
    check_shape("repeat", {total});
    // The position rises by one wherever a run ends.
    const Tensor<Index, B> rises = zeros<Index, B>({total + 1});
    Indexer<B>::template count<Index>(Access::source(rises), Access::source(ends));
    return cumsum(slice(rises, range(0, total)));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Repeats each slice along an axis as often as its count says. `counts` has one integer for each, or one for all.
/// It is evaluated eagerly. Throws ValueError for a negative count.
template <Expression E, Expression C = Tensor<std::int64_t, backend_t<E>>, detail::Integer Axis>
[[nodiscard]] detail::tensor_t<E, detail::common_backend_t<E, C>> repeat(const E& x, const C& counts, Axis axis) {
    using B = detail::common_backend_t<E, C>;
    const Shape shape = x.rank() == 0 ? Shape{1} : x.shape();
    const detail::Index extent = shape[detail::normalize_axis("repeat", detail::to_index(axis), shape)];
    const Tensor<std::int64_t, B> positions =
        detail::repeated_positions<B, detail::index_type_t<C>>(detail::contiguous_on<B>(counts), extent);
    return weft::eval(detail::make_gather("repeat", detail::index_slices, broadcast_to(x, shape), positions,
                                          detail::to_index(axis), {IndexMode::clip}));
}

/// Repeats each element, in row-major order, as often as its count says.
template <Expression E, Expression C = Tensor<std::int64_t, backend_t<E>>>
[[nodiscard]] detail::tensor_t<E, detail::common_backend_t<E, C>> repeat(const E& x, const C& counts) {
    return weft::repeat(reshape(x, {x.size()}), counts, 0);
}

} // namespace WEFT_ABI
} // namespace weft

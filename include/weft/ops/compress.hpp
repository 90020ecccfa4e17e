#pragma once

// Elements chosen by a mask. The size of a result depends on the data, so these evaluate eagerly and return tensors.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/take.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Contiguous bytes that are 0 where the elements of `x` are.
template <class B, class E>
Source mask_bytes(const E& x) {
    if constexpr (sizeof(element_t<E>) == 1)
        return contiguous_on<B>(x);
    else
        return contiguous_on<B>(cast<bool>(x));
}

template <class B>
Tensor<Index, B> positions_in_mask(const char* operation, const Source& mask) {
    const typename Indexer<B>::Compaction compaction(mask);
    const Source result = allocate<B>(operation, DType::i64, {compaction.count()});
    compaction.write_coordinates({mask.layout.dense_size()}, {&result, 1});
    return Access::make<Tensor<Index, B>>(result);
}

template <class B, class E>
Tensor<value_type_t<E>, B> compress_axis(const Source& mask, const E& x, Index axis) {
    // Only a mask that is longer than the axis can select what is not there.
    const bool is_longer = mask.layout.dense_size() > x.shape()[normalize_axis("compress", axis, x.shape())];
    return make_gather("compress", index_slices, precise(x), positions_in_mask<B>("compress", mask), axis,
                       {is_longer ? IndexMode::raise : IndexMode::clip});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The elements of `x`, in row-major order, where `mask` is not 0. The mask has the shape of `x`, or else one axis,
/// and what lies beyond its end is left out. Throws ShapeError if it selects an element beyond the end of `x`.
template <Expression E, Expression M = Tensor<bool, backend_t<E>>>
[[nodiscard]] detail::tensor_t<E, detail::common_backend_t<M, E>> compress(const M& mask, const E& x) {
    using B = detail::common_backend_t<M, E>;
    using T = value_type_t<E>;
    if (mask.rank() != 1 && mask.shape() != x.shape())
        detail::fail<ShapeError>("compress: mask ", mask.shape(), " must have one axis, or the shape ", x.shape());
    const detail::Source bytes = detail::mask_bytes<B>(mask);
    detail::Source data = detail::contiguous_on<B>(detail::precise(x));
    if (mask.size() > x.size() || sizeof(T) > 8) { // no register has lanes of 16 bytes to compact
        detail::reshape_source(data, {x.size()});
        return detail::compress_axis<B>(bytes, detail::Access::make<View<const T, B>>(data), 0);
    }
    const typename detail::Indexer<B>::Compaction compaction(bytes);
    const detail::Source result = detail::allocate<B>("compress", data.type, {compaction.count()});
    if constexpr (sizeof(T) <= 8)
        compaction.template write_elements<sizeof(T)>(data, result);
    return detail::Access::make<Tensor<T, B>>(result);
}

/// The slices of `x` along an axis where `mask`, which has one axis, is not 0.
template <Expression E, Expression M = Tensor<bool, backend_t<E>>, detail::Integer Axis>
[[nodiscard]] detail::tensor_t<E, detail::common_backend_t<M, E>> compress(const M& mask, const E& x, Axis axis) {
    using B = detail::common_backend_t<M, E>;
    detail::normalize_axis("compress", detail::to_index(axis), x.shape());
    if (mask.rank() != 1)
        detail::fail<ShapeError>("compress: mask ", mask.shape(), " must have one axis");
    if (x.rank() == 1)
        return weft::compress(mask, x);
    return detail::compress_axis<B>(detail::mask_bytes<B>(mask), x, detail::to_index(axis));
}

/// The row-major positions of the elements that are not 0, in rising order. NaN is not 0.
template <Expression E>
[[nodiscard]] Tensor<std::int64_t, backend_t<E>> flatnonzero(const E& x) {
    return detail::positions_in_mask<backend_t<E>>("flatnonzero", detail::mask_bytes<backend_t<E>>(x));
}

/// For each axis, the indices along it of the elements that are not 0, in row-major order.
/// Throws ShapeError for rank 0.
template <Expression E>
[[nodiscard]] std::vector<Tensor<std::int64_t, backend_t<E>>> nonzero(const E& x) {
    using B = backend_t<E>;
    if (x.rank() == 0)
        detail::fail<ShapeError>("nonzero: shape () has no axis to give indices for; use flatnonzero");
    const typename detail::Indexer<B>::Compaction compaction(detail::mask_bytes<B>(x));
    std::vector<Tensor<std::int64_t, B>> result(x.rank());
    detail::List<detail::Source> targets(x.rank());
    for (Tensor<std::int64_t, B>& indices : result)
        detail::Access::source(indices) =
            targets.push_back(detail::allocate<B>("nonzero", detail::DType::i64, {compaction.count()}));
    compaction.write_coordinates(x.shape(), {targets.begin(), targets.size()});
    return result;
}

/// `nonzero(condition)`, under the name that NumPy also has for it.
template <Expression E>
[[nodiscard]] std::vector<Tensor<std::int64_t, backend_t<E>>> where(const E& condition) {
    return weft::nonzero(condition);
}

/// One row for each element that is not 0, in row-major order, with its index along each axis.
template <Expression E>
[[nodiscard]] Tensor<std::int64_t, backend_t<E>> argwhere(const E& x) {
    using B = backend_t<E>;
    const typename detail::Indexer<B>::Compaction compaction(detail::mask_bytes<B>(x));
    const detail::Source result = detail::allocate<B>("argwhere", detail::DType::i64, {compaction.count(), x.rank()});
    detail::List<detail::Source> columns(x.rank());
    for (detail::Index axis = 0; axis < result.shape()[1]; ++axis)
        columns.push_back({result.origin, detail::Layout({compaction.count()}, {x.rank()}, axis), result.type});
    if (!columns.empty())
        compaction.write_coordinates(x.shape(), {columns.begin(), columns.size()});
    return detail::Access::make<Tensor<std::int64_t, B>>(result);
}

} // namespace WEFT_ABI
} // namespace weft

#pragma once

// Measurements of masks, whose set pixels are those that are not 0.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/image/regions.hpp>
#include <weft/expr/routine.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/named_arithmetic.hpp>
#include <weft/ops/rearrange.hpp>

#include <cstdint>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

struct ComponentOptions {
    int connectivity = 8; ///< 8, or 4 if pixels that touch at a corner are apart
};

/// The regions of a mask. The tables have a row for each label, and label 0 is the background.
template <Backend B = Cpu>
struct Components {
    Tensor<std::int32_t, B> labels; ///< (H, W)
    std::int32_t count = 0;         ///< of the labels, so one more than there are regions
    Tensor<std::int32_t, B> areas;  ///< (count), in pixels
    Tensor<std::int32_t, B> boxes;  ///< (count, 4): left, top, width and height
    Tensor<double, B> centroids;    ///< (count, 2): x and y
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

inline void check_countable(const char* operation, const Shape& mask) {
    if (element_count(mask) >= max_v<std::int32_t>)
        fail<ShapeError>(operation, ": a mask must have fewer than 2^31 - 1 pixels, but the shape is ", mask);
}

/// An (H, W) or (H, W, 1) mask of any type, as (H, W) bytes that are 0 where it is.
template <class E>
auto mask_bytes(const char* operation, const E& mask) {
    if (mask.rank() != 2 && (mask.rank() != 3 || mask.shape()[2] != 1))
        fail<ShapeError>(operation, ": needs an (H, W) mask, but the shape is ", mask.shape());
    const Shape plane{mask.shape()[0], mask.shape()[1]};
    if constexpr (sizeof(element_t<E>) == 1)
        return reshape(erased<backend_t<E>>(mask), plane);
    else
        return reshape(erased<backend_t<E>>(cast<bool>(mask)), plane);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Numbers the connected regions of a mask from 1, in the raster order of their first pixels, and measures them. It is
/// evaluated eagerly. Throws ShapeError unless the mask is (H, W) with fewer than 2^31 - 1 pixels, and ValueError for a
/// connectivity other than 4 or 8.
template <Expression E>
[[nodiscard]] Components<backend_t<E>> connected_components(const E& mask, const ComponentOptions& options = {}) {
    using B = backend_t<E>;
    using Integers = Tensor<std::int32_t, B>;
    constexpr const char* name = "connected_components";
    const auto bytes = detail::mask_bytes(name, mask);
    if (options.connectivity != 4 && options.connectivity != 8)
        detail::fail<ValueError>(name, ": the connectivity must be 4 or 8, not ", options.connectivity);
    detail::check_countable(name, mask.shape());
    const detail::Source pixels = [&] {
        if constexpr (detail::InMemory<E> && sizeof(detail::element_t<E>) == 1)
            return detail::contiguous_source(mask);
        else
            return detail::contiguous_source(bytes);
    }();
    const detail::Source labels = detail::allocate<B>(name, detail::DType::i32, bytes.shape());
    const detail::RegionTables tables = detail::Labeller<B>::label(pixels, options.connectivity == 8, labels);
    const std::int64_t count = tables.areas.shape()[0];
    Components<B> result{detail::Access::make<Integers>(labels),
                         static_cast<std::int32_t>(count),
                         detail::Access::make<Integers>(tables.areas),
                         detail::Access::make<Integers>(tables.boxes),
                         {}};
    result.centroids =
        true_divide(detail::Access::make<Tensor<std::int64_t, B>>(tables.sums), reshape(result.areas, {count, 1}));
    return result;
}

/// The exact Euclidean distance from each pixel of a mask to the nearest that is 0, as `float`. It is infinite if there
/// is none. Throws ShapeError unless the mask is (H, W), with sides of at most 2^20.
template <Expression E>
[[nodiscard]] auto distance_transform(const E& mask) {
    using B = backend_t<E>;
    constexpr const char* name = "distance_transform";
    const auto bytes = detail::mask_bytes(name, mask);
    if (mask.shape()[0] > 1 << 20 || mask.shape()[1] > 1 << 20)
        detail::fail<ShapeError>(name, ": a side may have 2^20 pixels, but the shape is ", mask.shape());
    detail::List<detail::Source> inputs;
    inputs.push_back(detail::as_contiguous_source<B>(bytes));
    return detail::make_routine<float, B>(name, bytes.shape(), detail::DistanceTransform<B>{}, std::move(inputs));
}

} // namespace WEFT_ABI
} // namespace weft::image

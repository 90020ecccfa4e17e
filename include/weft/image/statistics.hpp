#pragma once

// Integral images, and where the extremes are.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/routine.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/window.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/compress.hpp>
#include <weft/ops/extrema.hpp>
#include <weft/ops/scan.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
using integral_sum_t =
    std::conditional_t<Float<T>, arithmetic_t<T>, type_of<integer_dtype(sizeof(T) == 1 ? 4 : 8, std::is_signed_v<T>)>>;

/// Throws ShapeError if the sum of an image of this shape might not fit `Sum`.
template <class T, class Sum>
void check_integral_size(const Shape& shape) {
    constexpr Sum most_pixels = std::is_signed_v<T> ? std::numeric_limits<Sum>::lowest() / lowest_v<T>
                                                    : std::numeric_limits<Sum>::max() / max_v<T>;
    if (element_count(shape) != 0 && std::cmp_greater(shape[0] * shape[1], most_pixels))
        fail<ShapeError>("integral: ", name_of(dtype_of<Sum>), " holds the sum of ", static_cast<Index>(most_pixels),
                         " pixels of ", name_of(dtype_of<T>), ", but the shape is ", shape,
                         "; choose a wider type with integral<Sum>");
}

/// Equality under which NaN matches NaN.
struct MatchesExtreme {
    template <class V, class K>
    WEFT_INLINE auto operator()(const V& x, const K& extreme) const {
        return (x == extreme) | (x != x); // any NaN is the extreme
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ISA {

/// The extremes of an image. Each location is a row of indices, (y, x) or (y, x, channel), in raster order.
template <class T, Backend B>
struct MinMaxLocations {
    T min;
    T max;
    Tensor<std::int64_t, B> min_locations;
    Tensor<std::int64_t, B> max_locations;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// For each pixel, the sum of it and all those above it and to its left, in the image's shape. By default the sums have
/// the image's signedness, with 32 bits for bytes and 64 for wider integers, and are floats for floats. It then throws
/// ShapeError for an image so large that they could wrap. An integer `Sum` that is named wraps.
template <class Sum = void, Expression E>
[[nodiscard]] auto integral(const E& image) {
    using B = backend_t<E>;
    using T = detail::canonical_t<detail::real_only_t<detail::element_t<E>>>;
    using S = detail::canonical_t<std::conditional_t<std::is_void_v<Sum>, detail::integral_sum_t<T>, Sum>>;
    static_assert(detail::Integer<S> || std::floating_point<S>, "weft: integral sums in integers, float or double");
    if (image.rank() != 2 && image.rank() != 3)
        detail::fail<ShapeError>("integral: needs an (H, W) or (H, W, C) image, but the shape is ", image.shape());
    if constexpr (std::is_void_v<Sum> && detail::Integer<T> && sizeof(T) < 8)
        detail::check_integral_size<T, S>(image.shape());
    if constexpr (detail::HasSummedAreas<B, T, S>) {
        return detail::make_routine<S, B>("integral", image.shape(), detail::SummedAreas<B, T, S>{},
                                          detail::with_contiguous_rows("integral", detail::as_stored_source<B>(image)));
    } else {
        return detail::scan_as<detail::Add, S>("integral", detail::scan_as<detail::Add, S>("integral", image, 1), 0);
    }
}

/// The least and the greatest element, and all their places. It is evaluated eagerly. If there is a NaN, both are NaN.
/// Throws ShapeError for an empty image.
template <Expression E>
[[nodiscard]] MinMaxLocations<detail::element_t<E>, backend_t<E>> min_max_locations(const E& image) {
    using T = detail::element_t<E>;
    using B = backend_t<E>;
    if ((image.rank() != 2 && image.rank() != 3) || image.size() == 0)
        detail::fail<ShapeError>(
            "min_max_locations: needs an (H, W) or (H, W, C) image with a pixel, but the shape is ", image.shape());
    const View<const T, B> pixels = detail::Access::make<View<const T, B>>(detail::contiguous_source(image));
    const T least = item(weft::min(pixels));
    const T greatest = item(weft::max(pixels));
    const auto locate = [&](T extreme) {
        return argwhere(detail::make_map<detail::MatchesExtreme>("min_max_locations", pixels, extreme));
    };
    return {least, greatest, locate(least), locate(greatest)};
}

} // namespace WEFT_ABI
} // namespace weft::image

#pragma once

// Canny's edge detector. A pixel's gradient becomes one "slope": its magnitude times 4, plus the sector of its
// direction. Thinning then reads a single image, and hysteresis a single byte.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/image/features.hpp>
#include <weft/expr/routine.hpp>
#include <weft/expr/stencil/stencil.hpp>
#include <weft/image/feature.hpp>
#include <weft/image/gradient.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/selection.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

struct CannyOptions {
    AnyNumber low = 50;   ///< a greater magnitude continues an edge
    AnyNumber high = 150; ///< a greater magnitude starts one
    int aperture = 3;     ///< of the Sobel filters: 3, 5 or 7
    Norm norm = Norm::l1;
    Border border = Border::replicate;
    Convention convention = Convention::opencv;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// The sectors are 0 across, 1 down, 2 along the falling diagonal and 3 along the rising one.
template <class T, class M, class V, class C>
WEFT_INLINE auto make_slope(const M& magnitude, const V& gx, const V& gy, const C& is_across, const C& is_down) {
    const auto diagonal = cast<T>(2 - ((gx ^ gy) >> (8 * sizeof(element_t<V>) - 1)));
    return (cast<T>(magnitude) << 2) | where(is_across, T{0}, where(is_down, T{1}, diagonal));
}

/// OpenCV takes tan 22.5 degrees as 13573 / 32768.
template <class T, class M, class V>
WEFT_INLINE auto opencv_slope(const M& magnitude, const V& gx, const V& gy, const V& x_tan) {
    return make_slope<T>(magnitude, gx, gy, abs(gy) <= x_tan, abs(gy) > x_tan + abs(gx) + abs(gx));
}

/// The default detector's slope, in one stage and 16 bits.
struct SmallSlope {
    template <class W>
    WEFT_INLINE auto operator()(const W& window) const {
        const auto gx = WeighWindow<SobelSmoothing<3>, SobelDifference<3>, std::int16_t>{}(window);
        const auto gy = WeighWindow<SobelDifference<3>, SobelSmoothing<3>, std::int16_t>{}(window);
        const auto x = cast<std::uint16_t>(abs(gx));
        const auto x_tan = cast<std::int16_t>((x * 53 + ((x * 5) >> 8)) >> 7); // 13573 is 53 * 256 + 5
        return opencv_slope<std::int16_t>(abs(gx) + abs(gy), gx, gy, x_tan);
    }
};

/// OpenCV's slope. Its L2 magnitude stays squared.
struct WideSlope {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& sobel_x, const V& sobel_y, const N& squares) const {
        const auto gx = scaled(sobel_x);
        const auto gy = scaled(sobel_y);
        const auto magnitude = where(squares, gx * gx + gy * gy, abs(gx) + abs(gy));
        return opencv_slope<std::int32_t>(magnitude, gx, gy, (abs(gx) * 13573) >> 15);
    }

private:
    /// Only aperture 7 gives 32 bits. It is divided by 16, half to even.
    template <class V>
    WEFT_INLINE static auto scaled(const V& gradient) {
        if constexpr (sizeof(element_t<V>) == 4)
            return (gradient + 7 + ((gradient >> 4) & 1)) >> 4;
        else
            return cast<std::int32_t>(gradient);
    }
};

/// The Arm Compute Library's slope, from exact sectors and a rounded root.
struct RoundedSlope {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& gx, const V& gy, const N& takes_root) const {
        const V x = abs(gx);
        const V y = abs(gy);
        const auto square = [](const V& value) { return cast<float>(value) * cast<float>(value); };
        // The float root is within 1. The excess over its square is small, so wrapping products give it exactly.
        const V guess = cast<std::int32_t>(sqrt(square(x) + square(y)) + 0.5F);
        const V excess = x * x + y * y - guess * guess;
        const V root = guess + cast<std::int32_t>(excess > guess) - cast<std::int32_t>(excess < minimum(1 - guess, 0));
        // b < a tan 22.5 degrees, where the tangent is the root of 2, less 1.
        const auto is_shallow = [](const V& a, const V& b) {
            return cast<std::int64_t>(a + b) * (a + b) < cast<std::int64_t>(a + a) * a;
        };
        return make_slope<std::int32_t>(where(takes_root, root, x + y), gx, gy, is_shallow(x, y), is_shallow(y, x));
    }
};

struct SteeperSlope {
    template <class V>
    WEFT_INLINE auto operator()(const V& first, const V& second) const {
        return where((second & ~3) > first, second, first);
    }
};

/// Gives the class of each pixel. The limits are slopes, and `tie` is 4 to let one side of a plateau win.
struct ThinEdges {
    template <class W, class N>
    WEFT_INLINE auto operator()(const W& w, const N& low, const N& high, const N& tie) const {
        const auto level = w(0, 0) & ~3;
        const auto is_odd = (w(0, 0) & 1) != 0;
        const auto is_diagonal = (w(0, 0) & 2) != 0;
        const auto straight = where(is_odd, maximum(w(-1, 0), w(1, 0) - tie), maximum(w(0, -1), w(0, 1) - tie));
        const auto diagonal = where(is_odd, maximum(w(-1, 1), w(1, -1)), maximum(w(-1, -1), w(1, 1)));
        const auto is_ridge = level > maximum(where(is_diagonal, diagonal, straight), low);
        using T = element_t<decltype(w(0, 0))>;
        return cast<std::uint8_t>(where(is_ridge, where(level > high, T{strong_edge}, T{weak_edge}), T{0}));
    }
};

template <int N, class B>
Erased<std::int32_t, B> wide_slopes(const Erased<std::uint8_t, B>& plane, const image::CannyOptions& options) {
    const auto gx = image::sobel_x<N>(plane, {options.border});
    const auto gy = image::sobel_y<N>(plane, {options.border});
    const int is_l2 = options.norm == image::Norm::l2 ? 1 : 0;
    if (options.convention == image::Convention::opencv)
        return type_erased(make_map<WideSlope>("canny", gx, gy, is_l2));
    return type_erased(make_map<RoundedSlope>("canny", type_erased(cast<std::int32_t>(gx)),
                                              type_erased(cast<std::int32_t>(gy)), is_l2));
}

/// The slope that a pixel's must exceed for its magnitude to exceed a threshold.
template <class T>
T slope_limit(double threshold, const image::CannyOptions& options) {
    if (options.convention == image::Convention::opencv) {
        threshold /= options.aperture == 7 ? 16 : 1;
        threshold *= options.norm == image::Norm::l2 && threshold > 0 ? threshold : 1;
    }
    constexpr int highest = std::numeric_limits<T>::max() / 4;
    return static_cast<T>(4 * local::clamp<double>(local::floor(threshold), -1, highest));
}

template <class T, class B>
Source edge_classes(const Erased<T, B>& slopes, const image::CannyOptions& options) {
    const bool is_acl = options.convention == image::Convention::acl;
    BorderRule outside = static_cast<BorderRule>(options.border);
    outside.value = 4 * outside.value.rounded();
    if (!is_acl && options.border != Border::valid)
        outside = {BorderMode::constant, 0};
    const T low = slope_limit<T>(local::min<double>(options.low, options.high), options);
    const T high = slope_limit<T>(local::max<double>(options.low, options.high), options);
    return as_source<B>(
        make_stencil<ThinEdges, 1, 1>("canny", Border(outside), slopes, low, high, static_cast<T>(is_acl ? 0 : 4)));
}

template <class B>
Source edge_classes(const Erased<std::uint8_t, B>& image, Index channels, const image::CannyOptions& options) {
    if (channels == 1 && options.aperture == 3 && options.norm == image::Norm::l1 &&
        options.convention == image::Convention::opencv)
        return edge_classes(make_stencil<SmallSlope, 1, 1>("canny", options.border, channel_of(image, 0)), options);
    Source steepest;
    for (Index channel = 0; channel < channels; ++channel) {
        const Erased<std::uint8_t, B> plane = channel_of(image, channel);
        const Erased<std::int32_t, B> slopes = options.aperture == 3   ? wide_slopes<3>(plane, options)
                                               : options.aperture == 5 ? wide_slopes<5>(plane, options)
                                                                       : wide_slopes<7>(plane, options);
        steepest = as_source<B>(
            channel == 0 ? slopes
                         : type_erased(make_map<SteeperSlope>("canny", read_as<std::int32_t, B>(steepest), slopes)));
    }
    return edge_classes(read_as<std::int32_t, B>(steepest), options);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Canny's edges of a `uint8` image, as an (H, W) mask of 255 and 0. Of several channels, each pixel takes the one with
/// the steepest gradient. The lower threshold counts as `low`. Throws ValueError for a wrong aperture or a NaN.
template <Expression E>
[[nodiscard]] auto canny(const E& image, const CannyOptions& options = {}) {
    using B = backend_t<E>;
    detail::check_bytes<E>();
    detail::check_image<std::uint8_t>("canny", image.shape());
    detail::check_odd_size("canny", "aperture", options.aperture);
    detail::check_not_nan("canny", "low", options.low);
    detail::check_not_nan("canny", "high", options.high);
    detail::check_margin("canny", image.shape(), options.border, options.aperture / 2 + 1);
    detail::List<detail::Source> inputs;
    const Shape shape = inputs
                            .push_back(detail::edge_classes(detail::type_erased(image),
                                                            detail::channel_count("canny", image.shape()), options))
                            .shape();
    return detail::make_routine<std::uint8_t, B>("canny", shape, detail::Hysteresis<B>{}, std::move(inputs));
}

} // namespace WEFT_ABI
} // namespace weft::image

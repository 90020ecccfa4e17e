#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/stencil/stencil.hpp>
#include <weft/image/feature.hpp>
#include <weft/image/gradient.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/keypoint.hpp>
#include <weft/image/suppression.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/selection.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace weft::image {
inline namespace WEFT_ISA {

struct HarrisOptions {
    int aperture = 3; ///< of the Sobel filters: 3, 5 or 7
    int block = 3;    ///< the side of the window that their products are summed over: 3, 5 or 7
    AnyNumber k = 0.04;
    Border border = Border::mirror;
};

struct HarrisCornerOptions {
    AnyNumber threshold = 1e-5; ///< a corner's response is greater
    AnyNumber min_distance = 0;
    int aperture = 3;
    int block = 3;
    AnyNumber k = 0.04;
    std::int64_t max_corners = 0; ///< 0 for all
    Border border = Border::mirror;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
using response_t = std::conditional_t<std::same_as<T, double>, double, float>;

/// The sum of `term(offset)` from `-Radius` to `Radius`.
template <int Radius, class Term>
WEFT_INLINE auto sum_around(const Term& term) {
    if constexpr (Radius == 0)
        return term(0);
    else
        return sum_around<Radius - 1>(term) + (term(-Radius) + term(Radius));
}

template <class F>
struct ScaleGradient {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& gradient, const N& scale) const {
        return cast<F>(gradient) * scale;
    }
};

template <int Radius>
struct ColumnOfProducts {
    template <class W>
    WEFT_INLINE auto operator()(const W& a, const W& b) const {
        return sum_around<Radius>([&](int dy) { return a(dy, 0) * b(dy, 0); });
    }
};

template <int Radius>
struct HarrisScore {
    template <class W, class N>
    WEFT_INLINE auto operator()(const W& xx, const W& yy, const W& xy, const N& k) const {
        const auto row = [](const W& w) { return sum_around<Radius>([&](int dx) { return w(0, dx); }); };
        const auto a = row(xx);
        const auto b = row(yy);
        const auto c = row(xy);
        return a * b - c * c - k * (a + b) * (a + b);
    }
};

template <class F, class B>
struct Gradients {
    Erased<F, B> x;
    Erased<F, B> y;
};

template <int N, class T, class B>
Gradients<response_t<T>, B> harris_gradients(const char* operation, const Erased<T, B>& image,
                                             const image::HarrisOptions& options) {
    using F = response_t<T>;
    const F scale = F{1} / static_cast<F>((options.block << (N - 1)) * (sizeof(T) == 1 ? 255 : 1));
    return {type_erased(make_map<ScaleGradient<F>>(operation, image::sobel_x<N>(image, {options.border}), scale)),
            type_erased(make_map<ScaleGradient<F>>(operation, image::sobel_y<N>(image, {options.border}), scale))};
}

template <int Radius, class F, class B>
Erased<F, B> harris_scores(const char* operation, const Gradients<F, B>& g, const image::HarrisOptions& options) {
    // Outside a constant border the image is flat.
    const Border border(BorderRule{static_cast<BorderRule>(options.border).mode, 0});
    const auto columns = [&](const Erased<F, B>& a, const Erased<F, B>& b) {
        return make_stencil<ColumnOfProducts<Radius>, Radius, 0>(operation, border, a, b);
    };
    return make_stencil<HarrisScore<Radius>, 0, Radius>(operation, border, columns(g.x, g.x), columns(g.y, g.y),
                                                        columns(g.x, g.y), static_cast<F>(options.k));
}

template <class T, class B>
Erased<response_t<T>, B> harris(const char* operation, const Erased<T, B>& image, const image::HarrisOptions& options) {
    check_image<T>(operation, image.shape());
    check_odd_size(operation, "aperture", options.aperture);
    check_odd_size(operation, "block", options.block);
    check_not_nan(operation, "k", options.k);
    check_margin(operation, image.shape(), options.border, options.aperture / 2 + options.block / 2);
    const Gradients<response_t<T>, B> gradients = options.aperture == 3 ? harris_gradients<3>(operation, image, options)
                                                  : options.aperture == 5
                                                      ? harris_gradients<5>(operation, image, options)
                                                      : harris_gradients<7>(operation, image, options);
    return options.block == 3   ? harris_scores<1>(operation, gradients, options)
           : options.block == 5 ? harris_scores<2>(operation, gradients, options)
                                : harris_scores<3>(operation, gradients, options);
}

struct ZeroUnlessAbove {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& score, const N& threshold) const {
        return where(score > threshold, score, 0);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Harris's corner score of each pixel and channel, as `float` (`double` for `double`): `det M - k trace² M`, where M
/// sums the products of the gradients over a block. Those are divided by `2^(aperture - 1) block`, and for `uint8` by
/// 255 too. Throws ValueError for a wrong aperture or block.
template <Expression E>
[[nodiscard]] auto harris_response(const E& image, const HarrisOptions& options = {}) {
    return detail::harris("harris_response", detail::type_erased(image), options);
}

/// The 3 x 3 maxima of `harris_response` in an image of one channel that exceed the threshold, the strongest first and
/// equals in raster order. A corner closer than `min_distance` to an earlier one is left out.
template <Expression E>
[[nodiscard]] std::vector<Keypoint> harris_corners(const E& image, const HarrisCornerOptions& options = {}) {
    using B = backend_t<E>;
    using F = detail::response_t<detail::element_t<E>>;
    constexpr const char* name = "harris_corners";
    detail::check_not_nan(name, "threshold", options.threshold);
    detail::check_not_negative(name, "min_distance", options.min_distance);
    detail::check_not_negative(name, "max_corners", static_cast<double>(options.max_corners));
    const detail::Erased<F, B> response = detail::harris(name, detail::only_channel(name, image),
                                                         {options.aperture, options.block, options.k, options.border});
    const bool shrinks = options.border == Border::valid;
    const int margin = shrinks ? options.aperture / 2 + options.block / 2 + 1 : 0;
    detail::check_margin(name, image.shape(), options.border, margin);
    const Tensor<F, B> peaks = non_maxima_suppression(
        detail::make_map<detail::ZeroUnlessAbove>(name, response, static_cast<F>(options.threshold)),
        {shrinks ? Border::valid : Border::constant(0)});
    std::vector<Keypoint> corners =
        detail::list_points<F, B>(name, detail::mask_bytes<B>(peaks), detail::Access::source(peaks), margin);
    detail::keep_strongest(corners, image.shape(), options.min_distance, options.max_corners);
    return corners;
}

} // namespace WEFT_ABI
} // namespace weft::image

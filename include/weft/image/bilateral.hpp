#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/image/bilateral.hpp>
#include <weft/expr/routine.hpp>
#include <weft/image/feature.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/rearrange.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

struct BilateralOptions {
    int diameter = 5;           ///< the window is a disk of radius `diameter / 2`; 0 for a radius of 1.5 `sigma_space`
    AnyNumber sigma_color = 30; ///< in the pixels' own units
    AnyNumber sigma_space = 3;
    Border border = Border::mirror;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

WEFT_PLANNING inline BilateralWindow bilateral_window(const image::BilateralOptions& options) {
    constexpr int largest_radius = 1023;
    const auto exponent = [](const char* option, double sigma) {
        if (!(sigma > 0))
            fail<ValueError>("bilateral_filter: ", option, " must be positive, not ", sigma);
        constexpr double log2_e = 1.4426950408889634;
        return local::max(-0.5 * log2_e / sigma / sigma, -1e30);
    };
    const double range = exponent("sigma_color", options.sigma_color);
    const double spatial = exponent("sigma_space", options.sigma_space);
    const double reach =
        options.diameter != 0 ? local::floor(0.5 * options.diameter) : local::nearbyint(1.5 * options.sigma_space);
    if (reach < 0 || reach > largest_radius)
        fail<ValueError>("bilateral_filter: the diameter must be from 0 to ", 2 * largest_radius + 1, ", not ",
                         options.diameter != 0 ? options.diameter : 2 * reach + 1);
    const int radius = local::max(static_cast<int>(reach), 1);
    BilateralWindow window{radius, static_cast<float>(range), {}};
    for (int dy = -radius; dy <= radius; ++dy) {
        for (int dx = -radius; dx <= radius; ++dx) {
            const int squared = dy * dy + dx * dx;
            if (squared != 0 && squared <= radius * radius)
                window.taps.push_back({dy + radius, dx + radius, static_cast<float>(squared * spatial)});
        }
    }
    return window;
}

/// The filter of an image that is not empty, and whose type the hook takes.
template <class T, class B>
Erased<T, B> filter_bilaterally(const Erased<T, B>& image, BilateralWindow window, const Border& border) {
    const Index lost = border == Border::valid ? 2 * window.radius : 0;
    const Index margin = window.radius - lost / 2;
    const Shape shape{channel_count("bilateral_filter", image.shape()), image.shape()[0] - lost,
                      image.shape()[1] - lost};
    const Erased<T, B> planes = transpose(reshape(image, {image.shape()[0], image.shape()[1], shape[0]}), {2, 0, 1});
    List<Source> inputs;
    inputs.push_back(
        as_source<B>(pad(planes, {{0, 0}, {margin, margin}, {margin, margin + BilateralWindow::spare_columns}},
                         {lost != 0 ? Border::constant(0) : border})));
    const Erased<T, B> result =
        make_routine<T, B>("bilateral_filter", shape, BilateralRoutine<B>{std::move(window)}, std::move(inputs));
    return image.rank() == 2 ? reshape(result, {shape[1], shape[2]}) : transpose(result, {1, 2, 0});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Smooths an image of one or three channels and keeps its edges: a mean weighted by a Gaussian of the distance, times
/// a Gaussian of the summed absolute differences of the channels. It is computed in `float`. Throws ShapeError for
/// other channels, and ValueError for a negative diameter or a sigma that is not positive.
template <Expression E>
[[nodiscard]] auto bilateral_filter(const E& image, const BilateralOptions& options = {}) {
    using T = detail::canonical_t<detail::element_t<E>>;
    using B = backend_t<E>;
    constexpr const char* name = "bilateral_filter";
    detail::check_image<T>(name, image.shape());
    if (image.rank() == 3 && image.shape()[2] != 1 && image.shape()[2] != 3)
        detail::fail<ShapeError>(name, ": needs one or three channels, but the shape is ", image.shape());
    detail::BilateralWindow window = detail::bilateral_window(options);
    detail::check_margin(name, image.shape(), options.border, static_cast<int>(window.radius));
    detail::border_element(name, static_cast<detail::BorderRule>(options.border), detail::dtype_of<T>);
    if (image.size() == 0)
        return detail::erased<B>(image);
    if constexpr (std::same_as<T, std::uint8_t> || std::same_as<T, float>)
        return detail::filter_bilaterally(detail::erased<B>(image), std::move(window), options.border);
    else
        return detail::type_erased(saturate_cast<T>(
            detail::filter_bilaterally(detail::erased<B>(cast<float>(image)), std::move(window), options.border)));
}

} // namespace WEFT_ABI
} // namespace weft::image

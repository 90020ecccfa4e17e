#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/stencil/stencil.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/separable.hpp>

#include <cstdint>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <int N>
using SobelSmoothing =
    std::conditional_t<N == 3, Weights<2, 1>, std::conditional_t<N == 5, Weights<6, 4, 1>, Weights<20, 15, 6, 1>>>;

template <int N>
using SobelDifference =
    std::conditional_t<N == 3, Weights<0, 1>, std::conditional_t<N == 5, Weights<0, 2, 1>, Weights<0, 5, 4, 1>>>;

template <class Down, class Across, class E>
auto gradient(const char* operation, const E& image, const Border& border) {
    using T = element_t<E>;
    using Partial =
        std::conditional_t<Float<T>, arithmetic_t<T>, std::conditional_t<sizeof(T) == 1, std::int16_t, std::int32_t>>;
    using Sum = std::conditional_t < Float<T> || Down::radius<3, Partial, std::int32_t>;
    check_image<T>(operation, image.shape());
    if constexpr (Down::radius <= 1)
        return make_stencil<WeighWindow<Down, Across, Sum>, 1, 1>(operation, border, image);
    else
        return separable_filter<Down, Across, Partial, Sum, Cast<Sum>>(operation, image, border);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ISA {

struct GradientOptions {
    Border border = Border::mirror;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The N x N Sobel derivative from left to right, unscaled. `uint8` gives `int16`, or `int32` at size 7; other
/// integers give `int32`, and `half` gives `float`.
template <int N = 3, Expression E>
[[nodiscard]] auto sobel_x(const E& image, const GradientOptions& options = {}) {
    static_assert(N == 3 || N == 5 || N == 7, "weft: sobel_x<N> takes a size of 3, 5 or 7");
    return detail::gradient<detail::SobelSmoothing<N>, detail::SobelDifference<N>>("sobel_x", image, options.border);
}

/// The N x N Sobel derivative from top to bottom, with the types of `sobel_x`.
template <int N = 3, Expression E>
[[nodiscard]] auto sobel_y(const E& image, const GradientOptions& options = {}) {
    static_assert(N == 3 || N == 5 || N == 7, "weft: sobel_y<N> takes a size of 3, 5 or 7");
    return detail::gradient<detail::SobelDifference<N>, detail::SobelSmoothing<N>>("sobel_y", image, options.border);
}

/// The 3 x 3 Scharr derivative from left to right, [-1 0 1] across and [3 10 3] down, with the types of `sobel_x<3>`.
template <Expression E>
[[nodiscard]] auto scharr_x(const E& image, const GradientOptions& options = {}) {
    return detail::gradient<detail::Weights<10, 3>, detail::Weights<0, 1>>("scharr_x", image, options.border);
}

/// The 3 x 3 Scharr derivative from top to bottom, with the types of `sobel_x<3>`.
template <Expression E>
[[nodiscard]] auto scharr_y(const E& image, const GradientOptions& options = {}) {
    return detail::gradient<detail::Weights<0, 1>, detail::Weights<10, 3>>("scharr_y", image, options.border);
}

/// The right neighbour minus the left one, not halved, with the types of `sobel_x<3>`. Its window is 3 x 3, so that
/// under Border::valid it has the shape of `derivative_y`.
template <Expression E>
[[nodiscard]] auto derivative_x(const E& image, const GradientOptions& options = {}) {
    return detail::gradient<detail::Weights<1>, detail::Weights<0, 1>>("derivative_x", image, options.border);
}

/// The neighbour below minus the one above, not halved, with the types and shape of `derivative_x`.
template <Expression E>
[[nodiscard]] auto derivative_y(const E& image, const GradientOptions& options = {}) {
    return detail::gradient<detail::Weights<0, 1>, detail::Weights<1>>("derivative_y", image, options.border);
}

} // namespace WEFT_ABI
} // namespace weft::image

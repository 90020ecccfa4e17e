#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/stencil/stencil.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/selection.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
struct KeepMaximum {
    template <class W>
    WEFT_INLINE auto operator()(const W& w) const {
        const auto earlier = maximum(maximum(w(-1, -1), w(-1, 0)), maximum(w(-1, 1), w(0, -1)));
        const auto later = maximum(maximum(w(0, 1), w(1, -1)), maximum(w(1, 0), w(1, 1)));
        return cast<T>(where((w(0, 0) >= earlier) & (w(0, 0) > later), w(0, 0), 0));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ISA {

struct SuppressionOptions {
    Border border = Border::constant(0);
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Keeps each pixel that is a maximum of its 3 x 3 window, and sets the rest to 0. Of equal neighbours the last in
/// raster order is kept. A window with a NaN gives 0.
template <Expression E>
[[nodiscard]] auto non_maxima_suppression(const E& image, const SuppressionOptions& options = {}) {
    using T = detail::element_t<E>;
    detail::check_image<T>("non_maxima_suppression", image.shape());
    return detail::make_stencil<detail::KeepMaximum<T>, 1, 1>("non_maxima_suppression", options.border, image);
}

} // namespace WEFT_ABI
} // namespace weft::image

#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/map.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/selection.hpp>

#include <cstdint>
#include <utility>

namespace weft::detail::inline WEFT_ISA {

struct Threshold {
    template <class V, class L>
    WEFT_INLINE auto operator()(const V& x, const L& level) const {
        return where(x > level, std::uint8_t{255}, std::uint8_t{0});
    }
};

} // namespace weft::detail::inline WEFT_ISA

namespace weft::image::inline WEFT_ISA {

/// A `uint8` mask: 255 where the image exceeds the level, and 0 elsewhere. The level is a number or an expression.
template <Expression E, detail::Argument L>
[[nodiscard]] auto threshold(E&& image, L&& level) {
    return detail::make_map<detail::Threshold>("threshold", std::forward<E>(image), std::forward<L>(level));
}

} // namespace weft::image::inline WEFT_ISA

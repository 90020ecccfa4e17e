#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/selection.hpp>

#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

struct Threshold {
    template <class V, class L>
    WEFT_INLINE auto operator()(const V& x, const L& level) const {
        return where(x > level, std::uint8_t{255}, std::uint8_t{0});
    }

    template <class V, class L, class K>
    WEFT_INLINE auto operator()(const V& x, const L& level, const K& yes, const K& no) const {
        return choose<std::uint8_t>(x > level, yes, no);
    }
};

struct InRange {
    template <class V, class Low, class High, class K>
    WEFT_INLINE auto operator()(const V& x, const Low& low, const High& high, const K& yes, const K& no) const {
        return choose<std::uint8_t>((x >= low) & (x <= high), yes, no);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ISA {

/// The two values of a mask.
struct ThresholdOptions {
    std::uint8_t true_value = 255;
    std::uint8_t false_value = 0;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// A `uint8` mask: 255 where the image exceeds the level, and 0 elsewhere. The level is a scalar or an expression.
template <Expression E, detail::Argument L>
[[nodiscard]] auto threshold(E&& image, L&& level) {
    return detail::make_map<detail::Threshold>("threshold", std::forward<E>(image), std::forward<L>(level));
}

/// The same, with other values than 255 and 0.
template <Expression E, detail::Argument L>
[[nodiscard]] auto threshold(E&& image, L&& level, const ThresholdOptions& options) {
    return detail::make_map<detail::Threshold>("threshold", std::forward<E>(image), std::forward<L>(level),
                                               options.true_value, options.false_value);
}

/// A `uint8` mask: 255 where `low <= image <= high`, and 0 elsewhere. Each bound is a scalar, an expression, or a
/// number for each channel between braces. Each channel is tested by itself.
template <Expression E, detail::Argument Low = Tensor<value_type_t<E>, backend_t<E>>,
          detail::Argument High = Tensor<value_type_t<E>, backend_t<E>>>
[[nodiscard]] auto in_range(const E& image, const Low& low, const High& high, const ThresholdOptions& options = {}) {
    return detail::make_map<detail::InRange>("in_range", image, low, high, options.true_value, options.false_value);
}

} // namespace WEFT_ABI
} // namespace weft::image

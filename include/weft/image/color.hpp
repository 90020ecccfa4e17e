#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/rounding.hpp>
#include <weft/expr/image/channels.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/slice.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// `(kr R + kg G + kb B + bias) >> 15`, for weights that sum to 32768 and a multiple of 256 as the bias.
struct FixedPointGray {
    template <class V, class K>
    WEFT_INLINE auto operator()(const V& red, const V& green, const V& blue, const K& kr, const K& kg, const K& kb,
                                const K& bias) const {
        using T = element_t<V>;
        if constexpr (sizeof(T) == 1) {
            // Taking the weights a byte at a time keeps both sums in 16 bits, which halves the registers.
            using Sum = std::uint16_t;
            const auto weigh = [&](Sum r, Sum g, Sum b) {
                return cast<Sum>(red) * derived_scalar(kr, r) + cast<Sum>(green) * derived_scalar(kg, g) +
                       cast<Sum>(blue) * derived_scalar(kb, b);
            };
            const auto high = weigh(kr.value / 256, kg.value / 256, kb.value / 256);
            const auto low = weigh(kr.value % 256, kg.value % 256, kb.value % 256);
            return cast<T>((high + (low >> 8) + derived_scalar(bias, bias.value / 256)) >> 7);
        } else {
            using Sum = std::int32_t;
            return cast<T>((cast<Sum>(red) * kr + cast<Sum>(green) * kg + cast<Sum>(blue) * kb + bias) >> 15);
        }
    }
};

struct FloatGray {
    template <class V, class K>
    WEFT_INLINE auto operator()(const V& red, const V& green, const V& blue, const K& kr, const K& kg,
                                const K& kb) const {
        return cast<element_t<V>>(red * kr + green * kg + blue * kb);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ISA {

/// The recommendation that gives the weights of red, green and blue.
enum class ColorStandard : std::uint8_t { bt601, bt709 };

struct GrayOptions {
    ColorStandard standard = ColorStandard::bt601;
    Rounding rounding = Rounding::half_up; ///< all but `toward_zero` round integers to the nearest, and a tie up
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// `red` is the channel, 0 or 2, that holds that colour.
template <class E>
auto make_gray(const char* operation, const E& pixels, std::size_t red, const image::GrayOptions& options) {
    using T = element_t<E>;
    check_pixel_type<T>();
    check_color(operation, pixels.shape());
    const bool bt601 = options.standard == image::ColorStandard::bt601;
    const auto weighted = [&]<class Gray, class K>(Gray, const std::array<K, 3>& weights, auto... bias) {
        return fusing_channels<has_nodes<E>>(
            operation, make_map<Gray>(operation, slice(pixels, _, _, 0), slice(pixels, _, _, 1), slice(pixels, _, _, 2),
                                      weights[red], weights[1], weights[2 - red], bias...));
    };
    if constexpr (Float<T>) {
        using Weights = std::array<double, 3>;
        return weighted(FloatGray{}, bt601 ? Weights{0.299, 0.587, 0.114} : Weights{0.2126, 0.7152, 0.0722});
    } else {
        using Weights = std::array<std::uint16_t, 3>;
        return weighted(FixedPointGray{}, bt601 ? Weights{9798, 19235, 3735} : Weights{6966, 23436, 2366},
                        static_cast<std::uint16_t>(options.rounding == Rounding::toward_zero ? 0 : 16384));
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// The luma of an (H, W, 3) RGB or (H, W, 4) RGBA image, as (H, W) of the same type. Integers are weighted in 15-bit
/// fixed point and rounded, as in OpenCV. Throws ShapeError for any other shape.
template <Expression E>
[[nodiscard]] auto to_gray(const E& rgb, const GrayOptions& options = {}) {
    return detail::make_gray("to_gray", rgb, 0, options);
}

/// `to_gray`, for BGR or BGRA.
template <Expression E>
[[nodiscard]] auto bgr_to_gray(const E& bgr, const GrayOptions& options = {}) {
    return detail::make_gray("bgr_to_gray", bgr, 2, options);
}

} // namespace WEFT_ABI
} // namespace weft::image

#pragma once

// Hue, saturation and value. Bytes hold half the hue in degrees; floats hold the hue itself.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/expr/image/several_values.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/rounding.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/sign.hpp>
#include <weft/ops/slice.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// `count * unit / divisor` as OpenCV has it: the reciprocal is rounded to 12 binary places, and then the product. No
/// reciprocal is near a tie, so a device's inexact division gives the same one.
template <class C, class D>
WEFT_INLINE auto scaled_ratio(const C& count, float unit, const D& divisor) {
    const auto reciprocal =
        C::domain::template convert<std::int32_t>(4096 * unit / cast<float>(maximum(divisor, 1)) + 0.5F);
    return cast<std::int16_t>((cast<std::int32_t>(count) * reciprocal + 2048) >> 12);
}

struct HsvOfRgb {
    template <class V>
    WEFT_INLINE std::array<V, 3> operator()(const V& red, const V& green, const V& blue) const {
        using T = element_t<V>;
        using Signed = std::conditional_t<Float<T>, arithmetic_t<T>, std::int16_t>;
        const auto r = cast<Signed>(red);
        const auto g = cast<Signed>(green);
        const auto b = cast<Signed>(blue);
        const auto value = maximum(maximum(r, g), b);
        const auto chroma = value - minimum(minimum(r, g), b);
        if constexpr (Float<T>) {
            const auto step = 60 / (chroma + epsilon_v<float>);
            const auto hue =
                where(value == r, (g - b) * step, where(value == g, (b - r) * step + 120, (r - g) * step + 240));
            return {cast<T>(where(hue < 0, hue + 360, hue)), cast<T>(chroma / (abs(value) + epsilon_v<float>)),
                    cast<T>(value)};
        } else {
            const auto sectors = where(value == r, g - b, where(value == g, b - r + 2 * chroma, r - g + 4 * chroma));
            const auto hue = scaled_ratio(sectors, 30, chroma);
            return {cast<T>(where(hue < 0, hue + 180, hue)), cast<T>(scaled_ratio(chroma, 255, value)), cast<T>(value)};
        }
    }
};

/// The primary colour that is at its least for the hues from `1 - Lead` to `3 - Lead`, in sectors of 60 degrees.
template <int Lead>
struct PrimaryOfHsv {
    template <class V>
    WEFT_INLINE auto operator()(const V& hue, const V& saturation, const V& value) const {
        using T = element_t<V>;
        if constexpr (Float<T>) {
            const auto turned = hue * (1.0 / 60) + Lead;
            const auto sector = turned - 6 * floor(turned * (1.0 / 6));
            return cast<T>(value * (1 - saturation * clip(minimum(sector, 4 - sector), 0, 1)));
        } else {
            // An unsigned difference wraps to a large number, which the minimum passes over.
            const V angle = minimum(hue, hue - 180);
            const V turned = where(angle < 180 - 30 * Lead, angle + 30 * Lead, angle - (180 - 30 * Lead));
            const V loss = minimum(minimum(turned, 120 - minimum(turned, 120)), 30);
            const auto kept = 7650 - cast<std::uint16_t>(saturation) * cast<std::uint16_t>(loss);
            return cast<T>(V::domain::template convert<std::int32_t>(
                cast<float>(value) * cast<float>(kept) * (1.0F / 7650) + 0.5F));
        }
    }
};

struct RgbOfHsv {
    template <class... Vs>
    WEFT_INLINE auto operator()(const Vs&... hsv) const {
        return std::array{PrimaryOfHsv<5>{}(hsv...), PrimaryOfHsv<3>{}(hsv...), PrimaryOfHsv<1>{}(hsv...)};
    }
};

/// The image whose pixels are a function of the first three channels of another.
template <class F, class E>
auto convert_color(const char* operation, const E& image) {
    using T = canonical_t<element_t<E>>;
    using B = backend_t<E>;
    static_assert(Float<T> || std::same_as<T, std::uint8_t>,
                  "weft: HSV takes images of uint8 or floats; wf::cast the image first");
    check_color(operation, image.shape());
    const auto pixels = erased<B>(image);
    return make_several_map<F>(operation, slice(pixels, _, _, 0), slice(pixels, _, _, 1), slice(pixels, _, _, 2));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// RGB or RGBA as (H, W, 3) hue, saturation and value. For `uint8` the hue is from 0 to 179, and the others reach 255.
/// For floats the hue is in degrees, and the saturation reaches 1. Throws ShapeError for any other shape.
template <Expression E>
[[nodiscard]] auto rgb_to_hsv(const E& rgb) {
    return detail::convert_color<detail::HsvOfRgb>("rgb_to_hsv", rgb);
}

/// The inverse of `rgb_to_hsv`. A hue beyond a full turn wraps around.
template <Expression E>
[[nodiscard]] auto hsv_to_rgb(const E& hsv) {
    return detail::convert_color<detail::RgbOfHsv>("hsv_to_rgb", hsv);
}

} // namespace WEFT_ABI
} // namespace weft::image

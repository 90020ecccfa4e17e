#pragma once

// Bilinear demosaicing.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/image/several_values.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/selection.hpp>

#include <array>
#include <concepts>
#include <cstdint>

namespace weft::image {
inline namespace WEFT_ISA {

/// A colour filter array, named by its top-left 2 x 2 pixels in raster order.
enum class Bayer : std::uint8_t { rggb, grbg, gbrg, bggr };

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class V>
WEFT_INLINE V mean_of_two(const V& a, const V& b) {
    return (a | b) - ((a ^ b) >> 1);
}

/// `(a + b + c + d + 2) / 4`, without a wider type. The means of the pairs are rounded up, which the last term undoes.
template <class V>
WEFT_INLINE V mean_of_four(const V& a, const V& b, const V& c, const V& d) {
    const V first = mean_of_two(a, b);
    const V second = mean_of_two(c, d);
    return mean_of_two(first, second) - ((first ^ second) & ((a ^ b) | (c ^ d)) & 1);
}

/// The parities are those of the row and the column at which a red pixel's window starts.
struct Demosaic {
    template <class W, class K, class V>
    WEFT_INLINE std::array<V, 3> operator()(const W& w, const K& row_parity, const K& column_parity, const V& row,
                                            const V& column) const {
        const auto is_blue_row = ((row ^ row_parity) & 1) != 0;
        const auto is_green = ((row ^ row_parity ^ column ^ column_parity) & 1) != 0;
        // A row has green, and its own colour: red or blue.
        const V own = where(is_green, mean_of_two(w(0, -1), w(0, 1)), w(0, 0));
        const V green = where(is_green, w(0, 0), mean_of_four(w(0, -1), w(0, 1), w(-1, 0), w(1, 0)));
        const V other =
            where(is_green, mean_of_two(w(-1, 0), w(1, 0)), mean_of_four(w(-1, -1), w(-1, 1), w(1, -1), w(1, 1)));
        return {where(is_blue_row, other, own), green, where(is_blue_row, own, other)};
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// The (H, W, 3) RGB image of an (H, W) Bayer mosaic of `uint8` or `uint16`, by bilinear interpolation. The outermost
/// pixels repeat their neighbours, but a mosaic with a side below 3 is mirrored. Throws ShapeError for another rank.
template <Expression E>
[[nodiscard]] auto demosaic(const E& raw, Bayer pattern) {
    using T = detail::element_t<E>;
    using B = backend_t<E>;
    static_assert(std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t>,
                  "weft: demosaic takes uint8 or uint16; wf::cast the mosaic first");
    constexpr const char* name = "demosaic";
    if (raw.rank() != 2)
        detail::fail<ShapeError>(name, ": needs an (H, W) mosaic, but the shape is ", raw.shape());
    if (pattern > Bayer::bggr)
        detail::fail<ValueError>(name, ": there is no Bayer pattern ", static_cast<int>(pattern));
    const int padding = raw.size() != 0 && (raw.shape()[0] < 3 || raw.shape()[1] < 3) ? 1 : 0;
    const auto parity = [&](int place) { return detail::Scalar<T>{static_cast<T>((place + padding + 1) % 2)}; };
    const detail::Source mosaic = padding == 0 ? detail::as_source<B>(raw)
                                               : detail::as_source<B>(pad(detail::erased<B>(raw), 1, {Border::mirror}));
    const int margin = padding == 0 && raw.size() != 0 ? 1 : 0;
    const Shape inner{raw.shape()[0] - 2 * margin, raw.shape()[1] - 2 * margin};
    return detail::make_several_stencil<detail::Demosaic, B>(
        {name, nullptr, {}, inner, {1, 1}, {detail::BorderMode::valid}}, mosaic.shape(), {&mosaic, 1}, margin,
        detail::Taps<T, 1, 1>{}, parity(static_cast<int>(pattern) / 2), parity(static_cast<int>(pattern) % 2),
        detail::WindowStart<T>{}, detail::WindowStart<T>{});
}

} // namespace WEFT_ABI
} // namespace weft::image

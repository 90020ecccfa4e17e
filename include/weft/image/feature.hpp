#pragma once

// What the feature detectors share. Their sizes are run-time options, so each stage is chosen by a branch and erased:
// the kernels to compile are the sum of the choices, not their product.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/window.hpp>
#include <weft/ops/slice.hpp>

#include <concepts>
#include <cstdint>

namespace weft::image {
inline namespace WEFT_ISA {

/// Whose definition a function follows, where OpenCV's and the Arm Compute Library's differ in several ways.
enum class Convention : std::uint8_t { opencv, acl };

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// Any expression with the elements `T` on the backend `B`.
template <class T, class B>
using Erased = Leaf<T, B, true>;

template <class T, class B>
Erased<T, B> read_as(const Source& source) {
    return {{}, source.shape(), source};
}

template <Expression E>
auto type_erased(const E& expression) {
    return erased<backend_t<E>>(expression, Engine<backend_t<E>>::chain_evaluator());
}

template <class E>
constexpr void check_bytes() {
    static_assert(std::same_as<element_t<E>, std::uint8_t>,
                  "weft: this function takes images of uint8; wf::saturate_cast the image first");
}

inline void check_odd_size(const char* operation, const char* option, int size) {
    if (size != 3 && size != 5 && size != 7)
        fail<ValueError>(operation, ": the ", option, " must be 3, 5 or 7, not ", size);
}

/// Refuses NaN too.
inline void check_not_negative(const char* operation, const char* option, double value) {
    if (!(value >= 0))
        fail<ValueError>(operation, ": ", option, " must be 0 or more, not ", value);
}

inline void check_not_nan(const char* operation, const char* option, double value) {
    if (value != value)
        fail<ValueError>(operation, ": ", option, " must be a number, not NaN");
}

/// Throws ShapeError if Border::valid would leave nothing inside a margin.
inline void check_margin(const char* operation, const Shape& shape, const Border& border, int margin) {
    if (border == Border::valid && (shape[0] <= 2 * margin || shape[1] <= 2 * margin))
        fail<ShapeError>(operation, ": with Border::valid, a window of ", 2 * margin + 1, " does not fit shape ",
                         shape);
}

/// One channel of an (H, W) or (H, W, C) image, as (H, W).
template <class T, class B>
Erased<T, B> channel_of(const Erased<T, B>& image, Index number) {
    return image.rank() == 2 ? image : slice(image, _, _, number);
}

/// An (H, W) or (H, W, 1) image as (H, W). Throws ShapeError for any other.
template <Expression E>
auto only_channel(const char* operation, const E& image) {
    if (image.rank() != 2 && (image.rank() != 3 || image.shape()[2] != 1))
        fail<ShapeError>(operation, ": needs an (H, W) image of one channel, but the shape is ", image.shape());
    return channel_of(type_erased(image), 0);
}

} // namespace WEFT_ABI
} // namespace weft::detail

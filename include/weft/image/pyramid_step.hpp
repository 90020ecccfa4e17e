#pragma once

// `pyr_down` and `pyr_up`, which go from one level of a pyramid to the next.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/rounding.hpp>
#include <weft/image/interpolation.hpp>
#include <weft/image/rounding.hpp>
#include <weft/ops/bitwise.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace weft::image {
inline namespace WEFT_ISA {

/// Which of the blurred rows and columns `pyr_down` keeps.
enum class PyramidPhase : std::uint8_t {
    even, ///< 0, 2, 4 and so on, as OpenCV does
    last  ///< those that end with the last, as the Arm Compute Library does: the odd ones if their number is even
};

struct PyrDownOptions {
    Border border = Border::mirror;
    Rounding rounding = Rounding::half_up; ///< for integer images; `toward_zero` gives the Arm Compute Library's
    PyramidPhase phase = PyramidPhase::even;
};

struct PyrUpOptions {
    Border border = Border::mirror; ///< `mirror` applies after zeros are inserted, and any other before
    Rounding rounding = Rounding::half_up;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// Bytes, with whole weights that add up to 16 on each axis. Every sum fits 16 bits.
template <int Taps>
struct ByteBinomialResampling {
    using Pixel = std::uint8_t;
    using Weight = std::int8_t;
    using RowSum = std::uint16_t;
    using Kept = std::uint16_t;
    static constexpr ResamplingMethod method = ResamplingMethod::byte_binomial;
    static constexpr int taps = Taps;

    Rounding rounding;

    template <class V>
    WEFT_INLINE static V keep(const V& row_sum) {
        return row_sum;
    }

    template <class V>
    WEFT_INLINE static V term(const V& weight, const V& kept) {
        return weight * kept;
    }

    template <class V>
    [[nodiscard]] WEFT_INLINE auto finish(const V& sum) const {
        const RoundingBias bias(rounding, 256);
        V biased = sum + static_cast<std::uint16_t>(bias.positive);
        if (bias.if_odd != 0)
            biased = biased + ((sum >> 8) & 1);
        return convert<Pixel>(biased >> 8);
    }
};

/// `build` gives weights that are whole multiples of the rule's `unit`, and add up to 16 of them. `variants` has the
/// rule's `variant` for each axis.
template <class T, class B, int Taps>
Leaf<T, B, true> resample_binomially(const char* operation, const Source& input, const Shape& shape,
                                     const BorderRule& border, Rounding rounding, AxisTaps (*build)(const AxisRule&),
                                     const Shape& variants) {
    constexpr bool is_byte = std::same_as<T, std::uint8_t>;
    const auto rule = [&](std::size_t axis) {
        return AxisRule{build,       input.shape()[axis],        shape[axis],
                        border.mode, is_byte ? 1.0F : 1.0F / 16, variants[axis]};
    };
    if constexpr (is_byte)
        return resample<B>(operation, ByteBinomialResampling<Taps>{rounding}, input, shape, border, rule);
    else // 16 bits of a pixel and 8 of the weights fit a float exactly
        return resample<B>(operation, FloatResampling<T>{rounding}, input, shape, border, rule);
}

/// In place of a first position: the pixels that are nearest to those of the result.
inline constexpr Index nearest_centres = -1;

inline AxisTaps blurring_taps(const AxisRule& rule) {
    AxisTapsBuilder table(rule.inputs, rule.outputs, 5, rule.mode);
    for (Index x = 0; x < rule.outputs; ++x) {
        table.start(
            (rule.variant == nearest_centres ? (2 * x + 1) * rule.inputs / (2 * rule.outputs) : rule.variant + 2 * x) -
            2);
        for (const float weight : {1.0F, 4.0F, 6.0F, 4.0F, 1.0F})
            table.add(weight * rule.unit);
    }
    return table.take();
}

/// The 5 x 5 Gaussian, at every second row and column from `first` on.
template <class T, class B>
Leaf<T, B, true> blur_at(const char* operation, const Source& input, const Shape& size, const BorderRule& border,
                         Rounding rounding, const Shape& first) {
    return resample_binomially<T, B, 5>(operation, input, with_size(operation, input.shape(), size), border, rounding,
                                        &blurring_taps, first);
}

/// What the 5 x 5 Gaussian leaves of an image's height and width.
inline Shape blurred_size(const char* operation, const Shape& shape, const Border& border) {
    if (border != Border::valid)
        return {shape[0], shape[1]};
    if (shape[0] < 5 || shape[1] < 5)
        fail<ShapeError>(operation, ": with Border::valid, a window of 5 does not fit shape ", shape);
    return {shape[0] - 4, shape[1] - 4};
}

/// The rule's `variant` is how far before an extra position the one lies that fills it.
inline AxisTaps doubling_taps(const AxisRule& rule) {
    AxisTapsBuilder table(rule.inputs, rule.outputs, 3, rule.mode);
    for (Index position = 0; position < rule.outputs; ++position) {
        const Index x = position < 2 * rule.inputs ? position : position - rule.variant;
        const Index next = x / 2 + 1;
        table.start(next - 2);
        table.add(x % 2 == 0 ? 2 * rule.unit : 0);
        table.add((x % 2 == 0 ? 12.0F : 8.0F) * rule.unit);
        // The last pixel is followed by a zero, so it is its own mirror image.
        table.add(next == rule.inputs && rule.mode == BorderMode::mirror ? rule.inputs - 1 : next,
                  (x % 2 == 0 ? 2.0F : 8.0F) * rule.unit);
    }
    return table.take();
}

template <class T, class B>
Leaf<T, B, true> double_image(const char* operation, const Source& input, const Shape& size,
                              const image::PyrUpOptions& options) {
    const Shape shape = with_chosen_size(operation, input.shape(), size);
    for (std::size_t axis = 0; axis < 2; ++axis) {
        if (shape[axis] < 2 * input.shape()[axis] - 1 || shape[axis] > 2 * input.shape()[axis] + 1)
            fail<ShapeError>(operation, ": the size must be within 1 of twice that of ", input.shape(), ", not ", size);
    }
    const BorderRule border = filling_border(operation, options.border);
    // OpenCV fills an extra row from two before it, and an extra column from the one before.
    return resample_binomially<T, B, 3>(operation, input, shape, border, options.rounding, &doubling_taps, {2, 1});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Every second row and column of `gaussian_blur<5>(image)`, which leaves `(n + 1) / 2` of `n`.
template <Expression E>
[[nodiscard]] auto pyr_down(const E& image, const PyrDownOptions& options = {}) {
    using T = detail::element_t<E>;
    using B = backend_t<E>;
    detail::check_image<T>("pyr_down", image.shape());
    const Shape blurred = detail::blurred_size("pyr_down", image.shape(), options.border);
    const auto first = [&](std::size_t axis) {
        return (options.border == Border::valid ? 2 : 0) +
               (options.phase == PyramidPhase::last ? 1 - blurred[axis] % 2 : 0);
    };
    return detail::blur_at<T, B>(
        "pyr_down", detail::as_stored_source<B>(image), {(blurred[0] + 1) / 2, (blurred[1] + 1) / 2},
        static_cast<detail::BorderRule>(options.border), options.rounding, {first(0), first(1)});
}

/// Inserts zeros after each row and column, and blurs with four times the 5 x 5 Gaussian.
/// Throws ShapeError unless each of `{height, width}` is within 1 of twice the image's.
template <Expression E>
[[nodiscard]] auto pyr_up(const E& image, const Shape& size, const PyrUpOptions& options = {}) {
    using B = backend_t<E>;
    detail::check_image<detail::element_t<E>>("pyr_up", image.shape());
    return detail::double_image<detail::element_t<E>, B>("pyr_up", detail::as_stored_source<B>(image), size, options);
}

/// The same, to twice the height and width.
template <Expression E>
[[nodiscard]] auto pyr_up(const E& image) {
    detail::check_image<detail::element_t<E>>("pyr_up", image.shape());
    return pyr_up(image, {2 * image.shape()[0], 2 * image.shape()[1]});
}

} // namespace WEFT_ABI
} // namespace weft::image

#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/opaque.hpp>
#include <weft/core/rounding.hpp>
#include <weft/image/interpolation.hpp>
#include <weft/image/rounding.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/rearrange.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace weft::image {
inline namespace WEFT_ISA {

/// Where pixel `x` of a resized image lies in the original, along an axis that goes from `n` to `m` pixels.
enum class Sampling : std::uint8_t {
    half_pixel,   ///< `(x + 0.5) n / m - 0.5`: the edges of the two images coincide
    top_left,     ///< `x n / m`; with `nearest`, OpenCV's INTER_NEAREST
    align_corners ///< `x (n - 1) / (m - 1)`: the centres of the corner pixels coincide
};

/// The axes of the images that are resized.
enum class ResizeLayout : std::uint8_t {
    hwc,  ///< one image, (H, W) or (H, W, C)
    nhwc, ///< a batch, (N, H, W, C)
    chw,  ///< one planar image, (C, H, W)
    nchw  ///< a batch of planar images, (N, C, H, W)
};

struct ResizeOptions {
    Interpolation interpolation = Interpolation::bilinear;
    Sampling sampling = Sampling::half_pixel; ///< not used by `area`
    Border border = Border::replicate;
    Rounding rounding = Rounding::half_even; ///< for integer images; `toward_zero` gives the Arm Compute Library's
    ResizeLayout layout = ResizeLayout::hwc;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
struct NearestResampling {
    using Pixel = T;
    using Weight = void;
    using RowSum = T;
    using Kept = T;
    static constexpr ResamplingMethod method = ResamplingMethod::nearest;
    static constexpr int taps = 1;

    template <class V>
    WEFT_INLINE static V keep(const V& pixel) {
        return pixel;
    }

    template <class V>
    WEFT_INLINE static V term(const V& /*weight*/, const V& pixel) {
        return pixel;
    }

    template <class V>
    WEFT_INLINE static V finish(const V& pixel) {
        return pixel;
    }
};

/// OpenCV's bilinear arithmetic for bytes, with weights of 11 bits.
struct ByteBilinearResampling {
    using Pixel = std::uint8_t;
    using Weight = std::int16_t;
    using RowSum = std::int32_t;
    using Kept = std::int16_t;
    static constexpr ResamplingMethod method = ResamplingMethod::byte_bilinear;
    static constexpr int taps = 2;
    static constexpr float unit = 2048;

    template <class V>
    WEFT_INLINE static auto keep(const V& row_sum) {
        return convert<Kept>(row_sum >> 4);
    }

    template <class V>
    WEFT_INLINE static V term(const V& weight, const V& kept) {
        return high_product(weight, kept);
    }

    template <class V>
    WEFT_INLINE static auto finish(const V& sum) {
        return convert<Pixel>((sum + 2) >> 2);
    }
};

/// One axis of a resize.
class ResizedAxis {
public:
    template <AxisTaps (ResizedAxis::*Taps)() const>
    static AxisTaps build(const AxisRule& rule) {
        return (ResizedAxis(rule).*Taps)();
    }

    static AxisRule rule(Index inputs, Index outputs, const image::ResizeOptions& options) {
        using image::Interpolation;
        return {.build = options.interpolation == Interpolation::nearest    ? &build<&ResizedAxis::nearest>
                         : options.interpolation == Interpolation::bilinear ? &build<&ResizedAxis::bilinear>
                         : options.interpolation == Interpolation::bicubic  ? &build<&ResizedAxis::bicubic>
                                                                            : &build<&ResizedAxis::area>,
                .inputs = inputs,
                .outputs = outputs,
                .mode = static_cast<BorderRule>(options.border).mode,
                .variant = static_cast<Index>(options.sampling)};
    }

    explicit ResizedAxis(const AxisRule& rule)
        : inputs_(rule.inputs), outputs_(rule.outputs), sampling_(static_cast<image::Sampling>(rule.variant)),
          mode_(rule.mode) {
        const double n = static_cast<double>(inputs_);
        const double m = static_cast<double>(outputs_);
        // OpenCV inverts the ratio, and its last bit decides which pixel is the nearest.
        step_ = sampling_ != image::Sampling::align_corners ? 1 / rounded_quotient(m, n)
                : outputs_ == 1                             ? 0
                                                            : (n - 1) / (m - 1);
    }

    [[nodiscard]] AxisTaps nearest() const {
        AxisTapsBuilder table(inputs_, outputs_, 1, BorderMode::replicate);
        for (Index x = 0; x < outputs_; ++x) {
            if (sampling_ == image::Sampling::half_pixel)
                table.start((2 * x + 1) * inputs_ / (2 * outputs_));
            else if (sampling_ == image::Sampling::top_left || outputs_ == 1)
                table.start(static_cast<Index>(coordinate(x)));
            else
                table.start((2 * x * (inputs_ - 1) + outputs_ - 1) / (2 * (outputs_ - 1)));
            table.add(1);
        }
        return table.take();
    }

    /// OpenCV's whole weights, which come from a coordinate that is rounded to `float`.
    [[nodiscard]] AxisTaps byte_bilinear() const {
        AxisTapsBuilder table(inputs_, outputs_, 2, mode_);
        for (Index x = 0; x < outputs_; ++x) {
            const float fraction = start_at(table, static_cast<float>(coordinate(x)), 0);
            table.add(local::rint((1 - fraction) * ByteBilinearResampling::unit));
            table.add(local::rint(fraction * ByteBilinearResampling::unit));
        }
        return table.take();
    }

    [[nodiscard]] AxisTaps bilinear() const {
        AxisTapsBuilder table(inputs_, outputs_, 2, mode_);
        for (Index x = 0; x < outputs_; ++x) {
            const float fraction = start_at(table, coordinate(x), 0);
            table.add(1 - fraction);
            table.add(fraction);
        }
        return table.take();
    }

    [[nodiscard]] AxisTaps bicubic() const {
        constexpr double a = -0.75;
        // The weights at the distances t and 1 + t.
        const auto inner = [](double t) { return unfused(unfused((unfused((a + 2) * t) - (a + 3)) * t) * t) + 1; };
        const auto outer = [](double t) { return a * t * (t - 1) * (t - 1); };
        AxisTapsBuilder table(inputs_, outputs_, 4, mode_);
        for (Index x = 0; x < outputs_; ++x) {
            const double t = start_at(table, coordinate(x), 1);
            for (const double weight : {outer(t), inner(t), inner(1 - t), outer(1 - t)})
                table.add(static_cast<float>(weight));
        }
        return table.take();
    }

    /// In units of which an input pixel has `outputs_`, output pixel `x` covers `inputs_` from `x * inputs_` on.
    [[nodiscard]] AxisTaps area() const {
        const Index count = inputs_ % outputs_ == 0 ? inputs_ / outputs_ : inputs_ / outputs_ + 2;
        AxisTapsBuilder table(inputs_, outputs_, count, BorderMode::replicate);
        for (Index x = 0; x < outputs_; ++x) {
            const Index first = x * inputs_ / outputs_;
            table.start(first);
            Index covered = x * inputs_;
            for (Index tap = first; tap < first + count; ++tap) {
                const Index end = (tap + 1) * outputs_ < (x + 1) * inputs_ ? (tap + 1) * outputs_ : (x + 1) * inputs_;
                table.add(static_cast<float>(static_cast<double>(end - covered) / static_cast<double>(inputs_)));
                covered = end;
            }
        }
        return table.take();
    }

private:
    [[nodiscard]] double coordinate(Index x) const {
        const double shift = sampling_ == image::Sampling::half_pixel ? 0.5 : 0;
        return unfused((static_cast<double>(x) + shift) * step_) - shift;
    }

    /// Starts a run of taps `lead` before a coordinate's cell, and returns its fraction.
    static float start_at(AxisTapsBuilder& table, double coordinate, Index lead) {
        const double cell = local::floor(coordinate);
        table.start(static_cast<Index>(cell) - lead);
        return static_cast<float>(coordinate - cell);
    }

    Index inputs_;
    Index outputs_;
    image::Sampling sampling_;
    BorderMode mode_;
    double step_;
};

/// The `truncation_slack` of a resize of whole pixels in floating point.
inline float resize_slack(const Shape& from, const Shape& to, image::Interpolation interpolation, Rounding rounding) {
    Index roundings = 0;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        // One for each tap and two for the weights. Bicubic's count twice, since some of its weights cancel.
        roundings += interpolation == image::Interpolation::area      ? from[axis] / local::max<Index>(to[axis], 1) + 4
                     : interpolation == image::Interpolation::bicubic ? 12
                                                                      : 4;
    }
    return truncation_slack(rounding, static_cast<double>(roundings));
}

/// A batch or the planes of an image, as images that lie below each other.
struct ImageStack {
    Shape whole;
    std::size_t row_axis;
    Shape image;
    Index count = 1;

    WEFT_PLANNING ImageStack(const char* operation, const Shape& shape, image::ResizeLayout layout)
        : whole(shape), row_axis(layout == image::ResizeLayout::hwc    ? 0
                                 : layout == image::ResizeLayout::nchw ? 2
                                                                       : 1) {
        if (layout > image::ResizeLayout::nchw)
            fail<ValueError>(operation, ": there is no layout ", static_cast<int>(layout));
        if (layout == image::ResizeLayout::hwc)
            check_image<float>(operation, shape);
        else if (shape.size() != (layout == image::ResizeLayout::chw ? 3 : 4))
            fail<ShapeError>(operation, ": the layout is ",
                             layout == image::ResizeLayout::nhwc  ? "(N, H, W, C)"
                             : layout == image::ResizeLayout::chw ? "(C, H, W)"
                                                                  : "(N, C, H, W)",
                             ", but the shape is ", shape);
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (axis < row_axis)
                count *= shape[axis];
            else
                image.push_back(shape[axis]);
        }
    }

    /// The shape of the one tall image that they make up, if each has this height and width.
    [[nodiscard]] Shape tall(const Shape& size) const {
        Shape shape = image;
        shape[0] = count * size[0];
        shape[1] = size[1];
        return shape;
    }

    [[nodiscard]] Shape resized(const Shape& size) const {
        Shape shape = whole;
        shape[row_axis] = size[0];
        shape[row_axis + 1] = size[1];
        return shape;
    }
};

/// Where a resized image lies in a result, whose other pixels are a constant. Each member has the vertical value first.
struct ResizedPlace {
    Shape size;
    Shape corner;
    Shape outer;
};

/// Whether every pixel of a resized axis lies exactly on one of the original, which is then the nearest.
inline bool hits_pixels(Index inputs, Index outputs, const image::ResizeOptions& options) {
    return inputs == outputs ||
           (options.sampling == image::Sampling::half_pixel && options.interpolation != image::Interpolation::area &&
            inputs < Index{1} << 22U && outputs != 0 && inputs % outputs == 0 && inputs / outputs % 2 == 1);
}

/// `outside` gives the constant, both for the options' border and around the resized images.
template <class E, class T = element_t<E>, class B = backend_t<E>>
Leaf<T, B, true> resize_into(const char* operation, const E& images, const ImageStack& stack, const ResizedPlace& place,
                             const image::ResizeOptions& options, const BorderRule& outside) {
    check_pixel_type<T>();
    const Shape shape = stack.tall(place.outer);
    check_image_sides(operation, stack.tall(stack.image));
    check_image_sides(operation, shape);
    Source input = as_stored_source<B>(images);
    const auto resample_by = [&](const auto& recipe, AxisTaps (*build)(const AxisRule&)) {
        reshape_source(input, stack.tall(stack.image));
        return as_source<B>(resample<B>(operation, recipe, input, shape, outside, [&](std::size_t axis) {
            AxisRule rule = ResizedAxis::rule(stack.image[axis], place.size[axis], options);
            rule.build = build != nullptr ? build : rule.build;
            rule.images = axis == 0 ? stack.count : 1;
            rule.corner = place.corner[axis];
            rule.outer = place.outer[axis];
            return rule;
        }));
    };
    const auto result = [&](const Source& node) -> Leaf<T, B, true> {
        const Shape whole = stack.resized(place.outer);
        return {Input<T>{}, whole, Source{node.origin, Layout(whole), node.type}};
    };
    const bool keeps_size = place.size[0] == stack.image[0] && place.size[1] == stack.image[1];
    if (keeps_size && stack.resized(place.outer) == stack.whole) {
        border_element(operation, outside, input.type); // for its check
        return result(make_copy_node(operation, input));
    }
    if (options.interpolation == image::Interpolation::nearest || keeps_size ||
        (!Float<T> && hits_pixels(stack.image[0], place.size[0], options) &&
         hits_pixels(stack.image[1], place.size[1], options)))
        return result(resample_by(NearestResampling<T>{}, &ResizedAxis::build<&ResizedAxis::nearest>));
    if constexpr (std::same_as<T, std::uint8_t>) {
        if (options.interpolation == image::Interpolation::bilinear && options.rounding != Rounding::toward_zero)
            return result(resample_by(ByteBilinearResampling{}, &ResizedAxis::build<&ResizedAxis::byte_bilinear>));
    }
    const float slack = Float<T> ? 0 : resize_slack(stack.image, place.size, options.interpolation, options.rounding);
    return result(resample_by(FloatResampling<T>{options.rounding, slack}, nullptr));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Resizes each channel to `{height, width}`. Only `area` averages away what a smaller image cannot show.
/// Throws ShapeError for a size below 1 x 1 or a rank that the layout does not have, and ValueError for Border::valid.
template <Expression E>
[[nodiscard]] auto resize(const E& image, const Shape& size, const ResizeOptions& options = {}) {
    const detail::ImageStack stack("resize", image.shape(), options.layout);
    const Shape resized = detail::with_chosen_size("resize", stack.image, size);
    return detail::resize_into("resize", image, stack, {resized, {0, 0}, resized}, options,
                               detail::filling_border("resize", options.border));
}

} // namespace WEFT_ABI
} // namespace weft::image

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

struct ResizeOptions {
    Interpolation interpolation = Interpolation::bilinear;
    Sampling sampling = Sampling::half_pixel; ///< not used by `area`
    Border border = Border::replicate;
    Rounding rounding = Rounding::half_even; ///< for integer images; `toward_zero` gives the Arm Compute Library's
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
    ResizedAxis(Index inputs, Index outputs, const image::ResizeOptions& options)
        : inputs_(inputs), outputs_(outputs), sampling_(options.sampling),
          mode_(static_cast<BorderRule>(options.border).mode) {
        const double n = static_cast<double>(inputs);
        const double m = static_cast<double>(outputs);
        // OpenCV inverts the ratio, and its last bit decides which pixel is the nearest.
        step_ = sampling_ != image::Sampling::align_corners ? 1 / rounded_quotient(m, n)
                : outputs == 1                              ? 0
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

    [[nodiscard]] AxisTaps taps(image::Interpolation interpolation) const {
        return interpolation == image::Interpolation::nearest    ? nearest()
               : interpolation == image::Interpolation::bilinear ? bilinear()
               : interpolation == image::Interpolation::bicubic  ? bicubic()
                                                                 : area();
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

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Resizes each channel to `{height, width}`. Only `area` averages away what a smaller image cannot show.
/// Throws ShapeError for a size below 1 x 1, and ValueError for Border::valid.
template <Expression E>
[[nodiscard]] auto resize(const E& image, const Shape& size, const ResizeOptions& options = {}) {
    using T = detail::element_t<E>;
    using B = backend_t<E>;
    using Axis = detail::ResizedAxis;
    detail::check_image<T>("resize", image.shape());
    const Shape shape = detail::with_chosen_size("resize", image.shape(), size);
    const detail::BorderRule border = detail::filling_border("resize", options.border);
    const detail::Source input = detail::as_stored_source<B>(image);
    if (shape == input.shape()) {
        detail::border_element("resize", border, input.type); // for its check
        return detail::Leaf<T, B, true>(detail::Input<T>{}, shape, detail::make_copy_node("resize", input));
    }
    const auto resample = [&](const auto& recipe, detail::AxisTaps (Axis::*taps)() const) {
        return detail::resample<B>("resize", recipe, input, shape, border, [&](std::size_t axis) {
            return (Axis(input.shape()[axis], shape[axis], options).*taps)();
        });
    };
    if (options.interpolation == Interpolation::nearest)
        return resample(detail::NearestResampling<T>{}, &Axis::nearest);
    if constexpr (std::same_as<T, std::uint8_t>) {
        if (options.interpolation == Interpolation::bilinear && options.rounding != Rounding::toward_zero)
            return resample(detail::ByteBilinearResampling{}, &Axis::byte_bilinear);
    }
    const float slack =
        detail::Float<T> ? 0 : detail::resize_slack(input.shape(), shape, options.interpolation, options.rounding);
    return resample(detail::FloatResampling<T>{options.rounding, slack},
                    options.interpolation == Interpolation::bilinear  ? &Axis::bilinear
                    : options.interpolation == Interpolation::bicubic ? &Axis::bicubic
                                                                      : &Axis::area);
}

} // namespace WEFT_ABI
} // namespace weft::image

#pragma once

// The short-time Fourier transform. Its frames are a view whose rows overlap, and the window is their prologue.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/fft/transforms.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/sliding_window.hpp>
#include <weft/ops/trigonometric.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

namespace weft::fft {
inline namespace WEFT_ISA {

struct StftOptions {
    std::optional<std::int64_t> hop{}; ///< from one frame to the next; by default a quarter of the window, or 1
    std::optional<std::int64_t> n{};   ///< each frame is padded with zeros to this many points; by default it is not
    /// Anything but `valid` extends the signal by half a window at each end, so frame i is centred on sample i `hop`.
    Border border = Border::valid;
    Norm norm = Norm::backward;
};

} // namespace WEFT_ISA
} // namespace weft::fft

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

struct Framing {
    Index width;
    Index hop;
    Index points;
    Index margin; ///< that the border adds at each end

    WEFT_PLANNING Framing(const char* operation, const Shape& window, const fft::StftOptions& options)
        : width(element_count(window)), hop(options.hop ? *options.hop : local::max<Index>(width / 4, 1)),
          points(options.n ? *options.n : width),
          margin(static_cast<BorderRule>(options.border).mode == BorderMode::valid ? 0 : width / 2) {
        if (window.size() != 1 || width == 0)
            fail<ShapeError>(operation, ": the window must be a vector that is not empty, but its shape is ", window);
        if (hop < 1)
            fail<ValueError>(operation, ": the hop must be at least 1, but it is ", hop);
        if (points < width)
            fail<ValueError>(operation, ": a window of ", width, " does not fit a transform of ", points, " points");
    }
};

/// Pads the last axes of `x` by the same amounts in turn, before and after.
template <class E>
auto padded_last(const char* operation, const E& x, const Shape& last_before, const Shape& last_after, Border border) {
    using T = canonical_t<element_t<E>>;
    using B = backend_t<E>;
    Shape before;
    Shape after;
    for (std::size_t left = x.shape().size(); left > 0; --left) {
        before.push_back(left <= last_before.size() ? last_before[last_before.size() - left] : 0);
        after.push_back(left <= last_after.size() ? last_after[last_after.size() - left] : 0);
    }
    const BorderRule rule = static_cast<BorderRule>(border);
    const Shape shape = padded_shape(x.shape(), before, after, rule.mode);
    T constant{};
    std::memcpy(static_cast<void*>(&constant), border_element(operation, rule, dtype_of<T>).data(), sizeof(T));
    return pad_boxes(make_piece<T, B>(x, x.shape()), shape, before, rule.mode, make_piece<T, B>(constant, {}))
        .template finish<T, B>(operation, shape);
}

/// Adds up frames (..., count, width) that start `hop` apart, and leaves out the margins.
template <class E>
auto overlap_added(const E& frames, const Framing& framing) {
    const std::size_t axis = frames.shape().size() - 2;
    const Index count = frames.shape()[axis];
    const Index terms = divide_up(framing.width, framing.hop);
    const Index pitch = terms * framing.hop;
    const auto padded =
        padded_last("istft", frames, {terms - 1, 0}, {terms - 1, pitch - framing.width}, Border::constant(0));
    // Each hop of the signal is the sum of the last hop of one frame, the last but one of the next, and so on.
    const auto pieces = reindex(padded, [&](const Layout& layout) {
        Shape shape = layout.shape();
        Shape strides = layout.strides();
        shape[axis] = count + terms - 1;
        shape[axis + 1] = terms;
        strides[axis + 1] = pitch - framing.hop;
        shape.push_back(framing.hop);
        strides.push_back(1);
        return Layout(shape, strides, layout.offset() + pitch - framing.hop);
    });
    Shape shape = leading_axes(frames.shape(), axis);
    shape.push_back((count + terms - 1) * framing.hop);
    const Index length = (count - 1) * framing.hop + framing.width - 2 * framing.margin;
    return reindex(weft::reshape(weft::sum(pieces, -2), shape),
                   [&](const Layout& layout) { return narrow_axis(layout, axis, framing.margin, length); });
}

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::fft {
inline namespace WEFT_ABI {

/// The periodic Hann window of `n` points, whose shifts by `n / 2` add up to 1. Throws ValueError if `n` is below 1.
template <std::floating_point T = float, Backend B = Cpu>
[[nodiscard]] Tensor<T, B> hann(std::int64_t n) {
    if (n < 1)
        detail::fail<ValueError>("hann: a window has at least 1 point, but its length is ", n);
    const auto sine = weft::sin(detail::positions<B>("hann", {n}) * (3.141592653589793 / static_cast<double>(n)));
    return n == 1 ? weft::ones<T, B>({1}) : Tensor<T, B>(weft::cast<T>(sine * sine));
}

/// The transform of each frame of the last axis times `window`, as (..., frames, frequencies). Real frames give `rfft`,
/// and complex ones `fft`. Throws ShapeError if the window is no vector or exceeds the signal, and ValueError for a hop
/// below 1, or an `n` below the window's length.
template <Expression E, Expression W>
[[nodiscard]] auto stft(const E& x, const W& window, const StftOptions& options = {}) {
    using B = detail::settled_t<detail::shared_backend_t<detail::AnyBackend, E, W>>;
    using T = detail::canonical_t<value_type_t<E>>;
    const detail::fourier::Framing framing("stft", window.shape(), options);
    const std::size_t axis = detail::normalize_axis("stft", -1, x.shape());
    detail::Source source = detail::as_stored_source<B>(detail::precise(x));
    if (framing.margin != 0)
        source = detail::as_source<B>(detail::fourier::padded_last("stft",
                                                                   detail::Leaf<T, B, true>({}, source.shape(), source),
                                                                   framing.margin, framing.margin, options.border));
    source.layout = detail::frame_layout("stft", source.layout, axis, framing.width, framing.hop);
    const auto frames = detail::Leaf<T, B, true>({}, source.shape(), source) * window;
    return detail::fourier::transformed<false, !detail::Complex<detail::element_t<decltype(frames)>>>(
        "stft", frames, Options{framing.points, -1, options.norm});
}

/// The real signal whose `stft` with the same window and options is nearest to `z`. Samples that no window weighs are
/// 0. Throws as `stft` does, and ShapeError unless `z` is (..., frames, n / 2 + 1) with at least one frame.
template <Expression E, Expression W>
[[nodiscard]] auto istft(const E& z, const W& window, const StftOptions& options = {}) {
    using B = detail::settled_t<detail::shared_backend_t<detail::AnyBackend, E, W>>;
    using T = detail::fourier::precision_t<E>;
    const detail::fourier::Framing framing("istft", window.shape(), options);
    const std::size_t rank = z.shape().size();
    if (rank < 2 || z.shape()[rank - 1] != framing.points / 2 + 1 || z.shape()[rank - 2] == 0)
        detail::fail<ShapeError>("istft: takes (..., frames, ", framing.points / 2 + 1,
                                 ") with at least one frame, but the shape is ", z.shape());
    const auto weights = detail::erased<B>(weft::cast<T>(window));
    const auto frames = detail::reindex(
        detail::fourier::transformed<true, true>("istft", z, Options{framing.points, -1, options.norm}),
        [&](const detail::Layout& layout) { return detail::narrow_axis(layout, rank - 1, 0, framing.width); });
    const auto energy = detail::fourier::overlap_added(
        weft::broadcast_to(weights, {z.shape()[rank - 2], framing.width}) * weights, framing);
    return weft::where(energy > 0, detail::fourier::overlap_added(frames * weights, framing) / energy, 0);
}

} // namespace WEFT_ABI
} // namespace weft::fft

#pragma once

// A transposed convolution of volumes. Along the depth, each phase of the stride is a plain convolution, so its planes
// are stacked as the channels of images, whose height and width then go through the transposed convolution of images.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/nn/conv3d.hpp>
#include <weft/nn/conv_transpose.hpp>

#include <cstdint>
#include <utility>

namespace weft::nn {
inline namespace WEFT_ISA {

struct ConvTranspose3dOptions {
    WindowSize3d stride = 1;
    /// Cut from the result: `{front, top, left, back, bottom, right}`, `{depth, height, width}` or one number.
    Padding3d padding = 0;
    /// Added at the end of each axis. It is less than the stride or the dilation.
    WindowSize3d output_padding = 0;
    WindowSize3d dilation = 1;
    std::int64_t groups = 1;
    /// `nhwc` is (N, D, H, W, C), and `nchw` is (N, C, D, H, W).
    Layout layout = Layout::nhwc;
    /// For the height and the width.
    ConvAlgorithm algorithm = ConvAlgorithm::automatic;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The options for the height and the width of channels-last planes.
inline nn::ConvTransposeOptions plane_options(const nn::ConvTranspose3dOptions& options) {
    const auto plane = [](const WindowSize3d& size) { return WindowSize{size.height, size.width}; };
    const nn::Padding3d& cut = options.padding;
    return {plane(options.stride),
            {cut.before.height, cut.before.width, cut.after.height, cut.after.width},
            plane(options.output_padding),
            plane(options.dilation),
            options.groups,
            nn::Layout::nhwc,
            options.algorithm};
}

template <Expression X, Expression W, Expression... Bias>
auto convolve_volumes_transposed(const X& x, const W& weights, const nn::ConvTranspose3dOptions& options,
                                 const Bias&... bias) {
    using B = product_backend_t<X, W>;
    using Sum = typename product_types_t<X, W>::Sum;
    constexpr const char* name = "conv_transpose3d";
    const Shape& taps = weights.shape();
    check_option_range(name, "the stride", options.stride.shape(), 1);
    check_option_range(name, "the padding", options.padding.shape(), 0);
    check_kernel(name, "(in, out / groups, kd, kh, kw)", taps, options.dilation.shape(), options.groups);
    const Shape shape = transposed_shape(name, x.shape(), taps, options);
    const Index channel_axis = options.layout == nn::Layout::nchw ? 1 : 4;
    const auto volumes = erased<B>(weft::moveaxis(x, channel_axis, 4));
    const auto kernels = erased<B>(weft::swapaxes(weights, 1, 2));
    const auto along_depth = [](const auto& all, const EvenSteps& steps) {
        return reindex(all, [&](const Layout& layout) { return narrow_steps(layout, 1, steps); });
    };

    const Slide depth{taps[2], options.stride.depth, options.dilation.depth, options.padding.before.depth,
                      options.padding.after.depth};
    const List<StridePhase> phases = phases_of(depth, volumes.shape()[1], shape[1]);
    const Source no_sums = zero_sums<Sum, B>(name, {shape[4]});
    const auto untouched = with_bias(name, Leaf<Sum, B, true>({}, no_sums.shape(), no_sums), bias...);
    using T = element_t<decltype(untouched)>;
    const Layout whole(shape);
    Assembly assembly;
    if (std::cmp_less(phases.size(), local::min(depth.stride, shape[1])))
        assembly.write(whole, make_piece<T, B>(untouched, shape));
    for (const StridePhase& phase : phases) {
        const auto planes = convolve_transposed(
            name, stacked_planes(name, along_depth(volumes, phase.inputs), phase.slide, 0),
            weft::reshape(along_depth(kernels, phase.taps), {taps[0] * phase.taps.count, taps[1], taps[3], taps[4]}),
            plane_options(options), {}, bias...);
        const Layout place = narrow_steps(whole, 1, phase.outputs);
        assembly.write(place, make_piece<T, B>(weft::reshape(planes, place.shape()), place.shape()));
    }
    return weft::moveaxis(std::move(assembly).finish<T, B>(name, shape), 4, channel_axis);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// PyTorch's `conv_transpose3d` of a batch of volumes with weights (in, out / groups, kd, kh, kw). Extents, types and
/// errors are those of `conv_transpose2d`.
template <Expression X, Expression W>
[[nodiscard]] auto conv_transpose3d(const X& x, const W& weights, const ConvTranspose3dOptions& options = {}) {
    return detail::convolve_volumes_transposed(x, weights, options);
}

/// The same, plus a bias (out,).
template <Expression X, Expression W, Expression C>
[[nodiscard]] auto conv_transpose3d(const X& x, const W& weights, const C& bias,
                                    const ConvTranspose3dOptions& options = {}) {
    return detail::convolve_volumes_transposed(x, weights, options, bias);
}

} // namespace WEFT_ABI
} // namespace weft::nn

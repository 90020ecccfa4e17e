#pragma once

// The rules for shapes and options that all convolutions share.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/product/convolution.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Throws ValueError unless each of an option's numbers is from `least` to 2^31 - 1, which keeps sums from overflowing.
WEFT_PLANNING inline void check_option_range(const char* operation, const char* option, const Shape& values,
                                             Index least) {
    for (const Index value : values) {
        if (value < least || value > std::numeric_limits<std::int32_t>::max())
            fail<ValueError>(operation, ": ", option, " must be from ", least, " to 2^31 - 1, but is ", values);
    }
}

/// Checks weights whose first axis is divided among the groups, and whose last axes are a kernel with this dilation.
WEFT_PLANNING inline void check_kernel(const char* operation, const char* axes, const Shape& weights,
                                       const Shape& dilation, Index groups) {
    check_option_range(operation, "the dilation", dilation, 1);
    if (groups < 1)
        fail<ValueError>(operation, ": groups must be at least 1, but is ", groups);
    if (weights.size() != dilation.size() + 2)
        fail<ShapeError>(operation, ": the weights must be ", axes, ", but their shape is ", weights);
    if (weights[0] % groups != 0)
        fail<ShapeError>(operation, ": ", groups, " groups do not divide the first axis of the weights ", weights);
    for (std::size_t axis = 0; axis < dilation.size(); ++axis) {
        if (weights[axis + 2] == 0)
            fail<ShapeError>(operation, ": the kernel of the weights ", weights, " is empty");
        if (weights[axis + 2] > (Index{1} << 60U) / dilation[axis])
            fail<ShapeError>(operation, ": the kernel of the weights ", weights, " is too large for the dilation ",
                             dilation);
    }
}

/// Checks the rank of a batch with `spatial` axes besides its first and its channels.
WEFT_PLANNING inline void check_batch_rank(const char* operation, const Shape& input, std::size_t spatial) {
    if (input.size() != spatial + 2)
        fail<ShapeError>(operation, ": the input needs ", spatial + 2, " axes, but its shape is ", input);
}

/// Checks that the input has the channels that the weights (out, in / groups, ...) take.
WEFT_PLANNING inline void check_input_channels(const char* operation, const Shape& input, Index channels,
                                               const Shape& weights, Index groups) {
    if (channels % groups != 0 || channels / groups != weights[1])
        fail<ShapeError>(operation, ": the input ", input, " has ", channels,
                         " channels in this layout, but the weights ", weights, " take ", weights[1],
                         groups == 1 ? "" : text(" in each of ", groups, " groups"));
}

WEFT_PLANNING inline void check_window_fits(const char* operation, const Shape& input, Index extent,
                                            const Slide& slide) {
    if (slide.reach() > extent + slide.before + slide.after)
        fail<ShapeError>(operation, ": a kernel that spans ", slide.reach(), " does not fit an axis of ", extent,
                         " with padding ", slide.before, " and ", slide.after, ", in the input ", input);
}

/// Checks the choice of an algorithm for sums of the given type.
WEFT_PLANNING inline void check_algorithm(const char* operation, const Convolution& convolution, DType sum) {
    if (convolution.winograd_tile != 0 && convolution.winograd_tile != 2 && convolution.winograd_tile != 4)
        fail<ValueError>(operation, ": winograd_tile must be 0, 2 or 4, but is ", convolution.winograd_tile);
    if (convolution.algorithm != ConvAlgorithm::winograd)
        return;
    if (sum != dtype_of<float>)
        fail<ValueError>(operation, ": winograd needs float, half or bfloat16 elements, not ",
                         sum == dtype_of<double> ? "double" : "integer or quantised ones");
    const Slide& down = convolution.axes[0];
    const Slide& across = convolution.axes[1];
    if (const char* obstacle = convolution.winograd_obstacle())
        fail<ValueError>(operation, ": winograd needs ", obstacle, ", but the kernel is ", down.taps, " x ",
                         across.taps, " with stride ", Shape{down.stride, across.stride}, ", dilation ",
                         Shape{down.dilation, across.dilation}, " and groups ", convolution.groups);
}

/// `make_convolution`, also for images without pixels or channels, whose sums are 0.
template <class Types, class B>
WEFT_PLANNING Source convolve_sources(const char* operation, const Source& images, const Source& weights,
                                      const Convolution& convolution, const ProductExtras& extras = {}) {
    const Shape& input = images.shape();
    if (input[1] != 0 && input[2] != 0 && input[3] != 0)
        return make_convolution<Types, B>(operation, images, weights, convolution, extras);
    const Shape shape{input[0], convolution.axes[0].places(input[1]), convolution.axes[1].places(input[2]),
                      weights.shape()[0]};
    check_shape(operation, shape);
    return zero_sums<typename Types::Sum, B>(operation, shape);
}

} // namespace WEFT_ABI
} // namespace weft::detail

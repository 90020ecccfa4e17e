#pragma once

// A convolution, as a matrix product whose left rows are the patches of images.

#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/product/product.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace weft {
inline namespace WEFT_ISA {

/// How a convolution is computed. `automatic` chooses by its shapes and the device.
enum class ConvAlgorithm : std::uint8_t { automatic, direct, gemm, winograd };

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// How a window moves along one axis.
struct Slide {
    Index taps = 1;
    Index stride = 1;
    Index dilation = 1;
    Index before = 0; ///< padding
    Index after = 0;

    /// From the first tap to the last, both included.
    [[nodiscard]] constexpr Index reach() const { return (taps - 1) * dilation + 1; }
    /// How many places the window takes on an axis that it fits.
    [[nodiscard]] constexpr Index places(Index extent) const {
        return (extent + before + after - reach()) / stride + 1;
    }
};

struct Convolution {
    std::array<Slide, 2> axes; ///< down and across
    Index groups = 1;
    ConvAlgorithm algorithm = ConvAlgorithm::automatic;
    Index winograd_tile = 0; ///< 2 or 4, or 0 if the backend chooses

    /// Why Winograd's algorithm cannot compute this in `float`, or null if it can.
    [[nodiscard]] const char* winograd_obstacle() const {
        for (const Slide& axis : axes) {
            if (axis.stride != 1)
                return "a stride of 1";
            if (axis.dilation != 1 && axis.taps != 1)
                return "a dilation of 1";
            if (axis.taps % 2 == 0 || axis.taps > 7)
                return "a kernel whose sides are 1, 3, 5 or 7";
        }
        if (axes[0].taps * axes[1].taps == 1)
            return "a kernel larger than 1 x 1";
        return groups == 1 ? nullptr : "one group";
    }
};

/// Takes (N, H, W, C) and weights (O, C / groups, KH, KW), with any strides and none of them empty but N and O, to
/// (N, OH, OW, O). Padding holds the left zero point. If the algorithm is `winograd`, the node is `float` and there is
/// no obstacle.
struct ConvolutionNode : ProductNode, Convolution {
    ConvolutionNode(const Step& step, DType sum, const Source& images, const Source& weights,
                    const ProductExtras& extras, const Convolution& convolution)
        : ProductNode(step, sum, images, weights, extras), Convolution(convolution) {}
};

/// The source of a convolution whose shapes have been checked, of type `Types::Sum`.
template <class Types, class B>
WEFT_PLANNING Source make_convolution(const char* operation, const Source& images, const Source& weights,
                                      const Convolution& convolution, const ProductExtras& extras = {}) {
    constexpr DType sum = dtype_of<typename Types::Sum>;
    Step step;
    step.name = operation;
    step.shape = {images.shape()[0], convolution.axes[0].places(images.shape()[1]),
                  convolution.axes[1].places(images.shape()[2]), weights.shape()[0]};
    check_shape(operation, step.shape);
    // A backend may make a padded copy, which a long stride leaves far larger than the result.
    const auto padded = [&](std::size_t axis) {
        return images.shape()[axis + 1] + convolution.axes[axis].before + convolution.axes[axis].after;
    };
    check_shape(operation, {images.shape()[0], padded(0), padded(1), images.shape()[3]});
    step.evaluator = Products<B>::template convolution_evaluator<real_only_t<typename Types::Factor>>();
    return {make_recycled<const ConvolutionNode>(step, sum, images, weights, extras, convolution), Layout(step.shape),
            sum};
}

} // namespace WEFT_ABI
} // namespace weft::detail

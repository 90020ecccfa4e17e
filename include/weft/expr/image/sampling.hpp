#pragma once

// Gathers at computed coordinates: a stencil whose window lies anywhere in an (H, W) or (H, W, C) input. As for any
// stencil, the border rule is the node's, so no coordinate can lead outside the input.
//
// The coordinates (u, v) of each pixel of the result are two float inputs, or two formulas of its column and row.
// A recipe `R` gives the rest of the arithmetic, in any domain.
//     Pixel                 the type of the input and the result
//     side                  of the window
//     cell(coordinate)      where the window starts, as a whole float
//     blend(taps, du, dv)   a channel of the result, from its row-major taps and the coordinates less their cells.
//                           Taps and result are `sample_t<Pixel>`, and the result must fit a `Pixel`.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/recycling.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/image/pixel_node.hpp>
#include <weft/expr/image/resampling.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/routine.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
using sample_t = std::conditional_t<Float<T>, arithmetic_t<T>, std::int32_t>;

/// Where the windows of some pixels lie along one axis.
template <class Domain>
struct Cell {
    decltype(Domain::literal(std::int32_t{})) start;
    decltype(Domain::literal(float{})) fraction;
};

/// Coordinates are clamped to where a window's positions still fit `int32`. NaN is as far out as -infinity.
template <class R, class V>
WEFT_INLINE Cell<typename V::domain> find_cell(const R& recipe, const V& coordinate) {
    constexpr float farthest = 0x1p30F;
    const V clamped = primitive<Op::minimum, float>(primitive<Op::maximum, float>(-farthest, coordinate), farthest);
    const V start = recipe.cell(clamped);
    return {V::domain::template convert<std::int32_t>(start), primitive<Op::subtract, float>(clamped, start)};
}

struct SamplingRule {
    BorderMode mode; ///< not `valid`
    ElementBytes constant;
    /// Gives u and v, each from a column and a row of its own. If it is null, they are the second and third inputs.
    std::shared_ptr<const Program> coordinates;
    /// Whether those are known to be `affine * (x, y, 1)`, for this row-major matrix.
    bool is_affine = false;
    std::array<float, 6> affine{};
};

/// The program for two formulas, each of which reads a column and a row as floats.
template <class B, class U, class V>
std::shared_ptr<const Program> compile_coordinates(const U& u, const V& v) {
    return make_recycled<const typename Engine<B>::template Compiled<U, V>>(u, v);
}

struct SamplingNode : PixelNode {
    using PixelNode::PixelNode;

    SamplingRule rule{};
};

template <class B, class R>
Leaf<typename R::Pixel, B, true> make_sampling(const char* operation, const R& recipe, const SamplingRule& sampling,
                                               const Shape& shape, List<Source> inputs) {
    using T = typename R::Pixel;
    const std::shared_ptr<SamplingNode> node = make_recycled<SamplingNode>(
        pixel_step<B>(operation, shape), dtype_of<T>, Sampler<B>::compile(recipe), std::move(inputs));
    node->work = PixelWork::sampling;
    node->rule = sampling;
    return pixels_of<T, B>(node);
}

} // namespace WEFT_ABI
} // namespace weft::detail

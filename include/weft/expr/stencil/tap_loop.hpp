#pragma once

// Stencils whose window is known only at run time. A backend loops over a list of taps, which is data, so one kernel
// serves every size, mask and set of weights.
//
// A rule says what the loop computes:
//     Sum, Factor            the types of the running value, and of what comes with each tap
//     identity               where the running value starts
//     (sum, pixel, factor)   the next running value
//     searches               false: the loop runs once, each factor is the tap's weight, and the sum is the outcome.
//                            true: the outcome is the greatest factor whose sum, over all taps, is at most the list's
//                            limit. It is found a bit at a time, so the sum must not fall as the factor grows.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/node.hpp>

#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

struct TapList {
    /// Devices hold a position in 16 bits.
    static constexpr Index longest_side = 32767;

    struct Tap {
        Index row;
        Index column;
        double weight = 1; ///< exact as the rule's Factor, unless that is `float`
    };

    /// The window's centre is at `rows / 2` and `columns / 2`.
    Index rows = 1;
    Index columns = 1;
    List<Tap> taps{};
    Index limit = 0;
};

/// A box with the same centre as a TapList's, and its border, which is not `valid`.
struct SlidingBox {
    Index rows;
    Index columns;
    BorderMode mode;
    ElementBytes constant;
};

template <class Rule>
using outcome_t = std::conditional_t<Rule::searches, typename Rule::Factor, typename Rule::Sum>;

/// Describes the smallest stencil that holds the window. That of an even window has a row or column to spare, which
/// Border::valid would cut off, so it is computed whole and cropped afterwards.
WEFT_PLANNING inline Step tap_loop_step(const char* operation, const TapList& list, const BorderRule& border,
                                        const Source& input) {
    Step step{operation, nullptr, {}, input.shape(), {list.rows / 2, list.columns / 2}, border};
    border_element(operation, border, input.type);
    if (border.mode != BorderMode::valid)
        return step;
    const Shape sides{list.rows, list.columns};
    const bool is_centred = list.rows % 2 == 1 && list.columns % 2 == 1;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        if (sides[axis] > 1 && sides[axis] > step.shape[axis])
            fail<ShapeError>(operation, ": with Border::valid, a window of ", sides[axis], " does not fit axis ", axis,
                             " of shape ", input.shape());
        step.shape[axis] -= is_centred ? sides[axis] - 1 : 0;
    }
    step.border.mode = is_centred ? BorderMode::valid : BorderMode::replicate;
    return step;
}

/// The part of a whole result where the window lies inside the image.
WEFT_PLANNING inline Layout valid_part(const Layout& whole, Index rows, Index columns) {
    Shape shape = whole.shape();
    shape[0] -= rows - 1;
    shape[1] -= columns - 1;
    return {shape, whole.strides(), rows / 2 * whole.strides()[0] + columns / 2 * whole.strides()[1]};
}

/// Runs `Rule` over the taps around each element of an (H, W) or (H, W, C) image, and gives `Finish` of the outcome and
/// the scalars.
template <class Rule, class Finish, Expression E, class... Scalars>
auto make_tap_loop(const char* operation, const E& image, TapList list, const Border& border,
                   const Scalars&... scalars) {
    using B = settled_t<loose_backend_t<E>>;
    const auto finish = make_call<Finish>(operation, Input<outcome_t<Rule>>{}, Parts::formula(scalars)...);
    using Result = typename decltype(finish)::value_type;
    const Source input = as_source<B>(image);
    const Step step = tap_loop_step(operation, list, static_cast<BorderRule>(border), input);
    const Index rows = list.rows;
    const Index columns = list.columns;
    Source result = TapLoops<B>::template make<canonical_t<element_t<E>>, Rule>(step, input, std::move(list), finish);
    if (step.border.mode != static_cast<BorderRule>(border).mode)
        result.layout = valid_part(result.layout, rows, columns);
    return Leaf<Result, B, true>(Input<Result>{}, result.shape(), result);
}

} // namespace WEFT_ABI
} // namespace weft::detail

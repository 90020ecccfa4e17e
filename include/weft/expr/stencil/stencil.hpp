#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/promotion.hpp>

#include <array>
#include <cstddef>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Checks a stencil, and describes it.
inline Step stencil_step(const char* operation, const Shape& radii, const BorderRule& border, const Shape& shape,
                         std::span<const Source> inputs) {
    if (shape.size() < radii.size())
        fail<ShapeError>(operation, ": needs at least ", radii.size(), " axes, but the shape is ", shape);
    Step step{operation, nullptr, {}, shape, radii, border};
    for (std::size_t axis = 0; border.mode == BorderMode::valid && axis < radii.size(); ++axis) {
        if (radii[axis] > 0 && shape[axis] <= 2 * radii[axis])
            fail<ShapeError>(operation, ": with Border::valid, a window of ", 2 * radii[axis] + 1,
                             " does not fit axis ", axis, " of shape ", shape);
        step.shape[axis] -= 2 * radii[axis];
    }
    for (const Source& input : inputs)
        border_element(operation, border, input.type);
    return step;
}

template <int... Radii, class A>
auto window_formula(const A& operand) {
    if constexpr (Plain<A>)
        return Parts::formula(operand);
    else if constexpr (requires { Parts::formula(operand).template in_window<Radii...>(); })
        return Parts::formula(operand).template in_window<Radii...>();
    else
        return Taps<canonical_t<element_t<A>>, Radii...>{};
}

template <class A, int... Radii>
using window_t = decltype(window_formula<Radii...>(std::declval<const A&>()));

template <class B, class Formula>
struct StencilNodes {
    template <std::size_t Inputs>
    static Source make(const Step& step, const Formula& formula, std::span<const Source, Inputs> inputs) {
        return make_node<B>(step, formula, inputs);
    }
};

/// The operands that are expressions, as the inputs of a stencil.
template <class B, class... As>
Sources<(std::size_t{Expression<As>} + ...)> stencil_inputs(const As&... operands) {
    Sources<(std::size_t{Expression<As>} + ...)> inputs;
    Source* next = inputs.data();
    const auto add_input = [&]<class A>(const A& operand) {
        if constexpr (Expression<A>)
            *next++ = as_source<B>(operand);
    };
    (add_input(operands), ...);
    return inputs;
}

template <class F, int... Radii, class... As>
auto make_stencil(const char* operation, const Border& border, const As&... operands) {
    static_assert(sizeof...(Radii) >= 1 && sizeof...(Radii) <= 3 && ((Radii >= 0) && ...),
                  "weft: a stencil takes one to three radii, none negative, as in wf::stencil<1, 1>");
    using B = settled_t<shared_backend_t<AnyBackend, As...>>;
    Shape room;
    const Shape& shape = shared_shape(operation, room, operands...);
    const auto inputs = stencil_inputs<B>(operands...);
    Step step = stencil_step(operation, {Radii...}, static_cast<BorderRule>(border), shape, inputs);
    step.evaluator = Engine<B>::chain_evaluator();
    using Checked = typename CheckedLambda<F, decltype(window_formula<Radii...>(operands))...>::type;
    using Formula = Call<Checked, decltype(window_formula<Radii...>(operands))...>;
    const Formula formula = make_call<Checked>(operation, window_formula<Radii...>(operands)...);
    using T = typename Formula::value_type;
    return Leaf<T, B, true>(Input<T>{}, step.shape, StencilNodes<B, Formula>::make(step, formula, inputs.span()));
}

} // namespace WEFT_ABI
} // namespace weft::detail

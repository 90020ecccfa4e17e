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

template <class F, int... Radii, class... As>
auto make_stencil(const char* operation, const Border& border, const As&... operands) {
    static_assert(sizeof...(Radii) >= 1 && sizeof...(Radii) <= 3 && ((Radii >= 0) && ...),
                  "weft: a stencil takes one to three radii, none negative, as in wf::stencil<1, 1>");
    using B = settled_t<shared_backend_t<AnyBackend, As...>>;
    constexpr std::size_t count = (std::size_t{Expression<As>} + ...);

    Shape room;
    const Shape& shape = shared_shape(operation, room, operands...);
    Sources<count> inputs;
    Source* next = inputs.data();
    const auto add_input = [&]<class A>(const A& operand) {
        if constexpr (Expression<A>)
            *next++ = as_source<B>(operand);
    };
    (add_input(operands), ...);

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

namespace weft {
inline namespace WEFT_ISA {

struct StencilOptions {
    Border border = Border::mirror;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Applies a pure, captureless, generic lambda to a window around each element. There are one to three radii, over the
/// leading axes; any further axes are channels. Expressions broadcast together and arrive as windows, read as `w(dy,
/// dx)`, and scalar operands arrive as run-time scalars. Throws ShapeError for too few axes, and ValueError for an
/// offset beyond a radius.
template <int... Radii, class F, detail::Argument... As>
    requires(Expression<As> || ...)
[[nodiscard]] auto stencil(F /*function*/, const StencilOptions& options, const As&... operands) {
    using Checked = typename detail::CheckedLambda<F, detail::window_t<detail::nominal_t<As>, Radii...>...>::type;
    using G = detail::seeing_t<Checked, As...>;
    using Result = typename detail::Call<G, detail::window_t<decltype(detail::precise(operands)), Radii...>...>::Result;
    if constexpr (detail::Promoted<Result>)
        return detail::promoted(detail::make_stencil<detail::Precisely<G>, Radii...>("stencil", options.border,
                                                                                     detail::precise(operands)...));
    else
        return detail::make_stencil<G, Radii...>("stencil", options.border, detail::precise(operands)...);
}

template <int... Radii, class F, detail::Argument... As>
    requires(Expression<As> || ...)
[[nodiscard]] auto stencil(F function, const As&... operands) {
    return stencil<Radii...>(function, StencilOptions{}, operands...);
}

} // namespace WEFT_ABI
} // namespace weft

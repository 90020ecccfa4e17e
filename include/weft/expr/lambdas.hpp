#pragma once

// Maps and stencils of a user's lambdas.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/image/several_values.hpp>
#include <weft/expr/lambda_operands.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/promotion.hpp>
#include <weft/expr/stencil/stencil.hpp>

#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class F, class... As>
auto map_lambda(As&&... operands) {
    using Checked = typename CheckedLambda<F, formula_t<nominal_t<As>>...>::type;
    using G = seeing_t<Checked, As...>;
    using Result = returned_t<G, formula_t<decltype(precise(operands))>...>;
    if constexpr (SeveralValues<Result>)
        return make_several_map<G>("map", precise(operands)...);
    else if constexpr (Promoted<Result>)
        return promoted(make_map<Precisely<G>>("map", precise(std::forward<As>(operands))...));
    else
        return make_map<G>("map", precise(std::forward<As>(operands))...);
}

template <class F, int... Radii, class... As>
auto stencil_lambda(const Border& border, const As&... operands) {
    constexpr const char* name = "stencil";
    using Checked = typename CheckedLambda<F, window_t<nominal_t<As>, Radii...>...>::type;
    using G = seeing_t<Checked, As...>;
    using Result = returned_t<G, window_t<decltype(precise(operands)), Radii...>...>;
    if constexpr (SeveralValues<Result>) {
        static_assert(sizeof...(Radii) == 2 && ((Radii >= 0) && ...),
                      "weft: a stencil with several values takes two radii, none negative");
        using B = settled_t<shared_backend_t<AnyBackend, As...>>;
        const Shape shape = operands_shape(name, operands...);
        const auto inputs = stencil_inputs<B>(precise(operands)...);
        return make_several_stencil<G, B>(
            stencil_step(name, {Radii...}, static_cast<BorderRule>(border), shape, inputs), shape, inputs, 0,
            window_formula<Radii...>(precise(operands))...);
    } else if constexpr (Promoted<Result>) {
        return promoted(make_stencil<Precisely<G>, Radii...>(name, border, precise(operands)...));
    } else {
        return make_stencil<G, Radii...>(name, border, precise(operands)...);
    }
}

/// Calls `make` with the ordinary operands that some others stand for.
template <int... Radii, class Make, class... As>
auto with_ordinary_operands(const char* operation, const Make& make, const As&... operands) {
    const Shape shape = operands_shape(operation, operands...);
    return std::apply(make, std::tuple_cat(ordinary_operands<Radii...>(operation, shape, operands)...));
}

template <class A>
inline constexpr bool splits_node = false;

template <std::size_t N, class E>
inline constexpr bool splits_node<Channels<N, E>> = has_nodes<E>;

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

struct StencilOptions {
    Border border = Border::mirror;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Applies a pure, captureless, generic lambda to each element of the operands, which broadcast together. Scalar
/// operands arrive as run-time scalars, so one kernel serves all their values. Choose with `where`, not `if`. If the
/// lambda returns a `std::array` or a `std::tuple`, its values become a new last axis. See also `channels`, `position`
/// and `table`.
template <class F, detail::LambdaOperand... As>
    requires(detail::ShapedOperand<As> || ...)
[[nodiscard]] auto map(F /*function*/, As&&... operands) {
    if constexpr ((detail::Argument<As> && ...)) {
        return detail::map_lambda<F>(std::forward<As>(operands)...);
    } else {
        using G = detail::Regrouped<F, typename detail::OperandKind<std::remove_cvref_t<As>>::type...>;
        return detail::fusing_channels<(detail::splits_node<std::remove_cvref_t<As>> || ...)>(
            "map", detail::with_ordinary_operands(
                       "map", [](const auto&... all) { return detail::map_lambda<G>(all...); }, operands...));
    }
}

/// Applies a pure, captureless, generic lambda to a window around each element. There are one to three radii, over the
/// leading axes; any further axes are channels. Expressions broadcast together and arrive as windows, read as `w(dy,
/// dx)`, and the other operands as in `map`. A lambda that returns several values needs two radii and two axes. Throws
/// ShapeError for too few axes, and ValueError for an offset beyond a radius.
template <int... Radii, class F, detail::LambdaOperand... As>
    requires(detail::ShapedOperand<As> || ...)
[[nodiscard]] auto stencil(F /*function*/, const StencilOptions& options, const As&... operands) {
    if constexpr ((detail::Argument<As> && ...)) {
        return detail::stencil_lambda<F, Radii...>(options.border, operands...);
    } else {
        using G = detail::Regrouped<F, typename detail::OperandKind<As, Radii...>::type...>;
        return detail::with_ordinary_operands<Radii...>(
            "stencil", [&](const auto&... all) { return detail::stencil_lambda<G, Radii...>(options.border, all...); },
            operands...);
    }
}

template <int... Radii, class F, detail::LambdaOperand... As>
    requires(detail::ShapedOperand<As> || ...)
[[nodiscard]] auto stencil(F function, const As&... operands) {
    return stencil<Radii...>(function, StencilOptions{}, operands...);
}

} // namespace WEFT_ABI
} // namespace weft

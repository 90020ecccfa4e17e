#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/formula.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/value.hpp>

#include <concepts>
#include <utility>

namespace weft::detail::inline WEFT_ISA {

/// Whether an operand is erased into a node, and not inlined. In a residual chain such as `x = blur(x) + x`, each
/// stage would otherwise inline all the earlier ones, and the work would grow with the square of their number.
template <class A>
consteval bool is_erased() {
    if constexpr (has_nodes<A>)
        return formula_t<A>::inputs >= 6 && !std::same_as<loose_backend_t<A>, AnyBackend>;
    else
        return false;
}

template <class A>
decltype(auto) erase_if_large(A&& operand) {
    if constexpr (is_erased<A>())
        return Leaf<value_type_t<A>, backend_t<A>, true>({}, operand.shape(), as_source<backend_t<A>>(operand));
    else
        return std::forward<A>(operand);
}

template <class F, class... As>
    requires(!(is_erased<As>() || ...))
auto make_map(const char* operation, As&&... operands) {
    using Formula = Call<F, formula_t<As>...>;
    using Result = Lazy<Formula, shared_backend_t<AnyBackend, As...>, has_nodes<As...>>;
    Shape room;
    return Result(make_call<F>(operation, Parts::formula(operands)...), shared_shape(operation, room, operands...),
                  std::forward<As>(operands)...);
}

template <class F, class... As>
    requires(is_erased<As>() || ...)
auto make_map(const char* operation, As&&... operands) {
    return make_map<F>(operation, erase_if_large(std::forward<As>(operands))...);
}

/// The body of every elementwise function: on expressions it builds a map, and inside a lambda it computes.
template <class F, class... As>
WEFT_INLINE auto elementwise([[maybe_unused]] const char* operation, As&&... operands) {
    if constexpr ((Expression<As> || ...))
        return make_map<F>(operation, std::forward<As>(operands)...);
    else
        return F{}(operands...);
}

} // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Applies a pure, captureless, generic lambda to each element of the operands, which broadcast together.
/// Plain numbers arrive as run-time numbers, so one kernel serves all their values. Choose with `where`, not `if`.
template <class F, detail::Argument... As>
    requires(Expression<As> || ...)
[[nodiscard]] auto map(F /*function*/, As&&... operands) {
    using Checked = typename detail::CheckedLambda<F, detail::formula_t<As>...>::type;
    return detail::make_map<Checked>("map", std::forward<As>(operands)...);
}

} // namespace weft::inline WEFT_ISA

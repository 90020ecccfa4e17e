#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/erasure.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/node.hpp>

#include <concepts>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class F, class... As>
    requires((erasure_of<As, As...>() == Erasure::none) && ...)
auto make_map(const char* operation, As&&... operands) {
    using Formula = Call<F, formula_t<As>...>;
    using Result = Lazy<Formula, shared_backend_t<AnyBackend, As...>, has_nodes<As...>>;
    Shape room;
    return Result(make_call<F>(operation, Parts::formula(operands)...), shared_shape(operation, room, operands...),
                  std::forward<As>(operands)...);
}

template <class F, class... As>
    requires((erasure_of<As, As...>() != Erasure::none) || ...)
auto make_map(const char* operation, As&&... operands) {
    return make_map<F>(operation, apply_erasure<erasure_of<As, As...>()>(std::forward<As>(operands))...);
}

/// The body of every elementwise function: on expressions it builds a map, and inside a lambda it computes.
template <class F, class... As>
WEFT_INLINE auto elementwise([[maybe_unused]] const char* operation, As&&... operands) {
    if constexpr ((Expression<As> || ...))
        return make_map<F>(operation, std::forward<As>(operands)...);
    else
        return F{}(operands...);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Applies a pure, captureless, generic lambda to each element of the operands, which broadcast together.
/// Plain numbers arrive as run-time numbers, so one kernel serves all their values. Choose with `where`, not `if`.
template <class F, detail::Argument... As>
    requires(Expression<As> || ...)
[[nodiscard]] auto map(F /*function*/, As&&... operands) {
    using Checked = typename detail::CheckedLambda<F, detail::formula_t<As>...>::type;
    return detail::make_map<Checked>("map", std::forward<As>(operands)...);
}

} // namespace WEFT_ABI
} // namespace weft

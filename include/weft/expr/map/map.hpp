#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/promotion.hpp>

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

template <class F, class... As>
WEFT_INLINE auto map_or_compute([[maybe_unused]] const char* operation, As&&... operands) {
    if constexpr ((Expression<As> || ...))
        return make_map<F>(operation, std::forward<As>(operands)...);
    else
        return F{}(operands...);
}

/// Whether `F` would take 32 or 64-bit integers through `float`, although none of its operands is a `float`.
template <class F, class... As>
consteval bool needs_promotion() {
    if constexpr (influence_v<As...> != wide_integers)
        return false;
    else if constexpr ((Expression<As> || ...))
        return std::same_as<typename Call<F, formula_t<As>...>::value_type, float>;
    else
        return std::same_as<element_t<decltype(F{}(std::declval<As&>()...))>, float>;
}

/// The body of every elementwise function: on expressions it builds a map, and inside a lambda it computes.
template <class F, class... As>
WEFT_INLINE auto elementwise([[maybe_unused]] const char* operation, As&&... operands) {
    constexpr bool is_cast = requires { F::names_its_type; };
    if constexpr (RoundPromotedOperands<As...>) {
        return map_or_compute<F>(operation, rounded_if_promoted(operands)...);
    } else if constexpr ((Promoted<As> || ...)) {
        if constexpr (StayPromoted<As...> && !is_cast)
            return promoted(map_or_compute<F>(operation, precise(std::forward<As>(operands))...));
        else
            return map_or_compute<F>(operation, precise(std::forward<As>(operands))...);
    } else if constexpr (!is_cast && needs_promotion<F, As...>()) {
        return promoted(map_or_compute<F>(operation, widened(std::forward<As>(operands))...));
    } else if constexpr ((Expression<As> || ...)) {
        return make_map<F>(operation, std::forward<As>(operands)...);
    } else {
        return F{}(operands...);
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

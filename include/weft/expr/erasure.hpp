#pragma once

// Decides when an operand of a map becomes a node, and is not inlined.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/kernel/formula_traits.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/node.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

enum class Erasure : std::uint8_t { none, per_row, per_element };

/// What becomes of `A`, one of the operands `All` of a map.
template <class A, class... All>
consteval Erasure erasure_of() {
    if constexpr (!has_nodes<All...> || !Expression<A>) {
        return Erasure::none;
    } else if constexpr (is_input<formula_t<A>> || std::same_as<loose_backend_t<A>, AnyBackend>) {
        return Erasure::none;
    } else if constexpr (is_reduced_v<formula_t<A>>) {
        // In `x / sqrt(sum(...))` the root is taken once for each row.
        const bool meets_elements = !(is_reduced_v<formula_t<All>> && ...);
        return meets_elements || formula_t<A>::inputs >= 6 ? Erasure::per_row : Erasure::none;
    } else {
        // In a residual chain such as `x = blur(x) + x`, each stage would inline all the earlier ones.
        const bool grows = has_nodes<A> && formula_t<A>::inputs >= 6;
        // In `e / sum(e)`, the pass finds that the two stages are a common subexpression.
        const bool is_shared =
            is_costly_v<formula_t<A>> && ((is_reduced_v<formula_t<All>> && reduces_costly_v<formula_t<All>>) || ...);
        return grows || is_shared ? Erasure::per_element : Erasure::none;
    }
}

/// An expression as one input that reads a map node.
template <class B, Expression E>
Leaf<canonical_t<element_t<E>>, B, true> erased(const E& expression, const Evaluator* evaluator = nullptr) {
    return {{}, expression.shape(), as_source<B>(expression, evaluator)};
}

template <Erasure erasure, class A>
decltype(auto) apply_erasure(A&& operand) {
    if constexpr (erasure == Erasure::none) {
        return std::forward<A>(operand);
    } else if constexpr (erasure == Erasure::per_element) {
        return erased<backend_t<A>>(operand, Engine<backend_t<A>>::chain_evaluator());
    } else {
        using Formula = Reduced<element_t<A>, reduces_costly_v<formula_t<A>>>;
        return Lazy<Formula, backend_t<A>, true>({}, operand.shape(), as_source<backend_t<A>>(operand));
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

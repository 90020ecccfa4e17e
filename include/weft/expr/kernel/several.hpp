#pragma once

// A call whose function returns several values, in a `std::array` or a `std::tuple`. A program is made from one formula
// for each result, so the call stands there once for each value. It is evaluated once, and its inputs count once.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/kernel/formula_traits.hpp>
#include <weft/expr/kernel/primitive.hpp>

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class R>
// NOLINTNEXTLINE(modernize-type-traits): the variable is a hard error for what is not a tuple
concept SeveralValues = requires { std::tuple_size<R>::value; };

template <class F, class... Formulas>
using returned_t =
    decltype(std::declval<const FormulaList<Formulas...>&>().apply_to_probes(nullptr, std::declval<F>()));

template <class R, class Positions = std::make_index_sequence<std::tuple_size_v<R>>>
struct CommonElement;

/// The type to which the values promote.
template <class R, std::size_t... I>
struct CommonElement<R, std::index_sequence<I...>> {
    static_assert(sizeof...(I) > 0 && (Term<std::remove_cvref_t<std::tuple_element_t<I, R>>> && ...),
                  "weft: a lambda's array or tuple must hold one or more values");
    using type = common_t<std::remove_cvref_t<std::tuple_element_t<I, R>>...>;
};

/// Value `I` of a call, as a `T`.
template <std::size_t I, class T, class F, class Operands>
struct NthValue {
    using value_type = T;
    static constexpr std::size_t inputs = I == 0 ? Operands::inputs : 0;

    Operands operands;
};

template <std::size_t... I, class T, class F, class Operands>
struct FormulaListOf<std::index_sequence<I...>, NthValue<I, T, F, Operands>...>
    : Slot<I, NthValue<I, T, F, Operands>>... {
    static constexpr std::size_t inputs = Operands::inputs;
    static constexpr std::size_t byte_inputs = Operands::byte_inputs;
    static constexpr std::size_t sizes = Operands::sizes;

    template <std::size_t First, class Reader, class Use>
    WEFT_INLINE auto apply(Reader& reader, const Use& use) const {
        using Domain = typename Reader::domain;
        if constexpr (std::same_as<part_t<T>, double>)
            require_double<Domain>();
        auto values = this->Slot<0, NthValue<0, T, F, Operands>>::formula.operands.template apply<First>(reader, F{});
        return use(as_type<Domain>(std::get<I>(values))...);
    }

private:
    template <class Domain, class A>
    WEFT_INLINE static auto as_type(const A& term) {
        if constexpr (Value<A>)
            return convert<T>(term);
        else
            return lift_scalar<T, Domain>(term);
    }
};

template <std::size_t I, class T, class F, class Positions, class... Formulas>
constexpr void list_input_sizes(const NthValue<I, T, F, FormulaListOf<Positions, Formulas...>>* /*formula*/,
                                Index*& next) {
    if constexpr (I == 0)
        (list_input_sizes(static_cast<const Formulas*>(nullptr), next), ...);
}

template <std::size_t I, class T, class F, class Positions, class... Formulas>
inline constexpr bool has_taps_v<NthValue<I, T, F, FormulaListOf<Positions, Formulas...>>> =
    (has_taps_v<Formulas> || ...);

/// Checks a call as `make_call` does, and passes the formulas of its values to `use`.
template <class F, class Use, class... Formulas>
auto with_values(const char* operation, const Use& use, const Formulas&... formulas) {
    using Operands = FormulaList<Formulas...>;
    using Result = returned_t<F, Formulas...>;
    using T = typename CommonElement<Result>::type;
    const Operands operands{{formulas}...};
    const Result probes = operands.apply_to_probes(operation, F{});
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
        const auto check = []<class A>([[maybe_unused]] const A& term) {
            if constexpr (!Value<A>)
                lift_scalar<T, ProbeDomain>(term);
        };
        (check(std::get<I>(probes)), ...);
        return use(NthValue<I, T, F, Operands>{operands}...);
    }(std::make_index_sequence<std::tuple_size_v<Result>>());
}

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Promoted results: doubles that no operand asked for, such as `ints * 0.5` and the mean of 32-bit integers.
//
// A promoted expression is a formula in `double` under one last call that rounds it, so its `element_t` is `float`.
// Code that knows nothing of promotion therefore reads correctly rounded floats. Code that keeps the precision takes
// the rounding off with `precise`, computes on ordinary doubles, and puts it back with `promoted`. Inside a lambda,
// PromotedValue does the same.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/lazy.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The last call of a promoted formula.
struct RoundPromoted : Cast<float> {};

/// Converts to `double` for a promoted result. Unlike a cast, it does not need a device that has doubles.
struct Widen {
    static constexpr bool promotes = true;

    template <class V>
    WEFT_INLINE auto operator()(const V& value) const {
        return convert<double>(value);
    }
};

/// The evaluated form of a promoted expression: a tensor of doubles that may still be assigned to `float`.
template <class B>
class PromotedTensor : public Tensor<double, B> {
public:
    PromotedTensor() = default;
    PromotedTensor(Tensor<double, B>&& doubles) noexcept : Tensor<double, B>(std::move(doubles)) {}

    using Tensor<double, B>::operator=;
};

template <class Formula, class B, bool HasNodes>
inline constexpr bool is_promoted_v<Lazy<Call<RoundPromoted, Formula>, B, HasNodes>> = true;

template <class B>
inline constexpr bool is_promoted_v<PromotedTensor<B>> = true;

/// The tensor that an expression evaluates to on the backend `B`. A copy within a backend is a plain `Tensor`, so that
/// a user's overload which evaluates its argument, and passes it to one for tensors, does not recurse for ever.
template <class E, class B = backend_t<E>>
using tensor_t = std::conditional_t<Promoted<E> && !(InMemory<E> && std::same_as<B, backend_t<E>>), PromotedTensor<B>,
                                    Tensor<element_t<E>, B>>;

/// A function of one expression, which is always inlined.
template <class F, class E>
auto call_on(E&& expression) {
    using Formula = Call<F, formula_t<E>>;
    const Shape shape = expression.shape();
    return Lazy<Formula, loose_backend_t<E>, has_nodes<E>>({{{Parts::formula(expression)}}}, shape,
                                                           std::forward<E>(expression));
}

template <class Formula>
Formula unrounded(const Call<RoundPromoted, Formula>& formula) {
    return formula.operands.Slot<0, Formula>::formula;
}

/// A promoted operand as ordinary doubles. Any other operand is passed on.
template <class A>
WEFT_INLINE decltype(auto) precise(A&& operand) {
    if constexpr (!Promoted<A>) {
        return std::forward<A>(operand);
    } else if constexpr (Value<A>) {
        return decltype(operand.precise)(operand.precise);
    } else if constexpr (InMemory<A>) {
        return Access::make<View<const double, backend_t<A>>>(Access::source(std::as_const(operand)));
    } else {
        const auto formula = unrounded(Parts::formula(operand));
        const Shape shape = operand.shape();
        return Lazy<std::remove_const_t<decltype(formula)>, loose_backend_t<A>, has_nodes<A>>(formula, shape,
                                                                                              std::forward<A>(operand));
    }
}

/// Marks a result in `double` as promoted. Any other result, such as that of a comparison, is passed on.
template <class R>
WEFT_INLINE auto promoted(R result) {
    if constexpr (!std::same_as<typename R::value_type, double>)
        return result;
    else if constexpr (Expression<R>)
        return call_on<RoundPromoted>(std::move(result));
    else
        return PromotedValue<R>{{}, result};
}

/// An operand whose `element_t` is `float` if it is promoted, even if it has been evaluated.
template <class E>
WEFT_INLINE decltype(auto) rounded_if_promoted(const E& operand) {
    if constexpr (Promoted<E> && InMemory<E>)
        return promoted(precise(operand));
    else
        return operand;
}

/// What an operand says about promotion. Those of several operands are or-ed together.
enum Influence : std::uint8_t {
    wide_integers = 1,
    some_floats = 2,
    some_doubles = 4,
    some_promoted = 8,
    complex_floats = 16
};

template <class A>
consteval unsigned influence_of() {
    if constexpr (Promoted<A>) {
        return some_promoted;
    } else if constexpr (std::same_as<element_t<A>, std::complex<float>>) {
        return complex_floats;
    } else if constexpr (Expression<A> || Value<A>) {
        using T = typename A::value_type;
        return std::same_as<part_t<T>, double> ? some_doubles
               : Float<T>                      ? some_floats
               : WideInteger<T>                ? wide_integers
                                               : 0;
    } else {
        return Float<element_t<A>> && !std::same_as<element_t<A>, double> ? some_floats : 0;
    }
}

template <class... As>
inline constexpr unsigned influence_v = (influence_of<std::remove_cvref_t<As>>() | ...);

/// Whether a result is promoted because its operands are. An operand that is truly `double` prevails.
template <class... As>
concept StayPromoted = (influence_v<As...> & (some_promoted | some_doubles | complex_floats)) == some_promoted;

/// Whether promoted operands are rounded to `float`, since they meet a `complex<float>`. No complex result is promoted.
template <class... As>
concept RoundPromotedOperands =
    (influence_v<As...> & (some_promoted | some_doubles | complex_floats)) == (some_promoted | complex_floats);

/// The result of a function of the `precise` forms of operands of the types `As`.
template <class... As, class R>
WEFT_INLINE auto promoted_like(R result) {
    if constexpr (StayPromoted<As...>)
        return promoted(std::move(result));
    else
        return result;
}

/// An expression or a value as doubles for a promoted result. A scalar is passed on, since it takes their type.
template <class A>
WEFT_INLINE decltype(auto) widened(A&& operand) {
    if constexpr (Promoted<A> || !(Expression<A> || Value<A>))
        return precise(std::forward<A>(operand));
    else if constexpr (Expression<A>)
        return call_on<Widen>(std::forward<A>(operand));
    else
        return Widen{}(operand);
}

/// One of the operands `All` of a function that takes them in one type, and whose result is `promoted_like` them.
template <class... All, class A>
decltype(auto) precise_among(const A& operand) {
    if constexpr (StayPromoted<All...>)
        return widened(operand);
    else if constexpr (RoundPromotedOperands<All...>)
        return rounded_if_promoted(operand);
    else
        return precise(operand);
}

/// A stencil's window over the precise form of a promoted operand.
template <class Window>
struct PromotedWindow {
    Window window;

    template <Integer... Offsets>
    WEFT_INLINE auto operator()(Offsets... offsets) const {
        return promoted(window(offsets...));
    }
};

/// A user's lambda as a function of precise operands, of which it sees some as promoted.
template <class F, bool... IsPromoted>
struct SeeingPromoted {
    template <class... As>
    WEFT_INLINE auto operator()(const As&... terms) const {
        return F{}(seen<IsPromoted>(terms)...);
    }

private:
    template <bool Marks, class A>
    WEFT_INLINE static auto seen(const A& term) {
        if constexpr (!Marks)
            return term;
        else if constexpr (Value<A>)
            return promoted(term);
        else
            return PromotedWindow<A>{term};
    }
};

template <class F, class... As>
using seeing_t = std::conditional_t<(Promoted<As> || ...), SeeingPromoted<F, Promoted<As>...>, F>;

/// The type of operand that a lambda must be able to take for an `A`.
template <class A>
using nominal_t = std::conditional_t<Promoted<A>, Tensor<float>, A>;

/// A lambda that returns a promoted value, as a function that returns the `double`.
template <class F>
struct Precisely {
    static constexpr bool promotes = true;

    template <class... As>
    WEFT_INLINE auto operator()(const As&... terms) const {
        return precise(F{}(terms...));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

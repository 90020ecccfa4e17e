#pragma once

// `+=` and its kin, for tensors, views and the variables of a lambda.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/assign.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>

#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class Target, class A>
concept Updatable = Operands<Target, A> && !Plain<Target>;

/// Stores a result in place. A tensor keeps its shape and its storage.
template <class Target, class Result>
WEFT_INLINE Target&& update([[maybe_unused]] const char* operation, Target&& target, const Result& result) {
    if constexpr (Expression<Target>) {
        write_elements(operation, target, result);
    } else {
        constexpr bool keeps_type = std::is_assignable_v<Target, Result>;
        static_assert(keeps_type, "weft: this update would change the variable's type; start it in the wider one, as "
                                  "in auto sum = wf::cast<T>(w(0, 0))");
        if constexpr (keeps_type)
            target = result;
    }
    return std::forward<Target>(target);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Writes `target + a` into the elements of a tensor or a view, to whose shape `a` must broadcast.
template <class Target, class A>
    requires detail::Updatable<Target, A>
WEFT_INLINE Target&& operator+=(Target&& target, A&& a) {
    return detail::update("add", std::forward<Target>(target), target + std::forward<A>(a));
}

/// Writes `target - a` into the elements of a tensor or a view, to whose shape `a` must broadcast.
template <class Target, class A>
    requires detail::Updatable<Target, A>
WEFT_INLINE Target&& operator-=(Target&& target, A&& a) {
    return detail::update("subtract", std::forward<Target>(target), target - std::forward<A>(a));
}

/// Writes `target * a` into the elements of a tensor or a view, to whose shape `a` must broadcast.
template <class Target, class A>
    requires detail::Updatable<Target, A>
WEFT_INLINE Target&& operator*=(Target&& target, A&& a) {
    return detail::update("multiply", std::forward<Target>(target), target * std::forward<A>(a));
}

/// Writes `target / a` into the elements of a tensor or a view, to whose shape `a` must broadcast.
template <class Target, class A>
    requires detail::Updatable<Target, A>
WEFT_INLINE Target&& operator/=(Target&& target, A&& a) {
    return detail::update("divide", std::forward<Target>(target), target / std::forward<A>(a));
}

/// Writes `target % a` into the elements of a tensor or a view, to whose shape `a` must broadcast.
template <class Target, class A>
    requires detail::Updatable<Target, A>
WEFT_INLINE Target&& operator%=(Target&& target, A&& a) {
    return detail::update("modulo", std::forward<Target>(target), target % std::forward<A>(a));
}

/// Writes `target & a` into the elements of a tensor or a view, to whose shape `a` must broadcast.
template <class Target, class A>
    requires detail::Updatable<Target, A>
WEFT_INLINE Target&& operator&=(Target&& target, A&& a) {
    return detail::update("bitwise_and", std::forward<Target>(target), target & std::forward<A>(a));
}

/// Writes `target | a` into the elements of a tensor or a view, to whose shape `a` must broadcast.
template <class Target, class A>
    requires detail::Updatable<Target, A>
WEFT_INLINE Target&& operator|=(Target&& target, A&& a) {
    return detail::update("bitwise_or", std::forward<Target>(target), target | std::forward<A>(a));
}

/// Writes `target ^ a` into the elements of a tensor or a view, to whose shape `a` must broadcast.
template <class Target, class A>
    requires detail::Updatable<Target, A>
WEFT_INLINE Target&& operator^=(Target&& target, A&& a) {
    return detail::update("bitwise_xor", std::forward<Target>(target), target ^ std::forward<A>(a));
}

/// Writes `target << a` into the elements of a tensor or a view, to whose shape `a` must broadcast.
template <class Target, class A>
    requires detail::Updatable<Target, A>
WEFT_INLINE Target&& operator<<=(Target&& target, A&& a) {
    return detail::update("left_shift", std::forward<Target>(target), target << std::forward<A>(a));
}

/// Writes `target >> a` into the elements of a tensor or a view, to whose shape `a` must broadcast.
template <class Target, class A>
    requires detail::Updatable<Target, A>
WEFT_INLINE Target&& operator>>=(Target&& target, A&& a) {
    return detail::update("right_shift", std::forward<Target>(target), target >> std::forward<A>(a));
}

} // namespace WEFT_ABI
} // namespace weft

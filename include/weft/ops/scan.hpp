#pragma once

// Running totals. Each is lazy and keeps the shape, or without an axis runs over all elements in row-major order and
// has one axis. Each throws ShapeError for an axis that is out of range.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/reduce/node.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reducers.hpp>

#include <concepts>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T, class E>
decltype(auto) with_type(const E& x) {
    if constexpr (std::same_as<T, canonical_t<value_type_t<E>>>)
        return x;
    else
        return cast<T>(x);
}

template <class F, class T, class E, class... Axis>
auto scan_as(const char* operation, const E& x, Axis... axis) {
    static_assert(sizeof...(Axis) <= 1, "weft: a scan takes one axis, or none");
    if constexpr (sizeof...(Axis) == 0)
        return scan_as<F, T>(operation, reshape(x, {x.size()}), 0);
    else
        return make_scan<F>(operation, with_type<T>(x), normalize_axis(operation, to_index(axis...), x.shape()));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The running sum, in the type of `sum`.
template <Expression E, detail::Integer... Axis>
[[nodiscard]] auto cumsum(const E& x, Axis... axis) {
    return detail::scan_as<detail::Add, detail::total_t<value_type_t<E>>>("cumsum", x, axis...);
}

/// The running product, in the type of `prod`.
template <Expression E, detail::Integer... Axis>
[[nodiscard]] auto cumprod(const E& x, Axis... axis) {
    return detail::scan_as<detail::Multiply, detail::total_t<value_type_t<E>>>("cumprod", x, axis...);
}

/// The running sum, with each NaN taken as 0.
template <Expression E, detail::Integer... Axis>
[[nodiscard]] auto nancumsum(const E& x, Axis... axis) {
    return detail::scan_as<detail::Add, detail::total_t<value_type_t<E>>>(
        "nancumsum", detail::make_map<detail::ReplaceNan<0>>("nancumsum", x), axis...);
}

/// The running product, with each NaN taken as 1.
template <Expression E, detail::Integer... Axis>
[[nodiscard]] auto nancumprod(const E& x, Axis... axis) {
    return detail::scan_as<detail::Multiply, detail::total_t<value_type_t<E>>>(
        "nancumprod", detail::make_map<detail::ReplaceNan<1>>("nancumprod", x), axis...);
}

/// Each element combined with all those before it, by a pure, captureless, generic lambda of an earlier and a later
/// value. It must be associative, need not be commutative, and returns the type of its operands, as for `reduce`.
template <class F, Expression E, detail::Integer... Axis>
[[nodiscard]] auto scan(F /*function*/, const E& x, Axis... axis) {
    using T = detail::arithmetic_t<detail::canonical_t<value_type_t<E>>>;
    using Held = detail::held_t<T>;
    detail::make_call<detail::UserCombiner<F, T>>("scan", detail::Input<Held>{}, detail::Input<Held>{});
    return detail::with_type<T>(detail::scan_as<detail::UserCombiner<F, T>, Held>("scan", x, axis...));
}

} // namespace WEFT_ABI
} // namespace weft

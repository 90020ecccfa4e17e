#pragma once

// Sums, products, tests and a user's own reductions.
//
// Every reduction is lazy, and takes one axis, a list of them or by default all, and then perhaps `keepdims`. An empty
// list reduces nothing. Each throws ShapeError for an axis that is out of range or named twice.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/closeness.hpp>
#include <weft/ops/complex/reducers.hpp>
#include <weft/ops/reducers.hpp>
#include <weft/ops/reducing.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

template <int Replacement>
struct ReplaceNan {
    template <class V>
    WEFT_INLINE auto operator()(const V& value) const {
        if constexpr (Float<part_t<element_t<V>>>)
            return where(is_nan(convert<arithmetic_t<element_t<V>>>(value)), Replacement, value);
        else
            return value;
    }
};

template <class E>
auto sum_of(const Reducing& reducing, const E& x) {
    using T = total_t<value_type_t<E>>;
    return promoted_like<E>(reducing.with<linear_t<T, guarded_t<Sum<part_t<T>>, backend_t<E>>>>({}, precise(x)));
}

template <class E>
auto product_of(const Reducing& reducing, const E& x) {
    return promoted_like<E>(reducing.with<Product<total_t<value_type_t<E>>>>({}, precise(x)));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The sum, which is 0 over an empty axis. Integers add in 64 bits, and floats in blocks and pairs.
template <Expression E>
[[nodiscard]] auto sum(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::sum_of(detail::Reducing("sum", x.shape(), axes, keep), x);
}

/// The product, which is 1 over an empty axis. Integers multiply in 64 bits.
template <Expression E>
[[nodiscard]] auto prod(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::product_of(detail::Reducing("prod", x.shape(), axes, keep), x);
}

/// The sum of `diagonal(x, offset, axis1, axis2)` along the diagonal, in the type of `sum`.
template <Expression E, detail::Integer K = int, detail::Integer A1 = int, detail::Integer A2 = int>
[[nodiscard]] auto trace(const E& x, K offset = 0, A1 axis1 = 0, A2 axis2 = 1) {
    const auto line = detail::reindex(detail::precise(x), [&](const detail::Layout& layout) {
        return detail::diagonal_layout(layout, detail::to_index(offset), {axis1, axis2}, "trace");
    });
    return detail::promoted_like<E>(detail::sum_of(detail::Reducing("trace", line.shape(), -1, {}), line));
}

/// The sum, with each NaN taken as 0.
template <Expression E>
[[nodiscard]] auto nansum(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::sum_of(detail::Reducing("nansum", x.shape(), axes, keep),
                          detail::elementwise<detail::ReplaceNan<0>>("nansum", x));
}

/// The product, with each NaN taken as 1.
template <Expression E>
[[nodiscard]] auto nanprod(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::product_of(detail::Reducing("nanprod", x.shape(), axes, keep),
                              detail::elementwise<detail::ReplaceNan<1>>("nanprod", x));
}

/// Whether any element is nonzero. Over an empty axis, none is.
template <Expression E>
[[nodiscard]] auto any(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::Reducing("any", x.shape(), axes, keep).with<detail::Truth<detail::Op::maximum>>({}, cast<bool>(x));
}

/// Whether every element is nonzero. Over an empty axis, all are.
template <Expression E>
[[nodiscard]] auto all(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::Reducing("all", x.shape(), axes, keep).with<detail::Truth<detail::Op::minimum>>({}, cast<bool>(x));
}

/// Whether `isclose` holds for every element. It is evaluated eagerly, and waits for a device.
template <detail::Argument A, detail::Argument B>
    requires(Expression<A> || Expression<B>)
[[nodiscard]] bool allclose(const A& a, const B& b, const CloseOptions& options = {}) {
    return weft::item(weft::all(weft::isclose(a, b, options)));
}

/// How many elements are nonzero, as an `int64`.
template <Expression E>
[[nodiscard]] auto count_nonzero(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::Reducing("count_nonzero", x.shape(), axes, keep).with<detail::Sum<std::int64_t>>({}, cast<bool>(x));
}

/// Combines `initial` and the elements with a pure, captureless, generic lambda of two values, in any order, so it
/// must be associative and commutative. It returns the type of its operands, which is that of `x`, or `float` for
/// `half` and `bfloat16`. Throws ValueError if that type cannot hold `initial`.
template <class F, detail::Element N, Expression E>
[[nodiscard]] auto reduce(F /*function*/, N initial, const E& x, const detail::Axes& axes = _,
                          detail::KeepDims keep = {}) {
    using T = detail::arithmetic_t<detail::canonical_t<value_type_t<E>>>;
    detail::make_call<detail::UserCombiner<F, T>>("reduce", detail::Input<detail::held_t<T>>{},
                                                  detail::Input<detail::held_t<T>>{});
    return detail::promoted_like<E>(
        detail::Reducing("reduce", x.shape(), axes, keep)
            .with<detail::UserReducer<F, T>>(detail::checked_number<T>("reduce", initial), detail::precise(x)));
}

} // namespace WEFT_ABI
} // namespace weft

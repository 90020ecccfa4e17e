#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/expr/node.hpp>
#include <weft/ops/cast.hpp>

#include <concepts>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The order of a difference is known only at run time, so that of order 0 must have the same formula as the others.
struct Difference {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& next, const V& previous, const N& subtracts) const {
        using T = element_t<V>;
        return choose<T>(subtracts, primitive<(std::same_as<T, bool> ? Op::bit_xor : Op::subtract), T>(next, previous),
                         next);
    }
};

/// The difference of order 1, or with a `lag` of 0 the source itself.
template <class T, class B>
auto difference_of(const Source& source, std::size_t axis, Index lag) {
    const auto from = [&](Index start) {
        const Layout layout = narrow_axis(source.layout, axis, start, source.shape()[axis] - lag);
        return Leaf<T, B, true>({}, layout.shape(), Source{source.origin, layout, source.type});
    };
    return make_map<Difference>("diff", from(lag), from(0), lag != 0);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Each element less the one before it along an axis, taken `n` times, which shortens the axis by `n`. For `bool` it is
/// whether they differ. Throws ValueError for a negative `n`.
template <Expression E, detail::Integer N = int, detail::Integer A = int>
[[nodiscard]] auto diff(const E& x, N n = 1, A axis = -1) {
    using T = detail::arithmetic_t<detail::canonical_t<value_type_t<E>>>;
    using B = backend_t<E>;
    const std::size_t along = detail::normalize_axis("diff", detail::to_index(axis), x.shape());
    detail::Index order = detail::to_index(n);
    if (order < 0)
        detail::fail<ValueError>("diff: the order cannot be negative, but it is ", order);
    detail::Source source;
    if constexpr (detail::ShortFloat<detail::element_t<E>>)
        source = detail::as_source<B>(weft::cast<T>(x));
    else
        source = detail::as_source<B>(detail::precise(x));
    if (order >= x.shape()[along]) {
        source.layout = detail::narrow_axis(source.layout, along, 0, 0);
        order = 0;
    }
    for (; order > 1; --order)
        source = detail::as_source<B>(detail::difference_of<T, B>(source, along, 1));
    return detail::promoted_like<E>(detail::difference_of<T, B>(source, along, order));
}

} // namespace WEFT_ABI
} // namespace weft

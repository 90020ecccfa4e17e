#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/strided.hpp>
#include <weft/core/view.hpp>
#include <weft/expr/lazy.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The part of a layout that has `count` positions from `start` on along one axis, `step` apart.
inline Layout narrow_axis(const Layout& layout, std::size_t axis, Index start, Index count, Index step = 1) {
    Shape shape = layout.shape();
    Shape strides = layout.strides();
    shape[axis] = count;
    strides[axis] *= step;
    return {shape, strides, layout.offset() + start * layout.strides()[axis]};
}

/// Rearranges an expression by applying `change`, a function from Layout to Layout, to each of its sources.
/// A tensor or a view gives a view, which is writable if the argument is and `ReadOnly` is false.
template <bool ReadOnly = false, class E, class Change>
auto reindex(E&& expression, const Change& change) {
    if constexpr (InMemory<E>) {
        using T = std::conditional_t<Writable<E> && !ReadOnly, element_t<E>, const element_t<E>>;
        const Source& source = Access::source(expression);
        return Access::make<View<T, backend_t<E>>>({share(source.origin), change(source.layout), source.type});
    } else {
        const Shape shape = expression.shape();
        std::remove_cvref_t<E> result(Parts::formula(expression), change(Layout(shape)).shape(),
                                      std::forward<E>(expression));
        for (Source& source : Parts::sources(result))
            source.layout = change(source.layout.broadcast(shape));
        return result;
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

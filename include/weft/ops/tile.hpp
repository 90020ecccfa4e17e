#pragma once

// Repeats elements or whole blocks. Both are a broadcast along extra axes, copied into row-major order.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/map/assemble.hpp>
#include <weft/expr/node.hpp>

#include <concepts>
#include <cstddef>
#include <optional>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// How many times each axis of `shape` is repeated: as a whole, or element by element.
struct Repetition {
    const char* operation;
    Shape shape;
    Shape counts;
    bool whole;

    [[nodiscard]] WEFT_PLANNING Shape result() const {
        Shape extents = shape;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (counts[axis] < 0)
                fail<ValueError>(operation, ": cannot repeat ", counts[axis], " times");
            if (__builtin_mul_overflow(shape[axis], counts[axis], &extents[axis]))
                fail<ShapeError>(operation, ": shape ", shape, " times ", counts, " has too many elements");
        }
        check_shape(operation, extents);
        return extents;
    }

    /// A layout whose row-major order is `layout` with the axes from `first` on repeated, if eight axes can say that.
    [[nodiscard]] WEFT_PLANNING std::optional<Local<Layout>> order(const Layout& layout, std::size_t first) const {
        Shape extents;
        Shape strides;
        for (std::size_t part = 0; part < 2 * shape.size(); ++part) {
            const std::size_t axis = part / 2;
            const bool is_count = (part % 2 == 0) == whole;
            const Index extent = !is_count ? shape[axis] : axis >= first ? counts[axis] : 1;
            const Index stride = is_count ? 0 : layout.strides()[axis];
            if (extent == 1)
                continue;
            if (!extents.empty() && strides.back() == extent * stride) {
                extents[extents.size() - 1] *= extent;
                strides[strides.size() - 1] = stride;
            } else if (extents.size() < max_rank) {
                extents.push_back(extent);
                strides.push_back(stride);
            } else {
                return std::nullopt;
            }
        }
        return Layout(extents, strides, layout.offset());
    }
};

/// A source whose elements in row-major order are those of a repetition that is not empty. Where that takes more than
/// eight axes, the last ones are repeated into a temporary first.
WEFT_PLANNING inline Source repeated_order(Source source, Repetition repetition) {
    source.layout = source.layout.broadcast(repetition.shape);
    for (;;) {
        std::size_t first = 0;
        std::optional<Local<Layout>> order = repetition.order(source.layout, first);
        while (!order)
            order = repetition.order(source.layout, ++first);
        source.layout = *order;
        if (first == 0)
            return source;
        for (std::size_t axis = first; axis < repetition.shape.size(); ++axis)
            repetition.shape[axis] *= std::exchange(repetition.counts[axis], 1);
        source = make_copy_node(repetition.operation, source);
        source.layout = Layout(repetition.shape);
    }
}

/// The elements of a repetition of `source`, under any shape of their size.
template <class T, class B>
Source repeat_source(const Source& source, const Repetition& repetition, const Shape& shape) {
    if (element_count(shape) == 0)
        return {source.origin, Layout(shape), source.type};
    const Source order = repeated_order(source, repetition);
    if (const std::optional<Local<Layout>> layout = order.layout.reshaped(shape))
        return {order.origin, *layout, order.type};
    if constexpr (std::same_as<B, AnyBackend>) {
        return {make_copy_node(repetition.operation, order).origin, Layout(shape), order.type};
    } else {
        // Unlike a copy node, this has the final shape, and so can write the target of a statement.
        Assembly assembly(order.shape()[0]);
        assembly.write(Layout(order.shape()), Piece(nullptr, {&order, 1}, order.shape()));
        const Leaf<T, B, true> result = std::move(assembly).finish<T, B>(repetition.operation, shape);
        return Parts::source<0>(result);
    }
}

template <class E>
auto repeat_lazily(const E& x, const Repetition& repetition, const Shape& shape) {
    using T = canonical_t<element_t<E>>;
    using B = loose_backend_t<E>;
    if constexpr (std::same_as<B, AnyBackend>) {
        Lazy<formula_t<E>, B, true> result(Parts::formula(x), shape, x);
        for (Source& source : Parts::sources(result))
            source = repeat_source<T, B>(source, repetition, shape);
        return result;
    } else {
        return Leaf<T, B, true>({}, shape, repeat_source<T, B>(as_source<B>(x), repetition, shape));
    }
}

/// `values`, after as many ones as make `rank` axes.
inline Shape with_leading_ones(const Shape& values, std::size_t rank) {
    Shape result;
    while (result.size() + values.size() < rank)
        result.push_back(1);
    for (const Index value : values)
        result.push_back(value);
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Repeats the whole of `x`, `reps[i]` times along axis `i`. The shorter of its shape and `reps` gets leading ones.
/// Throws ValueError for a negative count.
template <Expression E>
[[nodiscard]] auto tile(const E& x, const Shape& reps) {
    const detail::Repetition repetition{"tile", detail::with_leading_ones(x.shape(), reps.size()),
                                        detail::with_leading_ones(reps, x.rank()), true};
    return detail::promoted_like<E>(detail::repeat_lazily(detail::precise(x), repetition, repetition.result()));
}

/// Repeats each element along an axis. Throws ValueError for a negative count.
template <Expression E, detail::Integer N, detail::Integer A>
[[nodiscard]] auto repeat(const E& x, N count, A axis) {
    // As in NumPy, a rank-0 operand counts as a vector.
    const Shape shape = detail::with_leading_ones(x.shape(), 1);
    detail::Repetition repetition{"repeat", shape, detail::with_leading_ones({}, shape.size()), false};
    repetition.counts[detail::normalize_axis("repeat", detail::to_index(axis), shape)] = detail::to_index(count);
    return detail::promoted_like<E>(detail::repeat_lazily(detail::precise(x), repetition, repetition.result()));
}

/// Repeats each element in row-major order, giving a vector.
template <Expression E, detail::Integer N>
[[nodiscard]] auto repeat(const E& x, N count) {
    const Shape shape = detail::with_leading_ones(x.shape(), 1);
    const detail::Repetition repetition{"repeat", shape, detail::with_leading_ones(count, shape.size()), false};
    return detail::promoted_like<E>(
        detail::repeat_lazily(detail::precise(x), repetition, detail::element_count(repetition.result())));
}

} // namespace WEFT_ABI
} // namespace weft

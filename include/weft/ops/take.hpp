#pragma once

// Elements chosen by their indices.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/index_mode.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/expr/routine.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/rearrange.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>

namespace weft {
inline namespace WEFT_ISA {

struct TakeOptions {
    IndexMode mode = IndexMode::raise;
    ExactNumber fill_value = 0; ///< for IndexMode::fill; any number
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// An expression, a container or one integer. A braced list becomes the function's default, which is a tensor.
template <class A>
concept IndexArgument = Expression<A> || Integer<A> || IntegerRange<A>;

/// The backend on which arguments are evaluated together.
template <class... As>
using common_backend_t = settled_t<shared_backend_t<AnyBackend, As...>>;

template <class A>
struct IndexType {
    using type = Index;
};

template <Expression A>
struct IndexType<A> {
    static_assert(Integer<element_t<A>>,
                  "weft: indices must be integers; say wf::cast<std::int64_t>, or wf::compress for a mask");
    using type = std::conditional_t<Integer<element_t<A>>, canonical_t<element_t<A>>, Index>;
};

template <class A>
using index_type_t = typename IndexType<A>::type;

/// The elements of an expression in contiguous memory on `B`, without a copy where they already are.
template <class B, class E>
Source contiguous_on(const E& expression) {
    if constexpr (InMemory<E>)
        return contiguous_source(expression);
    else
        return evaluate_new<element_t<E>, B>(expression);
}

/// A copy of the integers of a container, as a vector on `B`.
template <class B, IntegerRange R>
Source listed_indices(const R& indices) {
    auto next = std::begin(indices);
    return as_source<B>(tabulate<Index, B>("take", {std::distance(next, std::end(indices))},
                                           [&](Index /*position*/) { return to_index(*next++); }));
}

/// Indices as an input that reaches a routine in contiguous memory.
template <class B, IndexArgument A>
Source index_source(const A& indices) {
    if constexpr (Expression<A>)
        return as_contiguous_source<B>(indices);
    else if constexpr (IntegerRange<A>)
        return listed_indices<B>(indices);
    else
        return Access::source(full<Index, B>({}, indices));
}

template <class B, std::size_t Size, class I>
struct GatherRoutine {
    AxisIndexing indexing;
    ElementBytes fill;

    void run(std::span<const Source> inputs, const Source& target) const {
        const IndexRange<I> range = check_indices<B, I>(indexing, inputs[1]);
        Indexer<B>::template gather<Size, I>(indexing, range, inputs[0], inputs[1], fill, target);
    }

    [[nodiscard]] const char* method() const { return "a gather"; }
};

WEFT_PLANNING inline ElementBytes fill_element(const char* operation, const TakeOptions& options, DType type) {
    if (!is_float(type) && !options.fill_value.fits(type))
        fail<ValueError>(operation, ": the fill value ", options.fill_value.rounded(), " does not fit ", name_of(type));
    return border_element(operation, {BorderMode::constant, options.fill_value}, type);
}

/// The lazy gather of `x`. `select` is `index_slices` or `index_lines`.
template <class E, class A>
auto make_gather(const char* operation, decltype(index_slices)& select, const E& x, const A& indices, Index axis,
                 const TakeOptions& options) {
    using B = common_backend_t<E, A>;
    using T = canonical_t<value_type_t<E>>;
    List<Source> inputs(2);
    inputs.push_back(as_stored_source<B>(precise(x)));
    inputs.push_back(index_source<B>(indices));
    const GatherRoutine<B, sizeof(T), index_type_t<A>> routine{
        select(operation, x.shape(), inputs[1].shape(), axis, options.mode),
        fill_element(operation, options, dtype_of<T>)};
    return promoted_like<E>(make_routine<T, B>(operation, routine.indexing.shape, routine, std::move(inputs)));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The slices of `x` at `indices` along an axis, whose place the axes of `indices` take. The indices are an integer
/// expression, a container, a braced list or one integer, and count from the end if negative. The result is lazy:
/// evaluating it throws ShapeError for an index out of range, unless `.mode` says otherwise.
template <Expression E, detail::IndexArgument A = Tensor<std::int64_t, backend_t<E>>, detail::Integer Axis>
[[nodiscard]] auto take(const E& x, const A& indices, Axis axis, const TakeOptions& options = {}) {
    return detail::make_gather("take", detail::index_slices, x, indices, detail::to_index(axis), options);
}

/// The elements of `x` at row-major positions, in the shape of `indices`.
template <Expression E, detail::IndexArgument A = Tensor<std::int64_t, backend_t<E>>>
[[nodiscard]] auto take(const E& x, const A& indices, const TakeOptions& options = {}) {
    return detail::make_gather("take", detail::index_slices, reshape(x, {x.size()}), indices, 0, options);
}

/// From each line of `x` along an axis, the elements that the same line of `indices` names. The two have the same
/// rank, and their other axes broadcast. It is lazy, and checks the indices as `take` does.
template <Expression E, Expression A = Tensor<std::int64_t, backend_t<E>>, detail::Integer Axis = int>
[[nodiscard]] auto take_along_axis(const E& x, const A& indices, Axis axis = -1, const TakeOptions& options = {}) {
    return detail::make_gather("take_along_axis", detail::index_lines, x, indices, detail::to_index(axis), options);
}

} // namespace WEFT_ABI
} // namespace weft

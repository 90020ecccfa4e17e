#pragma once

// The node that sums products of two operands: matrix products and convolutions. It reads both from memory, and the map
// that reads it runs as its epilogue.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/routine.hpp>

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The forms into which a backend has packed a right operand that never changes. It takes no lock, which a forked child
/// could inherit from a thread that it lacks. So threads may pack the same form at once, and then one is kept.
class PackedForms {
public:
    PackedForms() { refuse_recording("it makes a layer, whose weights are packed once; make that first"); }
    PackedForms(const PackedForms&) = delete;
    PackedForms& operator=(const PackedForms&) = delete;

    ~PackedForms() {
        for (const Form* form = newest_; form != nullptr;)
            delete std::exchange(form, form->older);
    }

    /// The form that `key` stands for, from `pack()` the first time.
    template <class Pack>
    Source get(Index key, const Pack& pack) const {
        const Form* known = find(key, newest_);
        return known != nullptr ? known->memory : keep(key, pack());
    }

private:
    struct Form {
        Index key;
        Source memory;
        const Form* older;
    };

    static const Form* find(Index key, const Form* form) {
        while (form != nullptr && form->key != key)
            form = form->older;
        return form;
    }

    WEFT_PLANNING Source keep(Index key, const Source& memory) const {
        Form* const form = new Form{key, memory, newest_};
        do {
            if (const Form* known = find(key, form->older)) {
                delete form;
                return known->memory;
            }
        } while (!newest_.compare_exchange_weak(form->older, form));
        return memory;
    }

    mutable std::atomic<const Form*> newest_{nullptr};
};

/// What a product knows besides its operands.
struct ProductExtras {
    /// Subtracted from every element of the left and of the right operand, if both are bytes. Each fits its type.
    std::array<std::int32_t, 2> zero_points{};
    /// Null unless the right operand is a layer's own. Then it has no batch axes, and the zero points never change.
    std::shared_ptr<const PackedForms> packed{};
};

/// As a product of matrices, it takes (..., M, K) and (..., K, N) to (..., M, N). The batch axes are equal, K is at
/// least 1, and strides are free. Its type is `float`, `double`, `int32` or `int64`, and integers wrap.
struct ProductNode : Node, ProductExtras {
    mutable Sources<2> operands;

    ProductNode(const Step& step, DType sum, Source left, Source right, const ProductExtras& extras)
        : Node(step, sum), ProductExtras(extras), operands{std::move(left), std::move(right)} {
        kind = StepKind::product;
        inputs = operands;
    }
    ProductNode(const ProductNode&) = delete;
    ProductNode& operator=(const ProductNode&) = delete;
    ~ProductNode() { release_inputs(*this); }
};

/// The types in which a backend multiplies elements of types `L` and `R`.
template <class B, class L, class R>
struct ProductTypes {
    static_assert(promotable(dtype_of<L>, dtype_of<R>),
                  "weft: uint64 and a signed integer have no common type; say wf::cast<T> on one of them");

    using Result = type_of<promote(dtype_of<L>, dtype_of<R>)>;
    using Sum = std::conditional_t<Float<part_t<Result>>, Result, signed_t<sizeof(Result) == 8 ? 8 : 4>>;

    static constexpr bool are_bytes = Integer<L> && Integer<R> && sizeof(L) == 1 && sizeof(R) == 1;
    using Factor = std::conditional_t<are_bytes, std::uint8_t, Sum>;

    static constexpr bool has_narrow_weights =
        Products<B>::reads_narrow_weights && std::same_as<Sum, float> &&
        (ShortFloat<canonical_t<R>> || std::same_as<canonical_t<R>, std::int8_t>);
    using MatrixFactor = std::conditional_t<has_narrow_weights, canonical_t<R>, Factor>;

    /// The right operand of a matrix product. A large matrix, or a layer's own, stays narrow if the backend widens it
    /// as it goes.
    template <Expression E>
    static Source weights(const E& expression, [[maybe_unused]] const ProductExtras& extras = {}) {
        if constexpr (has_narrow_weights) {
            if (extras.packed != nullptr ||
                (expression.rank() == 2 && expression.shape()[1] >= 16 && element_count(expression.shape()) >= 1024))
                return as_stored_source<B>(expression);
        }
        return operand(expression);
    }

    /// An operand, in a type that the backend reads. A real one stays real.
    template <Expression E>
    static Source operand(const E& expression) {
        using T = canonical_t<element_t<E>>;
        using Wanted = std::conditional_t<Complex<T>, Sum, part_t<Sum>>;
        constexpr bool widens_itself = ShortFloat<T> && std::same_as<Sum, float> && Products<B>::reads_short_floats;
        if constexpr (are_bytes || widens_itself || std::same_as<T, Wanted>)
            return as_stored_source<B>(expression);
        else
            return as_source<B>(make_map<Cast<Wanted>>("cast", expression));
    }
};

template <class A, class C>
using product_backend_t = settled_t<shared_backend_t<AnyBackend, A, C>>;

template <class A, class C>
using product_types_t = ProductTypes<product_backend_t<A, C>, element_t<A>, element_t<C>>;

/// The last two axes of a layout, repeated over `batch`.
WEFT_PLANNING inline Layout over_batch(const Layout& layout, Shape batch) {
    const Shape& shape = layout.shape();
    batch.push_back(shape[shape.size() - 2]);
    batch.push_back(shape.back());
    return layout.broadcast(batch);
}

WEFT_PLANNING inline Shape leading_axes(const Shape& shape, std::size_t count) {
    Shape result;
    for (std::size_t axis = 0; axis < count; ++axis)
        result.push_back(shape[axis]);
    return result;
}

/// Throws ShapeError unless the batch axes of two operands broadcast.
WEFT_PLANNING inline Shape product_shape(const char* operation, const Shape& left, const Shape& right) {
    Shape shape =
        broadcast_shapes(operation, leading_axes(left, left.size() - 2), leading_axes(right, right.size() - 2));
    shape.push_back(left[left.size() - 2]);
    shape.push_back(right.back());
    check_shape(operation, shape);
    return shape;
}

/// Sums that have no terms.
template <class T, class B>
Source zero_sums(const char* operation, const Shape& shape) {
    const Source zero = as_source<B>(make_map<Cast<T>>(operation, positions<B>(operation, {})));
    return {zero.origin, zero.layout.broadcast(shape), zero.type};
}

/// The product of (..., M, K) and (..., K, N), whose batch axes broadcast, as a source of type `Types::Sum`.
/// ops/complex/product.hpp has the overload for complex sums.
template <class Types, class B>
    requires(!Complex<typename Types::Sum>)
WEFT_PLANNING Source make_product(const char* operation, Source left, Source right, const ProductExtras& extras = {}) {
    using Sum = typename Types::Sum;
    Step step;
    step.name = operation;
    step.shape = product_shape(operation, left.shape(), right.shape());
    const Shape batch = leading_axes(step.shape, step.shape.size() - 2);
    if (left.shape().back() == 0)
        return zero_sums<Sum, B>(operation, step.shape);
    step.evaluator = Products<B>::template matrix_evaluator<typename Types::MatrixFactor>();
    if (!batch.empty()) {
        left.layout = over_batch(left.layout, batch);
        right.layout = over_batch(right.layout, batch);
    }
    return {make_recycled<const ProductNode>(step, dtype_of<Sum>, std::move(left), std::move(right), extras),
            Layout(step.shape), dtype_of<Sum>};
}

/// The source of a product as an expression of the type to which its operands promote.
template <class Types, class B>
auto product_result(Source sums) {
    Leaf<typename Types::Sum, B, true> result({}, sums.shape(), std::move(sums));
    if constexpr (std::same_as<typename Types::Sum, typename Types::Result>)
        return result;
    else
        return make_map<Cast<typename Types::Result>>("cast", std::move(result));
}

} // namespace WEFT_ABI
} // namespace weft::detail

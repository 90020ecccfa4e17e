#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/core/strided.hpp>
#include <weft/expr/kernel/formula.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class Formula, class B, bool HasNodes>
class Lazy;

template <class A>
inline constexpr bool has_nodes_v = false;

template <class Formula, class B, bool HasNodes>
inline constexpr bool has_nodes_v<Lazy<Formula, B, HasNodes>> = HasNodes;

template <class... As>
inline constexpr bool has_nodes = (has_nodes_v<std::remove_cvref_t<As>> || ...);

/// Takes any argument apart: a tensor, a view, a lazy expression or a scalar.
struct Parts {
    template <class A>
    static auto formula(const A& argument) {
        if constexpr (Plain<A>)
            return Scalar<canonical_t<A>>{argument};
        else if constexpr (InMemory<A>)
            return Input<canonical_t<element_t<A>>>{};
        else
            return argument.formula_;
    }

    template <std::size_t I, class A>
    WEFT_INLINE static decltype(auto) source(A&& lazy) {
        if constexpr (std::is_lvalue_reference_v<A>)
            return (lazy.sources_.items[I]);
        else
            return std::move(lazy.sources_.items[I]);
    }

    template <class A>
    static auto sources(A& argument) {
        if constexpr (Plain<A>)
            return std::span<const Source, 0>();
        else if constexpr (InMemory<A>)
            return std::span<const Source, 1>(&Access::source(argument), 1);
        else
            return std::span<std::remove_reference_t<decltype(argument.sources_[0])>,
                             decltype(argument.formula_)::inputs>(argument.sources_.data(), argument.sources_.size());
    }
};

template <class A>
using formula_t = decltype(Parts::formula(std::declval<const A&>()));

template <class A>
inline constexpr std::size_t source_count = formula_t<A>::inputs;

template <>
inline constexpr std::size_t source_count<Source> = 1;

/// Source `I` of all the arguments together. Those of a temporary expression may be moved from.
template <std::size_t I, class A, class... Rest>
WEFT_INLINE decltype(auto) nth_source(A&& argument, Rest&&... rest) {
    constexpr std::size_t count = source_count<std::remove_cvref_t<A>>;
    if constexpr (I >= count)
        return nth_source<I - count>(std::forward<Rest>(rest)...);
    else if constexpr (!Expression<A>)
        return std::forward<A>(argument);
    else if constexpr (InMemory<A>)
        return Access::source(std::as_const(argument));
    else
        return Parts::source<I>(std::forward<A>(argument));
}

/// The sources of all the arguments, in order.
template <class... As>
Sources<(source_count<As> + ...)> all_sources(const As&... arguments) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return Sources<sizeof...(I)>{nth_source<I>(arguments...)...};
    }(std::make_index_sequence<(source_count<As> + ...)>());
}

/// Every lazy expression: a formula, and one source for each of its inputs. The sources broadcast to the shape.
/// `HasNodes` tells whether a source may be a Node, so that plain maps do not compile the scheduler.
template <class Formula, class B, bool HasNodes>
class Lazy : public ExpressionBase {
public:
    using value_type = typename Formula::value_type;
    using backend_type = B;

    /// Takes the sources of the operands, in order.
    template <class... As>
    Lazy(const Formula& formula, const Shape& shape, As&&... operands)
        : Lazy(std::make_index_sequence<Formula::inputs>(), formula, shape, std::forward<As>(operands)...) {}

    Lazy(const Lazy&) = default;
    Lazy(Lazy&&) noexcept = default;
    Lazy& operator=(const Lazy&) = delete; // auto keeps an expression lazy; declare a wf::Tensor to assign to
    Lazy& operator=(Lazy&&) = delete;      // auto keeps an expression lazy; declare a wf::Tensor to assign to
    ~Lazy() = default;

    template <class A>
    Lazy& operator=(const A&) = delete; // auto keeps an expression lazy; declare a wf::Tensor to assign to

    void begin() const = delete; // an expression is lazy; iterate over wf::eval(e)
    void end() const = delete;   // an expression is lazy; iterate over wf::eval(e)
    void data() const = delete;  // an expression is lazy; assign it to a wf::Tensor first

    [[nodiscard]] const Shape& shape() const& { return shape_; }
    [[nodiscard]] Shape shape() const&& { return shape_; }
    /// The extents, as in `auto [h, w] = a.shape<2>()`. Throws ShapeError for another rank.
    template <std::size_t Rank>
    [[nodiscard]] std::array<std::int64_t, Rank> shape() const {
        return extents_of<Rank>(shape());
    }
    [[nodiscard]] std::size_t rank() const { return shape_.size(); }
    [[nodiscard]] std::int64_t size() const { return element_count(shape_); }

    /// `slice` along the first axis.
    template <class Subscript>
    [[nodiscard]] auto operator[](const Subscript& subscript) const {
        return subscripted(*this, subscript);
    }

    /// `slice` with these subscripts, which must not all be integers.
    template <class... Subscripts>
    [[nodiscard]] auto operator()(const Subscripts&... subscripts) const {
        static_assert(
            Slicing<Subscripts...>,
            "weft: a lazy expression has no elements yet; assign it to a wf::Tensor, or say wf::item(slice(e, i, j))");
        if constexpr (Slicing<Subscripts...>)
            return subscripted(*this, subscripts...);
        else
            return value_type{};
    }

    template <RealElement N>
    explicit operator N() const { // say wf::item(x) to read a number
        return refuse_conversion<N>();
    }

    template <std::same_as<long double> N>
    operator N() const = delete; // for a tensor, write exp(a) without std::; for its one element, wf::item(a)

private:
    friend struct Parts;

    template <std::size_t... I, class... As>
    Lazy(std::index_sequence<I...> /*inputs*/, const Formula& formula, const Shape& shape, As&&... operands)
        // NOLINTNEXTLINE(bugprone-use-after-move): each source is moved once
        : formula_(formula), shape_(shape), sources_{nth_source<I>(std::forward<As>(operands)...)...} {}

    Formula formula_;
    Shape shape_;
    Sources<Formula::inputs> sources_;
};

template <class B, class... As>
struct SharedBackend {
    using type = B;
};

template <class B, Plain A, class... Rest>
struct SharedBackend<B, A, Rest...> : SharedBackend<B, Rest...> {};

template <class B, class A, class... Rest>
    requires IntegerRange<A>
struct SharedBackend<B, A, Rest...> : SharedBackend<B, Rest...> {};

template <class B, Expression A, class... Rest>
struct SharedBackend<B, A, Rest...>
    : SharedBackend<std::conditional_t<std::same_as<B, AnyBackend>, loose_backend_t<A>, B>, Rest...> {
    static_assert(std::same_as<B, loose_backend_t<A>> || std::same_as<B, AnyBackend> ||
                      std::same_as<loose_backend_t<A>, AnyBackend>,
                  "weft: these tensors are on different backends; move one with wf::to<Backend>(x) or wf::copy");
};

/// The backend of all the arguments, which must agree with `B` and with each other.
template <class B, class... As>
using shared_backend_t = typename SharedBackend<B, std::remove_cvref_t<As>...>::type;

/// The shape to which all the arguments broadcast: that of one of them, or else the one left in `room`.
template <class... As>
WEFT_INLINE const Shape& shared_shape(const char* operation, Shape& room, const As&... arguments) {
    const Shape* shape = nullptr;
    const auto include = [&]<class A>(const A& argument) {
        if constexpr (Expression<A>) {
            if (shape == nullptr)
                shape = &argument.shape();
            else if (*shape != argument.shape())
                shape = &(room = broadcast_shapes(operation, *shape, argument.shape()));
        }
    };
    (include(arguments), ...);
    return *shape;
}

/// An expression that reads one source.
template <class T, class B, bool HasNodes>
using Leaf = Lazy<Input<T>, B, HasNodes>;

/// The row-major position of each element of a shape, as an `int64`.
template <class B>
Leaf<Index, B, false> positions(const char* operation, const Shape& shape) {
    check_shape(operation, shape);
    return {Input<Index>{}, shape, Source{nullptr, Layout(shape), DType::i64}};
}

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Operands of a user's lambda that are neither expressions nor scalars: a pixel's channels, its position, and tables.
// Each stands for some ordinary operands, whose values are put together again just before the lambda is called.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/kernel/lookup.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/map/reindex.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Each kind of operand has the `count` of its ordinary ones, and `seen(terms...)`, which is what the lambda gets.
struct OrdinaryOperand {
    static constexpr std::size_t count = 1;

    template <class A>
    WEFT_INLINE static const A& seen(const A& term) {
        return term; // NOLINT(bugprone-return-const-ref-from-parameter): it outlives the call of the lambda
    }
};

template <std::size_t N>
struct ChannelOperands {
    static constexpr std::size_t count = N;

    template <class Window>
    struct Windows {
        std::array<Window, N> windows;

        template <Integer... Offsets>
        WEFT_INLINE auto operator()(Offsets... offsets) const {
            return at(std::make_index_sequence<N>(), offsets...);
        }

        template <std::size_t... C, class... Offsets>
        WEFT_INLINE auto at(std::index_sequence<C...> /*channels*/, Offsets... offsets) const {
            return std::array<decltype(windows[0](offsets...)), N>{windows[C](offsets...)...};
        }
    };

    template <class A, class... Rest>
    WEFT_INLINE static auto seen(const A& first, const Rest&... rest) {
        if constexpr (Value<A>)
            return std::array<A, N>{first, rest...};
        else
            return Windows<A>{{first, rest...}};
    }
};

/// A stencil gets the bits of a position as a `float`, since that can hold any border's constant.
template <int... Radii>
struct PositionOperand {
    static constexpr std::size_t count = 1;

    template <class V>
    WEFT_INLINE auto operator()(const V& position) const {
        return reinterpret_as<float>(convert<std::int32_t>(position));
    }

    template <class A>
    WEFT_INLINE static auto seen(const A& term) {
        if constexpr (sizeof...(Radii) == 0)
            return convert<std::int32_t>(term);
        else
            return reinterpret_as<std::int32_t>(term(0 * Radii...));
    }
};

/// A lambda as a function of the ordinary operands.
template <class F, class... Kinds>
struct Regrouped {
    template <class... As>
    WEFT_INLINE auto operator()(const As&... terms) const {
        return call(std::index_sequence_for<Kinds...>(), std::tuple<const As&...>(terms...));
    }

private:
    static constexpr std::array<std::size_t, sizeof...(Kinds)> counts{Kinds::count...};

    static constexpr std::size_t first_of(std::size_t kind) {
        return kind == 0 ? 0 : first_of(kind - 1) + counts[kind - 1];
    }

    template <class Kind, std::size_t First, std::size_t... I, class Terms>
    WEFT_INLINE static decltype(auto) group(std::index_sequence<I...> /*members*/, const Terms& terms) {
        return Kind::seen(std::get<First + I>(terms)...);
    }

    template <std::size_t... K, class Terms>
    WEFT_INLINE static auto call(std::index_sequence<K...> /*kinds*/, const Terms& terms) {
        return call_with(group<Kinds, first_of(K)>(std::make_index_sequence<Kinds::count>(), terms)...);
    }

    template <class... As>
    WEFT_INLINE static auto call_with(const As&... groups) {
        return typename CheckedCall<F, const As&...>::type{}(groups...);
    }
};

template <std::size_t N, class E>
struct Channels {
    E pixels;
};

struct Position {
    Index axis;
};

template <class T, class B>
struct Table {
    Lazy<Lookup<T>, B, false> operand;
};

template <class A>
inline constexpr bool is_channels = false;

template <std::size_t N, class E>
inline constexpr bool is_channels<Channels<N, E>> = true;

template <class A>
inline constexpr bool is_table = false;

template <class T, class B>
inline constexpr bool is_table<Table<T, B>> = true;

template <class A, class Bare = std::remove_cvref_t<A>>
concept LambdaOperand = Argument<A> || is_channels<Bare> || is_table<Bare> || std::same_as<Bare, Position>;

/// An operand that has a shape.
template <class A>
concept ShapedOperand = Expression<A> || is_channels<std::remove_cvref_t<A>>;

template <class A, int... Radii>
struct OperandKind : std::type_identity<OrdinaryOperand> {};

template <std::size_t N, class E, int... Radii>
struct OperandKind<Channels<N, E>, Radii...> : std::type_identity<ChannelOperands<N>> {};

template <int... Radii>
struct OperandKind<Position, Radii...> : std::type_identity<PositionOperand<Radii...>> {};

inline Shape without_last_axis(const Shape& shape) {
    Shape rest;
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis)
        rest.push_back(shape[axis]);
    return rest;
}

/// The shape to which the operands broadcast.
template <class... As>
Shape operands_shape(const char* operation, const As&... operands) {
    Shape shape;
    const auto include = [&]<class A>([[maybe_unused]] const A& operand) {
        if constexpr (Expression<A>)
            shape = broadcast_shapes(operation, shape, operand.shape());
        else if constexpr (is_channels<A>)
            shape = broadcast_shapes(operation, shape, without_last_axis(operand.pixels.shape()));
    };
    (include(operands), ...);
    return shape;
}

/// The positions along one axis of a shape, which broadcast along the others.
WEFT_PLANNING inline Shape position_shape(const char* operation, const Shape& shape, Index axis) {
    const std::size_t own = static_cast<std::size_t>(normalize_axes(operation, {axis}, shape)[0]);
    if (!fits<std::int32_t>(shape[own]))
        fail<ShapeError>(operation, ": a position is an int32, but axis ", own, " of shape ", shape, " is longer");
    Shape result;
    for (std::size_t other = own; other < shape.size(); ++other)
        result.push_back(other == own ? shape[own] : 1);
    return result;
}

/// A tuple of the ordinary operands that one stands for. There are radii in a stencil.
template <int... Radii, class A>
auto ordinary_operands([[maybe_unused]] const char* operation, [[maybe_unused]] const Shape& shape, const A& operand) {
    if constexpr (is_channels<A>) {
        const auto channel = [&](Index number) {
            return reindex(operand.pixels, [&](const Layout& all) {
                return Layout(without_last_axis(all.shape()), without_last_axis(all.strides()),
                              all.offset() + number * all.strides().back());
            });
        };
        return [&]<std::size_t... C>(std::index_sequence<C...>) {
            return std::make_tuple(channel(C)...);
        }(std::make_index_sequence<OperandKind<A>::type::count>());
    } else if constexpr (std::same_as<A, Position>) {
        const auto numbers = positions<AnyBackend>(operation, position_shape(operation, shape, operand.axis));
        if constexpr (sizeof...(Radii) == 0)
            return std::make_tuple(numbers);
        else
            return std::make_tuple(make_map<PositionOperand<Radii...>>(operation, numbers));
    } else if constexpr (is_table<A>) {
        return std::tie(operand.operand);
    } else {
        return std::tie(operand);
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// An operand of `map` or `stencil` whose last axis holds the `N` channels of each pixel. It broadcasts without that
/// axis, and the lambda gets a `std::array` of the channels. Throws ShapeError if the axis has another length.
template <std::size_t N, Expression E>
    requires(N > 0)
[[nodiscard]] auto channels(const E& pixels) {
    if (pixels.rank() == 0 || pixels.shape().back() != std::int64_t{N})
        detail::fail<ShapeError>("channels: the last axis must have ", N, " elements, but the shape is ",
                                 pixels.shape());
    const auto own = detail::reindex(pixels, [](const detail::Layout& layout) { return layout; });
    return detail::Channels<N, std::remove_const_t<decltype(own)>>{own};
}

/// An operand of `map` or `stencil` for which the lambda gets its `int32` position along one axis of the other
/// operands.
template <detail::Integer I>
[[nodiscard]] detail::Position position(I axis) {
    return {detail::to_index(axis)};
}

/// An operand of `map` or `stencil` that the lambda reads at computed indices, as `t(i)` or `t(i, j)`. Indices out of
/// range are clamped. The elements are copied eagerly. Throws ShapeError unless there are one to three axes, none
/// empty.
template <Expression E>
    requires detail::RealElement<detail::element_t<E>>
[[nodiscard]] auto table(const E& elements) {
    using T = detail::canonical_t<detail::element_t<E>>;
    using B = backend_t<E>;
    const Shape& shape = elements.shape();
    if (shape.empty() || shape.size() > detail::TableMemory::most_axes || elements.size() == 0 ||
        elements.size() >= (std::int64_t{1} << 28U))
        detail::fail<ShapeError>("table: needs one to three axes and from 1 to 2^28 - 1 elements, but the shape is ",
                                 shape);
    const detail::Source memory = detail::allocate<B>("table", detail::dtype_of<T>, {elements.size() + 4});
    detail::store<T, B>({memory.origin, detail::Layout(shape), memory.type}, elements);
    detail::Lookup<T> formula{{}, {memory.storage().handle, shape.size(), {}}};
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        formula.memory.extents[axis] = static_cast<std::int32_t>(shape[axis]);
    return detail::Table<T, B>{
        {formula, Shape(), detail::Source(memory.origin, detail::Layout(Shape()), detail::DType::f32)}};
}

} // namespace WEFT_ABI
} // namespace weft

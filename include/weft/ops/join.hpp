#pragma once

// Joins expressions along an axis. Each is computed straight into its part of the result.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/list.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/map/assemble.hpp>
#include <weft/ops/axes.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <tuple>
#include <utility>

namespace weft {

struct OpenCL;

} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// Joining is not arithmetic, so operands that are all `half` stay so.
template <class T, class... Rest>
struct Joined {
    static constexpr DType dtype = [] {
        DType type = dtype_of<T>;
        ((type = type == dtype_of<Rest> ? type : promote(type, dtype_of<Rest>)), ...);
        return type;
    }();
    static_assert(is_float(part_dtype(dtype)) ||
                      (promotable(dtype_of<T>, dtype) && ... && promotable(dtype_of<Rest>, dtype)),
                  "weft: no integer type holds both uint64 and a signed type; wf::cast one operand");
};

/// Stands for the element type of a join whose result is promoted.
struct PromotedDouble;

template <class... Es>
using joined_t = std::conditional_t<StayPromoted<Es...>, PromotedDouble, type_of<Joined<element_t<Es>...>::dtype>>;

template <class... Es>
using joined_backend_t = settled_t<shared_backend_t<AnyBackend, Es...>>;

/// Operands that join into elements of type `T` on the backend `B`.
template <class T, class B>
struct Pieces {
    List<Piece> list;

    Pieces() = default;

    template <Expression... Es>
        requires(sizeof...(Es) > 0 && std::same_as<joined_t<Es...>, T> && std::same_as<joined_backend_t<Es...>, B>)
    Pieces(const Es&... operands) {
        (add(operands), ...);
    }

    template <Expression E>
    void add(const E& operand) {
        if constexpr (std::same_as<T, PromotedDouble>)
            list.push_back(make_piece<double, B>(widened(operand), operand.shape()));
        else
            list.push_back(make_piece<T, B>(operand, operand.shape()));
    }
};

template <class R>
    requires requires(R& range) {
        { *std::begin(range) } -> Expression;
    }
auto pieces_of(R& operands) {
    using E = decltype(*std::begin(operands));
    Pieces<joined_t<E>, backend_t<E>> pieces;
    for (const Expression auto& operand : operands)
        pieces.add(operand);
    return pieces;
}

template <Expression... Es>
    requires(sizeof...(Es) > 0)
auto pieces_of(const std::tuple<Es...>& operands) {
    return std::make_from_tuple<Pieces<joined_t<Es...>, joined_backend_t<Es...>>>(operands);
}

/// A range or a tuple of expressions.
template <class S>
concept Joinable = requires(S& operands) { detail::pieces_of(operands); };

enum class Join : std::uint8_t { concatenate, stack };

/// Lays the pieces side by side, and sets `shape` to that of them all.
WEFT_PLANNING inline Assembly join_boxes(const char* operation, Join kind, const List<Piece>& pieces, Index axis,
                                         Shape& shape) {
    if (pieces.empty())
        fail<ValueError>(operation, ": needs at least one operand");
    const bool stacks = kind == Join::stack;
    const Shape& first = pieces[0].shape;
    const Shape added = stacks ? new_axis_positions(operation, axis, first) : Shape{};
    const std::size_t along = stacks ? static_cast<std::size_t>(added[0]) : normalize_axis(operation, axis, first);
    const auto length = [&](const Piece& piece) { return stacks ? 1 : piece.shape[along]; };

    shape = insert_axes(Layout(first), added).shape();
    shape[along] = 0;
    for (const Piece& piece : pieces) {
        Shape expected = first;
        if (!stacks && piece.shape.size() == first.size())
            expected[along] = piece.shape[along];
        if (piece.shape != expected)
            fail<ShapeError>(operation, ": cannot join ", first, " with ", piece.shape, " along axis ", along);
        shape[along] += length(piece);
        check_shape(operation, shape);
    }
    const Layout whole(shape);
    Index rows = 1;
    for (std::size_t outer = 0; outer < along; ++outer)
        rows *= shape[outer];
    Assembly assembly(rows);
    Index start = 0;
    for (const Piece& piece : pieces) {
        assembly.write(drop_axes(narrow_axis(whole, along, start, length(piece)), added), piece);
        start += length(piece);
    }
    return assembly;
}

template <class T, class B, Integer A>
auto join_pieces(Join kind, const Pieces<T, B>& pieces, A axis) {
    const char* operation = kind == Join::stack ? "stack" : "concatenate";
    Shape shape;
    Assembly assembly = join_boxes(operation, kind, pieces.list, to_index(axis), shape);
    if constexpr (std::same_as<T, PromotedDouble>)
        return promoted(std::move(assembly).finish<double, B>(operation, shape));
    else
        return std::move(assembly).finish<T, B>(operation, shape);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Joins expressions along an axis that they have. They come in a range, in a `std::tuple` or in braces, and their
/// types promote. Throws ShapeError if they differ along another axis, and ValueError if there are none.
template <detail::Joinable S, detail::Integer A = int>
[[nodiscard]] auto concatenate(S&& operands, A axis = 0) {
    return detail::join_pieces(detail::Join::concatenate, detail::pieces_of(operands), axis);
}

/// Joins expressions of one shape along a new axis. They come as for `concatenate`.
template <detail::Joinable S, detail::Integer A = int>
[[nodiscard]] auto stack(S&& operands, A axis = 0) {
    return detail::join_pieces(detail::Join::stack, detail::pieces_of(operands), axis);
}

// C++ deduces nothing from braces unless their items have one type, and then it copies them, tensors too. So braces
// have an overload for each result, of which just one accepts them. A lone expression must not pass for such a list.
#define WEFT_JOIN_BRACES(name, T)                                                                                      \
    template <detail::Integer A = int>                                                                                 \
    [[nodiscard]] auto name(const detail::Pieces<T, Cpu>& operands, A axis = 0) {                                      \
        return detail::join_pieces(detail::Join::name, operands, axis);                                                \
    }                                                                                                                  \
    template <detail::Integer A = int>                                                                                 \
    [[nodiscard]] auto name(const detail::Pieces<T, OpenCL>& operands, A axis = 0) {                                   \
        return detail::join_pieces(detail::Join::name, operands, axis);                                                \
    }

#define WEFT_JOIN_EVERY_TYPE(name)                                                                                     \
    WEFT_JOIN_BRACES(name, bool)                                                                                       \
    WEFT_JOIN_BRACES(name, std::int8_t)                                                                                \
    WEFT_JOIN_BRACES(name, std::int16_t)                                                                               \
    WEFT_JOIN_BRACES(name, std::int32_t)                                                                               \
    WEFT_JOIN_BRACES(name, std::int64_t)                                                                               \
    WEFT_JOIN_BRACES(name, std::uint8_t)                                                                               \
    WEFT_JOIN_BRACES(name, std::uint16_t)                                                                              \
    WEFT_JOIN_BRACES(name, std::uint32_t)                                                                              \
    WEFT_JOIN_BRACES(name, std::uint64_t)                                                                              \
    WEFT_JOIN_BRACES(name, half)                                                                                       \
    WEFT_JOIN_BRACES(name, bfloat16)                                                                                   \
    WEFT_JOIN_BRACES(name, float)                                                                                      \
    WEFT_JOIN_BRACES(name, double)                                                                                     \
    WEFT_JOIN_BRACES(name, std::complex<float>)                                                                        \
    WEFT_JOIN_BRACES(name, std::complex<double>)                                                                       \
    WEFT_JOIN_BRACES(name, detail::PromotedDouble)                                                                     \
    template <Expression E, class... Rest>                                                                             \
    E name(const E& first, const Rest&... /*rest*/) {                                                                  \
        static_assert(detail::always_false<E>, "weft: the operands go in one list, as in wf::" #name "({a, b}, 0)");   \
        return first;                                                                                                  \
    }

WEFT_JOIN_EVERY_TYPE(concatenate)
WEFT_JOIN_EVERY_TYPE(stack)

#undef WEFT_JOIN_EVERY_TYPE
#undef WEFT_JOIN_BRACES

} // namespace WEFT_ABI
} // namespace weft

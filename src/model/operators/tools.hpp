#pragma once

// Shape arithmetic, checks and small expressions that several families of operators use.

#include <model/operators/operator.hpp>

#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace weft::detail::model {

/// The most numbers in a table that the host computes for one operation.
inline constexpr Index most_table_entries = Index{1} << 26U;

inline constexpr double endless = std::numeric_limits<double>::infinity();

/// The axes from `first` up to `end`.
Shape axis_range(Index first, Index end);
/// The extents of the axes from `first` up to `end`, or to the last.
Shape extents_of(const Array& x, Index first, std::optional<Index> end = {});
Shape joined(std::initializer_list<Shape> parts);
/// The shape of `x` with one extent changed.
Shape with_extent(const Array& x, Index axis, Index extent);
/// The product of extents from a file. Throws ShapeError if one is negative, or if no array is that large.
Index checked_size(const Shape& extents);

/// An integer attribute from `least` to 2^31 - 1, so that a product of two cannot overflow.
Index bounded_integer(const Context& op, std::string_view name, Index least, std::optional<Index> usual = {});
/// The element type that an attribute names.
DType type_attribute(const Context& op, std::string_view name, std::optional<DType> usual = {});
/// The obstacle of an operator whose `to`, `dtype` or `output_datatype` may name a type that weft lacks.
std::string foreign_type(const Operation& operation, const Network& network);

/// An expected extent of -1 matches any. The name is that of the input in the operator's specification.
void require_shape(const char* name, const Array& x, const Shape& expected);
void require_axes(const char* name, const Array& x, Index least);
/// Bounds the turns of a loop that is unrolled into the plan.
void require_unrollable(const char* what, Index turns);

/// 0 to `count - 1`, along one axis of an array of this rank.
Array positions_along(Index count, Index axis, Index rank);
Array flattened(const Array& x);
/// The only element, without axes.
Array as_scalar(const Array& x);
/// One axis as `count` groups, and the positions within a group.
Array split_axis(const Array& x, Index axis, Index count);
/// An axis and the next as one.
Array merge_axes(const Array& x, Index axis);
/// Padding before and after one axis. Negative widths cut.
Array pad_axis(const Array& x, Index axis, Index before, Index after, const Operand& fill = 0);
/// Each element's coordinates in a new last axis, with its value in the place of its position along `axis`.
Array index_tuples(const Array& indices, Index axis);
/// `x` as `float`, or as `double` if that is its type or it holds integers of 32 bits or more.
Array as_real(const Array& x);
/// `pow`, or a cheaper function for the common exponents.
Array raised(const Array& x, double exponent);
/// `x + bias`, unless the bias is absent.
Array plus_optional(const Array& x, const Array& bias);

/// The row of an operator that is one function of its input, or of its two inputs.
template <Function function>
Arrays unary_operator(const Context& op) {
    return apply(function, {op[0]});
}

template <Function function>
Arrays binary_operator(const Context& op) {
    return apply(function, {op[0], op[1]});
}

} // namespace weft::detail::model

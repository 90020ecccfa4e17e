#include <model/operators/tools.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft::detail::model {

Shape axis_range(Index first, Index end) {
    Shape axes;
    for (Index axis = first; axis < end; ++axis)
        axes.push_back(axis);
    return axes;
}

Shape extents_of(const Array& x, Index first, std::optional<Index> end) {
    Shape extents;
    for (const Index axis : axis_range(first, end.value_or(x.rank())))
        extents.push_back(x.extent(axis));
    return extents;
}

Shape joined(std::initializer_list<Shape> parts) {
    Shape whole;
    for (const Shape& part : parts)
        for (const Index extent : part)
            whole.push_back(extent);
    return whole;
}

Shape with_extent(const Array& x, Index axis, Index extent) {
    Shape shape = x.shape();
    shape[static_cast<std::size_t>(x.axis(axis))] = extent;
    return shape;
}

Index checked_size(const Shape& extents) {
    check_shape("size", extents);
    if (element_count(extents) > most_elements)
        fail<ShapeError>("shape ", extents, " has more than ", most_elements, " elements");
    return element_count(extents);
}

Index bounded_integer(const Context& op, std::string_view name, Index least, std::optional<Index> usual) {
    const Index value = op.integer(name, usual);
    require(value >= least && fits<std::int32_t>(value), name, " must be from ", least, " to 2^31 - 1, not ", value);
    return value;
}

DType type_attribute(const Context& op, std::string_view name, std::optional<DType> usual) {
    const std::optional<DType> type = usual && !op.has_attribute(name) ? usual : onnx_type(op.integer(name));
    if (!type)
        fail<ValueError>(name, " is the element type ", op.integer(name), ", which weft lacks");
    return *type;
}

std::string foreign_type(const Operation& operation, const Network& /*network*/) {
    for (const auto& [name, attribute] : operation.attributes)
        if (name == "to" || name == "dtype" || name == "output_datatype")
            for (const Index number : attribute.integers)
                if (!onnx_type(number))
                    return text("the element type ", number);
    return {};
}

void require_shape(const char* name, const Array& x, const Shape& expected) {
    bool matches = x.shape().size() == expected.size();
    for (std::size_t axis = 0; matches && axis < expected.size(); ++axis)
        matches = expected[axis] == -1 || expected[axis] == x.shape()[axis];
    if (!matches)
        fail<ShapeError>(name, " must have shape ", expected, ", not ", x.shape());
}

void require_axes(const char* name, const Array& x, Index least) {
    if (x.rank() < least)
        fail<ShapeError>(name, " must have at least ", least, " axes, but has shape ", x.shape());
}

void require_unrollable(const char* what, Index turns) {
    constexpr Index most_turns = Index{1} << 17U;
    require(turns <= most_turns, "there may be at most ", most_turns, " ", what, ", not ", turns);
}

Array positions_along(Index count, Index axis, Index rank) {
    return expand_dims(arange(count), joined({axis_range(0, axis), axis_range(axis + 1, rank)}));
}

Array flattened(const Array& x) {
    return reshape(x, {x.size()});
}

Array as_scalar(const Array& x) {
    return reshape(x, {});
}

Array split_axis(const Array& x, Index axis, Index count) {
    const Index at = x.axis(axis);
    if (count < 1 || x.extent(at) % count != 0)
        fail<ShapeError>("axis ", at, " of shape ", x.shape(), " does not divide into ", count, " equal parts");
    return reshape(x, joined({extents_of(x, 0, at), {count, x.extent(at) / count}, extents_of(x, at + 1)}));
}

Array merge_axes(const Array& x, Index axis) {
    const Index at = x.axis(axis);
    return reshape(x, joined({extents_of(x, 0, at), {x.extent(at) * x.extent(at + 1)}, extents_of(x, at + 2)}));
}

Array pad_axis(const Array& x, Index axis, Index before, Index after, const Operand& fill) {
    Shape befores;
    Shape afters;
    for (Index other = 0; other < x.rank(); ++other) {
        befores.push_back(other == x.axis(axis) ? before : 0);
        afters.push_back(other == x.axis(axis) ? after : 0);
    }
    return before == 0 && after == 0 ? x : pad(x, befores, afters, BorderMode::constant, fill);
}

Array index_tuples(const Array& indices, Index axis) {
    std::vector<Array> coordinates(indices.shape().size(), cast(indices, DType::i64));
    for (Index other = 0; other < indices.rank(); ++other)
        if (other != axis)
            coordinates[static_cast<std::size_t>(other)] =
                broadcast_to(positions_along(indices.extent(other), other, indices.rank()), indices.shape());
    return stack(coordinates, -1);
}

Array as_real(const Array& x) {
    return cast(x, x.type() != DType::f32 && size_of(x.type()) >= 4 ? DType::f64 : DType::f32);
}

Array raised(const Array& x, double exponent) {
    if (exponent == 1)
        return x;
    if (exponent == 2)
        return x * x;
    if (exponent == 3)
        return x * x * x;
    if (exponent == 0.5)
        return apply(Function::sqrt, {x});
    if (exponent == -0.5)
        return 1 / apply(Function::sqrt, {x});
    return exponent == -1 ? 1 / x : apply(Function::pow, {x, exponent});
}

Array plus_optional(const Array& x, const Array& bias) {
    return bias ? x + bias : x;
}

} // namespace weft::detail::model

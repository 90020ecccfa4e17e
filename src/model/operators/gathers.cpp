// Operators that select, scatter or sort elements by their values or by indices.

#include <model/operators/tools.hpp>

#include <array>
#include <cstddef>
#include <vector>

namespace weft::detail::model {
namespace {

/// Along the other axes the indices may be shorter than the data, and do not broadcast.
void require_within(const Array& indices, const Array& x, Index axis) {
    bool is_within = indices.rank() == x.rank();
    for (Index other = 0; is_within && other < x.rank(); ++other)
        is_within = other == axis || indices.extent(other) <= x.extent(other);
    if (!is_within)
        fail<ShapeError>("indices of shape ", indices.shape(), " do not fit shape ", x.shape(), " along axis ", axis);
}

Arrays onnx_gather_elements(const Context& op) {
    Array x = op[0];
    const Index axis = x.axis(op.integer("axis", 0));
    require_within(op[1], x, axis);
    for (Index other = 0; other < x.rank(); ++other)
        if (other != axis)
            x = narrow(x, other, 0, op[1].extent(other));
    return take_along_axis(x, op[1], axis);
}

/// The mean counts the old element as one of its terms, and that of integers rounds down.
Array scatter_reducing(const Context& op, const Array& tuples) {
    constexpr std::array updates{Update::replace, Update::add, Update::multiply, Update::maximum, Update::minimum};
    const std::size_t reduction = op.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
    if (reduction < updates.size())
        return scatter_nd(op[0], tuples, op[2], updates[reduction]);
    const bool is_real = is_float(op[0].type());
    const DType type = is_real ? as_real(op[0]).type() : DType::i64;
    const Array sums = scatter_nd(cast(op[0], type), tuples, cast(op[2], type), Update::add);
    const Array counts = scatter_nd(full(type, op[0].shape(), 1), tuples, full(type, {}, 1), Update::add);
    return cast(apply(is_real ? Function::divide : Function::floor_divide, {sums, counts}), op[0].type());
}

Arrays onnx_scatter_elements(const Context& op) {
    const Index axis = op[0].axis(op.integer("axis", 0));
    require_within(op[1], op[0], axis);
    require_shape("updates", op[2], op[1].shape());
    return scatter_reducing(op, index_tuples(op[1], axis));
}

Arrays onnx_compress(const Context& op) {
    require_shape("condition", op[1], {-1});
    const Array x = op.has_attribute("axis") ? op[0] : flattened(op[0]);
    const Index axis = op.integer("axis", 0);
    return take(x, nonzero(op[1]), axis, op[1].size() <= x.extent(axis) ? IndexMode::clip : IndexMode::raise);
}

Arrays onnx_non_zero(const Context& op) {
    const Array& x = op[0];
    const Array positions = nonzero(x);
    if (x.rank() == 0 || positions.size() == 0)
        return full(DType::i64, {x.rank(), positions.size()}, 0);
    std::vector<Index> strides;
    for (const Index axis : axis_range(0, x.rank()))
        strides.push_back(element_count(extents_of(x, axis + 1)));
    const Array extents = constant(std::vector<Index>(x.shape().begin(), x.shape().end()), {x.rank(), 1});
    return apply(Function::modulo, {positions / constant(strides, {x.rank(), 1}), extents});
}

Arrays onnx_reverse_sequence(const Context& op) {
    const Index time_axis = op.integer("time_axis", 0);
    const Index batch_axis = op.integer("batch_axis", 1);
    require((time_axis == 0 && batch_axis == 1) || (time_axis == 1 && batch_axis == 0),
            "time_axis and batch_axis must be 0 and 1, not ", time_axis, " and ", batch_axis);
    const Array x = move_axis(op[0], batch_axis, 0);
    require_shape("sequence_lens", op[1], {x.extent(0)});
    const Array lengths = expand_dims(op[1], {1});
    const Array steps = arange(x.extent(1));
    const Array sources = where(steps < lengths, lengths - 1 - steps, steps);
    return move_axis(gather_nd(x, expand_dims(sources, {2}), 1), 0, batch_axis);
}

Arrays onnx_top_k(const Context& op) {
    const Array& x = op[0];
    const Index axis = op.integer("axis", -1);
    const Index k = op.has(1) ? to_integer(op[1]) : op.integer("k");
    require(k >= 0 && k <= x.extent(axis), "k must be from 0 to ", x.extent(axis), ", not ", k);
    if (k == 0)
        return {narrow(x, axis, 0, 0), full(DType::i64, with_extent(x, axis, 0), 0)};
    const Array order = argsort(x, axis, k, op.flag("largest", true));
    return {take_along_axis(x, order, axis, IndexMode::clip), order};
}

Array rows_at(const Array& x, const Array& positions) {
    return take(x, positions, 0, IndexMode::clip);
}

Array ascending_order(const Array& keys) {
    return argsort(keys, 0, keys.size(), false);
}

/// A stable sort for each column, from the last to the first.
Array lexicographic_order(const Array& rows) {
    require_unrollable("elements in a slice", rows.extent(1));
    Array order = arange(rows.extent(0));
    for (Index column = rows.extent(1); column-- > 0;)
        order = rows_at(order, ascending_order(rows_at(select(rows, 1, column), order)));
    return order;
}

/// Whether each row differs from the one before it, as 0 or 1. NaNs count as equal.
Array run_starts(const Array& rows) {
    const Array before = narrow(rows, 0, 0, rows.extent(0) - 1);
    const Array after = narrow(rows, 0, 1, rows.extent(0) - 1);
    const Array differs = ~equal(before, after) & (equal(before, before) | equal(after, after));
    return pad_axis(minimum(flattened(reduce(Reducer::sum, cast(differs, DType::i64), {1})), 1), 0, 1, 0, 1);
}

Arrays onnx_unique(const Context& op) {
    const Array x = op.has_attribute("axis") ? op[0] : flattened(op[0]);
    const Index axis = op.integer("axis", 0);
    const Index count = x.extent(axis);
    if (count == 0)
        return {x, arange(0), arange(0), arange(0)};
    const Array rows = reshape(move_axis(x, axis, 0), {count, x.size() / count});
    const Array order = lexicographic_order(rows);
    const Array is_start = run_starts(rows_at(rows, order));
    const Array starts = nonzero(is_start);
    Array firsts = rows_at(order, starts);
    Array inverse = rows_at(scan(Reducer::sum, is_start, 0) - 1, ascending_order(order));
    Array counts = pad_axis(starts, 0, -1, 1, count) - starts;
    if (!op.flag("sorted", true)) {
        const Array by_appearance = ascending_order(firsts);
        firsts = rows_at(firsts, by_appearance);
        inverse = rows_at(ascending_order(by_appearance), inverse);
        counts = rows_at(counts, by_appearance);
    }
    return {take(x, firsts, axis, IndexMode::clip), firsts, inverse, counts};
}

} // namespace

Operators gather_operators() {
    return {
        {"Compress", onnx_compress},
        {"Gather", [](const Context& op) -> Arrays { return take(op[0], op[1], op.integer("axis", 0)); }},
        {"GatherElements", onnx_gather_elements},
        {"GatherND", [](const Context& op) -> Arrays { return gather_nd(op[0], op[1], op.integer("batch_dims", 0)); }},
        {"NonZero", onnx_non_zero},
        {"ReverseSequence", onnx_reverse_sequence},
        {"Scatter", onnx_scatter_elements},
        {"ScatterElements", onnx_scatter_elements},
        {"ScatterND", [](const Context& op) -> Arrays { return scatter_reducing(op, op[1]); }},
        {"TopK", onnx_top_k},
        {"Unique", onnx_unique},
    };
}

} // namespace weft::detail::model

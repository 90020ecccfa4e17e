// Gathers and scatters. Their indices stay on the device, so one plan serves all of their values.

#include <model/operators/tflite.hpp>

#include <algorithm>
#include <span>

namespace weft::detail::model::tflite {
namespace {

std::span<const Index> extents_between(const Array& x, Index begin, Index end) {
    return {x.shape().begin() + begin, x.shape().begin() + end};
}

Shape joined(std::initializer_list<std::span<const Index>> parts) {
    Shape shape;
    for (const std::span<const Index> part : parts) {
        for (const Index extent : part)
            shape.push_back(extent);
    }
    return shape;
}

Array positions_along(Index extent, Index axis, Index rank, DType type) {
    return along_axis(cast(arange(extent), type), axis, rank);
}

Arrays gather(const Context& c) {
    const Array& x = c[0];
    const Array& indices = c[1];
    const Index axis = x.axis(c.integer("axis", 0));
    const Index given = c.integer("batch_dims", 0);
    const Index batch = given < 0 ? given + indices.rank() : given;
    require(batch >= 0 && batch <= std::min(axis, indices.rank()), "it cannot have ", given, " batch axes with axis ",
            axis, " and indices ", indices.shape());
    if (batch == 0)
        return take(x, indices, axis);
    // The axes between the batch and the gathered one come out after those of the indices, and move back.
    Array result = gather_nd(move_axis(x, axis, batch), expand_dims(indices, {-1}), batch);
    for (Index i = 0; i < axis - batch; ++i)
        result = move_axis(result, indices.rank() + i, batch + i);
    return result;
}

/// Integer rows are dequantised if the result is `float`.
Arrays embedding_lookup(const Context& c) {
    if (is_float(c[1].type()) || !is_float(output_type(c)))
        return cast(take(c[1], c[0], 0), output_type(c));
    const Array rows = cast(real_weights(take(c[1], with_rank(c[0], 1, "the indices"), 0)), DType::f32);
    const Array scales = real_weight_scales(c, 1);
    return rows * (scales.rank() == 0 ? scales : along_axis(take(scales, c[0], 0, IndexMode::wrap), 0, rows.rank()));
}

Arrays one_hot(const Context& c) {
    const Array indices = expand_dims(c[0], {c.integer("axis", 0)});
    const Index axis = indices.axis(c.integer("axis", 0));
    return where(equal(indices, positions_along(to_integer(c[1]), axis, indices.rank(), indices.type())), c[2], c[3]);
}

Arrays coordinates_of_nonzero(const Context& c) {
    Array rest = nonzero(c[0]);
    std::vector<Array> coordinates(c[0].shape().size());
    for (std::size_t axis = coordinates.size(); axis-- > 0; rest = rest / c[0].shape()[axis])
        coordinates[axis] = apply(Function::modulo, {rest, c[0].shape()[axis]});
    return coordinates.empty() ? full(DType::i64, {rest.size(), 0}, 0) : stack(coordinates, 1);
}

Arrays scatter_sums(const Context& c) {
    return scatter_nd(full(c[1].type(), to_integers(c[2]), 0), c[0], c[1], Update::add);
}

Arrays sparse_to_dense(const Context& c) {
    const Array indices = c[0].rank() == 2 ? c[0] : reshape(c[0], {-1, 1});
    return scatter_nd(broadcast_to(c[3], to_integers(c[1])), indices, broadcast_to(c[2], {indices.extent(0)}),
                      Update::replace);
}

/// A negative segment is dropped.
Array reduce_segments(const Array& x, const Array& segments, Index count, Update update) {
    require(count >= 0 && count < most_elements && segments.rank() <= x.rank(), "it cannot reduce ", x.shape(), " to ",
            count, " segments by indices ", segments.shape());
    const Shape shape = joined({std::vector{count + 1}, extents_between(x, segments.rank(), x.rank())});
    const auto start = [&]() -> Operand {
        if (update == Update::add || update == Update::multiply)
            return update == Update::add ? 0 : 1;
        if (is_float(x.type()))
            return update == Update::maximum ? lowest_v<float> : max_v<float>;
        return update == Update::maximum ? limits_of(x.type()).low : limits_of(x.type()).high;
    };
    const Array rows = expand_dims(maximum(segments, -1) + 1, {-1});
    return narrow(scatter_nd(full(x.type(), shape, start()), rows, x, update), 0, 1, count);
}

template <Update update>
Arrays unsorted_segments(const Context& c) {
    return reduce_segments(c[0], c[1], to_integer(c[2]), update);
}

Arrays sorted_segment_sums(const Context& c) {
    const Index last = c[1].size() == 0 ? -1 : to_integer(cast(select(c[1], 0, -1), DType::i32));
    return reduce_segments(c[0], c[1], last + 1, Update::add);
}

Arrays reverse_sequence(const Context& c) {
    const Array& x = c[0];
    const Index axis = x.axis(c.integer("seq_dim", 0));
    const Array lengths = along_axis(c[1], c.integer("batch_dim", 0), x.rank());
    const Array times = positions_along(x.extent(axis), axis, x.rank(), lengths.type());
    const Array sources = where(times < lengths, lengths - 1 - times, times);
    return take_along_axis(x, broadcast_to(sources, x.shape()), axis, IndexMode::clip);
}

/// `others` is a number, or the matrices.
Array with_diagonal(const Array& values, Index rows, Index columns, const Operand& others) {
    const Array spread = rows <= columns ? expand_dims(values, {-1}) : expand_dims(values, {-2});
    return where(equal(expand_dims(arange(rows), {1}), arange(columns)), spread, others);
}

/// The starts are clamped so that the update fits.
Arrays dynamic_update_slice(const Context& c) {
    const Array& x = c[0];
    Array update = with_rank(c[1], x.rank(), "the update");
    require(c[2].shape() == Shape{x.rank()}, "the input ", x.shape(), " cannot take starts of shape ", c[2].shape());
    if (update.size() == 0)
        return x;
    Array is_updated = full(DType::boolean, {}, 1);
    for (Index axis = 0; axis < x.rank(); ++axis) {
        const Index extent = update.extent(axis);
        require(extent <= x.extent(axis), "the update ", c[1].shape(), " does not fit the input ", x.shape());
        if (extent == x.extent(axis))
            continue;
        const Array start = clip(cast(select(c[2], 0, axis), DType::i64), 0, x.extent(axis) - extent);
        const Array sources = arange(x.extent(axis)) - start;
        is_updated = is_updated & along_axis((sources >= 0) & (sources < extent), axis, x.rank());
        if (extent > 1)
            update = take(update, sources, axis, IndexMode::clip);
    }
    return where(is_updated, update, x);
}

Arrays bucketize(const Context& c) {
    const DType type = c[0].type() == DType::f64 ? DType::f64 : DType::f32;
    const Array reached = expand_dims(cast(c[0], type), {-1}) >= cast(constant(c.attribute("boundaries").reals), type);
    return squeeze(reduce(Reducer::sum, cast(reached, DType::i32), {-1}), {-1});
}

/// The values in the order of their first appearance, and the place among them of each element.
Arrays unique(const Context& c) {
    const Array x = with_rank(c[0], 1, "the input");
    const Index size = x.size();
    if (size == 0)
        return {x, full(output_type(c, 1), {0}, 0)};
    const auto from = [](const Array& values, const Array& at) { return take(values, at, 0, IndexMode::clip); };
    const Array order = argsort(x, 0, size, false);
    const Array sorted = from(x, order);
    const Array starts_run = ~equal(sorted, from(sorted, arange(size) - 1)) | equal(arange(size), 0);
    const Array runs = scan(Reducer::sum, cast(starts_run, DType::i64), 0) - 1;
    const Array firsts = from(order, nonzero(starts_run));
    const Array appearance = argsort(firsts, 0, firsts.size(), false);
    const Array places = from(argsort(appearance, 0, firsts.size(), false), runs);
    return {from(x, from(firsts, appearance)), cast(from(places, argsort(order, 0, size, false)), output_type(c, 1))};
}

} // namespace

Operators indexing_operators() {
    return {
        {"tflite.GATHER", &gather},
        {"tflite.GATHER_ND", [](const Context& c) -> Arrays { return gather_nd(c[0], c[1]); }},
        {"tflite.EMBEDDING_LOOKUP", &embedding_lookup},
        {"tflite.ONE_HOT", &one_hot},
        {"tflite.WHERE", &coordinates_of_nonzero},
        {"tflite.UNIQUE", &unique},
        {"tflite.BUCKETIZE", &bucketize},
        {"tflite.SCATTER_ND", &scatter_sums},
        {"tflite.SPARSE_TO_DENSE", &sparse_to_dense},
        {"tflite.DYNAMIC_UPDATE_SLICE", &dynamic_update_slice},
        {"tflite.REVERSE_SEQUENCE", &reverse_sequence},
        {"tflite.MATRIX_DIAG",
         [](const Context& c) -> Arrays { return with_diagonal(c[0], c[0].extent(-1), c[0].extent(-1), 0); }},
        {"tflite.MATRIX_SET_DIAG",
         [](const Context& c) -> Arrays { return with_diagonal(c[1], c[0].extent(-2), c[0].extent(-1), c[0]); }},
        unquantized("tflite.SEGMENT_SUM", &sorted_segment_sums),
        unquantized("tflite.UNSORTED_SEGMENT_SUM", &unsorted_segments<Update::add>),
        unquantized("tflite.UNSORTED_SEGMENT_PROD", &unsorted_segments<Update::multiply>),
        unquantized("tflite.UNSORTED_SEGMENT_MAX", &unsorted_segments<Update::maximum>),
        unquantized("tflite.UNSORTED_SEGMENT_MIN", &unsorted_segments<Update::minimum>),
    };
}

} // namespace weft::detail::model::tflite

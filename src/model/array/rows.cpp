// Reductions, scans and sorts. They see their operand with its axes in memory order, so that it fuses into their pass.

#include <weft/ops/rearrange.hpp>

#include <model/array/expr.hpp>

#include <functional>

namespace weft::detail::model {
namespace {

using RowHook = std::function<Source(const Device& device, const Source& x, const Shape& axes)>;

Array over_rows(const Array& x, const Shape& axes, DType result, const RowHook& hook) {
    const Site site{x};
    Source source = site.source(x);
    const Shape order = memory_order(source.layout);
    const Shape inverse = inverse_order(order);
    source.layout = transpose_layout(source.layout, order);
    Source rows = hook(site.device(), source, permuted(inverse, normalize_axes("reduce", axes, x.shape())));
    rows.layout = transpose_layout(rows.layout, inverse);
    return site.result(rows, result);
}

/// Integers as `int32`, if that is allowed and holds them, and else as `int64`.
Array widened_integers(const Array& x, bool allows_int32) {
    if (is_float(x.type()))
        return x;
    return cast(x, allows_int32 && (size_of(x.type()) < 4 || x.type() == DType::i32) ? DType::i32 : DType::i64);
}

/// `uint64` as `int64` in the same order, and back.
Array with_sign_flipped(const Array& x, DType type) {
    return cast(cast(x, DType::i64) ^ lowest_v<Index>, type);
}

Index row_length(const Array& x, const Shape& axes) {
    return element_count(permuted(x.shape(), normalize_axes("reduce", axes, x.shape())));
}

Array softmax_of(const Array& x, const Shape& axes, bool takes_log) {
    if (x.type() == DType::f64) {
        const Array shifted = x - reduce(Reducer::maximum, x, axes);
        const Array total = reduce(Reducer::sum, apply(Function::exp, {shifted}), axes);
        return takes_log ? shifted - apply(Function::log, {total}) : apply(Function::exp, {shifted}) / total;
    }
    return over_rows(x, axes, x.type(), [&](const Device& device, const Source& source, const Shape& rows) {
        return device.softmax(source, rows, takes_log);
    });
}

} // namespace

Array reduce(Reducer reducer, const Array& x, const Shape& axes) {
    const bool gives_position = reducer == Reducer::argmin || reducer == Reducer::argmax;
    const bool is_extreme = reducer == Reducer::minimum || reducer == Reducer::maximum;
    if (reducer == Reducer::mean && !is_float(x.type()))
        return cast(reduce(Reducer::sum, cast(x, DType::i64), axes) / row_length(x, axes), x.type());
    if (x.type() == DType::u64 && (gives_position || is_extreme)) {
        const Array found = reduce(reducer, with_sign_flipped(x, DType::i64), axes);
        return gives_position ? found : with_sign_flipped(found, DType::u64);
    }
    Array elements = widened_integers(x, is_extreme || reducer == Reducer::sum);
    if (gives_position && axes.size() > 1)
        elements = Site{x}.result(Site{x}.contiguous(elements), elements.type());
    Array rows = over_rows(elements, axes, gives_position ? DType::i64 : elements.type(),
                           [&](const Device& device, const Source& source, const Shape& along) {
                               return device.reduce(reducer, source, along);
                           });
    if (is_extreme && x.size() == 0 && rows.type() != x.type()) {
        // The identity is that of the wider type.
        const Index bits = x.type() == DType::boolean ? 1 : 8 * static_cast<Index>(size_of(x.type()));
        const Index lowest = is_signed_integer(x.type()) ? -(Index{1} << (bits - 1)) : 0;
        rows = clip(rows, lowest, lowest + (Index{1} << bits) - 1);
    }
    return gives_position ? rows : cast(rows, x.type());
}

Array scan(Reducer reducer, const Array& x, Index axis) {
    const Array elements = widened_integers(x, false);
    return cast(over_rows(elements, {axis}, elements.type(),
                          [&](const Device& device, const Source& source, const Shape& along) {
                              return device.scan(reducer, source, along[0]);
                          }),
                x.type());
}

Array softmax(const Array& x, const Shape& axes) {
    return softmax_of(x, axes, false);
}

Array log_softmax(const Array& x, const Shape& axes) {
    return softmax_of(x, axes, true);
}

Array standardize(const Array& x, const Shape& axes, double epsilon) {
    if (x.type() == DType::f64) {
        const Array centred = x - reduce(Reducer::mean, x, axes);
        return centred / apply(Function::sqrt, {reduce(Reducer::mean, centred * centred, axes) + epsilon});
    }
    return over_rows(x, axes, x.type(), [&](const Device& device, const Source& source, const Shape& rows) {
        return device.standardize(source, rows, epsilon);
    });
}

Array argsort(const Array& x, Index axis, Index keep, bool descending) {
    if (keep < 0 || keep > x.extent(axis))
        fail<ShapeError>("cannot take ", keep, " elements along axis ", axis, " of shape ", x.shape());
    const Array rows = move_axis(size_of(x.expr()->type) < 4 ? cast(x, DType::i32) : x, axis, -1);
    const Site site{rows};
    return move_axis(site.result(site.device().argsort(site.contiguous(rows), keep, descending), DType::i64), -1, axis);
}

} // namespace weft::detail::model

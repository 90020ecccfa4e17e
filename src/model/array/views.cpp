// Views change the layout of a source. A function becomes a node first.

#include <weft/expr/map/reindex.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/sliding_window.hpp>

#include <model/array/expr.hpp>

#include <functional>

namespace weft::detail::model {
namespace {

Array view_of(const Array& x, const std::function<void(Source&)>& change) {
    const Expr* const narrowed = narrow_source(*x.expr());
    Source source = narrowed != nullptr ? narrowed->source : make_node(x.expr());
    change(source);
    return {convert(make_source(x.expr()->recorder, source), x.expr()->type), x.type()};
}

Array relaid(const Array& x, const std::function<Layout(const Layout&)>& change) {
    return view_of(x, [&](Source& source) { source.layout = change(source.layout); });
}

} // namespace

Array reshape(const Array& x, const Shape& shape) {
    const Shape wanted = resolve_reshape(x.shape(), shape);
    if (wanted == x.shape())
        return x;
    if (x.size() == 0)
        return empty_array(x.type(), wanted);
    if (!x.expr()->is_source() && narrow_source(*x.expr()) == nullptr) {
        // Writing the node in row-major order saves a copy.
        const Shape order = memory_order(*x.expr());
        const Shape rows = row_major_order(order.size());
        const Layout own = transpose_layout(Layout(permuted(x.shape(), order)), inverse_order(order));
        make_node(x.expr(), own.reshaped(wanted) ? &order : &rows);
    }
    return view_of(x, [&](Source& source) { reshape_source(source, wanted); });
}

Array transpose(const Array& x, const Shape& axes) {
    if (axes == row_major_order(x.shape().size()))
        return x;
    return relaid(x, [&](const Layout& layout) { return transpose_layout(layout, axes); });
}

Array move_axis(const Array& x, Index from, Index to) {
    const Index moved = x.axis(from);
    Shape axes;
    for (Index place = 0, next = 0; place < x.rank(); ++place) {
        next += next == moved ? 1 : 0;
        axes.push_back(place == x.axis(to) ? moved : next++);
    }
    return transpose(x, axes);
}

Array broadcast_to(const Array& x, const Shape& shape) {
    if (shape == x.shape())
        return x;
    check_size(shape);
    check_broadcast("broadcast", x.shape(), shape);
    return relaid(x, [&](const Layout& layout) { return layout.broadcast(shape); });
}

Array expand_dims(const Array& x, const Shape& axes) {
    return reshape(x, insert_axes(Layout(x.shape()), new_axis_positions("expand_dims", axes, x.shape())).shape());
}

Array squeeze(const Array& x, const Shape& axes) {
    const Shape dropped = normalize_axes("squeeze", axes, x.shape());
    for (const Index axis : dropped) {
        if (x.extent(axis) != 1)
            fail<ShapeError>("squeeze: axis ", axis, " of shape ", x.shape(), " does not have extent 1");
    }
    return reshape(x, drop_axes(Layout(x.shape()), dropped).shape());
}

Array narrow(const Array& x, Index axis, Index start, Index count, Index step) {
    const Index extent = x.extent(axis);
    step = count > 1 ? step : 1;
    Index last = 0;
    const bool overflows =
        count < 0 || __builtin_mul_overflow(count - 1, step, &last) || __builtin_add_overflow(start, last, &last);
    if (count != 0 && (overflows || start < 0 || start >= extent || last < 0 || last >= extent))
        fail<ShapeError>("axis ", axis, " of shape ", x.shape(), " has no ", count, " positions from ", start,
                         " in steps of ", step);
    if (count == extent && step == 1)
        return x;
    return relaid(x, [&](const Layout& layout) {
        return narrow_axis(layout, static_cast<std::size_t>(x.axis(axis)), count == 0 ? 0 : start, count, step);
    });
}

Array select(const Array& x, Index axis, Index position) {
    const Index start = normalize_index("select", position, static_cast<std::size_t>(x.axis(axis)), x.shape());
    return squeeze(narrow(x, axis, start, 1), {axis});
}

Array flip(const Array& x, Index axis) {
    return narrow(x, axis, x.extent(axis) - 1, x.extent(axis), -1);
}

Array diagonal(const Array& x, Index first, Index second) {
    if (x.axis(first) == x.axis(second) || x.extent(first) != x.extent(second))
        fail<ShapeError>("diagonal: axes ", first, " and ", second, " of shape ", x.shape(), " do not make a square");
    return relaid(x, [&](const Layout& layout) {
        Shape strides = layout.strides();
        strides[static_cast<std::size_t>(x.axis(first))] += strides[static_cast<std::size_t>(x.axis(second))];
        return drop_axes({layout.shape(), strides, layout.offset()}, {x.axis(second)});
    });
}

Array sliding_frames(const Array& x, Index axis, Index length, Index step) {
    return relaid(x, [&](const Layout& layout) {
        return frame_layout("frames", layout, static_cast<std::size_t>(x.axis(axis)), length, step);
    });
}

Array along_axis(const Array& values, Index axis, Index rank) {
    if (values.size() == 1)
        return reshape(values, {});
    if (axis < -rank || axis >= rank)
        fail<ShapeError>("axis ", axis, " is out of range for ", rank, " axes");
    Shape shape{values.size()};
    for (Index later = (axis < 0 ? axis + rank : axis) + 1; later < rank; ++later)
        shape.push_back(1);
    return reshape(values, shape);
}

} // namespace weft::detail::model

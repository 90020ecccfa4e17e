// Gathers and scatters.

#include <weft/expr/index/indexing.hpp>

#include <model/array/eager.hpp>
#include <model/array/expr.hpp>

namespace weft::detail::model {
namespace {

Array gathered(const Array& x, const Array& given, Index axis, IndexMode mode, bool by_lines) {
    if (is_float(given.type()) || given.type() == DType::boolean)
        fail<ValueError>("indices must be integers, but they are ", name_of(given.type()));
    // The CPU keeps a table from bytes to bytes in registers.
    const Array indices = given.type() == DType::u8 && size_of(x.type()) == 1 ? given : cast(given, DType::i64);
    const Shape shape = (by_lines ? index_lines : index_slices)("gather", x.shape(), indices.shape(), axis, mode).shape;
    check_size(shape);
    if (element_count(shape) == 0)
        return empty_array(x.type(), shape);
    if (x.size() == 0)
        return full(x.type(), shape, 0);
    const Site site{x, indices};
    if (mode == IndexMode::raise && indices.is_known() && site.recorder() != nullptr) {
        for (const Reducer end : {Reducer::minimum, Reducer::maximum})
            normalize_index("gather", to_integer(reduce(end, indices, row_major_order(indices.shape().size()))),
                            static_cast<std::size_t>(x.axis(axis)), x.shape());
        mode = IndexMode::wrap;
    }
    return site.result(site.device().gather(site.source(x), site.contiguous(indices), axis, mode, by_lines), x.type());
}

/// Tuples of indices into the axes of `x` that follow some batch axes.
struct Tuples {
    Shape list;      ///< `x` as (slices, elements of a slice)
    Shape selection; ///< the slices that the tuples name
    Array slices;    ///< the number of each

    Tuples(const Array& x, const Array& indices, Index batch_axes) {
        const Index depth = indices.extent(-1);
        if (batch_axes < 0 || batch_axes >= indices.rank() || depth > x.rank() - batch_axes)
            fail<ShapeError>("indices ", indices.shape(), " with ", batch_axes, " batch axes do not fit shape ",
                             x.shape());
        const Shape outer = leading_axes(indices.shape(), indices.shape().size() - 1);
        selection = outer;
        list = {1, 1};
        for (Index axis = batch_axes + depth; axis < x.rank(); ++axis) {
            selection.push_back(x.extent(axis));
            list[1] *= x.extent(axis);
        }
        slices = full(DType::i64, outer, 0);
        for (Index axis = batch_axes + depth; axis-- > 0; list[0] *= x.extent(axis)) {
            if (axis < batch_axes && x.extent(axis) != indices.extent(axis))
                fail<ShapeError>("indices ", indices.shape(), " do not share the batch axes of shape ", x.shape());
            // Looking each index up in a table checks its range.
            const Array offsets = arange(x.extent(axis)) * list[0];
            slices = slices + (axis < batch_axes ? along_axis(offsets, axis, indices.rank() - 1)
                                                 : take(offsets, select(indices, -1, axis - batch_axes), 0));
        }
        slices = reshape(slices, {slices.size()});
    }
};

} // namespace

Array take(const Array& x, const Array& indices, Index axis, IndexMode mode) {
    if (indices.is_known() && indices.size() == 1 && mode == IndexMode::raise && !is_float(indices.type())) {
        const Shape shape = index_slices("gather", x.shape(), indices.shape(), axis, mode).shape;
        return reshape(select(x, axis, to_integer(indices)), shape);
    }
    if (x.rank() == 1) {
        const Shape order = memory_order(*indices.expr());
        return transpose(gathered(x, transpose(indices, order), axis, mode, false), inverse_order(order));
    }
    if (indices.rank() != 1 || x.size() == 0)
        return gathered(x, indices, axis, mode, false);
    const Shape order = memory_order(*x.expr());
    const Shape inverse = inverse_order(order);
    const Index along = inverse[static_cast<std::size_t>(x.axis(axis))];
    return transpose(gathered(transpose(x, order), indices, along, mode, false), inverse);
}

Array take_along_axis(const Array& x, const Array& indices, Index axis, IndexMode mode) {
    return gathered(x, indices, axis, mode, true);
}

Array gather_nd(const Array& x, const Array& indices, Index batch_axes) {
    const Tuples tuples(x, indices, batch_axes);
    return reshape(take(reshape(x, tuples.list), tuples.slices, 0, IndexMode::clip), tuples.selection);
}

Array scatter_nd(const Array& x, const Array& indices, const Array& updates, Update update) {
    const Tuples tuples(x, indices, 0);
    if (updates.type() != x.type())
        fail<ValueError>("the updates are ", name_of(updates.type()), ", but the tensor is ", name_of(x.type()));
    const Array values = reshape(broadcast_to(updates, tuples.selection), {tuples.slices.size(), tuples.list[1]});
    if (values.size() == 0)
        return x;
    const Array old = reshape(x, tuples.list);
    if (update == Update::replace) {
        const Index count = tuples.list[0];
        const Array last = routine("scatter", DType::i64, {count}, {tuples.slices},
                                   [count](const Device& device, std::span<const Source> in) {
                                       return std::vector{device.last_updates(in[0], count)};
                                   });
        return reshape(where(reshape(last >= 0, {count, 1}), take(values, last, 0, IndexMode::clip), old), x.shape());
    }
    const DType type = is_float(x.type()) ? x.type() : DType::i64;
    const Array result = routine("scatter", type, tuples.list, {cast(old, type), tuples.slices, cast(values, type)},
                                 [update](const Device& device, std::span<const Source> in) {
                                     return std::vector{device.scatter(in[0], in[1], in[2], update)};
                                 });
    return reshape(cast(result, x.type()), x.shape());
}

Array nonzero(const Array& x) {
    if (x.size() == 0)
        return empty_array(DType::i64, {0});
    return interrupt("nonzero", {cast(x, DType::boolean)}, [](const Device& device, std::span<const Source> in) {
        return std::vector{device.nonzero(in[0])};
    })[0];
}

} // namespace weft::detail::model

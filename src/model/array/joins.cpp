// Results that are put together box by box.

#include <weft/ops/join.hpp>
#include <weft/ops/pad.hpp>

#include <model/array/expr.hpp>

#include <utility>

namespace weft::detail::model {
namespace {

/// An array with its axes in this order, as a piece that is copied.
Piece piece_of(const Site& site, const Array& x, const Shape& order) {
    Source source = site.source(x, &order);
    source.layout = transpose_layout(source.layout, order);
    return {nullptr, {&source, 1}, source.shape()};
}

Array assembled(const Site& site, const char* operation, Assembly&& boxes, DType type, const Shape& shape,
                const Shape& order) {
    check_size(shape);
    Source source = site.device().assemble(operation, std::move(boxes), held_type(type), shape);
    source.layout = transpose_layout(source.layout, inverse_order(order));
    return site.result(source, type);
}

} // namespace

Array concatenate(const std::vector<Array>& parts, Index axis) {
    if (parts.empty())
        fail<ValueError>("concatenate: needs at least one operand");
    const Array* largest = parts.data();
    std::size_t filled = 0;
    for (const Array& part : parts) {
        if (part.type() != parts[0].type() || part.rank() != parts[0].rank())
            fail<ShapeError>("concatenate: cannot join ", name_of(parts[0].type()), " ", parts[0].shape(), " with ",
                             name_of(part.type()), " ", part.shape());
        largest = part.size() > largest->size() ? &part : largest;
        filled += part.size() != 0 ? 1U : 0U;
    }
    const Site site(parts);
    const Shape order = memory_order(*largest->expr());
    List<Piece> pieces;
    for (const Array& part : parts)
        pieces.push_back(piece_of(site, part, order));
    Shape shape;
    const Index along = inverse_order(order)[static_cast<std::size_t>(largest->axis(axis))];
    Assembly boxes = join_boxes("concatenate", Join::concatenate, pieces, along, shape);
    return filled == 1 ? *largest : assembled(site, "concatenate", std::move(boxes), largest->type(), shape, order);
}

Array stack(const std::vector<Array>& parts, Index axis) {
    std::vector<Array> widened;
    widened.reserve(parts.size());
    for (const Array& part : parts)
        widened.push_back(expand_dims(part, {axis}));
    return concatenate(widened, axis);
}

Array pad(const Array& x, const Shape& before, const Shape& after, BorderMode mode, const Operand& fill) {
    if (before.size() != x.shape().size() || after.size() != x.shape().size())
        fail<ShapeError>("pad: shape ", x.shape(), " does not take the widths ", before, " and ", after);
    Array inside = x;
    Shape first = before;
    Shape last = after;
    for (std::size_t axis = 0; axis < first.size(); ++axis) {
        const Index extent = x.shape()[axis];
        if (first[axis] < -extent || last[axis] < -extent - local::min<Index>(first[axis], 0))
            fail<ShapeError>("pad: the widths ", before, " and ", after, " cut more than shape ", x.shape(), " has");
        const Index start = -local::min<Index>(first[axis], 0);
        inside = narrow(inside, static_cast<Index>(axis), start, extent - start + local::min<Index>(last[axis], 0));
        first[axis] = local::max<Index>(first[axis], 0);
        last[axis] = local::max<Index>(last[axis], 0);
    }
    const Shape shape = padded_shape(inside.shape(), first, last, mode);
    if (shape == inside.shape())
        return inside;
    const Array border = full(x.type(), {}, fill);
    const Site site{inside, border};
    const Shape order = memory_order(*inside.expr());
    const Source element = site.source(border);
    const Shape stored = permuted(shape, order);
    check_size(stored);
    Assembly boxes = pad_boxes(piece_of(site, inside, order), stored, permuted(first, order), mode,
                               Piece(nullptr, {&element, 1}, {}));
    return assembled(site, "pad", std::move(boxes), x.type(), stored, order);
}

Array tile(const Array& x, const Shape& repeats) {
    if (repeats.size() != x.shape().size())
        fail<ShapeError>("tile: shape ", x.shape(), " does not take the repeats ", repeats);
    check_size(repeats);
    Shape after = repeats;
    Shape shape = repeats;
    bool only_broadcasts = true;
    for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
        if (__builtin_mul_overflow(x.shape()[axis], repeats[axis], &shape[axis]))
            fail<ShapeError>("tile: shape ", x.shape(), " with the repeats ", repeats, " has too many elements");
        after[axis] = shape[axis] - x.shape()[axis];
        only_broadcasts = only_broadcasts && (x.shape()[axis] == 1 || repeats[axis] == 1);
    }
    check_size(shape);
    if (element_count(shape) == 0)
        return empty_array(x.type(), shape);
    return only_broadcasts ? broadcast_to(x, shape)
                           : pad(x, std::vector<Index>(repeats.size()), after, BorderMode::wrap);
}

Array reinterpret(const Array& x, DType type) {
    if (size_of(type) != size_of(x.type()))
        fail<ValueError>("cannot take ", name_of(x.type()), " for ", name_of(type), ", whose size differs");
    const Site site{x};
    Source bits = site.source({convert(x.expr(), x.type()), x.type()});
    // A map could be fused into its reader under its own type, and a routine never is.
    if (bits.is_node()) {
        Assembly boxes;
        boxes.write(Layout(x.shape()), Piece(nullptr, {&bits, 1}, x.shape()));
        bits = site.device().assemble("reinterpret", std::move(boxes), bits.type, x.shape());
    }
    bits.type = type;
    return type == DType::boolean ? cast(reinterpret(x, DType::u8), type) : site.result(bits, type);
}

} // namespace weft::detail::model

#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/map/assemble.hpp>
#include <weft/ops/arithmetic.hpp>

#include <array>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// NumPy's `pad_width`: integers that broadcast to a row of (before, after) for each axis.
class PadWidths {
public:
    template <Integer I>
    PadWidths(I width) : widths_{to_index(width)} {}

    PadWidths(std::initializer_list<Nested<Index>> items) : shape_(Nested<Index>(items).shape()) {
        if (shape_.size() > 2 || shape_.back() < 1 || shape_.back() > 2 || shape_[0] > Index{max_rank})
            fail<ShapeError>("pad: widths are n, {before, after} or a pair for each axis, but their shape is ", shape_);
        Nested<Index>(items).flatten("pad", widths_.data(), shape_, 0);
    }

    /// From a container of pairs.
    template <class R>
    // NOLINTNEXTLINE(modernize-type-traits): the variable is a hard error for what is not a tuple
        requires(std::tuple_size<std::remove_cvref_t<decltype(*std::begin(std::declval<const R&>()))>>::value == 2)
    PadWidths(const R& pairs) {
        std::size_t count = 0;
        for (const auto& [before, after] : pairs) {
            if (count == widths_.size())
                fail<ShapeError>("pad: there are widths for more than ", max_rank, " axes");
            widths_[count++] = to_index(before);
            widths_[count++] = to_index(after);
        }
        shape_ = {count / 2, 2};
    }

    /// The widths before (0) or after (1) each axis of a shape.
    [[nodiscard]] WEFT_PLANNING Shape side(Index which, const Shape& shape) const {
        if (shape_.size() == 2 && shape_[0] != 1 && shape_[0] != static_cast<Index>(shape.size()))
            fail<ShapeError>("pad: there are widths for ", shape_[0], " axes, but the shape is ", shape);
        const Layout table(shape_);
        Shape widths;
        for (Index axis = 0; axis < static_cast<Index>(shape.size()); ++axis) {
            const Index place = axis * table.broadcast_stride(0, 2) + which * table.broadcast_stride(1, 2);
            widths.push_back(widths_[static_cast<std::size_t>(place)]);
            if (widths.back() < 0)
                fail<ValueError>("pad: a width cannot be negative, but one is ", widths.back());
        }
        return widths;
    }

private:
    Shape shape_;
    std::array<Index, 2 * max_rank> widths_{};
};

WEFT_PLANNING inline Shape padded_shape(const Shape& shape, const Shape& before, const Shape& after, BorderMode mode) {
    if (mode == BorderMode::valid)
        fail<ValueError>("pad: Border::valid has nothing to pad with");
    Shape result = shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (__builtin_add_overflow(shape[axis], before[axis], &result[axis]) ||
            __builtin_add_overflow(result[axis], after[axis], &result[axis]))
            fail<ShapeError>("pad: shape ", shape, " with ", before, " and ", after, " has too many elements");
        if (shape[axis] == 0 && result[axis] > 0 && mode != BorderMode::constant)
            fail<ShapeError>("pad: axis ", axis, " of shape ", shape, " is empty, so only a constant can pad it");
    }
    check_shape("pad", result);
    return result;
}

/// Fills `line` along an axis from its first `extent` positions. A wide border doubles with each box.
WEFT_PLANNING inline void extend_line(Assembly& assembly, const Layout& line, std::size_t axis, Index extent,
                                      BorderMode mode) {
    const Index end = line.shape()[axis];
    Index filled = extent;
    const auto echo = [&](Index from, Index most, Index step) {
        const Index count = most < end - filled ? most : end - filled;
        // Boxes are written forwards, whichever way the line runs.
        const Index last = line.strides()[axis] < 0 ? count - 1 : 0;
        const Index direction = last > 0 ? -1 : 1;
        assembly.echo(narrow_axis(line, axis, filled + last, count, direction),
                      narrow_axis(line, axis, from + last * step, count, direction * step));
        filled += count;
    };
    if (mode == BorderMode::replicate || extent == 1)
        echo(extent - 1, end, 0);
    else if (mode == BorderMode::mirror)
        echo(extent - 2, extent - 2, -1);
    else if (mode == BorderMode::reflect)
        echo(extent - 1, extent, -1);
    // What is filled is now a whole number of periods.
    while (filled < end)
        echo(0, filled, 1);
}

/// Writes the operand, and then its borders from the last axis to the first, so that the largest have the longest rows.
WEFT_PLANNING inline Assembly pad_boxes(const Piece& operand, const Shape& shape, const Shape& before, BorderMode mode,
                                        const Piece& constant) {
    // The result, with the borders of the first `axes` axes left out.
    const auto inside = [&](std::size_t axes) {
        Layout layout(shape);
        for (std::size_t axis = 0; axis < axes; ++axis)
            layout = narrow_axis(layout, axis, before[axis], operand.shape[axis]);
        return layout;
    };
    Assembly assembly;
    assembly.write(inside(shape.size()), operand);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        const Layout slab = inside(axis);
        const Index extent = operand.shape[axis];
        const Index end = before[axis] + extent;
        if (mode == BorderMode::constant) {
            assembly.write(narrow_axis(slab, axis, 0, before[axis]), constant);
            assembly.write(narrow_axis(slab, axis, end, shape[axis] - end), constant);
        } else if (slab.dense_size() != 0) {
            extend_line(assembly, narrow_axis(slab, axis, end - 1, end, -1), axis, extent, mode);
            extend_line(assembly, narrow_axis(slab, axis, before[axis], shape[axis] - before[axis]), axis, extent,
                        mode);
        }
    }
    return assembly;
}

/// The constant around an operand of the type `E`.
template <class T, class B, class E>
Piece constant_piece(T constant) {
    if constexpr (Promoted<E>)
        return make_piece<T, B>(widened(positions<B>("pad", {})) + constant, {});
    else
        return make_piece<T, B>(constant, {});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

struct PadOptions {
    /// NumPy's 'edge' is `Border::replicate`, its 'reflect' is `Border::mirror`, and its 'symmetric' `Border::reflect`.
    Border border = Border::constant(0);
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Adds a border. The widths are `n` for every side, `{before, after}` for every axis, or `{{before, after}, ...}` with
/// a pair for each axis, and may exceed the axis. Throws ValueError for a negative one, or a constant that does not
/// fit.
template <Expression E>
[[nodiscard]] auto pad(const E& x, const detail::PadWidths& widths, const PadOptions& options = {}) {
    using T = detail::canonical_t<value_type_t<E>>;
    using B = backend_t<E>;
    const detail::BorderRule border = static_cast<detail::BorderRule>(options.border);
    const Shape before = widths.side(0, x.shape());
    const Shape shape = detail::padded_shape(x.shape(), before, widths.side(1, x.shape()), border.mode);
    T constant{};
    std::memcpy(static_cast<void*>(&constant), detail::border_element("pad", border, detail::dtype_of<T>).data(),
                sizeof(T));
    return detail::promoted_like<E>(detail::pad_boxes(detail::make_piece<T, B>(detail::precise(x), x.shape()), shape,
                                                      before, border.mode, detail::constant_piece<T, B, E>(constant))
                                        .template finish<T, B>("pad", shape));
}

} // namespace WEFT_ABI
} // namespace weft

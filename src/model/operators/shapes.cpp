// Operators that read shapes, or rearrange, cut and join tensors.

#include <model/operators/tools.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

namespace weft::detail::model {
namespace {

/// A bound of a slice, which may count from the end, moved into [low, high].
Index slice_bound(Index bound, Index extent, Index low, Index high) {
    return std::max(low, std::min(bound < 0 ? bound + extent : bound, high));
}

/// The given axes of `x`, or the first `count` if there are none.
Shape axes_or_first(const std::vector<Index>& given, const Array& x, Index count) {
    return normalize_axes("axes", given.empty() ? axis_range(0, count) : Shape(given), x.shape());
}

Arrays onnx_shape(const Context& op) {
    const Index rank = op[0].rank();
    const Shape extents = extents_of(op[0], slice_bound(op.integer("start", 0), rank, 0, rank),
                                     slice_bound(op.integer("end", rank), rank, 0, rank));
    return constant(std::vector<Index>(extents.begin(), extents.end()));
}

Arrays onnx_reshape(const Context& op) {
    Shape shape = to_integers(op[1]);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] == 0 && !op.flag("allowzero"))
            shape[axis] = op[0].extent(static_cast<Index>(axis));
    return reshape(op[0], shape);
}

Arrays onnx_flatten(const Context& op) {
    const Array& x = op[0];
    const Index given = op.integer("axis", 1);
    const Index axis = given == x.rank() ? given : x.axis(given);
    return reshape(x, {element_count(extents_of(x, 0, axis)), element_count(extents_of(x, axis))});
}

Arrays onnx_squeeze(const Context& op) {
    Shape axes = op.integers(1, "axes");
    if (axes.empty())
        for (Index axis = 0; axis < op[0].rank(); ++axis)
            if (op[0].extent(axis) == 1)
                axes.push_back(axis);
    return squeeze(op[0], axes);
}

Arrays onnx_transpose(const Context& op) {
    Shape order = op.integers("perm");
    if (order.empty())
        for (Index axis = op[0].rank(); axis-- > 0;)
            order.push_back(axis);
    return transpose(op[0], order);
}

Arrays onnx_expand(const Context& op) {
    return broadcast_to(op[0], broadcast_shapes("shape", op[0].shape(), to_integers(op[1])));
}

/// As in ONNX Runtime, the shapes of empty inputs need not fit. PyTorch exports such joins.
Arrays onnx_concat(const Context& op) {
    std::vector<Array> parts = op.inputs();
    std::erase_if(parts, [](const Array& part) { return part.size() == 0; });
    return concatenate(parts.empty() ? op.inputs() : parts, op.integer("axis"));
}

Arrays onnx_split(const Context& op) {
    const Array& x = op[0];
    const Index axis = x.axis(op.integer("axis", 0));
    const Index extent = x.extent(axis);
    const Index count = static_cast<Index>(op.output_count());
    std::vector<Index> lengths = op.integers(1, "split");
    if (lengths.empty()) {
        require(op.integer("num_outputs", count) == count, "num_outputs must be the number of outputs, ", count);
        require(count > 0 && (op.version() >= 18 || extent % count == 0), "an extent of ", extent,
                " does not divide into ", count, " equal parts");
        const Index most = divide_up(extent, count);
        for (Index part = 0; part < count; ++part)
            lengths.push_back(std::clamp<Index>(extent - part * most, 0, most));
    }
    require(lengths.size() == op.output_count(), "split has ", lengths.size(), " lengths for ", count, " outputs");
    Arrays parts;
    Index start = 0;
    for (const Index length : lengths) {
        require(length >= 0 && length <= extent - start, "a length of ", length, " at position ", start,
                " does not fit an extent of ", extent);
        parts.push_back(narrow(x, axis, start, length));
        start += length;
    }
    require(start == extent, "the lengths add up to ", start, ", not to the extent ", extent);
    return parts;
}

Arrays onnx_slice(const Context& op) {
    Array x = op[0];
    const Shape starts = op.integers(1, "starts");
    const Shape ends = op.integers(2, "ends");
    const Shape axes = axes_or_first(op.integers(3, "axes"), x, static_cast<Index>(starts.size()));
    const Shape steps = op.integers(4, "steps");
    require(ends.size() == starts.size() && axes.size() == starts.size() &&
                (steps.empty() || steps.size() == starts.size()),
            "starts ", starts, ", ends ", ends, ", axes ", axes, " and steps ", steps, " must be equally long");
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const Index extent = x.extent(axes[i]);
        const Index step = steps.empty() ? 1 : std::clamp(steps[i], -extent - 1, extent + 1);
        require(step != 0, "steps ", steps, " must not be 0");
        const Index last = step > 0 ? extent : extent - 1;
        const Index start = slice_bound(starts[i], extent, 0, last);
        const Index end = slice_bound(ends[i], extent, step > 0 ? 0 : -1, last);
        const Index count = step > 0 ? divide_up(end - start, step) : divide_up(start - end, -step);
        x = count > 0 && extent > 0 ? narrow(x, axes[i], start, count, step) : narrow(x, axes[i], 0, 0);
    }
    return x;
}

/// A negative width that cuts more than the whole axis goes on into the padding of the other side.
void carry_cut_over(Index& width, Index& opposite, Index extent) {
    if (width < -extent && opposite > 0) {
        opposite += width + extent;
        width = -extent;
    }
}

Arrays onnx_pad(const Context& op) {
    const Array& x = op[0];
    const std::vector<Index> widths = op.integers(1, "pads");
    const Shape axes = axes_or_first(op.integers(3, "axes"), x, x.rank());
    require(widths.size() == 2 * axes.size(), "pads has ", widths.size(), " numbers for ", axes.size(), " axes");
    Shape before = std::vector<Index>(x.shape().size());
    Shape after = before;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::size_t axis = static_cast<std::size_t>(axes[i]);
        before[axis] = widths[i];
        after[axis] = widths[axes.size() + i];
        carry_cut_over(before[axis], after[axis], x.shape()[axis]);
        carry_cut_over(after[axis], before[axis], x.shape()[axis]);
    }
    constexpr std::array modes{BorderMode::constant, BorderMode::mirror, BorderMode::replicate, BorderMode::wrap};
    const BorderMode mode = modes[op.choice("mode", {"constant", "reflect", "edge", "wrap"})];
    if (op.has(2) && op[2].size() > 0)
        return pad(x, before, after, mode, as_scalar(op[2]));
    return pad(x, before, after, mode, op.has_attribute("value") ? Operand(op.real("value")) : Operand(0));
}

Arrays onnx_center_crop_pad(const Context& op) {
    Array x = op[0];
    const Shape axes = axes_or_first(op.integers("axes"), x, x.rank());
    require_shape("shape", op[1], {axes.size()});
    const Shape extents = to_integers(op[1]);
    check_shape("shape", extents);
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const Index growth = extents[i] - x.extent(axes[i]);
        x = pad_axis(x, axes[i], growth / 2, growth - growth / 2);
    }
    return x;
}

bool has_channels_outermost(const Context& op) {
    require_shape("input", op[0], {-1, -1, -1, -1});
    return op.choice("mode", {"DCR", "CRD"}) == 1;
}

// These two join their axes with the channels last, which is how convolutions keep them.

Arrays onnx_depth_to_space(const Context& op) {
    const Index block = bounded_integer(op, "blocksize", 1);
    const bool outermost = has_channels_outermost(op);
    const Array x = move_axis(op[0], 1, -1);
    const Array groups = split_axis(x, 3, block * block);
    const Shape planes = joined({extents_of(x, 0, 3), {groups.extent(4), block, block}});
    // The pixels of a block's line are adjacent, so a picture of a few channels is copied faster into planes.
    if (outermost && groups.extent(4) <= 4)
        return merge_axes(merge_axes(transpose(reshape(x, planes), {0, 3, 1, 4, 2, 5}), 4), 2);
    const Array pixels = outermost ? move_axis(reshape(x, planes), 3, -1) : split_axis(groups, 3, block);
    return move_axis(merge_axes(merge_axes(move_axis(pixels, 3, 2), 3), 1), -1, 1);
}

Arrays onnx_space_to_depth(const Context& op) {
    const Index block = bounded_integer(op, "blocksize", 1);
    const bool outermost = has_channels_outermost(op);
    const Array x = move_axis(op[0], 1, -1);
    const Array blocks = reshape(x, {x.extent(0), x.extent(1) / block, block, x.extent(2) / block, block, x.extent(3)});
    const Array pixels = transpose(blocks, outermost ? Shape{0, 1, 3, 5, 2, 4} : Shape{0, 1, 3, 2, 4, 5});
    return move_axis(reshape(pixels, joined({extents_of(pixels, 0, 3), {checked_size(extents_of(pixels, 3))}})), -1, 1);
}

} // namespace

Operators shape_operators() {
    return {
        {"CenterCropPad", onnx_center_crop_pad},
        {"Concat", onnx_concat},
        {"DepthToSpace", onnx_depth_to_space},
        {"Expand", onnx_expand},
        {"Flatten", onnx_flatten},
        {"Pad", onnx_pad},
        {"Reshape", onnx_reshape},
        {"Shape", onnx_shape},
        {"Size", [](const Context& op) -> Arrays { return full(DType::i64, {}, op[0].size()); }},
        {"Slice", onnx_slice},
        {"SpaceToDepth", onnx_space_to_depth},
        {"Split", onnx_split},
        {"Squeeze", onnx_squeeze},
        {"Tile", [](const Context& op) -> Arrays { return tile(op[0], to_integers(op[1])); }},
        {"Transpose", onnx_transpose},
        {"Unsqueeze", [](const Context& op) -> Arrays { return expand_dims(op[0], op.integers(1, "axes")); }},
    };
}

} // namespace weft::detail::model

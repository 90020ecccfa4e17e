#pragma once

// What is to be multiplied, and where the sums go.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/product/convolution.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/opencl/product/geometry.hpp>
#include <weft/opencl/product/output.hpp>

#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// An axis of one element has no stride to spoil an alignment.
inline Index stride_of(const Source& source, std::size_t axis) {
    return source.layout.broadcast_stride(axis, source.shape().size());
}

struct Problem {
    DType type; ///< of the sums
    Source left;
    Source right;
    Output output;
    ProductGeometry geometry{};
    const PackedForms* packed = nullptr;

    void set_extras(const ProductExtras& extras) {
        geometry.left.zero = extras.zero_points[0];
        geometry.right.zero = extras.zero_points[1];
        packed = extras.packed.get();
    }

    /// Exchanges the rows and the columns of a plain product.
    void transpose() {
        ProductGeometry& g = geometry;
        std::swap(left, right);
        std::swap(output.row, output.column);
        std::swap(g.rows, g.columns);
        g.left.line = g.across.left;
        std::swap(g.left, g.right);
        g.across = {.extent = g.rows, .places = g.rows, .left = std::exchange(g.left.line, 0)};
        for (ProductGeometry::BatchAxis& axis : g.batch)
            std::swap(axis.left, axis.right);
        packed = nullptr;
    }
};

/// (..., M, K) times (..., K, N), into an output that has no axes yet. Batches that share their right matrix become
/// more rows.
inline Problem matrix_problem(DType type, const Source& left, const Source& right, Output output) {
    Problem problem{type, left, right, std::move(output)};
    ProductGeometry& g = problem.geometry;
    const Shape& shape = left.shape();
    const std::size_t rank = shape.size();
    g.rows = shape[rank - 2];
    g.columns = right.shape().back();
    g.channels = shape.back();
    g.left = {left.layout.offset(), 0, stride_of(left, rank - 1)};
    g.right = {right.layout.offset(), stride_of(right, rank - 1), stride_of(right, rank - 2)};
    g.across = {.extent = g.rows, .places = g.rows, .left = stride_of(left, rank - 2)};

    std::size_t batch_axes = rank - 2;
    for (Index images = 1; batch_axes > 0 && stride_of(right, batch_axes - 1) == 0; --batch_axes) {
        const Index extent = shape[batch_axes - 1];
        const Index stride = stride_of(left, batch_axes - 1);
        if (images > 1 && extent > 1 && stride != g.left.line * images)
            break;
        g.left.line = images == 1 ? stride : g.left.line;
        images *= extent;
        g.rows *= extent;
    }
    g.merge_rows();
    for (std::size_t axis = batch_axes; axis-- > 0;)
        g.add_batch({shape[axis], stride_of(left, axis), stride_of(right, axis)});

    Output& out = problem.output;
    for (std::size_t axis = 0; axis + 1 < rank; ++axis)
        out.add(axis < batch_axes ? out.batch : out.row, {shape[axis], axis});
    out.add(out.column, {g.columns, rank - 1});
    return problem;
}

/// A convolution, with `groups` of its groups as batches: all of them, or 1 for a kernel that tells them apart itself.
inline Problem convolution_problem(const ConvolutionNode& node, const Source& images, const Source& weights,
                                   Output output, Index groups) {
    Problem problem{node.type, images, weights, std::move(output)};
    ProductGeometry& g = problem.geometry;
    g.rows = node.shape[0] * node.shape[1] * node.shape[2];
    g.columns = node.shape[3] / groups;
    g.channels = weights.shape()[1];
    g.left = {images.layout.offset(), stride_of(images, 0), stride_of(images, 3)};
    g.right = {weights.layout.offset(), stride_of(weights, 0), stride_of(weights, 1)};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const Slide& slide = node.axes[axis];
        const Index places = node.shape[axis + 1];
        ProductGeometry::ImageAxis& image_axis = axis == 0 ? g.down : g.across;
        image_axis = ProductGeometry::ImageAxis{images.shape()[axis + 1],
                                                places,
                                                slide.taps,
                                                places == 1 ? 1 : slide.stride,
                                                slide.taps == 1 ? 1 : slide.dilation,
                                                slide.before,
                                                stride_of(images, axis + 1),
                                                stride_of(weights, axis + 2)};
    }
    g.merge_rows();
    g.add_batch({groups, g.channels * g.left.channel, g.columns * g.right.line});
    problem.set_extras(node);

    Output& out = problem.output;
    out.add(out.batch, {groups, 3, g.columns});
    for (std::size_t axis = 0; axis < 3; ++axis)
        out.add(out.row, {node.shape[axis], axis});
    out.add(out.column, {g.columns, 3});
    return problem;
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

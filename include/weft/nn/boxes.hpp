#pragma once

// The anchors of detectors, and the boxes that a network's outputs make of them. A box is (x1, y1, x2, y2).

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/lambdas.hpp>
#include <weft/nn/activation.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/conv_shapes.hpp>
#include <weft/nn/options.hpp>
#include <weft/nn/stored.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/exponential.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/selection.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace weft::nn {
inline namespace WEFT_ISA {

/// Sizes and steps are in pixels of the image.
struct PriorBoxOptions {
    std::vector<double> min_sizes{};
    std::vector<double> max_sizes{};     ///< none, or one for each of `min_sizes`
    std::vector<double> aspect_ratios{}; ///< widths over heights, besides 1
    bool flip = true;                    ///< also takes the reciprocal of each ratio
    bool clip = false;                   ///< to the image
    std::array<double, 2> step{};        ///< between rows and between columns; 0 spreads the cells over the image
    double offset = 0.5;                 ///< of a centre within its cell
};

/// What the four deltas of a box mean.
enum class BoxCoding : std::uint8_t {
    center_size, ///< shifts of the centre in units of the anchor's size, and logarithms of the factors of that size
    corner,      ///< shifts of the corners
    corner_size  ///< shifts of the corners in units of the anchor's size
};

struct DecodeOptions {
    std::array<double, 4> weights{1, 1, 1, 1}; ///< divide the deltas; the reciprocals of Caffe's variances
    BoxCoding coding = BoxCoding::center_size;
    double max_log_scale = std::numeric_limits<double>::infinity(); ///< limits the logarithms, after the weights
    std::optional<WindowSize> image_size{};                         ///< clips the boxes
    bool centered_anchors = false;                                  ///< an anchor is its centre and its size
    bool inclusive = false; ///< the second corner is the last pixel inside, so a width is `x2 - x1 + 1`
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The anchors (A, 4) of the first cell, moved to each cell of a grid, as (rows * columns * A, 4).
template <class T, class B, class E>
Tensor<T, B> spread_anchors(const char* operation, const E& anchors, WindowSize grid, double down, double across) {
    check_option_range(operation, "the grid", grid.shape(), 0);
    if (anchors.rank() != 2 || anchors.shape()[1] != 4)
        fail<ShapeError>(operation, ": the anchors must be (count, 4), but their shape is ", anchors.shape());
    const Shape shape{grid.height, grid.width, anchors.size()};
    check_shape(operation, shape);
    Tensor<T, B> result = empty<T, B>({element_count(shape) / 4, 4});
    reshape(result, shape) =
        cast<T>(reshape(anchors, {anchors.size()})) + where((arange<std::int32_t>(anchors.size()) & 1) == 0,
                                                            slice(arange<T>(grid.width), _, newaxis) * across,
                                                            slice(arange<T>(grid.height), _, newaxis, newaxis) * down);
    return result;
}

/// The boxes of the first cell in Caffe's order, as fractions of the image.
template <class T>
Tensor<T> first_priors(const nn::PriorBoxOptions& options, WindowSize image, double down, double across) {
    const std::size_t count = options.min_sizes.size();
    if (count == 0 || (!options.max_sizes.empty() && options.max_sizes.size() != count))
        fail<ValueError>("prior_boxes: needs min_sizes, and as many max_sizes or none, but has ", count, " and ",
                         options.max_sizes.size());
    const auto positive = [](double value) {
        if (!(value > 0))
            fail<ValueError>("prior_boxes: sizes and aspect ratios must be positive, but one is ", value);
        return value;
    };
    List<T> corners;
    const auto add = [&](double width, double height) {
        for (const double side : {-0.5, 0.5}) {
            corners.push_back(
                static_cast<T>((options.offset * across + side * width) / static_cast<double>(image.width)));
            corners.push_back(
                static_cast<T>((options.offset * down + side * height) / static_cast<double>(image.height)));
        }
    };
    for (std::size_t i = 0; i < count; ++i) {
        const double size = positive(options.min_sizes[i]);
        add(size, size);
        if (!options.max_sizes.empty()) {
            const double between = local::sqrt(size * positive(options.max_sizes[i]));
            add(between, between);
        }
        List<T> seen;
        seen.push_back(1);
        for (const double ratio : options.aspect_ratios) {
            bool is_new = true;
            for (const T other : seen)
                is_new = is_new && local::fabs(positive(ratio) - static_cast<double>(other)) >= 1e-6;
            for (int turn = 0; is_new && turn < (options.flip ? 2 : 1); ++turn) {
                const double taken = turn == 0 ? ratio : 1 / ratio;
                seen.push_back(static_cast<T>(taken));
                add(size * local::sqrt(taken), size / local::sqrt(taken));
            }
        }
    }
    return borrow(corners.begin(), {corners.size() / 4, 4});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// The anchors (A, 4) of the first cell of a feature map, moved to each cell of `grid`, as (rows * columns * A, 4). The
/// cells are `stride` pixels apart. It is evaluated eagerly.
template <Expression E>
[[nodiscard]] Tensor<detail::fraction_t<detail::element_t<E>>, backend_t<E>>
grid_anchors(const E& anchors, WindowSize grid, double stride) {
    return detail::spread_anchors<detail::fraction_t<detail::element_t<E>>, backend_t<E>>("grid_anchors", anchors, grid,
                                                                                          stride, stride);
}

/// SSD's anchors for a feature map of `grid` cells, as (rows * columns * priors, 4) fractions of the image. For each
/// minimum size a cell has that square, then a square of the geometric mean of both sizes, then each aspect ratio.
/// Throws ValueError for an option out of range.
template <Backend B = Cpu>
[[nodiscard]] Tensor<float, B> prior_boxes(WindowSize grid, WindowSize image_size, const PriorBoxOptions& options) {
    using T = value_type_t<Tensor<float, B>>; // it depends on B, so only callers compile what follows
    detail::check_option_range("prior_boxes", "the grid", grid.shape(), 1);
    detail::check_option_range("prior_boxes", "the image size", image_size.shape(), 1);
    const double height = static_cast<double>(image_size.height);
    const double width = static_cast<double>(image_size.width);
    const double down = options.step[0] != 0 ? options.step[0] : height / static_cast<double>(grid.height);
    const double across = options.step[1] != 0 ? options.step[1] : width / static_cast<double>(grid.width);
    Tensor<float, B> priors = detail::spread_anchors<float, B>(
        "prior_boxes", to<B>(detail::first_priors<T>(options, image_size, down, across)), grid, down / height,
        across / width);
    if (options.clip)
        priors = clip(priors, 0, 1);
    return priors;
}

/// The corners of the boxes that `deltas` make of `anchors`. Both have 4 in the last axis, and their other axes
/// broadcast. It is evaluated eagerly. Throws ShapeError for other shapes, and ValueError for a weight of 0.
template <Expression E, Expression A>
[[nodiscard]] Tensor<detail::fraction_t<detail::element_t<E>>, detail::common_backend_t<E, A>>
decode_boxes(const E& deltas, const A& anchors, const DecodeOptions& options = {}) {
    using B = detail::common_backend_t<E, A>;
    using T = detail::fraction_t<detail::element_t<E>>;
    if (deltas.rank() == 0 || anchors.rank() == 0 || deltas.shape().back() != 4 || anchors.shape().back() != 4)
        detail::fail<ShapeError>("decode_boxes: the last axes of the deltas ", deltas.shape(), " and the anchors ",
                                 anchors.shape(), " must be 4");
    for (const double weight : options.weights) {
        if (weight == 0)
            detail::fail<ValueError>("decode_boxes: the weights divide the deltas, so none can be 0");
    }
    if (options.image_size)
        detail::check_option_range("decode_boxes", "the image size", options.image_size->shape(), 1);
    Tensor<T, B> boxes = empty<T, B>(detail::broadcast_shapes("decode_boxes", deltas.shape(), anchors.shape()));
    const View<const T, B> moves = detail::stored_as<T, B>(deltas, deltas.shape());
    const View<const T, B> starts = detail::stored_as<T, B>(anchors, anchors.shape());

    // With these as scalars, one formula serves both kinds of anchor, and both corners.
    const double pixel = options.inclusive ? 1 : 0;
    const double has_corners = options.centered_anchors ? 0 : 1;
    const double unit = options.coding == BoxCoding::corner ? 0 : 1;
    const auto scaled = [](auto centre, auto size, auto shift, auto growth, auto side) {
        return shift * size + centre + side * exp(growth) * size;
    };
    const auto shifted = [](auto centre, auto size, auto shift, auto side, auto in_sizes) {
        return centre + side * size + shift * where(in_sizes != 0, size, 1);
    };
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const auto delta = [&](std::size_t number) { return slice(moves, ellipsis, number) / options.weights[number]; };
        const View<const T, B> start = slice(starts, ellipsis, axis);
        const Tensor<T, B> size = slice(starts, ellipsis, axis + 2) - start * has_corners + pixel * has_corners;
        const Tensor<T, B> centre = start + size * (has_corners / 2);
        const double low = options.image_size ? 0 : -std::numeric_limits<double>::infinity();
        const double high =
            options.image_size ? static_cast<double>(options.image_size->shape()[1 - axis]) - pixel : -low;
        for (const std::size_t number : {axis, axis + 2}) {
            const double side = number == axis ? -0.5 : 0.5;
            const auto write = [&](const auto& edge) {
                slice(boxes, ellipsis, number) = clip(edge - (number == axis ? 0 : pixel), low, high);
            };
            if (options.coding == BoxCoding::center_size)
                write(map(scaled, centre, size, delta(axis), minimum(delta(axis + 2), options.max_log_scale), side));
            else
                write(map(shifted, centre, size, delta(number), side, unit));
        }
    }
    return boxes;
}

/// The activation of a YOLO head, whose channels are, for each anchor, x, y, width, height, objectness and the classes.
/// It takes the sigmoid of all but the width and the height. Throws ShapeError unless `classes + 5` divides the
/// channels.
template <Expression E>
[[nodiscard]] auto yolo_activation(const E& x, std::int64_t classes, const LayoutOptions& options = {}) {
    detail::check_option_range("yolo_activation", "the number of classes", {classes}, 0);
    const detail::ChannelAxis channels("yolo_activation", x.shape(), options.layout);
    if (channels.count % (classes + 5) != 0)
        detail::fail<ShapeError>("yolo_activation: each anchor has ", classes + 5,
                                 " channels, which do not divide the ", channels.count, " of ", x.shape());
    const Tensor<bool, backend_t<E>> is_size = arange<std::int64_t>(channels.count) % (classes + 5) / 2 == 1;
    return map([](auto value, auto is_kept) { return where(is_kept, value, sigmoid(value)); }, x,
               channels.along("the sizes", is_size));
}

} // namespace WEFT_ABI
} // namespace weft::nn

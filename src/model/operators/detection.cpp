// Non-maximum suppression and the pooling of regions, for both formats.

#include <model/array/eager.hpp>
#include <model/backend/device.hpp>
#include <model/operators/operator.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft::detail::model {
namespace {

/// TFLite pads its results to a number of rows that the file gives.
constexpr Index most_detections = Index{1} << 22U;

/// An input as `float`, which TFLite may store quantised.
Array box_input(const Context& c, std::size_t input, Index rank) {
    const Array& x = c[input];
    require(x.rank() == rank, "input ", input, " must have ", rank, " axes, but its shape is ", x.shape());
    const StoredQuantization& stored = c.input_tensor(input).quantization;
    if (!is_float(x.type()) && stored.scales.size() == 1 && stored.zero_points.size() == 1)
        return (cast(x, DType::f32) - static_cast<double>(stored.zero_points[0])) * stored.scales[0];
    require(is_float(x.type()) && x.type() != DType::f64, "input ", input, " must be float or half, but it is ",
            name_of(x.type()));
    return cast(x, DType::f32);
}

/// Reads the shapes (N, boxes, 4) and (N, classes, boxes), and gives rows (item, class, box).
Array suppressed(const Context& c, const Array& boxes, const Array& scores, const BoxSuppression& options) {
    require(boxes.shape() == Shape{scores.extent(0), scores.extent(2), 4}, "boxes ", boxes.shape(), " do not fit ",
            scores.extent(0), " items with scores for ", scores.extent(2), " boxes of 4 numbers");
    const Shape shape{options.rows.value_or(0), 3};
    if (scores.size() == 0 || options.max_per_class == 0 || options.rows == 0)
        return full(DType::i64, shape, -1);
    const EagerFunction choose = [options](const Device& device, std::span<const Source> in) {
        return std::vector{device.suppress_boxes(in[0], in[1], options)};
    };
    return options.rows ? routine("nms", DType::i64, shape, {boxes, scores}, choose, c.recorder())
                        : interrupt("nms", {boxes, scores}, choose, c.recorder())[0];
}

Array corners_around(const Array& centres, const Array& sizes) {
    return concatenate({centres - sizes * 0.5, centres + sizes * 0.5}, -1);
}

Arrays non_max_suppression(const Context& c) {
    Array boxes = box_input(c, 0, 3);
    require(boxes.extent(2) == 4, "the boxes must be (N, count, 4), but their shape is ", boxes.shape());
    if (c.flag("center_point_box"))
        boxes = corners_around(narrow(boxes, 2, 0, 2), maximum(narrow(boxes, 2, 2, 2), 0));
    BoxSuppression options{c.has(3) ? to_real(c[3]) : 0};
    require(options.iou_threshold >= 0 && options.iou_threshold <= 1, "iou_threshold must be from 0 to 1, but it is ",
            options.iou_threshold);
    if (c.has(4))
        options.score_threshold = to_real(c[4]);
    options.max_per_class = c.has(2) ? std::max<Index>(to_integer(c[2]), 0) : 0;
    return suppressed(c, boxes, box_input(c, 1, 3), options);
}

/// `boxes` has rows (item, x1, y1, x2, y2).
Array pooled_regions(const Context& c, const Array& boxes, RegionPooling options) {
    const Array images = move_axis(box_input(c, 0, 4), 1, -1);
    require(boxes.extent(1) == 5, "each region must have 4 coordinates, but has ", boxes.extent(1) - 1);
    require(std::min(options.height, options.width) >= 1 && std::max(options.height, options.width) <= 65536,
            "the output size must be from 1 to 65536, but it is ", Shape{options.height, options.width});
    options.spatial_scale = c.real("spatial_scale", 1);
    Array regions = full(DType::f32, {boxes.extent(0), options.height, options.width, images.extent(3)}, 0);
    if (regions.size() != 0 && images.size() != 0) {
        regions = routine(
            "regions", DType::f32, regions.shape(), {images, boxes},
            [options](const Device& device, std::span<const Source> in) {
                return std::vector{device.pool_regions(in[0], in[1], options)};
            },
            c.recorder());
    }
    return cast(move_axis(regions, -1, 1), c[0].type());
}

Arrays align_regions(const Context& c) {
    const Array corners = box_input(c, 1, 2);
    require(c[2].shape() == Shape{corners.extent(0)}, "batch_indices ", c[2].shape(), " do not fit rois ",
            corners.shape());
    const Index ratio = c.integer("sampling_ratio", 0);
    require(ratio >= 0 && ratio <= 256, "sampling_ratio must be from 0 to 256, but it is ", ratio);
    const bool is_aligned = c.has_attribute("coordinate_transformation_mode")
                                ? c.choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0
                                : c.version() >= 16;
    return pooled_regions(c, concatenate({expand_dims(cast(c[2], DType::f32), {1}), corners}, 1),
                          {c.choice("mode", {"avg", "max"}) == 0 ? RegionPooling::Method::mean_of_samples
                                                                 : RegionPooling::Method::max_of_samples,
                           c.integer("output_height", 1), c.integer("output_width", 1), ratio, is_aligned});
}

Arrays max_roi_pool(const Context& c) {
    const std::vector<Index> size = c.integers("pooled_shape");
    require(size.size() == 2, "pooled_shape must have 2 numbers, but it has ", size.size());
    return pooled_regions(c, box_input(c, 1, 2), {RegionPooling::Method::max_of_pixels, size[0], size[1]});
}

/// A `float` exceeds this if it is at least `limit`. It is never a denormal, which a device may read as 0.
double just_below(double limit) {
    constexpr float largest = std::numeric_limits<float>::max();
    const float below = std::nextafter(static_cast<float>(std::clamp<double>(limit, -largest, largest)), -largest);
    if (std::fpclassify(below) != FP_SUBNORMAL)
        return below;
    return limit > 0 ? 0 : -std::numeric_limits<float>::min();
}

/// The slices of `x` at some rows, and zeros where those are negative.
Array rows_or_zeros(const Array& x, const Array& rows) {
    return take(x, where(rows < 0, x.extent(0), rows), 0, IndexMode::fill);
}

Array count_of_rows(const Array& rows, DType type) {
    return cast(reduce(Reducer::sum, cast(rows >= 0, DType::i32), {0}), type);
}

Index detection_limit(const char* name, Index limit, Index least) {
    require(limit >= least && limit <= most_detections, name, " must be from ", least, " to ", most_detections,
            ", but it is ", limit);
    return limit;
}

/// V4 and V5. Unlike the others, they also drop a box whose overlap equals the threshold.
Arrays tflite_suppression(const Context& c) {
    const Array scores = box_input(c, 1, 1);
    const bool gives_scores = c.operation().type.ends_with("V5");
    require(!gives_scores || to_real(c[5]) == 0, "soft NMS is not supported, so sigma must be 0");
    const double overlap = to_real(c[3]);
    const Index rows = detection_limit("max_output_size", to_integer(c[2]), 0);
    const Array kept = select(suppressed(c, expand_dims(box_input(c, 0, 2), {0}), expand_dims(scores, {0, 1}),
                                         {just_below(overlap), to_real(c[4]), overlap > 0 ? rows : 1, rows}),
                              1, 2);
    const Array indices = cast(maximum(kept, 0), DType::i32);
    const Array count = reshape(count_of_rows(kept, DType::i32), {});
    return gives_scores ? Arrays{indices, rows_or_zeros(scores, kept), count} : Arrays{indices, count};
}

/// The boxes (y1, x1, y2, x2) from deltas and anchors that are (y, x, height, width). Further deltas are keypoints.
Array decoded_detections(const Context& c) {
    const Array deltas = box_input(c, 0, 3);
    const Array anchors = box_input(c, 2, 2);
    require(deltas.extent(0) == 1 && deltas.extent(2) >= 4 && anchors.shape() == Shape{deltas.extent(1), 4},
            "the box encodings must be (1, count, 4 or more) and the anchors (count, 4), not ", deltas.shape(), " and ",
            anchors.shape());
    const auto scaled = [&](Index first, const char* down, const char* across) {
        return narrow(deltas, 2, first, 2) / cast(constant(std::vector{c.real(down), c.real(across)}), DType::f32);
    };
    const Array sizes = narrow(anchors, 1, 2, 2);
    return corners_around(scaled(0, "y_scale", "x_scale") * sizes + narrow(anchors, 1, 0, 2),
                          apply(Function::exp, {scaled(2, "h_scale", "w_scale")}) * sizes);
}

Arrays detection_post_process(const Context& c) {
    const Array boxes = decoded_detections(c);
    const Array given = box_input(c, 1, 3);
    const Index count = boxes.extent(1);
    const Index classes = c.integer("num_classes");
    require(given.extent(0) == 1 && given.extent(1) == count && classes >= 1 && given.extent(2) >= classes &&
                given.extent(2) - classes <= 1,
            "the scores of ", count, " boxes must have ", classes,
            " classes and perhaps a background, but their shape is ", given.shape());
    const Array scores = narrow(select(given, 0, 0), 1, given.extent(2) - classes, classes);
    const Index rows = detection_limit("max_detections", c.integer("max_detections"), 0);
    const Index labels = detection_limit("max_classes_per_detection", c.integer("max_classes_per_detection"), 1);
    const Index total = detection_limit("max_detections * max_classes_per_detection", rows * labels, 0);
    const bool is_regular = c.flag("use_regular_nms");
    const BoxSuppression options{
        c.real("nms_iou_threshold"), just_below(c.real("nms_score_threshold")),
        is_regular ? detection_limit("detections_per_class", c.integer("detections_per_class", 100), 1) : rows, rows};
    require(options.iou_threshold > 0 && options.iou_threshold <= 1,
            "nms_iou_threshold must be above 0 and at most 1, but it is ", options.iou_threshold);

    // In fast NMS the boxes compete by their best scores, and each that is kept has a row for each of its best classes.
    const Array ranks = transpose(is_regular ? scores : reduce(Reducer::maximum, scores, {1}), {1, 0});
    const Array kept = suppressed(c, boxes, expand_dims(ranks, {0}), options);
    const Array indices = select(kept, 1, 2);
    const Array found = rows_or_zeros(scores, indices);
    const Array best =
        is_regular ? maximum(narrow(kept, 1, 1, 1), 0) : argsort(found, 1, std::min(labels, classes), true);
    const auto padded = [&](const Array& x) {
        const Index spare = labels - x.extent(1);
        const Shape after = is_regular ? Shape{total - rows, 0, 0} : Shape{0, spare, 0};
        return spare == 0 ? x : pad(x, {0, 0, 0}, after, BorderMode::constant);
    };
    const auto numbers = [&](const Array& x) { return reshape(padded(expand_dims(x, {2})), {1, total}); };
    const Array corners = expand_dims(rows_or_zeros(select(boxes, 0, 0), indices), {1});
    return {reshape(padded(broadcast_to(corners, {rows, best.extent(1), 4})), {1, total, 4}),
            numbers(where(expand_dims(indices, {1}) < 0, 0, cast(best, DType::f32))),
            numbers(take_along_axis(found, best, 1, IndexMode::clip)), count_of_rows(indices, DType::f32)};
}

std::string double_boxes_obstacle(const Operation& operation, const Network& network) {
    const bool has_doubles = std::any_of(operation.inputs.begin(), operation.inputs.end(), [&](TensorId id) {
        return id != no_tensor && network.tensors[id].type == DType::f64;
    });
    return has_doubles ? "double tensors" : "";
}

std::string tflite_suppression_obstacle(const Operation& operation, const Network& network) {
    for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
        if (i == 2 || operation.inputs[i] == no_tensor)
            continue;
        const GraphTensor& tensor = network.tensors[operation.inputs[i]];
        if (tensor.type != DType::f32)
            return "tensors other than float";
        if (i == 5 && tensor.constant && tensor.constant.size() == 1 && to_real(tensor.constant) != 0)
            return "soft NMS, with a sigma other than 0";
    }
    return {};
}

} // namespace

Operators detection_operators() {
    constexpr Operator::Folding never = Operator::Folding::never;
    return {
        {"MaxRoiPool", &max_roi_pool, never, &double_boxes_obstacle},
        {"NonMaxSuppression", &non_max_suppression, never},
        {"RoiAlign", &align_regions, never, &double_boxes_obstacle},
        {"custom.TFLite_Detection_PostProcess", &detection_post_process, never},
        {"tflite.NON_MAX_SUPPRESSION_V4", &tflite_suppression, never, &tflite_suppression_obstacle},
        {"tflite.NON_MAX_SUPPRESSION_V5", &tflite_suppression, never, &tflite_suppression_obstacle},
    };
}

} // namespace weft::detail::model

// Resampling, blocks of pixels and boxes.

#include "onnx/tensors.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace conformance {
namespace {

nn::DepthToSpaceOptions blocking(const Node& n) {
    return {n.text("mode") == "CRD" ? nn::BlockOrder::crd : nn::BlockOrder::dcr, nn::Layout::nchw};
}

im::Interpolation interpolation_of(const std::string& mode) {
    return mode == "nearest"          ? im::Interpolation::nearest
           : mode.ends_with("linear") ? im::Interpolation::bilinear
                                      : im::Interpolation::bicubic;
}

/// Every case is one image with one channel.
template <class B>
wf::Tensor<float, B> only_plane(const Node& n) {
    return wf::squeeze(in<B>(n), {0, 1});
}

/// `scales` is the number of that input.
template <class B>
Values resize(const Node& n, std::size_t scales, const std::string& usual_sampling) {
    const std::string sampling = n.text("coordinate_transformation_mode", usual_sampling);
    require(sampling != "tf_crop_and_resize", "cropping in resize");
    require(n.real("cubic_coeff_a", -0.75) == -0.75, "other cubic coefficients");
    Dims shape = n.integers(3, n.shape(0));
    for (std::size_t axis = 0; n.has(scales) && axis < shape.size(); ++axis)
        shape[axis] = static_cast<std::int64_t>(static_cast<Real>(shape[axis]) * n.input(scales).array.values[axis]);
    const im::ResizeOptions options{interpolation_of(n.text("mode", "nearest")),
                                    sampling == "asymmetric"      ? im::Sampling::top_left
                                    : sampling == "align_corners" ? im::Sampling::align_corners
                                                                  : im::Sampling::half_pixel};
    return out<B>(wf::reshape(im::resize(only_plane<B>(n), {shape[2], shape[3]}, options), shape));
}

/// The grid runs from -1 to 1, and the maps of `remap` count pixels.
template <class B>
Values grid_sample(const Node& n) {
    const wf::Tensor<float, B> grid = in<B>(n, 1);
    const auto map = [&](std::size_t coordinate) -> wf::Tensor<float, B> {
        const double last = static_cast<double>(n.shape(0)[3 - coordinate] - 1);
        return wf::slice(grid, 0, wf::ellipsis, coordinate) * ((n.flag("align_corners") ? last : last + 1) / 2) +
               last / 2;
    };
    const std::string padding = n.text("padding_mode");
    const im::RemapOptions options{interpolation_of(n.text("mode", "bilinear")),
                                   padding == "border"       ? wf::Border::replicate
                                   : padding == "reflection" ? wf::Border::reflect
                                                             : wf::Border::constant(0)};
    return out<B>(wf::expand_dims(im::remap(only_plane<B>(n), map(0), map(1), options), {0, 1}));
}

template <class B>
Values roi_align(const Node& n) {
    const wf::Tensor<float, B> items = wf::expand_dims(in<B, std::int64_t>(n, 2), 1);
    const wf::Tensor<float, B> boxes = wf::concatenate({items, in<B>(n, 1)}, 1);
    return out<B>(nn::roi_align(in<B>(n), boxes,
                                {.output_size = {n.integer("output_height", 1), n.integer("output_width", 1)},
                                 .spatial_scale = n.real("spatial_scale", 1),
                                 .sampling_ratio = n.integer("sampling_ratio"),
                                 .aligned = n.text("coordinate_transformation_mode", "half_pixel") == "half_pixel",
                                 .layout = nn::Layout::nchw}));
}

/// `nms` takes the corners of one class of one item, and ONNX wants rows of item, class and box.
template <class B>
Values suppress_boxes(const Node& n) {
    wf::Tensor<float, B> boxes = in<B>(n);
    if (n.flag("center_point_box")) {
        const std::vector<wf::View<float, B>> halves = wf::split(boxes, 2, -1);
        boxes = wf::concatenate({halves[0] - halves[1] / 2, halves[0] + halves[1] / 2}, -1);
    }
    const wf::Tensor<float, B> scores = in<B>(n, 1);
    std::vector<Real> rows;
    for (std::int64_t item = 0; item < n.shape(1)[0]; ++item) {
        for (std::int64_t kind = 0; kind < n.shape(1)[1]; ++kind) {
            for (const std::int64_t box : wf::to<wf::Cpu>(nn::nms(wf::slice(boxes, item), wf::slice(scores, item, kind),
                                                                  n.real(3), {n.integers(2)[0], n.real(4)})))
                rows.insert(rows.end(), {static_cast<Real>(item), static_cast<Real>(kind), static_cast<Real>(box)});
        }
    }
    return {{Type::i64, {{std::ssize(rows) / 3, 3}, rows}}};
}

template <class B>
Operators image_operators() {
    return {
        {"DepthToSpace",
         [](const Node& n) { return out<B>(nn::depth_to_space(in<B>(n), n.integer("blocksize"), blocking(n))); }},
        {"GridSample", &grid_sample<B>},
        {"NonMaxSuppression", &suppress_boxes<B>},
        {"Resize", [](const Node& n) { return resize<B>(n, 2, "half_pixel"); }},
        {"RoiAlign", &roi_align<B>},
        {"SpaceToDepth",
         [](const Node& n) { return out<B>(nn::space_to_depth(in<B>(n), n.integer("blocksize"), blocking(n))); }},
        {"Upsample", [](const Node& n) { return resize<B>(n, 1, "asymmetric"); }},
    };
}

} // namespace

Family image_family() {
    return {image_operators<wf::Cpu>(), image_operators<wf::OpenCL>()};
}

} // namespace conformance

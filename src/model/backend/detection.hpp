#pragma once

// The hooks that call the detection layers. They take `float` alone, since each type would be compiled for each
// instruction set.

#include <weft/nn/nms.hpp>
#include <weft/nn/roi_align.hpp>
#include <weft/nn/roi_pool.hpp>

#include <model/backend/device.hpp>

#include <utility>

namespace weft::detail::model {

template <class B>
Source suppress_boxes_on(const Source& boxes, const Source& scores, const BoxSuppression& options) {
    const Shape& shape = scores.shape();
    const View<const float, B> corners =
        stored_as<float, B>(Access::make<View<const float, B>>(boxes), {shape[0] * shape[2], 4});
    const View<const float, B> ranks =
        stored_as<float, B>(Access::make<View<const float, B>>(scores), {element_count(shape)});
    const Index groups = shape[0] * shape[1];
    const List<Candidate> kept = suppress_classes(
        corners, ranks, scores_above(ranks, options.score_threshold), shape,
        {options.iou_threshold, shape[0], groups, options.rows.value_or(max_v<Index>), options.max_per_class});

    Tensor<Index> rows = empty<Index>({options.rows.value_or(static_cast<Index>(kept.size())), 3});
    Index* next = rows.data();
    for (const Candidate* c :
         order_by(kept, groups, [&](const Candidate& one) { return options.rows ? 0 : one.group; })) {
        for (const Index number : {c->group / shape[1], c->group % shape[1], c->position % shape[2]})
            *next++ = number;
    }
    while (next != rows.end())
        *next++ = -1;
    return Access::source(moved_to<B>(std::move(rows)));
}

template <class B>
Source pool_regions_on(const Source& images, const Source& boxes, const RegionPooling& options) {
    const View<const float, B> x = Access::make<View<const float, B>>(images);
    const View<const float, B> rows = Access::make<View<const float, B>>(boxes);
    const WindowSize size(options.height, options.width);
    if (options.method == RegionPooling::Method::max_of_pixels)
        return Access::source(nn::roi_pool(x, rows, {size, options.spatial_scale}));
    return Access::source(nn::roi_align(x, rows,
                                        {size, options.spatial_scale, options.sampling_ratio, options.aligned,
                                         nn::Layout::nhwc, options.method == RegionPooling::Method::max_of_samples}));
}

} // namespace weft::detail::model

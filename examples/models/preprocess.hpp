#pragma once

// Turns a photograph into a classifier's input, as timm does for evaluation.

#include "weights.hpp"

#include <weft/image.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace models {

struct Preprocessing {
    std::int64_t height = 224;
    std::int64_t width = 224;
    /// How much the crop keeps of the side that limits it.
    double crop = 0.95;
    wf::image::Interpolation interpolation = wf::image::Interpolation::bicubic;
    /// In units in which white is 1.
    std::array<float, 3> mean{0.485F, 0.456F, 0.406F};
    std::array<float, 3> deviation{0.229F, 0.224F, 0.225F};
};

/// The middle of an image, at most of this size.
auto centre(const wf::Expression auto& image, std::int64_t height, std::int64_t width) {
    const auto middle = [](std::int64_t extent, std::int64_t kept) {
        const std::int64_t start = std::max<std::int64_t>(0, std::lrint(static_cast<double>(extent - kept) / 2));
        return wf::range(start, std::min(extent, start + kept));
    };
    return slice(image, middle(image.shape()[0], height), middle(image.shape()[1], width));
}

/// Takes RGB bytes (H, W, 3) to (1, height, width, 3): resized, cropped and normalised.
template <wf::Backend B>
wf::Tensor<float, B> preprocess(const wf::Tensor<std::uint8_t, B>& photo, const Preprocessing& how = {}) {
    const std::int64_t height = static_cast<std::int64_t>(static_cast<double>(how.height) / how.crop);
    const std::int64_t width = static_cast<std::int64_t>(static_cast<double>(how.width) / how.crop);
    // The photograph keeps its proportions, and is scaled by `to / from` so that it just covers that size.
    const bool is_wider = photo.shape()[0] * width <= photo.shape()[1] * height;
    const std::int64_t from = photo.shape()[is_wider ? 0 : 1];
    const std::int64_t to = is_wider ? height : width;
    // The ends of a long strip would only be enlarged and thrown away.
    const auto kept = centre(photo, (4 * height * from + to - 1) / to, (4 * width * from + to - 1) / to);
    // timm's filters widen as they shrink an image, so that it does not alias. Of weft's, `area` does that.
    const wf::Tensor<std::uint8_t, B> resized =
        wf::image::resize(kept, {kept.shape()[0] * to / from, kept.shape()[1] * to / from},
                          {.interpolation = from > to ? wf::image::Interpolation::area : how.interpolation});
    const wf::Tensor<float, B> mean = {how.mean[0], how.mean[1], how.mean[2]};
    const wf::Tensor<float, B> deviation = {how.deviation[0], how.deviation[1], how.deviation[2]};
    return (expand_dims(centre(resized, how.height, how.width), 0) / 255.0F - mean) / deviation;
}

} // namespace models

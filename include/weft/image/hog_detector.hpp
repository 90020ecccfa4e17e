#pragma once

// Linear classifiers that slide over a HOG descriptor.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/view.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/image/hog.hpp>
#include <weft/image/hog_options.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/keypoint.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace weft::image {
inline namespace WEFT_ISA {

/// A linear classifier over the HOG descriptor of one window.
struct HogModel {
    /// One for each element of the `hog_descriptor` of a window, and then the bias, which may be left out.
    std::vector<float> weights;
    WindowSize window = {128, 64};
    HogOptions descriptor = {};
};

struct HogDetectOptions {
    AnyNumber threshold = 0;    ///< a detection's score is greater
    WindowSize stride = 0;      ///< between windows, in whole block strides; 0 for one
    bool suppress = false;      ///< drops each window that is too near a better one of its model
    AnyNumber min_distance = 1; ///< in pixels, for that
};

/// A window of an image, by its top left pixel and its size.
struct Detection {
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t width = 0;
    std::int64_t height = 0;
    std::size_t model = 0; ///< its place in the list of models
    float score = 0;

    WEFT_TAGGED friend constexpr bool operator==(const Detection&, const Detection&) = default;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

inline WindowSize window_stride(const image::HogModel& model, const image::HogDetectOptions& options) {
    return options.stride == 0 ? model.descriptor.block_stride : options.stride;
}

inline WindowSize blocks_in_window(const image::HogModel& model) {
    return count_windows(model.window, model.descriptor.block, model.descriptor.block_stride);
}

WEFT_PLANNING inline void check_hog_model(const image::HogModel& model, const image::HogDetectOptions& options) {
    const image::HogOptions& layout = model.descriptor;
    check_hog_options("hog_detect", layout);
    if (model.window.height < layout.block.height || model.window.width < layout.block.width ||
        !divides(layout.block_stride,
                 {model.window.height - layout.block.height, model.window.width - layout.block.width}))
        fail<ValueError>("hog_detect: the window ", model.window.shape(), " must be a block ", layout.block.shape(),
                         " and whole strides of ", layout.block_stride.shape());
    const WindowSize stride = window_stride(model, options);
    if (!is_positive(stride) || !divides(layout.block_stride, stride))
        fail<ValueError>("hog_detect: the stride ", stride.shape(), " must be whole block strides of ",
                         layout.block_stride.shape());
    const Shape features{blocks_in_window(model).height, blocks_in_window(model).width, block_length(layout)};
    check_shape("hog_detect", features);
    const Index spare = static_cast<Index>(model.weights.size()) - element_count(features);
    if (spare != 0 && spare != 1)
        fail<ShapeError>("hog_detect: the model needs ", element_count(features), " weights and a bias, but has ",
                         model.weights.size(), " numbers");
}

/// The score of every window, as (down, across).
template <class B>
Tensor<float, B> window_scores(const Floats<B>& descriptor, const image::HogModel& model, WindowSize stride) {
    const bool by_rows = model.descriptor.convention == image::Convention::acl;
    const Shape& shape = descriptor.shape();
    const WindowSize grid{shape[by_rows ? 0 : 1], shape[by_rows ? 1 : 0]};
    const WindowSize pitch =
        by_rows ? WindowSize{shape[1] * shape[2], shape[2]} : WindowSize{shape[2], shape[1] * shape[2]};
    const WindowSize blocks = blocks_in_window(model);
    const WindowSize step = count_parts(stride, model.descriptor.block_stride);
    const WindowSize windows = count_windows(grid, blocks, step);
    const Index lines = by_rows ? blocks.height : blocks.width;
    const Index line = (by_rows ? blocks.width : blocks.height) * shape[2];
    const Floats<B> features =
        strided_view(descriptor, {windows.height, windows.width, lines, line},
                     {step.height * pitch.height, step.width * pitch.width, shape[1] * shape[2], 1});
    const Tensor<float, B> weights = to<B>(borrow(model.weights.data(), {lines, line}));
    const float bias = static_cast<Index>(model.weights.size()) > weights.size() ? model.weights.back() : 0;
    return sum_of_products(features, type_erased(weights), {2, 3}) + bias;
}

template <class B>
std::vector<image::Detection> detect(const Erased<std::uint8_t, B>& image, std::span<const image::HogModel> models,
                                     const image::HogDetectOptions& options) {
    constexpr const char* name = "hog_detect";
    check_image<std::uint8_t>(name, image.shape());
    check_not_nan(name, "threshold", options.threshold);
    check_not_negative(name, "min_distance", options.min_distance);
    for (const image::HogModel& model : models)
        check_hog_model(model, options);

    std::vector<image::Detection> detections;
    List<Source> descriptors;
    for (std::size_t number = 0; number < models.size(); ++number) {
        const image::HogModel& model = models[number];
        std::size_t twin = 0;
        while (twin < number && models[twin].descriptor != model.descriptor)
            ++twin;
        descriptors.push_back(twin < number ? descriptors[twin]
                                            : evaluate_new<float, B>(hog(name, image, model.descriptor)));
        const WindowSize stride = window_stride(model, options);
        const Tensor<float, B> scores = window_scores(read_as<float, B>(descriptors.back()), model, stride);
        std::vector<image::Keypoint> hits = list_points<float, B>(
            name, mask_bytes<B>(scores > static_cast<float>(options.threshold)), Access::source(scores), 0);
        const float margin = model.descriptor.border == Border::valid ? 1 : 0;
        for (image::Keypoint& hit : hits)
            hit = {hit.x * static_cast<float>(stride.width) + margin,
                   hit.y * static_cast<float>(stride.height) + margin, hit.strength};
        // The windows of one model have one size, so their centres are as far apart as their corners.
        if (options.suppress)
            keep_strongest(hits, image.shape(), options.min_distance, 0);
        for (const image::Keypoint& hit : hits)
            detections.push_back({static_cast<Index>(hit.x), static_cast<Index>(hit.y), model.window.width,
                                  model.window.height, number, hit.strength});
    }
    return detections;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// The windows of a `uint8` image whose score, the model's weights times their descriptor plus its bias, exceeds the
/// threshold. They come in raster order, or with suppression the best first.
template <Expression E>
[[nodiscard]] std::vector<Detection> hog_detect(const E& image, const HogModel& model,
                                                const HogDetectOptions& options = {}) {
    detail::check_bytes<E>();
    return detail::detect(detail::type_erased(image), {&model, 1}, options);
}

/// The detections of each model in turn. Models with equal descriptor options share one descriptor.
template <Expression E>
[[nodiscard]] std::vector<Detection> hog_detect_multi(const E& image, const std::vector<HogModel>& models,
                                                      const HogDetectOptions& options = {}) {
    detail::check_bytes<E>();
    return detail::detect(detail::type_erased(image), models, options);
}

} // namespace WEFT_ABI
} // namespace weft::image

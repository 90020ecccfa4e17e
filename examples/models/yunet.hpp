#pragma once

// The face detector YuNet, from an ONNX file whose input may have any height and width.

#include <weft/image.hpp>
#include <weft/model.hpp>
#include <weft/nn.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace models {

namespace wf = weft;
namespace im = weft::image;

struct Face {
    float left;
    float top;
    float right;
    float bottom;
    float score;
};

struct FaceOptions {
    std::int64_t side = 640; ///< the network sees the picture with its longer side at about this length
    double threshold = 0.6;  ///< of the scores
    double overlap = 0.3;    ///< the intersection over union beyond which the weaker of two boxes is dropped
};

template <wf::Backend B>
class FaceDetector {
public:
    explicit FaceDetector(const std::string& path, const FaceOptions& options = {})
        : network_(path), options_(options) {}

    /// The faces in an (H, W, 3) BGR image, the likeliest first. A colour conversion that gives the image is fused with
    /// its resizing, so it converts only the pixels that the network sees.
    std::vector<Face> operator()(const wf::Expression auto& bgr) {
        const wf::Shape size = input_size(bgr.shape());
        pixels_ = wf::cast<float>(im::letterbox(bgr, size, fit));
        decode(network_(input()), size);

        const wf::Tensor<std::int64_t, B> kept =
            wf::nn::nms(boxes_, scores_, options_.overlap, {.score_threshold = options_.threshold});
        const wf::Tensor<float> corners =
            wf::to<wf::Cpu>(im::unletterbox_boxes(take(boxes_, kept, 0), bgr.shape(), size, fit));
        const wf::Tensor<float> scores = wf::to<wf::Cpu>(take(scores_, kept, 0));
        std::vector<Face> faces;
        faces.reserve(static_cast<std::size_t>(scores.size()));
        for (std::int64_t i = 0; i < scores.size(); ++i)
            faces.push_back({corners(i, 0), corners(i, 1), corners(i, 2), corners(i, 3), scores(i)});
        return faces;
    }

    [[nodiscard]] const wf::Model<B>& network() const { return network_; }
    /// What the network saw of the last image. It is NCHW only by its strides, since convolutions read NHWC fastest.
    [[nodiscard]] wf::View<const float, B> input() const { return expand_dims(transpose(pixels_, {2, 0, 1}), 0); }

private:
    /// The outputs for a grid of cells that lie `stride` pixels apart.
    struct Level {
        int stride;
        const char* boxes;
        const char* classes;
        const char* objects;
    };

    static constexpr std::array<Level, 3> levels{
        {{8, "bbox_8", "cls_8", "obj_8"}, {16, "bbox_16", "cls_16", "obj_16"}, {32, "bbox_32", "cls_32", "obj_32"}}};
    static constexpr im::LetterboxOptions fit{.fill = 0, .centered = false};

    /// Both sides are multiples of the largest stride.
    [[nodiscard]] wf::Shape input_size(const wf::Shape& image) const {
        const std::int64_t longer = std::max<std::int64_t>({image[0], image[1], 1});
        const auto cells = [&](std::int64_t side) { return (side * options_.side + 32 * longer - 1) / (32 * longer); };
        return {32 * std::max<std::int64_t>(cells(image[0]), 1), 32 * std::max<std::int64_t>(cells(image[1]), 1)};
    }

    /// Gives each cell a box and a score.
    void decode(const wf::ModelOutputs<B>& outputs, const wf::Shape& size) {
        const auto corners = [](auto box, auto row, auto column, auto stride) {
            const auto x = wf::cast<float>(column) + box[0];
            const auto y = wf::cast<float>(row) + box[1];
            const auto across = exp(box[2]) / 2;
            const auto down = exp(box[3]) / 2;
            return std::array{(x - across) * stride, (y - down) * stride, (x + across) * stride, (y + down) * stride};
        };
        const std::int64_t cells = size[0] / 32 * (size[1] / 32) * (16 + 4 + 1);
        if (scores_.size() != cells) {
            boxes_ = wf::empty<float, B>({cells, 4});
            scores_ = wf::empty<float, B>({cells});
        }
        std::int64_t first = 0;
        for (const Level& level : levels) {
            const std::int64_t rows = size[0] / level.stride;
            const std::int64_t columns = size[1] / level.stride;
            const auto output = [&](const char* name) { return outputs.template view<float>(name); };
            const auto part = wf::range(first, first + rows * columns);
            slice(boxes_, part) =
                reshape(wf::map(corners, wf::channels<4>(reshape(output(level.boxes), {rows, columns, 4})),
                                wf::position(0), wf::position(1), level.stride),
                        {-1, 4});
            slice(scores_, part) = ravel(sqrt(clip(output(level.classes), 0, 1) * clip(output(level.objects), 0, 1)));
            first += rows * columns;
        }
    }

    wf::Model<B> network_;
    FaceOptions options_;
    wf::Tensor<float, B> pixels_;
    wf::Tensor<float, B> boxes_;
    wf::Tensor<float, B> scores_;
};

} // namespace models

#pragma once

// An image classifier from an ONNX or a TFLite file. The file gives its layout, size and types.

#include "preprocess.hpp"

#include <weft/model.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace models {

/// An input is `(white * byte / 255 - mean) / deviation`, with the channels in the model's order.
struct Normalisation {
    bool operator==(const Normalisation&) const = default;

    float white = 1;
    std::array<float, 3> mean{};
    std::array<float, 3> deviation{};
};

/// What a file does not say about its input.
struct InputOptions {
    bool operator==(const InputOptions&) const = default;

    std::int64_t side = 224; ///< where the model leaves its height or width open
    double crop = 0.875;
    bool is_bgr = false;
    std::optional<Normalisation> normalisation{};
};

template <wf::Backend B>
class Classifier {
public:
    Classifier(const std::filesystem::path& path, const InputOptions& options)
        : model_(path), input_(image_input(model_.inputs())), is_nchw_(has_channels_at(input_, 1)),
          is_bgr_(options.is_bgr), output_(first_scores(model_.outputs())) {
        const auto extent = [&](std::size_t axis) {
            return input_.shape[axis] < 0 ? options.side : input_.shape[axis];
        };
        how_ = {.height = extent(is_nchw_ ? 2 : 1), .width = extent(is_nchw_ ? 3 : 2), .crop = options.crop};
        if (std::min(how_.height, how_.width) < 1 || std::max(how_.height, how_.width) > 4096 || input_.shape[0] > 256)
            throw std::runtime_error("the model must take at most 256 images of 1 to 4096 pixels a side");

        if (input_.scale > 0)
            quantization_ = {.scale = input_.scale, .zero_point = input_.zero_point};
        // Unless told otherwise, NCHW is taken for a model from PyTorch, with ImageNet's statistics. NHWC is taken for
        // one from TensorFlow, with floats from -1 to 1 or with the bytes of the picture.
        if (const std::optional<Normalisation>& given = options.normalisation) {
            normalise(*given);
        } else if (input_.type.ends_with("int8") && (!is_nchw_ || input_.scale <= 0)) {
            normalise({.white = 255, .deviation = {1, 1, 1}});
            quantization_ = {.zero_point = input_.type == "int8" ? -128 : 0};
        } else if (!is_nchw_) {
            normalise({.mean = {0.5F, 0.5F, 0.5F}, .deviation = {0.5F, 0.5F, 0.5F}});
        }
    }

    /// Takes RGB bytes (H, W, 3) to probabilities (1, classes).
    [[nodiscard]] wf::Tensor<float> operator()(const wf::Tensor<std::uint8_t>& photo) const {
        const wf::Tensor<float> batch = images_of(photo);
        const wf::Tensor<float> all_scores = scores_of(model_.run({input_of(batch)}));
        const wf::Tensor<float> scores = slice(reshape(all_scores, {batch.shape()[0], -1}), wf::range(0, 1));
        // Logits spread further than this.
        const bool are_probabilities = std::ranges::all_of(scores, [](float x) { return x >= 0 && x <= 1; });
        return are_probabilities ? scores : wf::Tensor<float>(nn::softmax(scores, -1));
    }

private:
    static bool has_channels_at(const wf::TensorInfo& input, std::size_t axis) {
        return input.shape.size() == 4 && (input.shape[axis] == 3 || input.shape[axis] == 1);
    }

    /// Whether the elements stand for real numbers.
    static bool is_real(const wf::TensorInfo& tensor) {
        const bool is_narrow = tensor.type == "uint8" || tensor.type == "int8" || tensor.type == "int16";
        return tensor.type == "float" || tensor.type == "half" || (is_narrow && tensor.scale > 0);
    }

    static wf::TensorInfo image_input(const std::vector<wf::TensorInfo>& inputs) {
        if (inputs.size() != 1 || (!has_channels_at(inputs[0], 1) && !has_channels_at(inputs[0], 3)))
            throw std::runtime_error("the model must have one input, of NCHW or NHWC images with 1 or 3 channels");
        if (!is_real(inputs[0]) && !inputs[0].type.ends_with("int8"))
            throw std::runtime_error("the model's input must be float, half, bytes or quantised, but it is " +
                                     inputs[0].type);
        return inputs[0];
    }

    /// Some models give the best class first.
    static std::size_t first_scores(const std::vector<wf::TensorInfo>& outputs) {
        for (std::size_t i = 0; i < outputs.size(); ++i)
            if (is_real(outputs[i]) || outputs[i].type.empty())
                return i;
        throw std::runtime_error("the model has no output that is float, half or quantised with a known scale");
    }

    void normalise(const Normalisation& given) {
        for (std::size_t channel = 0; channel < 3; ++channel) {
            how_.mean[channel] = given.mean[channel] / given.white;
            how_.deviation[channel] = given.deviation[channel] / given.white;
        }
    }

    /// In the model's layout. The photograph fills a batch of fixed size.
    [[nodiscard]] wf::Tensor<float> images_of(wf::Tensor<std::uint8_t> photo) const {
        const std::int64_t channels = input_.shape[is_nchw_ ? 1 : 3];
        if (channels == 1)
            photo = wf::Tensor<std::uint8_t>(broadcast_to(expand_dims(wf::image::to_gray(photo), -1), photo.shape()));
        else if (is_bgr_)
            photo = wf::Tensor<std::uint8_t>(flip(photo, -1));
        const wf::Tensor<float> image = preprocess(photo, how_);
        const wf::Shape shape{std::max<std::int64_t>(1, input_.shape[0]), how_.height, how_.width, channels};
        return transpose(broadcast_to(slice(image, wf::ellipsis, wf::range(0, channels)), shape),
                         is_nchw_ ? wf::Shape{0, 3, 1, 2} : wf::Shape{0, 1, 2, 3});
    }

    [[nodiscard]] wf::ModelInput<B> input_of(const wf::Tensor<float>& images) const {
        if (input_.type == "uint8")
            return {input_.name, wf::to<B>(wf::quantize<std::uint8_t>(images, quantization_))};
        if (input_.type == "int8")
            return {input_.name, wf::to<B>(wf::quantize<std::int8_t>(images, quantization_))};
        if (input_.type == "int16")
            return {input_.name, wf::to<B>(wf::quantize<std::int16_t>(images, quantization_))};
        if (input_.type == "half")
            return {input_.name, wf::to<B>(wf::cast<wf::half>(images))};
        return {input_.name, wf::to<B>(images)};
    }

    [[nodiscard]] wf::Tensor<float> scores_of(const wf::ModelOutputs<B>& outputs) const {
        const wf::TensorInfo& info = model_.outputs()[output_];
        const auto stored = [&]<class T>(T) { return wf::to<wf::Cpu>(outputs.template view<T>(output_)); };
        const wf::Quantization quantization{.scale = info.scale, .zero_point = info.zero_point};
        if (info.type == "uint8")
            return dequantize(stored(std::uint8_t{}), quantization);
        if (info.type == "int8")
            return dequantize(stored(std::int8_t{}), quantization);
        if (info.type == "int16")
            return dequantize(stored(std::int16_t{}), quantization);
        if (info.type == "half")
            return wf::cast<float>(stored(wf::half{}));
        return stored(float{});
    }

    wf::Model<B> model_;
    wf::TensorInfo input_;
    bool is_nchw_;
    bool is_bgr_;
    std::size_t output_;
    Preprocessing how_;
    wf::Quantization quantization_;
};

} // namespace models

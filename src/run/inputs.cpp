#include <run/inputs.hpp>

#include <weft/image.hpp>
#include <weft/image_io.hpp>
#include <weft/npz.hpp>

#include <model/array/expr.hpp>
#include <run/command_line.hpp>

#include <algorithm>
#include <memory>

namespace program {
namespace {

namespace wf = weft;
namespace model = weft::detail::model;
using wf::detail::DType;
using wf::detail::Source;

DType type_of(const wf::TensorInfo& input) {
    DType type = DType::boolean;
    while (input.type != wf::detail::name_of(type))
        type = static_cast<DType>(static_cast<int>(type) + 1);
    return type;
}

/// An unknown batch has one item. Other unknown axes get 256 in images, and else 128.
wf::Shape shape_of(const wf::TensorInfo& input, const InputChoices& choices) {
    for (const std::string& name : {input.name, input.alias}) {
        if (choices.shapes.contains(name))
            return choices.shapes.at(name);
    }
    wf::Shape shape = input.shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const bool is_batch = axis == 0 || input.axis_names[axis].find("batch") != std::string::npos;
        shape[axis] = shape[axis] >= 0 ? shape[axis] : is_batch ? 1 : shape.size() >= 4 ? 256 : 128;
    }
    return shape;
}

/// Reals as contiguous elements of the input's type.
Source converted(const wf::Tensor<float>& values, const wf::TensorInfo& input) {
    const model::Array real = model::constant(
        DType::f32, values.shape(), std::as_bytes(std::span(values.data(), static_cast<std::size_t>(values.size()))));
    return model::convert(real.expr(), type_of(input))->source;
}

/// Wide integers are 1, which is a valid token, mask and length.
Source random_input(const wf::TensorInfo& input, const wf::Shape& shape) {
    const DType type = type_of(input);
    const bool is_real = wf::detail::is_float(type);
    const bool is_sample = !is_real && type != DType::boolean && wf::detail::size_of(type) <= 2;
    const float low = is_real || is_sample ? 0 : 1;
    return converted(wf::random::uniform<float>(shape, low, is_sample ? 256 : 1, {.seed = 1}), input);
}

/// The axis of the channels, if the input is a batch of images.
std::optional<std::size_t> channel_axis(const wf::TensorInfo& input) {
    for (const std::size_t axis : {std::size_t{1}, std::size_t{3}}) {
        if (input.shape.size() == 4 && (input.shape[axis] == 1 || input.shape[axis] == 3))
            return axis;
    }
    return std::nullopt;
}

/// RGB or grey, resized to the input. Floats run from 0 to 1, and integers over the range of a byte.
Source picture_input(const wf::TensorInfo& input, std::size_t channels, const InputChoices& choices,
                     const std::filesystem::path& path) {
    const wf::Shape shape = shape_of(input, choices);
    if (shape.size() != 4)
        throw UsageError("the shape of " + input.name + " needs four axes");
    const wf::Tensor<std::uint8_t> picture =
        wf::load_image(path, {.channels = static_cast<int>(input.shape[channels])});
    const wf::Shape size = channels == 1 ? wf::Shape{shape[2], shape[3]} : wf::Shape{shape[1], shape[2]};
    const wf::Tensor<std::uint8_t> resized = wf::image::resize(picture, {size[0], size[1]});
    const wf::Shape order = channels == 1 ? wf::Shape{0, 3, 1, 2} : wf::Shape{0, 1, 2, 3};
    const wf::View<const std::uint8_t> item = wf::transpose(wf::reshape(resized, {1, size[0], size[1], -1}), order);
    const float factor = wf::detail::is_float(type_of(input)) ? 1.0F / 255 : 1;
    return converted(wf::cast<float>(wf::broadcast_to(item, shape)) * factor - (input.type == "int8" ? 128 : 0), input);
}

Source stored_input(const wf::NpzFile& archive, const wf::TensorInfo& input) {
    const std::string& name = !input.alias.empty() && !archive.contains(input.name) ? input.alias : input.name;
    Source result;
    with_type_named(
        input.type, [&]<class T>(T) { result = wf::detail::Access::source(archive.load<T>(name)); }, element_types);
    return result;
}

} // namespace

std::vector<Source> make_inputs(const std::vector<wf::TensorInfo>& wanted, const InputChoices& choices) {
    for (const auto& [name, shape] : choices.shapes) {
        const auto is_named = [&own = name](const wf::TensorInfo& input) {
            return own == input.name || own == input.alias;
        };
        if (std::none_of(wanted.begin(), wanted.end(), is_named))
            throw UsageError("the model has no input " + name);
    }
    const std::unique_ptr<wf::NpzFile> archive =
        choices.archive ? std::make_unique<wf::NpzFile>(*choices.archive) : nullptr;
    std::optional<std::filesystem::path> picture = choices.picture;
    std::vector<Source> inputs;
    for (const wf::TensorInfo& input : wanted) {
        if (const std::optional<std::size_t> channels = channel_axis(input); picture && channels) {
            inputs.push_back(picture_input(input, *channels, choices, *picture));
            picture.reset();
        } else {
            inputs.push_back(archive ? stored_input(*archive, input) : random_input(input, shape_of(input, choices)));
        }
    }
    if (picture)
        throw UsageError("no input of the model is a batch of images with 1 or 3 channels");
    return inputs;
}

} // namespace program

// Names what is in a photograph, with a pretrained ResNet or with any classifier's ONNX or TFLite file.

#include "../src/run/command_line.hpp"
#include "models/classifier.hpp"
#include "models/hub.hpp"
#include "models/imagenet.hpp"
#include "models/preprocess.hpp"
#include "models/resnet.hpp"
#include "models/saved.hpp"

#include <weft/image_io.hpp>
#include <weft/opencl.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace {

constexpr const char* usage = R"(usage: classify [OPTION...] PICTURE...
  --model MODEL   timm/resnet18.a1_in1k (the default), timm/resnet50.a1_in1k, a folder with
                  their config.json and model.safetensors, or an ONNX or TFLite file
  --labels FILE   the names of the classes, one on each line; the default is ImageNet's
  --opencl        run on an OpenCL device
An ONNX or TFLite file does not say how to prepare a picture. These replace the usual ways:
  --size N        the height and width, where the model leaves them open (224)
  --crop SHARE    how much of the picture's shorter side to keep (0.875)
  --bgr           put blue first
  --scale WHITE, --mean A,B,C and --std A,B,C
                  the input is (WHITE * byte / 255 - mean) / std; with one of these
                  options, the others are 1, 0 and 1
)";

/// The numbers after an option, if it is there: `Count` of them with commas between, or one that stands for all.
template <class T, std::size_t Count = 1>
std::optional<std::array<T, Count>> numbers(program::CommandLine& words, const std::string& option, T least, T most) {
    const std::vector<std::string> given = words.values(option);
    if (given.empty())
        return std::nullopt;
    std::istringstream text(given.back());
    std::array<T, Count> values{};
    text >> values[0];
    values.fill(values[0]);
    const bool is_list = !text.eof();
    for (std::size_t i = 1; is_list && i < Count; ++i)
        if (text.get() != ',' || !(text >> values[i]))
            text.setstate(std::ios::failbit);
    if (text.fail() || !text.eof() || std::ranges::min(values) < least || std::ranges::max(values) > most) {
        std::ostringstream message;
        message << option << " takes " << (Count == 1 ? "a number" : "one or three numbers") << " from " << least
                << " to " << most << ", not \"" << given.back() << '"';
        throw program::UsageError(message.str());
    }
    return values;
}

models::InputOptions input_options(program::CommandLine& words) {
    models::InputOptions options{.is_bgr = words.flag("--bgr")};
    if (const auto side = numbers<std::int64_t>(words, "--size", 1, 4096))
        options.side = side->front();
    if (const auto crop = numbers<double>(words, "--crop", 0.25, 1))
        options.crop = crop->front();
    const auto white = numbers<float>(words, "--scale", 1e-6F, 1e6F);
    const auto mean = numbers<float, 3>(words, "--mean", -1e6F, 1e6F);
    const auto deviation = numbers<float, 3>(words, "--std", 1e-6F, 1e6F);
    if (white || mean || deviation)
        options.normalisation = models::Normalisation{.white = white ? white->front() : 1,
                                                      .mean = mean.value_or(std::array{0.0F, 0.0F, 0.0F}),
                                                      .deviation = deviation.value_or(std::array{1.0F, 1.0F, 1.0F})};
    return options;
}

std::vector<std::string> read_labels(const std::string& path) {
    std::ifstream file(path);
    std::vector<std::string> labels;
    for (std::string line; std::getline(file, line);)
        labels.push_back(line.substr(0, line.find('\r')));
    while (!labels.empty() && labels.back().empty())
        labels.pop_back();
    if (labels.empty())
        throw std::runtime_error("cannot read labels from \"" + path + '"');
    return labels;
}

struct Request {
    explicit Request(program::CommandLine& words)
        : model(words.value("--model", "timm/resnet18.a1_in1k")), input(input_options(words)),
          uses_opencl(words.flag("--opencl")) {
        for (const std::string& path : words.values("--labels"))
            labels = read_labels(path);
        pictures = words.operands();
        if (!is_file() && input != models::InputOptions{})
            throw program::UsageError("the options that prepare a picture are only for an ONNX or TFLite file");
    }

    [[nodiscard]] bool is_file() const {
        std::error_code absent;
        return !std::filesystem::is_directory(model, absent) &&
               (std::filesystem::exists(model, absent) || model.ends_with(".onnx") || model.ends_with(".tflite"));
    }

    std::string model;
    models::InputOptions input;
    bool uses_opencl;
    std::vector<std::string> labels;
    std::vector<std::string> pictures;
};

/// What timm's config.json says.
struct Config {
    explicit Config(const nlohmann::json& json) {
        const std::string architecture = json.value("architecture", json.value("model_type", "unknown"));
        if (architecture != "resnet18" && architecture != "resnet50")
            throw std::runtime_error("the model is a \"" + architecture + "\", and not timm's resnet18 or resnet50");
        depth = architecture == "resnet18" ? 18 : 50;
        classes = json.at("num_classes");
        labels = json.value("label_names", std::vector<std::string>());

        const nlohmann::json& given = json.at("pretrained_cfg");
        const std::string filter = given.at("interpolation");
        using wf::image::Interpolation;
        input = {.height = given.at("input_size").at(1),
                 .width = given.at("input_size").at(2),
                 .crop = given.at("crop_pct"),
                 .interpolation = filter == "bicubic" ? Interpolation::bicubic : Interpolation::bilinear,
                 .mean = given.at("mean"),
                 .deviation = given.at("std")};
        if (input.height < 1 || input.height > 4096 || input.width != input.height || input.crop < 0.25 ||
            input.crop > 1 || given.value("crop_mode", "center") != "center" ||
            (filter != "bicubic" && filter != "bilinear"))
            throw std::runtime_error("the model must take a bilinear or bicubic square of up to 4096 pixels a side, "
                                     "cropped from the centre with a crop_pct from 0.25 to 1");
    }

    int depth = 0;
    std::int64_t classes = 0;
    std::vector<std::string> labels;
    models::Preprocessing input;
};

wf::Tensor<std::uint8_t> load_photo(const std::string& path) {
    return wf::load_image(path, {.channels = 3});
}

/// A model with one class more than there are labels starts with a class for the background, as TensorFlow's do.
void print_best(const std::string& picture, const wf::Tensor<float>& probabilities, std::vector<std::string> labels) {
    const std::int64_t count = probabilities.size();
    if (labels.empty() && (count == 1000 || count == 1001))
        labels = models::imagenet_labels();
    if (!labels.empty() && count == std::ssize(labels) + 1)
        labels.insert(labels.begin(), "background");
    std::puts(picture.c_str());
    const auto [best, classes] = top_k(probabilities, std::min<std::int64_t>(5, count));
    for (std::int64_t i = 0; i < classes.size(); ++i) {
        const std::size_t index = static_cast<std::size_t>(classes(0, i));
        const std::string label = index < labels.size() ? labels[index] : "class " + std::to_string(index);
        std::printf("%7.1f%%  %s\n", 100.0 * best(0, i), label.c_str());
    }
}

template <wf::Backend B>
void classify_with_file(const Request& request) {
    const models::Classifier<B> classifier(request.model, request.input);
    for (const std::string& picture : request.pictures)
        print_best(picture, classifier(load_photo(picture)), request.labels);
}

template <wf::Backend B>
void classify_with_resnet(const Request& request) {
    // A mistyped name should not cost a download.
    static_cast<void>(load_photo(request.pictures.front()));
    const Config config = models::read_config(models::model_file(request.model, "config.json", models::check_json),
                                              [](const nlohmann::json& json) { return Config(json); });
    const models::ResNet<B> network(
        models::saved_weights(models::model_file(request.model, "model.safetensors", models::saved_weights)),
        config.depth, config.classes);
    for (const std::string& picture : request.pictures) {
        const wf::Tensor<float, B> image = wf::to<B>(models::preprocess(load_photo(picture), config.input));
        const wf::Tensor<float> logits = wf::to<wf::Cpu>(network(image));
        print_best(picture, nn::softmax(logits, -1), request.labels.empty() ? config.labels : request.labels);
    }
}

template <wf::Backend B>
void classify(const Request& request) {
    request.is_file() ? classify_with_file<B>(request) : classify_with_resnet<B>(request);
}

void run(program::CommandLine& words) {
    const Request request(words);
    if (request.uses_opencl)
        std::fprintf(stderr, "Running on %s\n", wf::opencl::device().name.c_str());
    request.uses_opencl ? classify<wf::OpenCL>(request) : classify<wf::Cpu>(request);
}

} // namespace

int main(int argc, char** argv) {
    return program::run_program("classify", usage, {argv + 1, argv + argc}, run);
}

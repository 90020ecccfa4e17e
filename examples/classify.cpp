// Names what is in a photograph, with a pretrained ResNet.

#include "../src/run/command_line.hpp"
#include "models/hub.hpp"
#include "models/imagenet.hpp"
#include "models/preprocess.hpp"
#include "models/quantized_resnet.hpp"
#include "models/resnet.hpp"
#include "models/saved.hpp"

#include <weft/image_io.hpp>
#include <weft/opencl.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr const char* usage = R"(usage: classify [OPTION...] PICTURE...
  --model NAME|FOLDER  timm/resnet18.a1_in1k (the default), timm/resnet50.a1_in1k,
                       or a folder with config.json and model.safetensors
  --opencl             run on an OpenCL device
  --int8               run in 8 bits, with scales chosen from the pictures themselves
  --sample PICTURE     choose those scales from this picture instead; may be repeated
)";

struct Request {
    std::string model = "timm/resnet18.a1_in1k";
    bool int8 = false;
    std::vector<std::string> samples;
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
        labels = json.value("label_names", classes == 1000 ? models::imagenet_labels() : std::vector<std::string>());

        const nlohmann::json& given = json.at("pretrained_cfg");
        const std::string filter = given.at("interpolation");
        using wf::image::Interpolation;
        input = {.side = given.at("input_size").at(1),
                 .crop = given.at("crop_pct"),
                 .interpolation = filter == "bicubic" ? Interpolation::bicubic : Interpolation::bilinear,
                 .mean = given.at("mean"),
                 .deviation = given.at("std")};
        if (input.side < 1 || input.side > 4096 || given.at("input_size").at(2) != input.side || input.crop < 0.25 ||
            input.crop > 1 || given.value("crop_mode", "center") != "center" ||
            (filter != "bicubic" && filter != "bilinear"))
            throw std::runtime_error("the model must take a bilinear or bicubic square of up to 4096 pixels a side, "
                                     "cropped from the centre with a crop_pct from 0.25 to 1");
    }

    [[nodiscard]] std::string label(std::int64_t index) const {
        return index < std::ssize(labels) ? labels[static_cast<std::size_t>(index)] : "class " + std::to_string(index);
    }

    int depth = 0;
    std::int64_t classes = 0;
    std::vector<std::string> labels;
    models::Preprocessing input;
};

wf::Tensor<std::uint8_t> load_photo(const std::string& path) {
    return wf::load_image(path, {.channels = 3});
}

/// Samples are held as one batch, so of a long list of pictures only the first serve.
wf::Tensor<float> load_samples(const Request& request, const Config& config) {
    std::vector<std::string> paths = request.samples;
    if (paths.empty())
        paths.assign(request.pictures.begin(),
                     request.pictures.begin() + std::min<std::ptrdiff_t>(16, std::ssize(request.pictures)));
    wf::Tensor<float> batch = wf::empty<float>({paths.size(), config.input.side, config.input.side, 3});
    for (std::size_t i = 0; i < paths.size(); ++i)
        slice(batch, wf::range(i, i + 1)) = models::preprocess(load_photo(paths[i]), config.input);
    return batch;
}

void print_best(const wf::Tensor<float>& logits, const Config& config) {
    const auto [chances, classes] = top_k(nn::softmax(logits, -1), std::min<std::int64_t>(5, logits.size()));
    for (std::int64_t i = 0; i < classes.size(); ++i)
        std::printf("%7.1f%%  %s\n", 100.0 * chances(0, i), config.label(classes(0, i)).c_str());
}

template <wf::Backend B>
void classify(const Request& request) {
    // A mistyped name should not cost a download.
    static_cast<void>(load_photo(request.pictures.front()));
    const Config config = models::read_config(models::model_file(request.model, "config.json"),
                                              [](const nlohmann::json& json) { return Config(json); });
    const models::ResNetLayers layers(models::saved_weights(models::model_file(request.model, "model.safetensors")),
                                      config.depth, config.classes);
    const auto label_all = [&](const auto& network) {
        for (const std::string& picture : request.pictures) {
            const wf::Tensor<float, B> image = models::preprocess(wf::to<B>(load_photo(picture)), config.input);
            std::puts(picture.c_str());
            print_best(wf::to<wf::Cpu>(network(image)), config);
        }
    };
    if (request.int8)
        label_all(models::QuantizedResNet<B>(layers, load_samples(request, config)));
    else
        label_all(models::ResNet<B>(layers));
}

void run(program::CommandLine& words) {
    Request request;
    request.model = words.value("--model", request.model);
    request.samples = words.values("--sample");
    request.int8 = words.flag("--int8");
    const bool opencl = words.flag("--opencl");
    request.pictures = words.operands();
    if (!request.int8 && !request.samples.empty())
        throw program::UsageError("--sample is only for --int8");
    if (opencl) {
        std::fprintf(stderr, "Running on %s\n", wf::opencl::device().name.c_str());
        classify<wf::OpenCL>(request);
    } else {
        classify<wf::Cpu>(request);
    }
}

} // namespace

int main(int argc, char** argv) {
    return program::run_program("classify", usage, {argv + 1, argv + argc}, run);
}

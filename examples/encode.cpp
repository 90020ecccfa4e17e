// Turns sentences, given as token ids, into vectors whose dot product says how alike their meanings are.

#include "../src/run/command_line.hpp"
#include "models/hub.hpp"

#include <weft/io.hpp>
#include <weft/model.hpp>
#include <weft/opencl.hpp>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace {

namespace fs = std::filesystem;
namespace wf = weft;

constexpr const char* usage = R"(usage: encode [OPTION...] SENTENCE...
  Prints the cosine similarity of each pair. A sentence is its token ids, such as "101 7592 102".
  --model MODEL  an ONNX file, or a folder or a name on Hugging Face that has onnx/model.onnx;
                 the default is Xenova/all-MiniLM-L6-v2
  --opencl       run on an OpenCL device
  --output FILE  also write the vectors, as .npy
)";

/// Also takes a list as Python prints it.
std::vector<std::int64_t> parse_ids(const std::string& sentence) {
    std::string spaced = sentence;
    std::ranges::replace_if(spaced, [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
    std::istringstream words(spaced);
    std::vector<std::int64_t> ids;
    for (std::string word; words >> word;) {
        const char* end = word.data() + word.size();
        const std::from_chars_result read = std::from_chars(word.data(), end, ids.emplace_back());
        if (read.ec != std::errc() || read.ptr != end || ids.back() < 0)
            throw std::runtime_error('"' + word + "\" is not a token id; put text through the model's tokenizer first");
    }
    if (ids.empty())
        throw std::runtime_error("a sentence has no token ids");
    return ids;
}

/// One row for each sentence, with -1 after its end.
wf::Tensor<std::int64_t> padded_ids(const std::vector<std::string>& sentences) {
    std::vector<std::vector<std::int64_t>> rows(sentences.size());
    std::ranges::transform(sentences, rows.begin(), parse_ids);
    const std::size_t longest = std::ranges::max(rows, {}, [](const auto& row) { return row.size(); }).size();
    wf::Tensor<std::int64_t> ids = wf::full<std::int64_t>({rows.size(), longest}, -1);
    for (std::size_t i = 0; i < rows.size(); ++i)
        std::ranges::copy(rows[i], &ids(i, 0));
    return ids;
}

fs::path find_model(const std::string& model) {
    std::error_code absent;
    if (fs::is_directory(model, absent)) {
        for (const char* file : {"onnx/model.onnx", "model.onnx"})
            if (fs::exists(fs::path(model) / file, absent))
                return fs::path(model) / file;
        throw std::runtime_error("the folder \"" + model +
                                 "\" has neither onnx/model.onnx nor model.onnx; export the model to ONNX, or leave "
                                 "out --model to download all-MiniLM-L6-v2");
    }
    if (fs::exists(model, absent) || model.ends_with(".onnx"))
        return model;
    return models::model_file(model, "onnx/model.onnx",
                              [](const fs::path& path) { static_cast<void>(wf::Model<>(path)); });
}

/// The inputs that Transformers' exporter gives an encoder. Some models lack the token types.
template <wf::Backend B>
std::vector<wf::ModelInput<B>> inputs_for(const wf::Model<B>& model, const wf::Tensor<std::int64_t>& ids) {
    std::vector<wf::ModelInput<B>> inputs;
    for (const wf::TensorInfo& input : model.inputs()) {
        wf::Tensor<std::int64_t> values = wf::zeros<std::int64_t>(ids.shape());
        if (input.name == "input_ids")
            values = maximum(ids, 0);
        else if (input.name == "attention_mask")
            values = wf::cast<std::int64_t>(ids >= 0);
        else if (input.name != "token_type_ids")
            throw std::runtime_error("the model has the input \"" + input.name +
                                     "\", but a sentence encoder takes input_ids, attention_mask and token_type_ids");
        inputs.emplace_back(input.name, wf::to<B>(values));
    }
    return inputs;
}

/// The mean of each sentence's token vectors, scaled to length 1.
template <wf::Backend B>
wf::Tensor<float> encode(const fs::path& path, const wf::Tensor<std::int64_t>& ids) {
    const wf::Model<B> model(path);
    const wf::Tensor<float, B> tokens = model.run(inputs_for(model, ids)).template get<float>(0);
    if (tokens.shape().size() != 3)
        throw std::runtime_error("the model's first output is not a vector for each token");
    const wf::Tensor<bool, B> is_token = wf::to<B>(expand_dims(ids, -1) >= 0);
    // The mean has the direction of the sum.
    const wf::Tensor<float, B> sums = sum(where(is_token, tokens, 0.0F), 1);
    return wf::to<wf::Cpu>(sums / expand_dims(sqrt(sum(sums * sums, 1)), -1));
}

void run(program::CommandLine& words) {
    const std::string model = words.value("--model", "Xenova/all-MiniLM-L6-v2");
    const std::string output = words.value("--output", "");
    const bool opencl = words.flag("--opencl");
    const wf::Tensor<std::int64_t> ids = padded_ids(words.operands());
    const fs::path path = find_model(model);
    if (opencl)
        std::fprintf(stderr, "Running on %s\n", wf::opencl::device().name.c_str());
    const wf::Tensor<float> vectors = opencl ? encode<wf::OpenCL>(path, ids) : encode<wf::Cpu>(path, ids);
    const wf::Tensor<float> similarity = matmul(vectors, transpose(vectors));
    for (std::int64_t i = 0; i < similarity.size(); ++i)
        std::printf("%7.3f%s", similarity.data()[i], (i + 1) % vectors.shape()[0] == 0 ? "\n" : "");
    if (!output.empty())
        wf::save_npy(output, vectors);
}

} // namespace

int main(int argc, char** argv) {
    return program::run_program("encode", usage, {argv + 1, argv + argc}, run);
}

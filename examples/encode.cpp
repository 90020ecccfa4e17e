// Turns sentences, given as token ids, into vectors whose dot product says how alike their meanings are.

#include "../src/run/command_line.hpp"
#include "models/hub.hpp"
#include "models/minilm.hpp"
#include "models/saved.hpp"

#include <weft/io.hpp>
#include <weft/opencl.hpp>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace {

constexpr const char* usage = R"(usage: encode [OPTION...] SENTENCE...
  Prints the cosine similarity of each pair. A sentence is its token ids, such as "101 7592 102".
  --model NAME|FOLDER  sentence-transformers/all-MiniLM-L6-v2 (the default),
                       or a folder with config.json and model.safetensors
  --opencl             run on an OpenCL device
  --output FILE        also write the vectors, as .npy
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

models::MiniLmSizes sizes_in(const nlohmann::json& config) {
    if (config.value("model_type", "") != "bert" || config.value("hidden_act", "") != "gelu" ||
        config.value("position_embedding_type", "absolute") != "absolute")
        throw std::runtime_error("the model is not a BERT with GELU and absolute positions");
    return {.vocabulary = config.at("vocab_size"),
            .positions = config.at("max_position_embeddings"),
            .layers = config.at("num_hidden_layers"),
            .width = config.at("hidden_size"),
            .heads = config.at("num_attention_heads"),
            .inner = config.at("intermediate_size"),
            .epsilon = config.at("layer_norm_eps")};
}

template <wf::Backend B>
wf::Tensor<float> encode(const std::string& name, const wf::Tensor<std::int64_t>& ids) {
    const models::MiniLmSizes sizes = models::read_config(models::model_file(name, "config.json"), sizes_in);
    if (const std::int64_t last = std::ranges::max(ids); last >= sizes.vocabulary)
        throw std::runtime_error("the model has " + std::to_string(sizes.vocabulary) + " tokens, so none is " +
                                 std::to_string(last));
    const models::MiniLm<B> model(models::saved_weights(models::model_file(name, "model.safetensors")), sizes);
    return wf::to<wf::Cpu>(model(wf::to<B>(maximum(ids, 0)), wf::to<B>(ids >= 0)));
}

void run(program::CommandLine& words) {
    const std::string model = words.value("--model", "sentence-transformers/all-MiniLM-L6-v2");
    const std::string output = words.value("--output", "");
    const bool opencl = words.flag("--opencl");
    const wf::Tensor<std::int64_t> ids = padded_ids(words.operands());
    if (opencl)
        std::fprintf(stderr, "Running on %s\n", wf::opencl::device().name.c_str());
    const wf::Tensor<float> vectors = opencl ? encode<wf::OpenCL>(model, ids) : encode<wf::Cpu>(model, ids);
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

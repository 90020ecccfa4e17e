// The TFLite reader, on the models of data/make_tflite.py. oracles/tflite_cases.py checks every operator.

#include "io/files.hpp"
#include "support/backends.hpp"

#include <weft/io.hpp>
#include <weft/model.hpp>

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace {

std::vector<char> tflite_file(const std::string& name) {
    std::ifstream file(WEFT_TEST_DIR "/model/data/" + name + ".tflite", std::ios::binary);
    return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
}

std::string tflite_refusal(const std::string& name) {
    return test::cause_of([&] { return wf::Model(tflite_file(name)); });
}

} // namespace

BACKEND_TEST_CASE("an integer TFLite model gives the bytes of LiteRT's reference kernels") {
    const wf::Model<B> model(tflite_file("integers"));
    const wf::Tensor<float, B> x = wf::to<B>(wf::load_npy<float>(WEFT_TEST_DIR "/model/data/integers_input.npy"));
    CHECK_ELEMENTS(model(x).template get<std::int8_t>(0),
                   test::elements(wf::load_npy<std::int8_t>(WEFT_TEST_DIR "/model/data/integers_output.npy")));
}

TEST_CASE("signatures share their variables, which last until a reset") {
    wf::Model model(tflite_file("total"));
    const wf::Tensor<float> step{1, 2};
    CHECK_ELEMENTS(model(step).get<float>(0), test::list({11, 22}));
    CHECK_ELEMENTS(model.signature("add").run({{"in0", step}}).get<float>("out0"), test::list({12, 24}));
    CHECK_ELEMENTS(model.signature("read").run({}).get<float>("out0"), test::list({12, 24}));
    model.reset_state();
    CHECK_ELEMENTS(model.signature("read").run({}).get<float>(0), test::list({10, 20}));
}

TEST_CASE("a custom operator gets its FlexBuffers options, and is never taken for ONNX's of that name") {
    const auto own = [](wf::OperatorCall<>& call) {
        CHECK(call.integers("taps") == std::vector<std::int64_t>{1, -2, 300});
        CHECK(call.text("mode") == "odd");
        CHECK(call.integer("flag") == 1);
        call.output(call.input<float>(0) * static_cast<float>(call.real("gain")) + call.input<float>(1));
    };
    const wf::Model<> model(tflite_file("custom"), {.operators = {{"Relu", own}}});
    CHECK_ELEMENTS(reshape(model(wf::Tensor<float>{10, 20}).get<float>(0), {4}), test::list({10, 22, 13, 20}));
    CHECK(tflite_refusal("custom").find("not supported: Relu.") != std::string::npos);
}

TEST_CASE("a TFLite model is refused for strings, and for expanding beyond the limit") {
    CHECK(tflite_refusal("strings").find("tflite.RESHAPE (strings") != std::string::npos);
    CHECK(tflite_refusal("huge") ==
          "subgraph 0: tensor 1: the model expands to more than 64 MiB plus 64 times the size of its file");
}

TEST_CASE("a truncated TFLite model is refused, and any damage at most throws") {
    const std::vector<char> whole = tflite_file("custom");
    const wf::ModelOptions<> options{.operators = {{"Relu", [](wf::OperatorCall<>&) {}}}};
    int loaded = 0;
    for (std::size_t position = 0; position < whole.size(); ++position) {
        // The last bytes may be padding.
        if (position + 8 < whole.size())
            CHECK_THROWS_AS(wf::Model<>(std::span(whole).first(position), options), wf::IoError);
        for (const int change : {1, 4, 128}) {
            std::vector<char> damaged = whole;
            damaged[position] = static_cast<char>(damaged[position] ^ change);
            const std::string message = test::message_of<wf::IoError>([&] { return wf::Model<>(damaged, options); });
            loaded += message == "nothing was thrown" ? 1 : 0;
        }
    }
    CHECK(loaded >= 3 * 8); // the weights may be anything
}

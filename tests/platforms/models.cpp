// A library that has only the parts of data/keywords.selection and data/dense.selection.

#include "io/files.hpp"
#include "model/onnx_writer.hpp"

#include <weft/io.hpp>
#include <weft/model.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>

TEST_CASE("a TFLite model is read from a file with any letters in its name, and gives LiteRT's bytes") {
    const test::Path data = WEFT_TEST_DIR "/platforms/data";
    const test::Folder folder;
    const test::Path path = folder.path() / u8"模型.tflite";
    std::filesystem::copy_file(data / "keywords.tflite", path);
    const wf::Model<> model(path);
    CHECK(std::filesystem::remove(path));
    const wf::ModelOutputs<> outputs = model(wf::load_npy<std::int8_t>(data / "keywords_input.npy"));
    const wf::Tensor<std::int8_t> expected = wf::load_npy<std::int8_t>(data / "keywords_outputs.npy");
    CHECK(std::equal(expected.begin(), expected.begin() + 12, outputs.view<std::int8_t>(0).data()));
    CHECK(std::equal(expected.begin() + 12, expected.end(), outputs.view<std::int8_t>(1).data()));
}

TEST_CASE("an ONNX model runs, and one that needs another part is told which") {
    const auto dense = [](const char* activation) {
        return test::onnx::Graph()
            .input("x", {-1, 2})
            .constant("w", {{2, 2}, {1, 2, 3, 4}})
            .constant("b", test::list({10, -20}))
            .add("MatMul", {"x", "w"}, {"xw"})
            .add("Add", {"xw", "b"}, {"sum"})
            .add(activation, {"sum"}, {"y"})
            .outputs({"y"})
            .model();
    };
    const wf::Tensor<float> x = test::tensor<float>({{2, 2}, {1, 2, 5, 6}});
    CHECK_ELEMENTS(wf::Model<>(dense("Relu"))(x).get<float>(0), test::Array{{2, 2}, {17, 0, 33, 14}});
    CHECK(test::cause_of([&] { return wf::Model<>(dense("Sin")); }) ==
          R"(the model needs "operator Sin", which is not in this library's selection)");
    CHECK(test::contains(test::message_of<wf::ValueError>([&] { return wf::Model<>(dense("Tanh"))(x); }),
                         R"(needs "function tanh float float")"));
}

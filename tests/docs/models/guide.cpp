// The snippets of the third lesson, and of the page for users of ONNX Runtime and LiteRT.

#include "docs/manual.hpp"
#include "model/onnx_writer.hpp"

#include <weft/image_io.hpp>
#include <weft/model.hpp>

#include <fstream>

namespace first_model {

#include "first_model/the_program.definitions.inc"

OPENCL_TEST_CASE("Lesson 3 ranks the classes of a model") {
    const test::BesideCheckout folder;
    // Its classes are the colours, and its logits their means.
    std::ofstream("resnet18.onnx", std::ios::binary) << test::onnx::Graph()
                                                            .input("image", {1, 3, 224, 224})
                                                            .add("GlobalAveragePool", {"image"}, {"means"})
                                                            .add("Flatten", {"means"}, {"logits"})
                                                            .outputs({"logits"})
                                                            .file();
    std::ofstream("labels.txt") << "red\ngreen\nblue\n";
    test::Printed printed;
    // clang-format off: the steps are in the order of the page
#include "first_model/load_it.inc"
#include "first_model/prepare_the_input.inc"
#include "first_model/run_it.inc"
#include "first_model/on_a_gpu.inc"
    // clang-format on
    const char* const shown =
#include "first_model/load_it.output.inc"
        ;
    // NumPy gives these for the middle of the photograph.
    CHECK(printed.text() == std::string(shown) + "50% red\n29% green\n22% blue\nred\n");
}

} // namespace first_model

TEST_CASE("From ONNX Runtime: a run on borrowed memory") {
    const test::InScratchFolder folder;
    std::ofstream("net.onnx", std::ios::binary)
        << test::onnx::Graph().input("x", {1, 4}).add("Neg", {"x"}, {"y"}).outputs({"y"}).file();
    const std::vector<float> samples = {1, 2, 3, 4};
#include "from_onnx_runtime/intro.inc"
    CHECK_ELEMENTS(y, {{1, 4}, {-1, -2, -3, -4}});
}

TEST_CASE("From LiteRT: the parameters of a quantised model") {
    const wf::Model<> quantized(WEFT_TEST_DIR "/model/data/rectifier.tflite");
    const wf::Tensor<float> x = {-3, 0, 1.5, 20};
#include "from_onnx_runtime/from_litert.inc"
    CHECK_ELEMENTS(scores, test::list({0, 0, 1.5, 20}));
}

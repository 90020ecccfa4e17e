// The snippets of docs/reference/models.md, and the README's that loads a model.

#include "docs/manual.hpp"
#include "model/onnx_writer.hpp"

#include <weft/model.hpp>

#include <fstream>

namespace {

void save_model(const char* path, const test::onnx::Graph& graph) {
    std::ofstream(path, std::ios::binary) << graph.file();
}

} // namespace

OPENCL_TEST_CASE("Models: running one") {
    namespace onnx = test::onnx;
    const test::InScratchFolder folder;
    save_model("yunet.onnx",
               onnx::Graph().input("input", {1, 3, -1, -1}).add("Neg", {"input"}, {"bbox_8"}).outputs({"bbox_8"}));
    save_model("classifier.onnx", onnx::Graph().input("x", {2}).add("Neg", {"x"}, {"y"}).outputs({"y"}));
    const wf::Tensor<std::uint8_t, wf::OpenCL> frame = test::tensor<std::uint8_t, wf::OpenCL>(test::iota({1, 2, 3}));
    const wf::Tensor<float> x = {1, 2};
#include "models/intro.inc"
    CHECK_ELEMENTS(boxes, {{1, 3, 1, 2}, {-0.0L, -3, -1, -4, -2, -5}});
    CHECK_ELEMENTS(logits, test::list({-1, -2}));
}

TEST_CASE("README: from a camera frame to boxes") {
    const test::InScratchFolder folder;
    save_model(
        "yunet.onnx",
        test::onnx::Graph().input("input", {1, 3, -1, -1}).add("Neg", {"input"}, {"bbox_8"}).outputs({"bbox_8"}));
    const wf::Tensor<std::uint8_t> y = test::filled<std::uint8_t>({18, 32}, 235);
    const wf::Tensor<std::uint8_t> uv = test::filled<std::uint8_t>({9, 16, 2}, 128);
#include "readme/from_a_camera_frame_to_boxes.inc"
    CHECK_ELEMENTS(slice(outputs.get<float>(0), 0, 2, wf::range(11, 13), 0), test::list({-0.0L, -255}));
    CHECK(test::passes(input) == 1);
}

TEST_CASE("Models: an operator of your own") {
    namespace onnx = test::onnx;
    const test::InScratchFolder folder;
    save_model(
        "net.onnx",
        onnx::Graph().input("x", {2}).add("com.example.Shrink", {"x"}, {"y"}, {onnx::real("by", 2)}).outputs({"y"}));
#include "models/operators_of_your_own.inc"
    CHECK_ELEMENTS(model(wf::Tensor<float>{-5, 1}).get<float>(0), test::list({-3, 0}));
}

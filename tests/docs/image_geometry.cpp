#include "docs/manual.hpp"

TEST_CASE("Image geometry") {
    const wf::Tensor<std::uint8_t> photo = test::filled<std::uint8_t>({48, 64}, 100);
#include "image_geometry/intro.inc"
    CHECK(wf::eval(small)(269, 479) == 100);
    CHECK(wf::eval(turned)(410, 30) == 100);
    CHECK_ELEMENTS(sharp, test::constant({48, 64}, 100));
}

TEST_CASE("Image geometry: ACL's pyramid") {
    const wf::Tensor<std::uint8_t> x = test::filled<std::uint8_t>({48, 64}, 100);
    const int levels = 3;
#include "image_geometry/pyramids.inc"
    CHECK_ELEMENTS(pyramid[2], test::constant({12, 16}, 100));
}

TEST_CASE("Image geometry: from a frame to a network's input") {
    const wf::Tensor<std::uint8_t> y = test::filled<std::uint8_t>({48, 64}, 235);
    const wf::Tensor<std::uint8_t> uv = test::filled<std::uint8_t>({24, 32, 2}, 128);
    const wf::Tensor<double> camera = {{60, 0, 32}, {0, 60, 24}, {0, 0, 1}};
    const wf::Tensor<double> distortion = {-0.2, 0.05, 0, 0};
    const wf::Tensor<float> mean = {114, 55, 5};
    const wf::Tensor<float> deviation = {1, 2, 5};
#include "image_geometry/from_a_frame_to_a_network.inc"
    CHECK(input(0, 0, 0, 0) == 0);
    CHECK_ELEMENTS(slice(input, 0, wf::_, 320, 320), test::list({141, 100, 50}));
    CHECK(test::passes(transpose((boxed - mean) / deviation, {2, 0, 1})) == 1);
}

#include "docs/manual.hpp"

TEST_CASE("Image features: the corners of a square are tracked") {
    const wf::Tensor<std::uint8_t> gray = test::white_square({48, 48});
    const wf::Tensor<std::uint8_t> next = test::white_square({48, 48}, 17);
    std::vector<float> slants;
    const auto use = [&](float x, float y) { slants.push_back(std::round(std::abs(x - y))); };
#include "image_features/intro.inc"
    std::ranges::sort(slants);
    CHECK(slants == std::vector<float>{0, 0, 15, 15});
    CHECK(std::ranges::count(edges, 255) >= 56);

    const wf::Tensor<std::uint8_t>& previous = gray;
    const std::vector<im::Keypoint>& points = corners;
#include "image_features/track_points.inc"
    REQUIRE(fine.size() == 4);
    CHECK(fine[0].x == Approx(points[0].x + 1).margin(0.1));
}

TEST_CASE("Image features: HOG") {
    const wf::Tensor<std::uint8_t> image = test::white_square({128, 72});
    const std::vector<float> svm_weights(3780, 1);
    int detections = 0;
    const auto use = [&](auto...) { ++detections; };
#include "image_features/hog.inc"
    CHECK(detections == 1); // of two windows, 8 pixels apart
}

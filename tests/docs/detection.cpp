#include "docs/manual.hpp"

TEST_CASE("Detection") {
    const wf::Tensor<float> deltas = test::filled<float>({1, 19 * 19 * 3, 4}, 0);
    wf::Tensor<float> logits = test::filled<float>({1, 19 * 19 * 3, 3}, 0);
    logits(0, (9 * 19 + 9) * 3, 2) = 9;
#include "detection/intro.inc"
    CHECK_ELEMENTS(found.classes, test::list({2}));
    CHECK(found.boxes.at(0, 0) == Approx(0.4));
    CHECK(found.boxes.at(0, 3) == Approx(0.6));
}

TEST_CASE("Detection: proposals") {
    const wf::Tensor<float> objectness = test::filled<float>({1, 1, 2, 1}, 1);
    const wf::Tensor<float> deltas = test::filled<float>({1, 1, 2, 4}, 0);
    const wf::Tensor<float> anchors = {{0, 0, 16, 16}};
    const wf::Tensor<float> features = test::filled<float>({1, 1, 2, 1}, 3);
#include "detection/region_proposals.inc"
    CHECK_ELEMENTS(proposals.boxes, test::Array({2, 5}, {0, 0, 0, 16, 16, 0, 16, 0, 32, 16}));
    CHECK(regions.at(1, 6, 6, 0) == Approx(3));
}

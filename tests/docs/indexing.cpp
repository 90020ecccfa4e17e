#include "docs/manual.hpp"

TEST_CASE("Indexing") {
    const wf::Tensor<std::uint8_t> palette = test::filled<std::uint8_t>({256, 3}, 9);
    const wf::Tensor<std::uint8_t> labels = {{0, 1}, {1, 255}};
    const wf::Tensor<std::uint8_t>& gray = labels;
    const wf::Tensor<float> points = {{0, 2}, {3, 4}, {5, 0}};
    const wf::Tensor<float>& scores = points;
    const wf::Tensor<float>& response = points;
    const wf::Tensor<float> distance = {1, 5, 0};
    const wf::Tensor<std::int64_t> order = {{1}, {1}, {0}};
    const wf::Tensor<std::int64_t> labels_of_points = {0, 1, 0};
    wf::Tensor<float> sums = wf::zeros<float>({2, 2});
#include "indexing/intro.inc"
    CHECK_ELEMENTS(rgb, test::constant({2, 2, 3}, 9));
    CHECK_ELEMENTS(best, {{3, 1}, {2, 4, 5}});
    CHECK_ELEMENTS(near, {{2, 2}, {0, 2, 5, 0}});
    CHECK_ELEMENTS(corners, {{4, 2}, {0, 1, 1, 0, 1, 1, 2, 0}});
    CHECK_ELEMENTS(sums, {{2, 2}, {5, 2, 3, 4}});
    CHECK(histogram(1) == 2);
}

TEST_CASE("Indexing: out of range") {
    const wf::Tensor<float> a = {{1, 2}, {3, 4}};
    const wf::Tensor<std::int64_t> indices = {1, 2};
#include "indexing/indices_out_of_range.inc"
    CHECK_ELEMENTS(rows, {{2, 2}, {3, 4, -1, -1}});
}

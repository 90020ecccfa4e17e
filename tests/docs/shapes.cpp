#include "docs/manual.hpp"

TEST_CASE("Shapes: views") {
    wf::Tensor<float> a = {{1, 2}, {3, 4}};
    const wf::Tensor<float> projected = {{1, 2, 3}, {4, 5, 6}};
    const wf::Tensor<float> u = {1, 2};
    const wf::Tensor<float> v = {3, 4, 5};
    const int h = 2;
    const int w = 3;
#include "shapes/views.inc"
    CHECK_ELEMENTS(a, {{2, 2}, {2, 2, 3, 5}});
    CHECK_ELEMENTS(qkv[2], {{2, 1}, {3, 6}});
    CHECK_ELEMENTS(x, {{h, w}, {-1, 0, 1, -1, 0, 1}});
    CHECK_ELEMENTS(i, {{2, 3}, {1, 1, 1, 2, 2, 2}});
}

TEST_CASE("Shapes: joining") {
    const wf::Tensor<float> a = {{1, 2}};
    const wf::Tensor<float> b = {{7, 8}};
    const std::vector<wf::Tensor<float>> frames = {a, b};
#include "shapes/joining.inc"
    CHECK_ELEMENTS(tall, {{3, 2}, {1, 2, 7, 8, 2, 3}});
    CHECK_ELEMENTS(video, {{2, 1, 2}, {1, 2, 7, 8}});
    CHECK_ELEMENTS(wide, {{1, 4}, {1, 2, 7, 8}});
}

#include "docs/manual.hpp"

TEST_CASE("Sorting") {
    const wf::Tensor<float> x = {{{3, 1, 2}}, {{0, 9, 4}}};
    const wf::Tensor<float> scores = {4, 9, 1, 7, 3, 8};
    const wf::Tensor<float>& distances = scores;
    const wf::Tensor<float> edges = {1, 3};
#include "sorting/intro.inc"
    CHECK_ELEMENTS(ordered, {{2, 1, 3}, {1, 2, 3, 0, 4, 9}});
    CHECK_ELEMENTS(order, {{2, 1, 3}, {1, 0, 0, 0, 1, 1}});
    CHECK_ELEMENTS(values, test::list({9, 8, 7, 4, 3}));
    CHECK_ELEMENTS(nearest.indices, test::list({2, 4, 0}));
    CHECK_ELEMENTS(centred, {{2, 1, 3}, {1, -1, 0, -4, 5, 0}});
    CHECK_ELEMENTS(bins, {{2, 1, 3}, {2, 1, 1, 0, 2, 2}});
}

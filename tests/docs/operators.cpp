#include "docs/manual.hpp"

namespace operators {

#include "operators/from_other_functions.definitions.inc"

TEST_CASE("Your own operator: from other functions") {
#include "operators/from_other_functions.inc"
    CHECK_ELEMENTS(scores, {{2, 2}, {-1, 1, 1, -1}});
    CHECK(test::passes(standardize(samples)) == 1);
}

TEST_CASE("Your own operator: a map and a stencil") {
    const wf::Tensor<float> a = {{-10, 2}, {6, 2}};
#include "operators/maps.inc"
    CHECK_ELEMENTS(leaky, {{2, 2}, {-1, 2, 6, 2}});
#include "operators/stencils.inc"
    CHECK_ELEMENTS(heat, {{2, 2}, {-3, -1, 1, 3}});
}

TEST_CASE("Your own operator: pixels, positions and tables") {
    const wf::Tensor<std::uint8_t> rgb = {{{1, 2, 3}, {0, 9, 1}}};
    const wf::Tensor<std::uint8_t> tones = {50, 60};
#include "operators/pixels_positions_and_tables.inc"
    CHECK_ELEMENTS(graded, {{1, 2, 3}, {60, 2, 3, 50, 9, 1}});
}

TEST_CASE("Your own operator: a reduction and a scan") {
    const wf::Tensor<std::uint8_t> masks = {{1, 4}, {3, 6}};
    const wf::Tensor<float> series = {1, NAN, NAN, 4, NAN};
#include "operators/reductions_and_scans.inc"
    CHECK_ELEMENTS(flags, test::list({5, 7}));
    CHECK_ELEMENTS(filled, test::list({1, 1, 1, 4, 4}));
}

} // namespace operators

#include "docs/manual.hpp"

namespace readme {

#include "readme/intro.definitions.inc"

OPENCL_TEST_CASE("README: the edge chain gives the same bytes on both backends") {
    const wf::Tensor<std::uint8_t> photo = test::white_square({48, 48, 3});
#include "readme/intro.inc"
    CHECK(a(16, 24) == 255);
    CHECK(a(24, 24) == 0);
    CHECK_ELEMENTS(b, test::elements(a));
    CHECK(test::passes(edges(photo)) == 1);
}

} // namespace readme

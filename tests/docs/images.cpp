#include "docs/manual.hpp"

TEST_CASE("Images") {
    const wf::Tensor<std::uint8_t> rgb = test::white_square({48, 48, 3});
#include "images/intro.inc"
    CHECK(mask(24, 16) == 255);
    CHECK(mask(16, 24) == 0);
}

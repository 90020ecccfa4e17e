#include "docs/manual.hpp"

TEST_CASE("Regions, contours, matching and drawing") {
    const wf::Tensor<std::uint8_t> gray = test::white_square({48, 48});
    wf::Tensor<std::uint8_t> rgb = test::filled<std::uint8_t>({48, 48, 3}, 0);
#include "image_regions/intro.inc"
    CHECK(found.count == 2);
    CHECK(rgb(24, 16, 0) == 255);
    CHECK(rgb(24, 24, 0) == 0);
}

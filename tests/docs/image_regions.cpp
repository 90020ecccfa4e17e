#include "docs/manual.hpp"

TEST_CASE("Regions, contours, matching and drawing") {
    const wf::Tensor<std::uint8_t> gray = test::white_square({48, 48});
    wf::Tensor<std::uint8_t> rgb = test::filled<std::uint8_t>({48, 48, 3}, 0);
#include "image_regions/intro.inc"
    CHECK(found.count == 2);
    CHECK(rgb(24, 16, 0) == 255);
    CHECK(rgb(24, 24, 0) == 0);
}

TEST_CASE("Finding objects by colour") {
    wf::Tensor<std::uint8_t> photo = test::filled<std::uint8_t>({48, 48, 3}, 0);
    im::draw_box(photo, {10, 20}, {14, 28}, {20, 200, 30}, {.filled = true});
    im::draw_box(photo, {30, 5}, {40, 15}, {200, 20, 30}, {.filled = true});
    im::draw_box(photo, {30, 30}, {40, 40}, {150, 200, 150}, {.filled = true});
    photo(3, 3, 1) = 255;
#include "image_regions/finding_objects_by_colour.inc"
    REQUIRE(objects.count == 2);
    CHECK(objects.areas(1) == 45);
    CHECK(centres(1, 0) == 12);
    CHECK(centres(1, 1) == 24);
}

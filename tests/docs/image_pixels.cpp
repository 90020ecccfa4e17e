#include "docs/manual.hpp"

TEST_CASE("Image pixels: a grey camera frame") {
    const std::int64_t h = 4;
    const std::int64_t w = 6;
    const std::int64_t stride = 8;
    std::vector<std::uint8_t> buffer(48, 128);
    std::uint8_t* const frame = buffer.data();
    const wf::Tensor<std::uint8_t> first_frame = wf::zeros<std::uint8_t>({h, w});
#include "image_pixels/intro.inc"
    CHECK_ELEMENTS(rgb, test::constant({h, w, 3}, 130));
    CHECK_ELEMENTS(background, test::constant({h, w}, 128 * 0.05F));
    CHECK_ELEMENTS(moving, test::constant({h, w}, 255));
    CHECK(std::ranges::count(buffer, 128) == 48);
}

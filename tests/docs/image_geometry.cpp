#include "docs/manual.hpp"

TEST_CASE("Image geometry") {
    const wf::Tensor<std::uint8_t> photo = test::filled<std::uint8_t>({48, 64}, 100);
#include "image_geometry/intro.inc"
    CHECK(wf::eval(small)(269, 479) == 100);
    CHECK(wf::eval(turned)(410, 30) == 100);
    CHECK_ELEMENTS(sharp, test::constant({48, 64}, 100));
}

TEST_CASE("Image geometry: ACL's pyramid") {
    const wf::Tensor<std::uint8_t> x = test::filled<std::uint8_t>({48, 64}, 100);
    const int levels = 3;
#include "image_geometry/pyramids.inc"
    CHECK_ELEMENTS(pyramid[2], test::constant({12, 16}, 100));
}

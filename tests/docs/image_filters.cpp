#include "docs/manual.hpp"

TEST_CASE("Image filters") {
    const wf::Tensor<std::uint8_t> photo = test::white_square({48, 48, 3});
#include "image_filters/intro.inc"
    CHECK(closed(24, 24, 0) == 255);
    CHECK(closed(0, 0, 0) == 0);
    CHECK_ELEMENTS(sharp, test::elements(photo));
    CHECK(wf::eval(mean)(16, 24, 0) == 142); // five of the nine rows are white
}

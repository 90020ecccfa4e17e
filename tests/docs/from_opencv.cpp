#include "docs/manual.hpp"

TEST_CASE("From OpenCV") {
    const wf::Tensor<std::uint8_t> gray = test::white_square({48, 48});
#include "from_opencv/intro.inc"
    CHECK(mask.shape() == wf::Shape{16, 32});
    CHECK(mask(15, 16) == 255);
    CHECK(mask(0, 16) == 0);
    CHECK(test::passes(im::threshold(blurred, 100)) == 1);
}

#include "support/backends.hpp"
#include "support/images.hpp"
#include "support/numbers.hpp"

#include <cstdint>

using test::list;

BACKEND_TEST_CASE("threshold marks what exceeds the level, even a level out of range") {
    const wf::Tensor<std::uint8_t, B> image = {0, 60, 61, 255};
    CHECK_ELEMENTS(im::threshold(image, 60), list({0, 0, 255, 255}));
    CHECK_ELEMENTS(im::threshold(image, 59.5), list({0, 255, 255, 255}));
    CHECK_ELEMENTS(im::threshold(image, -1), list({255, 255, 255, 255}));
    CHECK_ELEMENTS(im::threshold(image, 300), list({0, 0, 0, 0}));
}

BACKEND_TEST_CASE("threshold takes floats, and a level for each pixel") {
    const auto image = test::tensor<float, B>(list({0.5, test::nan, test::inf, 3}));
    CHECK_ELEMENTS(im::threshold(image, wf::arange(4.0)), list({255, 0, 255, 0}));
}

#include "support/backends.hpp"
#include "support/images.hpp"

#include <cstdint>

using test::Array;
using wf::_;

BACKEND_TEST_CASE("to_gray gives OpenCV's results for RGB and RGBA") {
    const auto rgba = test::tensor<std::uint8_t, B>(test::stored("uint8_rgba"));
    CHECK_ELEMENTS(im::to_gray(rgba), test::stored("uint8_gray"));
    CHECK_ELEMENTS(im::to_gray(wf::eval(slice(rgba, _, _, wf::range(0, 3)))), test::stored("uint8_gray"));
    CHECK_ELEMENTS(im::to_gray(test::tensor<std::uint16_t, B>(test::stored("uint16_rgba"))),
                   test::stored("uint16_gray"));
}

BACKEND_TEST_CASE("to_gray has the weights of BT.709 too") {
    const Array bytes = test::noise({50, 301, 3}, 0, 255);
    const Array shorts = test::noise({5, 31, 3}, -32768, 32767);
    const im::GrayOptions bt709{.standard = im::ColorStandard::bt709};
    CHECK_ELEMENTS(im::to_gray(test::tensor<std::uint8_t, B>(bytes), bt709), test::gray(bytes, {6966, 23436, 2366}));
    CHECK_ELEMENTS(im::to_gray(test::tensor<std::int16_t, B>(shorts), bt709), test::gray(shorts, {6966, 23436, 2366}));
}

BACKEND_TEST_CASE("to_gray of floats has the standards' own weights") {
    const wf::Tensor<float, B> primaries = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    CHECK_ELEMENTS(im::to_gray(primaries), {{1, 3}, {0.299F, 0.587F, 0.114F}});
    CHECK_ELEMENTS(im::to_gray(primaries, {im::ColorStandard::bt709}), {{1, 3}, {0.2126F, 0.7152F, 0.0722F}});
}

TEST_CASE("to_gray needs three or four channels") {
    CHECK_ERROR(wf::ShapeError, "to_gray: needs an (H, W, 3) or (H, W, 4) image, but the shape is (4, 3)",
                im::to_gray(wf::empty<std::uint8_t>({4, 3})));
}

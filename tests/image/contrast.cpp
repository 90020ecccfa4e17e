#include "support/backends.hpp"
#include "support/vision.hpp"

#include <algorithm>
#include <cstdint>
#include <type_traits>

using test::Array;

BACKEND_TEST_CASE("otsu_level is OpenCV's") {
    CHECK_ELEMENTS(im::otsu_level(test::tensor<std::uint8_t, B>(test::vision_gray())),
                   test::stored_item("vision_otsu", 0));
    CHECK_ELEMENTS(im::otsu_level(test::tensor<std::uint8_t, B>(test::constant({21, 71}, 200))), {{}, {0}});
    CHECK_ELEMENTS(im::otsu_level(wf::empty<std::uint8_t, B>({0, 3})), {{}, {0}});
}

BACKEND_TEST_CASE("adaptive_threshold gives OpenCV's masks") {
    const auto gray = test::tensor<std::uint8_t, B>(test::vision_gray());
    CHECK_ELEMENTS(im::adaptive_threshold(gray), test::stored_item("vision_adaptive", 0));
    CHECK_ELEMENTS(im::adaptive_threshold(gray, {11, -2, im::LocalMean::gaussian, 0, 7}),
                   test::stored_item("vision_adaptive", 1));
    CHECK_ERROR(wf::ValueError, "adaptive_threshold: the window must be odd and from 3 to 32767, not 4",
                im::adaptive_threshold(gray, {.window = 4}));
}

BACKEND_TEST_CASE("bilateral_filter is within 1 of OpenCV's") {
    const auto rgb = test::tensor<std::uint8_t, B>(test::vision_rgb());
    CHECK(test::distance_from(im::bilateral_filter(rgb), test::stored("vision_bilateral")) <= 1);
    CHECK_ERROR(wf::ValueError, "bilateral_filter: sigma_color must be positive, not -1",
                im::bilateral_filter(rgb, {.sigma_color = -1}));
}

TEST_CASE("bilateral_filter takes floats, and windows larger than the image") {
    const auto gray = test::tensor<float>(test::vision_gray());
    CHECK(test::distance_from(im::bilateral_filter(slice(gray, wf::range(0, 4)), {0, 50, 3.2}),
                              test::stored("vision_bilateral_float")) < 1e-3);
    CHECK_ELEMENTS(im::bilateral_filter(gray, {.sigma_color = 1e-3, .border = wf::Border::valid}),
                   test::elements(wf::eval(slice(gray, wf::range(2, -2), wf::range(2, -2)))));
    CHECK_ELEMENTS(im::bilateral_filter(wf::empty<float>({3, 0})), {{3, 0}, {}});
}

BACKEND_TEST_CASE("clahe gives OpenCV's results") {
    const auto gray = test::tensor<std::uint8_t, B>(test::vision_gray());
    CHECK_ELEMENTS(im::clahe(gray), test::stored_item("vision_clahe", 0));
    CHECK_ERROR(wf::ValueError, "clahe: there must be from 1 to 1048576 tiles, not (0, 2)",
                im::clahe(gray, {.tiles = {0, 2}}));
}

TEST_CASE("clahe takes other tiles, and it and otsu_level take 16 bits") {
    CHECK_ELEMENTS(im::clahe(test::tensor<std::uint8_t>(test::vision_gray()), {9, {3, 2}}),
                   test::stored_item("vision_clahe", 1));
    const auto deep = test::tensor<std::uint16_t>(test::vision_deep());
    CHECK_ELEMENTS(im::clahe(deep, {0, {1, 2}}), test::stored("vision_clahe_deep"));
    CHECK_ELEMENTS(im::otsu_level(deep), test::stored_item("vision_otsu", 1));
    CHECK_ELEMENTS(im::clahe(wf::empty<std::uint8_t>({0, 5})), {{0, 5}, {}});
}

namespace {

template <class T, class B>
void check_matches(int first_method) {
    const auto rgb = test::tensor<T, B>(test::vision_rgb());
    const auto patch = test::tensor<T>(test::generate({17, 51, 3}, [all = test::vision_rgb()](const test::Dims& at) {
        return all.at({at[0] + 2, at[1] + 9, at[2]});
    }));
    for (int method = first_method; method < 6; ++method) {
        const Array expected = test::stored_item("vision_match", method);
        const test::Real greatest = *std::max_element(expected.values.begin(), expected.values.end());
        CHECK(test::distance_from(im::match_template(rgb, patch, {static_cast<im::Match>(method)}), expected) <
              1e-5 * greatest);
    }
}

} // namespace

BACKEND_TEST_CASE("match_template gives OpenCV's scores") {
    check_matches<std::uint8_t, B>(std::is_same_v<B, wf::Cpu> ? 0 : 5);
}

TEST_CASE("match_template takes floats, flat windows, and patches of any size") {
    check_matches<float, wf::Cpu>(0);
    const wf::Tensor<std::uint8_t> row = {{7, 7, 9, 1}};
    CHECK_ELEMENTS(im::match_template(row, wf::Tensor<std::uint8_t>{{0, 2}}), {{1, 3}, {0, 1, -1}});
    CHECK_ELEMENTS(im::match_template(row, wf::Tensor<std::uint8_t>{{5, 5}}), {{1, 3}, {1, 1, 1}});
    CHECK_ELEMENTS(im::match_template(row, wf::Tensor<std::uint8_t>{{5}, {6}}), {{0, 4}, {}});
    // These sums exceed 32 bits.
    const auto white = test::tensor<std::uint8_t>(test::constant({130, 512}, 255));
    CHECK_ELEMENTS(im::match_template(white, white, {im::Match::correlation}), {{1, 1}, {130.0L * 512 * 255 * 255}});
    CHECK_ERROR(
        wf::ShapeError,
        "match_template: the patch must have a pixel and the channels of the image (1, 4), but its shape is (0, 2)",
        im::match_template(row, wf::empty<std::uint8_t>({0, 2})));
}

#include "support/backends.hpp"
#include "support/vision.hpp"

#include <cstdint>
#include <limits>
#include <vector>

using test::Array;

BACKEND_TEST_CASE("HSV of bytes is OpenCV's") {
    const auto rgb = test::tensor<std::uint8_t, B>(test::vision_rgb());
    CHECK_ELEMENTS(im::rgb_to_hsv(rgb), test::stored("vision_hsv"));
    CHECK(test::distance_from(im::hsv_to_rgb(rgb), test::stored("vision_from_hsv")) <= 1);
}

TEST_CASE("HSV of floats has the hue in degrees, which wraps") {
    const wf::Tensor<float> rgb = {{{1, 0, 0.5}, {0.25, 0.5, 0.25}, {0, 1, 2}, {0.5, 0.5, 0.5}}};
    CHECK(test::distance_from(im::rgb_to_hsv(rgb), {{1, 4, 3}, {330, 1, 1, 120, 0.5, 0.5, 210, 1, 2, 0, 0, 0.5}}) <
          1e-4);
    const wf::Tensor<float> hsv = {{{-30, 1, 1}, {480, 0.5, 0.5}, {210, 1, 2}, {77, 0, 0.5}}};
    CHECK(test::distance_from(im::hsv_to_rgb(hsv), test::elements(rgb)) < 1e-5);
}

BACKEND_TEST_CASE("demosaic gives OpenCV's results for each pattern") {
    const auto raw = test::tensor<std::uint8_t, B>(test::vision_gray());
    for (int pattern = 0; pattern < 4; ++pattern)
        CHECK_ELEMENTS(im::demosaic(slice(raw, wf::range(0, 6)), static_cast<im::Bayer>(pattern)),
                       test::stored_item("vision_demosaic", pattern));
}

TEST_CASE("demosaic takes 16 bits, and mirrors a mosaic that has no whole window") {
    const auto deep = test::tensor<std::uint16_t>(test::vision_deep());
    CHECK_ELEMENTS(im::demosaic(slice(deep, wf::range(0, 5)), im::Bayer::grbg), test::stored("vision_demosaic_deep"));
    const wf::Tensor<std::uint8_t> cell = {{10, 20}, {30, 40}};
    CHECK_ELEMENTS(im::demosaic(cell, im::Bayer::bggr), {{2, 2, 3}, {40, 25, 10, 40, 20, 10, 40, 30, 10, 40, 25, 10}});
    CHECK_ELEMENTS(im::demosaic(wf::empty<std::uint8_t>({0, 4}), im::Bayer::rggb), {{0, 4, 3}, {}});
}

BACKEND_TEST_CASE("letterbox resizes and pads, and its inverse brings boxes back") {
    const auto gray = test::tensor<std::uint8_t, B>(test::vision_gray());
    CHECK_ELEMENTS(im::letterbox(gray, {16, 24}), test::stored("vision_letterbox"));
    const wf::Tensor<float, B> boxes = {{8, 145, 100, 200}, {-5, 100, 700, 600}};
    CHECK_ELEMENTS(im::unletterbox_boxes(boxes, {1080, 1920, 3}, {640, 640}),
                   {{2, 4}, {24, 15, 300, 180, 0, 0, 1920, 1080}});
    CHECK_ELEMENTS(im::unletterbox_boxes(boxes, {2, 3, 1080, 1920}, {640, 640}, {.layout = im::ResizeLayout::nchw}),
                   {{2, 4}, {24, 15, 300, 180, 0, 0, 1920, 1080}});
}

TEST_CASE("letterbox can keep to the corner, and fills in for an empty image") {
    const wf::Tensor<std::uint8_t> pixel = {{{1, 2}}};
    CHECK_ELEMENTS(im::letterbox(pixel, {1, 3}, {.fill = 9, .centered = false}), {{1, 3, 2}, {1, 2, 9, 9, 9, 9}});
    CHECK_ELEMENTS(im::letterbox(wf::empty<std::uint8_t>({0, 4}), {2, 3}), test::constant({2, 3}, 114));
    CHECK_ERROR(wf::ShapeError, "letterbox: the size must be {height, width}, at least 1 x 1, not (0, 3)",
                im::letterbox(pixel, {0, 3}));
    CHECK_ERROR(wf::ShapeError, "unletterbox_boxes: the last axis must hold pairs (x, y), but the shape is (2, 5)",
                im::unletterbox_boxes(wf::empty<float>({2, 5}), {4, 4}, {8, 8}));
}

BACKEND_TEST_CASE("undistort follows OpenCV's lens models") {
    const auto gray = test::tensor<std::uint8_t, B>(test::vision_gray());
    const wf::Tensor<double> camera = {{60, 0, 34.5}, {0, 62, 9.25}, {0, 0, 1}};
    const std::vector<double> all{-0.28, 0.09,  0.002,  -0.001, -0.01, 0.02, 0.01,
                                  0.003, 0.002, -0.001, 0.001,  0.003, 0.02, -0.03};
    const auto expected = [](int item) { return test::stored_item("vision_undistort", item); };
    CHECK(test::distance_from(im::undistort(gray, camera, {-0.28, 0.09, 0.002, -0.001, -0.01}), expected(0)) <= 1);
    CHECK(test::distance_from(im::undistort(gray, camera, all, {.new_camera = {{50, 0.5, 30}, {0, 51, 8}, {0, 0, 1}}}),
                              expected(1)) <= 1);
    CHECK(test::distance_from(im::undistort(gray, camera, {-0.28, 0.09, 0.002, -0.001}, {.lens = im::Lens::fisheye}),
                              expected(2)) <= 1);
    CHECK_ELEMENTS(im::undistort(gray, camera, {0, 0, 0, 0}), test::vision_gray());
}

TEST_CASE("undistort refuses a bad calibration") {
    const wf::Tensor<std::uint8_t> image = {{1}};
    const im::CameraMatrix camera = {{60, 0, 30}, {0, 62, 9}, {0, 0, 1}};
    CHECK_ERROR(wf::ValueError, "undistort: the focal lengths of the camera must be positive, but they are 0 and 62",
                im::undistort(image, {{0, 0, 30}, {0, 62, 9}, {0, 0, 1}}, {0, 0, 0, 0}));
    CHECK_ERROR(
        wf::ValueError,
        "undistort: the camera matrix must end in the rows (0, fy, cy) and (0, 0, 1), not (0, 62, 0) and (30, 9, 1)",
        im::undistort(image, {{60, 0, 0}, {0, 62, 0}, {30, 9, 1}}, {0, 0, 0, 0}));
    CHECK_ERROR(wf::ShapeError, "undistort: the distortion must be a list of 4 coefficients, but its shape is (5,)",
                im::undistort(image, camera, {0, 0, 0, 0, 0}, {.lens = im::Lens::fisheye}));
    CHECK_ERROR(wf::ValueError, "undistort: distortion coefficient 1 must be finite, but it is inf",
                im::undistort(image, camera, {0, std::numeric_limits<double>::infinity(), 0, 0}));
}

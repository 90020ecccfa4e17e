#include "support/backends.hpp"
#include "support/numbers.hpp"
#include "support/vision.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

using test::Array;
using test::Dims;

BACKEND_TEST_CASE("connected_components gives OpenCV's regions, in raster order") {
    const auto mask = test::tensor<std::uint8_t, B>(test::stored("vision_mask"));
    for (const int connectivity : {4, 8}) {
        const im::Components<B> found = im::connected_components(mask, {connectivity});
        const Array table = test::stored("vision_regions_" + std::to_string(connectivity));
        const auto columns = [&](std::int64_t first, std::int64_t count) {
            return test::generate({table.shape[0], count},
                                  [&](const Dims& at) { return table.at({at[0], first + at[1]}); });
        };
        CHECK_ELEMENTS(found.labels, test::stored("vision_labels_" + std::to_string(connectivity)));
        CHECK(found.count == table.shape[0]);
        CHECK_ELEMENTS(found.boxes, columns(0, 4));
        CHECK_ELEMENTS(found.areas, test::channel(table, 4));
        CHECK(test::distance_from(found.centroids, columns(5, 2)) < 1e-5);
    }
    CHECK_ERROR(wf::ValueError, "connected_components: the connectivity must be 4 or 8, not 6",
                im::connected_components(mask, {6}));
}

BACKEND_TEST_CASE("a mask that is all set or empty has a background without pixels") {
    const auto full = test::tensor<bool, B>(test::constant({3, 64}, 1));
    const im::Components<B> found = im::connected_components(full);
    CHECK_ELEMENTS(found.labels, test::constant({3, 64}, 1));
    CHECK_ELEMENTS(found.boxes, {{2, 4}, {0, 0, 0, 0, 0, 0, 64, 3}});
    CHECK_ELEMENTS(im::distance_transform(full), test::constant({3, 64}, test::inf));
    CHECK_ELEMENTS(im::connected_components(wf::empty<bool, B>({5, 0})).areas, test::list({0}));
}

BACKEND_TEST_CASE("distance_transform is exact for near and far zeros") {
    const test::Threads threads(3);
    for (const Array& mask : {test::stored("vision_mask"),
                              test::generate({5, 1300}, [](const Dims& at) { return at[1] != 70 * at[0] ? 1 : 0; })}) {
        std::vector<Dims> zeros;
        for (std::int64_t i = 0; i < mask.shape[0] * mask.shape[1]; ++i) {
            if (mask.values[static_cast<std::size_t>(i)] == 0)
                zeros.push_back({i / mask.shape[1], i % mask.shape[1]});
        }
        const Array expected = test::generate(mask.shape, [&](const Dims& at) {
            std::int64_t least = 1 << 30;
            for (const Dims& zero : zeros)
                least = std::min(least, (at[0] - zero[0]) * (at[0] - zero[0]) + (at[1] - zero[1]) * (at[1] - zero[1]));
            return std::sqrt(static_cast<float>(least));
        });
        // A device's square root may be 3 units in the last place off.
        CHECK(test::distance_from(im::distance_transform(test::tensor<std::uint8_t, B>(mask)), expected) <=
              (std::is_same_v<B, wf::Cpu> ? 0 : 4e-4));
    }
}

TEST_CASE("find_contours gives OpenCV's points, order and parents") {
    const auto mask = test::tensor<std::uint8_t>(test::stored("vision_mask"));
    const auto table = [](const std::vector<im::Contour>& contours) {
        std::vector<test::Real> values;
        for (std::size_t i = 0; i < contours.size(); ++i) {
            const im::Contour& contour = contours[i];
            CHECK(contour.is_hole ==
                  (contour.parent >= 0 && !contours[static_cast<std::size_t>(contour.parent)].is_hole));
            for (const im::Point point : contour.points) {
                for (const int value : {static_cast<int>(i), contour.parent, point.x, point.y})
                    values.push_back(value);
            }
        }
        return Array({static_cast<std::int64_t>(values.size() / 4), 4}, values);
    };
    CHECK_ELEMENTS(table(im::find_contours(mask)), test::stored("vision_contours_outer"));
    CHECK_ELEMENTS(table(im::find_contours(mask, {.nested = true, .simplify = false})),
                   test::stored("vision_contours_nested"));
    CHECK(im::find_contours(wf::empty<std::uint8_t>({0, 3})).empty());
}

TEST_CASE("lines, boxes and circles have OpenCV's pixels") {
    wf::Tensor<std::uint8_t> canvas = test::tensor<std::uint8_t>(test::constant({21, 40, 3}, 0));
    im::draw_circle(canvas, {33, 4}, 7, 9, {.filled = true});
    im::draw_box(canvas, {20, 9}, {17, 30}, {4, 5, 6}, {.filled = true});
    im::draw_box(canvas, {5, 4}, {26, 16}, {0, 200, 0}, {.thickness = 3});
    im::draw_box(canvas, {-2.2, 0.6F}, {12, 12}, {1, 2, 3});
    im::draw_circle(canvas, {10, 13}, 9, {0, 0, 70});
    im::draw_line(canvas, {45, -3}, {-6, 19}, {255, 0, 0});
    im::draw_line(canvas, {30, 20}, {36, 2}, {255, 0, 0});
    CHECK_ELEMENTS(canvas, test::stored("vision_drawing"));
    CHECK_ERROR(wf::ValueError, "draw_line: the colour 256 does not fit uint8",
                im::draw_line(canvas, {0, 0}, {1, 1}, 256));
    CHECK_ERROR(wf::ShapeError, "draw_box: the colour has 2 channels, but the image's shape is (21, 40, 3)",
                im::draw_box(canvas, {0, 0}, {1, 1}, {1, 2}));
    CHECK_ERROR(wf::ValueError, "draw_circle: the radius must be from 0 to 16777216, not -1",
                im::draw_circle(canvas, {0, 0}, -1, 0));
}

TEST_CASE("thick lines and text are clipped to a view of any strides") {
    wf::Tensor<float> canvas = test::tensor<float>(test::constant({6, 5}, 0));
    im::draw_line(transpose(canvas), {4, -1e30}, {4, 1e30}, 0.5, {.thickness = 2});
    CHECK_ELEMENTS(canvas, test::generate({6, 5}, [](const Dims& at) { return at[0] >= 3 ? 0.5 : 0; }));
    canvas = test::tensor<float>(test::constant({13, 11}, 0));
    im::draw_text(canvas, "x\nxT", {-12, -20}, 1, {.scale = 2});
    CHECK_ELEMENTS(canvas, test::generate({13, 11}, [](const Dims& at) {
                       return (at[0] < 2 && at[1] < 10) || at[1] / 2 == 2 ? 1 : 0;
                   }));
    CHECK(im::text_size("x\n\xc3\xa9T", {.scale = 2}) == wf::WindowSize(36, 22));
}

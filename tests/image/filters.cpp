#include "support/backends.hpp"
#include "support/images.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

namespace {

using test::Array;
using test::Dims;
using test::divided_windows;
using test::Edge;
using test::over_windows;
using test::ranked_windows;
using test::Real;
using test::WindowValues;

template <class T, class B>
void check_filters_against_opencv(const char* name, Real float_tolerance) {
    const Array all = test::stored(name);
    const auto layer = [&](std::int64_t number) {
        return test::generate({all.shape.begin() + 1, all.shape.end()}, [&](Dims at) {
            at.insert(at.begin(), number);
            return all.at(at);
        });
    };
    const auto check = [&](std::int64_t number, const Array& actual, Real tolerance) {
        INFO(name << ", result " << number);
        const Array expected = layer(number);
        CHECK_ELEMENTS(
            test::transform(actual, expected, [&](Real a, Real b) { return std::abs(a - b) <= tolerance ? b : a; }),
            expected);
    };
    const Real rounding = std::is_integral_v<T> ? 0 : float_tolerance;
    const wf::Tensor<T, B> x = test::tensor<T, B>(layer(0));
    check(1, test::elements(im::gaussian_blur(x, 0.8)), float_tolerance);
    check(2, test::elements(im::gaussian_blur(x, 2)), float_tolerance);
    if constexpr (sizeof(T) == 1) {
        check(3, test::elements(im::box_blur<3>(x)), 0);
        check(7, test::elements(im::dilate<3>(x)), 0);
        check(8, test::elements(im::erode(x, {{1, 0, 0, 1}, {0, 0, 1, 0}, {1, 1, 0, 0}})), 0);
        check(9, test::elements(im::median_blur<3>(x)), 0);
    }
    if constexpr (sizeof(T) != 2) {
        check(4, test::elements(im::box_blur(x, {9, 15})), rounding);
        check(10, test::elements(im::rank_filter(x, 5, 12)), 0);
        check(5, test::elements(im::correlate(x, {{1, -2, 3, 0}, {4, 5, -6, 7}, {0, 8, 9, -1}}, {.divisor = 32})),
              rounding);
        check(6, test::elements(im::correlate_separable(x, {0.25, 0.75}, std::vector{0.5, 0.125, 0.375})), rounding);
    }
}

} // namespace

BACKEND_TEST_CASE("filters give OpenCV's results") {
    check_filters_against_opencv<std::uint8_t, B>("filters_uint8", 0);
    check_filters_against_opencv<float, B>("filters_float32", 1e-6L);
    check_filters_against_opencv<std::uint16_t, B>("filters_uint16", 0);
}

BACKEND_TEST_CASE("small filters follow the Arm Compute Library's formulas") {
    const Edge edge{Edge::replicate};
    const wf::Border border = wf::Border::replicate;
    const wf::Rounding truncate = wf::Rounding::toward_zero;
    const Array box = test::constant({3, 3}, 1);
    const Array slope = test::list({-1, 0, 1});
    const Array scharr = test::list({3, 10, 3});
    const Array centre = test::list({0, 1, 0});
    for (const Dims& shape : {Dims{1, 1}, Dims{7, 67}}) {
        // Few levels make ties.
        const Array pixels = test::transform(test::noise(shape, 0, 5), [](Real level) { return 51 * level; });
        const wf::Tensor<std::uint8_t, B> x = test::tensor<std::uint8_t, B>(pixels);
        const std::vector<Array> results =
            test::elements_of_each(im::scharr_x(x, {border}), im::scharr_y(x, {border}), im::derivative_x(x, {border}),
                                   im::derivative_y(x, {border}), im::box_blur<3>(x, {border, truncate}),
                                   im::non_maxima_suppression(x), im::erode<5>(x), im::median_blur<5>(x));
        CHECK_ELEMENTS(results[0], test::correlate(pixels, test::outer(scharr, slope), edge));
        CHECK_ELEMENTS(results[1], test::correlate(pixels, test::outer(slope, scharr), edge));
        CHECK_ELEMENTS(results[2], test::correlate(pixels, test::outer(centre, slope), edge));
        CHECK_ELEMENTS(results[3], test::correlate(pixels, test::outer(slope, centre), edge));
        CHECK_ELEMENTS(results[4], divided_windows<std::uint8_t>(pixels, box, edge, 9, truncate));
        CHECK_ELEMENTS(results[5], over_windows(pixels, box, {Edge::constant}, [](const WindowValues& w) {
                           const bool kept =
                               w[4] >= std::max({w[0], w[1], w[2], w[3]}) && w[4] > std::max({w[5], w[6], w[7], w[8]});
                           return kept ? w[4] : 0;
                       }));
        CHECK_ELEMENTS(results[6], ranked_windows(pixels, test::constant({5, 5}, 1), edge, 0));
        CHECK_ELEMENTS(results[7], ranked_windows(pixels, test::constant({5, 5}, 1), edge, 12));

        Array disk = test::constant({5, 5}, 1);
        disk.values[0] = disk.values[4] = disk.values[20] = disk.values[24] = 0;
        CHECK_ELEMENTS(im::median_blur(x, im::Mask::disk(5)), ranked_windows(pixels, disk, edge, 10));
        CHECK_ELEMENTS(im::median_blur(x, {2, 3}), ranked_windows(pixels, test::constant({2, 3}, 1), edge, 3));
        CHECK_ELEMENTS(im::dilate(x, im::Mask::cross(3)),
                       ranked_windows(pixels, {{3, 3}, {0, 1, 0, 1, 1, 1, 0, 1, 0}}, edge, -1));
        CHECK_ELEMENTS(im::correlate(x, {{1, -5, 1}}, {0, border, truncate}),
                       divided_windows<std::uint8_t>(pixels, {{1, 3}, {1, -5, 1}}, edge, 3, truncate));
    }
}

BACKEND_TEST_CASE("ranks put NaN last, and extremes keep it") {
    const Real nan = std::numeric_limits<Real>::quiet_NaN();
    const Real infinity = std::numeric_limits<Real>::infinity();
    const wf::Tensor<wf::half, B> x = test::tensor<wf::half, B>({{1, 6}, {-2, -nan, -infinity, 0, -0.0L, -1}});
    CHECK_ELEMENTS(im::rank_filter(x, {1, 3}, 1), {{1, 6}, {-2, -2, 0, -0.0L, -0.0L, -1}});
    CHECK_ELEMENTS(im::erode(x, {1, 3}), {{1, 6}, {nan, nan, nan, -infinity, -1, -1}});
}

BACKEND_TEST_CASE("a box's sum does not overflow") {
    const Array white = test::constant({2, 3}, 65535);
    CHECK_ELEMENTS(im::box_blur(test::tensor<std::uint16_t, B>(white), 301, {.rounding = wf::Rounding::toward_zero}),
                   white);
}

BACKEND_TEST_CASE("new sizes and weights build no kernel and allocate nothing") {
    const wf::Tensor<std::uint8_t, B> x = test::tensor<std::uint8_t, B>(test::noise({20, 30}, 0, 255));
    wf::Tensor<std::uint8_t, B> result = im::gaussian_blur(x, 1.0);
    CHECK(test::cost_of([&] { result = im::gaussian_blur(x, 3.3, {wf::Border::wrap}); }).programs_built == 0);
    CHECK(test::cost_of([&] { result = im::gaussian_blur(x, 3.3, {wf::Border::wrap}); }).allocations == 0);
}

TEST_CASE("windows of run-time size fuse, across tiles and threads") {
    const test::Threads threads(3);
    const wf::Tensor<std::uint8_t> x = test::tensor<std::uint8_t>(test::noise({90, 9000}, 0, 255));
    const auto chain = im::dilate(im::box_blur(im::gaussian_blur(x, 2.0), {4, 7}), im::Mask::disk(5));
    CHECK(wf::explain(chain).starts_with("1 pass"));
    const wf::Tensor<std::uint8_t> blurred = im::gaussian_blur(x, 2.0);
    const wf::Tensor<std::uint8_t> boxed = im::box_blur(blurred, {4, 7});
    CHECK_ELEMENTS(chain, test::elements(im::dilate(boxed, im::Mask::disk(5))));
}

TEST_CASE("large boxes, medians and extremes agree with plain loops") {
    CHECK(test::contains(wf::explain(im::box_blur(wf::empty<std::uint8_t>({9, 9}), 31)), "running sums"));
    for (const Dims& shape : {Dims{14, 150}, Dims{15, 22, 3}}) {
        const Array pixels = test::noise(shape, 0, 255);
        const wf::Tensor<std::uint8_t> x = test::tensor<std::uint8_t>(pixels);
        const Array box = test::constant({13, 20}, 1);
        for (const Edge& edge : test::all_edges) {
            INFO(test::to_text(shape) << ", " << edge.name());
            const wf::Border border = edge.as<wf::Border>();
            CHECK_ELEMENTS(im::box_blur(x, {13, 20}, {border, wf::Rounding::half_even}),
                           divided_windows<std::uint8_t>(pixels, box, edge, 260, wf::Rounding::half_even));
            CHECK_ELEMENTS(im::median_blur(x, {13, 20}, {border}), ranked_windows(pixels, box, edge, 130));
        }
        CHECK_ELEMENTS(im::erode(x, {9, 21}), ranked_windows(pixels, test::constant({9, 21}, 1), {Edge::replicate}, 0));
    }
}

TEST_CASE("a lone 3 x 3 filter, which runs in blocks of rows, agrees with plain loops") {
    const test::Threads threads(3);
    const Array box = test::constant({3, 3}, 1);
    for (const Dims& shape : {Dims{4, 66}, Dims{67, 24, 3}, Dims{131, 129}, Dims{9, 20000}}) {
        const Array pixels = test::noise(shape, 0, 255);
        const wf::Tensor<std::uint8_t> x = test::tensor<std::uint8_t>(pixels);
        for (const Edge& edge : test::all_edges) {
            if (shape[1] > 1000 && edge.mode != Edge::wrap)
                continue;
            INFO(test::to_text(shape) << ", " << edge.name());
            const auto median = im::median_blur<3>(x, {edge.as<wf::Border>()});
            CHECK(test::contains(wf::explain(median), "blocks") == (edge.mode < Edge::constant));
            CHECK_ELEMENTS(median, ranked_windows(pixels, box, edge, 4));
        }
    }
}

TEST_CASE("filters refuse what they cannot compute") {
    const wf::Tensor<std::uint8_t> x = wf::zeros<std::uint8_t>({4, 5});
    const wf::Tensor<std::uint8_t> line = wf::zeros<std::uint8_t>({4});
    CHECK_ERROR(wf::ShapeError, "box_blur: needs an (H, W) or (H, W, C) image, but the shape is (4,)",
                im::box_blur(line, 3));
    CHECK_ERROR(wf::ValueError, "box_blur: each side of a window must be from 1 to 32767, but its size is (0, 3)",
                im::box_blur(x, {0, 3}));
    CHECK_ERROR(wf::ShapeError, "erode: with Border::valid, a window of 6 does not fit axis 0 of shape (4, 5)",
                im::erode(x, 6, {wf::Border::valid}));
    CHECK_ERROR(wf::ValueError, "gaussian_blur: sigma must be above 0 and at most 5461, but it is -1",
                im::gaussian_blur(x, -1));
    CHECK_ERROR(wf::ShapeError, "correlate: a window has 2 axes, but its shape is (4,)", im::correlate(x, line));
    CHECK_ERROR(wf::ShapeError, "FilterKernel: one row has 2 elements, and another 3",
                im::correlate(x, {{1, 2}, {1, 2, 3}}));
    CHECK_ERROR(wf::ShapeError, "correlate_separable: each kernel must be one line of weights, but a shape is (4, 5)",
                im::correlate_separable(x, x, line));
    CHECK_ERROR(wf::ValueError, "dilate: the mask selects no pixel", im::dilate(x, x));
    CHECK_ERROR(wf::ValueError, "dilate: the border value 256 does not fit uint8",
                im::dilate(x, 2, {wf::Border::constant(256)}));
    CHECK_ERROR(wf::ValueError, "rank_filter: rank 5 is out of range for a mask of 5 pixels",
                im::rank_filter(x, im::Mask::cross(3), 5));
}

TEST_CASE("a divisor of 0 stands for 1 where fractional weights cancel") {
    const wf::Tensor<float> x = {{10, 20, 40}};
    CHECK(wf::item(im::correlate(x, {{0.1, 0.2, -0.3}}, {.divisor = 0, .border = wf::Border::valid})) == Approx(-7));
}

BACKEND_TEST_CASE("toward_zero leaves a flat image as it is") {
    constexpr wf::Rounding truncate = wf::Rounding::toward_zero;
    // Each channel is flat.
    const auto flat = [](std::int64_t height, std::int64_t width) {
        return test::generate({height, width, 256}, [](const test::Dims& at) { return at[2] * 257 - 32768; });
    };
    const auto x = test::tensor<std::int16_t, B>(flat(2, 37));
    for (const double sigma : {0.7, 1.5, 4.0})
        CHECK_ELEMENTS(im::gaussian_blur(x, sigma, {.rounding = truncate}), flat(2, 37));
    for (const im::FilterKernel& kernel : {im::FilterKernel{{0.1, 0.7, 0.2}}, im::FilterKernel{{-3.3, 7.6, -3.3}}}) {
        CHECK_ELEMENTS(im::correlate(x, kernel, {.rounding = truncate}), flat(2, 37));
        CHECK_ELEMENTS(im::correlate_separable(x, kernel, {0.3, 0.3, 0.3}, {.divisor = 0, .rounding = truncate}),
                       flat(2, 37));
    }
    for (const im::Interpolation how :
         {im::Interpolation::bilinear, im::Interpolation::bicubic, im::Interpolation::area}) {
        CHECK_ELEMENTS(im::resize(x, {7, 11}, {.interpolation = how, .rounding = truncate}), flat(7, 11));
        CHECK_ELEMENTS(im::resize(x, {1, 1}, {.interpolation = how, .rounding = truncate}), flat(1, 1));
    }
    // An exact sum just below a whole number is still truncated.
    const wf::Tensor<std::int16_t, B> step = {{29999, 30000}};
    CHECK_ELEMENTS(im::correlate(step, {{1.0 / 256, 255.0 / 256}}, {.rounding = truncate}), {{1, 2}, {29999, 29999}});
}

BACKEND_TEST_CASE("the borders 0 and -0 of two stencils stay apart") {
    const wf::Tensor<float, B> x = {{1, 2}, {4, 8}};
    const auto inverse_beside = [&](float border) {
        return wf::stencil<1, 1>([](auto w) { return 1 / w(0, -1); }, {wf::Border::constant(border)}, x);
    };
    constexpr test::Real infinity = std::numeric_limits<test::Real>::infinity();
    CHECK_ELEMENTS(inverse_beside(0.F) - inverse_beside(-0.F), {{2, 2}, {infinity, 0, infinity, 0}});
}

#include "support/backends.hpp"
#include "support/images.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

using im::Interpolation;
using im::Sampling;
using test::Array;
using test::Dims;
using test::Edge;
using test::every_second_pixel;
using test::Real;
using wf::Border;
using wf::Rounding;

namespace {

/// The results that make_geometry.py has joined, one after another.
class GeometryResults {
public:
    explicit GeometryResults(const std::string& family) : values_(test::stored("geometry_" + family).values) {}

    /// The greatest difference from the next one.
    Real distance(const Array& actual) {
        Real most = 0;
        for (const Real value : actual.values)
            most = std::max(most, std::abs(value - values_.at(next_++)));
        return most;
    }

private:
    std::vector<Real> values_;
    std::size_t next_ = 0;
};

} // namespace

BACKEND_TEST_CASE("resize, pyr_down and pyr_up give OpenCV's results") {
    const auto image = test::tensor<std::uint8_t, B>(test::stored("geometry_input"));
    GeometryResults resized("resize");
    for (const wf::Shape& size : {wf::Shape{15, 34}, {7, 9}}) {
        CHECK(resized.distance(test::elements(im::resize(image, size, {Interpolation::nearest, Sampling::top_left}))) ==
              0);
        CHECK(resized.distance(test::elements(im::resize(image, size))) == 0);
        CHECK(resized.distance(test::elements(im::resize(image, size, {Interpolation::bicubic}))) <= 1);
        CHECK(resized.distance(test::elements(im::resize(image, size, {Interpolation::area}))) <= 1);
    }
    GeometryResults steps("pyramid");
    CHECK(steps.distance(test::elements(im::pyr_down(image))) == 0);
    for (const int d : {-1, 0, 1})
        CHECK(steps.distance(
                  test::elements(im::pyr_up(slice(image, wf::range(0, 4), wf::range(0, 5)), {8 + d, 10 + d}))) == 0);
}

BACKEND_TEST_CASE("warps give OpenCV's results, and the same bytes on every backend") {
    const auto host = test::tensor<std::uint8_t>(test::stored("geometry_input"));
    const auto image = wf::to<B>(host);
    const wf::Tensor<double> matrix = {{1.13, 0.31, -2.7}, {-0.29, 0.87, 4.1}, {0.004, -0.007, 1}};
    GeometryResults warped("warp");
    for (std::size_t edge = 0; edge < 5; ++edge) {
        const im::WarpOptions options{.border = test::all_edges.at(edge).as<Border>()};
        const Array result = test::elements(im::warp_affine(image, slice(matrix, wf::range(0, 2)), {12, 27}, options));
        CHECK(warped.distance(result) <= 1);
        CHECK_ELEMENTS(im::warp_affine(host, {{1.13, 0.31, -2.7}, {-0.29, 0.87, 4.1}}, {12, 27}, options), result);
    }
    CHECK(warped.distance(test::elements(im::warp_perspective(image, matrix, {12, 27}, {Interpolation::nearest}))) ==
          0);
    CHECK(warped.distance(test::elements(im::warp_perspective(image, matrix, {12, 27}))) <= 1);
}

BACKEND_TEST_CASE("resize places its pixels as asked") {
    const wf::Tensor<std::uint8_t, B> row = {{0, 100}};
    CHECK_ELEMENTS(im::resize(row, {1, 4}), Array({1, 4}, {0, 25, 75, 100}));
    CHECK_ELEMENTS(im::resize(row, {1, 4}, {.sampling = Sampling::top_left}), Array({1, 4}, {0, 50, 100, 100}));
    CHECK_ELEMENTS(im::resize(row, {1, 4}, {.sampling = Sampling::align_corners}), Array({1, 4}, {0, 33, 67, 100}));
    CHECK_ELEMENTS(im::resize(row, {1, 3}, {Interpolation::nearest, Sampling::align_corners}),
                   Array({1, 3}, {0, 100, 100}));
}

TEST_CASE("geometry options give the Arm Compute Library's results") {
    const wf::Tensor<std::uint8_t> row = {{0, 100}};
    CHECK_ELEMENTS(im::resize(row, {1, 4}, {.sampling = Sampling::align_corners, .rounding = Rounding::toward_zero}),
                   Array({1, 4}, {0, 33, 66, 100}));
    CHECK_ELEMENTS(im::resize(wf::full<std::uint8_t>({7, 9}, 201), {31, 47}, {.rounding = Rounding::toward_zero}),
                   test::constant({31, 47}, 201));
    CHECK_ELEMENTS(im::warp_affine(row, {{0.75, 0, 0}, {0, 1, 0}}, {1, 4},
                                   {.interpolation = Interpolation::nearest, .inverse = true, .floor = true}),
                   Array({1, 4}, {0, 0, 100, 0}));

    const Array values = test::noise({11, 20, 1}, 0, 255);
    const auto image = test::tensor<std::uint8_t>(values);
    const Array blurred = test::rounded(test::gaussian(values, 5, {Edge::replicate}), Rounding::toward_zero);
    CHECK_ELEMENTS(im::pyr_down(image, {Border::replicate, Rounding::toward_zero, im::PyramidPhase::last}),
                   every_second_pixel(blurred, 0, 1));
    const im::Pyramid<std::uint8_t> orb =
        im::gaussian_pyramid(image, 6, {im::PyramidScale::orb, Border::replicate, Rounding::toward_zero});
    CHECK_ELEMENTS(orb[1],
                   test::elements(im::resize(test::tensor<std::uint8_t>(blurred), {10, 17}, {Interpolation::nearest})));
    CHECK(orb[4].shape() == wf::Shape{6, 10, 1});
    CHECK(orb[5].shape() == wf::Shape{6, 9, 1});
    CHECK_ELEMENTS(im::pyr_down(image, {Border::valid}),
                   every_second_pixel(test::rounded(test::gaussian(values, 5, {Edge::valid}), Rounding::half_up)));
}

BACKEND_TEST_CASE("a Laplacian pyramid gives its image back") {
    const Array values = test::noise({13, 70}, 0, 255);
    const auto image = test::tensor<std::uint8_t, B>(values);
    const im::Pyramid<std::uint8_t, B> gaussian = im::gaussian_pyramid(image, 9);
    const im::LaplacianPyramid<std::uint8_t, B> laplacian = im::laplacian_pyramid(image, 9);
    CHECK_ELEMENTS(gaussian[0], values);
    CHECK_ELEMENTS(laplacian[8], test::elements(gaussian[8]));
    CHECK(laplacian[8].shape() == wf::Shape{1, 1});
    CHECK_ELEMENTS(laplacian[0], test::transform(values, test::elements(im::pyr_up(gaussian[1], {13, 70})),
                                                 [](Real a, Real b) { return a - b; }));
    CHECK_ELEMENTS(im::reconstruct(laplacian), values);
}

TEST_CASE("shifts and warps that are mostly border give what their coordinates give") {
    const wf::Tensor<std::uint8_t> image = test::tensor<std::uint8_t>(test::noise({30, 41, 3}, 0, 255));
    const Dims size{110, 300};
    for (const std::vector<float>& m :
         {std::vector<float>{1, 0, -7, 0, 1, 3}, {1, 0, 50, 0, 1, -40}, {0.5F, 0.25F, -70, -0.25F, 0.5F, 20}}) {
        const auto map = [&](std::size_t row) {
            return test::tensor<float>(test::generate(size, [&](const Dims& at) {
                return m[row] * static_cast<Real>(at[1]) + m[row + 1] * static_cast<Real>(at[0]) + m[row + 2];
            }));
        };
        for (const Border& border : {Border::constant(7), Border(Border::mirror)})
            CHECK_ELEMENTS(
                im::warp_affine(image, wf::borrow(m.data(), {2, 3}), size, {.border = border, .inverse = true}),
                test::elements(im::remap(image, map(0), map(3), {.border = border})));
    }
}

TEST_CASE("resizing by area to a few pixels gives the means of blocks") {
    const Array pixels = test::noise({128, 96, 3}, 0, 255);
    const Array means = test::generate({2, 3, 3}, [&](const Dims& at) {
        Real sum = 0;
        for (std::int64_t i = 0; i < 2048; ++i)
            sum += pixels.at({64 * at[0] + i / 32, 32 * at[1] + i % 32, at[2]});
        return sum / 2048;
    });
    const wf::Tensor<std::uint8_t> image = test::tensor<std::uint8_t>(pixels);
    CHECK_ELEMENTS(im::resize(image, {2, 3}, {Interpolation::area}), test::rounded(means, Rounding::half_even));
    CHECK_ELEMENTS(im::resize(image, {128, 96}, {Interpolation::bicubic}), pixels);
}

BACKEND_TEST_CASE("coordinates that are NaN, infinite or huge are outside the image") {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const wf::Tensor<float, B> wild = {{std::nanf(""), infinity, -infinity, 3e38F, -0x1p31F, 0x1p31F, 0x1p32F}};
    const auto image = test::tensor<std::uint8_t, B>(test::constant({5, 9}, 200));
    for (std::size_t edge = test::on_cpu<B> ? 0 : 3; edge < 5; ++edge)
        CHECK_ELEMENTS(im::remap(image, wild, transpose(wild), {.border = test::all_edges.at(edge).as<Border>()}),
                       test::constant({7, 7}, edge == Edge::constant ? 7 : 200));
    CHECK_ELEMENTS(im::warp_perspective(image, {{1, 0, 0}, {0, 1, 0}, {0, 0, 0}}, {2, 2}), test::constant({2, 2}, 0));
}

BACKEND_TEST_CASE("geometry is the same on any number of threads, and repeats at no cost") {
    const wf::Tensor<std::uint8_t, B> image = test::tensor<std::uint8_t, B>(test::noise({300, 500, 3}, 0, 255));
    wf::Tensor<std::uint8_t, B> result;
    const auto run = [&](int threads, double shear) {
        const test::Threads limit(threads);
        result = im::pyr_down(im::warp_affine(im::resize(image, {500, 700}), {{1, shear, 0}, {0, 1, 0}}, {400, 600}));
    };
    run(1, 0.25);
    const Array alone = test::elements(result);
    run(3, 0.25);
    CHECK_ELEMENTS(result, alone);
    const wf::Stats cost = test::cost_of([&] { run(3, 0.5); });
    CHECK(cost.allocations == 0);
    CHECK(cost.programs_built == 0);
}

TEST_CASE("geometry is checked when it is built") {
    const auto image = wf::empty<std::uint8_t>({9, 4});
    const auto map = wf::empty<float>({3});
    CHECK_ERROR(wf::ShapeError, "resize: the size must be {height, width}, not (3,)", im::resize(image, {3}));
    CHECK_ERROR(wf::ShapeError, "resize: the size must be at least 1 x 1, not (0, 3)", im::resize(image, {0, 3}));
    CHECK_ERROR(wf::ShapeError, "resize: an image of shape (0, 2) has no pixels to fill the size (1, 1)",
                im::resize(wf::empty<std::uint8_t>({0, 2}), {1, 1}));
    CHECK_ERROR(wf::ShapeError, "pyr_up: the size must be within 1 of twice that of (9, 4), not (18, 6)",
                im::pyr_up(image, {18, 6}));
    CHECK_ERROR(wf::ShapeError, "warp_perspective: the matrix must be (3, 3), not (2, 3)",
                im::warp_perspective(image, {{1, 0, 0}, {0, 1, 0}}, {2, 2}));
    CHECK_ERROR(wf::ShapeError, "remap: the maps must be (H, W), but they are (3,) and (3,)",
                im::remap(image, map, map));
    CHECK_ERROR(wf::ValueError, "warp_affine: the interpolation must be nearest or bilinear",
                im::warp_affine(image, {{1, 0, 0}, {0, 1, 0}}, {2, 2}, {Interpolation::area}));
    CHECK_ERROR(wf::ValueError, "gaussian_pyramid: needs at least 1 level, not 0", im::gaussian_pyramid(image, 0));
    CHECK_THROWS_AS(im::resize(image, {2, 2}, {.border = Border::valid}), wf::ValueError);
    CHECK_THROWS_AS(im::pyr_down(image, {Border::valid}), wf::ShapeError);
    CHECK_THROWS_AS(im::pyr_down(image, {Border::constant(256)}), wf::ValueError);
    CHECK(wf::eval(im::pyr_down(wf::empty<std::uint8_t>({0, 4}))).shape() == wf::Shape{0, 2});
}

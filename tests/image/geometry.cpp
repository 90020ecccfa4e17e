#include "support/backends.hpp"
#include "support/guarded.hpp"
#include "support/images.hpp"
#include "support/layouts.hpp"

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

Real geometry_distance(const Array& actual, const Array& expected) {
    REQUIRE(actual.shape == expected.shape);
    Real most = 0;
    for (std::size_t i = 0; i < actual.values.size(); ++i) {
        const Real distance = std::abs(actual.values[i] - expected.values[i]);
        most = distance > most || std::isnan(distance) ? distance : most;
    }
    return most;
}

/// An element of an (H, W, C) image, anywhere in the plane.
Real bordered_pixel(const Array& image, Dims at, const Edge& edge) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const std::int64_t n = image.shape[axis];
        std::int64_t& i = at[axis];
        while (i < 0 || i >= n) {
            if (edge.mode == Edge::constant)
                return edge.value;
            if (edge.mode == Edge::replicate || n == 1)
                i = i < 0 ? 0 : n - 1;
            else if (edge.mode == Edge::wrap)
                i += i < 0 ? n : -n;
            else
                i = (i < 0 ? -1 - i : 2 * n - 1 - i) + (edge.mode == Edge::reflect ? 0 : i < 0 ? 1 : -1);
        }
    }
    return image.at(at);
}

Real bilinear_pixel(const Array& image, Real u, Real v, std::int64_t channel, const Edge& edge) {
    const auto x = static_cast<std::int64_t>(std::floor(u));
    const auto y = static_cast<std::int64_t>(std::floor(v));
    const auto row = [&](std::int64_t at) {
        return std::lerp(bordered_pixel(image, {at, x, channel}, edge),
                         bordered_pixel(image, {at, x + 1, channel}, edge), u - std::floor(u));
    };
    return std::lerp(row(y), row(y + 1), v - std::floor(v));
}

Array every_second_pixel(const Array& image, std::int64_t top = 0, std::int64_t left = 0) {
    return test::generate({(image.shape[0] + 1) / 2, (image.shape[1] + 1) / 2, image.shape[2]},
                          [&](const Dims& at) { return image.at({2 * at[0] + top, 2 * at[1] + left, at[2]}); });
}

/// Compares every operator with plain loops. `settle` stores an exact result as the image's type would.
template <class Image>
void check_geometry_of(const Image& image, const Array& values, const Edge& edge, test::Random& random) {
    using T = wf::value_type_t<Image>;
    using B = wf::backend_t<Image>;
    const auto settle = [](const Array& exact, Rounding rounding) {
        return std::is_integral_v<T> ? test::rounded(exact, rounding) : test::elements(test::tensor<T>(exact));
    };
    const Border border = edge.as<Border>();
    const Rounding rounding =
        test::on_cpu<B>
            ? random.pick({Rounding::half_even, Rounding::half_up, Rounding::half_away, Rounding::toward_zero})
            : Rounding::half_even;
    const Dims shape{random.between(1, 9), random.pick({1, 3, 33, 270}), values.shape[2]};
    const auto position = [&](const Dims& at, std::size_t axis) {
        return Real(2 * at[axis] + 1) * Real(values.shape[axis]) / Real(2 * shape[axis]);
    };
    INFO(test::to_text(values.shape) << " to " << test::to_text(shape) << ", " << edge.name());

    CHECK_ELEMENTS(im::pyr_down(image, {border, rounding}),
                   settle(every_second_pixel(test::gaussian(values, 5, edge)), rounding));
    CHECK_ELEMENTS(im::resize(image, shape, {Interpolation::nearest}), test::generate(shape, [&](const Dims& at) {
                       return values.at({std::int64_t(position(at, 0)), std::int64_t(position(at, 1)), at[2]});
                   }));
    CHECK(geometry_distance(
              test::elements(im::resize(image, shape, {.border = border})), test::generate(shape, [&](const Dims& at) {
                  return bilinear_pixel(values, position(at, 1) - 0.5L, position(at, 0) - 0.5L, at[2], edge);
              })) <= (std::is_same_v<T, float> ? 1e-3L : 1));

    // Eighths keep the arithmetic exact. Whole packs lie inside the image, and others outside.
    const auto coordinates = [&](std::int64_t extent) {
        return test::generate({shape[0], shape[1]}, [&](const Dims& at) {
            const std::int64_t low = at[0] % 3 == 1 ? -24 * extent : at[0] % 3 == 2 ? 8 * extent : 0;
            return Real(random.between(low, at[0] % 3 == 0 ? 8 * std::max<std::int64_t>(extent - 5, 0) : 32 * extent)) /
                   8;
        });
    };
    const Array u = coordinates(values.shape[1]);
    const Array v = coordinates(values.shape[0]);
    const wf::Tensor<float, B> map_x = test::tensor<float, B>(u);
    const wf::Tensor<float, B> map_y = test::tensor<float, B>(v);
    const auto sampled = [&](const Array& x, const Array& y) {
        return test::generate(shape, [&](const Dims& at) {
            return bilinear_pixel(values, x.at({at[0], at[1]}), y.at({at[0], at[1]}), at[2], edge);
        });
    };
    CHECK_ELEMENTS(im::remap(image, map_x, map_y, {.border = border, .rounding = rounding}),
                   settle(sampled(u, v), rounding));
    CHECK_ELEMENTS(im::remap(image, map_x, map_y, {Interpolation::nearest, border}),
                   sampled(test::rounded(u, Rounding::half_even), test::rounded(v, Rounding::half_even)));
}

/// A device builds kernels for each border, so it takes only the one given.
template <class T, class B>
void check_random_geometry(int rounds, Edge::Mode on_device) {
    test::Random random(4);
    for (int round = 0; round < (test::on_cpu<B> ? rounds : 6); ++round) {
        const Dims shape{random.pick({1, 2, 7, 12}), random.pick({1, 2, 5, 21, 64, 139}),
                         random.pick({1, 1, 2, 3, 4, 5})};
        const Array values = test::noise(shape, std::is_unsigned_v<T> ? 0 : -255, 255, std::uint32_t(round));
        const Edge edge = test::all_edges.at(test::on_cpu<B> ? std::size_t(round % 5) : std::size_t(on_device));
        if constexpr (test::on_cpu<B>) {
            const test::Placement place = test::random_placement(random, shape);
            Array flat = test::constant({place.end}, 0);
            place.write(flat, values);
            const wf::Tensor<T> memory = test::tensor<T>(flat);
            check_geometry_of(wf::borrow(memory.data() + place.offset, shape, place.strides), values, edge, random);
        } else {
            const wf::Tensor<T, B> reversed = test::tensor<T, B>(test::elements(flip(test::tensor<T>(values), 1)));
            check_geometry_of(flip(reversed, 1), values, edge, random);
        }
    }
}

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

BACKEND_TEST_CASE("geometry agrees with plain loops for any shape, strides and border") {
    check_random_geometry<std::uint8_t, B>(80, Edge::constant);
    check_random_geometry<std::int16_t, B>(40, Edge::mirror);
    check_random_geometry<wf::half, B>(20, Edge::wrap);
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

BACKEND_TEST_CASE("coordinates that are NaN, infinite or huge are outside the image") {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const wf::Tensor<float, B> wild = {{std::nanf(""), infinity, -infinity, 3e38F, -0x1p31F, 0x1p31F, 0x1p32F}};
    const auto image = test::tensor<std::uint8_t, B>(test::constant({5, 9}, 200));
    for (std::size_t edge = test::on_cpu<B> ? 0 : 3; edge < 5; ++edge)
        CHECK_ELEMENTS(im::remap(image, wild, transpose(wild), {.border = test::all_edges.at(edge).as<Border>()}),
                       test::constant({7, 7}, edge == Edge::constant ? 7 : 200));
    CHECK_ELEMENTS(im::warp_perspective(image, {{1, 0, 0}, {0, 1, 0}, {0, 0, 0}}, {2, 2}), test::constant({2, 2}, 0));
}

TEST_CASE("geometry touches nothing beside the rows of a view") {
    const test::GuardedPages pages(5);
    pages.forbid(1);
    pages.forbid(3);
    const auto page = static_cast<std::int64_t>(test::GuardedPages::page());
    test::Random random(5);
    for (const std::int64_t width : {1, 3, 22, 67}) {
        for (const std::int64_t channels : {1, 3}) {
            for (const std::int64_t start : {std::int64_t{0}, page - width * channels}) {
                const std::uint8_t* first = pages.begin<std::uint8_t>() + start;
                const auto view = wf::borrow(first, {3, width, channels}, {2 * page, channels, 1});
                const Array zeros = test::constant({3, width, channels}, 0);
                check_geometry_of(view, zeros, {Edge::replicate}, random);
                for (int shift = 0; shift < 20; ++shift)
                    CHECK_ELEMENTS(im::warp_affine(view, {{1, 0, shift}, {0, 1, 0}}, view.shape()), zeros);
            }
        }
    }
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

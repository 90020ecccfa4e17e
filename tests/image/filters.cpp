#include "support/backends.hpp"
#include "support/images.hpp"
#include "support/random_maps.hpp"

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
using test::Edge;
using test::Real;
using WindowValues = std::vector<Real>;

constexpr std::array filter_roundings{wf::Rounding::half_even, wf::Rounding::half_up, wf::Rounding::half_away,
                                      wf::Rounding::toward_zero};

/// The position that stands in for `at`, or -1 for a constant.
std::int64_t filter_position(std::int64_t at, std::int64_t extent, Edge::Mode mode) {
    while (at < 0 || at >= extent) {
        if (mode == Edge::constant)
            return -1;
        if (mode == Edge::replicate || extent == 1)
            return std::clamp<std::int64_t>(at, 0, extent - 1);
        const std::int64_t doubled = mode == Edge::reflect ? 1 : 0;
        if (mode == Edge::wrap)
            at += at < 0 ? extent : -extent;
        else
            at = at < 0 ? -at - doubled : 2 * extent - 2 + doubled - at;
    }
    return at;
}

/// `function` of each window's pixels times their weights, in raster order, without those whose weight is 0.
Array over_windows(const Array& image, const Array& weights, const Edge& edge,
                   const std::function<Real(WindowValues&)>& function) {
    const bool valid = edge.mode == Edge::valid;
    const Dims& sides = weights.shape;
    const std::int64_t channels = image.shape.size() == 3 ? image.shape[2] : 1;
    Dims shape = image.shape;
    shape[0] -= valid ? sides[0] - 1 : 0;
    shape[1] -= valid ? sides[1] - 1 : 0;
    WindowValues values;
    return test::generate(shape, [&](const Dims& at) {
        values.clear();
        std::int64_t place = 0;
        for (const Real weight : weights.values) {
            const std::int64_t y =
                filter_position(at[0] + place / sides[1] - (valid ? 0 : sides[0] / 2), image.shape[0], edge.mode);
            const std::int64_t x =
                filter_position(at[1] + place % sides[1] - (valid ? 0 : sides[1] / 2), image.shape[1], edge.mode);
            const std::int64_t element = (y * image.shape[1] + x) * channels + (at.size() == 3 ? at[2] : 0);
            if (weight != 0)
                values.push_back(weight *
                                 (y < 0 || x < 0 ? edge.value : image.values[static_cast<std::size_t>(element)]));
            ++place;
        }
        return function(values);
    });
}

/// The Arm Compute Library's linear filter, with any rounding: an exact sum, divided and then saturated.
template <class T>
Array divided_windows(const Array& image, const Array& weights, const Edge& edge, Real divisor, wf::Rounding rounding) {
    const Array exact = over_windows(image, weights, edge, [&](const WindowValues& values) {
        return std::clamp<Real>(std::accumulate(values.begin(), values.end(), Real{0}) / divisor,
                                std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max());
    });
    return test::rounded(exact, rounding);
}

Array ranked_windows(const Array& image, const Array& mask, const Edge& edge, std::int64_t rank) {
    return over_windows(image, mask, edge, [&](WindowValues& values) {
        std::sort(values.begin(), values.end());
        return (rank < 0 ? values.end() : values.begin())[rank];
    });
}

/// A random image, as a strided view on a backend.
template <class T, class B>
struct FilterInput {
    test::Placement placement;
    Array flat;
    Array pixels;

    FilterInput(test::Random& random, const Dims& shape)
        : placement(test::random_placement(random, shape)),
          flat(test::noise({placement.end}, std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max(),
                           static_cast<std::uint32_t>(random.bits()))),
          pixels(placement.read(flat)) {}

    [[nodiscard]] wf::View<T, B> view() const {
        wf::Tensor<T, B> memory = test::tensor<T, B>(flat);
        return test::view_of(memory, placement);
    }
};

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

BACKEND_TEST_CASE("windows of any size agree with plain loops, under every border and rounding") {
    using T = std::uint8_t;
    test::Random random(41);
    for (std::size_t trial = 0; trial < 96; ++trial) {
        const Edge edge = test::all_edges[trial % 6];
        const wf::Border border = edge.as<wf::Border>();
        const wf::Rounding rounding = filter_roundings[trial / 6 % 4];
        const Dims sides = trial < 6 ? Dims{17, 20} : Dims{random.between(1, 8), random.between(1, 8)};
        Dims shape{random.pick({1, 2, 5, 14}), random.pick({1, 3, 9, 70})};
        if (edge.mode == Edge::valid)
            shape = {shape[0] + sides[0] - 1, shape[1] + sides[1] - 1};
        if (random.one_in(2))
            shape.push_back(random.pick({1, 3, 5}));
        const FilterInput<T, B> input(random, shape);
        const wf::View<T, B> x = input.view();
        INFO(input.placement.describe() << ", " << test::to_text(sides) << ", " << edge.name());

        const Array ones = test::constant(sides, 1);
        const im::WindowSize size{sides[0], sides[1]};
        CHECK_ELEMENTS(im::box_blur(x, size, {.border = border, .rounding = rounding}),
                       divided_windows<T>(input.pixels, ones, edge, static_cast<Real>(ones.values.size()), rounding));
        CHECK_ELEMENTS(im::erode(x, size, {.border = border}), ranked_windows(input.pixels, ones, edge, 0));

        // A power of two keeps the float sums of the fractional weights exact.
        const std::uint32_t seed = static_cast<std::uint32_t>(trial);
        const Array weights = test::noise(sides, -9, 9, seed);
        const int divisor = random.pick({1, 2, 6, 7, -10});
        CHECK_ELEMENTS(im::correlate<std::int16_t>(x, test::tensor<int>(weights), {divisor, border, rounding}),
                       divided_windows<std::int16_t>(input.pixels, weights, edge, divisor, rounding));
        const Array eighths = test::transform(weights, [](Real weight) { return weight / 8; });
        CHECK_ELEMENTS(im::correlate<std::int16_t>(x, test::tensor<float>(eighths), {1, border, rounding}),
                       divided_windows<std::int16_t>(input.pixels, weights, edge, 8, rounding));
        const Array down = test::noise({sides[0]}, -2, 5, seed);
        const Array across = test::noise({sides[1]}, -2, 5, seed + 1);
        CHECK_ELEMENTS(
            im::correlate_separable(x, test::tensor<int>(down), test::tensor<int>(across), {divisor, border, rounding}),
            divided_windows<T>(input.pixels, test::outer(down, across), edge, divisor, rounding));

        Array mask = trial < 6 ? ones : test::noise(sides, 0, 1, seed);
        mask.values.back() = 1;
        const wf::Tensor<int> selected = test::tensor<int>(mask);
        const std::int64_t count = std::count(mask.values.begin(), mask.values.end(), 1);
        const std::int64_t rank = random.between(-count, count - 1);
        CHECK_ELEMENTS(im::rank_filter(x, selected, rank, {.border = border}),
                       ranked_windows(input.pixels, mask, edge, rank));
        CHECK_ELEMENTS(im::erode(x, selected, {.border = border}), ranked_windows(input.pixels, mask, edge, 0));
    }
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

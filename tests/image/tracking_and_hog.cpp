// Lucas-Kanade and HOG, against OpenCV's stored results and plain loops over the Arm Compute Library's definitions.

#include "support/backends.hpp"
#include "support/images.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

namespace tracking_and_hog_tests {
namespace {

using std::int64_t;
using std::uint8_t;
using test::Array;
using test::Dims;
using test::Edge;
using test::Real;
using Points = std::vector<im::Keypoint>;
using Tracks = std::vector<im::Track>;
using Detections = std::vector<im::Detection>;

template <class B = wf::Cpu>
wf::Tensor<uint8_t, B> frame(const char* name) {
    return test::tensor<uint8_t, B>(test::stored(name));
}

Points starts() {
    const std::vector<Real> rows = test::stored("features_tracks").values;
    Points points;
    for (std::size_t i = 0; i < rows.size(); i += 5)
        points.push_back({static_cast<float>(rows[i]), static_cast<float>(rows[i + 1]), static_cast<float>(i)});
    return points;
}

Real largest_error(const Array& actual, const Array& expected) {
    REQUIRE(actual.values.size() == expected.values.size());
    Real error = 0;
    for (std::size_t i = 0; i < actual.values.size(); ++i) {
        const Real own = std::abs(actual.values[i] - expected.values[i]);
        error = std::isnan(own) ? 1e9L : std::max(error, own);
    }
    return error;
}

std::vector<Real> normalized(std::vector<Real> block, const im::HogOptions& options) {
    const auto divide = [&](Real margin, Real clip) {
        Real total = 0;
        for (const Real value : block)
            total += options.norm == im::HogNorm::l1 ? value : value * value;
        for (Real& value : block)
            value = std::min(value / (std::sqrt(total) + margin), clip);
    };
    const bool clips = options.norm == im::HogNorm::l2_hys;
    divide(0.1L * static_cast<Real>(block.size()), clips ? options.clip.value : 1e30);
    if (clips)
        divide(0.001L, 1e30L);
    return block;
}

Array acl_descriptor(const Array& magnitude, const Array& phase, const im::HogOptions& o) {
    const int64_t cells_across = o.block.width / o.cell.width;
    const int64_t length = o.block.height / o.cell.height * cells_across * o.bins;
    const Dims shape{(magnitude.shape[0] - o.block.height) / o.block_stride.height + 1,
                     (magnitude.shape[1] - o.block.width) / o.block_stride.width + 1, length};
    std::vector<Real> values;
    for (int64_t number = 0; number < shape[0] * shape[1]; ++number) {
        std::vector<Real> block(static_cast<std::size_t>(length));
        for (int64_t i = 0; i < o.block.height * o.block.width; ++i) {
            const int64_t y = i / o.block.width;
            const int64_t x = i % o.block.width;
            const Dims at{number / shape[1] * o.block_stride.height + y, number % shape[1] * o.block_stride.width + x};
            const Real q = phase.at(at) * o.bins / (o.range == im::PhaseRange::half_turn ? 180 : 255) + 0.5L;
            const int64_t cell = (y / o.cell.height * cells_across + x / o.cell.width) * o.bins;
            const int64_t bin = static_cast<int64_t>(q);
            block[static_cast<std::size_t>(cell + bin % o.bins)] += magnitude.at(at) * (1 - (q - bin));
            block[static_cast<std::size_t>(cell + (bin + 1) % o.bins)] += magnitude.at(at) * (q - bin);
        }
        for (const Real value : normalized(block, o))
            values.push_back(value);
    }
    return {shape, values};
}

im::HogModel stored_model() {
    const std::vector<Real> weights = test::stored("features_hog_weights").values;
    return {.weights = {weights.begin(), weights.end()}, .window = {24, 32}};
}

BACKEND_TEST_CASE("track_points gives OpenCV's tracks") {
    const Points points = starts();
    const Tracks tracks =
        im::track_points(frame<B>("features_gray"), frame<B>("features_moved"), points, {.window = 9});
    const Array expected = test::stored("features_tracks");
    REQUIRE(tracks.size() == points.size());
    int misses = 0;
    for (int64_t i = 0; i < expected.shape[0]; ++i) {
        const im::Track& track = tracks[static_cast<std::size_t>(i)];
        CHECK(track.strength == points[static_cast<std::size_t>(i)].strength);
        const bool is_close = std::hypot(track.x - expected.at({i, 2}), track.y - expected.at({i, 3})) < 0.01;
        misses += track.found != (expected.at({i, 4}) != 0) || (track.found && !is_close) ? 1 : 0;
    }
    CHECK(misses <= 1);
}

BACKEND_TEST_CASE("track_points takes pyramids and estimates, and the same steps on every backend") {
    const wf::Tensor<uint8_t> previous = frame("features_gray");
    const wf::Tensor<uint8_t> next = frame("features_moved");
    const im::Pyramid<uint8_t, B> from = im::gaussian_pyramid(wf::to<B>(previous), 4);
    const im::Pyramid<uint8_t, B> to = im::gaussian_pyramid(wf::to<B>(next), 3);
    const Points points = starts();
    for (const im::TrackOptions& options :
         {im::TrackOptions{}, im::TrackOptions{.window = 4, .levels = 3, .iterations = 3},
          im::TrackOptions{.window = 47, .epsilon = 0},
          im::TrackOptions{.window = 11, .levels = 1, .border = wf::Border::constant(9)}}) {
        Tracks expected;
        {
            const test::Threads threads(1);
            expected = im::track_points(previous, next, points, options);
        }
        CHECK(im::track_points(from, to, points, options) == expected);
    }

    // The motion is far more than one level can follow.
    const auto left = slice(from[0], wf::_, wf::range(30, 93));
    const auto right = slice(from[0], wf::_, wf::range(0, 63));
    const Tracks guided = im::track_points(left, right, Points{{15, 25}}, Points{{44, 26}}, {.window = 9, .levels = 1});
    CHECK((guided[0].found && std::hypot(guided[0].x - 45, guided[0].y - 25) < 0.02));
    const Tracks back = im::track_points(right, left, guided, Points{{16, 25}}, {.window = 9, .levels = 1});
    CHECK((back[0].found && std::hypot(back[0].x - 15, back[0].y - 25) < 0.04));
}

BACKEND_TEST_CASE("track_points loses what it cannot follow") {
    const wf::Tensor<uint8_t, B> gray = frame<B>("features_gray");
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const Points wild{{std::nanf(""), 5}, {5, infinity}, {-infinity, 5}, {3e38F, 3e9F}, {-40, 20}};
    const Points tame(wild.size(), {40, 30});
    CHECK(std::ranges::none_of(im::track_points(gray, gray, wild), &im::Track::found));
    CHECK(std::ranges::none_of(im::track_points(gray, gray, tame, wild), &im::Track::found));
    for (const int64_t side : {1, 2, 40}) {
        const wf::Tensor<uint8_t, B> flat = test::tensor<uint8_t, B>(test::constant({side, side}, 7));
        CHECK(!im::track_points(flat, flat, {{0, 0}})[0].found);
    }
    CHECK(im::track_points(gray, gray, Points{}).empty());
}

BACKEND_TEST_CASE("track_points keeps the Arm Compute Library's windows inside the image, and rounds") {
    const wf::Tensor<uint8_t, B> image = test::tensor<uint8_t, B>(test::noise({30, 40}, 0, 255));
    for (const int rim : {0, 1}) {
        const im::TrackOptions options{.window = 9,
                                       .levels = 1,
                                       .border = rim == 0 ? wf::Border::replicate : wf::Border::valid,
                                       .convention = im::Convention::acl};
        Points points;
        for (int x = 0; x < 40; ++x)
            points.push_back({static_cast<float>(x) + 0.25F, 15});
        const Tracks tracks = im::track_points(image, image, points, options);
        for (int x = 0; x < 40; ++x)
            CHECK(tracks[static_cast<std::size_t>(x)] ==
                  im::Track{static_cast<float>(x), 15, 0, x - 4 >= rim && x + 4 < 40 - rim - 1});
    }
}

TEST_CASE("track_points says what is wrong") {
    const wf::Tensor<uint8_t> a = wf::zeros<uint8_t>({60, 50});
    const wf::Tensor<uint8_t> b = wf::zeros<uint8_t>({60, 51});
    const Points one{{1, 1}};
    CHECK_ERROR(
        wf::ShapeError,
        "track_points: needs two images of one shape that are not empty, but the shapes are (60, 50) and (60, 51)",
        im::track_points(a, b, one));
    CHECK_ERROR(wf::ShapeError, "track_points: 1 points need as many estimates, not 0",
                im::track_points(a, a, one, Points{}));
    CHECK_ERROR(wf::ValueError, "track_points: the window must be from 3 to 1023, not 2",
                im::track_points(a, a, one, {.window = 2}));
    CHECK_ERROR(wf::ValueError, "track_points: needs at least 1 level, not 0",
                im::track_points(a, a, one, {.levels = 0}));
    const im::Pyramid<uint8_t> uneven(std::vector{a, b});
    CHECK_ERROR(wf::ShapeError,
                "track_points: each level must be half the size of the one before, but (60, 51) follows (60, 50)",
                im::track_points(uneven, uneven, one));
}

BACKEND_TEST_CASE("hog_descriptor gives OpenCV's descriptor") {
    const wf::Tensor<uint8_t, B> gray = frame<B>("features_gray");
    const Array usual = test::elements(im::hog_descriptor(slice(gray, wf::range(10, 34), wf::range(20, 52))));
    CHECK(usual.shape == Dims{3, 2, 36});
    CHECK(largest_error(usual, test::stored("features_hog")) < 1e-3);
    if constexpr (test::on_cpu<B>) {
        const im::HogOptions options{.cell = {4, 6},
                                     .block = {8, 18},
                                     .block_stride = {12, 9},
                                     .bins = 7,
                                     .range = im::PhaseRange::full_turn,
                                     .gamma = false,
                                     .sigma = 3};
        CHECK(largest_error(test::elements(im::hog_descriptor(frame("features_rgb"), options)),
                            test::stored("features_hog_rgb")) < 1e-3);
    }
    CHECK(test::elements(im::hog_descriptor(slice(gray, wf::range(0, 15)))).shape == Dims{10, 0, 36});
}

BACKEND_TEST_CASE("hog_gradient and hog_descriptor follow the Arm Compute Library on request") {
    const Array image = test::noise({27, 35}, 0, 255);
    const wf::Tensor<uint8_t, B> input = test::tensor<uint8_t, B>(image);
    for (std::size_t variant = 0; variant < (test::on_cpu<B> ? test::all_edges.size() : 1); ++variant) {
        const Edge edge = test::all_edges[variant];
        const im::HogOptions options{.cell = {3, 4},
                                     .block = {9, 8},
                                     .block_stride = {6, 4},
                                     .bins = std::array{9, 1, 2, 12, 5, 9}[variant],
                                     .norm = static_cast<im::HogNorm>(variant % 3),
                                     .clip = 0.25,
                                     .range = variant % 2 == 0 ? im::PhaseRange::half_turn : im::PhaseRange::full_turn,
                                     .border = edge.as<wf::Border>(),
                                     .convention = im::Convention::acl};
        const Array gx = test::correlate(image, {{3, 3}, {0, 0, 0, -1, 0, 1, 0, 0, 0}}, edge);
        const Array gy = test::correlate(image, {{3, 3}, {0, -1, 0, 0, 0, 0, 0, 1, 0}}, edge);
        const auto gradient = im::hog_gradient(input, {.range = options.range, .border = options.border});
        const std::vector<Array> polar = test::elements_of_each(gradient.magnitude, gradient.phase);
        CAPTURE(variant);
        CHECK_ELEMENTS(polar[0], test::transform(gx, gy, [](Real x, Real y) { return std::round(std::hypot(x, y)); }));
        const Array degrees = test::transform(gx, gy, [](Real x, Real y) {
            const Real angle = std::atan2(y + 0, x + 0) * 180 / std::numbers::pi_v<Real>;
            return angle < 0 ? angle + 180 : angle;
        });
        CHECK((options.range == im::PhaseRange::full_turn || largest_error(polar[1], degrees) < 1.001));

        const Array actual = test::elements(im::hog_descriptor(input, options));
        const Array expected = acl_descriptor(polar[0], polar[1], options);
        CHECK(actual.shape == expected.shape);
        CHECK(largest_error(actual, expected) < 1e-4);
    }
}

BACKEND_TEST_CASE("hog_detect gives OpenCV's windows and scores") {
    const wf::Tensor<uint8_t, B> gray = frame<B>("features_gray");
    const Array windows = test::stored("features_hog_windows");
    const Detections all = im::hog_detect(gray, stored_model(), {.threshold = -1000, .stride = {8, 16}});
    REQUIRE(std::ssize(all) == windows.shape[0]);
    for (int64_t i = 0; i < windows.shape[0]; ++i) {
        const im::Detection& found = all[static_cast<std::size_t>(i)];
        CHECK((found.x == windows.at({i, 0}) && found.y == windows.at({i, 1}) && found.width == 32 &&
               found.height == 24));
        CHECK(std::abs(found.score - windows.at({i, 2})) < 5e-3);
    }
    Detections better = all;
    std::erase_if(better, [&](const im::Detection& found) { return found.score <= all[3].score; });
    CHECK(im::hog_detect(gray, stored_model(), {.threshold = all[3].score, .stride = {8, 16}}) == better);
    CHECK(im::hog_detect(slice(gray, wf::range(0, 23)), stored_model(), {.threshold = -1000}).empty());
}

BACKEND_TEST_CASE("hog_detect_multi suppresses within each model") {
    const wf::Tensor<uint8_t, B> gray = frame<B>("features_gray");
    std::vector<im::HogModel> models(2, stored_model());
    models[1].window = {32, 24};
    if constexpr (test::on_cpu<B>) {
        models.push_back(stored_model());
        models[2].descriptor.convention = im::Convention::acl;
        const Array blocks = test::elements(im::hog_descriptor(gray, models[2].descriptor));
        for (const im::Detection& found : im::hog_detect(gray, models[2], {.threshold = -1000})) {
            Real score = models[2].weights.back();
            for (int64_t i = 0; i < 216; ++i)
                score += models[2].weights[static_cast<std::size_t>(i)] *
                         blocks.at({found.y / 8 + i / 108, found.x / 8 + i / 36 % 3, i % 36});
            CHECK(std::abs(found.score - score) < 1e-4);
        }
    }
    Detections all = im::hog_detect_multi(gray, models, {.threshold = -1000});
    std::ranges::sort(all, [](const im::Detection& a, const im::Detection& b) {
        return a.model != b.model ? a.model < b.model : a.score > b.score;
    });
    Detections kept;
    for (const im::Detection& found : all) {
        if (std::ranges::none_of(kept, [&](const im::Detection& other) {
                return other.model == found.model && std::hypot(other.x - found.x, other.y - found.y) < 16;
            }))
            kept.push_back(found);
    }
    CHECK((kept.size() < all.size() && kept.back().model == models.size() - 1));
    CHECK(im::hog_detect_multi(gray, models, {.threshold = -1000, .suppress = true, .min_distance = 16}) == kept);
}

TEST_CASE("HOG says what is wrong") {
    const wf::Tensor<uint8_t> gray = wf::zeros<uint8_t>({40, 40});
    CHECK_ERROR(wf::ValueError, "hog_descriptor: the block (16, 12) must be whole cells of (8, 8)",
                im::hog_descriptor(gray, {.block = {16, 12}}));
    CHECK_ERROR(wf::ValueError,
                "hog_descriptor: the cell (0, 0), the block (16, 16) and its stride (8, 8) must be positive",
                im::hog_descriptor(gray, {.cell = 0}));
    CHECK_ERROR(wf::ValueError, "hog_descriptor: needs at least 1 bin, not 0", im::hog_descriptor(gray, {.bins = 0}));
    CHECK_ERROR(wf::ShapeError, "hog_detect: the model needs 3780 weights and a bias, but has 2 numbers",
                im::hog_detect(gray, {.weights = {1, 2}}));
    CHECK_ERROR(wf::ValueError, "hog_detect: the window (20, 20) must be a block (16, 16) and whole strides of (8, 8)",
                im::hog_detect(gray, {.weights = {}, .window = 20}));
    CHECK_ERROR(wf::ValueError, "hog_detect: the stride (4, 4) must be whole block strides of (8, 8)",
                im::hog_detect(gray, stored_model(), {.stride = 4}));
}

} // namespace
} // namespace tracking_and_hog_tests

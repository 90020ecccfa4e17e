// Canny, Harris and FAST, against OpenCV's stored results and plain loops over the Arm Compute Library's definitions.

#include "support/features.hpp"
#include "support/backends.hpp"
#include "support/images.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace feature_tests {
namespace {

using std::int64_t;
using std::uint8_t;
using test::Array;
using test::Dims;
using test::Edge;
using test::Real;
using namespace test::features;

Real error_beside_peak(const Array& actual, const Array& expected) {
    REQUIRE(actual.shape == expected.shape);
    Real error = 0;
    Real peak = 1e-30L;
    for (std::size_t i = 0; i < actual.values.size(); ++i) {
        error = std::max(std::abs(actual.values[i] - expected.values[i]), error);
        peak = std::max(peak, std::abs(expected.values[i]));
    }
    return error / peak;
}

Points stored_points(const char* name) {
    const std::vector<Real> values = test::stored(name).values;
    Points points;
    for (std::size_t i = 0; i < values.size(); i += 3)
        points.push_back(
            {static_cast<float>(values[i]), static_cast<float>(values[i + 1]), static_cast<float>(values[i + 2])});
    return points;
}

template <class B>
wf::Tensor<uint8_t, B> stored_bytes(const char* name) {
    return test::tensor<uint8_t, B>(test::stored(name));
}

/// A device builds kernels for each border and size, so it takes fewer.
template <class B>
std::vector<Edge> edges_for() {
    return test::on_cpu<B> ? std::vector<Edge>(test::all_edges.begin(), test::all_edges.end())
                           : std::vector<Edge>{{Edge::constant, 7}};
}

BACKEND_TEST_CASE("canny gives OpenCV's edges") {
    const auto check = [](const char* input, const char* output, int bit) {
        const double scale = bit < 2 ? 1 : (bit < 4 ? 12.5 : 170.5);
        const im::CannyOptions options{.low = 50 * scale,
                                       .high = 150 * scale,
                                       .aperture = 3 + bit / 2 * 2,
                                       .norm = bit % 2 == 0 ? im::Norm::l1 : im::Norm::l2};
        CAPTURE(input, bit);
        CHECK_ELEMENTS(im::canny(stored_bytes<B>(input), options),
                       test::transform(test::stored(output),
                                       [&](Real bits) { return 255 * ((static_cast<int>(bits) >> bit) & 1); }));
    };
    for (int bit = 0; bit < 6; ++bit) {
        check("features_gray", "features_canny", bit);
        if (test::on_cpu<B> || bit == 0)
            check("features_rgb", "features_canny_rgb", bit);
    }
    const wf::Tensor<uint8_t, B> gray = stored_bytes<B>("features_gray");
    CHECK_ELEMENTS(im::canny(gray, {.low = 150, .high = 50}), test::elements(im::canny(gray)));
    CHECK_ELEMENTS(im::canny(gray, {.low = -1, .high = 1e300}), test::constant({62, 93}, 0));
}

BACKEND_TEST_CASE("canny follows the Arm Compute Library on request") {
    for (const Edge& edge : edges_for<B>()) {
        for (const Dims& shape : {Dims{1, 1}, Dims{2, 9}, Dims{19, 67}}) {
            for (int variant = 0; variant < (test::on_cpu<B> ? 6 : 2) && (edge.mode != Edge::valid || shape[0] > 8);
                 ++variant) {
                const double scale = std::pow(12, variant / 2);
                const im::CannyOptions options{.low = 200 * scale,
                                               .high = 500 * scale,
                                               .aperture = 3 + variant / 2 * 2,
                                               .norm = variant % 2 == 0 ? im::Norm::l1 : im::Norm::l2,
                                               .border = edge.as<wf::Border>(),
                                               .convention = im::Convention::acl};
                const Array image = test::noise(shape, 0, 255);
                CAPTURE(edge.name(), shape, variant);
                CHECK_ELEMENTS(im::canny(test::tensor<uint8_t, B>(image), options), acl_canny(image, options, edge));
            }
        }
    }
}

BACKEND_TEST_CASE("hysteresis joins exactly the connected pixels, with any number of threads") {
    for (const Dims& shape : {Dims{1, 1}, Dims{1, 130}, Dims{70, 1}, Dims{33, 64}, Dims{41, 127}, Dims{900, 700}}) {
        // Two weak pixels in five are close to joining up across the whole image.
        const Array classes =
            test::transform(test::noise(shape, 0, 999), [](Real x) { return x < 2 ? 2 : static_cast<int>(x < 400); });
        const wf::Tensor<uint8_t, B> input = test::tensor<uint8_t, B>(classes);
        const test::Threads threads(3);
        const wf::Tensor<uint8_t, B> mask = empty_like(input);
        wf::detail::Hysteresis<B>::run({&wf::detail::Access::source(input), 1}, wf::detail::Access::source(mask));
        CHECK_ELEMENTS(mask, flood(classes));
    }
}

BACKEND_TEST_CASE("canny follows a long spiral from one strong pixel") {
    constexpr int64_t side = 1024;
    wf::Tensor<uint8_t> image = wf::zeros<uint8_t>({side, side});
    int64_t y = 4;
    int64_t x = 4;
    for (int64_t turn = 0, length = side - 12; length > 8; length -= turn > 1 && turn % 2 == 0 ? 8 : 0, ++turn) {
        for (int64_t step = 0; step < length; ++step) {
            for (int64_t i = 0; i < 16; ++i)
                image(y + i / 4, x + i % 4) = 20;
            (turn % 2 == 0 ? x : y) += turn % 4 < 2 ? 1 : -1;
        }
    }
    const auto count = [&](double high) {
        const wf::Tensor<uint8_t> mask = wf::to<wf::Cpu>(im::canny(wf::to<B>(image), {.low = 30, .high = high}));
        return std::count(mask.data(), mask.data() + mask.size(), 255);
    };
    CHECK(count(150) == 0);
    image(4, 4) = 60;
    CHECK(count(150) > side * side / 5);
    CHECK(count(150) == count(30));
}

BACKEND_TEST_CASE("harris_response gives OpenCV's scores") {
    const wf::Tensor<uint8_t, B> gray = stored_bytes<B>("features_gray");
    const Array all = test::stored("features_harris");
    for (int i = 0; i < (test::on_cpu<B> ? 3 : 2); ++i) {
        const im::HarrisOptions options{.aperture = 3 + 2 * i, .block = i == 0 ? 3 : 9 - 2 * i, .k = 0.05F};
        const Array actual =
            test::elements(im::harris_response(slice(gray, wf::range(20, 33), wf::range(30, 49)), options));
        CHECK(error_beside_peak(
                  actual, test::generate({13, 19}, [&](const Dims& at) { return all.at({i, at[0], at[1]}); })) < 1e-6);
    }
}

BACKEND_TEST_CASE("harris_response takes every border, size and channel") {
    for (const Edge& edge : edges_for<B>()) {
        for (const Dims& shape : {Dims{1, 1}, Dims{3, 2}, Dims{13, 37}, Dims{13, 14, 3}}) {
            for (int variant = 0;
                 variant < (test::on_cpu<B> ? 9 : 3 - std::ssize(shape)) && (edge.mode != Edge::valid || shape[0] > 8);
                 ++variant) {
                const im::HarrisOptions options{
                    .aperture = 3 + variant / 3 * 2, .block = 3 + variant % 3 * 2, .border = edge.as<wf::Border>()};
                const Array image = test::noise(shape, 0, 255);
                CAPTURE(edge.name(), shape, variant);
                CHECK(error_beside_peak(test::elements(im::harris_response(test::tensor<uint8_t, B>(image), options)),
                                        harris(image, options, edge)) < 2e-6);
            }
        }
    }
}

BACKEND_TEST_CASE("harris_corners keeps the strongest corners that are far enough apart") {
    // The tiles repeat each score, which puts the order of equals to the test.
    const Array gray = test::stored("features_gray");
    const Array image = test::generate({62, 93}, [&](const Dims& at) { return gray.at({at[0], 20 + at[1] % 31}); });
    const Array response = test::elements(im::harris_response(test::tensor<uint8_t>(image)));
    Points all = peaks(test::transform(response, [](Real score) { return score > 1e-6F ? score : 0; }), 0);
    std::ranges::sort(all, [](const im::Keypoint& a, const im::Keypoint& b) {
        return std::array{-a.strength, a.y, a.x} < std::array{-b.strength, b.y, b.x};
    });
    REQUIRE(all.size() > 50);
    const wf::Tensor<uint8_t, B> input = test::tensor<uint8_t, B>(image);
    for (const float distance : {0.0F, 5.0F, 12.5F, std::numeric_limits<float>::infinity()}) {
        Points apart;
        for (const im::Keypoint& point : all) {
            if (std::ranges::none_of(apart, [&](const im::Keypoint& kept) {
                    return std::hypot(kept.x - point.x, kept.y - point.y) < distance;
                }))
                apart.push_back(point);
        }
        CHECK(im::harris_corners(input, {.threshold = 1e-6F, .min_distance = distance}) == apart);
    }
    CHECK(im::harris_corners(input, {.threshold = 1e-6F, .max_corners = 7}) == Points(all.begin(), all.begin() + 7));
    CHECK(im::harris_corners(input, {.threshold = 1}).empty());
    if constexpr (test::on_cpu<B>) {
        std::erase_if(all, [](const im::Keypoint& p) { return std::min({p.x, p.y, 92 - p.x, 61 - p.y}) < 3; });
        CHECK(im::harris_corners(input, {.threshold = 1e-6F, .border = wf::Border::valid}) == all);
    }
}

BACKEND_TEST_CASE("fast_corners gives OpenCV's corners and scores") {
    const wf::Tensor<uint8_t, B> gray = stored_bytes<B>("features_gray");
    CHECK(im::fast_corners(gray, {.threshold = 20, .suppress = false}) == stored_points("features_fast"));
    CHECK(im::fast_corners(gray, {.threshold = 20, .keep_ties = false}) == stored_points("features_fast_suppressed"));
}

BACKEND_TEST_CASE("fast_corners keeps the last of equal neighbours") {
    for (const Dims& shape : {Dims{1, 1}, Dims{6, 30}, Dims{7, 7}, Dims{23, 75}}) {
        const Array image = test::transform(test::noise(shape, 0, 5), [](Real x) { return 51 * x; });
        const wf::Tensor<uint8_t, B> input = test::tensor<uint8_t, B>(image);
        for (const int threshold : {0, 51, 255}) {
            const Array scores = fast_scores(image, threshold);
            for (const int rim : test::on_cpu<B> ? std::vector{3, 4, 6} : std::vector{3})
                CHECK(im::fast_corners(input, {.threshold = threshold, .rim = rim}) == peaks(scores, rim));
        }
    }
}

TEST_CASE("feature detectors take views and lazy images") {
    const wf::Tensor<uint8_t> gray = stored_bytes<wf::Cpu>("features_gray");
    const auto lazy = ~flip(transpose(gray), 1);
    const wf::Tensor<uint8_t> copy = lazy;
    CHECK_ELEMENTS(im::canny(lazy), test::elements(im::canny(copy)));
    CHECK_ELEMENTS(im::harris_response(lazy), test::elements(im::harris_response(copy)));
    CHECK(im::harris_corners(lazy) == im::harris_corners(expand_dims(copy, 2)));
    CHECK(im::fast_corners(lazy) == im::fast_corners(copy));

    wf::Tensor<uint8_t> target = copy;
    flip(target, 0) = im::canny(target);
    CHECK_ELEMENTS(flip(target, 0), test::elements(im::canny(copy)));
    CHECK(test::cost_of([&] { target = im::canny(copy); }).allocations == 0);

    const wf::Tensor<uint8_t> empty = wf::zeros<uint8_t>({0, 9});
    CHECK_ELEMENTS(im::canny(empty), test::constant({0, 9}, 0));
    CHECK(im::harris_corners(empty).empty());
}

TEST_CASE("feature detectors say what is wrong") {
    const wf::Tensor<uint8_t> gray = wf::zeros<uint8_t>({4, 9});
    const wf::Tensor<uint8_t> rgb = wf::zeros<uint8_t>({8, 9, 3});
    CHECK_ERROR(wf::ShapeError, "canny: needs an (H, W) or (H, W, C) image, but the shape is (36,)",
                im::canny(ravel(gray)));
    CHECK_ERROR(wf::ValueError, "canny: the aperture must be 3, 5 or 7, not 4", im::canny(gray, {.aperture = 4}));
    CHECK_ERROR(wf::ValueError, "canny: low must be a number, not NaN", im::canny(gray, {.low = std::nan("")}));
    CHECK_ERROR(wf::ShapeError, "canny: with Border::valid, a window of 5 does not fit shape (4, 9)",
                im::canny(gray, {.border = wf::Border::valid}));
    CHECK_ERROR(wf::ValueError, "harris_response: the block must be 3, 5 or 7, not 9",
                im::harris_response(gray, {.block = 9}));
    CHECK_ERROR(wf::ValueError, "harris_corners: min_distance must be 0 or more, not -1",
                im::harris_corners(gray, {.min_distance = -1}));
    CHECK_ERROR(wf::ShapeError, "fast_corners: needs an (H, W) image of one channel, but the shape is (8, 9, 3)",
                im::fast_corners(rgb));
    CHECK_ERROR(wf::ValueError, "fast_corners: the threshold must be from 0 to 255, not 256",
                im::fast_corners(gray, {.threshold = 256}));
}

} // namespace
} // namespace feature_tests

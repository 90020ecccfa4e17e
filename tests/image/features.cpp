// Canny, Harris and FAST, against OpenCV's stored results and plain loops over the Arm Compute Library's definitions.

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

namespace feature_tests {
namespace {

using std::int64_t;
using std::uint8_t;
using test::Array;
using test::Dims;
using test::Edge;
using test::Real;
using Points = std::vector<im::Keypoint>;

std::array<Array, 2> gradients(const Array& image, int aperture, const Edge& edge) {
    const Array smooth = aperture == 3   ? test::list({1, 2, 1})
                         : aperture == 5 ? test::list({1, 4, 6, 4, 1})
                                         : test::list({1, 6, 15, 20, 15, 6, 1});
    const Array change = aperture == 3   ? test::list({-1, 0, 1})
                         : aperture == 5 ? test::list({-1, -2, 0, 2, 1})
                                         : test::list({-1, -4, -5, 0, 5, 4, 1});
    return {test::correlate(image, test::outer(smooth, change), edge),
            test::correlate(image, test::outer(change, smooth), edge)};
}

/// Each element's neighbour at an offset of at most 1.
Array neighbours(const Array& image, int64_t dy, int64_t dx, const Edge& edge) {
    const Array pick = test::generate({3, 3}, [&](const Dims& at) { return at == Dims{dy + 1, dx + 1}; });
    return test::correlate(image, pick, edge);
}

/// 255 at the classes 2, and at the classes 1 that are connected to them.
Array flood(Array classes) {
    const int64_t height = classes.shape[0];
    const int64_t width = classes.shape[1];
    std::vector<int64_t> stack;
    for (std::size_t i = 0; i < classes.values.size(); ++i) {
        if (classes.values[i] == 2)
            stack.push_back(static_cast<int64_t>(i));
    }
    while (!stack.empty()) {
        const int64_t at = stack.back();
        stack.pop_back();
        for (int64_t i = 0; i < 9; ++i) {
            const int64_t y = at / width + i / 3 - 1;
            const int64_t x = at % width + i % 3 - 1;
            const std::size_t next = static_cast<std::size_t>(y * width + x);
            if (y >= 0 && y < height && x >= 0 && x < width && classes.values[next] == 1) {
                classes.values[next] = 2;
                stack.push_back(y * width + x);
            }
        }
    }
    return test::transform(classes, [](Real value) { return value == 2 ? 255 : 0; });
}

Array acl_canny(const Array& image, const im::CannyOptions& options, const Edge& edge) {
    const std::array<Array, 2> g = gradients(image, options.aperture, edge);
    const Array magnitude = test::transform(g[0], g[1], [&](Real x, Real y) {
        return options.norm == im::Norm::l1 ? std::abs(x) + std::abs(y) : std::round(std::hypot(x, y));
    });
    const Array sector = test::transform(g[0], g[1], [](Real x, Real y) {
        const Real degrees = std::atan2(y, x) * 180 / std::numbers::pi_v<Real>;
        return static_cast<int>((std::round(degrees < 0 ? degrees + 180 : degrees) + 22.5L) / 45) % 4;
    });
    std::vector<Array> rivals;
    for (const Dims& step : {Dims{0, 1}, Dims{1, 1}, Dims{1, 0}, Dims{1, -1}})
        rivals.push_back(test::transform(neighbours(magnitude, step[0], step[1], edge),
                                         neighbours(magnitude, -step[0], -step[1], edge),
                                         [](Real a, Real b) { return std::max(a, b); }));
    const Array own = neighbours(magnitude, 0, 0, edge);
    const Array own_sector = neighbours(sector, 0, 0, edge);
    return flood(test::generate(own.shape, [&](const Dims& at) {
        const Real m = own.at(at);
        const bool is_ridge = m > options.low && m > rivals[static_cast<std::size_t>(own_sector.at(at))].at(at);
        return is_ridge ? 1 + static_cast<int>(m > options.high) : 0;
    }));
}

Array harris(const Array& image, const im::HarrisOptions& options, const Edge& edge) {
    const std::array<Array, 2> g = gradients(image, options.aperture, edge);
    const Real scale = 1 / (255.0L * (options.block << (options.aperture - 1)));
    const auto block_sum = [&](const Array& a, const Array& b) {
        return test::correlate(test::transform(a, b, [&](Real x, Real y) { return x * y * scale * scale; }),
                               test::constant({options.block, options.block}, 1), {edge.mode, 0});
    };
    const Array a = block_sum(g[0], g[0]);
    const Array b = block_sum(g[1], g[1]);
    const Array c = block_sum(g[0], g[1]);
    return test::generate(a.shape, [&](const Dims& at) {
        return a.at(at) * b.at(at) - std::pow(c.at(at), 2) - options.k * std::pow(a.at(at) + b.at(at), 2);
    });
}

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

/// In raster order, the positive scores inside a rim that win their 3 x 3 window, where the last of equals wins.
Points peaks(const Array& scores, int64_t rim) {
    Points points;
    const auto score = [&](int64_t y, int64_t x) {
        return y < 0 || x < 0 || y >= scores.shape[0] || x >= scores.shape[1] ? 0 : scores.at({y, x});
    };
    for (int64_t y = rim; y < scores.shape[0] - rim; ++y) {
        for (int64_t x = rim; x < scores.shape[1] - rim; ++x) {
            bool wins = score(y, x) > 0;
            for (int64_t i = 0; i < 9 && wins; ++i) {
                const Real other = score(y + i / 3 - 1, x + i % 3 - 1);
                wins = i <= 4 ? score(y, x) >= other : score(y, x) > other;
            }
            if (wins)
                points.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(score(y, x))});
        }
    }
    return points;
}

Array fast_scores(const Array& image, Real threshold) {
    constexpr std::array<int64_t, 16> circle{0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
    return test::generate(image.shape, [&](const Dims& at) -> Real {
        if (std::min({at[0], at[1], image.shape[0] - 1 - at[0], image.shape[1] - 1 - at[1]}) < 3)
            return 0;
        Real best = 0;
        for (std::size_t arc = 0; arc < 32; ++arc) {
            Real least = 255;
            for (std::size_t i = arc; i < arc + 9; ++i) {
                const Real change = image.at({at[0] + circle[(i + 12) % 16], at[1] + circle[i % 16]}) - image.at(at);
                least = std::min(least, arc < 16 ? change : -change);
            }
            best = std::max(best, least);
        }
        return best > threshold ? best - 1 : 0;
    });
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

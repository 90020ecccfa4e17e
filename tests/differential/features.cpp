// Edges, corners and tracks.

#include "support/features.hpp"
#include "differential/family.hpp"
#include "support/products.hpp"

#include <cmath>
#include <cstdint>
#include <vector>

namespace test::features {
namespace {

using std::uint8_t;

/// The border `valid` needs the `least` sides.
Dims image_shape(Trial& trial, int64_t least = 1) {
    return {trial.between(least, trial.size(20, 150)), trial.extent(least, trial.size(stays_small() ? 40 : 70, 300))};
}

/// A row of `x`, `y` and `last` for each point.
template <class Point, class Member>
Array table_of(const std::vector<Point>& points, Member last) {
    Array table = constant({std::ssize(points), 3}, 0);
    table.values.clear();
    for (const Point& point : points)
        table.values.insert(table.values.end(), {point.x, point.y, static_cast<Real>(point.*last)});
    return table;
}

} // namespace

DIFFERENTIAL_TEST_CASE("canny", 40, 1) {
    const Edge edge = trial.edge(true);
    const int larger = trial.pick({0, 0, 1, 2});
    const double scale = std::pow(12, larger);
    const im::CannyOptions options{.low = 200 * scale,
                                   .high = trial.pick({500, 800}) * scale,
                                   .aperture = 3 + 2 * larger,
                                   .norm = trial.pick({im::Norm::l1, im::Norm::l2}),
                                   .border = edge.as<wf::Border>(),
                                   .convention = im::Convention::acl};
    trial.note(edge.name() + ", aperture " + std::to_string(options.aperture));
    const Operand<uint8_t, B> x =
        trial.operand<uint8_t, B>(image_shape(trial, edge.mode == Edge::valid ? 9 : 1), 0, 255);
    trial.check("canny", im::canny(x.view, options), acl_canny(x.values, options, edge));
}

DIFFERENTIAL_TEST_CASE("corners", 60, 2) {
    const Edge edge = trial.edge(true);
    const Dims shape = image_shape(trial, edge.mode == Edge::valid ? 13 : 1);
    const Operand<uint8_t, B> x =
        trial.operand<uint8_t, B>(transform(trial.noise(shape, 0, 5), [](Real level) { return 51 * level; }));
    if (trial.turn(2) == 0) {
        const int threshold = trial.pick({0, 20, 51, 102});
        trial.check("fast_corners",
                    table_of(im::fast_corners(x.view, {.threshold = threshold, .rim = 3}), &im::Keypoint::strength),
                    table_of(peaks(fast_scores(x.values, threshold), 3), &im::Keypoint::strength));
        return;
    }
    const im::HarrisOptions options{
        .aperture = trial.pick({3, 3, 5, 7}), .block = trial.pick({3, 3, 5, 7}), .border = edge.as<wf::Border>()};
    trial.note(edge.name() + ", aperture and block " + to_text({options.aperture, options.block}));
    // The score is a difference of terms of the size of the squared trace, which a large `k` brings out.
    im::HarrisOptions trace_only = options;
    trace_only.k = 1;
    trial.check("harris_response", im::harris_response(x.view, options), harris(x.values, options, edge),
                {.absolute = 1e-6L * greatest_magnitude(harris(x.values, trace_only, edge))});
}

// There is no plain tracker. The reference is one thread of the CPU on contiguous copies, which image/ compares with
// OpenCV.
DIFFERENTIAL_TEST_CASE("tracking", 20, 1) {
    const Dims shape = image_shape(trial, 12);
    const Array scene = rounded(gaussian(trial.noise({shape[0] + 2, shape[1] + 2}, 0, 255), 5), wf::Rounding::half_up);
    const auto frame = [&] {
        const Dims corner{trial.between(0, 2), trial.between(0, 2)};
        return trial.operand<uint8_t, B>(
            generate(shape, [&](const Dims& at) { return scene.at({at[0] + corner[0], at[1] + corner[1]}); }));
    };
    const Operand<uint8_t, B> previous = frame();
    const Operand<uint8_t, B> next = frame();
    Points points(static_cast<std::size_t>(trial.between(1, trial.size(6, 300))));
    for (im::Keypoint& point : points) {
        point.x = static_cast<float>(trial.between(-8, 4 * shape[1] + 8)) / 4;
        point.y = static_cast<float>(trial.between(-8, 4 * shape[0] + 8)) / 4;
    }
    const im::TrackOptions options{.window = trial.pick({3, 4, 9, stays_small() ? 11 : 21}),
                                   .levels = trial.pick({1, 2, 3}),
                                   .iterations = trial.pick({1, 5, 10}),
                                   .border = trial.edge().template as<wf::Border>()};
    const Array tracks = table_of(im::track_points(previous.view, next.view, points, options), &im::Track::found);

    const Threads one(1);
    const wf::View<const uint8_t> from = tensor<uint8_t>(previous.values);
    const wf::View<const uint8_t> to = tensor<uint8_t>(next.values);
    trial.check("track_points", tracks, table_of(im::track_points(from, to, points, options), &im::Track::found));
}

} // namespace test::features

// Canny, Harris, FAST and Lucas-Kanade beside OpenCV, on a photograph enlarged to 1080p.

#include "in_turn.hpp"

#include <weft/image.hpp>
#include <weft/image_io.hpp>

#include <opencv2/core.hpp>
#include <opencv2/features.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace wf = weft;
namespace im = weft::image;

namespace {

using Image = wf::Tensor<std::uint8_t>;

template <class T>
cv::Mat as_mat(wf::Tensor<T>& image) {
    return {static_cast<int>(image.shape()[0]), static_cast<int>(image.shape()[1]), cv::DataType<T>::type,
            image.data()};
}

Image photograph() {
    Image original = im::to_gray(wf::load_image(WEFT_PHOTOGRAPH));
    Image photo = wf::empty<std::uint8_t>({1080, 1920});
    cv::resize(as_mat(original), as_mat(photo), {1920, 1080}, 0, 0, cv::INTER_CUBIC);
    return photo;
}

template <class Own, class Peer, class Agree>
void against_opencv(benchmark::State& state, const Own& own, const Peer& peer, const Agree& agree) {
    wf::set_num_threads(static_cast<int>(state.range(0)));
    cv::setNumThreads(static_cast<int>(state.range(0)));
    own();
    peer();
    if (!agree())
        state.SkipWithError("weft and OpenCV disagree");
    bench::time_in_turn(state, 2, bench::on_host("weft", own), {bench::on_host("opencv", peer)});
}

void canny(benchmark::State& state) {
    Image photo = photograph();
    Image edges;
    cv::Mat expected;
    against_opencv(
        state, [&] { edges = im::canny(photo, {.low = 50, .high = 150}); },
        [&] { cv::Canny(as_mat(photo), expected, 50, 150); },
        [&] { return cv::norm(as_mat(edges), expected, cv::NORM_INF) == 0; });
}

void harris_response(benchmark::State& state) {
    Image photo = photograph();
    wf::Tensor<float> scores;
    cv::Mat expected;
    against_opencv(
        state, [&] { scores = im::harris_response(photo, {.aperture = 3, .block = 3}); },
        [&] { cv::cornerHarris(as_mat(photo), expected, 3, 3, 0.04); },
        [&] { return cv::norm(as_mat(scores), expected, cv::NORM_INF | cv::NORM_RELATIVE) < 1e-5; });
}

void fast_corners(benchmark::State& state) {
    Image photo = photograph();
    std::vector<im::Keypoint> corners;
    std::vector<cv::KeyPoint> expected;
    const auto agree = [&] {
        std::vector<im::Keypoint> converted;
        for (const cv::KeyPoint& point : expected)
            converted.push_back({point.pt.x, point.pt.y, point.response});
        return corners == converted;
    };
    against_opencv(
        state, [&] { corners = im::fast_corners(photo, {.threshold = 20, .suppress = true, .keep_ties = false}); },
        [&] { cv::FAST(as_mat(photo), expected, 20, true); }, agree);
}

/// Both sides build their pyramids in each call.
void track_points(benchmark::State& state) {
    Image previous = photograph();
    Image next = empty_like(previous);
    cv::warpAffine(as_mat(previous), as_mat(next), cv::Matx23d(1.01, 0.015, -13, -0.015, 1.01, 9), {1920, 1080},
                   cv::INTER_LINEAR, cv::BORDER_REFLECT);
    const std::vector<im::Keypoint> points =
        im::harris_corners(previous, {.threshold = 0, .min_distance = 10, .max_corners = 1000});
    std::vector<cv::Point2f> starts;
    for (const im::Keypoint& point : points)
        starts.emplace_back(point.x, point.y);

    std::vector<im::Track> tracks;
    std::vector<cv::Point2f> ends;
    std::vector<std::uint8_t> found;
    const auto agree = [&] {
        std::size_t close = 0;
        for (std::size_t i = 0; i < tracks.size(); ++i)
            close += std::hypot(tracks[i].x - ends[i].x, tracks[i].y - ends[i].y) < 0.1F ? 1U : 0U;
        return tracks.size() == 1000 && close >= 990;
    };
    against_opencv(
        state, [&] { tracks = im::track_points(previous, next, points, {.window = 21, .levels = 4}); },
        [&] {
            cv::calcOpticalFlowPyrLK(as_mat(previous), as_mat(next), starts, ends, found, cv::noArray(), {21, 21}, 3);
        },
        agree);
}

void cases(benchmark::internal::Benchmark* family) {
    family->ArgName("threads")->UseManualTime()->Iterations(30)->Arg(1)->Arg(2);
}

BENCHMARK(canny)->Apply(cases);
BENCHMARK(harris_response)->Apply(cases);
BENCHMARK(fast_corners)->Apply(cases);
BENCHMARK(track_points)->Apply(cases);

} // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    benchmark::AddCustomContext("OpenCV", CV_VERSION);
    benchmark::RunSpecifiedBenchmarks();
}

// The vision functions beside OpenCV's, on a photograph enlarged to 1080p, with one thread and with two.
// Both sides allocate their outputs in the first call, and reuse them after that.
//
//     bench_vision [HEIGHT WIDTH]

#include "in_turn.hpp"
#include "limits.hpp"

#include <weft/image.hpp>
#include <weft/image_io.hpp>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#if defined(WEFT_BENCH_OPENCV_FEATURES)
#include <opencv2/features.hpp>
#include <opencv2/video/tracking.hpp>
#endif

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numbers>
#include <string>
#include <type_traits>
#include <vector>

namespace wf = weft;
namespace im = weft::image;

namespace {

using Image = wf::Tensor<std::uint8_t>;
using Mat = cv::Mat;

int height = 1080;
int width = 1920;

/// OpenCV's view of a tensor's memory.
template <class T>
Mat as_mat(wf::Tensor<T>& x) {
    using Known = std::conditional_t<std::is_same_v<T, std::uint32_t>, int, T>;
    const int channels = x.rank() == 3 ? static_cast<int>(x.shape()[2]) : 1;
    return {static_cast<int>(x.shape()[0]), static_cast<int>(x.shape()[1]),
            CV_MAKETYPE(cv::DataType<Known>::depth, channels), x.data()};
}

Image photograph(int channels) {
    const Image rgb =
        im::resize(wf::load_image(WEFT_PHOTOGRAPH), {height, width}, {.interpolation = im::Interpolation::bicubic});
    return channels == 3 ? rgb : Image(im::to_gray(rgb));
}

template <class T>
std::int64_t bytes(const wf::Tensor<T>& x) {
    return x.size() * std::int64_t{sizeof(T)};
}

void report_traffic(benchmark::State& state, std::int64_t read, std::int64_t written) {
    bench::report_limits(state, static_cast<int>(state.range(0)), {.read = read, .written = written});
}

template <class Own, class Peer, class Agree>
void compare(benchmark::State& state, const Own& own, const Peer& peer, const Agree& agree) {
    wf::set_num_threads(static_cast<int>(state.range(0)));
    cv::setNumThreads(static_cast<int>(state.range(0)));
    own();
    peer();
    if (!agree())
        state.SkipWithError("weft and OpenCV disagree");
    bench::time_in_turn(state, 3, bench::on_host("weft", own), {bench::on_host("opencv", peer)});
}

template <class Function>
void add(const std::string& name, const Function& function) {
    benchmark::RegisterBenchmark(name.c_str(), function)
        ->ArgName("threads")
        ->UseManualTime()
        ->Iterations(21)
        ->Arg(1)
        ->Arg(bench::all_cores());
}

/// A function from the photograph to an image, whose elements may differ from OpenCV's by `tolerance`.
template <class Own, class Peer>
void add(const std::string& name, int channels, double tolerance, const Own& own, const Peer& peer) {
    add(name, [=](benchmark::State& state) {
        Image photo = photograph(channels);
        const Mat input = as_mat(photo);
        wf::Tensor result = own(photo);
        Mat expected;
        const auto agree = [&] {
            // OpenCV's integral has one more row and column, at the start.
            const Mat ours = as_mat(result);
            const cv::Rect shared(cv::Point(expected.size() - ours.size()), ours.size());
            return cv::norm(ours, expected(shared), cv::NORM_INF) <= tolerance;
        };
        compare(state, [&] { result = own(photo); }, [&] { peer(input, expected); }, agree);
        report_traffic(state, bytes(photo), bytes(result));
    });
}

void nv12_to_rgb(benchmark::State& state) {
    const auto planes =
        im::rgb_to_nv12(slice(photograph(3), wf::range(0, height / 2 * 2), wf::range(0, width / 2 * 2)));
    Image y = planes.y;
    Image uv = planes.uv;
    Image result;
    Mat expected;
    compare(
        state, [&] { result = im::nv12_to_rgb(y, uv); },
        [&] { cv::cvtColorTwoPlane(as_mat(y), as_mat(uv), expected, cv::COLOR_YUV2RGB_NV12); },
        [&] { return cv::norm(as_mat(result), expected, cv::NORM_INF) <= 1; });
    report_traffic(state, bytes(y) + bytes(uv), bytes(result));
}

void add_pixel_functions() {
    add(
        "gray", 3, 0, [](const Image& x) { return im::to_gray(x); },
        [](const Mat& x, Mat& y) { cv::cvtColor(x, y, cv::COLOR_RGB2GRAY); });
    add("nv12_to_rgb", &nv12_to_rgb);
    add(
        "integral", 1, 0, [](const Image& x) { return im::integral(x); },
        [](const Mat& x, Mat& y) { cv::integral(x, y); });
    add(
        "equalize", 1, 0, [](const Image& x) { return im::equalize_histogram(x); },
        [](const Mat& x, Mat& y) { cv::equalizeHist(x, y); });
}

void add_filters() {
    add(
        "gaussian_5x5", 1, 0, [](const Image& x) { return im::gaussian_blur<5>(x); },
        [](const Mat& x, Mat& y) { cv::GaussianBlur(x, y, {5, 5}, 0); });
    add(
        "box_3x3", 1, 0, [](const Image& x) { return im::box_blur<3>(x); },
        [](const Mat& x, Mat& y) { cv::blur(x, y, {3, 3}); });
    add(
        "sobel_3x3", 1, 0, [](const Image& x) { return im::sobel_x<3>(x); },
        [](const Mat& x, Mat& y) { cv::Sobel(x, y, CV_16S, 1, 0); });
    add(
        "median_3x3", 1, 0, [](const Image& x) { return im::median_blur<3>(x); },
        [](const Mat& x, Mat& y) { cv::medianBlur(x, y, 3); });
    add(
        "dilate_3x3", 1, 0, [](const Image& x) { return im::dilate<3>(x); },
        [](const Mat& x, Mat& y) { cv::dilate(x, y, Mat()); });
    add(
        "median_5x5", 1, 0, [](const Image& x) { return im::median_blur<5>(x); },
        [](const Mat& x, Mat& y) { cv::medianBlur(x, y, 5); });

    // These have windows of run-time size.
    add(
        "gaussian_sigma_2", 1, 0, [](const Image& x) { return im::gaussian_blur(x, 2.0); },
        [](const Mat& x, Mat& y) { cv::GaussianBlur(x, y, {}, 2.0); });
    add(
        "box_9x15", 1, 0, [](const Image& x) { return im::box_blur(x, {9, 15}); },
        [](const Mat& x, Mat& y) { cv::blur(x, y, {15, 9}); });
    add(
        "correlate_3x3", 1, 0,
        [](const Image& x) { return im::correlate(x, {{1, 2, 3}, {-4, 9, 6}, {-2, 3, -2}}, {.divisor = 16}); },
        [](const Mat& x, Mat& y) { cv::filter2D(x, y, -1, cv::Matx33f(1, 2, 3, -4, 9, 6, -2, 3, -2) * (1.0F / 16)); });
    add(
        "dilate_9x9", 1, 0, [](const Image& x) { return im::dilate(x, 9); },
        [](const Mat& x, Mat& y) { cv::dilate(x, y, Mat::ones(9, 9, CV_8UC1)); });
    add(
        "median_9x9", 1, 0, [](const Image& x) { return im::median_blur(x, 9); },
        [](const Mat& x, Mat& y) { cv::medianBlur(x, y, 9); });
}

void add_geometry(int channels, const std::string& suffix) {
    // 15 degrees about the centre.
    const double c = std::cos(std::numbers::pi / 12);
    const double s = std::sin(std::numbers::pi / 12);
    const double x0 = width / 2.0;
    const double y0 = height / 2.0;
    const wf::Tensor<double> matrix = {{c, s, x0 * (1 - c) - y0 * s}, {-s, c, x0 * s + y0 * (1 - c)}};
    add(
        "pyr_down" + suffix, channels, 0, [](const Image& x) { return im::pyr_down(x); },
        [](const Mat& x, Mat& y) { cv::pyrDown(x, y); });
    add(
        "resize" + suffix, channels, 0, [](const Image& x) { return im::resize(x, {height * 3 / 2, width * 3 / 2}); },
        [](const Mat& x, Mat& y) { cv::resize(x, y, {width * 3 / 2, height * 3 / 2}); });
    add(
        "warp_affine" + suffix, channels, 1,
        [=](const Image& x) { return im::warp_affine(x, matrix, {height, width}); },
        [=](const Mat& x, Mat& y) { cv::warpAffine(x, y, cv::Matx23d(matrix.data()), x.size()); });
}

void harris_response(benchmark::State& state) {
    Image photo = photograph(1);
    wf::Tensor<float> scores;
    Mat expected;
    compare(
        state, [&] { scores = im::harris_response(photo, {.aperture = 3, .block = 3}); },
        [&] { cv::cornerHarris(as_mat(photo), expected, 3, 3, 0.04); },
        [&] { return cv::norm(as_mat(scores), expected, cv::NORM_INF | cv::NORM_RELATIVE) < 2e-6; });
    report_traffic(state, bytes(photo), bytes(scores));
}

#if defined(WEFT_BENCH_OPENCV_FEATURES)

void fast_corners(benchmark::State& state) {
    Image photo = photograph(1);
    std::vector<im::Keypoint> corners;
    std::vector<cv::KeyPoint> expected;
    const auto agree = [&] {
        std::vector<im::Keypoint> converted;
        for (const cv::KeyPoint& point : expected)
            converted.push_back({point.pt.x, point.pt.y, point.response});
        return corners == converted;
    };
    compare(
        state, [&] { corners = im::fast_corners(photo, {.threshold = 20, .suppress = true, .keep_ties = false}); },
        [&] { cv::FAST(as_mat(photo), expected, 20, true); }, agree);
    report_traffic(state, bytes(photo), 0);
}

/// Both sides build their pyramids in each call.
void track_points(benchmark::State& state) {
    Image previous = photograph(1);
    Image next = empty_like(previous);
    cv::warpAffine(as_mat(previous), as_mat(next), cv::Matx23d(1.01, 0.015, -13, -0.015, 1.01, 9), {width, height},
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
    compare(
        state, [&] { tracks = im::track_points(previous, next, points, {.window = 21, .levels = 4}); },
        [&] {
            cv::calcOpticalFlowPyrLK(as_mat(previous), as_mat(next), starts, ends, found, cv::noArray(), {21, 21}, 3);
        },
        agree);
}

#endif

/// One of OpenCV's maps, which is found by undistorting the coordinates along an axis themselves.
Mat undistortion_map(const wf::Shape& size, std::size_t axis, const wf::Tensor<double>& camera,
                     const std::vector<double>& distortion, im::Lens lens) {
    const auto ramp = reshape(wf::arange<float>(size[axis]), axis == 0 ? wf::Shape{-1, 1} : wf::Shape{1, -1});
    wf::Tensor<float> map = im::undistort(wf::eval(broadcast_to(ramp, size)), camera, distortion, {.lens = lens});
    return as_mat(map).clone();
}

/// From NV12 or YUYV to a normalised (1, 3, side, side) input. OpenCV is given its maps, and converts each plane to
/// floats by itself, which is faster than `blobFromImage`.
void preprocess(benchmark::State& state, int side, bool undistorts, bool is_packed = false) {
    const int rows = height / 2 * 2;
    const int columns = width / 2 * 2;
    const auto planes = im::rgb_to_nv12(slice(photograph(3), wf::range(0, rows), wf::range(0, columns)));
    Image y = planes.y;
    Image uv = planes.uv;
    Image yuyv = is_packed ? Image(im::rgb_to_yuyv(im::nv12_to_rgb(y, uv))) : Image();
    const wf::Tensor<float> mean = {123.7F, 116.3F, 103.5F};
    const wf::Tensor<float> gain = {1 / 58.4F, 1 / 57.1F, 1 / 57.4F};
    const wf::Tensor<double> camera = {{0.8 * columns, 0, 0.5 * columns}, {0, 0.8 * columns, 0.5 * rows}, {0, 0, 1}};
    const std::vector<double> distortion{-0.28, 0.09, 0.002, -0.001};
    wf::Tensor<float> input;
    const auto finish = [&](const auto& rgb) {
        input = expand_dims(transpose((wf::cast<float>(im::letterbox(rgb, {side, side})) - mean) * gain, {2, 0, 1}), 0);
    };
    const auto own = [&] {
        const auto rgb = is_packed ? im::yuyv_to_rgb(yuyv) : im::nv12_to_rgb(y, uv);
        undistorts ? finish(im::undistort(rgb, camera, distortion)) : finish(rgb);
    };

    const Mat map_x = undistortion_map({rows, columns}, 1, camera, distortion, im::Lens::pinhole);
    const Mat map_y = undistortion_map({rows, columns}, 0, camera, distortion, im::Lens::pinhole);
    const double scale = static_cast<double>(side) / std::max(rows, columns);
    const cv::Size size(cvRound(columns * scale), cvRound(rows * scale));
    Mat rgb;
    Mat straight;
    Mat boxed(side, side, CV_8UC3, cv::Scalar::all(114));
    Mat inner = boxed(cv::Rect(cv::Point((cv::Size(side, side) - size) / 2), size));
    std::vector<Mat> channels;
    wf::Tensor<float> expected = wf::empty<float>({1, 3, side, side});
    const auto peer = [&] {
        if (is_packed)
            cv::cvtColor(as_mat(yuyv), rgb, cv::COLOR_YUV2RGB_YUYV);
        else
            cv::cvtColorTwoPlane(as_mat(y), as_mat(uv), rgb, cv::COLOR_YUV2RGB_NV12);
        if (undistorts)
            cv::remap(rgb, straight, map_x, map_y, cv::INTER_LINEAR);
        cv::resize(undistorts ? straight : rgb, inner, size);
        cv::split(boxed, channels);
        for (int c = 0; c < 3; ++c)
            channels[static_cast<std::size_t>(c)].convertTo(Mat(side, side, CV_32F, &expected(0, c, 0, 0)), CV_32F,
                                                            gain(c), -mean(c) * gain(c));
    };
    compare(state, own, peer, [&] { return item(max(abs(input - expected))) < 2.5F / 57; });
    report_traffic(state, is_packed ? bytes(yuyv) : bytes(y) + bytes(uv), bytes(input));
}

void add_camera_functions() {
    // At 1080p, 640 takes every third pixel, and 608 blends four for each.
    for (const int side : {640, 608}) {
        add("preprocess_" + std::to_string(side), [=](benchmark::State& state) { preprocess(state, side, false); });
        add("preprocess_undistorted_" + std::to_string(side),
            [=](benchmark::State& state) { preprocess(state, side, true); });
        add("preprocess_yuyv_" + std::to_string(side),
            [=](benchmark::State& state) { preprocess(state, side, false, true); });
    }
    add(
        "rgb_to_hsv", 3, 0, [](const Image& x) { return im::rgb_to_hsv(x); },
        [](const Mat& x, Mat& y) { cv::cvtColor(x, y, cv::COLOR_RGB2HSV); });
    add(
        "hsv_to_rgb", 3, 1, [](const Image& x) { return im::hsv_to_rgb(x); },
        [](const Mat& x, Mat& y) { cv::cvtColor(x, y, cv::COLOR_HSV2RGB); });
    add(
        "demosaic", 1, 0, [](const Image& x) { return im::demosaic(x, im::Bayer::rggb); },
        [](const Mat& x, Mat& y) { cv::cvtColor(x, y, cv::COLOR_BayerBG2RGB); });
    add(
        "letterbox", 3, 0, [](const Image& x) { return im::letterbox(x, {640, 640}); },
        [resized = std::make_shared<Mat>()](const Mat& x, Mat& y) {
            const double scale = 640.0 / std::max(height, width);
            cv::resize(x, *resized, {cvRound(width * scale), cvRound(height * scale)});
            const cv::Size bars = cv::Size(640, 640) - resized->size();
            cv::copyMakeBorder(*resized, y, bars.height / 2, (bars.height + 1) / 2, bars.width / 2,
                               (bars.width + 1) / 2, cv::BORDER_CONSTANT, cv::Scalar::all(114));
        });

    // OpenCV is given its maps.
    const wf::Tensor<double> camera = {{0.8 * width, 0, 0.5 * width}, {0, 0.8 * width, 0.5 * height}, {0, 0, 1}};
    const std::vector<double> distortion{-0.28, 0.09, 0.002, -0.001};
    for (const im::Lens lens : {im::Lens::pinhole, im::Lens::fisheye}) {
        const auto map_of = [&](std::size_t axis) {
            return undistortion_map({height, width}, axis, camera, distortion, lens);
        };
        add(
            lens == im::Lens::pinhole ? "undistort" : "undistort_fisheye", 3, 1,
            [=](const Image& x) { return im::undistort(x, camera, distortion, {.lens = lens}); },
            [map_x = map_of(1), map_y = map_of(0)](const Mat& x, Mat& y) {
                cv::remap(x, y, map_x, map_y, cv::INTER_LINEAR);
            });
    }
}

void add_contrast_functions() {
    add(
        "otsu", 1, 0, [](const Image& x) { return im::threshold(x, im::otsu_level(x)); },
        [](const Mat& x, Mat& y) { cv::threshold(x, y, 0, 255, cv::THRESH_OTSU); });
    add(
        "adaptive_threshold", 1, 0, [](const Image& x) { return im::adaptive_threshold(x); },
        [](const Mat& x, Mat& y) {
            cv::adaptiveThreshold(x, y, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, 15, 5);
        });
    for (const int channels : {1, 3})
        add(
            channels == 1 ? "bilateral" : "bilateral_rgb", channels, 1,
            [](const Image& x) { return im::bilateral_filter(x); },
            [](const Mat& x, Mat& y) { cv::bilateralFilter(x, y, 5, 30, 3); });
    add(
        "clahe", 1, 0, [](const Image& x) { return im::clahe(x); },
        [clahe = cv::createCLAHE(2)](const Mat& x, Mat& y) { clahe->apply(x, y); });
    for (const int side : {16, 32, 64})
        add(
            "match_template_" + std::to_string(side), 1, 0.01,
            [=](const Image& x) {
                return im::match_template(
                    x, slice(x, wf::range(height / 2, height / 2 + side), wf::range(width / 2, width / 2 + side)));
            },
            [=](const Mat& x, Mat& y) {
                cv::matchTemplate(x, x(cv::Rect(width / 2, height / 2, side, side)), y, cv::TM_CCOEFF_NORMED);
            });
}

void connected_components(benchmark::State& state) {
    Image mask = im::threshold(photograph(1), 128);
    im::Components<> found;
    Mat labels;
    Mat stats;
    Mat centroids;
    compare(
        state, [&] { found = im::connected_components(mask); },
        [&] { cv::connectedComponentsWithStats(as_mat(mask), labels, stats, centroids); },
        [&] { return found.count == stats.rows && found.areas(0) == stats.at<int>(0, cv::CC_STAT_AREA); });
    report_traffic(state, bytes(mask), bytes(found.labels));
}

void distance_transform(benchmark::State& state) {
    constexpr int euclidean = 2; // cv::DIST_L2, which OpenCV 5 declares in another module
    Image mask = im::threshold(photograph(1), 128);
    wf::Tensor<float> distances;
    Mat expected;
    compare(
        state, [&] { distances = im::distance_transform(mask); },
        [&] { cv::distanceTransform(as_mat(mask), expected, euclidean, cv::DIST_MASK_PRECISE); },
        [&] { return cv::norm(as_mat(distances), expected, cv::NORM_INF) < 1e-3; });
    report_traffic(state, bytes(mask), bytes(distances));
}

void find_contours(benchmark::State& state) {
    Image mask = im::threshold(photograph(1), 128);
    std::vector<im::Contour> contours;
    std::vector<std::vector<cv::Point>> expected;
    compare(
        state, [&] { contours = im::find_contours(mask); },
        [&] { cv::findContours(as_mat(mask), expected, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE); },
        [&] { return contours.size() == expected.size() && contours.back().points.size() == expected.back().size(); });
    report_traffic(state, bytes(mask), 0);
}

void add_features() {
    add("connected_components", &connected_components);
    add("distance_transform", &distance_transform);
    add("find_contours", &find_contours);
    add(
        "canny", 1, 0, [](const Image& x) { return im::canny(x, {.low = 50, .high = 150}); },
        [](const Mat& x, Mat& y) { cv::Canny(x, y, 50, 150); });
    add("harris_response", &harris_response);
#if defined(WEFT_BENCH_OPENCV_FEATURES)
    add("fast_corners", &fast_corners);
    add("track_points", &track_points);
#endif
}

} // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    if (argc == 3) {
        height = std::stoi(argv[1]);
        width = std::stoi(argv[2]);
    }
    add_pixel_functions();
    add_filters();
    add_geometry(1, "");
    add_geometry(3, "_rgb");
    add_camera_functions();
    add_contrast_functions();
    add_features();
    benchmark::AddCustomContext("OpenCV", CV_VERSION);
    benchmark::RunSpecifiedBenchmarks();
}

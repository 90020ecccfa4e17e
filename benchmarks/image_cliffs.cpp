// Vision functions at the extremes of their sizes, on a 1080p frame and one thread, beside OpenCV.

#include "in_turn.hpp"

#include <weft/image.hpp>

#include <opencv2/imgproc.hpp>

#include <array>
#include <cstdint>
#include <random>

namespace wf = weft;
namespace im = weft::image;
using std::uint8_t;

namespace {

constexpr int height = 1080;
constexpr int width = 1920;

/// Noise, which `weft` and `opencv` each turn into a result of their own.
template <class T, class Result = T, class Weft, class OpenCv>
void compare(benchmark::State& state, int channels, const Weft& weft, const OpenCv& opencv,
             cv::Size size = {width, height}) {
    wf::set_num_threads(1);
    cv::setNumThreads(1);
    std::minstd_rand random(static_cast<std::uint32_t>(channels));
    wf::Tensor<T> frame = wf::empty<T>({size.height, size.width, channels});
    for (T& element : frame)
        element = static_cast<T>(random() % 256);
    const cv::Mat mat(size, CV_MAKETYPE(cv::DataType<T>::depth, channels), frame.data());
    wf::Tensor<Result> ours;
    cv::Mat theirs;
    bench::time_in_turn(state, 1, bench::on_host("weft", [&] { ours = weft(frame); }),
                        {bench::on_host("opencv", [&] { opencv(mat, theirs); })});
}

int argument(const benchmark::State& state) {
    return static_cast<int>(state.range(0));
}

void resize_to_same_size(benchmark::State& state) {
    compare<uint8_t>(
        state, 3, [](const auto& x) { return im::resize(x, {height, width}); },
        [](const cv::Mat& x, cv::Mat& out) { cv::resize(x, out, {width, height}); });
}

/// The argument is the number of channels.
void resize_by_area_to_8(benchmark::State& state) {
    compare<uint8_t>(
        state, argument(state), [](const auto& x) { return im::resize(x, {8, 8}, {im::Interpolation::area}); },
        [](const cv::Mat& x, cv::Mat& out) { cv::resize(x, out, {8, 8}, 0, 0, cv::INTER_AREA); });
}

void warp(benchmark::State& state, std::array<double, 6> matrix) {
    compare<uint8_t>(
        state, 1, [&](const auto& x) { return im::warp_affine(x, wf::borrow(matrix.data(), {2, 3}), {height, width}); },
        [&](const cv::Mat& x, cv::Mat& out) {
            cv::warpAffine(x, out, cv::Mat(2, 3, CV_64F, matrix.data()), {width, height});
        });
}

void float_integral(benchmark::State& state) {
    compare<float>(
        state, 1, [](const auto& x) { return im::integral(x); },
        [](const cv::Mat& x, cv::Mat& out) { cv::integral(x, out, CV_32F); });
}

/// The rows of the frame are 2048 bytes apart.
void padded_nv12_to_rgb(benchmark::State& state) {
    compare<uint8_t>(
        state, 1,
        [](const auto& x) {
            const auto rows = [&](int first, int end) {
                return slice(x, wf::range(first, end), wf::range(0, width), 0);
            };
            return im::nv12_to_rgb(rows(0, height), rows(height, height * 3 / 2));
        },
        [](const cv::Mat& x, cv::Mat& out) { cv::cvtColor(x.colRange(0, width), out, cv::COLOR_YUV2RGB_NV12); },
        {2048, height * 3 / 2});
}

/// The arguments of these two are the width of the image and its number of channels.
void narrow_gaussian(benchmark::State& state) {
    compare<uint8_t>(
        state, static_cast<int>(state.range(1)), [](const auto& x) { return im::gaussian_blur<5>(x); },
        [](const cv::Mat& x, cv::Mat& out) { cv::GaussianBlur(x, out, {5, 5}, 0); }, {argument(state), 20'000});
}

void narrow_dilate(benchmark::State& state) {
    compare<uint8_t>(
        state, static_cast<int>(state.range(1)), [](const auto& x) { return im::dilate<3>(x); },
        [](const cv::Mat& x, cv::Mat& out) { cv::dilate(x, out, cv::Mat()); }, {argument(state), 20'000});
}

void box(benchmark::State& state) {
    const int side = argument(state);
    compare<uint8_t>(
        state, 1, [&](const auto& x) { return im::box_blur(x, side); },
        [&](const cv::Mat& x, cv::Mat& out) { cv::blur(x, out, {side, side}); });
}

void dilate(benchmark::State& state) {
    const int side = argument(state);
    compare<uint8_t>(
        state, 1, [&](const auto& x) { return im::dilate(x, side); },
        [&](const cv::Mat& x, cv::Mat& out) { cv::dilate(x, out, cv::Mat::ones(side, side, CV_8U)); });
}

void median(benchmark::State& state) {
    const int side = argument(state);
    compare<uint8_t>(
        state, 1, [&](const auto& x) { return im::median_blur(x, side); },
        [&](const cv::Mat& x, cv::Mat& out) { cv::medianBlur(x, out, side); });
}

template <class T>
void correlate(benchmark::State& state) {
    const int side = argument(state);
    wf::Tensor<float> kernel = wf::random::uniform({side, side}, {.seed = 1}) / (side * side);
    const im::FilterKernel weights(kernel);
    compare<T>(
        state, 1, [&](const auto& x) { return im::correlate(x, weights); },
        [&](const cv::Mat& x, cv::Mat& out) { cv::filter2D(x, out, -1, cv::Mat(side, side, CV_32F, kernel.data())); });
}

/// The arguments are the side of the patch and the number of channels.
template <class T>
void match_template(benchmark::State& state) {
    const int side = argument(state);
    compare<T, float>(
        state, static_cast<int>(state.range(1)),
        [&](const auto& x) { return im::match_template(x, slice(x, wf::range(0, side), wf::range(0, side))); },
        [&](const cv::Mat& x, cv::Mat& out) {
            cv::matchTemplate(x, x(cv::Rect(0, 0, side, side)), out, cv::TM_CCOEFF_NORMED);
        });
}

void in_turns(benchmark::internal::Benchmark* benchmark) {
    benchmark->UseManualTime()->Iterations(7);
}

BENCHMARK(resize_to_same_size)->Apply(in_turns);
BENCHMARK(resize_by_area_to_8)->Arg(1)->Arg(3)->Apply(in_turns);
BENCHMARK_CAPTURE(warp, shift, {1, 0, 17, 0, 1, -5})->Apply(in_turns);
BENCHMARK_CAPTURE(warp, mostly_border, {0.2, 0.05, 700, -0.05, 0.2, 400})->Apply(in_turns);
BENCHMARK_CAPTURE(warp, enlarging_by_8, {8, 0, 0, 0, 8, 0})->Apply(in_turns);
BENCHMARK(float_integral)->Apply(in_turns);
BENCHMARK(padded_nv12_to_rgb)->Apply(in_turns);
BENCHMARK(narrow_gaussian)->ArgsProduct({{1, 4, 8, 48}, {1, 3}})->Apply(in_turns);
BENCHMARK(narrow_dilate)->ArgsProduct({{1, 4, 8, 48}, {1, 3}})->Apply(in_turns);
BENCHMARK(box)->Arg(15)->Arg(17)->Arg(31)->Arg(101)->Apply(in_turns);
BENCHMARK(dilate)->Arg(9)->Arg(21)->Apply(in_turns);
BENCHMARK(median)->Arg(11)->Arg(13)->Arg(31)->Apply(in_turns);
BENCHMARK(correlate<uint8_t>)->Arg(13)->Arg(15)->Arg(64)->Apply(in_turns);
BENCHMARK(correlate<float>)->Arg(13)->Arg(15)->Arg(64)->Apply(in_turns);
BENCHMARK(match_template<uint8_t>)->ArgsProduct({{16, 32, 64, 200}, {1, 3}})->Apply(in_turns);
BENCHMARK(match_template<float>)->ArgsProduct({{8, 16, 64, 200}, {1, 3}})->Apply(in_turns);

} // namespace

BENCHMARK_MAIN();

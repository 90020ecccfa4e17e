// The filters beside OpenCV's, on a grey photograph enlarged to 1080p. The argument is the number of threads.

#include "in_turn.hpp"

#include <weft/image.hpp>
#include <weft/image_io.hpp>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include <cstdint>
#include <cstring>

namespace wf = weft;
namespace im = weft::image;

namespace {

using Gray = wf::Tensor<std::uint8_t>;

/// Both outputs are allocated by the first call and reused after that.
template <class Ours, class Theirs>
void against_opencv(benchmark::State& state, Ours ours, Theirs theirs) {
    wf::set_num_threads(static_cast<int>(state.range(0)));
    cv::setNumThreads(static_cast<int>(state.range(0)));

    Gray photo = wf::empty<std::uint8_t>({1080, 1920});
    cv::Mat input(1080, 1920, CV_8UC1, photo.data());
    Gray original = im::to_gray(wf::load_image(WEFT_PHOTOGRAPH));
    const cv::Size size(static_cast<int>(original.shape()[1]), static_cast<int>(original.shape()[0]));
    cv::resize(cv::Mat(size, CV_8UC1, original.data()), input, input.size(), 0, 0, cv::INTER_CUBIC);

    auto result = wf::eval(ours(photo));
    cv::Mat expected;
    theirs(input, expected);
    if (std::memcmp(expected.data, result.data(), expected.total() * expected.elemSize()) != 0)
        state.SkipWithError("weft and OpenCV disagree");
    bench::time_in_turn(state, 4, bench::on_host("weft", [&] { result = ours(photo); }),
                        {bench::on_host("opencv", [&] { theirs(input, expected); })});
}

void gaussian_5x5(benchmark::State& state) {
    against_opencv(
        state, [](const Gray& x) { return im::gaussian_blur<5>(x); },
        [](const cv::Mat& x, cv::Mat& out) { cv::GaussianBlur(x, out, {5, 5}, 0); });
}

void box_3x3(benchmark::State& state) {
    against_opencv(
        state, [](const Gray& x) { return im::box_blur<3>(x); },
        [](const cv::Mat& x, cv::Mat& out) { cv::blur(x, out, {3, 3}); });
}

void sobel_3x3(benchmark::State& state) {
    against_opencv(
        state, [](const Gray& x) { return im::sobel_x<3>(x); },
        [](const cv::Mat& x, cv::Mat& out) { cv::Sobel(x, out, CV_16S, 1, 0); });
}

void median_3x3(benchmark::State& state) {
    against_opencv(
        state, [](const Gray& x) { return im::median_blur<3>(x); },
        [](const cv::Mat& x, cv::Mat& out) { cv::medianBlur(x, out, 3); });
}

void dilate_3x3(benchmark::State& state) {
    against_opencv(
        state, [](const Gray& x) { return im::dilate<3>(x); },
        [](const cv::Mat& x, cv::Mat& out) { cv::dilate(x, out, cv::Mat()); });
}

void median_5x5(benchmark::State& state) {
    against_opencv(
        state, [](const Gray& x) { return im::median_blur<5>(x); },
        [](const cv::Mat& x, cv::Mat& out) { cv::medianBlur(x, out, 5); });
}

// The rest have windows of run-time size.

void gaussian_sigma_2(benchmark::State& state) {
    against_opencv(
        state, [](const Gray& x) { return im::gaussian_blur(x, 2.0); },
        [](const cv::Mat& x, cv::Mat& out) { cv::GaussianBlur(x, out, {}, 2.0); });
}

void box_9x15(benchmark::State& state) {
    against_opencv(
        state, [](const Gray& x) { return im::box_blur(x, {9, 15}); },
        [](const cv::Mat& x, cv::Mat& out) { cv::blur(x, out, {15, 9}); });
}

void correlate_3x3(benchmark::State& state) {
    const cv::Matx33f kernel = cv::Matx33f(1, 2, 3, -4, 9, 6, -2, 3, -2) * (1.0F / 16);
    against_opencv(
        state, [](const Gray& x) { return im::correlate(x, {{1, 2, 3}, {-4, 9, 6}, {-2, 3, -2}}, {.divisor = 16}); },
        [&](const cv::Mat& x, cv::Mat& out) { cv::filter2D(x, out, -1, kernel); });
}

void dilate_9x9(benchmark::State& state) {
    const cv::Mat mask = cv::Mat::ones(9, 9, CV_8UC1);
    against_opencv(
        state, [](const Gray& x) { return im::dilate(x, 9); },
        [&](const cv::Mat& x, cv::Mat& out) { cv::dilate(x, out, mask); });
}

void median_9x9(benchmark::State& state) {
    against_opencv(
        state, [](const Gray& x) { return im::median_blur(x, 9); },
        [](const cv::Mat& x, cv::Mat& out) { cv::medianBlur(x, out, 9); });
}

void threads(benchmark::internal::Benchmark* family) {
    family->ArgName("threads")->UseManualTime()->Iterations(30)->Arg(1)->Arg(2);
}

BENCHMARK(gaussian_5x5)->Apply(threads);
BENCHMARK(box_3x3)->Apply(threads);
BENCHMARK(sobel_3x3)->Apply(threads);
BENCHMARK(median_3x3)->Apply(threads);
BENCHMARK(dilate_3x3)->Apply(threads);
BENCHMARK(median_5x5)->Apply(threads);
BENCHMARK(gaussian_sigma_2)->Apply(threads);
BENCHMARK(box_9x15)->Apply(threads);
BENCHMARK(correlate_3x3)->Apply(threads);
BENCHMARK(dilate_9x9)->Apply(threads);
BENCHMARK(median_9x9)->Apply(threads);

} // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    benchmark::AddCustomContext("OpenCV", CV_VERSION);
    benchmark::RunSpecifiedBenchmarks();
}

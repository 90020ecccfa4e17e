// Colour conversion and statistics beside OpenCV, on a photograph enlarged to 1080p.

#include "in_turn.hpp"

#include <weft/image.hpp>
#include <weft/image_io.hpp>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include <cstdint>

namespace wf = weft;
namespace im = weft::image;

namespace {

using Bytes = wf::Tensor<std::uint8_t>;

constexpr int height = 1080;
constexpr int width = 1920;

/// OpenCV's view of a tensor's memory.
template <class T>
cv::Mat mat(wf::Tensor<T>& x, int depth = CV_8U) {
    const int channels = x.rank() == 3 ? static_cast<int>(x.shape()[2]) : 1;
    return {static_cast<int>(x.shape()[0]), static_cast<int>(x.shape()[1]), CV_MAKETYPE(depth, channels), x.data()};
}

Bytes photograph() {
    Bytes original = wf::load_image(WEFT_PHOTOGRAPH);
    Bytes photo = wf::empty<std::uint8_t>({height, width, 3});
    cv::resize(mat(original), mat(photo), {width, height}, 0, 0, cv::INTER_CUBIC);
    return photo;
}

/// Both sides allocate their outputs in the first call. `error` then gives the largest difference between them.
template <class Own, class Peer, class Error>
void against_opencv(benchmark::State& state, Own own, Peer peer, Error error, double tolerance = 0) {
    wf::set_num_threads(static_cast<int>(state.range(0)));
    cv::setNumThreads(static_cast<int>(state.range(0)));
    own();
    peer();
    if (error() > tolerance)
        state.SkipWithError("weft and OpenCV disagree");
    else
        bench::time_in_turn(state, 4, bench::on_host("weft", own), {bench::on_host("opencv", peer)});
}

void gray(benchmark::State& state) {
    Bytes rgb = photograph();
    Bytes result;
    cv::Mat expected;
    against_opencv(
        state, [&] { result = im::to_gray(rgb); }, [&] { cv::cvtColor(mat(rgb), expected, cv::COLOR_RGB2GRAY); },
        [&] { return cv::norm(mat(result), expected, cv::NORM_INF); });
}

void nv12_to_rgb(benchmark::State& state) {
    const auto planes = im::rgb_to_nv12(photograph());
    Bytes y = planes.y;
    Bytes uv = planes.uv;
    Bytes result;
    cv::Mat expected;
    against_opencv(
        state, [&] { result = im::nv12_to_rgb(y, uv); },
        [&] { cv::cvtColorTwoPlane(mat(y), mat(uv), expected, cv::COLOR_YUV2RGB_NV12); },
        [&] { return cv::norm(mat(result), expected, cv::NORM_INF); }, 1);
}

void integral(benchmark::State& state) {
    Bytes image = im::to_gray(photograph());
    wf::Tensor<std::uint32_t> result;
    cv::Mat expected;
    against_opencv(
        state, [&] { result = im::integral(image); }, [&] { cv::integral(mat(image), expected); },
        [&] { return cv::norm(mat(result, CV_32S), expected({1, 1, width, height}), cv::NORM_INF); });
}

void equalize(benchmark::State& state) {
    Bytes image = im::to_gray(photograph());
    Bytes result;
    cv::Mat expected;
    against_opencv(
        state, [&] { result = im::equalize_histogram(image); }, [&] { cv::equalizeHist(mat(image), expected); },
        [&] { return cv::norm(mat(result), expected, cv::NORM_INF); });
}

void threads(benchmark::internal::Benchmark* family) {
    family->ArgName("threads")->UseManualTime()->Iterations(60)->Arg(1)->Arg(2);
}

BENCHMARK(gray)->Apply(threads);
BENCHMARK(nv12_to_rgb)->Apply(threads);
BENCHMARK(integral)->Apply(threads);
BENCHMARK(equalize)->Apply(threads);

} // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    benchmark::AddCustomContext("OpenCV", CV_VERSION);
    benchmark::RunSpecifiedBenchmarks();
}

// Pyramids, resizing and warping beside OpenCV, on a photograph enlarged to 1080p, in grey and in colour.

#include "in_turn.hpp"

#include <weft/image.hpp>
#include <weft/image_io.hpp>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include <cmath>
#include <cstdint>
#include <numbers>

namespace wf = weft;
namespace im = weft::image;

namespace {

using Image = wf::Tensor<std::uint8_t>;

cv::Mat as_mat(Image& image) {
    const wf::Shape shape = image.shape();
    return {static_cast<int>(shape[0]), static_cast<int>(shape[1]), shape.size() == 3 ? CV_8UC3 : CV_8UC1,
            image.data()};
}

template <class Own, class Peer>
void against_opencv(benchmark::State& state, double tolerance, Own own, Peer peer) {
    wf::set_num_threads(static_cast<int>(state.range(0)));
    cv::setNumThreads(static_cast<int>(state.range(0)));
    Image original = wf::load_image(WEFT_PHOTOGRAPH);
    Image photo = im::resize(original, {1080, 1920}, {.interpolation = im::Interpolation::bicubic});
    if (state.range(1) == 1)
        photo = Image(im::to_gray(photo));

    const cv::Mat input = as_mat(photo);
    Image result = own(photo);
    cv::Mat expected;
    peer(input, expected);
    if (cv::norm(as_mat(result), expected, cv::NORM_INF) > tolerance)
        state.SkipWithError("weft and OpenCV disagree");
    bench::time_in_turn(state, 4, bench::on_host("weft", [&] { result = own(photo); }),
                        {bench::on_host("opencv", [&] { peer(input, expected); })});
}

void pyr_down(benchmark::State& state) {
    against_opencv(
        state, 0, [](const Image& x) { return im::pyr_down(x); },
        [](const cv::Mat& x, cv::Mat& y) { cv::pyrDown(x, y); });
}

void resize_bilinear(benchmark::State& state) {
    against_opencv(
        state, 0, [](const Image& x) { return im::resize(x, {1620, 2880}); },
        [](const cv::Mat& x, cv::Mat& y) { cv::resize(x, y, {2880, 1620}); });
}

void warp_affine(benchmark::State& state) {
    // 15 degrees about the centre.
    const double c = std::cos(std::numbers::pi / 12);
    const double s = std::sin(std::numbers::pi / 12);
    const wf::Tensor<double> matrix = {{c, s, 960 * (1 - c) - 540 * s}, {-s, c, 960 * s + 540 * (1 - c)}};
    against_opencv(
        state, 1, [&](const Image& x) { return im::warp_affine(x, matrix, {1080, 1920}); },
        [&](const cv::Mat& x, cv::Mat& y) { cv::warpAffine(x, y, cv::Matx23d(matrix.data()), x.size()); });
}

void cases(benchmark::internal::Benchmark* family) {
    family->ArgNames({"threads", "channels"})->UseManualTime()->Iterations(30)->ArgsProduct({{1, 2}, {1, 3}});
}

BENCHMARK(pyr_down)->Apply(cases);
BENCHMARK(resize_bilinear)->Apply(cases);
BENCHMARK(warp_affine)->Apply(cases);

} // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    benchmark::AddCustomContext("OpenCV", CV_VERSION);
    benchmark::RunSpecifiedBenchmarks();
}

// The edge chain on one thread, beside OpenCV's calls for the same bytes, on a photograph enlarged to each size.

#include "in_turn.hpp"
#include "limits.hpp"
#include "workloads.hpp"

#include <weft/image_io.hpp>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

namespace {

/// The ways that OpenCV offers. Every output is allocated by the first call and reused after that.
class OpenCvEdges {
public:
    explicit OpenCvEdges(cv::Mat rgb) : rgb_(std::move(rgb)) {}

    /// Saturating the magnitudes to 8 bits does not change which exceed the threshold.
    void in_bytes() {
        gradients();
        cv::convertScaleAbs(x_, gray_);
        cv::convertScaleAbs(y_, blurred_);
        cv::add(gray_, blurred_, result_);
        cv::threshold(result_, result_, 60, 255, cv::THRESH_BINARY);
    }

    void in_shorts() {
        gradients();
        cv::absdiff(x_, 0, x_);
        cv::absdiff(y_, 0, y_);
        cv::add(x_, y_, x_);
        cv::compare(x_, 60, result_, cv::CMP_GT);
    }

    [[nodiscard]] bool gave(const wf::Tensor<std::uint8_t>& edges) const {
        return std::memcmp(result_.data, edges.data(), result_.total()) == 0;
    }

private:
    void gradients() {
        cv::cvtColor(rgb_, gray_, cv::COLOR_RGB2GRAY);
        cv::GaussianBlur(gray_, blurred_, {5, 5}, 0);
        cv::spatialGradient(blurred_, x_, y_);
    }

    cv::Mat rgb_;
    cv::Mat gray_;
    cv::Mat blurred_;
    cv::Mat x_;
    cv::Mat y_;
    cv::Mat result_;
};

template <class Chain>
void against_opencv(benchmark::State& state, Chain chain) {
    const int height = static_cast<int>(state.range(0));
    const int width = static_cast<int>(state.range(1));
    wf::set_num_threads(1);
    cv::setNumThreads(1);

    wf::Tensor<std::uint8_t> photo = wf::empty<std::uint8_t>({height, width, 3});
    cv::Mat rgb(height, width, CV_8UC3, photo.data());
    wf::Tensor<std::uint8_t> original = wf::load_image(WEFT_PHOTOGRAPH);
    const cv::Size size(static_cast<int>(original.shape()[1]), static_cast<int>(original.shape()[0]));
    cv::resize(cv::Mat(size, CV_8UC3, original.data()), rgb, rgb.size(), 0, 0, cv::INTER_CUBIC);

    OpenCvEdges opencv(rgb);
    wf::Tensor<std::uint8_t> result = chain(photo);
    const std::vector<bench::Contender> peers{bench::on_host("opencv_int16", [&] { opencv.in_shorts(); }),
                                              bench::on_host("opencv_uint8", [&] { opencv.in_bytes(); })};
    for (const bench::Contender& peer : peers) {
        peer.run(1);
        if (!opencv.gave(result))
            state.SkipWithError("weft and OpenCV disagree");
    }
    bench::time_in_turn(state, 4, bench::on_host("weft", [&] { result = chain(photo); }), peers);
    bench::report_limits(state, 1, {.read = photo.size(), .written = result.size()});
}

void edge_chain(benchmark::State& state) {
    against_opencv(state, [](const auto& rgb) { return bench::edges(rgb); });
}

void own_edge_chain(benchmark::State& state) {
    against_opencv(state, [](const auto& rgb) { return bench::own_edges(rgb); });
}

void sizes(benchmark::internal::Benchmark* family) {
    family->ArgNames({"height", "width"})->UseManualTime()->Iterations(60)->Args({1080, 1920});
}

BENCHMARK(edge_chain)->Apply(sizes)->Args({720, 1280})->Args({1079, 1917})->Args({2160, 3840});
BENCHMARK(own_edge_chain)->Apply(sizes);

} // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    benchmark::AddCustomContext("OpenCV", CV_VERSION);
    benchmark::RunSpecifiedBenchmarks();
}

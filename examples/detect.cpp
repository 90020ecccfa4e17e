// Finds the faces in a photograph or in a camera's raw frames, and draws a box around each.

#include "../src/run/command_line.hpp"
#include "models/yunet.hpp"

#include <weft/image_io.hpp>
#include <weft/opencl.hpp>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace wf = weft;
namespace im = weft::image;

namespace {

constexpr const char* usage = R"(usage: detect [OPTION...] MODEL INPUT
MODEL is YuNet as an ONNX file that takes any size. INPUT is a PNG, JPEG or PNM picture. For
each face it prints the frame's number, the box's left, top, right and bottom, and the score.
  --nv12 WxH      INPUT holds raw NV12 frames of this width and height; - is standard input
  --output FILE   where the picture, or the last frame, goes with its boxes (faces.png)
  --size N        the longer side of what the network sees (640)
  --threshold T   the least score of a face (0.6)
  --opencl        run on an OpenCL device
)";

template <class T>
T number(program::CommandLine& words, const std::string& option, T usual, T least, T most) {
    const std::string given = words.value(option, std::to_string(usual));
    std::istringstream text(given);
    T value{};
    if (!(text >> value) || !text.eof() || value < least || value > most) {
        std::ostringstream message;
        message << option << " takes a number from " << least << " to " << most << ", not \"" << given << '"';
        throw program::UsageError(message.str());
    }
    return value;
}

/// The height and the width of a frame.
wf::Shape frame_size(const std::string& given) {
    std::istringstream text(given);
    std::int64_t width = 0;
    std::int64_t height = 0;
    const auto suits = [](std::int64_t side) { return side >= 2 && side <= 16384 && side % 2 == 0; };
    if (!(text >> width) || text.get() != 'x' || !(text >> height) || !text.eof() || !suits(width) || !suits(height))
        throw program::UsageError("--nv12 takes an even width and height up to 16384, such as 1920x1080, not \"" +
                                  given + '"');
    return {height, width};
}

struct Request {
    explicit Request(program::CommandLine& words)
        : output(words.value("--output", "faces.png")),
          options{number<std::int64_t>(words, "--size", 640, 32, 4096), number(words, "--threshold", 0.6, 0.0, 1.0)},
          uses_opencl(words.flag("--opencl")) {
        for (const std::string& size : words.values("--nv12"))
            frame = frame_size(size);
        const std::vector<std::string>& files = words.operands();
        if (files.size() != 2)
            throw program::UsageError("give a model and one input");
        model = files[0];
        input = files[1];
        if (input == "-" && !frame)
            throw program::UsageError("standard input is only for frames, which need --nv12");
    }

    std::string model;
    std::string input;
    std::string output;
    models::FaceOptions options;
    bool uses_opencl;
    std::optional<wf::Shape> frame;
};

/// Frames of one size, from a file or a pipe.
class FrameReader {
public:
    explicit FrameReader(const std::string& path)
        : name_(path == "-" ? "standard input" : '"' + path + '"'),
          file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), [](std::FILE* file) { std::fclose(file); }) {
        if (file_ == nullptr)
            throw std::runtime_error("cannot open " + name_ + ": " + std::strerror(errno));
    }

    /// Returns false, and leaves the frame as it is, after the last one.
    bool read(wf::Tensor<std::uint8_t>& frame) {
        const std::size_t wanted = static_cast<std::size_t>(frame.size());
        const std::size_t bytes = std::fread(frame.data(), 1, wanted, file_.get());
        if (std::ferror(file_.get()) != 0)
            throw std::runtime_error("cannot read " + name_ + ": " + std::strerror(errno));
        if (bytes == 0 && count_ == 0)
            throw std::runtime_error(name_ + " has no frames");
        if (bytes != 0 && bytes != wanted)
            throw std::runtime_error("frame " + std::to_string(count_) + " of " + name_ + " is cut short: it has " +
                                     std::to_string(bytes) + " of " + std::to_string(wanted) + " bytes");
        ++count_;
        return bytes != 0;
    }

private:
    std::string name_;
    std::unique_ptr<std::FILE, void (*)(std::FILE*)> file_;
    std::int64_t count_ = 0;
};

void print(long long frame, const std::vector<models::Face>& faces) {
    for (const models::Face& face : faces)
        std::printf("%lld %.1f %.1f %.1f %.1f %.3f\n", frame, face.left, face.top, face.right, face.bottom, face.score);
    std::fflush(stdout);
}

void save(const std::string& path, wf::Tensor<std::uint8_t> rgb, const std::vector<models::Face>& faces) {
    const int scale = 2 + static_cast<int>(std::min<std::int64_t>(rgb.shape()[0] / 1000, 8));
    for (const models::Face& face : faces) {
        const im::Point corner{face.left, face.top};
        im::draw_box(rgb, corner, {face.right, face.bottom}, {0, 255, 0}, {.thickness = scale});
        const std::string label = std::to_string(std::lround(100 * face.score)) + "%";
        im::draw_text(rgb, label, {corner.x, std::max(corner.y - 10 * scale, 0)}, {0, 255, 0}, {.scale = scale});
    }
    wf::save_image(path, rgb);
}

template <wf::Backend B>
void detect_in_picture(const Request& request) {
    const wf::Tensor<std::uint8_t> rgb = wf::load_image(request.input, {.channels = 3});
    models::FaceDetector<B> detector(request.model, request.options);
    const std::vector<models::Face> faces = detector(im::rgb_to_bgr(wf::to<B>(rgb)));
    print(0, faces);
    save(request.output, rgb, faces);
}

template <wf::Backend B>
void detect_in_frames(const Request& request, std::int64_t height, std::int64_t width) {
    FrameReader reader(request.input);
    models::FaceDetector<B> detector(request.model, request.options);
    // The luma's rows come first, and then half as many of chroma.
    const auto luma = [&](const auto& frame) { return slice(frame, wf::range(0, height)); };
    const auto chroma = [&](const auto& frame) { return slice(frame, wf::range(height, wf::_)); };
    const auto detect = [&](const wf::Tensor<std::uint8_t, B>& frame) {
        return detector(im::nv12_to_bgr(luma(frame), chroma(frame)));
    };
    wf::Tensor<std::uint8_t> frame = wf::empty<std::uint8_t>({height * 3 / 2, width});
    std::vector<models::Face> faces;
    for (long long count = 0; reader.read(frame); ++count) {
        if constexpr (std::same_as<B, wf::Cpu>)
            faces = detect(frame);
        else
            faces = detect(wf::to<B>(frame));
        print(count, faces);
    }
    save(request.output, im::nv12_to_rgb(luma(frame), chroma(frame)), faces);
}

template <wf::Backend B>
void detect(const Request& request) {
    if (request.frame)
        detect_in_frames<B>(request, (*request.frame)[0], (*request.frame)[1]);
    else
        detect_in_picture<B>(request);
}

void run(program::CommandLine& words) {
    const Request request(words);
    if (request.uses_opencl)
        std::fprintf(stderr, "Running on %s\n", wf::opencl::device().name.c_str());
    request.uses_opencl ? detect<wf::OpenCL>(request) : detect<wf::Cpu>(request);
}

} // namespace

int main(int argc, char** argv) {
    return program::run_program("detect", usage, {argv + 1, argv + argc}, run);
}

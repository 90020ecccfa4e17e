// Finds corners in one frame, follows them into the next, and draws their paths over it. Given only one picture, it
// makes the next frame by turning and enlarging that a little.
//
//     tracking PICTURE [OUTPUT [NEXT_PICTURE]]

#include <weft/image.hpp>
#include <weft/image_io.hpp>
#include <weft/weft.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <system_error>
#include <vector>

namespace wf = weft;
namespace im = weft::image;

namespace {

using Picture = wf::Tensor<std::uint8_t>;

struct Color {
    std::uint8_t red;
    std::uint8_t green;
    std::uint8_t blue;
};

Picture load_gray(const char* path) {
    return im::to_gray(wf::load_image(path, {.channels = 3}));
}

// Turns by 3 degrees and enlarges by 3%, about the centre.
Picture moved(const Picture& frame) {
    const double c = 1.03 * std::cos(0.052);
    const double s = 1.03 * std::sin(0.052);
    const double x = static_cast<double>(frame.shape()[1]) / 2;
    const double y = static_cast<double>(frame.shape()[0]) / 2;
    const wf::Tensor<double> matrix = {{c, -s, x - c * x + s * y}, {s, c, y - s * x - c * y}};
    return im::warp_affine(frame, matrix, {frame.shape()[0], frame.shape()[1]}, {.border = wf::Border::mirror});
}

void draw_square(Picture& canvas, float x, float y, long radius, Color color) {
    for (long row = std::lround(y) - radius; row <= std::lround(y) + radius; ++row) {
        for (long column = std::lround(x) - radius; column <= std::lround(x) + radius; ++column) {
            if (row < 0 || row >= canvas.shape()[0] || column < 0 || column >= canvas.shape()[1])
                continue;
            canvas(row, column, 0) = color.red;
            canvas(row, column, 1) = color.green;
            canvas(row, column, 2) = color.blue;
        }
    }
}

void draw_path(Picture& canvas, const im::Keypoint& from, const im::Track& to) {
    const int steps = 1 + static_cast<int>(std::hypot(to.x - from.x, to.y - from.y));
    for (int step = 0; step < steps; ++step) {
        const float part = static_cast<float>(step) / static_cast<float>(steps);
        draw_square(canvas, std::lerp(from.x, to.x, part), std::lerp(from.y, to.y, part), 0, {255, 220, 0});
    }
    draw_square(canvas, to.x, to.y, 1, {0, 255, 90});
}

void track(const Picture& previous, const Picture& next, const char* output) {
    const std::vector<im::Keypoint> corners =
        im::harris_corners(previous, {.threshold = 1e-7, .min_distance = 14, .block = 5, .max_corners = 300});
    const std::vector<im::Track> tracks = im::track_points(previous, next, corners);
    // A track is trusted if it also leads back to its corner.
    const std::vector<im::Track> returns = im::track_points(next, previous, tracks);

    Picture canvas = broadcast_to(expand_dims(next - (next >> 2), 2), {next.shape()[0], next.shape()[1], 3});
    std::size_t followed = 0;
    for (std::size_t i = 0; i < corners.size(); ++i) {
        const float miss = std::hypot(returns[i].x - corners[i].x, returns[i].y - corners[i].y);
        if (tracks[i].found && returns[i].found && miss < 1) {
            draw_path(canvas, corners[i], tracks[i]);
            ++followed;
        } else {
            draw_square(canvas, corners[i].x, corners[i].y, 1, {255, 40, 40});
        }
    }
    wf::save_image(output, canvas);
    std::printf("Followed %zu of %zu corners\nWrote %s\n", followed, corners.size(), output);
}

} // namespace

int main(int argc, char** argv) {
    if (argc < 2 || argc > 4) {
        std::fputs("usage: tracking PICTURE [OUTPUT [NEXT_PICTURE]]\n", stderr);
        return 2;
    }
    const char* output = argc >= 3 ? argv[2] : "tracking.png";
    for (const char* picture : {argv[1], argv[argc == 4 ? 3 : 1]}) {
        if (std::error_code absent; std::filesystem::equivalent(picture, output, absent)) {
            std::fprintf(stderr, "tracking: the result would overwrite the picture \"%s\"\n", output);
            return 1;
        }
    }
    try {
        const Picture previous = load_gray(argv[1]);
        track(previous, argc == 4 ? load_gray(argv[3]) : moved(previous), output);
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

// Draws the manual's pictures of the edge chain, borders, interpolation and features.
//
//     manual_pictures examples/data docs/pictures

#include <weft/image.hpp>
#include <weft/image_io.hpp>
#include <weft/weft.hpp>

#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace wf = weft;
namespace im = weft::image;

namespace {

using Picture = wf::Tensor<std::uint8_t>;
using Tiles = std::vector<std::pair<std::string, Picture>>;

/// Tiles of one size, grey or RGB, side by side above their captions.
Picture in_a_row(const Tiles& tiles) {
    constexpr std::int64_t gap = 8;
    constexpr std::int64_t caption = 26;
    const std::int64_t height = tiles[0].second.shape()[0];
    const std::int64_t width = tiles[0].second.shape()[1];
    Picture row = wf::full<std::uint8_t>({height + caption, std::ssize(tiles) * (width + gap) - gap, 3}, 255);
    std::int64_t left = 0;
    for (const auto& [name, tile] : tiles) {
        row(wf::range(0, height), wf::range(left, left + width)) = reshape(tile, {height, width, -1});
        im::draw_text(row, name, {left, height + 6}, 0, {.scale = 2});
        left += width + gap;
    }
    return row;
}

Picture edge_chain(const Picture& photo) {
    const Picture gray = im::to_gray(photo);
    const Picture blurred = im::gaussian_blur<5>(gray);
    const wf::Tensor<std::int16_t> strength = abs(im::sobel_x<3>(blurred)) + abs(im::sobel_y<3>(blurred));
    return in_a_row({{"photo", photo},
                     {"gray", gray},
                     {"blurred", blurred},
                     {"strength", wf::saturate_cast<std::uint8_t>(strength)},
                     {"edges", im::threshold(strength, 60)}});
}

Picture borders() {
    Picture image = wf::full<std::uint8_t>({6, 6, 3}, 235);
    for (const int i : {0, 1, 2, 3, 4, 5}) {
        image(0, i, 1) = static_cast<std::uint8_t>(40 * i); // the top row runs from red to yellow
        image(0, i, 2) = 0;
        image(i, 0, 0) = static_cast<std::uint8_t>(200 - 40 * i); // and the left column on to blue
        image(i, 0, 1) = 0;
        image(i, 0, 2) = static_cast<std::uint8_t>(50 * i);
    }
    const auto tile = [&](wf::Border border) {
        const Picture padded = pad(image, {{3, 3}, {3, 3}, {0, 0}}, {.border = border});
        Picture large = im::resize(padded, {168, 168}, {.interpolation = im::Interpolation::nearest});
        im::draw_box(large, {42, 42}, {125, 125}, {0, 200, 0}, {.thickness = 2});
        return large;
    };
    return in_a_row({{"mirror", tile(wf::Border::mirror)},
                     {"reflect", tile(wf::Border::reflect)},
                     {"replicate", tile(wf::Border::replicate)},
                     {"wrap", tile(wf::Border::wrap)},
                     {"constant(0)", tile(wf::Border::constant(0))}});
}

Picture interpolation(const Picture& cat) {
    const auto resized = [](const Picture& image, std::int64_t side, im::Interpolation method) {
        return Picture(im::resize(image, {side, side}, {.interpolation = method}));
    };
    using enum im::Interpolation;
    const Picture eye = resized(cat(wf::range(75, 155), wf::range(130, 210)), 16, area);
    const Picture face = cat(wf::_, wf::range(90, 390));
    return in_a_row({{"up: nearest", resized(eye, 168, nearest)},
                     {"up: bilinear", resized(eye, 168, bilinear)},
                     {"up: bicubic", resized(eye, 168, bicubic)},
                     {"down: bilinear", resized(resized(face, 42, bilinear), 168, nearest)},
                     {"down: area", resized(resized(face, 42, area), 168, nearest)}});
}

Picture features(const Picture& gray) {
    const auto marked = [&](const std::vector<im::Keypoint>& corners) {
        Picture rgb = im::gray_to_rgb(gray);
        for (const im::Keypoint& corner : corners)
            im::draw_circle(rgb, {corner.x, corner.y}, 2, {255, 0, 0}, {.filled = true});
        return rgb;
    };
    return in_a_row({{"canny", im::canny(gray, {.low = 100, .high = 250})},
                     {"harris_corners", marked(im::harris_corners(gray, {.min_distance = 8, .max_corners = 60}))},
                     {"fast_corners", marked(im::fast_corners(gray, {.threshold = 50}))}});
}

Picture load(const std::filesystem::path& path, const wf::Shape& size) {
    return im::resize(wf::load_image(path), size, {.interpolation = im::Interpolation::area});
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        std::fputs("usage: manual_pictures PHOTOGRAPHS_FOLDER OUTPUT_FOLDER\n", stderr);
        return 2;
    }
    try {
        const std::filesystem::path from = argv[1];
        const std::filesystem::path to = argv[2];
        wf::save_image(to / "edge_chain.jpg", edge_chain(load(from / "coffee.png", {140, 210})), {.quality = 85});
        wf::save_image(to / "borders.png", borders());
        wf::save_image(to / "interpolation.jpg", interpolation(wf::load_image(from / "chelsea.png")), {.quality = 88});
        wf::save_image(to / "features.jpg", features(load(from / "camera.png", {280, 280})), {.quality = 85});
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

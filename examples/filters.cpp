// A tour of the filters: twelve views of a photograph, in one picture. It prints the name of each, row by row.
//
//     filters PICTURE [OUTPUT]

#include <weft/image.hpp>
#include <weft/image_io.hpp>
#include <weft/weft.hpp>

#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <system_error>

namespace wf = weft;
namespace im = weft::image;

namespace {

using Picture = wf::Tensor<std::uint8_t>;

// Four tiles across and three down, with a white line between them.
class Sheet {
public:
    explicit Sheet(const wf::Shape& tile)
        : height_(tile[0]), width_(tile[1]),
          picture_(wf::full<std::uint8_t>({3 * (height_ + gap) - gap, 4 * (width_ + gap) - gap, 3}, 255)) {}

    // The filter runs here, and writes straight into its place.
    void add(const char* name, const wf::Expression auto& tile) {
        const std::int64_t top = count_ / 4 * (height_ + gap);
        const std::int64_t left = count_ % 4 * (width_ + gap);
        wf::slice(picture_, wf::range(top, top + height_), wf::range(left, left + width_)) = tile;
        std::printf("%-24s%s", name, ++count_ % 4 == 0 ? "\n" : "");
    }

    [[nodiscard]] const Picture& picture() const { return picture_; }

private:
    static constexpr std::int64_t gap = 4;

    std::int64_t height_;
    std::int64_t width_;
    Picture picture_;
    std::int64_t count_ = 0;
};

Picture tour(const Picture& photo) {
    Sheet sheet(photo.shape());
    sheet.add("the photograph", photo);
    sheet.add("Gaussian, sigma 3", im::gaussian_blur(photo, 3.0));
    sheet.add("box, 1 x 21", im::box_blur(photo, {1, 21}));
    sheet.add("sharpened", im::correlate(photo, {{0, -1, 0}, {-1, 5, -1}, {0, -1, 0}}));

    const auto chance = wf::random::uniform<float>({photo.shape()[0], photo.shape()[1], 1}, {.seed = 1});
    const Picture noisy = where(chance < 0.06F, 0, where(chance > 0.94F, 255, photo));
    sheet.add("salt and pepper", noisy);
    sheet.add("its median, 3 x 3", im::median_blur<3>(noisy));
    const im::Mask disk = im::Mask::disk(7);
    sheet.add("dilated by a disk", im::dilate(photo, disk));
    sheet.add("eroded by a disk", im::erode(photo, disk));

    // Filters compose with each other and with any other expression.
    const Picture gray = expand_dims(im::gaussian_blur<3>(im::to_gray(photo)), 2);
    const auto strength = abs(im::scharr_x(gray)) + abs(im::scharr_y(gray));
    sheet.add("Sobel, left to right", wf::saturate_cast<std::uint8_t>(im::sobel_x<3>(gray) + 128));
    sheet.add("Scharr magnitude", wf::saturate_cast<std::uint8_t>(strength / 4));
    sheet.add("its local maxima", im::dilate<3>(im::threshold(im::non_maxima_suppression(strength), 600)));
    sheet.add("dilated minus eroded", im::dilate<5>(photo) - im::erode<5>(photo));
    return sheet.picture();
}

} // namespace

int main(int argc, char** argv) {
    if (argc < 2 || argc > 3) {
        std::fputs("usage: filters PICTURE [OUTPUT]\n", stderr);
        return 2;
    }
    const char* output = argc == 3 ? argv[2] : "filters.png";
    if (std::error_code absent; std::filesystem::equivalent(argv[1], output, absent)) {
        std::fprintf(stderr, "filters: the result would overwrite the picture \"%s\"\n", output);
        return 1;
    }
    try {
        wf::save_image(output, tour(wf::load_image(argv[1], {.channels = 3})));
        std::printf("Wrote %s\n", output);
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

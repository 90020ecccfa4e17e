#include "io/files.hpp"
#include "support/backends.hpp"

#include <weft/image_io.hpp>
#include <weft/io.hpp>

#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>

#include <unistd.h>

using namespace test;

namespace {

Path picture(const std::string& name) {
    return fixture("images/" + name);
}

/// The pixels that Pillow or OpenCV reads from a picture.
Array reference(const std::string& name) {
    return elements(wf::load_npy<std::uint16_t>(picture(name).replace_extension("npy")));
}

/// Grey repeats in every colour, and a missing alpha is opaque.
Array with_channels(const Array& image, std::int64_t channels) {
    const std::int64_t own = image.shape.size() == 2 ? 1 : image.shape[2];
    const Array pixels({image.shape[0], image.shape[1], own}, image.values);
    return generate({image.shape[0], image.shape[1], channels},
                    [&](const Dims& i) { return i[2] == 3 && own != 4 ? 255 : pixels.at(i); });
}

std::string refusal(const Path& path, const wf::LoadImageOptions& options = {}) {
    return cause_of([&] { return wf::load_image(path, options); });
}

/// A JPEG whose frame header claims 16000 x 16000 pixels.
std::string enlarged(const std::string& name, const char* frame_marker) {
    std::string bytes = bytes_of(picture(name));
    return bytes.replace(bytes.find(frame_marker) + 5, 4, "\x3e\x80\x3e\x80");
}

template <class Action>
std::string stderr_of(const Action& action) {
    const Folder folder;
    std::FILE* log = std::fopen((folder / "log").c_str(), "w");
    const int original = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    action();
    dup2(original, STDERR_FILENO);
    close(original);
    std::fclose(log);
    return bytes_of(folder / "log");
}

} // namespace

TEST_CASE("every form of 8-bit picture gives Pillow's pixels, with any number of channels") {
    const Folder folder;
    for (const char* name : {"gray1.png",
                             "gray2.png",
                             "gray4.png",
                             "gray8.png",
                             "palette.png",
                             "palette_trns.png",
                             "gray_alpha.png",
                             "gray_trns.png",
                             "rgb.png",
                             "rgb_trns.png",
                             "rgba.png",
                             "interlaced.png",
                             "interlaced_gray2.png",
                             "gamma.png",
                             "turned.png",
                             "baseline.jpg",
                             "progressive.jpg",
                             "gray.jpg",
                             "cmyk.jpg",
                             "pbm1.pbm",
                             "pbm1.pnm",
                             "pgm8.pgm",
                             "pgm8.pnm",
                             "ppm8.ppm",
                             "ppm8.pnm",
                             "white101.pgm"}) {
        INFO(name);
        const Path nameless = folder.holding(bytes_of(picture(name)));
        const Array expected = reference(name);
        CHECK_ELEMENTS(wf::load_image(nameless), expected);
        CHECK_ELEMENTS(wf::load_image(nameless, {.channels = 3}), with_channels(expected, 3));
        CHECK_ELEMENTS(wf::load_image(nameless, {.channels = 4}), with_channels(expected, 4));
        CHECK_ELEMENTS(wf::load_image<std::uint16_t>(nameless), transform(expected, [](Real x) { return 257 * x; }));
    }
}

TEST_CASE("16-bit pictures give OpenCV's pixels, or their high bytes") {
    for (const char* name : {"gray16.png", "rgb16.png", "rgba16.png", "pgm16.pgm", "pgm16.pnm", "ppm16.ppm",
                             "ppm16.pnm", "white1023.pgm"}) {
        INFO(name);
        CHECK_ELEMENTS(wf::load_image<std::uint16_t>(picture(name)), reference(name));
        CHECK_ELEMENTS(wf::load_image(picture(name)),
                       transform(reference(name), [](Real x) { return static_cast<int>(x) / 256; }));
    }
    CHECK(wf::load_image<std::uint16_t>(picture("gray16.png"), {.channels = 4})(0, 0, 3) == 65535);
}

TEST_CASE("one channel gives OpenCV's grey") {
    CHECK_ELEMENTS(wf::load_image(picture("rgb.png"), {.channels = 1}), reference("rgb_as_gray"));
    CHECK_ELEMENTS(wf::load_image<std::uint16_t>(picture("rgb16.png"), {.channels = 1}), reference("rgb16_as_gray"));
    CHECK_ELEMENTS(wf::load_image(picture("gray8.png"), {.channels = 1}), reference("gray8"));
}

TEST_CASE("the EXIF orientation is applied unless it is turned off or damaged") {
    for (int orientation = 1; orientation <= 8; ++orientation) {
        const std::string name = "orientation" + std::to_string(orientation) + ".jpg";
        INFO(name);
        CHECK_ELEMENTS(wf::load_image(picture(name)), reference(name));
        CHECK_ELEMENTS(wf::load_image(picture(name), {.upright = false}), reference("orientation1"));
    }
    std::string bytes = bytes_of(picture("orientation6.jpg"));
    bytes.replace(bytes.find("Exif") + 10, 4, "\xff\xff\xff\xff"); // the offset of the directory
    CHECK_ELEMENTS(wf::load_image(Folder().holding(bytes)), reference("orientation1"));
}

TEST_CASE("padding in a JPEG is not damage") {
    std::string bytes = bytes_of(picture("baseline.jpg"));
    bytes.insert(bytes.size() - 2, 32, '\0').insert(bytes.find("\xff\xdb"), "stray").append("trailer");
    CHECK_ELEMENTS(wf::load_image(Folder().holding(bytes)), reference("baseline"));
    const Array plain = elements(wf::load_image(picture("restart_plain.jpg")));
    for (const char* name : {"restart_padded.jpg", "end_padded.jpg"})
        CHECK_ELEMENTS(wf::load_image(picture(name)), plain);
}

TEST_CASE("stored values are neither scaled nor looked up in a palette") {
    const wf::LoadImageOptions stored{.stored_values = true};
    CHECK_ELEMENTS(wf::load_image(picture("mask.png"), stored), Array({1, 4}, {0, 1, 2, 15}));
    CHECK_ELEMENTS(wf::load_image<std::uint16_t>(picture("mask.png"), stored), Array({1, 4}, {0, 1, 2, 15}));
    CHECK_ELEMENTS(wf::load_image<std::uint16_t>(picture("raw12.pgm"), stored), Array({1, 3}, {1, 1000, 4095}));
    CHECK_ELEMENTS(wf::load_image(picture("interlaced_gray2.png"), stored),
                   transform(reference("interlaced_gray2"), [](Real x) { return x / 85; }));
    CHECK_ELEMENTS(wf::load_image(picture("pbm1.pbm"), stored),
                   transform(reference("pbm1"), [](Real x) { return x == 0; }));
    CHECK(wf::load_image(picture("palette_trns.png"), stored).shape() == wf::Shape{9, 11});
    for (const char* name : {"raw12.pgm", "gray16.png"})
        CHECK(contains(refusal(picture(name), stored), "load them as uint16"));
}

TEST_CASE("a picture that cannot be loaded is refused with the cause") {
    const Folder folder;
    const Path missing = folder / "missing.png";
    CHECK_ERROR(wf::IoError, "load_image: cannot read \"" + missing.string() + "\": No such file or directory",
                wf::load_image(missing));
    CHECK(refusal(folder.path()) == "it is a directory");
    CHECK(refusal(folder.holding("")) == "the file is empty");
    CHECK(refusal(folder.holding("GIF89a, and so on")) == "it is not a PNG, JPEG or PNM file");
    CHECK(contains(refusal(folder.holding("version https://git-lfs.github.com/spec/v1")), "it is a Git LFS pointer"));

    std::string png = bytes_of(picture("rgb.png"));
    png[png.find("IDAT") + 40] ^= 1;
    CHECK(contains(refusal(folder.holding(png)), "the PNG data is corrupt"));
    std::string jpeg = bytes_of(picture("baseline.jpg"));
    CHECK(contains(refusal(folder.holding(jpeg.erase(jpeg.size() - 42, 40))), "premature end of data segment"));

    CHECK_ERROR(wf::ValueError, "load_image: channels must be 1, 3 or 4, or 0 for the file's own, not 2",
                wf::load_image(picture("rgb.png"), {.channels = 2}));
    CHECK_THROWS_AS(wf::load_image(picture("rgb.png"), {.max_pixels = 0}), wf::ValueError);
}

TEST_CASE("a picture cut at any byte is refused as truncated") {
    const Folder folder;
    for (const char* name : {"interlaced.png", "baseline.jpg", "progressive.jpg", "pbm1.pbm", "white1023.pgm"}) {
        const std::string whole = bytes_of(picture(name));
        for (std::size_t size = 3; size < whole.size(); ++size) {
            const std::string cause = refusal(folder.holding(whole.substr(0, size)));
            INFO(name << " cut to " << size << ": " << cause);
            REQUIRE(contains(cause, "the file is truncated"));
        }
    }
}

TEST_CASE("damage at any byte gives a picture or an IoError, and prints nothing") {
    const Folder folder;
    for (const char* name : {"turned.png", "palette_trns.png", "orientation6.jpg", "progressive.jpg"}) {
        const std::string whole = bytes_of(picture(name));
        int refused = 0;
        const std::string printed = stderr_of([&] {
            for (std::size_t position = 0; position < whole.size(); ++position) {
                std::string damaged = whole;
                damaged[position] = static_cast<char>(~damaged[position]);
                refused += refusal(folder.holding(damaged)) == "nothing was thrown" ? 0 : 1;
            }
        });
        INFO(name);
        CHECK(printed.empty());
        CHECK(refused > 50);
    }
}

TEST_CASE("a small file that claims a huge picture is refused before allocating") {
    const Folder folder;
    const wf::Stats cost = cost_of([&] {
        CHECK(contains(refusal(picture("huge.png")), "too short for 1000000 x 1000000 pixels"));
        CHECK(contains(refusal(folder.holding(enlarged("baseline.jpg", "\xff\xc0"))), "too short for 16000 x 16000"));
        CHECK(contains(refusal(folder.holding(enlarged("progressive.jpg", "\xff\xc2"))), "too short for 16000 x"));
        for (const char* kind : {"P1", "P3", "P4", "P6"})
            CHECK(
                contains(refusal(folder.holding(kind + std::string(" 9000 9000 255 0"))), "too short for 9000 x 9000"));
        for (const char* name : {"rgb.png", "baseline.jpg", "ppm8.ppm"})
            CHECK(refusal(picture(name), {.max_pixels = 98}) ==
                  "its 11 x 9 pixels are more than max_pixels, which is 98");
    });
    CHECK(cost.allocations == 0);
    CHECK(wf::load_image(picture("rgb.png"), {.max_pixels = 99}).shape() == wf::Shape{9, 11, 3});
}

TEST_CASE("a JPEG of too many scans is refused") {
    CHECK(refusal(picture("progressive.jpg"), {.max_scans = 9}) == "it has more scans than max_scans, which is 9");
    CHECK_ELEMENTS(wf::load_image(picture("progressive.jpg"), {.max_scans = 10}), reference("progressive"));
}

TEST_CASE("a PNM header ends after one character, or after CR LF") {
    const Folder folder;
    const auto loaded = [&](const std::string& bytes) { return wf::load_image(folder.holding(bytes)); };
    CHECK_ELEMENTS(loaded("P5 2 1 255\n\n#"), Array({1, 2}, {10, 35}));
    CHECK_ELEMENTS(loaded("P5 2 1 255\r\n#"), Array({1, 2}, {10, 35}));
    CHECK_ELEMENTS(loaded("P5\r\n2 1\r\n255\r\nAB"), Array({1, 2}, {65, 66}));
    CHECK_ELEMENTS(loaded("P5 2 1 255\nABP5 1 1 255\nC"), Array({1, 2}, {65, 66}));
    CHECK_ELEMENTS(loaded("P2#a\r\n2 1 15\r\n0 #b\r\n15"), Array({1, 2}, {0, 255}));
    for (const auto& [bytes, cause] : {std::pair{"P5 2 1 255\r\nABC", "it may have been saved as text"},
                                       {"P2 2 1 15 0 16", "it has a sample of 16, but its largest value is 15"},
                                       {"P2 2 1 15 0 1 2", "it has more samples than 2 x 1 pixels"},
                                       {"P2 2 1 15 0 -1", "expected a sample, but found \"-1\""},
                                       {"P5 0 1 255 A", "the width is 0"},
                                       {"P5 1 1 65536 AB", "the largest value is 65536"},
                                       {"P5 99999999999999999999 1 255 A", "the width has too many digits"}})
        CHECK(contains(refusal(folder.holding(bytes)), cause));
}

TEST_CASE("a saved PNM has the bytes of Pillow's or OpenCV's, and a plain one the same pixels") {
    const Folder folder;
    for (const std::string name : {"pbm1.pbm", "pgm8.pgm", "ppm8.ppm", "pgm16.pgm", "ppm16.ppm"}) {
        INFO(name);
        const bool deep = contains(name, "16");
        const auto save = [&](bool plain) {
            if (deep)
                wf::save_image(folder / name, tensor<std::uint16_t>(reference(name)), {.plain = plain});
            else
                wf::save_image(folder / name, tensor<std::uint8_t>(reference(name)), {.plain = plain});
            return bytes_of(folder / name);
        };
        CHECK(save(false) == bytes_of(picture(name)));
        CHECK(save(true)[1] <= '3');
        CHECK_ELEMENTS(wf::load_image<std::uint16_t>(folder / name),
                       transform(reference(name), [&](Real x) { return deep ? x : 257 * x; }));
    }
    CHECK_THROWS_AS(wf::save_image(folder / "a.pgm", tensor<std::uint8_t>(reference("rgb"))), wf::ShapeError);
    CHECK_THROWS_AS(wf::save_image(folder / "a.pnm", tensor<std::uint8_t>(reference("rgba"))), wf::ShapeError);
}

TEST_CASE("a blank picture, which compresses best, is not taken for a false claim") {
    const Folder folder;
    const wf::Tensor<std::uint8_t> blank = wf::zeros<std::uint8_t>({3000, 3000});
    for (const char* name : {"a.png", "a.jpg"}) {
        wf::save_image(folder / name, blank);
        CHECK(wf::load_image(folder / name).shape() == blank.shape());
    }
}

TEST_CASE("a saved PNG holds exactly the pixels") {
    const Folder folder;
    for (const Dims& shape : {Dims{1, 1}, Dims{7, 5}, Dims{7, 5, 3}, Dims{7, 5, 4}}) {
        wf::save_image(folder / "a.png", tensor<std::uint8_t>(noise(shape, 0, 255)));
        CHECK_ELEMENTS(wf::load_image(folder / "a.png"), noise(shape, 0, 255));
        wf::save_image(folder / "b.PNG", tensor<std::uint16_t>(noise(shape, 0, 65535)));
        CHECK_ELEMENTS(wf::load_image<std::uint16_t>(folder / "b.PNG"), noise(shape, 0, 65535));
    }
    wf::save_image(folder / "a.png", tensor<std::uint8_t>(iota({2, 3, 1})));
    CHECK_ELEMENTS(wf::load_image(folder / "a.png"), iota({2, 3}));
    CHECK(bytes_of(folder / "a.png").starts_with("\x89PNG"));
}

TEST_CASE("a saved JPEG holds the pixels of Pillow's at the same quality") {
    const Folder folder;
    const wf::Tensor<std::uint8_t> rgb = tensor<std::uint8_t>(reference("rgb"));
    wf::save_image(folder / "a.jpg", rgb);
    CHECK_ELEMENTS(wf::load_image(folder / "a.jpg"), reference("rgb_quality95"));
    wf::save_image(folder / "a.JPEG", rgb, {.quality = 30});
    CHECK_ELEMENTS(wf::load_image(folder / "a.JPEG"), reference("rgb_quality30"));
    wf::save_image(folder / "a.jpg", tensor<std::uint8_t>(constant({3, 2}, 77)));
    CHECK_ELEMENTS(wf::load_image(folder / "a.jpg"), constant({3, 2}, 77));
}

BACKEND_TEST_CASE("pictures load onto any backend, and views and lazy expressions are saved from it") {
    const Folder folder;
    const wf::Tensor<std::uint8_t, B> rgb = wf::load_image<std::uint8_t, B>(picture("rgb.png"));
    const Array expected = reference("rgb");
    wf::save_image(folder / "a.png", 255 - rgb);
    CHECK_ELEMENTS(wf::load_image(folder / "a.png"), transform(expected, [](Real x) { return 255 - x; }));
    wf::save_image(folder / "a.png", slice(rgb, wf::range(4, 6)));
    CHECK_ELEMENTS(wf::load_image(folder / "a.png"),
                   generate({2, 11, 3}, [&](const Dims& i) { return expected.at({i[0] + 4, i[1], i[2]}); }));
    wf::save_image(folder / "a.png", slice(rgb, wf::_, wf::_, 1));
    CHECK_ELEMENTS(wf::load_image(folder / "a.png"),
                   generate({9, 11}, [&](const Dims& i) { return expected.at({i[0], i[1], 1}); }));
}

TEST_CASE("what a format cannot hold is refused, and no file is made") {
    const Folder folder;
    const wf::Tensor<std::uint8_t> gray = wf::zeros<std::uint8_t>({2, 2});
    for (const wf::Shape& shape :
         {wf::Shape{}, wf::Shape{4}, wf::Shape{2, 2, 2}, wf::Shape{1, 2, 2, 3}, wf::Shape{0, 2}})
        CHECK_THROWS_AS(wf::save_image(folder / "a.png", wf::zeros<std::uint8_t>(shape)), wf::ShapeError);
    CHECK_ERROR(wf::ShapeError,
                "save_image: JPEG has no alpha, but the shape is (2, 2, 4); slice it off, or save a PNG",
                wf::save_image(folder / "a.jpg", wf::zeros<std::uint8_t>({2, 2, 4})));
    CHECK_ERROR(wf::ShapeError, "save_image: each side must be from 1 to 65500 pixels, but the shape is (1, 65501)",
                wf::save_image(folder / "a.jpg", wf::zeros<std::uint8_t>({1, 65501})));
    CHECK_ERROR(wf::ValueError, "save_image: JPEG holds uint8, not uint16; scale it down, or save a PNG",
                wf::save_image(folder / "a.jpg", wf::empty<std::uint16_t>({2, 2})));
    CHECK_ERROR(wf::ValueError, "save_image: the quality must be from 1 to 100, not 101",
                wf::save_image(folder / "a.jpg", gray, {.quality = 101}));
    CHECK(cause_of([&] { wf::save_image(folder / "a.bmp", gray); }) ==
          "the name must end in .png, .jpg, .jpeg, .pbm, .pgm, .ppm or .pnm");
    CHECK(folder.file_count() == 0);
}

TEST_CASE("a save that runs out of room leaves the earlier picture") {
    const wf::Tensor<std::uint8_t> image = tensor<std::uint8_t>(noise({200, 200}, 0, 255));
    for (const char* name : {"a.png", "a.jpg", "a.pgm"}) {
        const Folder folder;
        wf::save_image(folder / name, image);
        const std::string earlier = bytes_of(folder / name);
        CHECK(cause_without_room([&] { wf::save_image(folder / name, image); }) == "File too large");
        CHECK(bytes_of(folder / name) == earlier);
        CHECK(folder.file_count() == 1);
    }
}

#include "io/files.hpp"
#include "support/backends.hpp"
#include "support/numbers.hpp"

#include <weft/tiff.hpp>

#include <cstdint>
#include <string>

using namespace test;

TEST_CASE("load_tiff reads tiles, planes, either byte order, pages and single bits") {
    CHECK_ELEMENTS(wf::load_tiff<std::uint16_t>(fixture("tiffs/tiled_planes.tif")), iota({18, 19, 3}));
    CHECK_ELEMENTS(wf::load_tiff<float>(fixture("tiffs/tiled_planes.tif")), iota({18, 19, 3}));
    CHECK_ELEMENTS(wf::load_tiff<float>(fixture("tiffs/pages.tif")), iota({5, 3}));
    CHECK_ELEMENTS(wf::load_tiff(fixture("tiffs/pages.tif"), {.page = 1}),
                   generate({3, 11}, [](const Dims& at) { return (11 * at[0] + at[1]) % 3 == 0 ? 1 : 0; }));
}

BACKEND_TEST_CASE("save_tiff keeps every sample, with each compression") {
    const Folder folder;
    const auto round_trip = [&]<class T>(T, const Array& samples, wf::TiffCompression compression) {
        const wf::Tensor<T, B> image = tensor<T, B>(samples);
        wf::save_tiff(folder / "x.tif", image, {compression});
        CHECK_ELEMENTS(wf::load_tiff<T, B>(folder / "x.tif"), samples);
        CHECK_ELEMENTS(image, samples);
    };
    round_trip(std::uint8_t{}, noise({5, 7, 4}, 0, 255), wf::TiffCompression::none);
    round_trip(std::uint16_t{}, noise({130, 300}, 0, 65535), wf::TiffCompression::lzw);
    round_trip(float{}, {{1, 2, 2}, {0.375, -inf, test::nan, -7}}, wf::TiffCompression::deflate);
}

TEST_CASE("load_tiff and save_tiff say why they refuse") {
    const Folder folder;
    const Path tiles = fixture("tiffs/tiled_planes.tif");
    const auto cause = [](const Path& path, const wf::LoadTiffOptions& options = {}) {
        return cause_of([&] { static_cast<void>(wf::load_tiff<std::uint16_t>(path, options)); });
    };
    CHECK(cause(fixture("tiffs/pages.tif")) == "its samples are float, which uint16 cannot hold");
    CHECK(cause(tiles, {.page = 1}) == "it has no page 1; its last is 0");
    CHECK(cause(tiles, {.max_samples = 1000}) == "its 19 x 18 x 3 samples are more than max_samples, which is 1000");
    CHECK(cause(fixture("images/rgba.png")) == "it is not a TIFF file");
    const std::string bytes = bytes_of(tiles);
    for (std::size_t size = 4; size < bytes.size(); size += 37)
        CHECK(cause(folder.holding(bytes.substr(0, size))).starts_with("libtiff failed: "));
    CHECK_THROWS_AS(wf::save_tiff(folder / "x.tif", wf::empty<float>({0, 3})), wf::ShapeError);
}

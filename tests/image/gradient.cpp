#include "support/backends.hpp"
#include "support/images.hpp"

#include <cstdint>
#include <string>
#include <type_traits>

using test::Edge;

namespace {

/// A device builds kernels for each border, so it takes only the one given.
template <class B, class T, int N, class Result>
void check_against_opencv(const std::string& type, Edge::Mode on_device) {
    const auto image = test::tensor<T, B>(test::stored(type + "_input"));
    static_assert(std::is_same_v<wf::value_type_t<decltype(im::sobel_x<N>(image))>, Result>);
    for (const Edge& edge : test::all_edges) {
        if (!test::on_cpu<B> && edge.mode != on_device)
            continue;
        INFO(type << ", size " << N << ", " << edge.name());
        const test::Array expected = test::stored_filter(type + "_sobel", N, edge);
        CHECK_ELEMENTS(im::sobel_x<N>(image, {edge.as<wf::Border>()}), test::channel(expected, 0));
        CHECK_ELEMENTS(im::sobel_y<N>(image, {edge.as<wf::Border>()}), test::channel(expected, 1));
    }
}

} // namespace

BACKEND_TEST_CASE("sobel_x and sobel_y give OpenCV's results") {
    check_against_opencv<B, std::uint8_t, 3, std::int16_t>("uint8", Edge::replicate);
    check_against_opencv<B, std::uint8_t, 5, std::int16_t>("uint8", Edge::constant);
    check_against_opencv<B, std::uint8_t, 7, std::int32_t>("uint8", Edge::mirror);
    check_against_opencv<B, std::int16_t, 3, std::int32_t>("int16", Edge::valid);
    check_against_opencv<B, std::uint16_t, 7, std::int32_t>("uint16", Edge::wrap);
    check_against_opencv<B, float, 5, float>("float32", Edge::reflect);
}

TEST_CASE("a gradient needs an image") {
    CHECK_ERROR(wf::ShapeError, "sobel_y: needs an (H, W) or (H, W, C) image, but the shape is (1, 2, 3, 4)",
                im::sobel_y(wf::empty<std::uint8_t>({1, 2, 3, 4})));
}

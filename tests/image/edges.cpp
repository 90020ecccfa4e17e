// The edge chain: grey, blur, two gradients and a threshold.

#include "support/backends.hpp"
#include "support/images.hpp"
#include "support/layouts.hpp"

#include <cmath>
#include <cstdint>
#include <string>

using test::Array;
using test::list;
using test::Real;
using wf::_;
using wf::range;

namespace {

auto magnitude(const wf::Expression auto& rgb) {
    const auto blurred = im::gaussian_blur<5>(im::to_gray(rgb));
    return abs(im::sobel_x<3>(blurred)) + abs(im::sobel_y<3>(blurred));
}

auto edges(const wf::Expression auto& rgb) {
    return im::threshold(magnitude(rgb), 60);
}

Array plain_edges(const Array& rgb) {
    const Array blurred = test::rounded(test::gaussian(test::gray(rgb), 5), wf::Rounding::half_up);
    const Array dx = test::correlate(blurred, test::outer(list({1, 2, 1}), list({-1, 0, 1})), {});
    const Array dy = test::correlate(blurred, test::outer(list({-1, 0, 1}), list({1, 2, 1})), {});
    return test::transform(dx, dy, [](Real x, Real y) { return std::abs(x) + std::abs(y) > 60 ? 255 : 0; });
}

} // namespace

BACKEND_TEST_CASE("the edge chain gives OpenCV's bytes, for widths and heights from 1 up") {
    const Array input = test::stored("edges_input");
    const Array sizes = test::stored("edges_sizes");
    const Array magnitudes = test::stored("edges_magnitudes");
    const Array masks = test::stored("edges_masks");
    const auto picture = test::tensor<std::uint8_t, B>(input);
    std::int64_t start = 0;
    for (std::int64_t i = 0; i < sizes.shape[0]; ++i) {
        const auto height = static_cast<std::int64_t>(sizes.at({i, 0}));
        const auto width = static_cast<std::int64_t>(sizes.at({i, 1}));
        const test::Placement result{{height, width}, {width, 1}, start};
        const auto corner = slice(picture, range(0, height), range(0, width));
        CHECK_ELEMENTS(magnitude(corner), result.read(magnitudes));
        CHECK_ELEMENTS(edges(wf::eval(corner)), result.read(masks));
        start += height * width;
    }
    CHECK(start == masks.shape[0]);
}

BACKEND_TEST_CASE("the edge chain reads and writes views") {
    const Array input = test::stored("edges_input");
    const Array expected = plain_edges(input);
    const auto picture = test::tensor<std::uint8_t, B>(input);

    const wf::Tensor<std::uint8_t, B> reversed = flip(picture);
    CHECK_ELEMENTS(edges(flip(reversed)), expected);

    const wf::Tensor<std::uint8_t, B> planar = transpose(picture, {2, 0, 1});
    auto turned = wf::empty<std::uint8_t, B>({input.shape[1], input.shape[0]});
    transpose(turned) = edges(transpose(planar, {1, 2, 0}));
    CHECK_ELEMENTS(transpose(turned), expected);

    auto rgba = wf::empty<std::uint8_t, B>({input.shape[0], input.shape[1], 4});
    slice(rgba, _, _, range(0, 3)) = picture;
    slice(rgba, _, _, 3) = edges(rgba);
    CHECK_ELEMENTS(slice(rgba, _, _, 3), expected);
    CHECK_ELEMENTS(slice(rgba, _, _, range(0, 3)), input);
}

BACKEND_TEST_CASE("the edge chain gives the same bytes with any number of threads") {
    for (const test::Dims& shape : {test::Dims{331, 643, 3}, test::Dims{7, 24'001, 3}}) {
        const Array input = test::noise(shape, 0, 255);
        const Array expected = plain_edges(input);
        const auto picture = test::tensor<std::uint8_t, B>(input);
        for (const int count : {1, 2, 3, 8}) {
            const test::Threads threads(count);
            CHECK_ELEMENTS(edges(picture), expected);
        }
    }
}

TEST_CASE("on the CPU the edge chain makes one pass, with no full-size intermediate") {
    const test::Threads threads(2);
    const auto picture = wf::zeros<std::uint8_t>({1080, 1920, 3});
    auto result = wf::empty<std::uint8_t>({1080, 1920});
    wf::release_memory();
    const wf::Stats cold = test::cost_of([&] { result = edges(picture); });
    CHECK(cold.bytes_allocated > 0);
    CHECK(cold.bytes_allocated < result.size() / 8);
    CHECK(test::cost_of([&] { result = edges(picture); }).allocations == 0);
    CHECK(wf::explain(edges(picture)).starts_with("1 pass on Cpu, 0 bytes of temporaries"));
}

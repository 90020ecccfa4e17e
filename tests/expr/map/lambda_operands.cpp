// Lambdas that return several values, and read channels, positions and tables.

#include "support/backends.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>

using test::Dims;

namespace {

/// The element of a (5, 70, 3) array, whose first two axes are replicated.
test::Real replicated_pixel(const test::Array& pixels, std::int64_t y, std::int64_t x, std::int64_t channel) {
    const std::int64_t pixel = std::clamp<std::int64_t>(y, 0, 4) * 70 + std::clamp<std::int64_t>(x, 0, 69);
    return pixels.values[static_cast<std::size_t>(pixel * 3 + channel)];
}

} // namespace

BACKEND_TEST_CASE("a map reads channels, its position and a table, and returns several values") {
    const test::Array pixels = test::noise({5, 70, 3}, 0, 255);
    const auto rgb = test::tensor<std::uint8_t, B>(pixels);
    const auto squares = wf::table(wf::arange<std::int16_t, B>(100) * wf::arange<std::int16_t, B>(100));
    const auto result = wf::map(
        [](auto pixel, auto x, auto square, auto shift) {
            const auto [red, green, blue] = pixel;
            return std::tuple{maximum(red, blue), x + shift, square(wf::cast<int>(green) - 50), 7};
        },
        wf::channels<3>(rgb), wf::position(-1), squares, 1000);
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<decltype(result)>, std::int32_t>);
    CHECK_ELEMENTS(result, test::generate({5, 70, 4}, [&](const Dims& at) {
                       const auto channel = [&](int c) { return replicated_pixel(pixels, at[0], at[1], c); };
                       const test::Real index = std::clamp<test::Real>(channel(1) - 50, 0, 99);
                       return std::array<test::Real, 4>{std::max(channel(0), channel(2)),
                                                        static_cast<test::Real>(at[1] + 1000), index * index,
                                                        7}[static_cast<std::size_t>(at[2])];
                   }));
}

BACKEND_TEST_CASE("a stencil reads channels, its position and a table, and returns several values") {
    const test::Array pixels = test::noise({5, 70, 3}, 0, 255);
    const auto rgb = test::tensor<std::uint8_t, B>(pixels);
    const auto gains = wf::table(wf::Tensor<float, B>{{1, 2}, {3, 4}});
    const auto expected = [&](const Dims& at) {
        const test::Real gain = static_cast<test::Real>(1 + at[0] % 2 * 2 + at[1] % 2);
        return at.size() == 2 || at[2] == 0 ? gain * replicated_pixel(pixels, at[0] - 1, at[1] + 2, 1)
                                            : replicated_pixel(pixels, at[0] + 1, at[1], 2);
    };
    const auto several = [](auto w, auto y, auto x, auto gain) {
        return std::array{gain(y & 1, x & 1) * w(-1, 2)[1], wf::cast<float>(w(1, 0)[2])};
    };
    CHECK_ELEMENTS((wf::stencil<1, 2>(several, {wf::Border::replicate}, wf::channels<3>(rgb), wf::position(0),
                                      wf::position(1), gains)),
                   test::generate({5, 70, 2}, expected));
    const auto one = [](auto w, auto y, auto x, auto gain) { return gain(y & 1, x & 1) * w(-1, 2)[1]; };
    CHECK_ELEMENTS((wf::stencil<1, 2>(one, {wf::Border::replicate}, wf::channels<3>(rgb), wf::position(0),
                                      wf::position(1), gains)),
                   test::generate({5, 70}, expected));
}

TEST_CASE("a table is copied, so a map may overwrite its original") {
    wf::Tensor<double> x = {0.1, 0.2, 0.3};
    const wf::Tensor<std::int64_t> places = {std::int64_t{1} << 32U, -1, 1};
    x = wf::map([](auto place, auto t) { return t(place); }, places, wf::table(x));
    CHECK_ELEMENTS(x, test::list({0.3, 0.1, 0.2}));
}

TEST_CASE("channels, positions and tables refuse shapes that do not suit") {
    const wf::Tensor<int> x = {{1, 2}};
    CHECK_ERROR(wf::ShapeError, "channels: the last axis must have 3 elements, but the shape is (1, 2)",
                wf::channels<3>(x));
    CHECK_ERROR(wf::ShapeError, "table: needs one to three axes and from 1 to 2^28 - 1 elements, but the shape is (0,)",
                wf::table(wf::empty<int>({0})));
    CHECK_ERROR(wf::ShapeError, "map: a table of rank 2 cannot take 1 index",
                wf::map([](auto i, auto t) { return t(i); }, x, wf::table(x)));
    CHECK_THROWS_AS(wf::map([](auto a, auto i) { return a + i; }, x, wf::position(2)), wf::ShapeError);
    CHECK_ERROR(wf::ShapeError, "stencil: several values need (H, W) operands, but the shape is (1, 1, 2)",
                (wf::stencil<1, 1>([](auto w) { return std::array{w(0, 0), w(1, 1)}; }, expand_dims(x, 0))));
}

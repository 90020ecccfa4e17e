#pragma once

// What the benchmarks compute, and on what.

#include <weft/image.hpp>
#include <weft/weft.hpp>

#include <cstdint>
#include <random>
#include <tuple>
#include <type_traits>

namespace wf = weft;
namespace im = weft::image;

namespace bench {

/// Grey, a 5 x 5 Gaussian, both 3 x 3 Sobel derivatives, their L1 magnitude, and a threshold.
auto edges(const wf::Expression auto& rgb) {
    auto blurred = im::gaussian_blur<5>(im::to_gray(rgb));
    return im::threshold(abs(im::sobel_x<3>(blurred)) + abs(im::sobel_y<3>(blurred)), 60);
}

/// The same bytes from lambdas alone, as a user would write them without `weft::image`.
auto own_edges(const wf::Expression auto& rgb) {
    using wf::_;
    using wf::cast;
    using Sum = std::uint16_t;
    auto gray = wf::map(
        [](auto red, auto green, auto blue) {
            auto [r, g, b] = std::tuple(cast<Sum>(red), cast<Sum>(green), cast<Sum>(blue));
            return cast<std::uint8_t>((38 * r + 75 * g + 14 * b + ((70 * r + 35 * g + 151 * b) >> 8) + 64) >> 7);
        },
        slice(rgb, _, _, 0), slice(rgb, _, _, 1), slice(rgb, _, _, 2));
    auto columns = wf::stencil<2, 0>(
        [](auto w) {
            auto at = [&](int dy) { return cast<Sum>(w(dy, 0)); };
            return at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0);
        },
        gray);
    auto blurred = wf::stencil<0, 2>(
        [](auto w) {
            return cast<std::uint8_t>((w(0, -2) + w(0, 2) + 4 * (w(0, -1) + w(0, 1)) + 6 * w(0, 0) + 128) >> 8);
        },
        columns);
    return wf::stencil<1, 1>(
        [](auto w, auto level) {
            auto at = [&](int dy, int dx) { return cast<std::int16_t>(w(dy, dx)); };
            auto gx = at(-1, 1) + at(1, 1) - at(-1, -1) - at(1, -1) + 2 * (at(0, 1) - at(0, -1));
            auto gy = at(1, -1) + at(1, 1) - at(-1, -1) - at(-1, 1) + 2 * (at(1, 0) - at(-1, 0));
            return where(abs(gx) + abs(gy) > level, std::uint8_t{255}, std::uint8_t{0});
        },
        blurred, 60);
}

/// Uniform noise: floats in [0, 1), or bytes.
template <class T>
wf::Tensor<T> noise(const wf::Shape& shape, unsigned seed) {
    std::minstd_rand random(seed);
    wf::Tensor<T> result = wf::empty<T>(shape);
    for (T *element = result.data(), *end = element + result.size(); element != end; ++element)
        if constexpr (std::is_integral_v<T>)
            *element = static_cast<T>(random() >> 8U);
        else
            *element = static_cast<T>(static_cast<float>(random()) * 0x1p-31F);
    return result;
}

} // namespace bench

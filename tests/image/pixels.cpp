// Colour, per-pixel arithmetic and statistics. data/make_pixels.py stores OpenCV's results.

#include "support/backends.hpp"
#include "support/guarded.hpp"
#include "support/images.hpp"
#include "support/yuv.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

using std::int16_t;
using std::uint8_t;
using test::Array;
using test::Dims;
using test::ExactYuv;
using test::list;
using test::Real;
using wf::_;
using wf::range;

namespace {

Real largest_gap(const Array& a, const Array& b) {
    REQUIRE(a.shape == b.shape);
    return std::ranges::max(test::transform(a, b, [](Real x, Real y) { return std::abs(x - y); }).values);
}

/// Elements from `first` on, in row-major order.
Array stretch_of(const Array& all, std::int64_t first, const Dims& shape) {
    std::size_t next = static_cast<std::size_t>(first);
    return test::generate(shape, [&](const Dims&) { return all.values[next++]; });
}

Array interleaved(const std::vector<Array>& planes) {
    return test::generate({planes[0].shape[0], planes[0].shape[1], static_cast<std::int64_t>(planes.size())},
                          [&](const Dims& at) { return planes[static_cast<std::size_t>(at[2])].at({at[0], at[1]}); });
}

constexpr std::array<im::YuvOptions, 4> yuv_variants{
    {{},
     {.standard = im::ColorStandard::bt601, .range = im::ColorRange::full},
     {.standard = im::ColorStandard::bt709},
     {im::ColorStandard::bt709, im::ColorRange::full, wf::Rounding::toward_zero}}};

/// The means of neighbours along an axis of (H, W, C): rounded down along axis 0, and up along axis 1.
Array halved_chroma(const Array& chroma, std::size_t axis) {
    Dims shape = chroma.shape;
    shape[axis] /= 2;
    return test::generate(shape, [&](Dims at) {
        at[axis] *= 2;
        const Real first = chroma.at(at);
        ++at[axis];
        return std::floor((first + chroma.at(at) + static_cast<Real>(axis)) / 2);
    });
}

template <class Planes>
Array chroma_of(const Planes& planes) {
    return interleaved({test::elements(planes.u), test::elements(planes.v)});
}

Array summed_area(const Array& image) {
    Array sums = image;
    const std::size_t row = sums.values.size() / static_cast<std::size_t>(sums.shape[0]);
    const std::size_t pixel = row / static_cast<std::size_t>(sums.shape[1]);
    for (std::size_t i = 0; i < sums.values.size(); ++i)
        sums.values[i] += i % row < pixel ? 0 : sums.values[i - pixel];
    for (std::size_t i = row; i < sums.values.size(); ++i)
        sums.values[i] += sums.values[i - row];
    return sums;
}

Array clamped_to(const Array& values, Real low, Real high) {
    return test::transform(values, [&](Real x) { return std::clamp(x, low, high); });
}

Array low_bytes(const Array& values) {
    return test::transform(values, [](Real x) { return x - 256 * std::floor(x / 256); });
}

} // namespace

BACKEND_TEST_CASE("YUV conversions are within 1 of OpenCV") {
    const Array frame = test::stored("pixels_frame");
    const auto y = test::tensor<uint8_t, B>(stretch_of(frame, 0, {6, 70}));
    const auto uv = test::tensor<uint8_t, B>(stretch_of(frame, 420, {3, 70}));
    CHECK(largest_gap(test::elements(im::nv12_to_rgb(y, uv)), test::stored("pixels_nv12_rgb")) <= 1);
    CHECK(largest_gap(test::elements(im::yuyv_to_rgb(test::tensor<uint8_t, B>(frame))),
                      test::stored("pixels_yuyv_rgb")) <= 1);

    const auto [luma, u, v] = im::rgb_to_iyuv(test::tensor<uint8_t, B>(test::stored("pixels_blocks")));
    const Array iyuv = test::stored("pixels_blocks_iyuv");
    CHECK(largest_gap(test::elements(luma), stretch_of(iyuv, 0, {6, 70})) <= 1);
    CHECK(largest_gap(test::elements(u), stretch_of(iyuv, 420, {3, 35})) <= 1);
    CHECK(largest_gap(test::elements(v), stretch_of(iyuv, 525, {3, 35})) <= 1);
}

BACKEND_TEST_CASE("YUV conversions follow each standard and range, with the CPU's bytes") {
    for (const std::int64_t width : {160, 134}) {
        const Array y = test::noise({6, width}, 0, 255);
        const Array uv = test::noise({3, width / 2, 2}, 0, 255, 2);
        const Array rgb = test::noise({6, width, 3}, 0, 255, 3);
        for (const im::YuvOptions& options : yuv_variants) {
            const Array decoded =
                test::elements(im::nv12_to_rgb(test::tensor<uint8_t, B>(y), test::tensor<uint8_t, B>(uv), options));
            CHECK(largest_gap(decoded, ExactYuv{options}.rgb(y, uv)) < 0.6);
            CHECK_ELEMENTS(im::nv12_to_rgb(test::tensor<uint8_t>(y), test::tensor<uint8_t>(uv), options), decoded);

            const auto planes = im::rgb_to_yuv444(test::tensor<uint8_t, B>(rgb), options);
            const Array chroma = chroma_of(planes);
            const Array encoded =
                interleaved({test::elements(planes.y), test::channel(chroma, 0), test::channel(chroma, 1)});
            CHECK(largest_gap(encoded, ExactYuv{options}.yuv(rgb)) < 0.6);
            const auto [luma, pairs] = im::rgb_to_nv12(test::tensor<uint8_t, B>(rgb), options);
            CHECK_ELEMENTS(luma, test::channel(encoded, 0));
            CHECK_ELEMENTS(pairs, halved_chroma(halved_chroma(chroma, 1), 0));
        }
    }
}

BACKEND_TEST_CASE("every YUV format holds the same picture") {
    using Bytes = wf::Tensor<uint8_t, B>;
    const Array pixels = test::noise({4, 144, 3}, 0, 255);
    const Bytes rgb = test::tensor<uint8_t, B>(pixels);
    const Bytes y = im::rgb_to_nv12(rgb).y;
    const Bytes uv = im::rgb_to_nv12(rgb).uv;
    const Bytes vu = im::rgb_to_nv21(rgb).uv;
    const Array chroma = test::elements(uv);
    CHECK_ELEMENTS(im::nv12_to_nv21(y, uv).uv, test::elements(vu));
    CHECK_ELEMENTS(chroma_of(im::nv21_to_iyuv(y, vu)), chroma);
    const Bytes u = im::nv12_to_iyuv(y, uv).u;
    const Bytes v = im::nv12_to_iyuv(y, uv).v;
    CHECK_ELEMENTS(im::iyuv_to_nv12(y, u, v).uv, chroma);

    const Array decoded = test::elements(im::nv12_to_rgb(y, uv));
    const std::vector<Array> colors{test::channel(decoded, 0), test::channel(decoded, 1), test::channel(decoded, 2)};
    CHECK_ELEMENTS(im::iyuv_to_bgr(y, u, v), interleaved({colors[2], colors[1], colors[0]}));
    CHECK_ELEMENTS(im::nv21_to_rgba(y, vu),
                   interleaved({colors[0], colors[1], colors[2], test::constant({4, 144}, 255)}));
    const auto [luma, full_u, full_v] = im::nv12_to_yuv444(y, uv);
    CHECK_ELEMENTS(im::yuv444_to_rgb(luma, full_u, full_v), decoded);

    const Bytes yuyv = im::rgb_to_yuyv(rgb);
    const Bytes uyvy = im::rgb_to_uyvy(rgb);
    const Array across{{4, 144}, halved_chroma(chroma_of(im::rgb_to_yuv444(rgb)), 1).values};
    CHECK_ELEMENTS(yuyv, interleaved({test::elements(y), across}));
    CHECK_ELEMENTS(uyvy, interleaved({across, test::elements(y)}));
    CHECK_ELEMENTS(im::uyvy_to_rgb(reshape(uyvy, {4, 288})), test::elements(im::yuyv_to_rgb(yuyv)));
    CHECK_ELEMENTS(im::yuyv_to_nv12(yuyv).uv, chroma);
    CHECK_ELEMENTS(im::uyvy_to_iyuv(uyvy).y, test::elements(y));
}

TEST_CASE("every pair of formats has its function") {
    using Bytes = wf::Tensor<uint8_t>;
    using Planes = std::vector<Bytes>;
    const Bytes rgb = test::tensor<uint8_t>(test::noise({2, 4, 3}, 0, 255));
    const Bytes bgr = im::rgb_to_bgr(rgb);
    const Bytes rgba = im::rgb_to_rgba(rgb);
    const auto two = [](const auto& frame) { return Planes{frame.y, frame.uv}; };
    const auto three = [](const auto& frame) { return Planes{frame.y, frame.u, frame.v}; };
    const auto same = [](const std::vector<Planes>& ways) {
        for (const Planes& way : ways) {
            for (std::size_t i = 0; i < way.size(); ++i)
                CHECK_ELEMENTS(way[i], test::elements(ways[0][i]));
        }
        return ways[0];
    };
    const Bytes yuyv = same({{im::rgb_to_yuyv(rgb)}, {im::bgr_to_yuyv(bgr)}, {im::rgba_to_yuyv(rgba)}})[0];
    const Bytes uyvy = same({{im::rgb_to_uyvy(rgb)}, {im::bgr_to_uyvy(bgr)}, {im::rgba_to_uyvy(rgba)}})[0];
    same({three(im::rgb_to_yuv444(rgb)), three(im::bgr_to_yuv444(bgr)), three(im::rgba_to_yuv444(rgba))});
    const Planes i = same({three(im::rgb_to_iyuv(rgb)), three(im::bgr_to_iyuv(bgr)), three(im::rgba_to_iyuv(rgba)),
                           three(im::yuyv_to_iyuv(yuyv)), three(im::uyvy_to_iyuv(uyvy))});
    const Planes m =
        same({two(im::rgb_to_nv21(rgb)), two(im::rgba_to_nv21(rgba)), two(im::iyuv_to_nv21(i[0], i[1], i[2]))});
    const Planes n = same({two(im::bgr_to_nv12(bgr)), two(im::rgba_to_nv12(rgba)), two(im::uyvy_to_nv12(uyvy)),
                           two(im::nv21_to_nv12(m[0], m[1]))});
    const Planes f = same({three(im::nv21_to_yuv444(m[0], m[1])), three(im::iyuv_to_yuv444(i[0], i[1], i[2]))});
    const Bytes back =
        same({{im::nv12_to_rgb(n[0], n[1])}, {im::nv21_to_rgb(m[0], m[1])}, {im::iyuv_to_rgb(i[0], i[1], i[2])}})[0];
    same({{im::bgr_to_rgb(back)},
          {im::nv12_to_bgr(n[0], n[1])},
          {im::nv21_to_bgr(m[0], m[1])},
          {im::yuv444_to_bgr(f[0], f[1], f[2])}});
    same({{im::rgb_to_rgba(back)},
          {im::nv12_to_rgba(n[0], n[1])},
          {im::iyuv_to_rgba(i[0], i[1], i[2])},
          {im::yuv444_to_rgba(f[0], f[1], f[2])}});
    const Bytes wide = im::yuyv_to_rgba(yuyv);
    same({{wide}, {im::uyvy_to_rgba(uyvy)}});
    same({{im::rgba_to_bgr(wide)}, {im::yuyv_to_bgr(yuyv)}, {im::uyvy_to_bgr(uyvy)}});
    same({{im::gray_to_bgr(i[0])}, {im::rgba_to_rgb(im::gray_to_rgba(i[0]))}});
}

TEST_CASE("camera buffers may have any stride, and no byte beyond them is touched") {
    const test::Threads threads(2);
    const test::GuardedPages luma(160);
    const test::GuardedPages chroma(80);
    for (const Dims& size : {Dims{2, 2}, {2, 34}, {6, 130}, {4, 9000}, {210, 1922}}) {
        const std::int64_t height = size[0];
        const std::int64_t width = size[1];
        const std::int64_t stride = width + 7;
        const Array y = test::noise({height, width}, 0, 255);
        const Array uv = test::noise({height / 2, width / 2, 2}, 0, 255, 2);
        wf::View<uint8_t> y_view = wf::borrow(luma.end<uint8_t>() - height * stride + 7, y.shape, {stride, 1});
        wf::View<uint8_t> uv_view =
            wf::borrow(chroma.end<uint8_t>() - height / 2 * stride + 7, uv.shape, {stride, 2, 1});
        y_view = test::tensor<uint8_t>(y);
        uv_view = test::tensor<uint8_t>(uv);
        CHECK(largest_gap(test::elements(im::nv12_to_rgb(y_view, uv_view)), ExactYuv{}.rgb(y, uv)) < 0.6);
    }
}

BACKEND_TEST_CASE("channels are extracted, combined and reordered") {
    for (const Dims& size : {Dims{1, 1}, {3, 67}}) {
        const Array r = test::noise(size, 0, 255, 1);
        const Array g = test::noise(size, 0, 255, 2);
        const Array b = test::noise(size, 0, 255, 3);
        const Array opaque = test::constant(size, 255);
        const auto plane = test::tensor<uint8_t, B>;
        const wf::Tensor<uint8_t, B> rgb = im::combine_channels(plane(r), plane(g), plane(b));
        CHECK_ELEMENTS(rgb, interleaved({r, g, b}));
        if (!test::on_cpu<B> && size[0] == 1)
            continue;
        CHECK_ELEMENTS(im::extract_channel(rgb, 1), g);
        CHECK_ELEMENTS(im::bgr_to_rgba(rgb), interleaved({b, g, r, opaque}));
        CHECK_ELEMENTS(im::gray_to_rgb(plane(g)), interleaved({g, g, g}));
        CHECK_ELEMENTS(im::bgr_to_gray(rgb), test::gray(interleaved({b, g, r})));
    }
    const wf::Tensor<uint8_t, B> green = {{{0, 1, 0}, {255, 255, 255}}};
    CHECK_ELEMENTS(im::to_gray(green, {im::ColorStandard::bt709, wf::Rounding::toward_zero}), {{1, 2}, {0, 255}});
}

BACKEND_TEST_CASE("arithmetic on bytes gives OpenCV's results, and ACL's with its options") {
    const Array first = test::channel(test::stored("pixels_frame"), 0);
    const Array second = test::channel(test::stored("pixels_frame"), 1);
    const auto a = test::tensor<uint8_t, B>(first);
    const auto b = test::tensor<uint8_t, B>(second);
    const auto compute = [&](double scale, const im::MultiplyOptions& options) {
        return test::elements_of_each(im::multiply_scaled(a, b, scale, options),
                                      im::accumulate_weighted(a, b, 0.25, {options.rounding}), im::in_range(a, 50, 99),
                                      im::threshold(a, 99, {.true_value = 7, .false_value = 9}),
                                      im::convert_depth<int16_t>(a, {.shift = 7}));
    };
    const std::vector<Array> results = compute(1.0 / 128, {});
    const std::vector<Array> acl = compute(0.125, {im::Overflow::wrap, wf::Rounding::toward_zero});
    for (std::int64_t i = 0; i < 3; ++i)
        CHECK_ELEMENTS(results[static_cast<std::size_t>(i)],
                       stretch_of(test::stored("pixels_arithmetic"), 420 * i, {6, 70}));
    CHECK_ELEMENTS(acl[0],
                   low_bytes(test::transform(first, second, [](Real x, Real y) { return std::trunc(x * y / 8); })));
    CHECK_ELEMENTS(acl[1], test::transform(first, second, [](Real x, Real y) { return std::trunc((3 * x + y) / 4); }));
    CHECK_ELEMENTS(results[3], test::transform(first, [](Real x) { return x > 99 ? 7 : 9; }));
    CHECK_ELEMENTS(results[4], test::transform(first, [](Real x) { return x * 128; }));
}

BACKEND_TEST_CASE("arithmetic on int16 is exact under every rounding") {
    Array first = test::noise({500}, -32768, 32767);
    Array second = test::noise({500}, -600, 600, 2);
    first.values[0] = second.values[0] = -32768;
    const Array third = low_bytes(second);
    const auto a = test::tensor<int16_t, B>(first);
    const auto b = test::tensor<int16_t, B>(second);
    const auto c = test::tensor<uint8_t, B>(third);
    const auto product = [&](Real divisor) {
        return test::transform(first, second, [&](Real x, Real y) { return x * y / divisor; });
    };
    const Array shifted = test::transform(second, [](Real x) { return std::floor(x / 2); });
    for (const wf::Rounding rounding :
         {wf::Rounding::half_even, wf::Rounding::half_up, wf::Rounding::half_away, wf::Rounding::toward_zero}) {
        const auto compute = [&](double scale, im::Overflow overflow) {
            return test::elements_of_each(im::multiply_scaled(a, b, scale, {overflow, rounding}),
                                          im::convert_depth<uint8_t>(b, {1, overflow}),
                                          im::convert_depth<int16_t>(b * 0.25F, {.rounding = rounding}),
                                          im::accumulate_squared(a, c, 1), abs_diff(c, a));
        };
        const std::vector<Array> results = compute(1.0 / 255, im::Overflow::saturate);
        const std::vector<Array> wrapped = compute(0.25, im::Overflow::wrap);
        CHECK_ELEMENTS(results[0], clamped_to(test::rounded(product(255), rounding), -32768, 32767));
        CHECK_ELEMENTS(wrapped[0], test::transform(test::rounded(product(4), rounding), [](Real x) {
                           return static_cast<int16_t>(static_cast<std::int64_t>(x));
                       }));
        CHECK_ELEMENTS(results[2], test::rounded(test::transform(second, [](Real x) { return x / 4; }), rounding));
        CHECK_ELEMENTS(results[1], clamped_to(shifted, 0, 255));
        CHECK_ELEMENTS(wrapped[1], low_bytes(shifted));
        CHECK_ELEMENTS(results[3], test::transform(first, third, [](Real x, Real y) {
                           return std::min<Real>(x + std::floor(y * y / 2), 32767);
                       }));
        CHECK_ELEMENTS(results[4], test::transform(first, third, [](Real x, Real y) {
                           return std::min<Real>(std::abs(x - y), 32767);
                       }));
    }
}

BACKEND_TEST_CASE("magnitude and phase follow ACL's formulas") {
    constexpr Real pi = std::numbers::pi_v<Real>;
    for (const std::int64_t most : {3, 32767}) {
        Array x = test::noise({300}, -most, most);
        Array y = test::noise({300}, -most, most, 2);
        x.values[0] = y.values[0] = -32768;
        const auto gx = test::tensor<int16_t, B>(x);
        const auto gy = test::tensor<int16_t, B>(y);
        const auto compute = [&](im::Norm norm, im::PhaseRange turn) {
            return test::elements_of_each(im::magnitude(gx, gy, {norm}), im::phase(gx, gy, {turn}),
                                          im::magnitude(gx * 1.0F, gy), im::phase(gx * 1.0F, gy));
        };
        const std::vector<Array> results = compute(im::Norm::l2, im::PhaseRange::full_turn);
        const std::vector<Array> others = compute(im::Norm::l1, im::PhaseRange::half_turn);
        const Array length = test::transform(x, y, [](Real a, Real b) { return std::hypot(a, b); });
        const Array angle =
            test::transform(x, y, [](Real a, Real b) { return std::atan2(b, a) + (b < 0 ? 2 * pi : 0); });
        CHECK_ELEMENTS(results[0], clamped_to(test::rounded(length, wf::Rounding::half_up), 0, 32767));
        CHECK_ELEMENTS(others[0], test::transform(x, y, [](Real a, Real b) {
                           return std::min<Real>(std::abs(a) + std::abs(b), 32767);
                       }));
        CHECK_ELEMENTS(results[1], low_bytes(test::transform(angle, [](Real t) { return std::round(t * 128 / pi); })));
        const Array degrees =
            test::transform(angle, [](Real t) { return std::floor((t > pi ? t - pi : t) * 180 / pi + 1e-9L); });
        CHECK(largest_gap(others[1], degrees) <= (most == 3 ? 0 : 1));
        CHECK(largest_gap(results[2], length) < 0.01);
        CHECK(largest_gap(results[3], angle) < 1e-5);
    }
}

BACKEND_TEST_CASE("table_lookup centres a signed image, and takes a table from the host") {
    const wf::Tensor<int16_t> table = {10, 20, 30, 40};
    CHECK_ELEMENTS(im::table_lookup(wf::Tensor<int16_t, B>{-9, -2, 0, 1, 9}, table), list({10, 10, 30, 40, 40}));
    CHECK_ELEMENTS(im::table_lookup(wf::Tensor<uint8_t, B>{0, 3, 200}, table), list({10, 40, 40}));
}

BACKEND_TEST_CASE("histogram counts each channel into its bins") {
    const Array pixels = test::noise({40, 301, 2}, 0, 255);
    for (const im::HistogramOptions& options : {im::HistogramOptions{256, 0, 256}, {7, 20, 100}, {16, 0, 16}}) {
        Array counts = test::constant({options.bins, 2}, 0);
        for (std::size_t i = 0; i < pixels.values.size(); ++i) {
            const int place = static_cast<int>(pixels.values[i]) - options.offset;
            if (place >= 0 && place < options.range)
                ++counts.values[static_cast<std::size_t>(place * options.bins / options.range * 2) + i % 2];
        }
        CHECK_ELEMENTS(im::histogram(test::tensor<uint8_t, B>(pixels), options), counts);
        CHECK_ELEMENTS(im::histogram(test::tensor<uint8_t, B>(test::channel(pixels, 1)), options),
                       test::channel(counts, 1));
    }
}

BACKEND_TEST_CASE("the default bins of histogram cover the type") {
    const wf::Tensor<std::uint16_t, B> deep = {{10, 300, 4000, 65535}};
    Array counts = test::constant({256}, 0);
    counts.values[0] = counts.values[1] = counts.values[15] = counts.values[255] = 1;
    CHECK_ELEMENTS(im::histogram(deep), counts);
    CHECK_ELEMENTS(im::histogram(deep, {.bins = 2}), list({3, 1}));
    const wf::Tensor<int16_t, B> signed_pixels = {{-32768, -1, 0, 5, 32767}};
    CHECK_ELEMENTS(im::histogram(signed_pixels, {.bins = 4}), list({1, 1, 2, 1}));
    CHECK_ELEMENTS(im::histogram(signed_pixels, {.bins = 2, .range = 10}), list({1, 1}));
}

BACKEND_TEST_CASE("the default sums of integral do not wrap") {
    const auto last = [](const auto& sums) { return wf::item(slice(sums, -1, -1)); };
    CHECK(last(im::integral(wf::full<std::uint16_t, B>({480, 640}, 20000))) == 6'144'000'000U);
    CHECK(last(im::integral(wf::full<int16_t, B>({480, 640}, -20000))) == -6'144'000'000);
    const wf::Tensor<uint8_t, B> white = {{255}};
    CHECK_NOTHROW(im::integral(broadcast_to(white, {257, 65537})));
    CHECK_ERROR(wf::ShapeError,
                "integral: uint32 holds the sum of 16843009 pixels of uint8, but the shape is (4105, 4104); choose a "
                "wider type with integral<Sum>",
                im::integral(broadcast_to(white, {4105, 4104})));
}

BACKEND_TEST_CASE("toward_zero keeps the results of weighted pixels that are whole") {
    constexpr wf::Rounding truncate = wf::Rounding::toward_zero;
    const Array levels = test::generate({256, 1}, [](const Dims& at) { return at[0]; });
    const auto x = test::tensor<uint8_t, B>(levels);
    const auto y = test::tensor<uint8_t, B>({{1, 256}, levels.values});
    const auto each_pair = [](const auto& function) {
        return test::generate({256, 256}, [&](const Dims& at) { return function(at[0], at[1]); });
    };
    for (const std::int64_t percent : {5, 10, 33, 70})
        CHECK_ELEMENTS(im::accumulate_weighted(x, y, static_cast<double>(percent) / 100, {truncate}),
                       each_pair([&](auto a, auto b) { return (a * (100 - percent) + b * percent) / 100; }));
    for (const std::int64_t divisor : {255, 41, 100})
        CHECK_ELEMENTS(im::multiply_scaled(x, y, 1 / static_cast<double>(divisor), {.rounding = truncate}),
                       each_pair([&](auto a, auto b) { return std::min<std::int64_t>(a * b / divisor, 255); }));
}

BACKEND_TEST_CASE("equalize_histogram gives OpenCV's bytes, or ACL's, and leaves a flat image") {
    using Bytes = wf::Tensor<uint8_t, B>;
    CHECK_ELEMENTS(im::equalize_histogram(test::tensor<uint8_t, B>(test::stored("pixels_frame"))),
                   test::stored("pixels_equalized"));
    const Bytes steps = {{3, 4, 5, 5, 5, 5, 5}};
    CHECK_ELEMENTS(im::equalize_histogram(steps), {{1, 7}, {0, 42, 255, 255, 255, 255, 255}});
    CHECK_ELEMENTS(im::equalize_histogram(steps, {wf::Rounding::half_away}),
                   {{1, 7}, {0, 43, 255, 255, 255, 255, 255}});
    CHECK_ELEMENTS(im::equalize_histogram(Bytes{{9, 9}}), {{1, 2}, {9, 9}});
}

BACKEND_TEST_CASE("integral gives OpenCV's sums") {
    const auto frame = test::tensor<uint8_t, B>(test::stored("pixels_frame"));
    CHECK_ELEMENTS(im::integral(frame), test::stored("pixels_integral"));
}

TEST_CASE("integral takes any size, channels, sum type and number of threads") {
    const test::Threads threads(3);
    for (const Dims& shape : {Dims{1, 1}, {5, 1}, {1, 67}, {4, 35, 3}, {3, 9, 4}, {3, 9, 5}, {400, 401, 3}}) {
        const Array pixels = test::noise(shape, 0, 255);
        const auto image = test::tensor<uint8_t>(pixels);
        CHECK_ELEMENTS(im::integral(image), summed_area(pixels));
        CHECK_ELEMENTS(im::integral(flip(image, 1)), summed_area(test::elements(flip(image, 1))));
        const Array shorts = test::noise(shape, -32768, 32767);
        CHECK_ELEMENTS(im::integral<std::int64_t>(test::tensor<int16_t>(shorts)), summed_area(shorts));
        const Array digits = test::noise(shape, 0, 9);
        CHECK_ELEMENTS(im::integral(test::tensor<float>(digits)), summed_area(digits));
    }
}

BACKEND_TEST_CASE("min_max_locations lists every place in raster order") {
    const auto [least, greatest, minima, maxima] = im::min_max_locations(wf::Tensor<uint8_t, B>{{4, 1, 9}, {1, 5, 1}});
    CHECK(least == 1);
    CHECK(greatest == 9);
    CHECK_ELEMENTS(minima, {{3, 2}, {0, 1, 1, 0, 1, 2}});
    CHECK_ELEMENTS(maxima, {{1, 2}, {0, 2}});
}

TEST_CASE("wrong shapes and options of pixel functions say what is wrong") {
    const auto bytes = [](const wf::Shape& shape) { return wf::empty<uint8_t>(shape); };
    const wf::Tensor<uint8_t> plane = bytes({2, 4});
    CHECK_ERROR(wf::ShapeError, "rgb_to_nv12: 4:2:0 needs an even height and width, but the shape is (3, 4, 3)",
                im::rgb_to_nv12(bytes({3, 4, 3})));
    CHECK_ERROR(wf::ShapeError, "nv12_to_rgb: 4:2:0 needs an even height and width, but the shape is (2, 5)",
                im::nv12_to_rgb(bytes({2, 5}), bytes({1, 2, 2})));
    CHECK_ERROR(wf::ShapeError, "nv12_to_rgb: luma (2, 4) needs chroma (1, 2, 2), but that is (2, 4)",
                im::nv12_to_rgb(plane, plane));
    CHECK_ERROR(wf::ShapeError, "iyuv_to_bgr: luma (2, 4) needs chroma planes (1, 2), but they are (2, 4) and (2, 4)",
                im::iyuv_to_bgr(plane, plane, plane));
    CHECK_ERROR(wf::ShapeError, "yuyv_to_rgb: 4:2:2 needs an even width, but the shape is (2, 3, 2)",
                im::yuyv_to_rgb(bytes({2, 3, 2})));
    CHECK_ERROR(wf::ShapeError, "rgb_to_bgr: needs an (H, W, 3) or (H, W, 4) image, but the shape is (2, 4)",
                im::rgb_to_bgr(plane));
    CHECK_ERROR(wf::ShapeError, "combine_channels: cannot combine (2, 4) with (2, 1)",
                im::combine_channels(plane, plane, bytes({2, 1})));
    CHECK_ERROR(wf::ShapeError,
                "extract_channel: needs an (H, W, C) image with a channel 3, but the shape is (1, 1, 3)",
                im::extract_channel(bytes({1, 1, 3}), 3));
    CHECK_ERROR(wf::ShapeError, "integral: needs an (H, W) or (H, W, C) image, but the shape is (4,)",
                im::integral(bytes({4})));
    CHECK_ERROR(wf::ValueError, "histogram: the bins and the range must be from 1 to 65536, but they are 0 and 256",
                im::histogram(plane, {.bins = 0}));
    CHECK_ERROR(wf::ValueError, "accumulate_weighted: alpha must be from 0 to 1, but it is 1.5",
                im::accumulate_weighted(plane, plane, 1.5));
    CHECK_ERROR(wf::ValueError, "convert_depth: the shift must be from 0 to 7, but it is 8",
                im::convert_depth<int16_t>(plane, {.shift = 8}));
}

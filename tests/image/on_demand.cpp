// Passes with colour conversions, resamplings and warps. The other files check each function alone against OpenCV or a
// plain loop, so here a fused statement must equal the same calls made one at a time.

#include "support/backends.hpp"
#include "support/images.hpp"

#include <cstdint>
#include <string>

namespace {

template <class B, class T = std::uint8_t>
wf::Tensor<T, B> demand_noise(const test::Dims& shape, std::uint32_t seed = 1) {
    return test::tensor<T, B>(test::noise(shape, 0, 255, seed));
}

/// `chain(step)` passes each intermediate image through `step`.
template <class Chain>
void check_fused_chain(int passes, const Chain& chain) {
    const auto fused = chain([](const auto& image) { return image; });
    const std::string plan = wf::explain(fused);
    CAPTURE(plan);
    CHECK(std::stoi(plan) == passes);
    CHECK_ELEMENTS(fused, test::elements(chain([](const auto& image) { return wf::eval(image); })));
}

template <class E>
auto demand_undistorted(const E& image, wf::Border border = wf::Border::constant(7)) {
    return im::undistort(image, {{70, 0, 66}, {0, 72, 15}, {0, 0, 1}}, {0.3, 0.05, 0.01, -0.02}, {.border = border});
}

template <class E>
auto demand_model_input(const E& image) {
    const wf::Tensor<float, wf::backend_t<E>> mean = {120, 110, 100};
    return expand_dims(transpose((wf::cast<float>(image) - mean) / 58.0F, {2, 0, 1}), 0);
}

} // namespace

BACKEND_TEST_CASE("a camera frame becomes a network's input in one pass") {
    const auto y = demand_noise<B>({30, 210});
    const auto uv = demand_noise<B>({15, 105, 2}, 2);
    // The sizes shrink by a fraction and by 3, keep the frame's, and enlarge it.
    for (const wf::Shape& size : {wf::Shape{20, 67}, wf::Shape{13, 70}, wf::Shape{30, 221}, wf::Shape{33, 300}}) {
        CAPTURE(size);
        check_fused_chain(1, [&](auto step) {
            return demand_model_input(
                step(im::letterbox(step(demand_undistorted(step(im::nv12_to_rgb(y, uv)))), size)));
        });
        if (!test::on_cpu<B>)
            break;
        check_fused_chain(
            1, [&](auto step) { return demand_model_input(step(im::letterbox(step(im::nv21_to_bgr(y, uv)), size))); });
        check_fused_chain(1, [&](auto step) { return im::letterbox(step(im::demosaic(y, im::Bayer::grbg)), size); });
    }
    const auto map_x = demand_noise<B, float>({9, 80}, 3);
    const auto map_y = wf::eval(demand_noise<B, float>({9, 1}, 4) / 7.0F);
    check_fused_chain(1, [&](auto step) {
        const auto rgb = step(im::demosaic(y, im::Bayer::bggr));
        return im::resize(step(im::remap(rgb, map_x, map_y, {.border = wf::Border::mirror})), {5, 50});
    });
}

TEST_CASE("a fused resize may be cropped, flipped and written anywhere") {
    const auto wide = demand_noise<wf::Cpu, std::uint16_t>({40, 300, 4});
    const auto rgb = slice(wide, wf::range(1, 38), wf::range(299, 2, -2));
    for (const im::Interpolation kind : {im::Interpolation::bicubic, im::Interpolation::area}) {
        const auto chain = [&](auto step) {
            const auto resized = step(im::resize(step(im::rgba_to_bgr(rgb)), {21, 90}, {.interpolation = kind}));
            return flip(slice(resized, wf::range(2, 19), wf::range(5, 80)), 2) + 1;
        };
        check_fused_chain(1, chain);
        wf::Tensor<std::uint16_t> canvas = wf::zeros<std::uint16_t>({17, 75, 5});
        slice(canvas, wf::_, wf::_, wf::range(1, 4)) = chain([](const auto& image) { return image; });
        CHECK_ELEMENTS(slice(canvas, wf::_, wf::_, wf::range(1, 4)),
                       test::elements(chain([](const auto& image) { return wf::eval(image); })));
        CHECK_ELEMENTS(slice(canvas, wf::_, wf::_, wf::range(0, 5, 4)), test::constant({17, 75, 2}, 0));
    }
}

TEST_CASE("a fused pass reads rows with gaps, and rows that interleave its sources") {
    const auto wide = demand_noise<wf::Cpu>({12, 150, 4});
    const auto check = [](const auto& make) {
        for (const wf::Shape& size : {wf::Shape{7, 67}, wf::Shape{4, 50}}) {
            check_fused_chain(1, [&](auto step) { return im::resize(step(make()), size); });
            check_fused_chain(1, [&](auto step) { return im::resize(step(demand_undistorted(step(make()))), size); });
        }
    };
    check([&] { return im::yuyv_to_rgb(wide); });
    check([&] { return im::uyvy_to_rgb(slice(wide, wf::_, wf::_, wf::range(1, 3))); });
    check([&] { return im::rgb_to_bgr(slice(wide, wf::_, wf::_, wf::range(1, 4))); });
    check([&] {
        return im::combine_channels(slice(wide, wf::_, wf::_, 3), slice(wide, wf::_, wf::_, 0),
                                    slice(wide, wf::_, wf::_, 2));
    });
}

TEST_CASE("a map before a resize stays in the pass of its filters") {
    const auto gray = demand_noise<wf::Cpu>({9, 70});
    check_fused_chain(
        2, [&](auto step) { return im::resize(step(abs(im::sobel_x<3>(gray)) + abs(im::sobel_y<3>(gray))), {4, 33}); });
}

TEST_CASE("a fused conversion may overwrite what it reads") {
    wf::Tensor<std::uint8_t> image = demand_noise<wf::Cpu>({6, 70});
    const auto rgb = demand_noise<wf::Cpu>({9, 50, 3}, 2);
    const test::Array expected = test::elements(image + wf::eval(im::to_gray(wf::eval(im::resize(rgb, {6, 70})))));
    image = image + im::to_gray(im::resize(rgb, {6, 70}));
    CHECK_ELEMENTS(image, expected);
}

BACKEND_TEST_CASE("colour conversions fuse with the filters on both sides") {
    for (const test::Dims& shape : {test::Dims{7, 67, 3}, test::Dims{1, 2, 3}}) {
        const auto rgb = demand_noise<B>(shape);
        for (const wf::Border border : {wf::Border::constant(9), wf::Border::mirror, wf::Border::wrap}) {
            check_fused_chain(
                1, [&](auto step) { return im::gaussian_blur<3>(step(im::rgb_to_hsv(rgb)), {.border = border}); });
            check_fused_chain(1, [&](auto step) {
                return im::to_gray(step(im::rgb_to_bgr(step(im::gaussian_blur<3>(rgb, {.border = border})))));
            });
            if (!test::on_cpu<B>)
                return;
            check_fused_chain(1, [&](auto step) {
                const auto hsv = step(im::rgb_to_hsv(step(im::gaussian_blur(rgb, 1.2, {.border = border}))));
                return im::sobel_x<3>(step(im::extract_channel(hsv, 1)), {.border = border});
            });
        }
    }
    const auto raw = demand_noise<B>({9, 65});
    check_fused_chain(1, [&](auto step) {
        return im::median_blur<3>(step(im::demosaic(step(im::gaussian_blur<3>(raw)), im::Bayer::rggb)));
    });
}

BACKEND_TEST_CASE("the bars of a float letterbox are exactly the fill") {
    const auto image = demand_noise<B, float>({11, 6});
    const im::LetterboxOptions options{.fill = 0.1F, .interpolation = im::Interpolation::bicubic};
    const auto tall = wf::eval(im::letterbox(image, {10, 9}, options));
    CHECK_ELEMENTS(slice(tall, wf::_, wf::range(0, 9, 8)), test::constant({10, 2}, 0.1F));
    CHECK_ELEMENTS(slice(im::letterbox(image, {30, 5}, options), 29), test::constant({5}, 0.1F));
}

BACKEND_TEST_CASE("resize and letterbox take batches and planes") {
    const auto batch = demand_noise<B>({2, 9, 14, 3});
    const im::ResizeOptions options{.border = wf::Border::constant(3), .layout = im::ResizeLayout::nhwc};
    const auto resized = wf::eval(im::resize(batch, {13, 6}, options));
    const auto planes =
        wf::eval(im::letterbox(transpose(batch, {0, 3, 1, 2}), {12, 11}, {.layout = im::ResizeLayout::nchw}));
    for (int item = 0; item < 2; ++item) {
        const auto image = slice(batch, item);
        CHECK_ELEMENTS(slice(resized, item), test::elements(im::resize(image, {13, 6}, {.border = options.border})));
        CHECK_ELEMENTS(transpose(slice(planes, item), {1, 2, 0}), test::elements(im::letterbox(image, {12, 11})));
    }
    CHECK(im::resize(wf::empty<std::uint8_t, B>({0, 4, 4}), {2, 3}, {.layout = im::ResizeLayout::chw}).shape() ==
          wf::Shape{0, 2, 3});
    CHECK_ERROR(wf::ShapeError, "resize: the layout is (C, H, W), but the shape is (2, 9, 14, 3)",
                im::resize(batch, {2, 2}, {.layout = im::ResizeLayout::chw}));
}

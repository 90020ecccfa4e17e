#include "support/backends.hpp"
#include "support/images.hpp"
#include "support/operations.hpp"

#include <cstdint>
#include <string>
#include <type_traits>

using test::Array;
using test::Edge;
using wf::Border;
using wf::Rounding;

namespace {

/// A device builds kernels for each border, so it takes only the one given.
template <class B, class T, int N>
void check_against_opencv(const std::string& type, Edge::Mode on_device) {
    const auto image = test::tensor<T, B>(test::stored(type + "_input"));
    // OpenCV blurs int16 in floating point.
    const Rounding rounding = std::is_signed_v<T> ? Rounding::half_even : Rounding::half_up;
    for (const Edge& edge : test::all_edges) {
        INFO(type << ", size " << N << ", " << edge.name());
        if (test::on_cpu<B> || edge.mode == on_device)
            CHECK_ELEMENTS(im::gaussian_blur<N>(image, {edge.as<Border>(), rounding}),
                           test::stored_filter(type + "_gaussian", N, edge));
    }
}

template <class B, class T, int N>
void check_roundings() {
    const auto low = static_cast<std::int64_t>(test::type<T>.lowest());
    const auto high = static_cast<std::int64_t>(test::type<T>.highest());
    const Array values = test::noise({90, 70, 3}, low, high);
    const Array exact = test::gaussian(values, N);
    const auto image = test::tensor<T, B>(values);
    CHECK_ELEMENTS(im::gaussian_blur<N>(image), test::rounded(exact, Rounding::half_up));
    for (const Rounding rounding : {Rounding::half_even, Rounding::half_away, Rounding::toward_zero})
        CHECK_ELEMENTS(im::gaussian_blur<N>(image, {.rounding = rounding}), test::rounded(exact, rounding));
}

} // namespace

BACKEND_TEST_CASE("gaussian_blur gives OpenCV's results") {
    check_against_opencv<B, std::uint8_t, 3>("uint8", Edge::reflect);
    check_against_opencv<B, std::uint8_t, 5>("uint8", Edge::constant);
    check_against_opencv<B, std::uint8_t, 7>("uint8", Edge::replicate);
    check_against_opencv<B, std::int16_t, 3>("int16", Edge::wrap);
    check_against_opencv<B, std::uint16_t, 7>("uint16", Edge::valid);
    check_against_opencv<B, float, 5>("float32", Edge::mirror);
}

BACKEND_TEST_CASE("gaussian_blur rounds each channel once, in the way asked for") {
    check_roundings<B, std::uint8_t, 5>();
    check_roundings<B, std::uint8_t, 7>();
    check_roundings<B, std::int16_t, 3>();
}

BACKEND_TEST_CASE("the blur of a constant image is that constant, down to 1 x 1") {
    for (const test::Dims& shape : {test::Dims{1, 1}, {1, 9}, {2, 2}, {3, 1, 2}, {0, 4}}) {
        const Array white = test::constant(shape, 255);
        CHECK_ELEMENTS(im::gaussian_blur<7>(test::tensor<std::uint8_t, B>(white)), white);
    }
}

BACKEND_TEST_CASE("half is blurred in float, and rounded once") {
    const Array values = test::transform(test::noise({9, 40}, 0, 2047), [](test::Real x) { return 32 * x; });
    CHECK_ELEMENTS(im::gaussian_blur<3>(test::tensor<wf::half, B>(values)),
                   test::cast(test::type<wf::half>, test::type<float>, test::gaussian(values, 3)));
}

TEST_CASE("gaussian_blur is checked when it is built") {
    const auto image = wf::empty<std::uint8_t>({9, 4});
    CHECK_ERROR(wf::ShapeError, "gaussian_blur: needs an (H, W) or (H, W, C) image, but the shape is (4,)",
                im::gaussian_blur<5>(slice(image, 0)));
    CHECK_ERROR(wf::ValueError, "gaussian_blur: the border value 256 does not fit uint8",
                im::gaussian_blur<5>(image, {Border::constant(256)}));
    CHECK_THROWS_AS(im::gaussian_blur<5>(image, {Border::valid}), wf::ShapeError);
}

// Resizing, pyramids and warps.

#include "differential/family.hpp"
#include "support/guarded.hpp"
#include "support/images.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace test::geometry {
namespace {

using im::Interpolation;
using std::int64_t;
using wf::Rounding;

/// An element of an (H, W, C) image, anywhere in the plane.
Real bordered_pixel(const Array& image, int64_t y, int64_t x, int64_t channel, const Edge& edge) {
    y = border_position(y, image.shape[0], edge);
    x = border_position(x, image.shape[1], edge);
    return y < 0 || x < 0 ? edge.value : image.at({y, x, channel});
}

Real bilinear_pixel(const Array& image, Real u, Real v, int64_t channel, const Edge& edge) {
    const int64_t x = static_cast<int64_t>(std::floor(u));
    const int64_t y = static_cast<int64_t>(std::floor(v));
    const auto row = [&](int64_t at) {
        return std::lerp(bordered_pixel(image, at, x, channel, edge), bordered_pixel(image, at, x + 1, channel, edge),
                         u - std::floor(u));
    };
    return std::lerp(row(y), row(y + 1), v - std::floor(v));
}

/// An exact result as the type `T` stores it.
template <class T>
Array settled(const Array& exact, Rounding rounding) {
    return std::is_integral_v<T> ? rounded(exact, rounding) : elements(tensor<T>(exact));
}

Dims result_shape(Trial& trial, const Array& image) {
    const Dims shape{trial.between(1, trial.size(9, 150)), trial.pick({1, 3, 32, 33, stays_small() ? 40 : 270}),
                     image.shape[2]};
    trial.note("to " + to_text(shape));
    return shape;
}

template <class T, class B>
void check_resampling(Trial& trial, const Operand<T, B>& image, const Edge& edge) {
    const Array& values = image.values;
    const wf::Border border = edge.as<wf::Border>();
    const Rounding rounding = trial.rounding();
    trial.check("pyr_down", im::pyr_down(image.view, {border, rounding}),
                settled<T>(every_second_pixel(gaussian(values, 5, edge)), rounding));

    const Dims shape = result_shape(trial, values);
    const auto position = [&](const Dims& at, std::size_t axis) {
        return static_cast<Real>((2 * at[axis] + 1) * values.shape[axis]) / static_cast<Real>(2 * shape[axis]);
    };
    trial.check("the nearest resize", im::resize(image.view, shape, {Interpolation::nearest}),
                generate(shape, [&](const Dims& at) {
                    return values.at(
                        {static_cast<int64_t>(position(at, 0)), static_cast<int64_t>(position(at, 1)), at[2]});
                }));
    const Array resized = trial.result(im::resize(image.view, shape, {.border = border}));
    const auto exact = [&](const Dims& at) {
        return bilinear_pixel(values, position(at, 1) - 0.5L, position(at, 0) - 0.5L, at[2], edge);
    };
    trial.check("resize", resized, generate(shape, exact), {.absolute = 1});
    trial.check_as_on_cpu("resize", resized);
}

/// Eighths keep the arithmetic exact.
template <class T, class B>
void check_sampling(Trial& trial, const Operand<T, B>& image, const Edge& edge) {
    const Array& values = image.values;
    const wf::Border border = edge.as<wf::Border>();
    const Rounding rounding = trial.rounding();
    const Dims shape = result_shape(trial, values);
    const auto sampled = [&](const Array& x, const Array& y) {
        return generate(shape, [&](const Dims& at) {
            return bilinear_pixel(values, x.at({at[0], at[1]}), y.at({at[0], at[1]}), at[2], edge);
        });
    };

    // Whole packs lie inside the image, and others outside.
    const auto coordinates = [&](int64_t extent) {
        return trial.operand<float, B>(generate({shape[0], shape[1]}, [&](const Dims& at) {
            const int64_t low = at[0] % 3 == 1 ? -24 * extent : at[0] % 3 == 2 ? 8 * extent : 0;
            return static_cast<Real>(
                       trial.between(low, at[0] % 3 == 0 ? 8 * std::max<int64_t>(extent - 5, 0) : 32 * extent)) /
                   8;
        }));
    };
    const Operand<float, B> u = coordinates(values.shape[1]);
    const Operand<float, B> v = coordinates(values.shape[0]);
    trial.check("remap", im::remap(image.view, u.view, v.view, {.border = border, .rounding = rounding}),
                settled<T>(sampled(u.values, v.values), rounding));
    trial.check("the nearest remap", im::remap(image.view, u.view, v.view, {Interpolation::nearest, border}),
                sampled(rounded(u.values, Rounding::half_even), rounded(v.values, Rounding::half_even)));

    if constexpr (std::is_same_v<T, std::uint8_t>) {
        const Array matrix = transform(trial.noise({2, 3}, -12, 12), [](Real x) { return x / 8; });
        const auto mapped = [&](int64_t row) {
            return generate({shape[0], shape[1]}, [&](const Dims& at) {
                return matrix.at({row, 0}) * at[1] + matrix.at({row, 1}) * at[0] + matrix.at({row, 2});
            });
        };
        trial.check("warp_affine",
                    im::warp_affine(image.view, tensor<double>(matrix), shape,
                                    {.border = border, .inverse = true, .rounding = rounding}),
                    settled<T>(sampled(mapped(0), mapped(1)), rounding));
    }
}

template <class T, class B>
void check_geometry(Trial& trial) {
    const Dims shape{trial.pick<int64_t>({1, 2, 7, trial.size(12, 200)}), trial.pick({1, 2, 5, 21, 64, 139}),
                     trial.pick({1, 1, 2, 3, 4, 5})};
    const Operand<T, B> image = trial.operand<T, B>(shape, std::is_unsigned_v<T> ? 0 : -255, 255);
    const Edge edge = trial.edge();
    trial.note(edge.name());
    check_resampling(trial, image, edge);
    check_sampling(trial, image, edge);
}

} // namespace

DIFFERENTIAL_TEST_CASE("geometry", 140, 3) {
    const std::array types{check_geometry<std::uint8_t, B>, check_geometry<std::int16_t, B>,
                           check_geometry<wf::half, B>, check_geometry<std::uint8_t, B>};
    types[trial.turn(types.size())](trial);
}

TEST_CASE("geometry touches nothing beside the rows of a view") {
    const GuardedPages pages(5);
    pages.forbid(1);
    pages.forbid(3);
    const int64_t page = static_cast<int64_t>(GuardedPages::page());
    Trial trial(5);
    for (const int64_t width : {1, 3, 22, 67}) {
        for (const int64_t channels : {1, 3}) {
            for (const int64_t start : {int64_t{0}, page - width * channels}) {
                const std::uint8_t* first = pages.begin<std::uint8_t>() + start;
                const Operand<std::uint8_t, wf::Cpu> zeros{
                    wf::borrow(first, {3, width, channels}, {2 * page, channels, 1}),
                    constant({3, width, channels}, 0)};
                check_resampling(trial, zeros, {Edge::replicate});
                check_sampling(trial, zeros, {Edge::replicate});
                for (int shift = 0; shift < 20; ++shift)
                    CHECK_ELEMENTS(im::warp_affine(zeros.view, {{1, 0, shift}, {0, 1, 0}}, zeros.view.shape()),
                                   zeros.values);
            }
        }
    }
}

} // namespace test::geometry

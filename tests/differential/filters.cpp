// Filters of fixed and of run-time size, and the functions of single pixels.

#include "differential/family.hpp"
#include "support/images.hpp"
#include "support/rows.hpp"
#include "support/yuv.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace test::filters {
namespace {

using std::int16_t;
using std::uint8_t;

/// An image for a window with these sides, which is often the larger of the two.
template <class B>
Operand<uint8_t, B> image_for(Trial& trial, const Dims& sides, const Edge& edge) {
    Dims shape = trial.is_large() ? Dims{trial.between(60, 90), trial.extent(200, 300)}
                                  : Dims{trial.pick({1, 2, 5, 14}), trial.pick({1, 3, 9, 32, 70})};
    if (edge.mode == Edge::valid)
        shape = {shape[0] + sides[0] - 1, shape[1] + sides[1] - 1};
    if (trial.one_in(2))
        shape.push_back(trial.pick({1, 3, 4, 5}));
    trial.note("window " + to_text(sides) + ", " + edge.name());
    return trial.operand<uint8_t, B>(shape, 0, 255);
}

} // namespace

DIFFERENTIAL_TEST_CASE("linear filters", 90, 2, 18) {
    const Edge edge = all_edges[trial.turn(6)];
    const wf::Border border = edge.as<wf::Border>();
    const wf::Rounding rounding = trial.rounding();
    const bool is_wide = trial.one_in(12) && !trial.is_large() && !stays_small();
    const Dims sides = is_wide ? Dims{17, 20} : Dims{trial.between(1, 8), trial.between(1, 8)};
    const Operand<uint8_t, B> x = image_for<B>(trial, sides, edge);
    trial.check(
        "box_blur", im::box_blur(x.view, {sides[0], sides[1]}, {.border = border, .rounding = rounding}),
        divided_windows<uint8_t>(x.values, constant(sides, 1), edge, static_cast<Real>(sides[0] * sides[1]), rounding));

    const Array weights = trial.noise(sides, -9, 9);
    const int divisor = trial.pick({1, 2, 6, 7, -10});
    trial.check("correlate", im::correlate<int16_t>(x.view, tensor<int>(weights), {divisor, border, rounding}),
                divided_windows<int16_t>(x.values, weights, edge, divisor, rounding));
    // A power of two keeps the float sums of the fractional weights exact.
    const Array eighths = transform(weights, [](Real weight) { return weight / 8; });
    trial.check("correlate with fractions",
                im::correlate<int16_t>(x.view, tensor<float>(eighths), {1, border, rounding}),
                divided_windows<int16_t>(x.values, weights, edge, 8, rounding));
    const Array down = trial.noise({sides[0]}, -2, 5);
    const Array across = trial.noise({sides[1]}, -2, 5);
    trial.check("correlate_separable",
                im::correlate_separable(x.view, tensor<int>(down), tensor<int>(across), {divisor, border, rounding}),
                divided_windows<uint8_t>(x.values, outer(down, across), edge, divisor, rounding));
}

DIFFERENTIAL_TEST_CASE("rank filters", 90, 2, 18) {
    const Edge edge = all_edges[trial.turn(6)];
    const wf::Border border = edge.as<wf::Border>();
    const bool is_wide = trial.one_in(12) && !trial.is_large() && !stays_small();
    const Dims sides = is_wide ? Dims{17, 20} : Dims{trial.between(1, 8), trial.between(1, 8)};
    const Operand<uint8_t, B> x = image_for<B>(trial, sides, edge);
    trial.check("erode", im::erode(x.view, im::WindowSize{sides[0], sides[1]}, {.border = border}),
                ranked_windows(x.values, constant(sides, 1), edge, 0));

    Array mask = trial.noise(sides, is_wide ? 1 : 0, 1);
    mask.values.back() = 1;
    const wf::Tensor<int> selected = tensor<int>(mask);
    const std::int64_t count = std::count(mask.values.begin(), mask.values.end(), 1);
    const std::int64_t rank = trial.between(-count, count - 1);
    trial.check("rank_filter", im::rank_filter(x.view, selected, rank, {.border = border}),
                ranked_windows(x.values, mask, edge, rank));
    trial.check("erode with a mask", im::erode(x.view, selected, {.border = border}),
                ranked_windows(x.values, mask, edge, 0));
}

DIFFERENTIAL_TEST_CASE("filters of fixed size", 200, 4) {
    const Edge edge = trial.edge(true);
    const wf::Border border = edge.as<wf::Border>();
    const wf::Rounding rounding = trial.rounding();
    const std::size_t turn = trial.turn(4);
    const Operand<uint8_t, B> x = image_for<B>(trial, turn == 0 ? Dims{5, 5} : Dims{3, 3}, edge);
    const Array box = constant({3, 3}, 1);
    if (turn == 0)
        trial.check("gaussian_blur", im::gaussian_blur<5>(x.view, {.border = border, .rounding = rounding}),
                    rounded(gaussian(x.values, 5, edge), rounding));
    else if (turn == 1)
        trial.check("sobel_x", im::sobel_x<3>(x.view, {.border = border}),
                    correlate(x.values, outer(list({1, 2, 1}), list({-1, 0, 1})), edge));
    else if (turn == 2)
        trial.check("median_blur", im::median_blur<3>(x.view, {.border = border}),
                    ranked_windows(x.values, box, edge, 4));
    else
        trial.check("box_blur", im::box_blur<3>(x.view, {.border = border, .rounding = rounding}),
                    divided_windows<uint8_t>(x.values, box, edge, 9, rounding));
}

DIFFERENTIAL_TEST_CASE("colours and statistics", 200, 5) {
    const Dims size{2 * trial.between(1, trial.size(5, 150)), 2 * trial.extent(1, trial.size(70, 300))};
    const std::size_t turn = trial.turn(5);
    if (turn == 0) {
        const Operand<uint8_t, B> y = trial.operand<uint8_t, B>(size, 0, 255);
        const Operand<uint8_t, B> uv = trial.operand<uint8_t, B>({size[0] / 2, size[1] / 2, 2}, 0, 255);
        const im::YuvOptions options{trial.pick({im::ColorStandard::bt601, im::ColorStandard::bt709}),
                                     trial.pick({im::ColorRange::limited, im::ColorRange::full})};
        const Array rgb = trial.result(im::nv12_to_rgb(y.view, uv.view, options));
        trial.check("nv12_to_rgb", rgb, ExactYuv{options}.rgb(y.values, uv.values), {.absolute = 0.6L});
        trial.check_as_on_cpu("nv12_to_rgb", rgb);
        return;
    }
    const Operand<uint8_t, B> x = trial.operand<uint8_t, B>({size[0], size[1], trial.between(3, 4)}, 0, 255);
    if (turn == 1) {
        trial.check("to_gray", im::to_gray(x.view), gray(x.values));
    } else if (turn == 2) {
        trial.check("rgb_to_bgr", im::rgb_to_bgr(x.view), generate({size[0], size[1], 3}, [&](const Dims& at) {
                        return x.values.at({at[0], at[1], 2 - at[2]});
                    }));
    } else if (turn == 3) {
        trial.check("integral", im::integral(x.view),
                    scan_rows(scan_rows(x.values, 0, std::plus<>()), 1, std::plus<>()));
    } else {
        const std::size_t channels = static_cast<std::size_t>(x.values.shape[2]);
        Array counts = constant({256, x.values.shape[2]}, 0);
        for (std::size_t i = 0; i < x.values.values.size(); ++i)
            ++counts.values[static_cast<std::size_t>(x.values.values[i]) * channels + i % channels];
        trial.check("histogram", elements(im::histogram(x.view)), counts);
    }
}

} // namespace test::filters

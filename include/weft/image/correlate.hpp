#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/rounding.hpp>
#include <weft/expr/fft/correlation.hpp>
#include <weft/expr/image/resampling.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/quotient.hpp>
#include <weft/image/rounding.hpp>
#include <weft/image/weighted_sum.hpp>
#include <weft/image/window.hpp>
#include <weft/ops/pad.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

struct CorrelateOptions {
    AnyNumber divisor = 1; ///< 0 stands for the magnitude of the sum of the weights, or for 1 if that is 0
    Border border = Border::mirror;
    Rounding rounding = Rounding::half_even; ///< for integer results; `toward_zero` gives the Arm Compute Library's
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// What decides how a filter's sum is computed.
struct WeightTotals {
    double sum = 1;
    double magnitude = 1; ///< bounds the sum of the weights' magnitudes, at every stage
    double spread = 1;    ///< the sum of the magnitudes of the products of weights
    double grain = 1;     ///< a power of two that divides every product of weights, or a tiny one if there is none
    double roundings = 0; ///< the most that a term of a floating-point sum goes through

    /// Adds a stage to the filter.
    void include(const TapList& list) {
        double own_sum = 0;
        double own_magnitude = 0;
        double own_grain = 1;
        for (const TapList::Tap& tap : list.taps) {
            while (own_grain > 0x1p-32 && tap.weight / own_grain != local::floor(tap.weight / own_grain))
                own_grain /= 2;
            own_sum += tap.weight;
            own_magnitude += local::abs(tap.weight);
        }
        spread *= own_magnitude;
        grain *= own_grain;
        roundings += static_cast<double>(list.taps.size() + 1);
        // Fractions that cancel, such as 0.1 + 0.2 - 0.3, leave only their rounding errors.
        sum *= own_grain < 1 && local::abs(own_sum) <= 0x1p-23 * own_magnitude ? 0 : own_sum;
        magnitude *= own_magnitude < 1 ? 1 : own_magnitude;
    }
};

/// Chooses between exact and floating-point sums, and calls `filter.operator()<Sum, Finish>(numbers...)`, which runs
/// `last` and any stage before it. A negative divisor passes its sign to the weights of `last`.
template <class T, class Result, class Filter>
auto divided_sum(const char* operation, WeightTotals totals, TapList& last, const image::CorrelateOptions& options,
                 const Filter& filter) {
    check_pixel_type<Result>();
    totals.include(last);
    const double given = options.divisor.value;
    if (!local::isfinite(given))
        fail<ValueError>(operation, ": the divisor must be finite, but it is ", given);
    const double divisor = local::abs(given != 0 ? given : totals.sum != 0 ? totals.sum : 1);
    for (TapList::Tap& tap : last.taps)
        tap.weight = given < 0 ? -tap.weight : tap.weight;
    constexpr double largest_pixel = sizeof(T) == 1 ? 255 : std::is_signed_v<T> ? 32768 : 65535;
    const double largest_sum = totals.magnitude * largest_pixel;
    if constexpr (!Float<T> && !Float<Result>) {
        const bool has_room = largest_sum + 2 * divisor <= std::numeric_limits<std::int32_t>::max();
        if (totals.grain == 1 && divisor == local::floor(divisor) && has_room)
            return RoundedQuotient<Result>::with_scalars(
                static_cast<std::int64_t>(divisor), options.rounding, [&](const auto&... numbers) {
                    return filter.template operator()<std::int32_t, RoundedQuotient<Result>>(numbers...);
                });
    }
    using Sum = std::conditional_t<std::same_as<T, double> || std::same_as<Result, double>, double, float>;
    const bool is_exact = !Float<T> && largest_sum <= 0x1p24 * totals.grain;
    const float error =
        truncation_slack<Sum>(options.rounding, (is_exact ? 0 : totals.roundings) + (is_power_of_two(divisor) ? 0 : 2));
    // The error is relative to the terms, which exceed the sum of a flat window if some weights cancel.
    const double cancelling = is_exact || totals.sum == 0 ? 1 : totals.spread / local::abs(totals.sum);
    return FloatQuotient<Result>::with_scalars(
        divisor, options.rounding,
        [&](const auto&... numbers) { return filter.template operator()<Sum, FloatQuotient<Result>>(numbers...); },
        static_cast<float>(error * cancelling),
        static_cast<float>(Float<T> ? 0.5 : local::min(0.5, error * largest_sum / divisor)));
}

/// The length of a kernel that is a list, a row or a column.
inline Index line_length(const char* operation, const Shape& shape) {
    if (shape.size() != 1 && (shape.size() != 2 || (shape[0] != 1 && shape[1] != 1)))
        fail<ShapeError>(operation, ": each kernel must be one line of weights, but a shape is ", shape);
    return element_count(shape);
}

template <class Result, class E>
using filtered_t = std::conditional_t<std::is_void_v<Result>, element_t<E>, Result>;

/// The sums of the taps by Fourier transforms, with the shape of the filtered image, or no source if that is slower.
template <class Sum, class B, class E>
Source sums_by_transforms(const char* operation, const E& image, const TapList& list, const BorderRule& border) {
    const Shape& shape = image.shape();
    const bool is_valid = border.mode == BorderMode::valid;
    Correlation sums{{list.rows, list.columns}, {shape[0], shape[1]}, 0, true, Integer<Sum>};
    if (is_valid)
        sums.sums = {shape[0] - list.rows + 1, shape[1] - list.columns + 1};
    if (image.size() == 0 || sums.sums[0] < 1 || sums.sums[1] < 1 ||
        !sums.pays(static_cast<Index>(list.taps.size()), 0.05))
        return {};
    const Source kernel = allocate<B>(operation, DType::f32, {1, list.rows, list.columns});
    float* const weights = reinterpret_cast<float*>(kernel.host_address());
    std::memset(weights, 0, static_cast<std::size_t>(list.rows * list.columns) * sizeof(float));
    for (const TapList::Tap& tap : list.taps)
        weights[tap.row * list.columns + tap.column] = static_cast<float>(tap.weight);

    element_t<E> constant{};
    std::memcpy(static_cast<void*>(&constant), border_element(operation, border, dtype_of<element_t<E>>).data(),
                sizeof(constant));
    const auto planes = reindex<true>(image, [](const Layout& layout) {
        const ImageLayout pixels(layout);
        return Layout({pixels.channels, pixels.height, pixels.width},
                      {pixels.channel_stride, pixels.row_stride, pixels.column_stride}, layout.offset());
    });
    const Shape before = is_valid ? Shape{0, 0, 0} : Shape{0, list.rows / 2, list.columns / 2};
    const Shape padded{planes.shape()[0], sums.sums[0] + list.rows - 1, sums.sums[1] + list.columns - 1};
    const Source floats =
        pad_boxes(make_piece<float, B>(planes, planes.shape()), padded, before,
                  is_valid ? BorderMode::constant : border.mode, make_piece<float, B>(static_cast<float>(constant), {}))
            .template finish_node<B>(operation, DType::f32, padded);
    Source result = sums.node<B>(operation, dtype_of<Sum>, floats, kernel);
    const Shape& strides = result.layout.strides();
    result.layout = shape.size() == 2 ? Layout(sums.sums)
                                      : Layout({sums.sums[0], sums.sums[1], shape[2]}, {strides[1], 1, strides[0]}, 0);
    return result;
}

/// `correlate`. Only a file in which a kernel `MayBeLarge` compiles the Fourier transforms.
template <class Result, bool MayBeLarge, class E>
auto correlated(const E& image, const HostNumbers& weights, const image::CorrelateOptions& options) {
    using B = settled_t<loose_backend_t<E>>;
    const char* name = "correlate";
    check_image<element_t<E>>(name, image.shape());
    check_window(name, weights.shape);
    TapList taps = weighted_window(weights.shape[0], weights.shape[1], weights.values);
    return divided_sum<element_t<E>, filtered_t<Result, E>>(
        name, {}, taps, options, [&]<class Sum, class Finish>(const auto&... numbers) {
            if constexpr (MayBeLarge && HasCorrelator<B> && !std::same_as<Sum, double>) {
                const Source sums = sums_by_transforms<Sum, B>(name, rounded_if_promoted(image), taps,
                                                               static_cast<BorderRule>(options.border));
                if (sums.is_node())
                    return erased<B>(make_map<Finish>(name, Leaf<Sum, B, true>({}, sums.shape(), sums), numbers...));
            }
            return make_tap_loop<WeightedSum<Sum>, Finish>(name, image, std::move(taps), options.border, numbers...);
        });
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// The sum of each window times a 2-D kernel, which is not flipped, over the divisor. The result has the image's
/// type, or is a `Result`; integers are rounded and saturated. Whole weights and divisors give exact integer results
/// while the sums fit `int32`. Throws ShapeError if the kernel is not 2-D, and ValueError if it is empty.
template <class Result = void, Expression E>
[[nodiscard]] auto correlate(const E& image, const FilterKernel& kernel, const CorrelateOptions& options = {}) {
    return detail::correlated<Result, true>(image, kernel.numbers(), options);
}

/// The same for rows between braces, which are always summed directly.
template <class Result = void, Expression E>
[[nodiscard]] auto correlate(const E& image, detail::NumberRows kernel, const CorrelateOptions& options = {}) {
    return detail::correlated<Result, false>(image, FilterKernel(kernel).numbers(), options);
}

/// `correlate` with the kernel that is the column `down` times the row `across`. Nothing is rounded between the two.
template <class Result = void, Expression E>
[[nodiscard]] auto correlate_separable(const E& image, const FilterKernel& down, const FilterKernel& across,
                                       const CorrelateOptions& options = {}) {
    const char* name = "correlate_separable";
    detail::check_image<detail::element_t<E>>(name, image.shape());
    const Shape sides{detail::line_length(name, down.numbers().shape),
                      detail::line_length(name, across.numbers().shape)};
    detail::check_window(name, sides);
    detail::TapList column = detail::weighted_window(sides[0], 1, down.numbers().values);
    detail::TapList row = detail::weighted_window(1, sides[1], across.numbers().values);
    detail::WeightTotals totals;
    totals.include(column);
    return detail::divided_sum<detail::element_t<E>, detail::filtered_t<Result, E>>(
        name, totals, row, options, [&]<class Sum, class Finish>(const auto&... numbers) {
            using Rule = detail::WeightedSum<Sum>;
            return detail::separable_tap_loop<Rule, Rule, Finish>(name, image, std::move(column), std::move(row),
                                                                  options.border, numbers...);
        });
}

} // namespace WEFT_ABI
} // namespace weft::image

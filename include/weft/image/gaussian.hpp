#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/rounding.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/quotient.hpp>
#include <weft/image/rounding.hpp>
#include <weft/image/separable.hpp>
#include <weft/image/weighted_sum.hpp>
#include <weft/image/window.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <int N>
using GaussianWeights =
    std::conditional_t<N == 3, Weights<2, 1>, std::conditional_t<N == 5, Weights<6, 4, 1>, Weights<18, 14, 7, 2>>>;

/// The weights of a Gaussian that reaches out `sigmas` deviations, with a sum of 1.
inline RecycledVector<double> gaussian_weights(double sigma, int sigmas) {
    const double taps = local::nearbyint(2 * sigmas * sigma + 1);
    if (local::isnan(sigma) || sigma <= 0 || taps > TapList::longest_side)
        fail<ValueError>("gaussian_blur: sigma must be above 0 and at most ",
                         (TapList::longest_side - 1) / (2 * sigmas), ", but it is ", sigma);
    const Index radius = static_cast<Index>(taps) / 2;
    RecycledVector<double> weights;
    double sum = 0;
    for (Index offset = -radius; offset <= radius; ++offset) {
        const double distance = static_cast<double>(offset) / sigma;
        sum += weights.emplace_back(std::exp(-0.5 * distance * distance));
    }
    for (double& weight : weights)
        weight /= sum;
    return weights;
}

/// Makes symmetric weights whole, with a sum of 2^bits. Each passes its rounding error on to the next one inward.
inline void diffuse_weights(RecycledVector<double>& weights, int bits) {
    const double total = 1 << bits;
    double& centre = weights[weights.size() / 2] = total;
    double error = 0;
    for (std::size_t i = 0; i < weights.size() / 2; ++i) {
        const double wanted = weights[i] * total + error;
        weights[i] = weights[weights.size() - 1 - i] = local::nearbyint(wanted);
        error = wanted - weights[i];
        centre -= 2 * weights[i];
    }
}

template <class Partial, class Sum, class Finish, class E>
auto symmetric_filter(const E& image, const RecycledVector<double>& weights, const Border& border) {
    return [&](const auto&... numbers) {
        const Index size = static_cast<Index>(weights.size());
        return separable_tap_loop<WeightedSum<Partial>, WeightedSum<Sum>, Finish>(
            "gaussian_blur", image, weighted_window(size, 1, weights), weighted_window(1, size, weights), border,
            numbers...);
    };
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ISA {

struct BlurOptions {
    Border border = Border::mirror;
    Rounding rounding =
        Rounding::half_up; ///< for integer images; `toward_zero` gives the Arm Compute Library's results
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Blurs each channel with the N x N Gaussian that OpenCV uses when no sigma is given: [1 2 1] / 4,
/// [1 4 6 4 1] / 16 or [2 7 14 18 14 7 2] / 64 along each axis. Integers are summed exactly and rounded once.
template <int N, Expression E>
[[nodiscard]] auto gaussian_blur(const E& image, const BlurOptions& options = {}) {
    static_assert(N == 3 || N == 5 || N == 7, "weft: gaussian_blur<N> takes a size of 3, 5 or 7");
    using T = detail::element_t<E>;
    using Taps = detail::GaussianWeights<N>;
    constexpr int shift = 2 * std::countr_zero(unsigned{Taps::sum});
    using Finish = detail::ShiftedQuotient<T, shift>;
    detail::check_image<T>("gaussian_blur", image.shape());
    if constexpr (detail::Float<T>) {
        using Sum = detail::arithmetic_t<T>;
        return detail::separable_filter<Taps, Taps, Sum, Sum, Finish>("gaussian_blur", image, options.border);
    } else {
        using Partial = std::conditional_t<sizeof(T) == 1, std::uint16_t, std::int32_t>;
        using Sum = std::conditional_t<shift <= 8, Partial, std::int32_t>;
        const auto filter = [&](const auto&... numbers) {
            return detail::separable_filter<Taps, Taps, Partial, Sum, Finish>("gaussian_blur", image, options.border,
                                                                              numbers...);
        };
        return options.rounding == Rounding::half_up ? filter() : Finish::with_scalars(options.rounding, filter);
    }
}

/// Blurs each channel with a Gaussian of deviation `sigma`, over `round(6 sigma + 1)` taps made odd for `uint8`, and
/// `round(8 sigma + 1)` for other types. Unsigned images use OpenCV's fixed-point weights, and the rest use floats.
/// Throws ValueError unless sigma is positive and gives at most 32767 taps.
template <Expression E>
[[nodiscard]] auto gaussian_blur(const E& image, AnyNumber sigma, const BlurOptions& options = {}) {
    using T = detail::element_t<E>;
    detail::check_image<T>("gaussian_blur", image.shape());
    detail::RecycledVector<double> weights = detail::gaussian_weights(sigma.value, sizeof(T) == 1 ? 3 : 4);
    if constexpr (std::is_unsigned_v<T>) {
        constexpr int bits = 8 * sizeof(T);
        using Partial = detail::unsigned_t<2 * sizeof(T)>;
        using Sum = detail::unsigned_t<4 * sizeof(T)>;
        using Finish = detail::ShiftedQuotient<T, 2 * bits>;
        detail::diffuse_weights(weights, bits);
        return Finish::with_scalars(options.rounding,
                                    detail::symmetric_filter<Partial, Sum, Finish>(image, weights, options.border));
    } else {
        using Sum = std::conditional_t<sizeof(T) == 8, double, float>;
        using Finish = detail::FloatQuotient<T>;
        return Finish::with_scalars(
            1, options.rounding, detail::symmetric_filter<Sum, Sum, Finish>(image, weights, options.border),
            detail::truncation_slack(options.rounding, 2 * static_cast<double>(weights.size() + 1)));
    }
}

} // namespace WEFT_ABI
} // namespace weft::image

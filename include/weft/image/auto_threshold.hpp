#pragma once

// Thresholds whose level comes from the image: one for all of it, or one for each pixel.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/recycling.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/image/box.hpp>
#include <weft/image/feature.hpp>
#include <weft/image/gaussian.hpp>
#include <weft/image/histogram.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/ops/extrema.hpp>
#include <weft/ops/named_arithmetic.hpp>
#include <weft/ops/scan.hpp>
#include <weft/ops/selection.hpp>

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace weft::image {
inline namespace WEFT_ISA {

/// How the pixels of a window are weighted.
enum class LocalMean : std::uint8_t { box, gaussian };

struct AdaptiveThresholdOptions {
    int window = 15;      ///< odd, and at least 3
    AnyNumber offset = 5; ///< subtracted from the mean
    LocalMean mean = LocalMean::box;
    std::uint8_t true_value = 255;
    std::uint8_t false_value = 0;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// The Gaussian that OpenCV gives a window without a sigma.
WEFT_PLANNING inline RecycledVector<double> window_gaussian(int size) {
    constexpr std::array<std::array<double, 5>, 4> fixed{
        {{128, 64}, {96, 64, 16}, {72, 56, 28, 8}, {60, 51, 30, 13, 4}}};
    const double sigma = 0.15 * size + 0.35;
    RecycledVector<double> weights;
    double sum = 0;
    for (int offset = -(size / 2); offset <= size / 2; ++offset) {
        const double distance = offset / sigma;
        sum += weights.emplace_back(
            size <= 9 ? fixed[static_cast<std::size_t>(size / 2 - 1)][static_cast<std::size_t>(local::abs(offset))]
                      : std::exp(-0.5 * distance * distance));
    }
    for (double& weight : weights)
        weight /= sum;
    return weights;
}

struct AboveMean {
    template <class V, class N, class K>
    WEFT_INLINE auto operator()(const V& x, const V& mean, const N& offset, const K& yes, const K& no) const {
        using Signed = element_t<N>;
        return choose<std::uint8_t>(cast<Signed>(mean) - cast<Signed>(x) < offset, yes, no);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Otsu's level for a `uint8` or `uint16` image of one channel, as a rank-0 expression of that type: the lowest at
/// which `threshold` gives two classes with the greatest variance between them. A flat or empty image gives 0.
template <Expression E>
[[nodiscard]] auto otsu_level(const E& image) {
    using T = detail::element_t<E>;
    using B = backend_t<E>;
    static_assert(std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t>,
                  "weft: otsu_level takes uint8 or uint16; wf::saturate_cast the image first");
    constexpr const char* name = "otsu_level";
    constexpr std::int64_t bins = std::int64_t{detail::max_v<T>} + 1;
    const auto counts = detail::count_values<B>(name, detail::only_channel(name, image), bins);
    const auto dark = cumsum(counts, 0);
    const auto dark_sum = cumsum(counts * detail::positions<B>(name, {bins}), 0);
    const auto light = image.size() - dark;
    // An empty class has a weight of 0, whatever its mean is taken to be.
    const auto gap =
        true_divide(slice(dark_sum, -1) - dark_sum, maximum(light, 1)) - true_divide(dark_sum, maximum(dark, 1));
    return cast<T>(argmax(gap * gap * dark * light));
}

/// A `uint8` mask: 255 where a pixel exceeds the mean of the window around it, less the offset. The mean of integers is
/// rounded, and the border is replicated. Throws ValueError for a window that is even or below 3, or a NaN offset.
template <Expression E>
[[nodiscard]] auto adaptive_threshold(const E& image, const AdaptiveThresholdOptions& options = {}) {
    using T = detail::canonical_t<detail::element_t<E>>;
    using B = backend_t<E>;
    constexpr const char* name = "adaptive_threshold";
    detail::check_image<T>(name, image.shape());
    if (options.window < 3 || options.window % 2 == 0 || options.window > detail::TapList::longest_side)
        detail::fail<ValueError>(name, ": the window must be odd and from 3 to ", detail::TapList::longest_side,
                                 ", not ", options.window);
    detail::check_not_nan(name, "the offset", options.offset);
    const detail::Erased<T, B> pixels = detail::type_erased(image);
    const auto mean = [&]() -> detail::Erased<T, B> {
        if (options.mean == LocalMean::box)
            return box_blur(pixels, options.window, {Border::replicate});
        using Sum = std::conditional_t<sizeof(T) == 8, double, float>;
        return detail::symmetric_filter<Sum, Sum, detail::SaturateCast<T>>(
            pixels, detail::window_gaussian(options.window), Border::replicate)();
    };
    const auto offset = [&] {
        if constexpr (detail::Float<T>) {
            return static_cast<detail::arithmetic_t<T>>(options.offset.value);
        } else {
            constexpr double beyond = 1 << (8 * sizeof(T));
            return static_cast<detail::signed_t<2 * sizeof(T)>>(
                detail::local::clamp(detail::local::ceil(options.offset.value), -beyond, beyond));
        }
    };
    return detail::make_map<detail::AboveMean>(name, pixels, mean(), offset(), options.true_value, options.false_value);
}

} // namespace WEFT_ABI
} // namespace weft::image

#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/rounding.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/separable.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>

#include <bit>
#include <cstdint>
#include <type_traits>

namespace weft::detail::inline WEFT_ISA {

template <int N>
using GaussianWeights =
    std::conditional_t<N == 3, Weights<2, 1>, std::conditional_t<N == 5, Weights<6, 4, 1>, Weights<18, 14, 7, 2>>>;

/// The numbers that make a right shift round in a given way.
struct ShiftRounding {
    int bias;
    int if_odd;      ///< added when the truncated result is odd
    int if_negative; ///< added to a negative sum

    ShiftRounding(Rounding rounding, int shift)
        : bias(rounding == Rounding::toward_zero ? 0 : (1 << (shift - 1)) - (rounding == Rounding::half_even ? 1 : 0)),
          if_odd(rounding == Rounding::half_even ? 1 : 0),
          if_negative(rounding == Rounding::toward_zero ? (1 << shift) - 1
                      : rounding == Rounding::half_away ? -1
                                                        : 0) {}
};

/// Divides a sum by 2^Shift, and gives a `T`. Without the numbers of a ShiftRounding, integers round half up.
template <class T, int Shift>
struct Normalize {
    template <class V>
    WEFT_INLINE auto operator()(const V& sum) const {
        if constexpr (Float<T>)
            return cast<T>(sum * (1.0F / (1 << Shift)));
        else
            return cast<T>((sum + (1 << (Shift - 1))) >> Shift);
    }

    template <class V, class N>
    WEFT_INLINE auto operator()(const V& sum, const N& bias, const N& if_odd,
                                [[maybe_unused]] const N& if_negative) const {
        const V biased = sum + bias + ((sum >> Shift) & if_odd);
        if constexpr (std::is_signed_v<T>)
            return cast<T>((biased + ((sum >> 31) & if_negative)) >> Shift);
        else
            return cast<T>(biased >> Shift);
    }
};

} // namespace weft::detail::inline WEFT_ISA

namespace weft::image::inline WEFT_ISA {

struct BlurOptions {
    Border border = Border::mirror;
    Rounding rounding =
        Rounding::half_up; ///< for integer images; `toward_zero` gives the Arm Compute Library's results
};

/// Blurs each channel with the N x N Gaussian that OpenCV uses when no sigma is given: [1 2 1] / 4,
/// [1 4 6 4 1] / 16 or [2 7 14 18 14 7 2] / 64 along each axis. Integers are summed exactly and rounded once.
template <int N, Expression E>
[[nodiscard]] auto gaussian_blur(const E& image, const BlurOptions& options = {}) {
    static_assert(N == 3 || N == 5 || N == 7, "weft: gaussian_blur<N> takes a size of 3, 5 or 7");
    using T = value_type_t<E>;
    using Taps = detail::GaussianWeights<N>;
    constexpr int shift = 2 * std::countr_zero(unsigned{Taps::sum});
    using Finish = detail::Normalize<T, shift>;
    detail::check_image<T>("gaussian_blur", image.shape());
    if constexpr (detail::Float<T>) {
        using Sum = detail::arithmetic_t<T>;
        return detail::separable_filter<Taps, Taps, Sum, Sum, Finish>("gaussian_blur", image, options.border);
    } else {
        using Partial = std::conditional_t<sizeof(T) == 1, std::uint16_t, std::int32_t>;
        using Sum = std::conditional_t<shift <= 8, Partial, std::int32_t>;
        if (options.rounding == Rounding::half_up)
            return detail::separable_filter<Taps, Taps, Partial, Sum, Finish>("gaussian_blur", image, options.border);
        const detail::ShiftRounding round(options.rounding, shift);
        return detail::separable_filter<Taps, Taps, Partial, Sum, Finish>("gaussian_blur", image, options.border,
                                                                          round.bias, round.if_odd, round.if_negative);
    }
}

} // namespace weft::image::inline WEFT_ISA

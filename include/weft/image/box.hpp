#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/rounding.hpp>
#include <weft/expr/stencil/stencil.hpp>
#include <weft/image/gaussian.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/quotient.hpp>
#include <weft/image/separable.hpp>
#include <weft/image/weighted_sum.hpp>
#include <weft/image/window.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <int N>
using BoxWeights =
    std::conditional_t<N == 3, Weights<1, 1>, std::conditional_t<N == 5, Weights<1, 1, 1>, Weights<1, 1, 1, 1>>>;

/// ByteMean for a count that is known at compile time.
template <int Count>
struct FixedByteMean {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& sum, const N& bias) const {
        return ByteMean{}(sum, bias, ByteMean::factor_for(Count), ByteMean::shift_for(Count));
    }
};

/// The 3 x 3 box, which is too small to gain from two stages.
template <class Sum, class Finish>
struct MeanOfNine {
    static constexpr bool shares_rows = true;

    template <class W, class... Numbers>
    WEFT_INLINE auto operator()(const W& window, const Numbers&... numbers) const {
        const auto row = [&](int dy) {
            return BoxWeights<3>::apply([&](int dx) { return cast<Sum>(window(dy, dx)); });
        };
        return Finish{}(BoxWeights<3>::apply(row), numbers...);
    }
};

template <int N, class E>
auto small_box_blur(const E& image, const image::BlurOptions& options) {
    using T = element_t<E>;
    using Sum =
        std::conditional_t<Float<T>, arithmetic_t<T>, std::conditional_t<sizeof(T) == 1, std::uint16_t, std::int32_t>>;
    using Finish = std::conditional_t<Float<T>, FloatQuotient<T>,
                                      std::conditional_t<sizeof(T) == 1, FixedByteMean<N * N>, RoundedQuotient<T>>>;
    const auto filter = [&](const auto&... numbers) {
        if constexpr (N == 3)
            return make_stencil<MeanOfNine<Sum, Finish>, 1, 1>("box_blur", options.border, image, numbers...);
        else
            return separable_filter<BoxWeights<N>, BoxWeights<N>, Sum, Sum, Finish>("box_blur", image, options.border,
                                                                                    numbers...);
    };
    if constexpr (sizeof(T) == 1)
        return filter(ByteMean::bias_for(N * N, options.rounding));
    else
        return Finish::with_scalars(N * N, options.rounding, filter);
}

template <class Partial, class Sum, class Finish, class E>
auto box_filter(const E& image, WindowSize size, const Border& border) {
    return [&image, size, &border](const auto&... numbers) {
        return separable_tap_loop<PlainSum<Partial>, PlainSum<Sum>, Finish>(
            "box_blur", image, full_window(size.height, 1), full_window(1, size.width), border, numbers...);
    };
}

template <class B, class Finish, class E, class... Numbers>
auto sliding_box(const E& image, WindowSize size, const Border& border, const Numbers&... numbers) {
    auto finish = make_call<Finish>("box_blur", Input<std::int32_t>{}, Parts::formula(numbers)...);
    return slide_box<typename SlidingBoxes<B>::template Sums<element_t<E>, decltype(finish)>>(
        "box_blur", image, size.height, size.width, border, finish);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// The mean of each channel over a window, as in `box_blur(x, 9)` or `box_blur(x, {height, width})`. Integers are
/// summed exactly and rounded once. An even side has one more pixel before the centre than after it. Throws ValueError
/// for a side below 1 or above 32767.
template <Expression E>
[[nodiscard]] auto box_blur(const E& image, WindowSize size, const BlurOptions& options = {}) {
    using T = detail::element_t<E>;
    detail::check_image<T>("box_blur", image.shape());
    detail::check_window("box_blur", {size.height, size.width});
    const std::int64_t area = size.height * size.width;
    if constexpr (detail::Float<T>) {
        using Sum = detail::arithmetic_t<T>;
        return detail::box_filter<Sum, Sum, detail::FloatQuotient<T>>(image, size,
                                                                      options.border)(static_cast<double>(area));
    } else {
        using Exact = detail::RoundedQuotient<T>;
        using Partial = std::conditional_t<sizeof(T) == 1, std::uint16_t, std::int32_t>;
        using B = detail::settled_t<detail::loose_backend_t<E>>;
        if constexpr (detail::HasSlidingBoxes<B>) {
            if (size.height + size.width >= 32 && area < (sizeof(T) == 1 ? 1 << 22 : 32768))
                return Exact::with_scalars(area, options.rounding, [&](const auto&... numbers) {
                    return detail::sliding_box<B, Exact>(image, size, options.border, numbers...);
                });
        }
        if constexpr (sizeof(T) == 1) {
            using Mean = detail::ByteMean;
            const int count = static_cast<int>(area);
            if (Mean::serves(area, options.rounding))
                return detail::box_filter<Partial, Partial, Mean>(image, size, options.border)(
                    Mean::bias_for(count, options.rounding), Mean::factor_for(count), Mean::shift_for(count));
        }
        // These are the windows whose sums fit `Partial` and `int32`.
        if (sizeof(T) == 1 ? size.height <= 256 : area < 32768)
            return Exact::with_scalars(area, options.rounding,
                                       detail::box_filter<Partial, std::int32_t, Exact>(image, size, options.border));
        return Exact::with_scalars(area, options.rounding,
                                   detail::box_filter<std::int32_t, std::int64_t, Exact>(image, size, options.border));
    }
}

/// The mean over an N x N window. Sizes 3, 5 and 7 are faster this way.
template <int N, Expression E>
[[nodiscard]] auto box_blur(const E& image, const BlurOptions& options = {}) {
    static_assert(N >= 1, "weft: box_blur<N> takes a size of at least 1");
    if constexpr (N == 3 || N == 5 || N == 7) {
        detail::check_image<detail::element_t<E>>("box_blur", image.shape());
        return detail::small_box_blur<N>(image, options);
    } else {
        return box_blur(image, N, options);
    }
}

} // namespace WEFT_ABI
} // namespace weft::image

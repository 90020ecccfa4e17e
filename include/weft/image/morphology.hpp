#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/stencil/stencil.hpp>
#include <weft/expr/stencil/tap_loop.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/window.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/selection.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The rule of a tap loop that finds the least or the greatest pixel.
template <Op op, class T>
struct ExtremeTap {
    using Sum = arithmetic_t<T>;
    using Factor = std::uint8_t;
    using Limits = std::numeric_limits<Sum>;
    static constexpr Sum identity = op == Op::minimum ? (Float<T> ? Limits::infinity() : Limits::max())
                                    : Float<T>        ? static_cast<Sum>(-Limits::infinity())
                                                      : Limits::lowest();
    static constexpr bool searches = false;

    template <class V, class P, class W>
    WEFT_INLINE V operator()(const V& sum, const P& pixel, const W& /*weight*/) const {
        return Extremum<op>{}(sum, convert<Sum>(pixel));
    }
};

/// The extreme of a window whose radii are known at compile time.
template <Op op, class T, int Down, int Across>
struct ExtremeOfWindow {
    static constexpr bool shares_rows = true;

    template <class W>
    WEFT_INLINE auto operator()(const W& window) const {
        return cast<T>(over<0, (2 * Down + 1) * (2 * Across + 1)>(window));
    }

private:
    /// Each row comes first, so that the windows above and below can share it.
    template <int Begin, int End, class W>
    WEFT_INLINE static auto over(const W& window) {
        constexpr int width = 2 * Across + 1;
        constexpr int middle = Begin + (End - Begin > width ? width : 1);
        if constexpr (End - Begin == 1)
            return cast<arithmetic_t<T>>(window(Begin / width - Down, Begin % width - Across));
        else
            return Extremum<op>{}(over<Begin, middle>(window), over<middle, End>(window));
    }
};

/// Whether a mask, which this checks, selects its whole window.
inline bool is_box(const char* operation, const image::Mask& mask) {
    check_window(operation, mask.numbers().shape);
    std::size_t selected = 0;
    for (const double value : mask.numbers().values)
        selected += value != 0 ? 1 : 0;
    if (selected == 0 && !mask.numbers().values.empty())
        fail<ValueError>(operation, ": the mask selects no pixel");
    return selected == mask.numbers().values.size();
}

/// The taps of a checked mask, each with a weight of 1.
inline TapList selected_taps(const image::Mask& mask) {
    const HostNumbers& numbers = mask.numbers();
    if (numbers.values.empty())
        return full_window(numbers.shape[0], numbers.shape[1]);
    TapList list = weighted_window(numbers.shape[0], numbers.shape[1], numbers.values);
    for (TapList::Tap& tap : list.taps)
        tap.weight = 1;
    return list;
}

/// A window along one axis, with a tap at every `step` places and at the last.
inline TapList spaced_taps(std::size_t axis, Index side, Index step) {
    TapList list{axis == 0 ? side : 1, axis == 0 ? 1 : side};
    for (Index next = 0; next < side - 1 + step; next += step) {
        const Index place = next < side ? next : side - 1;
        list.taps.push_back({axis == 0 ? place : 0, axis == 0 ? 0 : place});
    }
    return list;
}

template <Op op, class E>
auto extreme_filter(const char* operation, const E& image, const image::Mask& mask,
                    const std::optional<Border>& given) {
    using T = element_t<E>;
    using Rule = ExtremeTap<op, T>;
    check_image<T>(operation, image.shape());
    const Border border = given.value_or(Border::constant(Rule::identity));
    if (!is_box(operation, mask))
        return make_tap_loop<Rule, Cast<T>>(operation, image, selected_taps(mask), border);
    const Shape& sides = mask.numbers().shape;
    // Without a border, a replicated pixel does no harm, and lets a long side be taken in two steps. A device would
    // take a pass for each.
    const bool factors = !given && std::same_as<settled_t<loose_backend_t<E>>, Cpu>;
    const auto along = [&](std::size_t axis, const auto& input) {
        const Index side = sides[axis];
        if (!factors || side < 9 || side % 2 == 0)
            return make_tap_loop<Rule, Cast<T>>(operation, input, spaced_taps(axis, side, 1), border);
        Index run = 3;
        while ((run + 1) * (run + 1) < side)
            run += 2;
        const auto runs = make_tap_loop<Rule, Cast<T>>(operation, input, spaced_taps(axis, run, 1), Border::replicate);
        return make_tap_loop<Rule, Cast<T>>(operation, runs, spaced_taps(axis, side - run + 1, run), Border::replicate);
    };
    return along(1, along(0, image));
}

template <Op op, int N, class E>
auto extreme_filter(const char* operation, const E& image, const std::optional<Border>& given) {
    static_assert(N >= 1, "weft: dilate<N> and erode<N> take a size of at least 1");
    using T = element_t<E>;
    check_image<T>(operation, image.shape());
    // In a box, a replicated pixel only repeats one that is there already.
    [[maybe_unused]] const Border border = given.value_or(Border::replicate);
    if constexpr (N == 3) {
        return make_stencil<ExtremeOfWindow<op, T, 1, 1>, 1, 1>(operation, border, image);
    } else if constexpr (N == 5 || N == 7) {
        const auto columns = make_stencil<ExtremeOfWindow<op, T, N / 2, 0>, N / 2, 0>(operation, border, image);
        return make_stencil<ExtremeOfWindow<op, T, 0, N / 2>, 0, N / 2>(operation, border, columns);
    } else {
        return extreme_filter<op>(operation, image, N, given);
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ISA {

struct MorphologyOptions {
    std::optional<Border> border{}; ///< without one, pixels outside the image are ignored
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The greatest pixel of each N x N window, or NaN if it has one.
template <int N = 3, Expression E>
[[nodiscard]] auto dilate(const E& image, const MorphologyOptions& options = {}) {
    return detail::extreme_filter<detail::Op::maximum, N>("dilate", image, options.border);
}

/// The greatest pixel under a mask, which is not flipped. Throws ValueError if the mask selects none.
template <Expression E>
[[nodiscard]] auto dilate(const E& image, const Mask& mask, const MorphologyOptions& options = {}) {
    return detail::extreme_filter<detail::Op::maximum>("dilate", image, mask, options.border);
}

/// The least pixel of each N x N window, or NaN if it has one.
template <int N = 3, Expression E>
[[nodiscard]] auto erode(const E& image, const MorphologyOptions& options = {}) {
    return detail::extreme_filter<detail::Op::minimum, N>("erode", image, options.border);
}

/// The least pixel under a mask. Throws ValueError if the mask selects none.
template <Expression E>
[[nodiscard]] auto erode(const E& image, const Mask& mask, const MorphologyOptions& options = {}) {
    return detail::extreme_filter<detail::Op::minimum>("erode", image, mask, options.border);
}

} // namespace WEFT_ABI
} // namespace weft::image

#pragma once

// Filters that are a row of whole weights times a column of them, both known at compile time.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/stencil/stencil.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>

#include <array>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Weights from the centre outward. The other side mirrors them, with the opposite sign if the centre is 0.
template <int... Outward>
struct Weights {
    static constexpr std::array<int, sizeof...(Outward)> outward{Outward...};
    static constexpr int radius = sizeof...(Outward) - 1;
    static constexpr bool is_odd = outward[0] == 0;
    static constexpr int sum = is_odd ? 0 : 2 * (Outward + ...) - outward[0];

    /// The weighted sum of `tap(offset)`.
    template <int Distance = radius, class Tap>
    WEFT_INLINE static auto apply(const Tap& tap) {
        if constexpr (Distance == 0)
            return times<Distance>(tap(0));
        else if constexpr (!is_odd)
            return times<Distance>(tap(-Distance) + tap(Distance)) + apply<Distance - 1>(tap);
        else if constexpr (Distance > 1)
            return times<Distance>(tap(Distance) - tap(-Distance)) + apply<Distance - 1>(tap);
        else
            return times<Distance>(tap(1) - tap(-1));
    }

private:
    template <int Distance, class V>
    WEFT_INLINE static V times(const V& value) {
        if constexpr (outward[Distance] == 1)
            return value;
        else
            return value * outward[Distance];
    }
};

/// Weighs the column of a window, in the type `Sum`.
template <class Down, class Sum>
struct WeighColumn {
    template <class W>
    WEFT_INLINE auto operator()(const W& window, int dx = 0) const {
        return Down::apply([&](int dy) { return cast<Sum>(window(dy, dx)); });
    }
};

/// Weighs the row of a window in the type `Sum`, and passes the result and any numbers to `Finish`.
template <class Across, class Sum, class Finish>
struct WeighRow {
    template <class W, class... Numbers>
    WEFT_INLINE auto operator()(const W& window, const Numbers&... numbers) const {
        return Finish{}(Across::apply([&](int dx) { return cast<Sum>(window(0, dx)); }), numbers...);
    }
};

/// Weighs a whole window, for filters too small to gain from two stages.
template <class Down, class Across, class Sum>
struct WeighWindow {
    template <class W>
    WEFT_INLINE auto operator()(const W& window) const {
        return Across::apply([&](int dx) { return WeighColumn<Down, Sum>{}(window, dx); });
    }
};

/// The column sums of `image` as `Partial`, then their row sums as `Sum`, then `Finish` of those and the numbers.
/// Columns go first so that the line buffer of many rows holds the narrow pixels, not their wider sums.
template <class Down, class Across, class Partial, class Sum, class Finish, class E, class... Numbers>
auto separable_filter(const char* operation, const E& image, const Border& border, const Numbers&... numbers) {
    const auto columns = make_stencil<WeighColumn<Down, Partial>, Down::radius, 0>(operation, border, image);
    // A column outside the image is constant before it is summed.
    BorderRule beside = static_cast<BorderRule>(border);
    beside.value = static_cast<double>(static_cast<element_t<E>>(beside.value.rounded())) * Down::sum;
    return make_stencil<WeighRow<Across, Sum, Finish>, 0, Across::radius>(operation, Border(beside), columns,
                                                                          numbers...);
}

} // namespace WEFT_ABI
} // namespace weft::detail

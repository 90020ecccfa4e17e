#pragma once

// Reductions over windows that slide: pooling. Taps in the padding are left out, so nothing is padded in memory.
//
// The reducer (expr/reduce/node.hpp) has a state of one element; its own `finish` is not used. Every backend combines
// the taps of each column of a window first, and then the columns, so their sums have the same bits.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/product/bands.hpp>
#include <weft/expr/product/convolution.hpp>
#include <weft/expr/routine.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A window's movement along an axis of a known extent. Its last place may overhang the padding.
struct WindowAxis {
    Slide slide;
    Index extent = 1;
    Index places = 1;

    [[nodiscard]] constexpr Index start(Index place) const { return place * slide.stride - slide.before; }

    /// The taps of one place that lie on elements, or also on padding.
    [[nodiscard]] constexpr Interval taps_inside(Index place, bool with_padding = false) const {
        const auto taps_below = [&](Index position) {
            const Index distance = position - start(place);
            return distance <= 0 ? 0 : distance >= slide.reach() ? slide.taps : divide_up(distance, slide.dilation);
        };
        return {with_padding ? 0 : taps_below(0), taps_below(extent + (with_padding ? slide.after : 0))};
    }
};

/// Windows over a contiguous (outer, depth, height, width, inner). A window has fewer than 2^31 taps.
struct SlidingWindows {
    Index outer = 1;
    std::array<WindowAxis, 3> axes{};
    Index inner = 1;
    bool counts_padding = false; ///< in the divisor
};

template <class R>
using window_sum_t = std::tuple_element_t<0, typename R::State>;

template <class B, class T, class R, class Finish>
struct WindowRoutine {
    SlidingWindows windows;
    Finish finish;

    void run(std::span<const Source> inputs, const Source& target) const {
        WindowFolds<B>::template run<T, R>(windows, finish, inputs[0], target);
    }

    static constexpr bool runs_in_bands = !saves_memory && std::same_as<B, Cpu>;

    [[nodiscard]] BandedPass prepare_bands(const Source& input, const Source& target) const {
        return WindowFolds<B>::template prepare_bands<T, R>(windows, finish, input, target);
    }

    [[nodiscard]] std::string method() const {
        return text("a reduction over windows of ",
                    Shape{windows.axes[0].slide.taps, windows.axes[1].slide.taps, windows.axes[2].slide.taps});
    }
};

/// Reduces each window of `x`, which is not empty unless the result is, with `R`. The result, of any shape that has its
/// size, is `Finish{}(state, count, divisor, scalars...)`.
template <class R, class Finish, Expression E, class... Scalars>
auto make_window_fold(const char* operation, const E& x, const SlidingWindows& windows, const Shape& shape,
                      const Scalars&... scalars) {
    using B = backend_t<E>;
    using Count = Input<std::int32_t>;
    using Formula = Call<Finish, Input<window_sum_t<R>>, Count, Count, formula_t<Scalars>...>;
    using Routine = WindowRoutine<B, canonical_t<element_t<E>>, R, Formula>;
    const Formula finish =
        make_call<Finish>(operation, Input<window_sum_t<R>>{}, Count{}, Count{}, Parts::formula(scalars)...);
    List<Source> inputs;
    inputs.push_back(as_contiguous_source<B>(x));
    return make_routine<typename Formula::value_type, B>(operation, shape, Routine{windows, finish}, std::move(inputs));
}

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// Turns the options of a pooling layer into its windows, and sums over those windows.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/window_size.hpp>
#include <weft/expr/reduce/window_fold.hpp>
#include <weft/nn/conv_shapes.hpp>
#include <weft/nn/options.hpp>
#include <weft/ops/reducers.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>

namespace weft::nn {
inline namespace WEFT_ISA {

struct PoolOptions {
    WindowSize window = 2;
    WindowSize stride = window;
    Padding padding = 0;
    /// Rounds the size of the result up, so that the last window may overhang. The overhang never counts.
    bool ceil_mode = false;
    /// Averages divide by the number of real elements, and not by that of elements and padding.
    bool exclude_padding = false;
    Layout layout = Layout::nhwc;
    WindowSize dilation = 1;
    /// L2 pooling divides its sum as an average does, as in ACL.
    bool root_mean_square = false;
    /// Ceil mode keeps a last window that starts beyond the input, as in ACL.
    bool keep_last_window = false;
};

/// The same for volumes. `nhwc` is (N, D, H, W, C), and `nchw` is (N, C, D, H, W).
struct Pool3dOptions {
    WindowSize3d window = 2;
    WindowSize3d stride = window;
    Padding3d padding = 0;
    bool ceil_mode = false;
    bool exclude_padding = false;
    Layout layout = Layout::nhwc;
    WindowSize3d dilation = 1;
    bool root_mean_square = false;
    bool keep_last_window = false;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The windows of a pooling layer on a batch of some shape.
struct Pooling {
    const char* operation;
    SlidingWindows windows;
    Shape shape;            ///< of the result
    std::size_t first_axis; ///< the first spatial one

    /// Throws ValueError for a size out of range, and ShapeError unless the window fits the spatial axes.
    template <class Options>
    WEFT_PLANNING Pooling(const char* name, const Shape& input, const Options& options)
        : operation(name), shape(input), first_axis(options.layout == nn::Layout::nchw ? 2 : 1) {
        const Shape window = options.window.shape();
        const Shape stride = options.stride.shape();
        const Shape dilation = options.dilation.shape();
        const Shape padding = options.padding.shape();
        check_option_range(name, "the window", window, 1);
        check_option_range(name, "the stride", stride, 1);
        check_option_range(name, "the dilation", dilation, 1);
        check_option_range(name, "the padding", padding, 0);
        check_batch_rank(name, input, window.size());
        windows.outer = first_axis == 2 ? input[0] * input[1] : input[0];
        windows.inner = first_axis == 2 ? 1 : input.back();
        windows.counts_padding = !options.exclude_padding;
        Index taps = 1;
        for (std::size_t i = 0; i < window.size(); ++i) {
            taps *= window[i];
            if (taps > std::numeric_limits<std::int32_t>::max())
                fail<ValueError>(name, ": the window ", window, " has more than 2^31 - 1 elements");
            const Slide slide{window[i], stride[i], dilation[i], padding[i], padding[i + window.size()]};
            const Index extent = input[first_axis + i];
            shape[first_axis + i] = places(input, extent, slide, options.ceil_mode, options.keep_last_window);
            windows.axes[3 - window.size() + i] = {slide, extent, shape[first_axis + i]};
        }
    }

    /// `Finish{}(state, count, divisor, numbers...)` for each window, where the state is that of the reducer `R`, the
    /// count is that of the real elements, and the divisor is that of an average. The last two may be 0.
    template <class R, class Finish, Expression E, class... Numbers>
    [[nodiscard]] auto with(const E& x, const Numbers&... numbers) const {
        return make_window_fold<R, Finish>(operation, x, windows, shape, numbers...);
    }

private:
    [[nodiscard]] WEFT_PLANNING Index places(const Shape& input, Index extent, const Slide& slide, bool rounds_up,
                                             bool keeps_last) const {
        const Index room = extent + slide.before + slide.after - slide.reach() + (rounds_up ? slide.stride - 1 : 0);
        if (room < 0 || extent == 0)
            fail<ShapeError>(operation, ": a window that spans ", slide.reach(), " does not fit an axis of ", extent,
                             " with padding ", slide.before, " and ", slide.after, ", in the input ", input);
        const Index last = room / slide.stride;
        return rounds_up && !keeps_last && last * slide.stride >= extent + slide.before ? last : last + 1;
    }
};

template <class Options>
Pooling describe_pooling(const char* operation, const Shape& input, const Options& options) {
    return {operation, input, options};
}

/// Finishes a window by giving its state as a `T`.
template <class T>
struct WindowState {
    template <class V, class C>
    WEFT_INLINE auto operator()(const V& state, const C& /*count*/, const C& /*divisor*/) const {
        return convert<T>(state);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

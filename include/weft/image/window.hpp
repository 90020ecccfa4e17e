#pragma once

// The host values that describe a filter's window: its size, a mask over it, or its weights.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/window_size.hpp>
#include <weft/expr/routine.hpp>
#include <weft/expr/stencil/tap_loop.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/pixel.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

inline void check_window(const char* operation, const Shape& sides) {
    if (sides.size() != 2)
        fail<ShapeError>(operation, ": a window has 2 axes, but its shape is ", sides);
    for (const Index side : sides) {
        if (side < 1 || side > TapList::longest_side)
            fail<ValueError>(operation, ": each side of a window must be from 1 to ", TapList::longest_side,
                             ", but its size is ", sides);
    }
}

/// Every place in a window.
inline TapList full_window(Index rows, Index columns) {
    TapList list{rows, columns};
    for (Index place = 0; place < rows * columns; ++place)
        list.taps.push_back({place / columns, place % columns});
    return list;
}

/// The places in a window whose row-major weights are not 0.
inline TapList weighted_window(Index rows, Index columns, const RecycledVector<double>& weights) {
    TapList list{rows, columns};
    Index place = 0;
    for (const double weight : weights) {
        if (weight != 0)
            list.taps.push_back({place / columns, place % columns, weight});
        ++place;
    }
    return list;
}

/// An image as the input of a routine that needs each row to be contiguous.
inline List<Source> with_contiguous_rows(const char* operation, const Source& pixels) {
    List<Source> inputs;
    inputs.push_back(narrow_axis(pixels.layout, 0, 0, 1).dense_size() >= 0 ? pixels
                                                                           : make_copy_node(operation, pixels));
    return inputs;
}

/// Filters an image with one of the routines of SlidingBoxes.
template <class Routine, class E, class Argument>
auto slide_box(const char* operation, const E& image, Index rows, Index columns, const Border& border,
               const Argument& argument) {
    using T = canonical_t<element_t<E>>;
    using B = settled_t<loose_backend_t<E>>;
    const Source input = as_stored_source<B>(image);
    const BorderRule rule = static_cast<BorderRule>(border);
    tap_loop_step(operation, {rows, columns}, rule, input); // for its checks
    const bool crops = rule.mode == BorderMode::valid;
    const SlidingBox window{rows, columns, crops ? BorderMode::replicate : rule.mode,
                            border_element(operation, rule, input.type)};
    Source result = make_routine_node(operation, input.type, input.shape(), Routine{window, argument},
                                      with_contiguous_rows(operation, input));
    if (crops)
        result.layout = valid_part(result.layout, rows, columns);
    return Leaf<T, B, true>(Input<T>{}, result.shape(), result);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

using weft::WindowSize;

} // namespace WEFT_ABI
inline namespace WEFT_ISA {

/// The pixels of a window that a rank filter looks at. A size stands for a box; in a 2-D expression, or in rows
/// between braces, every element that is not 0 selects a pixel.
class Mask {
public:
    template <detail::Integer I>
    WEFT_TAGGED Mask(I side) : Mask(side, side) {}

    template <detail::Integer H, detail::Integer W>
    WEFT_TAGGED Mask(H rows, W columns) : numbers_(Shape{rows, columns}, {}) {}

    WEFT_TAGGED Mask(WindowSize size) : Mask(size.height, size.width) {}
    WEFT_TAGGED Mask(detail::NumberRows rows) : numbers_(rows, "Mask") {}

    template <Expression E>
    WEFT_TAGGED Mask(const E& selected) : numbers_(selected) {}

    WEFT_TAGGED [[nodiscard]] static Mask box(WindowSize size) { return size; }

    /// The centre row and the centre column.
    WEFT_TAGGED [[nodiscard]] static Mask cross(WindowSize size) {
        return select("Mask::cross", size,
                      [&](std::int64_t y, std::int64_t x) { return y == size.height / 2 || x == size.width / 2; });
    }

    /// The pixels whose centres lie in the ellipse that touches the window's edges. These are the Arm Compute
    /// Library's disks: all 9 pixels at size 3, and all but the corners at size 5.
    WEFT_TAGGED [[nodiscard]] static Mask disk(WindowSize size) {
        return select("Mask::disk", size, [&](std::int64_t y, std::int64_t x) {
            const std::int64_t down = (2 * y + 1 - size.height) * size.width;
            const std::int64_t across = (2 * x + 1 - size.width) * size.height;
            return down * down + across * across <= size.height * size.height * size.width * size.width;
        });
    }

    /// Internal. A box may come without values.
    WEFT_TAGGED [[nodiscard]] const detail::HostNumbers& numbers() const { return numbers_; }

private:
    template <class Test>
    WEFT_TAGGED static Mask select(const char* operation, WindowSize size, const Test& test) {
        Mask mask(size);
        detail::check_window(operation, mask.numbers_.shape);
        for (std::int64_t place = 0; place < size.height * size.width; ++place)
            mask.numbers_.values.push_back(test(place / size.width, place % size.width) ? 1 : 0);
        return mask;
    }

    detail::HostNumbers numbers_;
};

/// The weights of a linear filter: an expression, numbers or rows of them between braces, or a container of numbers.
class FilterKernel {
public:
    WEFT_TAGGED FilterKernel(detail::NumberRows rows) : numbers_(rows, "FilterKernel") {}

    template <detail::Element... Ts>
        requires(sizeof...(Ts) > 0)
    WEFT_TAGGED FilterKernel(Ts... weights) : numbers_(Shape{sizeof...(Ts)}, {AnyNumber(weights).value...}) {}

    template <Expression E>
    WEFT_TAGGED FilterKernel(const E& weights) : numbers_(weights) {}

    template <detail::NumberRange R>
    WEFT_TAGGED FilterKernel(const R& weights) {
        for (const AnyNumber weight : weights)
            numbers_.values.push_back(weight.value);
        numbers_.shape = {numbers_.values.size()};
    }

    /// Internal.
    WEFT_TAGGED [[nodiscard]] const detail::HostNumbers& numbers() const { return numbers_; }

private:
    detail::HostNumbers numbers_;
};

} // namespace WEFT_ISA
} // namespace weft::image

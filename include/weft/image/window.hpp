#pragma once

// The host values that describe a filter's window: its size, a mask over it, or its weights.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/window_size.hpp>
#include <weft/expr/stencil/tap_loop.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/image/pixel.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Any plain number. A `double` in its place would refuse an integer variable between braces.
struct AnyNumber {
    double value;

    template <Element T>
    constexpr AnyNumber(T number) : value(number_as<double>(number)) {}
    constexpr operator double() const { return value; }
};

template <class R>
concept NumberRange = !std::is_base_of_v<DetailTag, R> && requires(const R& range) {
    requires Plain<decltype(*std::begin(range))>;
    std::end(range);
};

using NumberRows = std::initializer_list<std::initializer_list<AnyNumber>>;

/// Row-major numbers on the host.
struct HostNumbers {
    Shape shape;
    std::vector<double> values;

    template <Expression E>
    static HostNumbers of(const E& expression) {
        const Tensor<value_type_t<E>> host = to<Cpu>(expression);
        HostNumbers numbers{host.shape(), {}};
        for (Index i = 0; i < host.size(); ++i)
            numbers.values.push_back(number_as<double>(host.data()[i]));
        return numbers;
    }

    static HostNumbers of(const char* what, NumberRows rows) {
        HostNumbers numbers{{rows.size(), rows.size() == 0 ? 0 : rows.begin()->size()}, {}};
        for (const std::initializer_list<AnyNumber> row : rows) {
            if (row.size() != rows.begin()->size())
                fail<ShapeError>(what, ": one row has ", rows.begin()->size(), " elements, and another ", row.size());
            for (const AnyNumber number : row)
                numbers.values.push_back(number.value);
        }
        return numbers;
    }
};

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
inline TapList weighted_window(Index rows, Index columns, const std::vector<double>& weights) {
    TapList list{rows, columns};
    Index place = 0;
    for (const double weight : weights) {
        if (weight != 0)
            list.taps.push_back({place / columns, place % columns, weight});
        ++place;
    }
    return list;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

using weft::WindowSize;

/// The pixels of a window that a rank filter looks at. A size stands for a box; in a 2-D expression, or in rows
/// between braces, every element that is not 0 selects a pixel.
class Mask {
public:
    template <detail::Integer I>
    Mask(I side) : Mask(side, side) {}

    template <detail::Integer H, detail::Integer W>
    Mask(H rows, W columns) : numbers_{{rows, columns}, {}} {}

    Mask(WindowSize size) : Mask(size.height, size.width) {}
    Mask(detail::NumberRows rows) : numbers_(detail::HostNumbers::of("Mask", rows)) {}

    template <Expression E>
    Mask(const E& selected) : numbers_(detail::HostNumbers::of(selected)) {}

    [[nodiscard]] static Mask box(WindowSize size) { return size; }

    /// The centre row and the centre column.
    [[nodiscard]] static Mask cross(WindowSize size) {
        return select("Mask::cross", size,
                      [&](std::int64_t y, std::int64_t x) { return y == size.height / 2 || x == size.width / 2; });
    }

    /// The pixels whose centres lie in the ellipse that touches the window's edges. These are the Arm Compute
    /// Library's disks: all 9 pixels at size 3, and all but the corners at size 5.
    [[nodiscard]] static Mask disk(WindowSize size) {
        return select("Mask::disk", size, [&](std::int64_t y, std::int64_t x) {
            const std::int64_t down = (2 * y + 1 - size.height) * size.width;
            const std::int64_t across = (2 * x + 1 - size.width) * size.height;
            return down * down + across * across <= size.height * size.height * size.width * size.width;
        });
    }

    /// Internal. A box may come without values.
    [[nodiscard]] const detail::HostNumbers& numbers() const { return numbers_; }

private:
    template <class Test>
    static Mask select(const char* operation, WindowSize size, const Test& test) {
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
    FilterKernel(detail::NumberRows rows) : numbers_(detail::HostNumbers::of("FilterKernel", rows)) {}

    template <detail::Element... Ts>
        requires(sizeof...(Ts) > 0)
    FilterKernel(Ts... weights) : numbers_{{sizeof...(Ts)}, {detail::number_as<double>(weights)...}} {}

    template <Expression E>
    FilterKernel(const E& weights) : numbers_(detail::HostNumbers::of(weights)) {}

    template <detail::NumberRange R>
    FilterKernel(const R& weights) {
        for (const detail::AnyNumber weight : weights)
            numbers_.values.push_back(weight.value);
        numbers_.shape = {numbers_.values.size()};
    }

    /// Internal.
    [[nodiscard]] const detail::HostNumbers& numbers() const { return numbers_; }

private:
    detail::HostNumbers numbers_;
};

} // namespace WEFT_ABI
} // namespace weft::image

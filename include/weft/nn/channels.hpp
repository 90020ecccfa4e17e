#pragma once

// What layers share: which axes of a batch hold the channels and the pixels.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/nn/options.hpp>
#include <weft/ops/pad.hpp>

#include <array>
#include <cstddef>

namespace weft::nn {
inline namespace WEFT_ISA {

struct LayoutOptions {
    Layout layout = Layout::nhwc;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// An expression on the backend `B` as one input, so that it is computed once however often it is read.
template <class B, Expression E>
auto computed_once(const E& x) {
    if constexpr (is_input<formula_t<E>>)
        return erased<B>(x);
    else
        return erased<B>(x, Engine<B>::chain_evaluator());
}

/// A batch of images with a constant around each.
template <Expression E, Element N>
auto pad_images(const E& x, const nn::Padding& padding, nn::Layout layout, N value) {
    std::array<std::array<Index, 2>, 4> widths{};
    const std::size_t top = layout == nn::Layout::nchw ? 2 : 1;
    widths[top] = {padding.before.height, padding.after.height};
    widths[top + 1] = {padding.before.width, padding.after.width};
    return pad(x, widths, {Border::constant(value)});
}

inline void check_vector(const char* operation, const char* name, const Shape& shape, Index length) {
    if (shape != Shape{length})
        fail<ShapeError>(operation, ": ", name, " must have shape ", Shape{length}, ", not ", shape);
}

/// A vector as an expression of `rank` axes that lies along one of them.
template <Expression V>
auto along_axis(const V& vector, std::size_t axis, std::size_t rank) {
    return reindex(vector, [&](const Layout& layout) {
        Shape shape;
        Shape strides;
        for (std::size_t other = 0; other < rank; ++other) {
            shape.push_back(other == axis ? vector.size() : 1);
            strides.push_back(other == axis && vector.rank() == 1 ? layout.strides()[0] : 0);
        }
        return Layout(shape, strides, layout.offset());
    });
}

/// The axes of (N, ..., C) or (N, C, ...).
struct ChannelAxis {
    const char* operation;
    std::size_t rank;
    std::size_t axis = 0;
    Index count = 0;
    Index pixels = 1;
    Shape spatial; ///< the axes that are neither the batch nor the channels

    WEFT_PLANNING ChannelAxis(const char* name, const Shape& shape, nn::Layout layout, std::size_t least_rank = 2)
        : operation(name), rank(shape.size()) {
        if (rank < least_rank)
            fail<ShapeError>(name, ": needs at least ", least_rank, " axes, but the shape is ", shape);
        axis = layout == nn::Layout::nchw ? 1 : rank - 1;
        count = shape[axis];
        for (std::size_t other = 1; other < rank; ++other) {
            if (other == axis)
                continue;
            spatial.push_back(static_cast<Index>(other));
            pixels *= shape[other];
        }
    }

    [[nodiscard]] Index group_size(Index groups) const {
        if (groups < 1 || count % groups != 0)
            fail<ShapeError>(operation, ": ", groups, " groups do not divide ", count, " channels");
        return count / groups;
    }

    /// A vector with an element for each channel, or a shared one, made to broadcast against the batch.
    template <Expression V>
    [[nodiscard]] auto along(const char* name, const V& vector, bool is_shared = false) const {
        if (!is_shared)
            check_vector(operation, name, vector.shape(), count);
        return along_axis(vector, axis, rank);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

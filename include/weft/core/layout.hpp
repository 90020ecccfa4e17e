#pragma once

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>

#include <cstddef>
#include <optional>

namespace weft::detail {

/// Where the elements of a shape lie in a flat sequence: element `i` is at `offset + dot(i, strides)`.
class Layout {
public:
    /// The empty shape (0,).
    WEFT_TAGGED Layout() = default;

    /// Row-major order from the start of the sequence.
    WEFT_TAGGED WEFT_PLANNING explicit Layout(const Shape& shape) : shape_(shape), strides_(shape), dense_size_(1) {
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            strides_[axis] = dense_size_;
            dense_size_ *= shape[axis];
        }
    }

    WEFT_TAGGED Layout(const Shape& shape, const Shape& strides, Index offset)
        : shape_(shape), strides_(strides), offset_(offset), dense_size_(1) {
        if (element_count(shape) == 0) {
            offset_ = 0;
            dense_size_ = 0;
        }
        for (std::size_t axis = shape.size(); axis-- > 0 && dense_size_ > 0;)
            dense_size_ = shape[axis] == 1 || strides[axis] == dense_size_ ? dense_size_ * shape[axis] : -1;
    }

    WEFT_TAGGED [[nodiscard]] const Shape& shape() const { return shape_; }
    WEFT_TAGGED [[nodiscard]] const Shape& strides() const { return strides_; }
    WEFT_TAGGED [[nodiscard]] Index offset() const { return offset_; }

    /// The number of elements if they are adjacent and in row-major order, and otherwise -1.
    WEFT_TAGGED [[nodiscard]] Index dense_size() const { return dense_size_; }

    /// The stride along `axis` once this layout is broadcast to `rank` axes.
    WEFT_TAGGED [[nodiscard]] Index broadcast_stride(std::size_t axis, std::size_t rank) const {
        const std::size_t missing = rank - shape_.size();
        return axis < missing || shape_[axis - missing] == 1 ? 0 : strides_[axis - missing];
    }

    /// This layout repeated to fill `shape`, to which it must be able to broadcast.
    WEFT_TAGGED [[nodiscard]] Layout broadcast(const Shape& shape) const {
        if (shape == shape_)
            return *this;
        Shape strides;
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            strides.push_back(broadcast_stride(axis, shape.size()));
        return {shape, strides, offset_};
    }

    /// The same elements in the same order under another shape of equal size, if strides can describe that.
    WEFT_TAGGED [[nodiscard]] std::optional<Local<Layout>> reshaped(const Shape& shape) const {
        if (dense_size_ >= 0)
            return Layout(shape, Layout(shape).strides(), offset_);
        Shape strides = shape;
        std::size_t old_axis = shape_.size();
        Index available = 1; // evenly spaced elements that no new axis has taken yet
        Index stride = 0;
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            while (available % shape[axis] != 0) {
                --old_axis;
                if (available == 1)
                    stride = strides_[old_axis];
                else if (shape_[old_axis] != 1 && strides_[old_axis] != stride * available)
                    return std::nullopt;
                available *= shape_[old_axis];
            }
            strides[axis] = stride;
            stride *= shape[axis];
            available /= shape[axis];
        }
        return Layout(shape, strides, offset_);
    }

    /// Whether this visits, in order, all of a row-major sequence of the given shape.
    WEFT_TAGGED [[nodiscard]] bool is_identity(const Shape& shape) const {
        return offset_ == 0 && dense_size_ >= 0 && shape_ == shape;
    }

    WEFT_TAGGED friend bool operator==(const Layout&, const Layout&) = default;

private:
    Shape shape_{0};
    Shape strides_{1};
    Index offset_ = 0;
    Index dense_size_ = 0;
};

inline namespace WEFT_ABI {

/// A half-open range of positions.
struct Interval {
    Index begin = 0;
    Index end = 0;

    [[nodiscard]] constexpr Index size() const { return end - begin; }
};

/// The smallest range of the sequence that holds every element of a layout that is not empty.
WEFT_PLANNING inline Interval footprint(const Layout& layout) {
    Interval range{layout.offset(), layout.offset() + 1};
    for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
        const Index reach = (layout.shape()[axis] - 1) * layout.strides()[axis];
        (reach < 0 ? range.begin : range.end) += reach;
    }
    return range;
}

} // namespace WEFT_ABI
} // namespace weft::detail

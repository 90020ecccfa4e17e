#pragma once

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/shape.hpp>

#include <array>
#include <compare>
#include <cstddef>
#include <iterator>
#include <limits>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The axes of a layout that are longer than 1 and cannot be merged, the innermost first. The outermost has no end, so
/// the position after the last element has a place too.
struct MergedAxes {
    static constexpr Index endless = std::numeric_limits<Index>::max();

    /// The offset of a position, and where its line and its plane end.
    struct Place {
        Index offset = 0;
        Index line_end = endless;
        Index plane_end = endless;
    };

    std::array<Index, max_rank> extents{};
    std::array<Index, max_rank> strides{};
    std::size_t outermost = 0;

    MergedAxes() = default;

    WEFT_PLANNING explicit MergedAxes(const Layout& layout) {
        std::size_t rank = 0;
        for (std::size_t axis = layout.shape().size(); axis-- > 0 && layout.dense_size() != 0;) {
            if (layout.shape()[axis] == 1)
                continue;
            if (rank > 0 && layout.strides()[axis] == strides[rank - 1] * extents[rank - 1]) {
                extents[rank - 1] *= layout.shape()[axis];
            } else {
                extents[rank] = layout.shape()[axis];
                strides[rank] = layout.strides()[axis];
                outermost = rank++;
            }
        }
    }
};

/// It takes a copy, so that an iterator's address never escapes and its members can stay in registers.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
[[gnu::noinline]] inline MergedAxes::Place place_of(MergedAxes axes, Index position) {
    MergedAxes::Place place;
    for (std::size_t axis = 0; axis < axes.outermost; ++axis) {
        place.offset += position % axes.extents[axis] * axes.strides[axis];
        position /= axes.extents[axis];
        if (axis == 0)
            place.line_end = (position + 1) * axes.extents[0];
        else if (axis == 1)
            place.plane_end = (position + 1) * axes.extents[0] * axes.extents[1];
    }
    place.offset += position * axes.strides[axes.outermost];
    return place;
}

/// Visits host elements with any strides in row-major order. It stays valid as long as their storage does.
template <class T>
class StridedIterator {
public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = std::remove_const_t<T>;
    using difference_type = std::ptrdiff_t;
    using pointer = T*;
    using reference = T&;

    StridedIterator() = default;

    StridedIterator(T* first, const Layout& layout, Index position)
        : first_(first), position_(position), axes_(merged(layout)) {
        step_ = axes_.strides[0];
        line_ = axes_.outermost == 0 ? MergedAxes::endless : axes_.extents[0];
        jump_ = axes_.strides[1] - axes_.extents[0] * step_;
        locate();
    }

    T& operator*() const { return first_[offset_]; }
    T* operator->() const { return first_ + offset_; }
    T& operator[](difference_type distance) const { return *(*this + distance); }

    WEFT_INLINE StridedIterator& operator++() {
        offset_ += step_;
        if (++position_ == line_end_) [[unlikely]] {
            offset_ += jump_;
            line_end_ += line_;
            if (position_ == plane_end_)
                locate();
        }
        return *this;
    }

    WEFT_INLINE StridedIterator& operator+=(difference_type distance) {
        position_ += distance;
        offset_ += distance * step_;
        if (position_ >= line_end_ || position_ < line_end_ - line_) [[unlikely]]
            locate();
        return *this;
    }

    StridedIterator& operator--() { return *this += -1; }
    StridedIterator& operator-=(difference_type distance) { return *this += -distance; }

    StridedIterator operator++(int) {
        const StridedIterator before = *this;
        ++*this;
        return before;
    }

    StridedIterator operator--(int) {
        const StridedIterator before = *this;
        --*this;
        return before;
    }

    friend StridedIterator operator+(StridedIterator at, difference_type distance) { return at += distance; }
    friend StridedIterator operator+(difference_type distance, StridedIterator at) { return at += distance; }
    friend StridedIterator operator-(StridedIterator at, difference_type distance) { return at -= distance; }

    friend difference_type operator-(const StridedIterator& a, const StridedIterator& b) {
        return static_cast<difference_type>(a.position_ - b.position_);
    }
    friend bool operator==(const StridedIterator& a, const StridedIterator& b) { return a.position_ == b.position_; }
    friend std::strong_ordering operator<=>(const StridedIterator& a, const StridedIterator& b) {
        return a.position_ <=> b.position_;
    }

private:
    /// Built apart, for the reason that `place_of` takes a copy.
    WEFT_INLINE static MergedAxes merged(const Layout& layout) {
        const MergedAxes axes(layout);
        return {axes};
    }

    WEFT_INLINE void locate() {
        const MergedAxes::Place place = place_of(axes_, position_);
        offset_ = place.offset;
        line_end_ = place.line_end;
        plane_end_ = place.plane_end;
    }

    T* first_ = nullptr;
    Index position_ = 0;
    Index offset_ = 0;
    Index line_end_ = MergedAxes::endless;
    Index plane_end_ = MergedAxes::endless;
    Index step_ = 0;
    Index line_ = MergedAxes::endless; // its length
    Index jump_ = 0;                   // from after a line to the start of the next
    MergedAxes axes_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

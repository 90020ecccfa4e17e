#pragma once

// Sizes and padding for layers on volumes, whose spatial axes are depth, height and width.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A size or a stride in voxels: `{deep, down, across}`, or one number for all three.
struct VoxelTriple {
    Index deep;
    Index down;
    Index across;

    template <Integer I>
    constexpr VoxelTriple(I all) : VoxelTriple(all, all, all) {}
    template <Integer I, Integer J, Integer K>
    constexpr VoxelTriple(I planes, J rows, K columns)
        : deep(static_cast<Index>(planes)), down(static_cast<Index>(rows)), across(static_cast<Index>(columns)) {}

    [[nodiscard]] Shape shape() const { return {deep, down, across}; }
};

/// `{front, top, left, back, bottom, right}`, or `{deep, down, across}` for both ends of each axis, or one number.
struct VolumePadding {
    VoxelTriple before;
    VoxelTriple after;

    template <Integer I>
    constexpr VolumePadding(I all) : before(all), after(all) {}
    template <Integer I, Integer J, Integer K>
    constexpr VolumePadding(I deep, J down, K across) : before(deep, down, across), after(before) {}
    template <Integer I, Integer J, Integer K, Integer L, Integer M, Integer N>
    constexpr VolumePadding(I front, J top, K left, L back, M bottom, N right)
        : before(front, top, left), after(back, bottom, right) {}

    [[nodiscard]] Shape shape() const {
        return {before.deep, before.down, before.across, after.deep, after.down, after.across};
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// How a kernel is told where a few lines of elements are.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Lines that lie `pitch` bytes apart.
struct Plane {
    std::byte* address;
    Index pitch;
    Index step; ///< the size of an element, or 0 if a line is one pack of the same value

    [[nodiscard]] std::byte* at(Index line, Index column) const { return address + line * pitch + column * step; }
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

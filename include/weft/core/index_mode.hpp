#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>

#include <concepts>
#include <cstdint>

namespace weft {
inline namespace WEFT_ISA {

/// What `take` and its kin do with an index that is out of range. Only `raise` waits for a device.
enum class IndexMode : std::uint8_t {
    raise, ///< throw ShapeError before anything is written
    clip,  ///< use the nearer end; as in NumPy, every negative index is then 0
    wrap,  ///< use the index modulo the extent
    fill   ///< read the fill value, and write nothing
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// The position in [0, extent) that an index names, or -1 if there is none. `clip` and `wrap` need an extent.
template <Integer I>
WEFT_INLINE Index resolve_index(I index, Index extent, IndexMode mode) {
    if constexpr (std::same_as<I, std::uint64_t>) {
        if (!fits<Index>(index) && mode == IndexMode::wrap)
            return static_cast<Index>(index % static_cast<I>(extent));
        return resolve_index(fits<Index>(index) ? static_cast<Index>(index) : extent, extent, mode);
    } else {
        const Index given = Index{index};
        const Index below_end = given < extent ? given : extent - 1;
        if (mode == IndexMode::clip)
            return below_end < 0 ? 0 : below_end;
        const Index position = given + (extent & (given >> 63));
        const bool is_inside = static_cast<std::uint64_t>(position) < static_cast<std::uint64_t>(extent);
        if (mode == IndexMode::wrap)
            return is_inside ? position : floor_mod(given, extent);
        return position | (Index{is_inside} - 1);
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

// How a kernel is told where a few lines of elements are, and what to fetch meanwhile.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail::inline WEFT_ISA {
namespace cpu {

/// Lines that lie `pitch` bytes apart.
struct Plane {
    std::byte* address;
    Index pitch;
    Index step; ///< the size of an element, or 0 if a line is one pack of the same value

    [[nodiscard]] std::byte* at(Index line, Index column) const { return address + line * pitch + column * step; }
};

/// Two stretches of memory that a later tile needs. A pass that sweeps over its rows several times touches memory only
/// in the first sweep and the last, so every sweep fetches a share of them as it goes.
struct Lookahead {
    struct Stream {
        std::uintptr_t address = 0;
        std::uintptr_t step = 0;
    };

    Stream input;
    Stream output;

    /// For how many of its lanes a kernel takes a step. A reduction is short, so its share is small.
    static constexpr Index map_lanes = 16;
    static constexpr Index fold_lanes = 64;

    /// An address outside a tensor does no harm, since a prefetch is only a hint.
    template <Index Lanes, Index StepLanes>
    WEFT_INLINE void advance() {
        // NOLINTBEGIN(performance-no-int-to-ptr)
        __builtin_prefetch(reinterpret_cast<const void*>(input.address += input.step), 0, 2);
        __builtin_prefetch(reinterpret_cast<const void*>(output.address += output.step), 0, 2);
        // NOLINTEND(performance-no-int-to-ptr)
        if constexpr (Lanes > StepLanes)
            advance<Lanes - StepLanes, StepLanes>();
    }
};

} // namespace cpu
} // namespace weft::detail::inline WEFT_ISA

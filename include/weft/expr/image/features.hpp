#pragma once

// The two vision algorithms that no node expresses: Canny's hysteresis and Lucas-Kanade tracking.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// What Canny's detector makes of a pixel that is on a ridge of the gradient. Any other is 0.
inline constexpr std::uint8_t weak_edge = 1;
inline constexpr std::uint8_t strong_edge = 2;

/// The parameters of Lucas-Kanade's iteration.
struct TrackingRule {
    int window;
    int iterations;
    float least_step; ///< squared
    float least_eigenvalue;
    float least_determinant;
    int overhang;      ///< how far a window may reach past the edge of an image; negative to keep it away
    BorderRule border; ///< for the pixels out there, whose gradient is 0
};

/// One row of the (N, 5) floats that a Tracker works on.
struct TrackState {
    float from_x; ///< in the pixels of level 0
    float from_y;
    float x; ///< the estimate, in the pixels of the level before
    float y;
    float found;
};

} // namespace WEFT_ABI
} // namespace weft::detail

#pragma once

#include "support/array.hpp"

#include <array>
#include <tuple>

namespace test {

/// A stencil that gives every tap its own odd weight, so that no misplaced tap goes unnoticed.
template <int... Radii>
struct WeighTaps {
    static Array weights() {
        return transform(iota({(2 * Radii + 1)...}), [](Real tap) { return 2 * tap + 1; });
    }

    template <class Window>
    auto operator()(const Window& window) const {
        auto sum = window((-Radii)...);
        for (int tap = 1; tap < ((2 * Radii + 1) * ...); ++tap) {
            int rest = ((2 * Radii + 1) * ...);
            const std::array offsets{(tap / (rest /= 2 * Radii + 1) % (2 * Radii + 1) - Radii)...};
            sum += std::apply(window, offsets) * (2 * tap + 1);
        }
        return sum;
    }
};

} // namespace test

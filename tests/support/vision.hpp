#pragma once

// The picture that image/data/make_vision.py gives OpenCV, and the distance from its results.

#include "support/images.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

namespace test {

/// (21, 71, 3).
inline Array vision_rgb() {
    return stored("vision_rgb");
}

inline Array vision_gray() {
    return channel(vision_rgb(), 1);
}

inline Array vision_deep() {
    return transform(channel(vision_rgb(), 0), vision_gray(), [](Real high, Real low) { return 256 * high + low; });
}

/// One of several results that are stored together.
inline Array stored_item(const std::string& name, std::int64_t item) {
    const Array all = stored(name);
    return generate({all.shape.begin() + 1, all.shape.end()}, [&](Dims index) {
        index.insert(index.begin(), item);
        return all.at(index);
    });
}

/// The greatest difference. It is infinite for another shape or a NaN.
template <wf::Expression E>
Real distance_from(const E& expression, const Array& expected) {
    const Array actual = elements(expression);
    constexpr Real infinite = std::numeric_limits<Real>::infinity();
    Real most = actual.shape == expected.shape ? 0 : infinite;
    for (std::size_t i = 0; most != infinite && i < actual.values.size(); ++i)
        most =
            std::isnan(actual.values[i]) ? infinite : std::max(most, std::abs(actual.values[i] - expected.values[i]));
    return most;
}

} // namespace test

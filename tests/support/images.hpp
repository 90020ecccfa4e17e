#pragma once

// OpenCV's results, which image/make_data.py stores, and plain references for sizes too large to store.

#include "support/stencils.hpp"
#include "support/tensors.hpp"

#include <weft/image.hpp>
#include <weft/io.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>

namespace im = weft::image;

namespace test {

/// Every stored type converts to `double` exactly.
inline Array stored(const std::string& name) {
    return elements(wf::load_npy<double>(WEFT_TEST_DIR "/image/data/" + name + ".npy"));
}

/// One filter's result, from those stored for each size and border.
inline Array stored_filter(const std::string& name, int size, const Edge& edge) {
    const Array all = stored(name);
    const bool valid = edge.mode == Edge::valid;
    const std::int64_t margin = valid ? size / 2 : 0;
    Dims shape(all.shape.begin() + 2, all.shape.end());
    shape[0] -= 2 * margin;
    shape[1] -= 2 * margin;
    return generate(shape, [&](Dims index) {
        index[0] += margin;
        index[1] += margin;
        index.insert(index.begin(), {size / 2 - 1, valid ? Edge::mirror : edge.mode});
        return all.at(index);
    });
}

/// `image[..., number]`.
inline Array channel(const Array& image, std::int64_t number) {
    return generate({image.shape.begin(), image.shape.end() - 1}, [&](Dims index) {
        index.push_back(number);
        return image.at(index);
    });
}

/// The weights that are a column times a row.
inline Array outer(const Array& down, const Array& across) {
    return generate({down.shape[0], across.shape[0]},
                    [&](const Dims& at) { return down.at({at[0]}) * across.at({at[1]}); });
}

/// The exact blur, before any rounding.
inline Array gaussian(const Array& image, int size, const Edge& edge = {}) {
    const Array taps = size == 3   ? list({16, 32, 16})
                       : size == 5 ? list({4, 16, 24, 16, 4})
                                   : list({2, 7, 14, 18, 14, 7, 2});
    return transform(correlate(image, outer(taps, taps), edge), [](Real sum) { return sum / 4096; });
}

/// Adding 0 turns -0 into the 0 of an integer.
inline Array rounded(const Array& values, wf::Rounding rounding) {
    return transform(values, [&](Real x) {
        return 0 + (rounding == wf::Rounding::half_even   ? std::nearbyint(x)
                    : rounding == wf::Rounding::half_up   ? std::floor(x + 0.5L)
                    : rounding == wf::Rounding::half_away ? std::round(x)
                                                          : std::trunc(x));
    });
}

/// The Arm Compute Library's linear filter, with any rounding: an exact sum, divided and then saturated.
template <class T>
Array divided_windows(const Array& image, const Array& weights, const Edge& edge, Real divisor, wf::Rounding rounding) {
    const Array exact = over_windows(image, weights, edge, [&](const WindowValues& values) {
        return std::clamp<Real>(std::accumulate(values.begin(), values.end(), Real{0}) / divisor,
                                std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max());
    });
    return rounded(exact, rounding);
}

/// Of an (H, W, C) image.
inline Array every_second_pixel(const Array& image, std::int64_t top = 0, std::int64_t left = 0) {
    return generate({(image.shape[0] + 1) / 2, (image.shape[1] + 1) / 2, image.shape[2]},
                    [&](const Dims& at) { return image.at({2 * at[0] + top, 2 * at[1] + left, at[2]}); });
}

/// `(weights . rgb + 16384) >> 15`.
inline Array gray(const Array& rgb, const Dims& weights = {9798, 19235, 3735}) {
    Dims at(3);
    return generate({rgb.shape[0], rgb.shape[1]}, [&](const Dims& pixel) {
        std::int64_t sum = 16384;
        for (at = {pixel[0], pixel[1], 0}; at[2] < 3; ++at[2])
            sum += weights[static_cast<std::size_t>(at[2])] * static_cast<std::int64_t>(rgb.at(at));
        return sum >> 15;
    });
}

} // namespace test

#pragma once

// Canny, Harris and FAST as plain loops over the Arm Compute Library's definitions.

#include "support/images.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

namespace test::features {

using std::int64_t;
using Points = std::vector<im::Keypoint>;

inline std::array<Array, 2> gradients(const Array& image, int aperture, const Edge& edge) {
    const Array smooth = aperture == 3   ? list({1, 2, 1})
                         : aperture == 5 ? list({1, 4, 6, 4, 1})
                                         : list({1, 6, 15, 20, 15, 6, 1});
    const Array change = aperture == 3   ? list({-1, 0, 1})
                         : aperture == 5 ? list({-1, -2, 0, 2, 1})
                                         : list({-1, -4, -5, 0, 5, 4, 1});
    return {correlate(image, outer(smooth, change), edge), correlate(image, outer(change, smooth), edge)};
}

/// Each element's neighbour at an offset of at most 1.
inline Array neighbours(const Array& image, int64_t dy, int64_t dx, const Edge& edge) {
    const Array pick = generate({3, 3}, [&](const Dims& at) { return at == Dims{dy + 1, dx + 1}; });
    return correlate(image, pick, edge);
}

/// 255 at the classes 2, and at the classes 1 that are connected to them.
inline Array flood(Array classes) {
    const int64_t height = classes.shape[0];
    const int64_t width = classes.shape[1];
    std::vector<int64_t> stack;
    for (std::size_t i = 0; i < classes.values.size(); ++i) {
        if (classes.values[i] == 2)
            stack.push_back(static_cast<int64_t>(i));
    }
    while (!stack.empty()) {
        const int64_t at = stack.back();
        stack.pop_back();
        for (int64_t i = 0; i < 9; ++i) {
            const int64_t y = at / width + i / 3 - 1;
            const int64_t x = at % width + i % 3 - 1;
            const std::size_t next = static_cast<std::size_t>(y * width + x);
            if (y >= 0 && y < height && x >= 0 && x < width && classes.values[next] == 1) {
                classes.values[next] = 2;
                stack.push_back(y * width + x);
            }
        }
    }
    return transform(classes, [](Real value) { return value == 2 ? 255 : 0; });
}

inline Array acl_canny(const Array& image, const im::CannyOptions& options, const Edge& edge) {
    const std::array<Array, 2> g = gradients(image, options.aperture, edge);
    const Array magnitude = transform(g[0], g[1], [&](Real x, Real y) {
        return options.norm == im::Norm::l1 ? std::abs(x) + std::abs(y) : std::round(std::hypot(x, y));
    });
    const Array sector = transform(g[0], g[1], [](Real x, Real y) {
        const Real degrees = std::atan2(y, x) * 180 / std::numbers::pi_v<Real>;
        return static_cast<int>((std::round(degrees < 0 ? degrees + 180 : degrees) + 22.5L) / 45) % 4;
    });
    std::vector<Array> rivals;
    for (const Dims& step : {Dims{0, 1}, Dims{1, 1}, Dims{1, 0}, Dims{1, -1}})
        rivals.push_back(transform(neighbours(magnitude, step[0], step[1], edge),
                                   neighbours(magnitude, -step[0], -step[1], edge),
                                   [](Real a, Real b) { return std::max(a, b); }));
    const Array own = neighbours(magnitude, 0, 0, edge);
    const Array own_sector = neighbours(sector, 0, 0, edge);
    return flood(generate(own.shape, [&](const Dims& at) {
        const Real m = own.at(at);
        const bool is_ridge = m > options.low && m > rivals[static_cast<std::size_t>(own_sector.at(at))].at(at);
        return is_ridge ? 1 + static_cast<int>(m > options.high) : 0;
    }));
}

inline Array harris(const Array& image, const im::HarrisOptions& options, const Edge& edge) {
    const std::array<Array, 2> g = gradients(image, options.aperture, edge);
    const Real scale = 1 / (255.0L * (options.block << (options.aperture - 1)));
    const auto block_sum = [&](const Array& a, const Array& b) {
        return correlate(transform(a, b, [&](Real x, Real y) { return x * y * scale * scale; }),
                         constant({options.block, options.block}, 1), {edge.mode, 0});
    };
    const Array a = block_sum(g[0], g[0]);
    const Array b = block_sum(g[1], g[1]);
    const Array c = block_sum(g[0], g[1]);
    return generate(a.shape, [&](const Dims& at) {
        return a.at(at) * b.at(at) - std::pow(c.at(at), 2) - options.k * std::pow(a.at(at) + b.at(at), 2);
    });
}

/// In raster order, the positive scores inside a rim that win their 3 x 3 window, where the last of equals wins.
inline Points peaks(const Array& scores, int64_t rim) {
    Points points;
    const auto score = [&](int64_t y, int64_t x) {
        return y < 0 || x < 0 || y >= scores.shape[0] || x >= scores.shape[1] ? 0 : scores.at({y, x});
    };
    for (int64_t y = rim; y < scores.shape[0] - rim; ++y) {
        for (int64_t x = rim; x < scores.shape[1] - rim; ++x) {
            bool wins = score(y, x) > 0;
            for (int64_t i = 0; i < 9 && wins; ++i) {
                const Real other = score(y + i / 3 - 1, x + i % 3 - 1);
                wins = i <= 4 ? score(y, x) >= other : score(y, x) > other;
            }
            if (wins)
                points.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(score(y, x))});
        }
    }
    return points;
}

inline Array fast_scores(const Array& image, Real threshold) {
    constexpr std::array<int64_t, 16> circle{0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
    return generate(image.shape, [&](const Dims& at) -> Real {
        if (std::min({at[0], at[1], image.shape[0] - 1 - at[0], image.shape[1] - 1 - at[1]}) < 3)
            return 0;
        Real best = 0;
        for (std::size_t arc = 0; arc < 32; ++arc) {
            Real least = 255;
            for (std::size_t i = arc; i < arc + 9; ++i) {
                const Real change = image.at({at[0] + circle[(i + 12) % 16], at[1] + circle[i % 16]}) - image.at(at);
                least = std::min(least, arc < 16 ? change : -change);
            }
            best = std::max(best, least);
        }
        return best > threshold ? best - 1 : 0;
    });
}

} // namespace test::features

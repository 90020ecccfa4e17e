#pragma once

// A plain reference for stencils and borders.

#include "support/array.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace test {

/// What lies beyond the edge of an array.
struct Edge {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" // Clang finds the function `constant`
    enum Mode : std::uint8_t { mirror, reflect, replicate, wrap, constant, valid };
#pragma GCC diagnostic pop

    Mode mode = mirror;
    Real value = 0;

    /// As a `wf::Border`, which this file does not include.
    template <class Border>
    [[nodiscard]] Border as() const {
        const std::array borders{Border::mirror,
                                 Border::reflect,
                                 Border::replicate,
                                 Border::wrap,
                                 Border::constant(static_cast<double>(value)),
                                 Border::valid};
        return borders[mode];
    }

    [[nodiscard]] std::string name() const;
};

inline constexpr std::array<Edge, 6> all_edges{
    {{Edge::mirror}, {Edge::reflect}, {Edge::replicate}, {Edge::wrap}, {Edge::constant, 7}, {Edge::valid}}};

/// The position that stands in for one anywhere on an axis, or -1 for the constant.
std::int64_t border_position(std::int64_t position, std::int64_t extent, const Edge& edge);

/// Whether a window of this shape has a result, which under `valid` takes an array at least as large.
bool window_fits(const Dims& shape, const Dims& window, const Edge& edge);

/// The sum of each window times the weights. They have odd extents, and lie over the leading axes.
Array correlate(const Array& image, const Array& weights, const Edge& edge);

using WindowValues = std::vector<Real>;

/// `function` of each window's pixels times their weights, in raster order, without those whose weight is 0.
Array over_windows(const Array& image, const Array& weights, const Edge& edge,
                   const std::function<Real(WindowValues&)>& function);

/// The pixel of a rank among those that the mask selects. A negative rank counts from the greatest.
Array ranked_windows(const Array& image, const Array& mask, const Edge& edge, std::int64_t rank);

} // namespace test

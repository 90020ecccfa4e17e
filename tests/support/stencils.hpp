#pragma once

// A plain reference for stencils and borders.

#include "support/array.hpp"

#include <array>
#include <cstdint>
#include <string>

namespace test {

/// What lies beyond the edge of an array.
struct Edge {
    enum Mode : std::uint8_t { mirror, reflect, replicate, wrap, constant, valid };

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

/// Whether a window of this shape has a result, which under `valid` takes an array at least as large.
bool window_fits(const Dims& shape, const Dims& window, const Edge& edge);

/// The sum of each window times the weights. They have odd extents, and lie over the leading axes.
Array correlate(const Array& image, const Array& weights, const Edge& edge);

} // namespace test

#include "support/stencils.hpp"

#include <algorithm>
#include <cstddef>

namespace test {
namespace {

/// The position that an outside one copies, found by folding it back as often as it takes.
std::int64_t fold(std::int64_t position, std::int64_t extent, Edge::Mode mode) {
    while (position < 0 || position >= extent) {
        const bool before = position < 0;
        if (mode == Edge::wrap)
            position += before ? extent : -extent;
        else if (mode == Edge::reflect)
            position = before ? -1 - position : 2 * extent - 1 - position;
        else if (mode == Edge::mirror && extent > 1)
            position = before ? -position : 2 * extent - 2 - position;
        else
            position = before ? 0 : extent - 1;
    }
    return position;
}

} // namespace

std::string Edge::name() const {
    return std::array{"mirror", "reflect", "replicate", "wrap", "constant", "valid"}[mode];
}

std::int64_t border_position(std::int64_t position, std::int64_t extent, const Edge& edge) {
    const std::int64_t folded = fold(position, extent, edge.mode);
    return edge.mode == Edge::constant && folded != position ? -1 : folded;
}

bool window_fits(const Dims& shape, const Dims& window, const Edge& edge) {
    for (std::size_t axis = 0; edge.mode == Edge::valid && axis < window.size(); ++axis) {
        if (window[axis] > 1 && shape[axis] < window[axis])
            return false;
    }
    return true;
}

Array correlate(const Array& image, const Array& weights, const Edge& edge) {
    const std::size_t axes = weights.shape.size();
    Dims shape = image.shape;
    for (std::size_t axis = 0; edge.mode == Edge::valid && axis < axes; ++axis)
        shape[axis] -= weights.shape[axis] - 1;

    std::vector<Dims> taps;
    generate(weights.shape, [&](const Dims& tap) {
        taps.push_back(tap);
        return 0;
    });
    Dims source;
    return generate(shape, [&](const Dims& index) {
        Real sum = 0;
        source = index;
        for (std::size_t i = 0; i < taps.size(); ++i) {
            if (weights.values[i] == 0)
                continue;
            bool outside = false;
            for (std::size_t axis = 0; axis < axes; ++axis) {
                const std::int64_t margin = edge.mode == Edge::valid ? 0 : weights.shape[axis] / 2;
                const std::int64_t position = index[axis] + taps[i][axis] - margin;
                source[axis] = fold(position, image.shape[axis], edge.mode);
                outside = outside || source[axis] != position;
            }
            sum += weights.values[i] * (outside && edge.mode == Edge::constant ? edge.value : image.at(source));
        }
        return sum;
    });
}

Array over_windows(const Array& image, const Array& weights, const Edge& edge,
                   const std::function<Real(WindowValues&)>& function) {
    const bool valid = edge.mode == Edge::valid;
    const Dims& sides = weights.shape;
    const std::int64_t channels = image.shape.size() == 3 ? image.shape[2] : 1;
    Dims shape = image.shape;
    shape[0] -= valid ? sides[0] - 1 : 0;
    shape[1] -= valid ? sides[1] - 1 : 0;
    WindowValues values;
    return generate(shape, [&](const Dims& at) {
        values.clear();
        std::int64_t place = 0;
        for (const Real weight : weights.values) {
            const std::int64_t y =
                border_position(at[0] + place / sides[1] - (valid ? 0 : sides[0] / 2), image.shape[0], edge);
            const std::int64_t x =
                border_position(at[1] + place % sides[1] - (valid ? 0 : sides[1] / 2), image.shape[1], edge);
            const std::int64_t element = (y * image.shape[1] + x) * channels + (at.size() == 3 ? at[2] : 0);
            if (weight != 0)
                values.push_back(weight *
                                 (y < 0 || x < 0 ? edge.value : image.values[static_cast<std::size_t>(element)]));
            ++place;
        }
        return function(values);
    });
}

Array ranked_windows(const Array& image, const Array& mask, const Edge& edge, std::int64_t rank) {
    return over_windows(image, mask, edge, [&](WindowValues& values) {
        std::sort(values.begin(), values.end());
        return (rank < 0 ? values.end() : values.begin())[rank];
    });
}

} // namespace test

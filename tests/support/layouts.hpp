#pragma once

// Random shapes and strides, and what they mean, for tests that compare every element with a plain loop.

#include "support/array.hpp"

#include <cstdint>
#include <string>

namespace test {

/// Where the elements of a view lie in a flat array.
struct Placement {
    Dims shape;
    Dims strides;
    std::int64_t offset = 0;
    std::int64_t end = 0; ///< one past the last position

    [[nodiscard]] Array read(const Array& flat) const;
    /// `values` broadcasts to the shape.
    void write(Array& flat, const Array& values) const;
    [[nodiscard]] std::string describe() const;
};

/// A shape of rank 0 to 5 with at most about `elements`, whose extents favour the sizes at which loops change.
Dims random_shape(Random& random, std::int64_t elements);

/// A shape that broadcasts to `shape`, and is often equal to it.
Dims random_broadcast(Random& random, Dims shape);

/// Contiguous and row-major, from the start.
Placement dense_placement(const Dims& shape);

/// A contiguous, stepped, reversed, padded or transposed placement that repeats no position.
Placement random_placement(Random& random, const Dims& shape);

} // namespace test

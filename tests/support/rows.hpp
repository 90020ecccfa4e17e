#pragma once

// Plain loops for reductions and scans.

#include "support/array.hpp"

#include <cstddef>
#include <functional>
#include <vector>

namespace test {

using Row = std::vector<Real>;

/// `function` of the elements along some axes, in row-major order, for each position on the others.
Array reduce_rows(const Array& a, const Dims& axes, bool keepdims, const std::function<Real(const Row&)>& function);

/// Each element combined with those before it along an axis, in turn.
Array scan_rows(const Array& a, std::size_t axis, const std::function<Real(Real, Real)>& function);

Real sum_of(const Row& row);
Real max_of(const Row& row);
Real argmax_of(const Row& row);

/// Some of the axes of a shape, in any order.
Dims random_axes(Random& random, const Dims& shape);

/// The largest difference of two arrays of one shape, relative to the expected value or to `floor`. It is infinite if
/// the shapes, the infinities or the NaNs differ.
double largest_error(const Array& actual, const Array& expected, Real floor = 1);

} // namespace test

#pragma once

#include "support/array.hpp"

#include <cstddef>
#include <cstdint>

namespace test {

/// The order of sorts, in which NaN is the greatest.
bool comes_before(Real a, Real b);

/// The first `keep` results along one axis, from std::sort with ties broken by index.
struct SortedRows {
    Array values;
    Array indices;
    Array medians;

    SortedRows(const Array& x, std::size_t axis, std::int64_t keep, bool descending);
};

} // namespace test

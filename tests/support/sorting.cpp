#include "support/sorting.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace test {

bool comes_before(Real a, Real b) {
    return a < b || (!std::isnan(a) && std::isnan(b));
}

SortedRows::SortedRows(const Array& x, std::size_t axis, std::int64_t keep, bool descending)
    : values(list({})), indices(values), medians(values) {
    values.shape = medians.shape = x.shape;
    values.shape[axis] = keep;
    medians.shape.erase(medians.shape.begin() + static_cast<std::ptrdiff_t>(axis));
    indices = values = constant(values.shape, 0);
    medians = constant(medians.shape, std::numeric_limits<Real>::quiet_NaN());
    const std::size_t length = static_cast<std::size_t>(x.shape[axis]);
    const std::size_t kept = static_cast<std::size_t>(keep);
    std::size_t inner = 1;
    for (std::size_t later = axis + 1; later < x.shape.size(); ++later)
        inner *= static_cast<std::size_t>(x.shape[later]);
    std::vector<std::size_t> order(length);
    for (std::size_t row = 0; length > 0 && row < medians.values.size(); ++row) {
        const auto at = [&](std::size_t i) { return x.values[(row / inner * length + i) * inner + row % inner]; };
        std::iota(order.begin(), order.end(), 0);
        std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
            const bool less = comes_before(at(a), at(b));
            return less == comes_before(at(b), at(a)) ? a < b : less != descending;
        });
        for (std::size_t i = 0; i < kept; ++i) {
            values.values[(row / inner * kept + i) * inner + row % inner] = at(order[i]);
            indices.values[(row / inner * kept + i) * inner + row % inner] = static_cast<Real>(order[i]);
        }
        if (!std::isnan(at(order.front())) && !std::isnan(at(order.back())))
            medians.values[row] = (at(order[(length - 1) / 2]) + at(order[length / 2]) + 0) / 2;
    }
}

} // namespace test

#include "support/rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace test {

Array reduce_rows(const Array& a, const Dims& axes, bool keepdims, const std::function<Real(const Row&)>& function) {
    Dims kept = a.shape;
    for (const std::int64_t axis : axes)
        kept[static_cast<std::size_t>(axis)] = 1;
    Array result = constant(kept, 0);
    std::vector<Row> rows(result.values.size());
    std::size_t next = 0;
    generate(a.shape, [&](const Dims& index) {
        std::int64_t row = 0;
        for (std::size_t axis = 0; axis < kept.size(); ++axis)
            row = row * kept[axis] + index[axis] % kept[axis];
        return rows[static_cast<std::size_t>(row)].emplace_back(a.values[next++]);
    });
    std::transform(rows.begin(), rows.end(), result.values.begin(), function);
    for (std::size_t axis = kept.size(); !keepdims && axis-- > 0;) {
        if (std::count(axes.begin(), axes.end(), axis) != 0)
            result.shape.erase(result.shape.begin() + static_cast<std::ptrdiff_t>(axis));
    }
    return result;
}

Array scan_rows(const Array& a, std::size_t axis, const std::function<Real(Real, Real)>& function) {
    Array result = a;
    std::size_t stride = 1;
    for (std::size_t inner = axis + 1; inner < a.shape.size(); ++inner)
        stride *= static_cast<std::size_t>(a.shape[inner]);
    for (std::size_t i = 0; i < a.values.size(); ++i) {
        if (i / stride % static_cast<std::size_t>(a.shape[axis]) != 0)
            result.values[i] = function(result.values[i - stride], a.values[i]);
    }
    return result;
}

Real sum_of(const Row& row) {
    return std::accumulate(row.begin(), row.end(), Real{0});
}

Real max_of(const Row& row) {
    return *std::max_element(row.begin(), row.end());
}

Real argmax_of(const Row& row) {
    return static_cast<Real>(std::max_element(row.begin(), row.end()) - row.begin());
}

Dims random_axes(Random& random, const Dims& shape) {
    Dims axes;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (random.one_in(2))
            axes.insert(random.one_in(2) ? axes.begin() : axes.end(), static_cast<std::int64_t>(axis));
    }
    return axes;
}

double largest_error(const Array& actual, const Array& expected, Real floor) {
    constexpr double infinite = std::numeric_limits<double>::infinity();
    if (actual.shape != expected.shape)
        return infinite;
    Real largest = 0;
    for (std::size_t i = 0; i < actual.values.size(); ++i) {
        const Real got = actual.values[i];
        const Real wanted = expected.values[i];
        if (std::isfinite(got) && std::isfinite(wanted))
            largest = std::max(largest, std::abs(got - wanted) / std::max(floor, std::abs(wanted)));
        else if (got != wanted && !(std::isnan(got) && std::isnan(wanted)))
            return infinite;
    }
    return static_cast<double>(largest);
}

} // namespace test

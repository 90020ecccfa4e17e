// Sorts, selections and searches.

#include "support/sorting.hpp"
#include "differential/family.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

namespace test::sorting {
namespace {

/// Few values or many, and for floats now and then those that have a place of their own.
template <class T>
Array keys(Trial& trial, const Dims& shape) {
    const std::int64_t highest = trial.pick({3, 99, 1'000'000});
    const bool has_specials = std::is_floating_point_v<T> && trial.one_in(3);
    constexpr Real infinite = std::numeric_limits<Real>::infinity();
    return transform(trial.noise(shape, -highest, highest), [&](Real x) {
        return has_specials && trial.one_in(9) ? trial.pick<Real>({std::nanl(""), -0.0L, infinite, -infinite}) : x;
    });
}

template <class T, class B>
void check_sorts(Trial& trial) {
    // Every third shape has rows that a device sorts in several tiles.
    const Dims shape = trial.turn(3) == 0 ? Dims{trial.between(1, 2), trial.between(2305, trial.size(2600, 60'000))}
                                          : trial.shape(trial.size(stays_small() ? 300 : 2000, 100'000), 1);
    const std::size_t axis = trial.turn(3) == 0 ? 1 : trial.bits() % shape.size();
    const Operand<T, B> x = trial.operand<T, B>(keys<T>(trial, shape));
    const std::int64_t k = trial.between(0, std::min(shape[axis], trial.pick<std::int64_t>({9, 100, shape[axis]})));
    const bool largest = trial.one_in(2);
    trial.note("axis " + std::to_string(axis) + ", k " + std::to_string(k));

    const SortedRows all(x.values, axis, shape[axis], false);
    if (trial.one_in(2))
        trial.check("sort", sort(x.view, axis), all.values);
    else
        trial.check("argsort", argsort(x.view, axis), all.indices);
    trial.check("median", elements(median(x.view, axis)), all.medians, Tolerance{});
    const SortedRows best(x.values, axis, k, largest);
    const auto [values, indices] = top_k(x.view, k, axis, {.largest = largest});
    trial.check("top_k's values", elements(values), best.values);
    trial.check("top_k's indices", elements(indices), best.indices);
}

} // namespace

DIFFERENTIAL_TEST_CASE("sorts", 120, 2) {
    (trial.turn(2) == 0 ? check_sorts<float, B> : check_sorts<std::int64_t, B>)(trial);
}

DIFFERENTIAL_TEST_CASE("searches", 60, 1) {
    const Array unsorted = keys<float>(trial, {trial.between(1, trial.pick({3, 40, 3000}))});
    const Operand<float, B> row = trial.operand<float, B>(SortedRows(unsorted, 0, unsorted.shape[0], false).values);
    const Operand<float, B> needles = trial.operand<float, B>(keys<float>(trial, trial.shape(trial.size(300, 50'000))));
    const bool after_ties = trial.one_in(2);
    const std::vector<Real>& sorted = row.values.values;
    trial.check("searchsorted",
                searchsorted(row.view, needles.view, {.side = after_ties ? wf::Side::right : wf::Side::left}),
                transform(needles.values, [&](Real needle) {
                    return (after_ties ? std::upper_bound(sorted.begin(), sorted.end(), needle, comes_before)
                                       : std::lower_bound(sorted.begin(), sorted.end(), needle, comes_before)) -
                           sorted.begin();
                }));
}

} // namespace test::sorting

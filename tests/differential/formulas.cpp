// Formulas and stencils of inexact floats, in which each operation must round by itself. An optimising compiler would
// otherwise fuse their multiplications and additions.

#include "differential/family.hpp"
#include "support/weigh_taps.hpp"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <type_traits>

namespace test::formulas {
namespace {

/// `WeighTaps<1, 1>` in `float`, tap by tap.
Array weighed_taps(const Array& image, const Edge& edge) {
    const Array weights = WeighTaps<1, 1>::weights();
    const auto term = [&](std::size_t tap) {
        Array only = constant(weights.shape, 0);
        only.values[tap] = 1;
        const Array pixels = correlate(image, only, edge);
        return compute(Operation::multiply, type<float>, pixels, constant(pixels.shape, weights.values[tap]));
    };
    Array total = term(0);
    for (std::size_t tap = 1; tap < weights.values.size(); ++tap)
        total = compute(Operation::add, type<float>, total, term(tap));
    return total;
}

/// Checks a formula with a product on each side of an addition or a subtraction, of `a` and two operands that may be
/// broadcast.
template <class E>
void check_formula(Trial& trial, const E& a, const Array& x) {
    using T = wf::value_type_t<E>;
    const auto operand = [&] { return trial.operand<T, wf::backend_t<E>>(random_broadcast(trial, x.shape), -4, 4); };
    const auto b = operand();
    const auto c = operand();
    const T scalar = static_cast<T>(trial.numbers<T>({}, -4, 4).values[0]);

    const auto rounded = [&](Operation operation, const Array& p, const Array& q) {
        return compute(operation, type<T>, p, generate(x.shape, [&](const Dims& at) { return q.at(at); }));
    };
    const Array inner = rounded(Operation::add, rounded(Operation::multiply, x, b.values), c.values);
    trial.check("(a * b + c) * scalar - a * c", (a * b.view + c.view) * scalar - a * c.view,
                rounded(Operation::subtract, rounded(Operation::multiply, inner, constant({}, scalar)),
                        rounded(Operation::multiply, x, c.values)));
}

/// The formula reads a chain of so many stencils.
template <class T, class B>
void check_chain(Trial& trial, const Dims& shape, std::int64_t stencils) {
    trial.make_inexact();
    const Operand<T, B> input = trial.operand<T, B>(shape, -4, 4);
    std::deque<decltype(reshape(input.view, shape))> stages;
    stages.push_back(reshape(input.view, shape));
    Array values = input.values;
    if constexpr (std::is_same_v<T, float>) {
        for (; stencils > 0; --stencils) {
            const Edge edge = trial.edge();
            trial.note(edge.name());
            stages.push_back(wf::stencil<1, 1>(WeighTaps<1, 1>{}, {edge.as<wf::Border>()}, stages.back()));
            values = weighed_taps(values, edge);
        }
    }
    check_formula(trial, stages.back(), values);
}

} // namespace

DIFFERENTIAL_TEST_CASE("inexact formulas", 60, 2) {
    // A device may have no doubles.
    using Wide = std::conditional_t<on_cpu<B>, double, float>;
    (trial.turn(2) == 0 ? check_chain<float, B> : check_chain<Wide, B>)(trial, trial.shape(trial.size(1500, 120'000)),
                                                                        0);
}

DIFFERENTIAL_TEST_CASE("inexact stencils", 40, 1) {
    Dims shape{trial.between(1, trial.size(20, 200)), trial.extent(1, trial.size(70, 300))};
    if (trial.one_in(3))
        shape.push_back(trial.between(1, 4));
    check_chain<float, B>(trial, shape, trial.between(1, 2));
}

} // namespace test::formulas

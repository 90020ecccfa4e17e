// Reductions and scans.

#include "support/rows.hpp"
#include "differential/family.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace test::rows {
namespace {

enum class Statement : std::uint8_t { sum, argmax, centred, cumsum, scanned_twice };

/// Checks one statement over `a` and `b`, where `a` may share memory with the target and `b` is broadcast and has
/// another element size. Every element around the target must survive. Sums of whole numbers are exact.
template <class B>
void check_rows(Trial& trial, Statement statement, const Dims& shape) {
    const bool scans = statement >= Statement::cumsum;
    const Dims axes = scans ? Dims{trial.between(0, std::ssize(shape) - 1)} : random_axes(trial, shape);
    const bool keeps = trial.one_in(2);
    const Placement a = trial.placement(shape);
    const Placement b = trial.placement(random_broadcast(trial, shape));
    const bool shrinks = statement <= Statement::argmax;
    const Dims result = shrinks ? reduce_rows(constant(shape, 0), axes, keeps, sum_of).shape : shape;
    const Placement target = !shrinks && trial.one_in(3) ? a : trial.placement(result);
    const bool shares_memory = trial.one_in(2);
    trial.note("statement " + std::to_string(static_cast<int>(statement)) + ", axes " + to_text(axes));

    Array expected = trial.numbers<float>({std::max(target.end, shares_memory ? a.end : 0)}, -3, 3);
    const Array flat = shares_memory ? expected : trial.numbers<float>({a.end}, -3, 3);
    const Array flat_shorts = trial.noise({b.end}, -3, 3);
    const Buffer<float, B> written = trial.buffer<float, B>(expected);
    const wf::View<float, B> x = (shares_memory ? written : trial.buffer<float, B>(flat)).view(a);
    const wf::View<std::int16_t, B> y = trial.buffer<std::int16_t, B>(flat_shorts).view(b);
    const wf::View<float, B> out = written.view(target);
    const wf::detail::KeepDims keep(keeps);

    const Array xs = a.read(flat);
    const Array ys = b.read(flat_shorts);
    const Array both = generate(shape, [&](const Dims& index) { return xs.at(index) + ys.at(index); });
    const auto minus = [&](const Array& p, const Array& q) {
        return generate(shape, [&](const Dims& index) { return p.at(index) - q.at(index); });
    };
    const std::size_t axis = scans ? static_cast<std::size_t>(axes[0]) : 0;
    Array bounds = constant(expected.shape, 0);
    const auto expect_sums = [&](const Array& terms, const std::function<Array(const Array&)>& sums) {
        target.write(expected, sums(terms));
        if (trial.is_inexact())
            target.write(bounds, transform(sums(constant(shape, 1)), sums(magnitudes_of(terms)), sum_error_bound));
    };
    switch (statement) {
    case Statement::sum:
        out.assign(sum(x + y, axes, keep));
        expect_sums(both, [&](const Array& terms) { return reduce_rows(terms, axes, keeps, sum_of); });
        break;
    case Statement::argmax:
        out.assign(wf::cast<float>(argmax(x, axes, keep)));
        target.write(expected, reduce_rows(xs, axes, keeps, argmax_of));
        break;
    case Statement::centred: {
        const auto lowered = x + y - max(x, axes, wf::keepdims);
        out.assign(lowered - abs(sum(lowered, axes, wf::keepdims)));
        const Array low = minus(both, reduce_rows(xs, axes, true, max_of));
        target.write(expected,
                     minus(low, reduce_rows(low, axes, true, [](const Row& row) { return std::abs(sum_of(row)); })));
        break;
    }
    case Statement::cumsum:
        out.assign(cumsum(x, axis));
        expect_sums(xs, [&](const Array& terms) { return scan_rows(terms, axis, std::plus<>()); });
        break;
    case Statement::scanned_twice: {
        const auto highest = wf::scan([](auto p, auto q) { return maximum(p, q); }, cumsum(x + y, axis), axis);
        out.assign(highest - max(x, axes, wf::keepdims));
        const Array high =
            scan_rows(scan_rows(both, axis, std::plus<>()), axis, [](Real p, Real q) { return std::max(p, q); });
        target.write(expected, minus(high, reduce_rows(xs, axes, true, max_of)));
        break;
    }
    }
    trial.check_within("a pass over rows", written.contents(), expected, bounds);
}

Dims shape_of_rows(Trial& trial) {
    return trial.is_large() ? trial.pick<Dims>({{140'000}, {3, 66'001}, {66'001, 3}, {300, 517}})
                            : trial.shape(trial.pick({300, 5000, stays_small() ? 1000 : 40'000}), 1);
}

} // namespace

DIFFERENTIAL_TEST_CASE("reductions and scans", 300, 10) {
    check_rows<B>(trial, static_cast<Statement>(trial.turn(5)), shape_of_rows(trial));
}

DIFFERENTIAL_TEST_CASE("inexact sums and scans", 60, 2) {
    trial.make_inexact();
    check_rows<B>(trial, trial.turn(2) == 0 ? Statement::sum : Statement::cumsum, shape_of_rows(trial));
}

#if defined(WEFT_TEST_OPENCL)
OPENCL_TEST_CASE("teams of work-items share a row, and groups share a long one") {
    const AsOnGpu as_on_gpu;
    Trial trial(1);
    check_rows<wf::OpenCL>(trial, Statement::centred, {40, 300});
    check_rows<wf::OpenCL>(trial, Statement::argmax, {300, 200});
    check_rows<wf::OpenCL>(trial, Statement::cumsum, {100'000});

    const Array a = noise({3000, 40}, -3, 3);
    const wf::Tensor<float, wf::OpenCL> x = tensor<float, wf::OpenCL>(a);
    CHECK(contains(wf::explain(sum(x, 0)), "across rows, then"));
    CHECK_ELEMENTS(sum(x, 0), reduce_rows(a, {0}, false, sum_of));
}
#endif

} // namespace test::rows

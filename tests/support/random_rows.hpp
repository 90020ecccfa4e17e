#pragma once

// Seeded statements with reductions and scans over random layouts.

#include "support/random_maps.hpp"
#include "support/rows.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>

namespace test {

enum class RowStatement : std::uint8_t { sum, argmax, centred, cumsum, scanned_twice };

/// Checks one statement over `a` and `b`, where `a` may share memory with the target and `b` is broadcast and has
/// another element size. Every element around the target must survive. The values are whole, so sums are exact.
template <class B>
void check_random_rows(std::uint32_t seed, RowStatement statement, Dims shape = {}) {
    Random random(seed);
    const bool scans = statement >= RowStatement::cumsum;
    while (shape.empty() || std::count(shape.begin(), shape.end(), 0) != 0)
        shape = random_shape(random, random.pick({300, 5000, 40000}));
    const Dims axes = scans ? Dims{random.between(0, std::ssize(shape) - 1)} : random_axes(random, shape);
    const bool keeps = random.one_in(2);
    const Placement a = random_placement(random, shape);
    const Placement b = random_placement(random, random_broadcast(random, shape));
    const bool shrinks = statement <= RowStatement::argmax;
    const Dims result = shrinks ? reduce_rows(constant(shape, 0), axes, keeps, sum_of).shape : shape;
    const Placement target = !shrinks && random.one_in(3) ? a : random_placement(random, result);
    const bool shares_memory = random.one_in(2);
    const Threads threads(random.pick({1, 2, 3, 7}));
    INFO("seed " << seed << ", statement " << static_cast<int>(statement) << ", axes " << to_text(axes)
                 << "\ntarget: " << target.describe() << "\na: " << a.describe() << "\nb: " << b.describe());

    const std::int64_t length = std::max({target.end, a.end, b.end});
    const Array outside = noise({length}, -3, 3, seed);
    Array expected = noise({length}, -3, 3, seed + 1);
    wf::Tensor<float, B> written = tensor<float, B>(expected);
    wf::Tensor<float, B> other = tensor<float, B>(outside);
    wf::Tensor<std::int16_t, B> shorts = tensor<std::int16_t, B>(outside);
    const wf::View<float, B> x = view_of(shares_memory ? written : other, a);
    const wf::View<std::int16_t, B> y = view_of(shorts, b);
    const wf::View<float, B> out = view_of(written, target);
    const wf::detail::KeepDims keep(keeps);

    const Array xs = a.read(shares_memory ? expected : outside);
    const Array ys = b.read(outside);
    const Array both = generate(shape, [&](const Dims& index) { return xs.at(index) + ys.at(index); });
    const auto minus = [&](const Array& p, const Array& q) {
        return generate(shape, [&](const Dims& index) { return p.at(index) - q.at(index); });
    };
    const std::size_t axis = scans ? static_cast<std::size_t>(axes[0]) : 0;
    switch (statement) {
    case RowStatement::sum:
        out.assign(sum(x + y, axes, keep));
        target.write(expected, reduce_rows(both, axes, keeps, sum_of));
        break;
    case RowStatement::argmax:
        out.assign(wf::cast<float>(argmax(x, axes, keep)));
        target.write(expected, reduce_rows(xs, axes, keeps, argmax_of));
        break;
    case RowStatement::centred: {
        const auto lowered = x + y - max(x, axes, wf::keepdims);
        out.assign(lowered - abs(sum(lowered, axes, wf::keepdims)));
        const Array low = minus(both, reduce_rows(xs, axes, true, max_of));
        target.write(expected,
                     minus(low, reduce_rows(low, axes, true, [](const Row& row) { return std::abs(sum_of(row)); })));
        break;
    }
    case RowStatement::cumsum:
        out.assign(cumsum(x, axis));
        target.write(expected, scan_rows(xs, axis, std::plus<>()));
        break;
    case RowStatement::scanned_twice: {
        const auto highest = wf::scan([](auto p, auto q) { return maximum(p, q); }, cumsum(x + y, axis), axis);
        out.assign(highest - max(x, axes, wf::keepdims));
        const Array high =
            scan_rows(scan_rows(both, axis, std::plus<>()), axis, [](Real p, Real q) { return std::max(p, q); });
        target.write(expected, minus(high, reduce_rows(xs, axes, true, max_of)));
        break;
    }
    }
    CHECK(largest_error(elements(written), expected) == 0);
}

} // namespace test

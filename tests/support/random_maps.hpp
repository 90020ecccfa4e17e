#pragma once

// Seeded elementwise statements over random layouts.

#include "support/layouts.hpp"
#include "support/tensors.hpp"

#include <algorithm>
#include <cstdint>

namespace test {

/// A view of a flat tensor with any strides, which `borrow` gives on the host only.
template <class T, class B>
wf::View<T, B> view_of(wf::Tensor<T, B>& flat, const Placement& placement) {
    wf::detail::Source source = wf::detail::Access::source(flat);
    source.layout = {placement.shape, placement.strides, placement.offset};
    return wf::detail::Access::make<wf::View<T, B>>(source);
}

/// Checks `target = a + 2 * b + c` or `target = a`, where `a` may share memory with the target, `b` is its neighbour
/// as one channel is another's, and `c` has another element size. Every element around the target must survive.
template <class B, class T>
void check_random_map(std::uint32_t seed, std::int64_t elements) {
    Random random(seed);
    const Dims shape = random_shape(random, elements);
    const Placement target = random_placement(random, shape);
    const Placement a = random.one_in(6) ? target : random_placement(random, random_broadcast(random, shape));
    const Placement c = random_placement(random, random_broadcast(random, shape));
    Placement b = a;
    b.offset += random.between(0, 3);
    const bool shares_memory = random.one_in(3);
    const bool only_copies = random.one_in(4);
    const Threads threads(random.pick({1, 2, 3, 7}));
    INFO("seed " << seed << "\ntarget: " << target.describe() << "\na: " << a.describe() << "\nc: " << c.describe());

    const std::int64_t length = std::max({target.end, a.end + 3, c.end});
    const Array outside = noise({length}, 0, 30, seed);
    Array expected = noise({length}, 0, 30, seed + 1);
    wf::Tensor<T, B> written = tensor<T, B>(expected);
    wf::Tensor<T, B> other = tensor<T, B>(outside);
    wf::Tensor<std::uint8_t, B> bytes = tensor<std::uint8_t, B>(outside);
    wf::Tensor<T, B>& read = shares_memory ? written : other;
    if (only_copies)
        view_of(written, target) = view_of(read, a);
    else
        view_of(written, target) = view_of(read, a) + 2 * view_of(read, b) + view_of(bytes, c);

    const Array x = a.read(shares_memory ? expected : outside);
    const Array y = b.read(shares_memory ? expected : outside);
    const Array z = c.read(outside);
    const auto sum = [&](const Dims& index) { return x.at(index) + 2 * y.at(index) + z.at(index); };
    target.write(expected, only_copies ? x : generate(shape, sum));
    CHECK_ELEMENTS(written, expected);
}

} // namespace test

// The ways in which the CPU runs a map. The random layouts of differential/maps.cpp reach all of them.

#include "support/tensors.hpp"

#include <cstdint>

using test::contains;
using wf::_;
using wf::range;

TEST_CASE("the layout chooses the loop") {
    const auto a = wf::empty<float>({512, 512});
    CHECK(contains(wf::explain(a + a), "in contiguous lines"));
    CHECK(contains(wf::explain(a + flip(a, 1)), "in buffered lines"));
    CHECK(contains(wf::explain(a + transpose(a)), "in tiles"));
    CHECK(contains(wf::explain(slice(a, _, range(0, 3))), "groups of short lines"));
}

TEST_CASE("overlapping frames of a signal beside a transposed operand") {
    const auto signal = test::tensor<float>(test::iota({40 * 256 + 400}));
    const auto zeros = wf::zeros<float>({400, 40});
    for (const std::int64_t hop : {64, 128, 256})
        CHECK_ELEMENTS(wf::borrow(signal.data(), {40, 400}, {hop, 1}) + transpose(zeros),
                       test::generate({40, 400}, [&](const test::Dims& at) { return at[0] * hop + at[1]; }));
}

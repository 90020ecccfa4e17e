// Random layouts reach every way in which the CPU runs a map.

#include "support/random_maps.hpp"
#include "support/tensors.hpp"

#include <cstdint>

using test::contains;
using wf::_;
using wf::range;

TEMPLATE_TEST_CASE("a map gives the same on any layout as a plain loop", "", std::uint8_t, std::int16_t, float,
                   std::int64_t) {
    const std::uint32_t first = 1000 * sizeof(TestType);
    for (std::uint32_t seed = first; seed < first + 150; ++seed)
        test::check_random_map<wf::Cpu, TestType>(seed, seed % 5 == 0 ? 20'000 : 1500);
}

TEST_CASE("threads share a map of any layout") {
    for (std::uint32_t seed = 0; seed < 8; ++seed)
        test::check_random_map<wf::Cpu, std::int64_t>(seed, 200'000);
}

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

// The ways in which the CPU runs a map. The random layouts of differential/maps.cpp reach all of them.

#include "support/tensors.hpp"

#include <cstdint>
#include <functional>
#include <optional>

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

namespace {

template <class T>
void check_some_channels() {
    for (const std::int64_t channels : {2, 3, 4}) {
        for (const std::int64_t pixels : {17, 97, 193, 1030, 1600}) {
            const test::Array values = test::noise({pixels, channels}, 0, 99);
            const auto image = test::tensor<T>(values);
            const auto channel = [&](std::int64_t number) {
                return test::generate({pixels}, [&](const test::Dims& at) { return values.at({at[0], number}); });
            };
            for (std::int64_t number = 0; number < channels; ++number)
                CHECK_ELEMENTS(slice(image, _, number) + slice(image, _, 0),
                               test::transform(channel(number), channel(0), std::plus<>()));
        }
    }
}

} // namespace

TEST_CASE("some of the interleaved channels are read without the others") {
    check_some_channels<std::uint8_t>();
    check_some_channels<std::int16_t>();
    check_some_channels<float>();
    check_some_channels<double>();
}

TEST_CASE("a very long chain of stencils is cut into passes") {
    constexpr int stages = 2001;
    const auto shifted = [](const auto& x) {
        return wf::stencil<1, 0>([](auto w) { return w(1, 0); }, {wf::Border::wrap}, x);
    };
    const auto image = test::tensor<int>(test::iota({4, 3}));
    std::optional chain(shifted(image));
    for (int stage = 1; stage < stages; ++stage)
        chain.emplace(shifted(*chain));
    CHECK(contains(wf::explain(*chain), "32 passes"));
    CHECK_ELEMENTS(*chain,
                   test::generate({4, 3}, [](const test::Dims& at) { return (at[0] + stages) % 4 * 3 + at[1]; }));

    // Destroying this many by recursion would overflow the stack.
    for (int stage = 0; stage < 100'000; ++stage)
        chain.emplace(shifted(*chain));
}

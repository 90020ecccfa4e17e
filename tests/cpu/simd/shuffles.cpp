// The copies that shuffle lanes, for every element size. The build compiles this once for each instruction set.

#include "support/scattered.hpp"
#include "support/tensors.hpp"

#include <cstdint>

using test::Array;
using test::Placement;

namespace {

template <class T>
void check_read(const Placement& placement) {
    INFO(placement.describe());
    const Array flat = test::noise({placement.end}, 0, static_cast<std::int64_t>(static_cast<T>(INT64_MAX / 2)));
    wf::Tensor<T> memory = test::tensor<T>(flat);
    CHECK_ELEMENTS(test::view_of(memory, placement), placement.read(flat));
}

} // namespace

TEMPLATE_TEST_CASE("reversing, repeating and transposing", "", std::uint8_t, std::uint16_t, std::uint32_t,
                   std::uint64_t) {
    for (const std::int64_t n : {1, 15, 16, 17, 64, 131}) {
        check_read<TestType>({{n}, {-1}, n - 1, n});
        check_read<TestType>({{n}, {0}, 0, 1});
        check_read<TestType>({{n, 37}, {1, n}, 0, 37 * n});
    }
}

TEMPLATE_TEST_CASE("splitting 2, 3 and 4 channels", "", std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t) {
    for (const std::int64_t pixels : {16, 64, 65, 131}) {
        for (const std::int64_t channels : {2, 3, 4}) {
            const auto plane = [&](std::int64_t channel) {
                return Placement{{pixels}, {channels}, channel % channels};
            };
            const Array flat = test::noise({pixels * channels}, 0, 15);
            const wf::Tensor<TestType> image = test::tensor<TestType>({{pixels, channels}, flat.values});
            const auto part = [&](std::int64_t channel) { return slice(image, wf::_, channel % channels); };
            const auto weigh = [](auto a, auto b, auto c, auto d) { return a + 2 * b + 4 * c + 8 * d; };
            const auto expected = [&](const test::Dims& at) {
                const auto value = [&](std::int64_t channel) { return plane(channel).read(flat).at(at); };
                return weigh(value(0), value(1), value(2), value(3));
            };
            CHECK_ELEMENTS(wf::map(weigh, part(0), part(1), part(2), part(3)), test::generate({pixels}, expected));
            check_read<TestType>({{pixels}, {channels}, channels - 1, pixels * channels});
        }
    }
}

TEMPLATE_TEST_CASE("merging 2, 3 and 4 planes, and repeating channels", "", std::uint8_t, std::uint16_t, std::uint32_t,
                   std::uint64_t) {
    for (const std::int64_t pixels : {16, 64, 65, 131}) {
        for (const std::int64_t channels : {2, 3, 4}) {
            check_read<TestType>({{pixels, channels}, {1, pixels}, 0, pixels * channels});
            for (const std::int64_t step : {1, 2, 4})
                check_read<TestType>({{pixels, channels}, {step, 0}, step - 1, pixels * step});
        }
    }
}

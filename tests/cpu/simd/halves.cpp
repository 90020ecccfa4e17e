// Built for Arm with half arithmetic, whose results must be those of float arithmetic that is then rounded.

#include "support/backends.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>

TEST_CASE("one operation on halves rounds as it does by way of float") {
    constexpr std::int64_t count = 65536;
    wf::Tensor<wf::half> a = wf::empty<wf::half>({count});
    wf::Tensor<wf::half> b = wf::empty<wf::half>({count});
    for (std::int64_t i = 0; i < count; ++i) {
        a(i) = std::bit_cast<wf::half>(static_cast<std::uint16_t>(i));
        b(i) = std::bit_cast<wf::half>(static_cast<std::uint16_t>(i % 2 == 0 ? i * 40503 / 2 : i + i % 4099));
    }
    const auto wrong = [&](const auto& operation) {
        const wf::Tensor<wf::half> result = operation(a, b);
        int total = 0;
        for (std::int64_t i = 0; i < count; ++i) {
            const wf::half expected(operation(static_cast<float>(a(i)), static_cast<float>(b(i))));
            const bool are_nan = std::isnan(static_cast<float>(expected)) && std::isnan(static_cast<float>(result(i)));
            total +=
                !are_nan && std::bit_cast<std::uint16_t>(expected) != std::bit_cast<std::uint16_t>(result(i)) ? 1 : 0;
        }
        return total;
    };
    CHECK(wrong(std::plus()) == 0);
    CHECK(wrong(std::minus()) == 0);
    CHECK(wrong(std::multiplies()) == 0);
    CHECK(wrong(std::divides()) == 0);
}

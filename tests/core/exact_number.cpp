#include "support/tensors.hpp"

#include <cstdint>
#include <limits>

// The elements are compared as integers, since the arrays of expected values are no wider than `long double`.
TEST_CASE("64-bit numbers are not rounded, whatever the width of long double") {
    constexpr std::int64_t odd = (std::int64_t{1} << 62) + 1;
    constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
    constexpr std::uint64_t highest = std::numeric_limits<std::uint64_t>::max();

    const wf::Tensor<std::int64_t> three = wf::arange(odd, odd + 3);
    REQUIRE(three.size() == 3);
    CHECK(three(2) == odd + 2);
    CHECK(wf::arange<std::uint64_t>(highest - 5, highest, 2).shape() == wf::Shape{3});
    CHECK(wf::arange(odd, lowest, -odd).shape() == wf::Shape{3});
    CHECK_THROWS_AS(wf::arange<std::int64_t>(highest / 2, highest / 2 + 2), wf::ValueError);
    CHECK_THROWS_AS(wf::arange<std::int64_t>(-2, highest), wf::ValueError);

    const auto filled = [](const auto& tensor, auto value) {
        return wf::item(take(tensor, {9}, {.mode = wf::IndexMode::fill, .fill_value = value}));
    };
    const wf::Tensor<std::uint64_t> positive = {1};
    CHECK(filled(three, -odd) == -odd);
    CHECK(filled(three, lowest) == lowest);
    CHECK(filled(three, highest / 2) == -(lowest + 1));
    CHECK(filled(positive, highest) == highest);
    CHECK_THROWS_AS(filled(three, highest / 2 + 1), wf::ValueError);
    CHECK_THROWS_AS(filled(three, 0.5), wf::ValueError);
    CHECK_THROWS_AS(filled(positive, 0x1p64), wf::ValueError);
    CHECK_THROWS_AS(filled(positive, -1), wf::ValueError);
    CHECK_THROWS_AS(filled(positive, std::numeric_limits<double>::quiet_NaN()), wf::ValueError);
    CHECK(wf::Border::constant(odd) != wf::Border::constant(odd + 1));
}

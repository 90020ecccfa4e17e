#include "support/backends.hpp"
#include "support/operations.hpp"

#include <cstdint>
#include <type_traits>

// The names of the operations would hide weft's functions from other files in the batch.
namespace saturating_tests {

using enum test::Operation;

BACKEND_TEST_CASE("saturating operations clamp to the promoted type") {
    test::check_operations<B, std::uint8_t, add_sat, sub_sat, abs_diff>();
    test::check_operations<B, std::int32_t, add_sat, sub_sat, abs_diff>();
    test::check_operations<B, std::uint64_t, add_sat, sub_sat, abs_diff>();
    test::check_mixed_operations<B, std::uint8_t, std::int16_t, std::int16_t, add_sat, sub_sat, abs_diff>();
}

BACKEND_TEST_CASE("abs_diff has ACL's types, and saturates int16") {
    using Bytes = wf::Tensor<std::uint8_t, B>;
    using Shorts = wf::Tensor<std::int16_t, B>;
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<decltype(wf::abs_diff(Bytes(), Bytes()))>, std::uint8_t>);
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<decltype(wf::abs_diff(Bytes(), Shorts()))>, std::int16_t>);
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<decltype(wf::abs_diff(Shorts(), Shorts()))>, std::int16_t>);
    test::check_operations<B, std::int16_t, abs_diff>();
}

BACKEND_TEST_CASE("saturating operations on floats are the ordinary ones") {
    test::check_operations<B, float, add_sat, sub_sat, abs_diff>();
}

} // namespace saturating_tests

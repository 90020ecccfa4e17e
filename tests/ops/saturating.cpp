#include "support/backends.hpp"
#include "support/operations.hpp"

#include <cstdint>

// The names of the operations would hide weft's functions from other files in the batch.
namespace saturating_tests {

using enum test::Operation;

BACKEND_TEST_CASE("saturating operations clamp to the promoted type") {
    test::check_operations<B, std::uint8_t, add_sat, sub_sat, abs_diff>();
    test::check_operations<B, std::int32_t, add_sat, sub_sat, abs_diff>();
    test::check_operations<B, std::uint64_t, add_sat, sub_sat, abs_diff>();
    test::check_mixed_operations<B, std::uint8_t, std::int16_t, std::int16_t, add_sat, sub_sat, abs_diff>();
}

BACKEND_TEST_CASE("saturating operations on floats are the ordinary ones") {
    test::check_operations<B, float, add_sat, sub_sat, abs_diff>();
}

} // namespace saturating_tests

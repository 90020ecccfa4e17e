// Random statements on every backend. A device builds a kernel for each, so the long runs are in cpu/.

#include "support/backends.hpp"
#include "support/random_maps.hpp"
#include "support/random_stencils.hpp"

#include <cstdint>

BACKEND_TEST_CASE("maps of stepped, reversed, transposed, broadcast and overlapping views") {
    for (std::uint32_t seed = 100; seed < 106; ++seed) {
        test::check_random_map<B, std::uint8_t>(seed, 20'000);
        test::check_random_map<B, float>(seed + 50, 5000);
    }
}

BACKEND_TEST_CASE("chains and diamonds of stencils with mixed borders") {
    for (std::uint32_t seed = 1000; seed < 1005; ++seed)
        test::check_random_stencils<B>(seed, test::small_image_shape(seed), 3);
    test::check_random_stencils<B>(1, {150, 301}, 4);
}

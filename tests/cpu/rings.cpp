// Random graphs of stencils, in the shapes at which the CPU divides them into strips and tiles.

#include "support/random_stencils.hpp"
#include "support/tensors.hpp"

#include <cstdint>

TEST_CASE("chains and diamonds with mixed borders give what their stages give one at a time") {
    for (std::uint32_t seed = 0; seed < 600; ++seed)
        test::check_random_stencils<wf::Cpu>(seed, test::small_image_shape(seed), 1 + static_cast<int>(seed % 6));
}

TEST_CASE("rings in strips, for threads") {
    for (std::uint32_t seed = 0; seed < 5; ++seed) {
        test::check_random_stencils<wf::Cpu>(seed, {301, 170}, 4);
        test::check_random_stencils<wf::Cpu>(seed + 10, {120, 5, 70}, 3);
    }
}

TEST_CASE("rings in tiles of columns, for wide rows") {
    for (std::uint32_t seed = 0; seed < 4; ++seed) {
        test::check_random_stencils<wf::Cpu>(seed + 20, {5, 20'001}, 5);
        test::check_random_stencils<wf::Cpu>(seed + 30, {3, 7001, 3}, 4);
    }
}

TEST_CASE("rings in tiles of columns, for long signals") {
    for (std::uint32_t seed = 0; seed < 4; ++seed)
        test::check_random_stencils<wf::Cpu>(seed + 40, {150'001}, 16);
}

#include "docs/manual.hpp"

#include <array>
#include <cstddef>
#include <cstdio>
#include <cstdlib>

TEST_CASE("Platforms: code with exceptions never calls the handler") {
#include "platforms/errors_without_exceptions.inc"
    CHECK_THROWS_AS(wf::set_num_threads(0), wf::ValueError);
    CHECK(wf::set_error_handler(nullptr) != nullptr);
}

TEST_CASE("Platforms: an arena") {
#include "platforms/your_own_memory.inc"
    CHECK(wf::set_allocator(nullptr) == &arena);
    CHECK(arena.used_bytes() == 4032);
    CHECK(needed >= 4032);
    CHECK(needed == arena.peak_bytes());
    CHECK(ramp(999) == 999);
}

#include "support/catch.hpp"

#include <string>

std::string run_sse2();
std::string run_avx2();

TEST_CASE("objects for two instruction sets each run their own code") {
    CHECK(run_sse2().find(", SSE,") != std::string::npos);
    CHECK(run_avx2().find(", AVX2,") != std::string::npos);
}

#include "docs/manual.hpp"

TEST_CASE("Numerics: it prints what the page shows") {
    test::Printed printed;
#include "numerics/intro.inc"
    const char* const shown =
#include "numerics/intro.output.inc"
        ;
    CHECK(printed.text() == shown);
}

TEST_CASE("Numerics: promoted results") {
#include "numerics/promoted_results.inc"
    CHECK(exact(1) == 1700000061);
    CHECK(centred(0) == -30);
}

#include "docs/manual.hpp"

TEST_CASE("Numerics: it prints what the page shows") {
    test::Printed printed;
#include "numerics/intro.inc"
    const char* const shown =
#include "numerics/intro.output.inc"
        ;
    CHECK(printed.text() == shown);
}

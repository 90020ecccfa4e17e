#include "docs/manual.hpp"

TEST_CASE("From NumPy: it prints what NumPy does") {
    test::Printed printed;
#include "from_numpy/intro.inc"
    const char* const shown =
#include "from_numpy/intro.output.inc"
        ;
    CHECK(printed.text() == shown);
}

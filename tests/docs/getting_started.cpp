#include "docs/manual.hpp"

// `.ci/run manual` also builds the first program with the page's own command.

namespace getting_started {

#include "getting_started/a_first_program.definitions.inc"

TEST_CASE("Getting started: the first program prints what the page shows") {
    test::Printed printed;
    const int status = main();
    const char* const shown =
#include "getting_started/a_first_program.output.inc"
        ;
    CHECK(printed.text() == shown);
    CHECK(status == 0);
}

OPENCL_TEST_CASE("Getting started: on a GPU") {
    const wf::Tensor<float> x = {{-1, 2, 3}, {-1, 50, 90}};
    test::Printed printed;
#include "getting_started/on_a_gpu.inc"
    const char* const shown =
#include "getting_started/on_a_gpu.output.inc"
        ;
    CHECK(printed.text() == shown);
}

} // namespace getting_started

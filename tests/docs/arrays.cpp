#include "docs/manual.hpp"

namespace arrays {

#include "arrays/the_program.definitions.inc"

TEST_CASE("Lesson 1 prints what the page shows") {
    const test::InScratchFolder folder;
    test::Printed printed;
    // clang-format off: the steps are in the order of the page
#include "arrays/tensors.inc"
#include "arrays/views.inc"
#include "arrays/expressions_are_lazy.inc"
#include "arrays/reductions_broadcasting_and_masks.inc"
#include "arrays/an_operator_of_your_own.inc"
#include "arrays/errors_and_files.inc"
    // clang-format on
    const char* const shown =
    // clang-format off: the steps are in the order of the page
#include "arrays/tensors.output.inc"
#include "arrays/views.output.inc"
#include "arrays/expressions_are_lazy.output.inc"
#include "arrays/reductions_broadcasting_and_masks.output.inc"
#include "arrays/an_operator_of_your_own.output.inc"
#include "arrays/errors_and_files.output.inc"
        // clang-format on
        ;
    CHECK(printed.text() == shown);
    CHECK(wf::load_npy<float>("anomalies.npy")(2, 0) == -2);
}

} // namespace arrays

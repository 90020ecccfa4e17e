#include "docs/manual.hpp"

TEST_CASE("Tensors: creating and iterating") {
#include "tensors/tensors.inc"
    CHECK(shape == wf::Shape{2, 3});
    CHECK(last == 7);
    CHECK_ELEMENTS(z, test::constant({2, 3}, 0));
    CHECK_ELEMENTS(i, test::iota({10}));
#include "tensors/iteration.inc"
    CHECK_ELEMENTS(a, {{2, 3}, {2, 3, 7, 2, 5, 8}});
    CHECK(total == 27);
}

TEST_CASE("Tensors: borrowing") {
    std::vector<float> memory = {1, 2, 0, 3, 4};
    float* const pointer = memory.data();
    const int h = 2;
    const int w = 2;
    const int row_stride = 3;
#include "tensors/views.inc"
    CHECK(read_only.data() == pointer);
    CHECK(v(1, 1) == 4);
}

TEST_CASE("Tensors: printing") {
    test::Printed printed;
#include "tensors/printing.inc"
    const char* const shown =
#include "tensors/printing.output.inc"
        ;
    CHECK(printed.text() == shown);
}

#include "docs/manual.hpp"

#include <complex>

TEST_CASE("Complex numbers") {
    test::Printed printed;
#include "complex/intro.inc"
    const char* const shown =
#include "complex/intro.output.inc"
        ;
    CHECK(printed.text() == shown);
    CHECK_ELEMENTS(magnitude, test::list({5, 2, 1}));
    CHECK_ELEMENTS(imag(turned), test::list({25, 4, 1}));
}

TEST_CASE("Complex numbers: a lambda") {
    const wf::Tensor<std::complex<float>> samples = exp(std::complex(0.0F, 0.25F) * wf::arange(6));
#include "complex/what_takes_complex_elements.inc"
    CHECK(frequency.size() == 4);
    CHECK(allclose(frequency, 0.25));
}

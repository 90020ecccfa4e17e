#include "docs/manual.hpp"

OPENCL_TEST_CASE("OpenCL") {
    const wf::Tensor<float> a = {1, 2, 3};
    test::Printed printed;
#include "opencl/intro.inc"
    CHECK(printed.text().find("kernel") != std::string::npos);
    CHECK_ELEMENTS(back, test::list({2, 5, 10}));
    CHECK_ELEMENTS(g, test::list({1, 2, 3}));
}

OPENCL_TEST_CASE("OpenCL: frames to and from a device") {
#include "opencl/frames_to_and_from_a_device.inc"
    CHECK_ELEMENTS(input, test::constant({1080, 1920}, 9));
}

OPENCL_TEST_CASE("OpenCL: tuning runs the work") {
    const wf::Tensor<float, wf::OpenCL> a{{1, 2}};
    const wf::Tensor<float, wf::OpenCL> b{{3}, {4}};
    wf::Tensor<float, wf::OpenCL> y;
#include "opencl/tuning.inc"
    CHECK(wf::item(y) == 11);
}

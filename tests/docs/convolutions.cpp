#include "docs/manual.hpp"

OPENCL_TEST_CASE("Convolutions") {
    const wf::Tensor<float> x = test::filled<float>({1, 3, 3, 1}, 1);
    const wf::Tensor<float> weights = test::filled<float>({1, 1, 3, 3}, 1);
    const wf::Tensor<float> bias = {1};
    const auto images = wf::to<wf::OpenCL>(x);
    const auto skip = wf::to<wf::OpenCL>(test::filled<float>({1, 3, 3, 1}, -6));
#include "convolutions/intro.inc"
    CHECK_ELEMENTS(y, test::constant({1, 2, 2, 1}, 5));
    CHECK_ELEMENTS(z, {{1, 3, 3, 1}, {0, 1, 0, 1, 4, 1, 0, 1, 0}});
    CHECK(test::passes(nn::relu(conv(images) + skip)) == 1);
}

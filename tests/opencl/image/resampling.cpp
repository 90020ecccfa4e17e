#include "support/disguise.hpp"

#include <weft/image.hpp>

#include <cstdint>

OPENCL_TEST_CASE("a large image is resampled on a GPU by several rows at a time, to the CPU's bytes") {
    const test::AsOnGpu as_on_gpu;
    const wf::Tensor<std::uint8_t> image = test::tensor<std::uint8_t>(test::noise({37, 41, 3}, 0, 255));
    const wf::Tensor<std::uint8_t, wf::OpenCL> there = wf::to<wf::OpenCL>(image);
    const wf::Tensor<std::uint8_t> resized = wf::to<wf::Cpu>(wf::image::resize(there, {725, 727}));
    CHECK(item(all(resized == wf::image::resize(image, {725, 727}))));
}

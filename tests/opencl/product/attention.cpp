// The tiles in which a GPU computes attention. tests/nn/attention.cpp has the rules.

#include "support/disguise.hpp"
#include "support/products.hpp"

#include <weft/nn.hpp>

#include <cstdint>
#include <limits>

OPENCL_TEST_CASE("a GPU attends in tiles, with the keys in parts, and leaves out the values that are hidden") {
    const test::AsOnGpu as_on_gpu;
    constexpr test::Real infinity = std::numeric_limits<test::Real>::infinity();
    constexpr std::int64_t offset = 225;
    // PoCL takes seconds to build each width, so it gets one.
    for (const std::int64_t width : test::on_real_gpu() ? test::Dims{5, 40, 131} : test::Dims{70}) {
        const test::Array q = test::sixteenths({2, 35, 37}, 0);
        const test::Array k = test::sixteenths({270, 37}, 1);
        const test::Array v = test::sixteenths({2, 270, width}, 2);
        const test::Array addend = test::sixteenths({35, 270}, 3);
        const test::Array mask =
            test::generate(addend.shape, [&](const test::Dims& at) { return at[1] < 66 ? -infinity : addend.at(at); });
        const test::Array causal = test::generate(
            mask.shape, [&](const test::Dims& at) { return at[1] > at[0] + offset ? -infinity : mask.at(at); });
        const test::Array spoilt = test::generate(
            v.shape, [&](const test::Dims& at) { return at[1] == 65 || at[1] > 259 ? infinity : v.at(at); });
        const auto there = [](const test::Array& x) { return test::tensor<float, wf::OpenCL>(x); };
        const auto result = wf::nn::attention(there(q), test::tensor<wf::half, wf::OpenCL>(k), there(spoilt),
                                              there(mask), {.is_causal = true, .scale = 0.5, .query_offset = offset});
        CHECK(test::greatest_error(test::elements(result), test::attention(q, k, v, causal, 0.5)) < 1e-6);
    }
}

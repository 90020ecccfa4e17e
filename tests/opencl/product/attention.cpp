// The tiles in which a GPU computes attention, and its tensor cores. tests/nn/attention.cpp has the rules.

#include "support/disguise.hpp"
#include "support/products.hpp"

#include <weft/nn.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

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

OPENCL_TEST_CASE("tensor cores attend to half and bfloat16 with the precision of float") {
    if (!wf::detail::driver::Context::current().device().has_tensor_cores)
        return;
    constexpr test::Real infinity = std::numeric_limits<test::Real>::infinity();
    // Queries, keys, depth and width. The fourth has its keys in parts, and the last has several warps in a group.
    const std::vector<test::Dims> sizes{
        {1, 1, 8, 8}, {35, 70, 40, 24}, {17, 127, 64, 64}, {3, 701, 96, 136}, {4500, 9, 32, 32}};
    for (const test::Dims& size : sizes) {
        CAPTURE(size);
        const test::Array q = test::sixteenths({2, size[0], size[2]}, 0);
        const test::Array k = test::sixteenths({size[1], size[2]}, 1);
        const test::Array v = test::sixteenths({2, size[1], size[3]}, 2);
        const auto there = [](auto type, const test::Array& x) { return test::tensor<decltype(type), wf::OpenCL>(x); };
        const auto error = [&](const auto& result, const test::Array& mask) {
            return test::greatest_error(test::elements(result), test::attention(q, k, v, mask, 0.5));
        };
        const wf::bfloat16 brain{};
        CHECK(error(wf::nn::attention(there(brain, q), there(brain, k), there(brain, v), {.scale = 0.5}),
                    test::constant({1}, 0)) < 1e-6);

        // Every fifth key is hidden, so the first query of a causal mask sees none.
        const std::int64_t offset = size[1] > 700 ? 600 : 0;
        const test::Array mask = test::generate({size[0], size[1]}, [](const test::Dims& at) {
            return at[1] % 5 == 0 ? -infinity : std::ldexp(static_cast<test::Real>((at[0] + at[1]) % 7), -2);
        });
        const test::Array causal = test::generate(
            mask.shape, [&](const test::Dims& at) { return at[1] > at[0] + offset ? -infinity : mask.at(at); });
        const test::Array spoilt = test::generate(v.shape, [&](const test::Dims& at) {
            return at[0] == 1 && at[1] % 5 == 0 && at[2] == 3 ? infinity : v.at(at);
        });
        const wf::half half{};
        CHECK(error(wf::nn::attention(there(half, q), there(half, k), there(half, spoilt), there(0.F, mask),
                                      {.is_causal = true, .scale = 0.5, .query_offset = offset}),
                    causal) < 1e-6);
    }
}

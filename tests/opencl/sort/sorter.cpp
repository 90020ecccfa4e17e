// The sorts that only a GPU gets, against std::stable_sort.

#include "support/disguise.hpp"

#include <weft/opencl/sort/sorter.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

OPENCL_TEST_CASE("long rows on a GPU are sorted and selected by their digits, in stable order") {
    const test::AsOnGpu as_on_gpu;
    constexpr std::int64_t length = 4000;
    constexpr std::int64_t keep = 200;
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the same rows in every run
    wf::Tensor<float> x = wf::empty<float>({2, length});
    // The first row has all its digits in use, and the second so many ties that the indices decide.
    for (std::int64_t i = 0; i < length; ++i) {
        x(0, i) = static_cast<float>(static_cast<std::int32_t>(random())) / 1e6F;
        x(1, i) = static_cast<float>(random() % 7);
    }
    const wf::Tensor<float, wf::OpenCL> there = wf::to<wf::OpenCL>(x);
    const auto first_indices = [&](std::int64_t count) {
        namespace detail = wf::detail;
        const auto indices = wf::empty<std::int64_t, wf::OpenCL>({2, count});
        const detail::ocl::CodeArguments code(detail::KeyCode<std::uint32_t>{detail::DType::f32});
        detail::ocl::RowSort({detail::Access::source(there), 2, length}, code, count, &detail::Access::source(indices),
                             nullptr)
            .run(length);
        return wf::to<wf::Cpu>(indices);
    };
    const wf::Tensor<std::int64_t> order = first_indices(length);
    const wf::Tensor<std::int64_t> least = first_indices(keep);
    for (const std::int64_t row : {0, 1}) {
        std::vector<std::int64_t> expected(length);
        std::iota(expected.begin(), expected.end(), 0);
        const float* const values = &x(row, 0);
        std::stable_sort(expected.begin(), expected.end(), [&](auto a, auto b) { return values[a] < values[b]; });
        CHECK(std::equal(expected.begin(), expected.end(), &order(row, 0)));
        CHECK(std::equal(expected.begin(), expected.begin() + keep, &least(row, 0)));
    }
}

OPENCL_TEST_CASE("a GPU searches a short row in local memory") {
    const test::AsOnGpu as_on_gpu;
    const test::Array row =
        test::generate({70}, [](const test::Dims& i) { return static_cast<test::Real>(i[0] - i[0] % 2); });
    const test::Array needles = test::noise({5000}, -2, 72);
    CHECK_ELEMENTS(searchsorted(test::tensor<float, wf::OpenCL>(row), test::tensor<float, wf::OpenCL>(needles)),
                   test::transform(needles, [&](test::Real needle) {
                       return static_cast<test::Real>(std::ranges::lower_bound(row.values, needle) -
                                                      row.values.begin());
                   }));
}

// Reductions and scans over random layouts, against plain loops. A device builds a kernel for each, so it gets few.

#include "support/backends.hpp"
#include "support/random_rows.hpp"

#include <cstdint>

namespace {

test::RowStatement statement_of(std::uint32_t seed) {
    return static_cast<test::RowStatement>(seed % 5);
}

} // namespace

BACKEND_TEST_CASE("reductions and scans of stepped, reversed, transposed, broadcast and overlapping views") {
    for (std::uint32_t seed = 0; seed < (test::on_cpu<B> ? 200 : 10); ++seed)
        test::check_random_rows<B>(seed, statement_of(seed));
}

TEST_CASE("long rows, few channels and many rows, on several threads") {
    std::uint32_t seed = 0;
    for (const test::Dims& shape : {test::Dims{140'000}, {3, 66'001}, {66'001, 3}, {300, 517}}) {
        for (int turn = 0; turn < 5; ++turn, ++seed)
            test::check_random_rows<wf::Cpu>(seed, statement_of(seed), shape);
    }
}

#if defined(WEFT_TEST_OPENCL)
OPENCL_TEST_CASE("teams of work-items share a row, and groups share a long one") {
    const test::AsOnGpu as_on_gpu;
    test::check_random_rows<wf::OpenCL>(2, test::RowStatement::centred, {40, 300});
    test::check_random_rows<wf::OpenCL>(3, test::RowStatement::argmax, {300, 200});
    test::check_random_rows<wf::OpenCL>(4, test::RowStatement::cumsum, {100'000});

    const test::Array a = test::noise({3000, 40}, -3, 3);
    const wf::Tensor<float, wf::OpenCL> x = test::tensor<float, wf::OpenCL>(a);
    CHECK(test::contains(wf::explain(sum(x, 0)), "across rows, then"));
    CHECK_ELEMENTS(sum(x, 0), test::reduce_rows(a, {0}, false, test::sum_of));
}
#endif

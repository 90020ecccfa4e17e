// Random statements on every backend. A device builds a kernel for each, so the long runs are in cpu/.

#include "support/backends.hpp"
#include "support/random_maps.hpp"
#include "support/random_stencils.hpp"

#include <cstdint>

BACKEND_TEST_CASE("maps of stepped, reversed, transposed, broadcast and overlapping views") {
    for (std::uint32_t seed = 100; seed < 106; ++seed) {
        test::check_random_map<B, std::uint8_t>(seed, 20'000);
        test::check_random_map<B, float>(seed + 50, 5000);
    }
}

#if defined(WEFT_TEST_OPENCL)
OPENCL_TEST_CASE("a transposition in the patches that a GPU gets") {
    const test::AsOnGpu as_on_gpu;
    const test::Array a = test::iota({3, 70, 37});
    const wf::Tensor<float, wf::OpenCL> x = test::tensor<float, wf::OpenCL>(a);
    CHECK(test::contains(wf::explain(transpose(x, {2, 0, 1}) + 1), "each 4 x 4 elements"));
    CHECK_ELEMENTS(transpose(x, {2, 0, 1}) + 1,
                   test::generate({37, 3, 70}, [&](const test::Dims& at) { return a.at({at[1], at[2], at[0]}) + 1; }));
}
#endif

BACKEND_TEST_CASE("chains and diamonds of stencils with mixed borders") {
    for (std::uint32_t seed = 1000; seed < 1005; ++seed)
        test::check_random_stencils<B>(seed, test::small_image_shape(seed), 3);
    test::check_random_stencils<B>(1, {150, 301}, 4);
}

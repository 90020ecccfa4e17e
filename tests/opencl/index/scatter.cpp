// How a device scatters floats.

#include "support/backends.hpp"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

OPENCL_TEST_CASE("scattered floats are exact in every band of exponents") {
    // Each element gets terms of its own scale, of which the largest cancel. Few terms take several rounds.
    for (const std::int64_t terms : {3, 40}) {
        constexpr std::int64_t size = 22;
        const auto scaled = [](test::Real x, std::int64_t place) {
            return std::ldexp(x, static_cast<int>(place * 10 - 120));
        };
        const test::Array values = test::generate({terms, size}, [&](const test::Dims& i) {
            return scaled(i[0] == 0 ? 0x1p30 : i[0] == terms - 1 ? -0x1p30 : -3, i[1]);
        });
        const wf::Tensor<int, wf::OpenCL> places = wf::arange<int, wf::OpenCL>(terms * size) % size;
        const test::Array expected =
            test::generate({size}, [&](const test::Dims& i) { return scaled(-3, i[0]) * (terms - 2); });
        CHECK_ELEMENTS(scatter_add(wf::zeros<float, wf::OpenCL>({size}), places,
                                   reshape(test::tensor<float, wf::OpenCL>(values), {-1})),
                       expected);
    }
}

OPENCL_TEST_CASE("scattered zeros, infinities and NaNs add as floats do") {
    constexpr float huge = std::numeric_limits<float>::infinity();
    wf::Tensor<float, wf::OpenCL> target = {-0.F, -0.F, -0.F, 1, 1, -huge};
    const wf::Tensor<float, wf::OpenCL> values = {-0.F, 2, -2, huge, 5, huge, -huge, 7};
    scatter_add(target, wf::Tensor<int, wf::OpenCL>{1, 2, 2, 3, 3, 4, 4, 5}, values);
    const wf::Tensor<float> sums = wf::to<wf::Cpu>(target);
    CHECK((std::signbit(sums(0)) && std::signbit(sums(1)) && sums(1) == 0));
    CHECK((!std::signbit(sums(2)) && sums(2) == 0));
    CHECK((sums(3) == huge && std::isnan(sums(4)) && sums(5) == -huge));
}

OPENCL_TEST_CASE("scattered floats overflow only if their total does") {
    constexpr float large = 0x1.8p127F;
    wf::Tensor<float, wf::OpenCL> target = {-large, large, -1};
    const wf::Tensor<float, wf::OpenCL> values = {large, large, -large, -large, large, large};
    scatter_add(target, wf::Tensor<int, wf::OpenCL>{0, 0, 1, 1, 2, 2}, values);
    CHECK_ELEMENTS(target, test::list({large, -large, HUGE_VALL}));
}

OPENCL_TEST_CASE("scattered floats that are few beside the target are sorted, and added in blocks") {
    const test::Array places =
        test::generate({700}, [](const test::Dims& i) { return static_cast<test::Real>(i[0] % 3 == 0 ? i[0] : 1); });
    const test::Array values = test::noise({700}, -50, 50);
    test::Array expected = test::constant({2000}, 0);
    for (std::size_t i = 0; i < places.values.size(); ++i)
        expected.values[static_cast<std::size_t>(places.values[i])] += values.values[i];
    CHECK_ELEMENTS(scatter_add(wf::zeros<float, wf::OpenCL>({2000}), test::tensor<int, wf::OpenCL>(places),
                               test::tensor<float, wf::OpenCL>(values)),
                   expected);
}

OPENCL_TEST_CASE("scattered floats leave the target as it was if an index is out of range") {
    wf::Tensor<float, wf::OpenCL> target = {1, 2};
    const wf::Tensor<int, wf::OpenCL> places = {0, 2, 1};
    CHECK_ERROR(wf::ShapeError, "scatter_add: index 2 is out of range for axis 0 of shape (2,)",
                scatter_add(target, places, wf::Tensor<float, wf::OpenCL>{HUGE_VALF, 4, 5}));
    CHECK_ERROR(wf::ShapeError, "scatter_add: index 2 is out of range for axis 0 of shape (2,)",
                scatter_add(target, places, 3));
    CHECK_ELEMENTS(target, test::list({1, 2}));
}

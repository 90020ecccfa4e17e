// What the generated kernels contain, and how many there are.

#include "support/backends.hpp"

#include <weft/image.hpp>

#include <cstdint>
#include <locale>
#include <string>

using test::contains;
using wf::OpenCL;

namespace {

struct CommaDecimals : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};

std::size_t count(const std::string& text, const std::string& part) {
    std::size_t found = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
        ++found;
    return found;
}

} // namespace

OPENCL_TEST_CASE("double appears in a kernel only when it is asked for") {
    const auto a = wf::ones<float, OpenCL>({4});
    const auto bytes = wf::ones<std::uint8_t, OpenCL>({4});
    CHECK_FALSE(contains(wf::opencl::source(a * 0.5), "double"));
    CHECK_FALSE(contains(wf::opencl::source(where(bytes > 0.5, a, 0.25)), "double"));
    CHECK_FALSE(
        contains(wf::opencl::source(wf::map([](auto x, auto k) { return x * (1 - k) + 0.1; }, a, 0.3)), "double"));
    CHECK_FALSE(
        contains(wf::opencl::source(wf::map([](auto x, auto k) { return where(k > 0, x, -x); }, a, 0.3)), "double"));
    if (test::has_doubles<OpenCL>())
        CHECK(contains(wf::opencl::source(wf::cast<double>(a)), "cl_khr_fp64"));
}

OPENCL_TEST_CASE("contiguous elements and interleaved channels move as typed vectors") {
    const auto a = wf::ones<float, OpenCL>({64});
    const auto rgb = wf::ones<std::uint8_t, OpenCL>({16, 16, 3});
    CHECK(count(wf::opencl::source(a * a + a), "*(global const float4*)") == 1);
    CHECK(count(wf::opencl::source(a * a + a), "*(global float4*)") == 1);
    CHECK(count(wf::opencl::source(wf::image::to_gray(rgb)), "*(global const uchar16*)") == 3);
}

OPENCL_TEST_CASE("a common subexpression is written once") {
    const auto a = wf::ones<float, OpenCL>({4});
    const auto root = sqrt(a + a);
    CHECK(count(wf::opencl::source(root * root - root), "sqrt(") == 1);
}

OPENCL_TEST_CASE("the source depends on neither sizes, scalars nor the locale") {
    const auto source = [](int height, int width, float number) {
        const auto a = wf::ones<float, OpenCL>({height, width});
        return wf::opencl::source(wf::stencil<1, 1>([](auto w, auto k) { return w(-1, 1) * k + 12345.5F; },
                                                    {.border = wf::Border::constant(number)}, a, number));
    };
    const auto expected = source(8, 8, 1);
    CHECK(contains(expected, "12345.5f"));
    CHECK(source(5, 1001, -2.5F) == expected);
    const auto previous = std::locale::global(std::locale(std::locale::classic(), new CommaDecimals));
    const auto in_german = source(8, 8, 1);
    std::locale::global(previous);
    CHECK(in_german == expected);
}

OPENCL_TEST_CASE("a hundred scalars and sizes take one build") {
    const auto built = test::cost_of([] {
        for (int size = 1; size <= 100; ++size) {
            const auto a = wf::to<OpenCL>(wf::full<float>({size}, 3));
            const auto b = wf::to<OpenCL>(wf::full<float>({size}, 1));
            CHECK_ELEMENTS(a * size + b, test::constant({size}, 3 * size + 1));
        }
    });
    CHECK(built.programs_built <= 1);
    CHECK(built.kernels_launched == 100);
}

OPENCL_TEST_CASE("maps and stencils on different axes share a kernel, and a shared stencil is computed once") {
    namespace im = wf::image;
    const auto a = wf::ones<std::uint8_t, OpenCL>({20, 20});
    const auto kernels = [](const auto& expression) { return count(wf::opencl::source(expression), "kernel void"); };
    const auto blurred = im::gaussian_blur<5>(a / 2);
    CHECK(kernels(blurred + 1) == 1);
    CHECK(kernels(abs(im::sobel_x<3>(a)) + abs(im::sobel_y<3>(a))) == 1);
    const auto edges = abs(im::sobel_x<3>(blurred)) + abs(im::sobel_y<3>(blurred));
    CHECK(kernels(edges) == (contains(wf::explain(edges), "local memory") ? 1 : 2));
}

OPENCL_TEST_CASE("positions beyond 32 bits are exact") {
    const auto positions = wf::arange<std::int64_t, OpenCL>(std::int64_t{1} << 40);
    CHECK(wf::item(slice(positions, -3)) == (std::int64_t{1} << 40) - 3);
}

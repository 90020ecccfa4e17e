// Devices that allow, or have, less than a kernel would like. Operands are small whole numbers, so sums are exact.

#include "support/backends.hpp"
#include "support/disguise.hpp"

#include <weft/image.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace test::limits {

using Floats = wf::Tensor<float, wf::OpenCL>;

/// Has the least space for arguments that OpenCL allows.
Disguise& cramped_device() {
    static Disguise* const disguise = new Disguise(Disguise().answer(CL_DEVICE_MAX_PARAMETER_SIZE, std::size_t{1024}));
    return *disguise;
}

/// Different tensors, and their sum.
struct Terms {
    std::vector<Floats> tensors;
    Array total;

    Terms(std::uint32_t count, const Dims& shape) : total(constant(shape, 0)) {
        for (std::uint32_t seed = 1; seed <= count; ++seed) {
            const Array values = noise(shape, -3, 3, seed);
            tensors.push_back(tensor<float, wf::OpenCL>(values));
            total = transform(total, values, std::plus<>());
        }
    }

    /// One formula, which is a balanced tree.
    template <std::size_t Count>
    [[nodiscard]] auto sum(std::size_t first = 0) const {
        if constexpr (Count == 1)
            return tensors[first] * 1;
        else
            return sum<Count / 2>(first) + sum<Count - Count / 2>(first + Count / 2);
    }
};

OPENCL_TEST_CASE("a statement over 200 tensors is split: as a map, in place, and for two targets") {
    const Disguised cramped(cramped_device());
    Terms terms(200, {3, 5});
    const auto all = terms.sum<200>();
    CHECK(contains(wf::explain(all), "split to fit the device"));
    CHECK_FALSE(contains(wf::explain(terms.sum<50>()), "split"));
    CHECK_ELEMENTS(all, terms.total);

    const Array last = elements(terms.tensors[199]);
    wf::assign(std::tie(terms.tensors[0], terms.tensors[199]), all, terms.tensors[199] * 2);
    CHECK_ELEMENTS(terms.tensors[0], terms.total);
    CHECK_ELEMENTS(terms.tensors[199], transform(last, last, std::plus<>()));
}

OPENCL_TEST_CASE("a statement over 200 tensors is split: under a reduction, a scan and an epilogue") {
    const Disguised cramped(cramped_device());
    const Terms terms(200, {3, 3});
    const auto all = terms.sum<200>();
    const Array running = generate({3, 3}, [&](const Dims& i) {
        Real sum = 0;
        for (std::int64_t column = 0; column <= i[1]; ++column)
            sum += terms.total.at({i[0], column});
        return sum;
    });
    CHECK_ELEMENTS(cumsum(all, 1), running);
    CHECK_ELEMENTS(sum(all, 1) * 2, generate({3}, [&](const Dims& i) { return 2 * running.at({i[0], 2}); }));
    const auto& values = terms.total.values;
    CHECK(wf::item(argmax(all)) == std::ranges::max_element(values) - values.begin());

    const Floats ones = wf::ones<float, wf::OpenCL>({3, 3});
    CHECK_ELEMENTS(matmul(ones, ones) + all, transform(terms.total, [](Real x) { return x + 3; }));
}

OPENCL_TEST_CASE("a statement over 200 tensors is split: as a stencil, with each kind of border") {
    const Disguised cramped(cramped_device());
    const Terms terms(64, {4, 6});
    // Each operand takes a buffer, an offset and the border's value.
    const auto slope = [&]<std::size_t... I>(wf::Border border, std::index_sequence<I...>) {
        return wf::stencil<1, 0>([](auto... w) { return ((w(1, 0) - w(-1, 0)) + ...); }, {border},
                                 slice(terms.tensors[I], wf::range(1, 4))...);
    };
    const auto expected = [&](const Dims& i) {
        const auto at = [&](std::int64_t row) { return row < 1 || row > 3 ? 64 * 7 : terms.total.at({row, i[1]}); };
        return at(i[0] + 2) - at(i[0]);
    };
    const auto bordered = slope(wf::Border::constant(7), std::make_index_sequence<64>());
    CHECK(contains(wf::explain(bordered), "split to fit the device"));
    CHECK_ELEMENTS(bordered, generate({3, 6}, expected));
    const auto inner = slope(wf::Border::valid, std::make_index_sequence<64>());
    CHECK(contains(wf::explain(inner), "split to fit the device"));
    CHECK_ELEMENTS(inner, generate({1, 6}, [&](const Dims& i) { return expected({1, i[1]}); }));
}

OPENCL_TEST_CASE("a statement over 200 tensors is split: as canny of many channels") {
    const Disguised cramped(cramped_device());
    // Only one channel has an edge.
    const auto pixel = [](const Dims& i) { return i[2] == 59 && i[1] >= 4 ? 200 : 9; };
    CHECK_ELEMENTS(wf::image::canny(tensor<std::uint8_t, wf::OpenCL>(generate({6, 8, 64}, pixel))),
                   generate({6, 8}, [](const Dims& i) { return i[1] == 3 ? 255 : 0; }));
}

OPENCL_TEST_CASE("small arguments count as 8 bytes each") {
    const Disguised cramped(cramped_device());
    const auto accepts = [](std::size_t count) {
        const std::vector<wf::detail::driver::KernelArgument> bytes(count, {{}, 1});
        const auto check = [&] { wf::detail::driver::Context::current().check_arguments(bytes); };
        return contains(message_of<wf::DeviceError>(check), "nothing was thrown");
    };
    CHECK(accepts(128));
    CHECK_FALSE(accepts(129));
}

OPENCL_TEST_CASE("a GPU's kernel falls back if it allows a smaller work-group than the device does") {
    static Disguise* const disguise = new Disguise(gpu_disguise());
    disguise->kernel_group = 16;
    const Disguised narrow(*disguise);

    const Floats ones = wf::ones<float, wf::OpenCL>({40, 300});
    CHECK_ELEMENTS(sum(ones, 1), constant({40}, 300));
    CHECK_ELEMENTS(matmul(ones, transpose(ones)), constant({40, 40}, 300));
    CHECK_ELEMENTS(matmul(ones, slice(ones, 0)), constant({40}, 300));

    const Array a = noise({20, 24}, -3, 3);
    const auto slope = [](const auto& x) {
        return wf::stencil<1, 0>([](auto w) { return w(1, 0) - w(-1, 0); }, {wf::Border::constant(0)}, x);
    };
    const auto plain_slope = [](const Array& x) {
        return generate(x.shape, [&](const Dims& i) {
            return (i[0] < 19 ? x.at({i[0] + 1, i[1]}) : 0) - (i[0] > 0 ? x.at({i[0] - 1, i[1]}) : 0);
        });
    };
    const auto twice = slope(slope(tensor<std::int16_t, wf::OpenCL>(a) + 1)) + 2;
    CHECK(contains(wf::explain(twice), "local memory"));
    CHECK_ELEMENTS(twice, transform(plain_slope(plain_slope(transform(a, [](Real x) { return x + 1; }))),
                                    [](Real x) { return x + 2; }));
}

OPENCL_TEST_CASE("a device without fused hardware multiplies and adds, unless fma is asked for") {
    static Disguise* const disguise = new Disguise(
        Disguise().answer(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config{CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST}));
    const Disguised unfused(*disguise);
    // The square is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps.
    const float root = 1 + 0x1p-12F;
    const float square = 1 + 0x1p-11F;
    const Floats left = {{1, root}};
    const Floats right = {{-square}, {root}};
    CHECK(wf::item(matmul(left, right)) == 0);
    const Floats roots = {root};
    CHECK(wf::item(wf::detail::quick_fma(roots, root, -square)) == 0);
    CHECK(contains(wf::opencl::source(wf::fma(roots, root, -square)), "fma(v"));
}

OPENCL_TEST_CASE("a GPU without doubles computes promoted integers in float, and refuses a tensor of doubles") {
    static Disguise* const disguise =
        new Disguise(gpu_disguise().answer(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config{0}));
    const Disguised single(*disguise);
    const wf::Tensor<int, wf::OpenCL> integers = {3, -8};
    CHECK_ELEMENTS(Floats(integers * 0.5), list({1.5, -4}));
    CHECK(contains(message_of<wf::DeviceError>([&] { return wf::Tensor<double, wf::OpenCL>(integers * 0.5); }),
                   "has no double precision"));
}

OPENCL_TEST_CASE("a device that cannot run the kernels says what it lacks") {
    const auto refusal = [](Disguise disguise) {
        return message_of<wf::DeviceError>([&] { const Disguised lacking(disguise); });
    };
    CHECK(contains(refusal(Disguise().answer(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.1 ")),
                   "lacks OpenCL C 1.2 (it has OpenCL C 1.1)"));
    const Disguise embedded = Disguise().answer(CL_DEVICE_PROFILE, "EMBEDDED_PROFILE");
    CHECK(contains(refusal(Disguise(embedded).answer(CL_DEVICE_EXTENSIONS, "cl_khr_fp16")), "lacks 64-bit integers"));
    CHECK(contains(refusal(Disguise(embedded).answer(CL_DEVICE_EXTENSIONS, "cl_khr_fp16 cles_khr_int64")),
                   "nothing was thrown"));
}

OPENCL_TEST_CASE("a GPU's teams overflow only where the results do") {
    const AsOnGpu as_on_gpu;
    const auto repeated = [](const wf::Tensor<float, wf::OpenCL>& pattern) { return tile(pattern, {5000}); };
    CHECK(wf::item(sum(repeated({-0x1p127F, 0x1p127F, 0x1p127F, -0x1p127F}))) == 0);
    CHECK(wf::item(
        all(cumprod(repeated({0x1p-100F, 0x1p100F, 0x1p100F, 0x1p-100F})) == repeated({0x1p-100F, 1, 0x1p100F, 1}))));
}

OPENCL_TEST_CASE("a long product of integers is whole on a device that cuts loops short") {
    const auto ones = broadcast_to(wf::ones<int, wf::OpenCL>({1}), {200'000});
    CHECK(wf::item(matmul(ones, ones)) == 200'000);
}

OPENCL_TEST_CASE("a GPU adds a reduction to its target in place") {
    const AsOnGpu as_on_gpu;
    // Several groups, of which the last has work-items without a row.
    for (const Dims& shape : {Dims{37, 300}, {1, 9000}}) {
        const Floats x = wf::ones<float, wf::OpenCL>({shape[0], shape[1]});
        Floats total = wf::full<float, wf::OpenCL>({shape[0]}, 5);
        total += abs(sum(x, 1));
        CHECK_ELEMENTS(total, constant({shape[0]}, static_cast<Real>(5 + shape[1])));
        Floats across = wf::full<float, wf::OpenCL>({shape[1]}, 5);
        across += abs(sum(x, 0));
        CHECK_ELEMENTS(across, constant({shape[1]}, static_cast<Real>(5 + shape[0])));
    }
}

} // namespace test::limits

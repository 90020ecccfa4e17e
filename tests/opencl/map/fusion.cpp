// The kernels that a GPU gets for stencils: stages in local memory, and narrow integers in whole registers.

#include "support/backends.hpp"
#include "support/disguise.hpp"
#include "support/stencils.hpp"
#include "support/weigh_taps.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <string>

namespace {

using test::Array;
using test::Dims;
using test::Edge;
using test::Real;

bool shares_stages() {
    return !test::device_info().shares_host_memory;
}

/// Bytes on the device, and what they should be.
template <class E>
struct Staged {
    E lazy;
    Array values;
};

Array low_byte(const Array& a) {
    return test::transform(a, [](Real x) { return static_cast<std::int64_t>(x) % 256; });
}

template <int... Radii, class E>
auto weighed(const Staged<E>& input, const Edge& edge) {
    using Taps = test::WeighTaps<Radii...>;
    auto lazy = wf::stencil<Radii...>(Taps{}, {edge.as<wf::Border>()}, input.lazy);
    return Staged<decltype(lazy)>{lazy, low_byte(test::correlate(input.values, Taps::weights(), edge))};
}

auto noisy_bytes(const Dims& shape) {
    const Array values = test::noise(shape, 0, 255);
    return Staged<wf::Tensor<std::uint8_t, wf::OpenCL>>{test::tensor<std::uint8_t, wf::OpenCL>(values), values};
}

} // namespace

OPENCL_TEST_CASE("a GPU runs a chain of stencils in one kernel, with each one's border") {
    const test::AsOnGpu as_on_gpu;
    const auto check = [](const Edge& first, const Edge& second, const Edge& third) {
        // A group gives 58 x 112 elements.
        for (const Dims& shape : {Dims{1, 1}, {2, 3}, {58, 112}, {59, 113}, {57, 8}, {121, 232}}) {
            CAPTURE(shape, first.name(), second.name(), third.name());
            auto input = noisy_bytes(shape);
            const auto shared = weighed<1, 1>(input, first);
            const auto a = weighed<2, 1>(weighed<1, 1>(shared, second), third);
            CHECK(wf::explain(a.lazy + shared.lazy).starts_with("1 pass") == shares_stages());
            wf::Tensor<std::uint8_t, wf::OpenCL> total = input.lazy;
            total += a.lazy + shared.lazy;
            const Array sum = test::transform(a.values, shared.values, std::plus<>());
            CHECK_ELEMENTS(total, low_byte(test::transform(sum, input.values, std::plus<>())));
        }
    };
    check({Edge::wrap}, {Edge::constant, 7}, {Edge::mirror});
    if (test::on_real_gpu()) {
        check({Edge::constant, 7}, {Edge::reflect}, {Edge::replicate});
        check({Edge::mirror}, {Edge::replicate}, {Edge::constant, 7});
        check({Edge::replicate}, {Edge::mirror}, {Edge::reflect});
    }
}

OPENCL_TEST_CASE("a stage that is read from afar, or under another shape, has a kernel of its own") {
    const test::AsOnGpu as_on_gpu;
    const auto first = weighed<1, 1>(noisy_bytes({9, 9}), {});
    const auto passes = [](const auto& staged) { return std::stoi(wf::explain(staged.lazy)); };
    CHECK(passes(weighed<1, 1>(first, {Edge::wrap})) == 2);
    CHECK(passes(weighed<1, 1>(first, {Edge::valid})) == 2);
    CHECK(passes(weighed<1, 1>(weighed<1, 1>(noisy_bytes({9, 9, 3}), {}), {})) == 2);
    CHECK(passes(weighed<2, 1>(weighed<2, 1>(weighed<2, 1>(first, {}), {}), {})) == (shares_stages() ? 2 : 4));
}

OPENCL_TEST_CASE("a halo may be any part of a vector of narrow integers") {
    const test::AsOnGpu as_on_gpu;
    using Taps = test::WeighTaps<0, 3>;
    const Array pairs = test::noise({5, 24, 2}, 0, 1000); // a halo of 6 elements, in vectors of 8
    CHECK_ELEMENTS(wf::stencil<0, 3>(Taps{}, test::tensor<std::uint16_t, wf::OpenCL>(pairs)),
                   test::correlate(pairs, Taps::weights(), {}));
}

OPENCL_TEST_CASE("narrow integers wrap in a GPU's stencil as they do anywhere") {
    using I8 = std::int8_t;
    using I16 = std::int16_t;
    using U16 = std::uint16_t;
    const test::AsOnGpu as_on_gpu;
    const auto mixed = [](auto bytes, auto shorts, auto number) {
        const auto a = bytes(0, -1), b = bytes(0, 1);
        const auto c = shorts(0, -1), d = shorts(0, 1);
        const auto wrapped = wf::cast<I16>(abs(a - b)) + wf::cast<I16>(minimum(a * b, -a));
        const auto shifted = wf::cast<U16>(c * d * c + number) >> 3;
        return where(c + d < wrapped, wf::cast<I16>(shifted ^ wf::cast<U16>(a)), (c - d) / 3 + (c * -5 >> 2) + wrapped);
    };
    for (const std::int64_t width : {200, 203}) {
        const Array bytes = test::noise({5, width}, -128, 127);
        const Array shorts = test::noise({5, width}, -32768, 32767, 2);
        const Array expected = test::generate(bytes.shape, [&](const Dims& i) {
            const auto at = [&](const Array& array, std::int64_t dx) {
                return static_cast<std::int64_t>(array.at({i[0], std::clamp<std::int64_t>(i[1] + dx, 0, width - 1)}));
            };
            const std::int64_t a = at(bytes, -1), b = at(bytes, 1), c = at(shorts, -1), d = at(shorts, 1);
            const int wrapped = static_cast<I8>(std::abs(static_cast<I8>(a - b))) +
                                std::min(static_cast<I8>(a * b), static_cast<I8>(-a));
            const int shifted = static_cast<U16>(c * d * c - 77) >> 3;
            return static_cast<I16>(static_cast<I16>(c + d) < wrapped
                                        ? shifted ^ static_cast<U16>(a)
                                        : static_cast<I16>(c - d) / 3 + (static_cast<I16>(c * -5) >> 2) + wrapped);
        });
        CHECK_ELEMENTS(wf::stencil<0, 1>(mixed, {wf::Border::replicate}, test::tensor<I8, wf::OpenCL>(bytes),
                                         test::tensor<I16, wf::OpenCL>(shorts), -77),
                       expected);
    }
}

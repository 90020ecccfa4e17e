// The kernels and the patches that the CPU takes through Fourier transforms.

#include "support/backends.hpp"

#include <weft/image.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace {

test::Array scrambled(const test::Dims& shape, int levels) {
    std::int64_t place = 0;
    return test::generate(shape, [&](const test::Dims& /*at*/) {
        ++place;
        return place * place % 251 % levels;
    });
}

} // namespace

TEST_CASE("a large whole kernel gives exact sums, at every border") {
    const test::Array pixels = scrambled({30, 41}, 251);
    const test::Array weights = test::transform(scrambled({20, 25}, 9), [](test::Real x) { return x - 4; });
    const wf::Tensor<std::uint8_t> x = test::tensor<std::uint8_t>(pixels);
    const wf::Tensor<int> kernel = test::tensor<int>(weights);
    CHECK(test::contains(wf::explain(wf::image::correlate<std::int16_t>(x, kernel)), "Fourier"));
    const wf::Tensor<std::uint8_t> channels = stack(std::vector{x, x}, 2);
    for (const wf::Border border : {wf::Border::mirror, wf::Border::constant(7), wf::Border::wrap}) {
        const wf::Tensor<std::uint8_t> padded = pad(x, {{10, 9}, {12, 12}}, {border});
        const test::Array expected = test::generate({30, 41}, [&](const test::Dims& at) {
            int sum = 0;
            const std::uint8_t* const window = padded.data() + at[0] * 65 + at[1];
            const int* const taps = kernel.data();
            for (int tap = 0; tap < 500; ++tap)
                sum += taps[tap] * window[tap / 25 * 65 + tap % 25];
            return sum;
        });
        const wf::Tensor<float> sums = wf::image::correlate<float>(channels, kernel, {.border = border});
        CHECK_ELEMENTS(slice(sums, wf::_, wf::_, 1), expected);
        CHECK_ELEMENTS(wf::image::correlate<std::int16_t>(x, kernel, {.border = border}), expected);
    }
}

TEST_CASE("a NaN or a huge pixel changes only the sums of a large kernel that weigh it") {
    wf::Tensor<float> kernel = test::tensor<float>(test::constant({21, 21}, 1));
    kernel(10, 10) = 0;
    for (const float odd : {NAN, 1e30F}) {
        wf::Tensor<float> x = test::tensor<float>(test::constant({60, 90}, 0.25));
        x(30, 40) = odd;
        CHECK(test::contains(wf::explain(wf::image::correlate(x, kernel)), "Fourier"));
        CHECK_ELEMENTS(wf::image::correlate(x, kernel), test::generate({60, 90}, [&](const test::Dims& at) {
                           const std::int64_t distance = std::max(std::abs(at[0] - 30), std::abs(at[1] - 40));
                           return distance == 0 || distance > 10 ? 110 : odd;
                       }));
    }
}

TEST_CASE("a large patch is matched by exact sums over its channels") {
    const test::Array pixels = scrambled({90, 110, 2}, 251);
    const test::Array expected = test::generate({41, 61}, [&](const test::Dims& at) {
        double sum = 0;
        const test::Real* const first = pixels.values.data();
        for (int row = 0; row < 50 && at[0] % 8 == 0; ++row) {
            for (int i = 0; i < 100; ++i)
                sum += static_cast<double>(first[row * 220 + i] * first[(at[0] + row) * 220 + 2 * at[1] + i]);
        }
        return sum;
    });
    const auto check = [&](const auto& x) {
        const auto patch = slice(x, wf::range(0, 50), wf::range(0, 50));
        const auto scores = wf::image::match_template(x, patch, {wf::image::Match::correlation});
        CHECK(test::contains(wf::explain(scores), "Fourier"));
        const test::Array actual = test::elements(scores);
        REQUIRE(actual.shape == expected.shape);
        test::Real worst = 0;
        for (std::size_t i = 0; i < expected.values.size(); ++i)
            worst =
                expected.values[i] == 0 ? worst : std::max(worst, std::abs(actual.values[i] / expected.values[i] - 1));
        CHECK(worst < 3e-7); // the last steps are in `float`
    };
    check(test::tensor<std::uint8_t>(pixels));
    check(test::tensor<float>(pixels));
}

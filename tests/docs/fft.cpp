#include "docs/manual.hpp"

#include <weft/fft.hpp>

#include <complex>

TEST_CASE("Fourier transforms") {
    // Tones of 500 and 4,000 Hz.
    const auto tone = [](std::int64_t at, int period) {
        return std::cos(6.283185307179586 * static_cast<double>(at) / period);
    };
    const wf::Tensor<float> signal = test::tensor<float>(
        test::generate({1040}, [&](const test::Dims& at) { return tone(at[0], 32) + tone(at[0], 4); }));
    const wf::Tensor<float> picture = test::filled<float>({4, 6}, 1);
#include "fft/intro.inc"
    CHECK(hertz(16) == 500);
    CHECK(spectrum(16).real() == Approx(256));
    CHECK(low(6) == Approx(tone(6, 32)).margin(1e-5));
    CHECK(wf::eval(centred)(2, 3) == 24);
#include "fft/short_time_transforms.inc"
    CHECK(test::passes(real(z) * real(z) + imag(z) * imag(z)) == 1);
    CHECK(power.shape() == wf::Shape{5, 257});
    CHECK(power(2, 128) == Approx(100 * 100).epsilon(1e-4));
    CHECK(again(500) == Approx(signal(500)).margin(1e-5));
}

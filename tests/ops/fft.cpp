// Fourier transforms, against their definition.

#include "support/backends.hpp"
#include "support/fourier.hpp"

#include <weft/core/plan_cache.hpp>
#include <weft/fft.hpp>

#include <complex>
#include <memory>

namespace {

namespace fft = wf::fft;
using test::Signal;
using test::white_noise;
using Single = std::complex<float>;

/// That of `double` is mostly the reference's own error.
template <class E>
void check_transform(const E& actual, const Signal& expected) {
    const double tolerance = sizeof(wf::detail::part_t<wf::value_type_t<E>>) == 4 ? 4e-7 : 4e-15;
    CHECK(test::relative_error(Signal(actual), expected) <= tolerance);
}

template <class T, class B>
void check_four_transforms(const wf::Shape& shape, std::int64_t axis) {
    const std::size_t along = static_cast<std::size_t>(axis);
    const std::int64_t n = shape[along];
    const double share = 1 / static_cast<double>(n);
    INFO("length " << n << " along axis " << axis << " of " << shape);
    const auto z = white_noise<std::complex<T>, B>(shape);
    const auto x = white_noise<T, B>(shape);
    check_transform(fft::fft(z, {.axis = axis}), Signal(z).transformed(along, n));
    check_transform(fft::ifft(z, {.axis = axis}), Signal(z).transformed(along, n, 1, share));
    check_transform(fft::rfft(x, {.axis = axis}), Signal(x).transformed(along, n, -1, 1, n / 2 + 1));
    check_transform(fft::irfft(z, {.n = n, .axis = axis}),
                    Signal(z).completed(along, n).transformed(along, n, 1, share));
}

} // namespace

TEST_CASE("every kind of length is transformed, alone, in rows and in columns") {
    for (const int n : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 17, 34, 65, 67, 77, 90, 128, 131}) {
        check_four_transforms<float, wf::Cpu>({n}, 0);
        check_four_transforms<float, wf::Cpu>({17, n}, 1);
        check_four_transforms<double, wf::Cpu>({n, 9}, 0);
    }
    for (const int n : {262, 323, 600, 1024})
        check_four_transforms<double, wf::Cpu>({n}, 0);
    check_four_transforms<float, wf::Cpu>({2, 521, 3}, 1);
}

BACKEND_TEST_CASE("transforms of real and complex lines of any length agree with the definition") {
    check_four_transforms<float, B>({3, 56}, 1);
    const auto z = white_noise<Single, B>({37, 3});
    check_transform(fft::irfft(z, {.n = 37, .axis = 0}), Signal(z).completed(0, 37).transformed(0, 37, 1, 1.0 / 37));
}

BACKEND_TEST_CASE("a long transform of a few impulses is a sum of waves") {
    for (const std::int64_t n : {std::int64_t{1} << 16, std::int64_t{test::on_cpu<B> ? 40'009 : 1 << 16}}) {
        const auto z = white_noise<Single, B>({5});
        check_transform(fft::fft(z, {.n = n}), Signal(z).transformed(0, n));
    }
}

TEST_CASE("a long transform is inverted, and does not depend on the threads") {
    const wf::Tensor<float> x = white_noise<float>({3 << 16});
    const auto on_threads = [&](int count) {
        const test::Threads threads(count);
        return Signal(fft::rfft(x));
    };
    CHECK(on_threads(1).values == on_threads(3).values);
    check_transform(fft::irfft(fft::rfft(x)), Signal(x));
}

BACKEND_TEST_CASE("transforms along several axes crop, pad and scale each of them") {
    const auto x = white_noise<float, B>({6, 5, 7});
    const Signal spectrum = Signal(x).transformed(2, 4, -1, 0.5, 3).transformed(1, 9, -1, 1.0 / 3);
    check_transform(fft::rfft2(x, {.s = {9, 4}, .norm = fft::Norm::ortho}), spectrum);
    if constexpr (test::on_cpu<B>) {
        check_transform(fft::fftn(x, {.norm = fft::Norm::forward}),
                        Signal(x).transformed(0, 6).transformed(1, 5).transformed(2, 7, -1, 1.0 / 210));
        check_transform(fft::ifft2(x, {.s = {-1, 3}, .axes = {2, 0}}),
                        Signal(x).transformed(0, 3, 1).transformed(2, 7, 1, 1.0 / 21));
        check_transform(fft::irfftn(x, {.axes = {2, 1}}),
                        Signal(x).transformed(2, 7, 1).completed(1, 8).transformed(1, 8, 1, 1.0 / 56));
        const auto many = white_noise<Single>({4, 24, 65});
        check_transform(fft::fft2(many), Signal(many).transformed(1, 24).transformed(2, 65));
    }
}

TEST_CASE("a transform of a view has the bits of that of a copy, and may replace its operand") {
    wf::Tensor<Single> z = white_noise<Single>({40, 36});
    const auto view = flip(transpose(slice(z, wf::range(0, 40, 2))), 0);
    const wf::Tensor<Single> copy = view;
    for (const int axis : {0, 1})
        CHECK(Signal(fft::fft(view, {.axis = axis})).values == Signal(fft::fft(copy, {.axis = axis})).values);
    const Signal expected(fft::fft(z));
    z = fft::fft(z);
    CHECK(Signal(z).values == expected.values);
}

TEST_CASE("a map after a transform may update its target in place") {
    const wf::Tensor<Single> z = white_noise<Single>({4, 128 + 21});
    wf::Tensor<Single> total = z;
    total += fft::fft(z, {.axis = 0});
    Signal expected = Signal(z).transformed(0, 4);
    for (std::size_t i = 0; i < expected.values.size(); ++i)
        expected.values[i] += z.data()[i];
    check_transform(total, expected);
}

BACKEND_TEST_CASE("a window, a transform and a power spectrum make no temporary") {
    const test::Threads one(1); // each has scratch of its own
    const auto x = white_noise<float, B>({16000});
    const auto window = white_noise<float, B>({60});
    const auto z = fft::stft(x, window, {.hop = 20, .n = 64});
    const auto power = real(z) * real(z) + imag(z) * imag(z);
    CHECK(wf::explain(power).starts_with("1 pass"));
    CHECK(test::contains(wf::explain(power), " 0 bytes of temporaries"));
    wf::Tensor<float, B> result = power;
    wf::release_memory<B>();
    const wf::Stats cost = test::cost_of([&] { result = power; });
    CHECK(cost.bytes_allocated < 798 * 33 * 4); // the least that a temporary could take
    CHECK(cost.kernels_launched == (test::on_cpu<B> ? 0 : 1));
    CHECK(test::cost_of([&] { result = power; }).allocations == 0);

    const Signal samples(x);
    const Signal weights(window);
    Signal frames(wf::empty<float>({0}));
    frames.shape = {798, 60};
    for (std::size_t i = 0; i < std::size_t{798} * 60; ++i)
        frames.values.push_back(samples.values[i / 60 * 20 + i % 60] * weights.values[i % 60]);
    Signal expected = frames.transformed(1, 64, -1, 1, 33);
    for (Signal::Number& value : expected.values)
        value = std::norm(value);
    check_transform(result, expected);

    const auto step = wf::record<B>([&] { result = power; });
    wf::release_memory<B>();
    result = 0;
    step();
    check_transform(result, expected);
}

TEST_CASE("istft inverts stft") {
    const wf::Tensor<float> x = white_noise<float>({2, 70});
    const wf::Tensor<float> window = fft::hann(16);
    const fft::StftOptions options{.hop = 5, .n = 20, .border = wf::Border::mirror};
    const wf::Tensor<Single> z = fft::stft(x, window, options);
    CHECK(z.shape() == wf::Shape{2, 15, 11});
    check_transform(fft::istft(z, window, options), Signal(x));
    check_transform(fft::hann(4), Signal(wf::Tensor<float>{0.0F, 0.5F, 1.0F, 0.5F}));
}

TEST_CASE("frequencies and their order are NumPy's") {
    CHECK_ELEMENTS(fft::fftfreq(4, 0.5), test::list({0, 0.5, -1, -0.5}));
    CHECK_ELEMENTS(fft::fftfreq(5, 0.2), test::list({0, 1, 2, -2, -1}));
    CHECK_ELEMENTS(fft::rfftfreq(4, 0.5), test::list({0, 0.5, 1}));
    const wf::Tensor<int> x = {{0, 1, 2}, {3, 4, 5}};
    CHECK_ELEMENTS(fft::fftshift(x), {{2, 3}, {5, 3, 4, 2, 0, 1}});
    CHECK_ELEMENTS(fft::ifftshift(x, -1), {{2, 3}, {1, 2, 0, 4, 5, 3}});
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<decltype(fft::rfft(x))>, std::complex<double>>);
}

TEST_CASE("transforms refuse bad lengths and axes") {
    const wf::Tensor<float> x = white_noise<float>({3, 1});
    const wf::Tensor<float> none = wf::empty<float>({0, 4});
    CHECK(Signal(fft::rfft(none)).shape == wf::Shape{0, 3});
    CHECK_ERROR(wf::ShapeError, "rfft: axis 0 of shape (0, 4) gives a transform of 0 points",
                fft::rfft(none, {.axis = 0}));
    CHECK_ERROR(wf::ShapeError, "rfft: axis 0 of shape (0, 4) is empty, and is not padded to 8 points",
                fft::rfft(none, {.n = 8, .axis = 0}));
    CHECK_ERROR(wf::ShapeError, "irfft: axis 1 of shape (3, 1) gives a transform of 0 points", fft::irfft(x));
    CHECK_ERROR(wf::ValueError, "rfft: a transform has at least 1 point, but its length is 0", fft::rfft(x, {.n = 0}));
    CHECK_ERROR(wf::ShapeError, "rfft: axis 2 is out of range for shape (3, 1)", fft::rfft(x, {.axis = 2}));
    CHECK_ERROR(wf::ShapeError, "fftn: axes (1, -1) name an axis twice", fft::fftn(x, {.axes = {1, -1}}));
    CHECK_ERROR(wf::ShapeError, "fftn: the lengths (2,) do not pair with the axes (0, 1)",
                fft::fftn(x, {.s = {2}, .axes = {0, 1}}));
    CHECK_ERROR(wf::ValueError, "fftfreq: a transform has at least 1 point, but its length is 0", fft::fftfreq(0));
    CHECK_ERROR(wf::ValueError, "stft: the hop must be at least 1, but it is 0",
                fft::stft(x, fft::hann(1), {.hop = 0}));
    CHECK_ERROR(wf::ShapeError, "stft: a window of 2 does not fit axis 1 of shape (3, 1)", fft::stft(x, fft::hann(2)));
}

TEST_CASE("the plan cache keeps the recent plans, within its bounds") {
    using Cache = wf::detail::PlanCache<>;
    Cache cache;
    const auto get = [&](std::int64_t length, std::int64_t bytes = 1) {
        return std::weak_ptr(cache.get<int>({length, 0}, [&] { return Cache::Entry{std::make_shared<int>(), bytes}; }));
    };
    const std::weak_ptr<const int> used = get(1);
    const std::weak_ptr<const int> unused = get(2);
    for (std::int64_t length = 3; length <= std::int64_t{Cache::most_plans} + 1; ++length) {
        get(length);
        get(1);
    }
    CHECK(unused.expired());
    CHECK(get(100, Cache::most_bytes + 1).expired());
    CHECK_FALSE(used.expired());
    CHECK_FALSE(get(101, Cache::most_bytes).expired());
    CHECK(used.expired());
}

TEST_CASE("a long convolution is exact on whole numbers, and keeps an infinity to its own sums") {
    wf::Tensor<float> signal = wf::empty<float>({6000});
    wf::Tensor<float> kernel = wf::empty<float>({300});
    test::Array expected = test::constant({6299}, 0);
    for (int i = 0; i < 6000; ++i)
        signal.data()[i] = i == 5000 ? INFINITY : static_cast<float>(i * i % 19 - 9);
    for (std::size_t j = 0; j < 300; ++j) {
        kernel.data()[j] = static_cast<float>(j % 7 + 1);
        for (std::size_t i = 0; i < 6000; ++i)
            expected.values[i + j] += static_cast<test::Real>(signal.data()[i] * kernel.data()[j]);
    }
    CHECK(test::contains(wf::explain(convolve(signal, kernel)), "Fourier"));
    CHECK_ELEMENTS(convolve(signal, kernel), expected);
}

#include "support/backends.hpp"

#include <weft/io.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <fstream>
#include <numeric>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>

namespace {

using C64 = std::complex<float>;
using C128 = std::complex<double>;

/// Small whole parts, so that sums and products are exact.
template <class Z>
wf::Tensor<Z> gaussian_integers(const wf::Shape& shape, int seed) {
    using Part = typename Z::value_type;
    wf::Tensor<Z> result = wf::empty<Z>(shape);
    unsigned state = static_cast<unsigned>(seed);
    const auto next = [&] {
        return static_cast<Part>(static_cast<int>((state = state * 1664525U + 1013904223U) >> 28U) - 8);
    };
    for (Z& z : result)
        z = {next(), next()};
    return result;
}

/// How many elements of a matrix differ from `expected(row, column)`.
template <class E, class Expected>
int mismatches(const E& expression, const Expected& expected) {
    const auto host = wf::to<wf::Cpu>(expression);
    int count = 0;
    for (std::int64_t i = 0; i < host.shape()[0]; ++i) {
        for (std::int64_t j = 0; j < host.shape()[1]; ++j)
            count += host(i, j) == expected(i, j) ? 0 : 1;
    }
    return count;
}

template <class Z, class B>
void check_complex_layouts() {
    using Part = typename Z::value_type;
    const wf::Tensor<Z> a = gaussian_integers<Z>({37, 37}, 1);
    const wf::Tensor<Z> b = gaussian_integers<Z>({37}, 2);
    wf::Tensor<Z, B> x = wf::to<B>(a);
    const wf::Tensor<Z, B> y = wf::to<B>(b);
    CHECK(mismatches(wf::transpose(x) * conj(y) - wf::flip(x, 1) / 2 + Z(1, 2) * imag(x), [&](auto i, auto j) {
              return a(j, i) * std::conj(b(j)) - a(i, 36 - j) / Part{2} + Z(1, 2) * a(i, j).imag();
          }) == 0);
    const auto slope = [](auto w, auto k) { return where(w(0, 0) == k, 1, w(0, 1) - w(-1, 0) * k); };
    CHECK(mismatches(wf::stencil<1, 1>(slope, {.border = wf::Border::constant(Z(3, -4))}, x, a(2, 3)),
                     [&](auto i, auto j) {
                         return a(i, j) == a(2, 3)
                                    ? Z(1)
                                    : (j == 36 ? Z(3, -4) : a(i, j + 1)) - (i == 0 ? Z(3, -4) : a(i - 1, j)) * a(2, 3);
                     }) == 0);
    imag(x) = real(x * y);
    CHECK(mismatches(x, [&](auto i, auto j) { return Z(a(i, j).real(), (a(i, j) * b(j)).real()); }) == 0);
}

/// Within a few units in the last place of the greater part. Of finite arguments, zeros too have NumPy's signs.
bool agrees_with_numpy(C64 actual, C64 expected, C64 argument) {
    const bool has_signs = std::isfinite(argument.real()) && std::isfinite(argument.imag());
    const auto finite = [](float x) { return std::isfinite(x) ? std::abs(x) : 0; };
    const float tolerance = 6e-7F * std::max({finite(expected.real()), finite(expected.imag()), 1e-30F});
    const auto agrees = [&](float x, float y) {
        if (std::isnan(y))
            return std::isnan(x);
        return (std::signbit(x) == std::signbit(y) || !has_signs) &&
               (std::abs(x - y) <= tolerance || (std::isinf(x) && std::isinf(y)));
    };
    return agrees(actual.real(), expected.real()) && agrees(actual.imag(), expected.imag());
}

template <class A, class C>
using product_element_t = wf::value_type_t<decltype(std::declval<A>() * std::declval<C>())>;

static_assert(std::is_same_v<product_element_t<wf::Tensor<C64>, C128>, C64>);
static_assert(std::is_same_v<product_element_t<wf::Tensor<wf::half>, C128>, C64>);
static_assert(std::is_same_v<product_element_t<wf::Tensor<double>, C64>, C128>);
static_assert(std::is_same_v<product_element_t<wf::Tensor<int>, C128>, C128>);
static_assert(std::is_same_v<product_element_t<wf::Tensor<C64>, wf::Tensor<double>>, C128>);
static_assert(std::is_same_v<product_element_t<wf::Tensor<C64>, decltype(wf::linspace(0.0, 1.0, 2))>, C64>);
static_assert(std::is_same_v<decltype(wf::real(std::declval<const wf::Tensor<C128>&>())), wf::View<const double>>);

} // namespace

BACKEND_TEST_CASE("complex elements pass through views, maps and stencils") {
    check_complex_layouts<C64, B>();
    if (test::has_doubles<B>())
        check_complex_layouts<C128, B>();
    CHECK_ERROR(wf::ValueError, "pad: the border value has the imaginary part 2, which does not fit float",
                pad(wf::Tensor<float, B>(), 1, {.border = wf::Border::constant(C64(1, 2))}));
}

BACKEND_TEST_CASE("complex functions have NumPy's branch cuts and special values") {
    const wf::Tensor<C64> expected = wf::load_npy<C64>(WEFT_TEST_DIR "/ops/data/complex_functions.npy");
    const wf::Tensor<C64, B> z = wf::to<B>(slice(expected, 0));
    std::array<wf::Tensor<C64, B>, 10> results;
    wf::assign(std::apply([](auto&... each) { return std::tie(each...); }, results), exp(z), log(z), sqrt(z), sin(z),
               cosh(z), tanh(z), arcsin(z), arccosh(z), arctan(z), sign(z));
    for (std::size_t function = 0; function < results.size(); ++function) {
        const wf::Tensor<C64> actual = wf::to<wf::Cpu>(results[function]);
        std::ostringstream wrong;
        for (std::int64_t i = 0; i < z.size(); ++i) {
            if (!agrees_with_numpy(actual(i), expected(function + 1, i), expected(0, i)))
                wrong << "function " << function << " of " << expected(0, i) << " is " << actual(i) << '\n';
        }
        CHECK(wrong.str() == test::no_difference);
    }
}

BACKEND_TEST_CASE("complex quotients, magnitudes and powers overflow only if they must") {
    const wf::Tensor<C64> a{C64(3e38F, 3e38F), C64(3e-30F, -4e-30F), C64(-2, 1), C64(0x1p100F, 0), C64(1, -2)};
    const wf::Tensor<C64> b{C64(3e38F, -2e38F), C64(1e-37F, 2e-37F), C64(0, 1e38F), C64(0x1p-27F, 0x1p-27F),
                            C64(-3, 4)};
    const wf::Tensor<C64> quotients = wf::to<wf::Cpu>(wf::to<B>(a) / wf::to<B>(b));
    for (int i = 0; i < 5; ++i)
        CHECK(agrees_with_numpy(quotients(i), C64(C128(a(i)) / C128(b(i))), a(i)));

    const wf::Tensor<C64, B> z{C64(1, 1), C64(0, 2), C64(-4, 0), C64(0), C64(3e30F, -4e30F)};
    const wf::Tensor<C64, B> exponents{C64(7), C64(-2), C64(0.5F), C64(0), C64(1)};
    const wf::Tensor<C64> expected{C64(8, -8), C64(-0.25F), C64(0, 2), C64(1), C64(3e30F, -4e30F)};
    CHECK(allclose(wf::to<wf::Cpu>(pow(z, exponents)), expected));
    const wf::Tensor<C64> polar = wf::to<wf::Cpu>(wf::make_complex(abs(z), angle(z)));
    CHECK(agrees_with_numpy(polar(2), C64(4, 3.1415927F), {}));
    CHECK(agrees_with_numpy(polar(4), C64(5e30F, -0.9272952F), {}));
}

BACKEND_TEST_CASE("complex reductions and scans") {
    const wf::Tensor<C64> a = gaussian_integers<C64>({5, 64}, 3);
    const wf::Tensor<C64, B> x = wf::to<B>(a);
    const auto total = [&](std::int64_t row, std::int64_t last) {
        return std::accumulate(&a(row, 0), &a(row, last) + 1, C64(0));
    };
    CHECK(mismatches(x - mean(x, 1, wf::keepdims), [&](auto i, auto j) { return a(i, j) - total(i, 63) / 64.0F; }) ==
          0);
    CHECK(mismatches(cumsum(x, 1), total) == 0);
    float squares = 0;
    for (int j = 0; j < 64; ++j)
        squares += std::norm(a(0, j) - total(0, 63) / 64.0F);
    CHECK(wf::to<wf::Cpu>(var(x, 1))(0) == Approx(squares / 64));

    // Every other element, as a lane holds them, would overflow.
    wf::Tensor<C64> swings = wf::empty<C64>({1, 256});
    for (int j = 0; j < 256; ++j)
        swings(0, j) = j % 2 == 0 ? C64(0, 0x1p127F) : C64(0, -0x1p127F);
    CHECK(wf::item(sum(wf::to<B>(swings))) == C64(0));
    const wf::Tensor<C64, B> recovering{{C64(1, -0x1p127F), C64(1, 0x1p127F), C64(1, 0x1p127F), C64(1, -0x1p127F)}};
    CHECK(wf::to<wf::Cpu>(cumsum(recovering, 1))(0, 3) == C64(4, 0));
    imag(slice(swings, 0, wf::range(1, 256, 2))) = -0x1p-100F;
    imag(slice(swings, 0, wf::range(0, 256, 2))) = 0x1p100F;
    CHECK(wf::item(prod(wf::to<B>(swings))) == C64(1));
    const wf::Tensor<C64, B> turns = wf::to<B>(wf::full<C64>({1, 100}, C64(0, 1)));
    const std::array powers{C64(0, 1), C64(-1, 0), C64(0, -1), C64(1, 0)};
    CHECK(mismatches(cumprod(turns, 1), [&](auto, auto j) { return powers[static_cast<std::size_t>(j % 4)]; }) == 0);
}

BACKEND_TEST_CASE("complex matrices multiply with complex and real ones") {
    const wf::Tensor<C64> a = gaussian_integers<C64>({13, 9}, 4);
    const wf::Tensor<C64> b = gaussian_integers<C64>({9, 5}, 5);
    const wf::Tensor<C64, B> x = wf::to<B>(a);
    const wf::Tensor<C64, B> y = wf::to<B>(b);
    const auto product = [](const auto& left, const auto& right) {
        return [&](std::int64_t i, std::int64_t j) {
            C64 total = 0;
            for (int k = 0; k < 9; ++k)
                total += left(i, k) * right(k, j);
            return total;
        };
    };
    CHECK(mismatches(matmul(x, y), product(a, b)) == 0);
    CHECK(mismatches(matmul(transpose(y), transpose(x)), product(transpose(b), transpose(a))) == 0);
    CHECK(mismatches(matmul(real(x), y), product(real(a), b)) == 0);
    CHECK(mismatches(matmul(x, imag(y)), product(a, imag(b))) == 0);
    // A real product whose epilogue reads and writes complex elements.
    const wf::Tensor<C64> c = gaussian_integers<C64>({13, 8}, 7);
    const wf::View<const C64> square = slice(a, wf::range(0, 8));
    CHECK(mismatches(matmul(real(x), transpose(imag(slice(x, wf::range(0, 8))))) * wf::to<B>(c),
                     [&](auto i, auto j) { return product(real(a), transpose(imag(square)))(i, j) * c(i, j); }) == 0);
}

BACKEND_TEST_CASE("complex elements of 16 bytes are gathered, scattered and joined") {
    if (!test::has_doubles<B>())
        return;
    const wf::Tensor<C128> a = gaussian_integers<C128>({2, 3}, 6);
    wf::Tensor<C128, B> x = wf::to<B>(a);
    const auto taken = take(x, {2, 0, 7}, 1, {.mode = wf::IndexMode::fill, .fill_value = 5});
    CHECK(mismatches(wf::concatenate({taken, x}, 1),
                     [&](auto i, auto j) { return j == 2 ? C128(5) : a(i, j < 2 ? 2 - 2 * j : j - 3); }) == 0);
    scatter_add(x, {1, 1}, C128(1, -2));
    CHECK(mismatches(x, [&](auto i, auto j) { return a(i, j) + (i == 1 ? C128(2, -4) : 0); }) == 0);
}

TEST_CASE("complex tensors print as in NumPy") {
    std::ifstream file(WEFT_TEST_DIR "/ops/data/complex_printing.txt");
    REQUIRE(file.is_open());
    for (std::size_t rank = 0; file >> rank;) {
        wf::Shape shape;
        for (std::int64_t extent = 0; shape.size() < rank && file >> extent;)
            shape.push_back(extent);
        wf::Tensor<C64> x = wf::empty<C64>(shape);
        for (C64& z : x) {
            std::string real;
            std::string imaginary;
            file >> real >> imaginary;
            z = {std::stof(real), std::stof(imaginary)};
        }
        std::string expected;
        std::getline(file >> std::ws, expected, '$');
        std::ostringstream stream;
        stream << x << '\n';
        CHECK(stream.str() == expected);
    }
}

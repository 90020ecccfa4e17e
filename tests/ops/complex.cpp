#include "support/backends.hpp"

#include <complex>
#include <vector>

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

} // namespace

BACKEND_TEST_CASE("complex elements pass through views, maps and stencils") {
    check_complex_layouts<C64, B>();
    if (test::has_doubles<B>())
        check_complex_layouts<C128, B>();
}

BACKEND_TEST_CASE("complex division") {
    const wf::Tensor<C64, B> z{C64(3, 4), C64(3e38F, 3e38F), 1};
    CHECK(wf::to<wf::Cpu>(z / z)(1) == C64(1));
    CHECK(wf::to<wf::Cpu>(abs(z) + angle(wf::make_complex(real(z), 0)))(0) == 5);
    CHECK(wf::item(wf::ones<C64, B>({}) * wf::linspace(2.0, 3.0, 1)) == C64(2));
}

#include "support/backends.hpp"

#include <cstdint>
#include <tuple>

using test::iota;
using test::list;
using wf::_;
using wf::range;

namespace {

auto twice_half(const wf::Expression auto& x) {
    const auto t = wf::eval(x / 2);
    return t + t;
}

auto twice_lazy_half(const wf::Expression auto& x) {
    const auto t = x / 2;
    return t + t;
}

} // namespace

BACKEND_TEST_CASE("an expression outlives the tensors that it reads") {
    const auto expression = twice_half(wf::Tensor<int, B>{2, 5});
    const auto of_a_lazy_local = twice_lazy_half(wf::Tensor<int, B>{2, 5});
    const wf::Tensor<int, B> would_reuse_the_buffer = {-1, -1};
    CHECK_ELEMENTS(expression, list({2, 4}));
    CHECK_ELEMENTS(of_a_lazy_local, list({2, 4}));
}

BACKEND_TEST_CASE("an expression reads its storage when it is evaluated, and copies its scalars when it is built") {
    wf::Tensor<int, B> a = {1, 2};
    int number = 10;
    const auto expression = a + number;
    number = 20; // NOLINT(clang-analyzer-deadcode.DeadStores)
    a = 5;
    CHECK_ELEMENTS(expression, list({15, 15}));
    a = wf::Tensor<int, B>{7, 8, 9};
    CHECK_ELEMENTS(expression, list({15, 15}));
}

BACKEND_TEST_CASE("the right side is evaluated first") {
    auto a = test::tensor<int, B>(iota({5}));
    slice(a, range(1, _)) = slice(a, range(_, -1));
    CHECK_ELEMENTS(a, list({0, 0, 1, 2, 3}));
    a = flip(a);
    CHECK_ELEMENTS(a, list({3, 2, 1, 0, 0}));

    auto square = test::tensor<int, B>(iota({70, 70}));
    square = transpose(square);
    CHECK_ELEMENTS(square, test::generate({70, 70}, [](const test::Dims& i) { return 70 * i[1] + i[0]; }));

    auto oblong = test::tensor<int, B>(iota({2, 3}));
    oblong = transpose(oblong);
    CHECK_ELEMENTS(oblong, {{3, 2}, {0, 3, 1, 4, 2, 5}});

    auto line = test::tensor<int, B>(test::constant({9000}, 3));
    line += slice(line, 0);
    CHECK_ELEMENTS(line, test::constant({9000}, 6));
}

BACKEND_TEST_CASE("an assignment widens the element type") {
    const wf::Tensor<std::uint8_t, B> bytes = {200, 100};
    const wf::Tensor<std::int16_t, B> after_wrapping = bytes + bytes;
    CHECK_ELEMENTS(after_wrapping, list({144, 200}));
}

BACKEND_TEST_CASE("assign evaluates every right side before it writes any target") {
    wf::Tensor<int, B> u = {1, 2, 3};
    wf::Tensor<int, B> v = {4, 5, 6};
    wf::assign(std::tie(u, v), v, u);
    CHECK_ELEMENTS(u, list({4, 5, 6}));
    CHECK_ELEMENTS(v, list({1, 2, 3}));

    wf::assign(std::tie(u, v), flip(v), slice(u, range(1, _)));
    CHECK_ELEMENTS(u, list({3, 2, 1}));
    CHECK_ELEMENTS(v, list({5, 6}));

    wf::assign(std::tie(u, v), 0, slice(u, range(1, _)));
    CHECK_ELEMENTS(u, list({0, 0, 0}));
    CHECK_ELEMENTS(v, list({2, 1}));
}

BACKEND_TEST_CASE("assign writes views, and the later target wins where they overlap") {
    auto a = test::tensor<int, B>(iota({4}));
    auto front = slice(a, range(_, 3));
    auto back = slice(a, range(1, _));
    wf::assign(std::tie(front, back), back, front);
    CHECK_ELEMENTS(a, list({1, 0, 1, 2}));
}

BACKEND_TEST_CASE("assign takes empty values beside others") {
    wf::Tensor<int, B> u = {1, 2};
    wf::Tensor<int, B> v = {3, 4};
    wf::assign(std::tie(u, v), slice(v, range(0, 0)), u);
    CHECK_ELEMENTS(u, list({}));
    CHECK_ELEMENTS(v, list({1, 2}));
}

BACKEND_TEST_CASE("a refused assignment leaves its targets unchanged") {
    wf::Tensor<std::uint8_t, B> a = {1, 2};
    wf::Tensor<std::uint8_t, B> b = {3, 4};
    const wf::Tensor<std::uint8_t, B> longer = {5, 6, 7};
    wf::View<std::uint8_t, B> view = b;
    CHECK_ERROR(wf::ShapeError, "assign: cannot broadcast (3,) to (2,)", view = longer);
    CHECK_ERROR(wf::ValueError, "assign: 256 does not fit uint8", a = 256);
    CHECK_ERROR(wf::ShapeError, "assign: cannot broadcast (3,) to (2,)", wf::assign(std::tie(a, view), longer, longer));
    CHECK_ERROR(wf::ValueError, "assign: -1 does not fit uint8", wf::assign(std::tie(a, b), longer, -1));
    CHECK_THROWS_AS(a = broadcast_to(longer, {1LL << 56, 3}), wf::DeviceError);
    CHECK_ELEMENTS(a, list({1, 2}));
    CHECK_ELEMENTS(b, list({3, 4}));
}

#include "support/backends.hpp"

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace {

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f16 = wf::half;
using b16 = wf::bfloat16;
using f32 = float;
using f64 = double;

/// A pair that does not compile, which misuse/ checks.
struct no;

template <class T>
const wf::Tensor<T>& of();

template <class T, class E>
constexpr bool gives = std::is_same_v<wf::value_type_t<E>, T>;

template <class X, class Y, class Expected>
constexpr bool sum_is() {
    if constexpr (std::is_same_v<Expected, no>)
        return true;
    else
        return gives<Expected, decltype(of<X>() + of<Y>())>;
}

template <class... Columns>
struct Table {
    template <class Row, class... Expected>
    static constexpr bool row = (sum_is<Row, Columns, Expected>() && ...);
};

// `numpy.result_type` for the integers. Any float makes the result `float`, unless one operand is `double`.
// clang-format off
using Sums =            Table<bool, i8,  i16, i32, i64, u8,  u16, u32, u64, f16, b16, f32, f64>;
static_assert(Sums::row<bool, bool, i8,  i16, i32, i64, u8,  u16, u32, u64, f32, f32, f32, f64>);
static_assert(Sums::row<i8,   i8,   i8,  i16, i32, i64, i16, i32, i64, no,  f32, f32, f32, f64>);
static_assert(Sums::row<i16,  i16,  i16, i16, i32, i64, i16, i32, i64, no,  f32, f32, f32, f64>);
static_assert(Sums::row<i32,  i32,  i32, i32, i32, i64, i32, i32, i64, no,  f32, f32, f32, f64>);
static_assert(Sums::row<i64,  i64,  i64, i64, i64, i64, i64, i64, i64, no,  f32, f32, f32, f64>);
static_assert(Sums::row<u8,   u8,   i16, i16, i32, i64, u8,  u16, u32, u64, f32, f32, f32, f64>);
static_assert(Sums::row<u16,  u16,  i32, i32, i32, i64, u16, u16, u32, u64, f32, f32, f32, f64>);
static_assert(Sums::row<u32,  u32,  i64, i64, i64, i64, u32, u32, u32, u64, f32, f32, f32, f64>);
static_assert(Sums::row<u64,  u64,  no,  no,  no,  no,  u64, u64, u64, u64, f32, f32, f32, f64>);
static_assert(Sums::row<f16,  f32,  f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f64>);
static_assert(Sums::row<f64,  f64,  f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64>);
// clang-format on

template <class E>
constexpr bool is_promoted = gives<f64, E> && wf::detail::Promoted<E>;

template <class E>
constexpr bool is_true_double = gives<f64, E> && !wf::detail::Promoted<E>;

/// Timestamps, which a `float` rounds to multiples of 128.
constexpr double epoch = 1700000000;

test::Array after_epoch(std::initializer_list<test::Real> offsets) {
    test::Array array = test::constant({static_cast<std::int64_t>(offsets.size())}, epoch);
    for (std::size_t i = 0; i < offsets.size(); ++i)
        array.values[i] += offsets.begin()[i];
    return array;
}

} // namespace

TEST_CASE("a scalar takes the type of the tensor") {
    STATIC_REQUIRE(gives<u8, decltype(of<u8>() + 1)>);
    STATIC_REQUIRE(gives<i8, decltype(1ULL + of<i8>())>);
    STATIC_REQUIRE(gives<u64, decltype(of<u64>() - 1)>);
    STATIC_REQUIRE(gives<f32, decltype(of<f32>() * 0.5)>);
    STATIC_REQUIRE(gives<f64, decltype(of<f64>() * 0.5F)>);
    STATIC_REQUIRE(gives<f32, decltype(of<f16>() * 2)>);
    STATIC_REQUIRE(is_promoted<decltype(of<i64>() * 0.5)>);
    STATIC_REQUIRE(gives<int, decltype(of<bool>() + 1)>);
}

TEST_CASE("two scalars keep their C++ type") {
    STATIC_REQUIRE(gives<int, decltype(where(of<u8>(), 255, 0))>);
    STATIC_REQUIRE(gives<u8, decltype(where(of<f32>(), u8{255}, u8{0}))>);
    STATIC_REQUIRE(gives<f64, decltype(where(of<bool>(), 1.0, 0))>);
    STATIC_REQUIRE(gives<bool, decltype(where(of<f64>(), true, false))>);
}

TEST_CASE("the types of functions") {
    STATIC_REQUIRE(is_promoted<decltype(sqrt(of<i64>()))>);
    STATIC_REQUIRE(is_promoted<decltype(true_divide(of<i64>(), of<i32>()))>);
    STATIC_REQUIRE(gives<i32, decltype(of<i32>() / of<i32>())>);
    STATIC_REQUIRE(gives<f32, decltype(-of<b16>())>);
    STATIC_REQUIRE(gives<u8, decltype(abs(of<u8>()))>);
    STATIC_REQUIRE(gives<i16, decltype(abs_diff(of<u8>(), of<i8>()))>);
    STATIC_REQUIRE(gives<bool, decltype(of<u64>() < of<i8>())>);
    STATIC_REQUIRE(gives<i64, decltype(of<long long>() + of<char>())>);
}

TEST_CASE("lambdas follow the same rules, and never widen by themselves") {
    const auto sum = [](auto a, auto b) { return a + b + 1; };
    const auto neighbours = [](auto w) { return w(-1) + w(1); };
    STATIC_REQUIRE(gives<u8, decltype(wf::map(sum, of<u8>(), of<u8>()))>);
    STATIC_REQUIRE(gives<i16, decltype(wf::map(sum, of<u8>(), of<i8>()))>);
    STATIC_REQUIRE(gives<u8, decltype(wf::map(sum, of<u8>(), 1))>);
    STATIC_REQUIRE(gives<f32, decltype(wf::map(sum, of<u8>(), 1.0))>);
    STATIC_REQUIRE(gives<u8, decltype(wf::stencil<1>(neighbours, of<u8>()))>);
}

TEST_CASE("only wide integers that meet no float are promoted") {
    STATIC_REQUIRE(gives<f32, decltype(of<i32>() * 0.5F)>);
    STATIC_REQUIRE(gives<f32, decltype(of<i64>() * of<f32>())>);
    STATIC_REQUIRE(gives<f32, decltype(of<u16>() * 0.5)>);
    STATIC_REQUIRE(gives<f32, decltype(mean(of<u8>()))>);
    STATIC_REQUIRE(gives<f32, decltype(where(of<i32>(), of<u8>(), 0.5))>);
    STATIC_REQUIRE(gives<f32, decltype(wf::cast<f32>(of<i32>() * 0.5))>);
    STATIC_REQUIRE(gives<f32, decltype(wf::linspace(0.0F, 1, 3))>);
    STATIC_REQUIRE(is_promoted<decltype(where(of<f32>(), of<u32>(), 0.5))>);
    STATIC_REQUIRE(is_promoted<decltype(of<i32>() * 0.5 + of<f32>())>);
    STATIC_REQUIRE(is_promoted<decltype(wf::linspace(0, 1, 3))>);
    STATIC_REQUIRE(is_true_double<decltype(of<i32>() * 0.5 + of<f64>())>);
    STATIC_REQUIRE(is_true_double<decltype(wf::cast<f64>(of<i32>() * 0.5))>);
    STATIC_REQUIRE(is_true_double<decltype(wf::arange<f64>(3))>);
}

BACKEND_TEST_CASE("wide integers keep their digits through double scalars, means and lambdas") {
    if (!test::has_doubles<B>())
        return;
    const wf::Tensor<i64, B> t = {1700000001, 1700000061, 1700000004};
    wf::Tensor<f64, B> d = t * 1.0;
    CHECK_ELEMENTS(d, after_epoch({1, 61, 4}));
    d -= true_divide(t, 2);
    CHECK_ELEMENTS(d, test::list({850000000.5, 850000030.5, 850000002}));
    CHECK_ELEMENTS(wf::Tensor<f32, B>(where(t * 1.0 > epoch + 2, t - epoch, 0.5)), test::list({0.5, 61, 4}));
    CHECK_ELEMENTS(isclose(t, epoch + 4, {.rtol = 0}), test::list({0, 0, 1}));
    CHECK(wf::item(mean(t)) == epoch + 22);
    CHECK(wf::item(median(wf::cast<i32>(t))) == epoch + 4);
    CHECK(wf::item(var(t * 1000)) == 762000000);
    CHECK_ELEMENTS(wf::arange<void, B>(epoch, epoch + 3, 1.0), after_epoch({0, 1, 2}));
    CHECK_ELEMENTS(wf::linspace<void, B>(1700000000, 1700000001, 3), after_epoch({0, 0.5, 1}));

    const auto midway = [](auto a, auto b) {
        auto sum = a * 0.5;
        sum += b / 2;
        return sum;
    };
    CHECK_ELEMENTS(wf::map(midway, t, flip(t) + 0.0), after_epoch({2.5, 61, 2.5}));
    CHECK_ELEMENTS(wf::stencil<1>([](auto w) { return w(1) - w(0); }, t * 0.5), test::list({30, -28.5, 28.5}));
}

TEST_CASE("a promoted result keeps its digits through other functions") {
    const wf::Tensor<i64> t = {1700000001, 1700000061, 1700000004};
    const auto x = t * 1.0;
    CHECK_ELEMENTS(take(sort(x), {2, 0}), after_epoch({61, 1}));
    CHECK_ELEMENTS(wf::concatenate({roll(x, 1), t}), after_epoch({4, 1, 61, 1, 61, 4}));
    CHECK_ELEMENTS(compress(t > 1700000001, x), after_epoch({61, 4}));
    CHECK_ELEMENTS(diff(cumsum(x)), after_epoch({61, 4}));
    CHECK(wf::item(max(x) - min(x)) == 60);
    CHECK(wf::item(argmax(x)) == 1);
    CHECK(wf::item(dot(x, wf::Tensor<f32>{1, -1, 0})) == -60);
    CHECK(wf::Tensor(x)(0) == epoch + 1);
}

BACKEND_TEST_CASE("a promoted result goes wherever floats go, also on a device without doubles") {
    const wf::Tensor<i32, B> counts = {1, 6, 3, -2};
    wf::Tensor<f32, B> f = counts * 0.5;
    f += wf::arange(0.0, 1.0, 0.25) - mean(counts);
    CHECK_ELEMENTS(f, test::list({-1.5, 1.25, 0, -2.25}));
    CHECK(wf::item(median(counts)) == 2);
    CHECK(wf::item(prod(counts * 0.5)) == -2.25);
    CHECK_ELEMENTS(wf::cast<i32>(copysign(counts * 1e9, -counts)), test::list({-1e9, INT32_MIN, INT32_MIN, 2e9}));
    CHECK_ELEMENTS(pad(cumsum(counts / 2.0), {1, 0}), test::list({0, 0.5, 3.5, 5, 4}));
    CHECK(wf::item(matmul(counts * 0.5, counts) * 0.5) == 12.5);

    const auto evaluated = wf::to<B>(wf::linspace(0, 3, 4));
    f = evaluated * 2;
    CHECK_ELEMENTS(f, test::list({0, 2, 4, 6}));
    if constexpr (!test::on_cpu<B>) {
        const wf::Tensor<f32> there_and_back = wf::to<wf::Cpu>(wf::to<B>(eval(wf::linspace(1, 4, 4))));
        CHECK_ELEMENTS(there_and_back, test::list({1, 2, 3, 4}));
    }
    CHECK_ELEMENTS(wf::Tensor<f32>(wf::to<wf::Cpu>(counts * 0.25)), test::list({0.25, 1.5, 0.75, -0.5}));
    const auto accumulate = [](auto x, auto count) {
        x += count * 0.5;
        return x;
    };
    CHECK_ELEMENTS(wf::map(accumulate, f, counts), test::list({0.5, 5, 5.5, 5}));

    if (!test::has_doubles<B>()) {
        CHECK_THROWS_AS((wf::Tensor<f64, B>(counts * 0.5)), wf::DeviceError);
        CHECK_THROWS_AS(f = wf::cast<f32>(sum(wf::cast<f64>(f))), wf::DeviceError);
        CHECK_THROWS_AS((wf::Tensor<f64, B>{1}), wf::DeviceError);
    }
}

#include "support/tensors.hpp"

#include <cstdint>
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

} // namespace

TEST_CASE("a plain number takes the type of the tensor") {
    STATIC_REQUIRE(gives<u8, decltype(of<u8>() + 1)>);
    STATIC_REQUIRE(gives<i8, decltype(1ULL + of<i8>())>);
    STATIC_REQUIRE(gives<u64, decltype(of<u64>() - 1)>);
    STATIC_REQUIRE(gives<f32, decltype(of<f32>() * 0.5)>);
    STATIC_REQUIRE(gives<f64, decltype(of<f64>() * 0.5F)>);
    STATIC_REQUIRE(gives<f32, decltype(of<f16>() * 2)>);
    STATIC_REQUIRE(gives<f32, decltype(of<i64>() * 0.5)>);
    STATIC_REQUIRE(gives<int, decltype(of<bool>() + 1)>);
}

TEST_CASE("two plain numbers keep their C++ type") {
    STATIC_REQUIRE(gives<int, decltype(where(of<u8>(), 255, 0))>);
    STATIC_REQUIRE(gives<u8, decltype(where(of<f32>(), u8{255}, u8{0}))>);
    STATIC_REQUIRE(gives<f64, decltype(where(of<bool>(), 1.0, 0))>);
    STATIC_REQUIRE(gives<bool, decltype(where(of<f64>(), true, false))>);
}

TEST_CASE("the types of functions") {
    STATIC_REQUIRE(gives<f32, decltype(sqrt(of<i64>()))>);
    STATIC_REQUIRE(gives<f32, decltype(true_divide(of<i64>(), of<i32>()))>);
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

#include "support/backends.hpp"

#include <cstdint>
#include <type_traits>

using test::constant;
using test::list;

BACKEND_TEST_CASE("zeros, ones, full and empty") {
    CHECK_ELEMENTS(wf::zeros<float, B>({2, 3}), constant({2, 3}, 0));
    CHECK_ELEMENTS(wf::ones<float, B>({}), constant({}, 1));
    CHECK_ELEMENTS(wf::ones<float, B>({3, 0}), constant({3, 0}, 1));
    CHECK_ELEMENTS(wf::full<float, B>({70}, -0.0), constant({70}, -0.0));
    CHECK_ELEMENTS(wf::full<bool, B>({70}, true), constant({70}, 1));
    CHECK_ELEMENTS(wf::full<wf::half, B>({70}, 2049), constant({70}, 2048));
    CHECK_ELEMENTS(wf::full<std::uint64_t, B>({3}, UINT64_MAX), constant({3}, UINT64_MAX));
    CHECK(wf::empty<int, B>({4, 5}).shape() == wf::Shape{4, 5});
}

BACKEND_TEST_CASE("creation refuses impossible shapes and values") {
    CHECK_ERROR(wf::ShapeError, "zeros: shape (2, -1) has a negative extent", wf::zeros<float, B>({2, -1}));
    CHECK_ERROR(wf::ShapeError, "empty: shape (4294967296, 4294967296) has too many elements",
                wf::empty<float, B>({1LL << 32, 1LL << 32}));
    CHECK_ERROR(wf::ValueError, "full: 256 does not fit uint8", wf::full<std::uint8_t, B>({1}, 256));
    CHECK_ERROR(wf::ValueError, "full: 70000 does not fit half", wf::full<wf::half, B>({1}, 70000));
    CHECK_THROWS_AS((wf::empty<float, B>({1LL << 56})), wf::DeviceError);
}

BACKEND_TEST_CASE("eye") {
    CHECK_ELEMENTS(wf::eye<float, B>(2), {{2, 2}, {1, 0, 0, 1}});
    CHECK_ELEMENTS(wf::eye<float, B>(2, 3, 1), {{2, 3}, {0, 1, 0, 0, 0, 1}});
    CHECK_ELEMENTS(wf::eye<float, B>(3, 2, -1), {{3, 2}, {0, 0, 1, 0, 0, 1}});
    CHECK_ELEMENTS(wf::eye<float, B>(0), {{0, 0}, {}});
}

BACKEND_TEST_CASE("arange counts as NumPy does") {
    CHECK_ELEMENTS(wf::arange<int, B>(5000), test::iota({5000}));
    CHECK_ELEMENTS(wf::arange<int, B>(2, 9, 3), list({2, 5, 8}));
    CHECK_ELEMENTS(wf::arange<int, B>(3, -3, -2), list({3, 1, -1}));
    CHECK_ELEMENTS(wf::arange<int, B>(3, 3), list({}));
    CHECK_ELEMENTS(wf::arange<int, B>(3, 0), list({}));
    CHECK_ELEMENTS(wf::arange<std::uint8_t, B>(255, 0, -100), list({255, 155, 55}));
    CHECK_ELEMENTS(wf::arange<float, B>(0, 1, 0.25), list({0, 0.25, 0.5, 0.75}));
    CHECK(wf::arange(1, 1.3, 0.1).size() == 4);
    CHECK_ELEMENTS(wf::arange<float, B>(-0x1.8p127F, 0x1.cp127F, 0x1.8p127F), list({-0x1.8p127, 0, 0x1.8p127}));
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<decltype(wf::arange(3))>, int>);
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<decltype(wf::arange(std::size_t{3}))>, std::int64_t>);
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<decltype(wf::arange(3.0F))>, float>);
}

TEST_CASE("an arange of floats ends before its stop") {
    for (int count = 1; count <= 300; ++count) {
        for (const float units : {10.0F, 100.0F, -1000.0F}) {
            CAPTURE(count, units);
            CHECK(wf::arange(0.0F, static_cast<float>(count) / units, 1 / units).size() == count);
            CHECK(wf::arange(7 / units, static_cast<float>(count + 7) / units, 1 / units).size() == count);
            CHECK(wf::arange(0.0F, (static_cast<float>(count) + 0.01F) / units, 1 / units).size() == count + 1);
        }
    }
}

TEST_CASE("arange refuses what it cannot count") {
    CHECK_ERROR(wf::ValueError, "arange: cannot count from 0 to 5 in steps of 0", wf::arange(0, 5, 0));
    CHECK_ERROR(wf::ValueError, "arange: cannot count from 0 to 5 in steps of 0", wf::arange(0.0, 5.0, 0.0));
    CHECK_ERROR(wf::ValueError, "arange: 256 does not fit uint8", wf::arange<std::uint8_t>(257));
    CHECK_ERROR(wf::ValueError, "arange: -1 does not fit uint64", wf::arange<std::uint64_t>(1, -2, -1));
    CHECK_ERROR(wf::ValueError, "arange: 9223372036854775809 does not fit int64",
                wf::arange<std::int64_t>(INT64_MAX, (1ULL << 63U) + 2));
}

BACKEND_TEST_CASE("linspace ends exactly at its stop") {
    CHECK_ELEMENTS(wf::linspace<float, B>(0, 1, 5), list({0, 0.25, 0.5, 0.75, 1}));
    CHECK_ELEMENTS(wf::linspace<float, B>(2, 3, 1), list({2}));
    CHECK_ELEMENTS(wf::linspace<float, B>(2, 3, 0), list({}));
    CHECK(test::elements(wf::linspace<float, B>(0.1, 0.7, 42)).values.back() == 0.7F);
    CHECK_THROWS_AS(wf::linspace(0, 1, -1), wf::ShapeError);
}

BACKEND_TEST_CASE("linspace passes exactly through 0, and does not overflow") {
    for (int half_count = 1; half_count < 100; ++half_count) {
        const auto middle = static_cast<std::size_t>(half_count);
        CHECK(test::elements(wf::linspace<float, B>(-1, 1, 2 * half_count + 1)).values[middle] == 0);
        CHECK(test::elements(wf::linspace<float, B>(0.3, -0.6, 3 * half_count + 1)).values[middle] == 0);
    }
    CHECK_ELEMENTS(wf::linspace<float, B>(-0x1.8p127, 0x1.8p127, 5),
                   list({-0x1.8p127, -0x1.8p126, 0, 0x1.8p126, 0x1.8p127}));
    CHECK_ELEMENTS(wf::linspace(-0x1.8p1023, 0x1.8p1023, 4), list({-0x1.8p1023, -0x1p1022, 0x1p1022, 0x1.8p1023}));
    CHECK(test::elements(wf::linspace(-1, 1, 99)).values[49] == 0);
}

BACKEND_TEST_CASE("a sequence joins the backend that it meets, and takes no memory") {
    const wf::Tensor<int, B> column = {{10}, {20}};
    const auto sum = column + flip(wf::arange(3));
    STATIC_REQUIRE(std::is_same_v<wf::backend_t<decltype(sum)>, B>);
    CHECK_ELEMENTS(sum, {{2, 3}, {12, 11, 10, 22, 21, 20}});
    CHECK(wf::item(slice(wf::arange<std::int64_t, B>(1LL << 40), -2)) == (1LL << 40) - 2);
}

#include "support/backends.hpp"

#include <cstdint>
#include <type_traits>
#include <utility>

using test::iota;
using test::list;
using wf::_;
using wf::ellipsis;
using wf::newaxis;
using wf::range;

BACKEND_TEST_CASE("ranges follow Python's rules") {
    const auto a = test::tensor<int, B>(iota({6}));
    CHECK_ELEMENTS(slice(a, _), iota({6}));
    CHECK_ELEMENTS(slice(a, range(1, 4)), list({1, 2, 3}));
    CHECK_ELEMENTS(slice(a, range(-2, _)), list({4, 5}));
    CHECK_ELEMENTS(slice(a, range(_, -4)), list({0, 1}));
    CHECK_ELEMENTS(slice(a, range(1, _, 2)), list({1, 3, 5}));
    CHECK_ELEMENTS(slice(a, range(_, _, -1)), list({5, 4, 3, 2, 1, 0}));
    CHECK_ELEMENTS(slice(a, range(4, 0, -3)), list({4, 1}));
    CHECK_ELEMENTS(slice(a, range(-100, 100, 4)), list({0, 4}));
    CHECK_ELEMENTS(slice(a, range(100, -100, -5)), list({5, 0}));
    CHECK_ELEMENTS(slice(a, range(4, 2)), list({}));
    CHECK_ELEMENTS(slice(a, range(2, -1, -1)), list({}));
    CHECK_ELEMENTS(slice(a, range(INT64_MIN, UINT64_MAX, INT64_MAX)), list({0}));
    CHECK_ELEMENTS(slice(a, range(_, _, INT64_MIN)), list({5}));
}

BACKEND_TEST_CASE("integers drop an axis, newaxis adds one, and an ellipsis stands for the rest") {
    const auto a = test::tensor<int, B>(iota({2, 3, 2}));
    CHECK_ELEMENTS(slice(a, 1), {{3, 2}, {6, 7, 8, 9, 10, 11}});
    CHECK_ELEMENTS(slice(a, -1, 2U, std::int8_t{0}), {{}, {10}});
    CHECK_ELEMENTS(slice(a, ellipsis, 1), {{2, 3}, {1, 3, 5, 7, 9, 11}});
    CHECK_ELEMENTS(slice(a, 0, ellipsis, 1, 0), {{}, {2}});
    CHECK_ELEMENTS(slice(a, _, newaxis, 1, ellipsis, newaxis), {{2, 1, 2, 1}, {2, 3, 8, 9}});
    CHECK_ELEMENTS(slice(slice(a, _, range(_, _, -1)), 1, range(1, _)), {{2, 2}, {8, 9, 6, 7}});
    CHECK_ELEMENTS(slice(a), iota({2, 3, 2}));
}

BACKEND_TEST_CASE("a slice of a lazy expression slices its broadcast operands") {
    const wf::Tensor<int, B> column = {{10}, {20}, {30}};
    const wf::Tensor<int, B> row = {1, 2, 3, 4};
    CHECK_ELEMENTS(slice(column + row, range(1, _), range(_, _, -2)), {{2, 2}, {24, 22, 34, 32}});
    CHECK_ELEMENTS(slice(column + row, 2, 1), {{}, {32}});
    CHECK_ELEMENTS(slice(column + row, range(3, _)), {{0, 4}, {}});
}

BACKEND_TEST_CASE("assigning to a slice writes its elements and no others") {
    auto a = test::tensor<int, B>(iota({2, 3}));
    slice(a, _, range(1, _)) = 0;
    CHECK_ELEMENTS(a, {{2, 3}, {0, 0, 0, 3, 0, 0}});
    slice(a, _, range(_, _, -2)) = wf::Tensor<int, B>{8, 9};
    CHECK_ELEMENTS(a, {{2, 3}, {9, 0, 8, 9, 0, 8}});
}

TEST_CASE("slice refuses bad subscripts") {
    const auto a = wf::zeros<int>({2, 3});
    CHECK_ERROR(wf::ShapeError, "slice: index 3 is out of range for axis 1 of shape (2, 3)", slice(a, _, 3));
    CHECK_ERROR(wf::ShapeError, "slice: index -3 is out of range for axis 0 of shape (2, 3)", slice(a, -3));
    CHECK_ERROR(wf::ShapeError, "slice: 3 subscripts are too many for shape (2, 3)", slice(a, 0, 0, 0));
    CHECK_ERROR(wf::ShapeError, "slice: at most one ellipsis is allowed, not 2", slice(a, ellipsis, ellipsis));
    CHECK_ERROR(wf::ValueError, "slice: the step of a range cannot be 0", slice(a, range(_, _, 0)));
    CHECK_THROWS_AS(slice(a, newaxis, newaxis, newaxis, newaxis, newaxis, newaxis, newaxis), wf::ShapeError);
    STATIC_REQUIRE(std::is_same_v<decltype(slice(a, 0)), wf::View<const int>>);
}

BACKEND_TEST_CASE("brackets and parentheses slice as NumPy's do") {
    wf::Tensor<float, B> a = test::tensor<float, B>(test::iota({2, 3}));
    static_assert(std::is_same_v<decltype(a[0]), wf::View<float, B>>);
    static_assert(std::is_same_v<decltype(std::as_const(a)(wf::_, 0)), wf::View<const float, B>>);
    a[0][-1] = a[1][0];
    a(wf::_, 1) = a(wf::range(wf::_, wf::_, -1), 2);
    CHECK_ELEMENTS(a, {{2, 3}, {0, 5, 3, 3, 3, 5}});
    CHECK_ERROR(wf::ShapeError, "slice: index 2 is out of range for axis 0 of shape (2, 3)", a[2]);
    if constexpr (test::on_cpu<B>)
        CHECK_ELEMENTS((a + 1)[wf::range(1, wf::_)](0, wf::ellipsis), test::list({4, 4, 6}));
}

TEST_CASE("shape<N>() unpacks the extents, and checks their number") {
    const wf::Tensor<float> a = wf::empty<float>({2, 3});
    const auto [height, width] = a.shape<2>();
    CHECK(height == 2);
    CHECK(width == 3);
    CHECK((a[0] + 1).shape<1>()[0] == 3);
    CHECK_ERROR(wf::ShapeError, "shape: (2, 3) has 2 axes, not 3", a.shape<3>());
    // Overloads for a number and for a tensor stay unambiguous.
    static_assert(!std::is_convertible_v<decltype(sum(a)), float>);
}

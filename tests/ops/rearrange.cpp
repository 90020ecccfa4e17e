#include "support/backends.hpp"

#include <type_traits>

using test::iota;
using test::list;
using wf::_;
using wf::range;

BACKEND_TEST_CASE("transpose") {
    const auto a = test::tensor<int, B>(iota({2, 3}));
    const auto cube = test::tensor<int, B>(iota({2, 2, 3}));
    CHECK_ELEMENTS(transpose(a), {{3, 2}, {0, 3, 1, 4, 2, 5}});
    CHECK_ELEMENTS(transpose(cube, {2, 0, -2}), {{3, 2, 2}, {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11}});
    CHECK_ELEMENTS(transpose(slice(a, 1, 1)), {{}, {4}});
    CHECK_ELEMENTS(transpose(a + slice(a, 0)), {{3, 2}, {0, 3, 2, 5, 4, 7}});
}

BACKEND_TEST_CASE("flip") {
    const auto a = test::tensor<int, B>(iota({2, 3}));
    CHECK_ELEMENTS(flip(a, 0), {{2, 3}, {3, 4, 5, 0, 1, 2}});
    CHECK_ELEMENTS(flip(a, -1), {{2, 3}, {2, 1, 0, 5, 4, 3}});
    CHECK_ELEMENTS(flip(a), {{2, 3}, {5, 4, 3, 2, 1, 0}});
    CHECK_ELEMENTS(flip(a, {}), iota({2, 3}));
    CHECK_ELEMENTS(flip(slice(a, range(0, 0))), {{0, 3}, {}});
    CHECK_ELEMENTS(flip(a + slice(a, 0), {0, 1}), {{2, 3}, {7, 5, 3, 4, 2, 0}});
}

BACKEND_TEST_CASE("broadcast_to") {
    wf::Tensor<int, B> column = {{1}, {2}};
    CHECK_ELEMENTS(broadcast_to(column, {2, 2, 2}), {{2, 2, 2}, {1, 1, 2, 2, 1, 1, 2, 2}});
    CHECK_ELEMENTS(broadcast_to(column, {2, 0}), {{2, 0}, {}});
    CHECK_ELEMENTS(broadcast_to(column + column, {2, 3}), {{2, 3}, {2, 2, 2, 4, 4, 4}});
    STATIC_REQUIRE(std::is_same_v<decltype(broadcast_to(column, {2, 2})), wf::View<const int, B>>);
}

BACKEND_TEST_CASE("reshaping a tensor gives a writable view") {
    auto a = test::tensor<int, B>(iota({2, 3}));
    CHECK_ELEMENTS(reshape(a, {3, -1}), iota({3, 2}));
    slice(reshape(a, -1), range(2, 4)) = 9;
    CHECK_ELEMENTS(a, {{2, 3}, {0, 1, 9, 9, 4, 5}});
    CHECK_ELEMENTS(reshape(wf::Tensor<int, B>{7}, {}), {{}, {7}});
    CHECK_ELEMENTS(reshape(wf::Tensor<int, B>(), {2, -1, 3}), {{2, 0, 3}, {}});
}

BACKEND_TEST_CASE("reshaping anything else reads it in row-major order") {
    auto a = test::tensor<int, B>(iota({2, 4}));
    CHECK_ELEMENTS(reshape(slice(a, _, range(_, _, 2)), {4, 1}), {{4, 1}, {0, 2, 4, 6}});
    CHECK_ELEMENTS(reshape(slice(a, _, range(1, _)), {3, 2}), {{3, 2}, {1, 2, 3, 5, 6, 7}});
    CHECK_ELEMENTS(reshape(transpose(a), {2, 2, 2}), {{2, 2, 2}, {0, 4, 1, 5, 2, 6, 3, 7}});
    CHECK_ELEMENTS(reshape(flip(a), -1), list({7, 6, 5, 4, 3, 2, 1, 0}));
    CHECK_ELEMENTS(reshape(a + slice(a, 0), {4, 2}), {{4, 2}, {0, 2, 4, 6, 4, 6, 8, 10}});
    CHECK_ELEMENTS(reshape(wf::arange<int, B>(6), {2, 3}), iota({2, 3}));
    CHECK_ELEMENTS(reshape(transpose(reshape(wf::arange<int, B>(6), {2, 3})), -1), list({0, 3, 1, 4, 2, 5}));

    const auto later = reshape(transpose(a), {2, 4});
    slice(a, 0, 0) = 9;
    a = later;
    CHECK_ELEMENTS(a, {{2, 4}, {9, 4, 1, 5, 2, 6, 3, 7}});
}

TEST_CASE("rearranging refuses bad axes and shapes") {
    const auto a = wf::zeros<int>({2, 3});
    CHECK_ERROR(wf::ShapeError, "transpose: axes (0,) must name each axis of shape (2, 3)", transpose(a, 0));
    CHECK_ERROR(wf::ShapeError, "transpose: axes (1, -1) name an axis twice", transpose(a, {1, -1}));
    CHECK_ERROR(wf::ShapeError, "flip: axis 2 is out of range for shape (2, 3)", flip(a, 2));
    CHECK_ERROR(wf::ShapeError, "broadcast_to: cannot broadcast (2, 3) to (3,)", broadcast_to(a, 3));
    CHECK_ERROR(wf::ShapeError, "reshape: cannot reshape (2, 3) to (4, -1)", reshape(a, {4, -1}));
    CHECK_ERROR(wf::ShapeError, "reshape: cannot reshape (2, 3) to (0, -1)", reshape(a, {0, -1}));
    CHECK_ERROR(wf::ShapeError, "reshape: shape (-2, -3) has a negative extent", reshape(a, {-2, -3}));
    CHECK_ERROR(wf::ShapeError, "reshape: at most one extent may be -1, but the shape asked for is (-1, -1)",
                reshape(a, {-1, -1}));
}

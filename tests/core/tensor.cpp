#include "support/backends.hpp"

#include <cstdint>
#include <type_traits>
#include <utility>

using test::iota;
using test::list;

BACKEND_TEST_CASE("braces are always data") {
    using Tensor = wf::Tensor<float, B>;
    CHECK_ELEMENTS(Tensor{2, 3}, list({2, 3}));
    CHECK_ELEMENTS(Tensor{5}, list({5}));
    CHECK_ELEMENTS(Tensor{{5}}, {{1, 1}, {5}});
    CHECK_ELEMENTS(Tensor{{0, 1.0, 2.0F}, {3, 4, 5}}, iota({2, 3}));
    CHECK_ELEMENTS(Tensor{{{0}, {1}}, {{2}, {3}}}, iota({2, 2, 1}));
    CHECK_ELEMENTS(Tensor{{}, {}}, {{2, 0}, {}});

    Tensor a = {1, 2};
    a = {7};
    CHECK_ELEMENTS(a, list({7}));
}

TEST_CASE("braces must be rectangular, and their numbers must fit") {
    const auto* ragged = "Tensor: the braces are ragged; their first items give the shape (2, 2)";
    CHECK_ERROR(wf::ShapeError, ragged, wf::Tensor<int>{{1, 2}, {3}});
    CHECK_ERROR(wf::ShapeError, ragged, wf::Tensor<int>{{1, 2}, 3});
    CHECK_ERROR(wf::ValueError, "Tensor: 128 does not fit int8", wf::Tensor<std::int8_t>{1, 128});
}

TEST_CASE("elements are contiguous and row-major") {
    wf::Tensor<int> a = {{0, 1, 2}, {3, 4, 5}};
    CHECK(a.shape() == wf::Shape{2, 3});
    CHECK(a.strides() == wf::Shape{3, 1});
    CHECK(a.rank() == 2);
    CHECK(a.size() == 6);
    CHECK(&a(1, 2) == a.data() + 5);
    CHECK(&a.at(-1, 0U) == a.data() + 3);
    CHECK_ERROR(wf::ShapeError, "at: index 3 is out of range for axis 1 of shape (2, 3)", a.at(0, 3));
    CHECK_ERROR(wf::ShapeError, "at: shape (2, 3) takes 2 indices, not 1", a.at(0));
    CHECK_ERROR(wf::ShapeError, "operator(): shape (2, 3) takes 2 indices, not 1", a(1));
    CHECK_ERROR(wf::ShapeError, "operator(): shape (3,) takes 1 indices, not 2", slice(a, 0)(1, 1));
    STATIC_REQUIRE(std::is_same_v<decltype(std::as_const(a)(0, 0)), const int&>);

    const auto scalar = wf::full<int>({}, 7);
    CHECK(scalar.size() == 1);
    CHECK(scalar() == 7);
    CHECK(scalar.at() == 7);
}

BACKEND_TEST_CASE("copying a tensor copies its elements") {
    wf::Tensor<int, B> a = {1, 2};
    const wf::Tensor<int, B> constructed = a;
    wf::Tensor<int, B> assigned;
    assigned = a;
    const wf::Tensor<int, B>& itself = assigned;
    assigned = itself;
    a = 0;
    CHECK_ELEMENTS(a, list({0, 0}));
    CHECK_ELEMENTS(constructed, list({1, 2}));
    CHECK_ELEMENTS(assigned, list({1, 2}));
}

BACKEND_TEST_CASE("move and swap hand over the storage, and views follow it") {
    wf::Tensor<int, B> a = {1, 2};
    const wf::View<int, B> view = a;
    wf::Tensor<int, B> b = std::move(a);
    CHECK(a.shape() == wf::Shape{0}); // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    wf::Tensor<int, B> c = {3};
    std::swap(b, c);
    view.assign(9);
    CHECK_ELEMENTS(b, list({3}));
    CHECK_ELEMENTS(c, list({9, 9}));
    b = std::move(c);
    CHECK(c.shape() == wf::Shape{0}); // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    CHECK_ELEMENTS(b, list({9, 9}));
    CHECK_ELEMENTS(wf::Tensor<int, B>(), list({}));
    STATIC_REQUIRE(std::is_nothrow_move_constructible_v<wf::Tensor<int, B>>);
}

BACKEND_TEST_CASE("assigning the same shape reuses the storage, and another shape replaces it") {
    wf::Tensor<int, B> a = {1, 2};
    const wf::View<const int, B> view = a;
    a = a + 1;
    CHECK_ELEMENTS(view, list({2, 3}));
    a = slice(a, wf::newaxis) + 1;
    CHECK_ELEMENTS(a, {{1, 2}, {3, 4}});
    CHECK_ELEMENTS(view, list({2, 3}));
}

BACKEND_TEST_CASE("the traits of tensors, views and lazy expressions") {
    using Tensor = wf::Tensor<float, B>;
    using Lazy = decltype(Tensor() + 1);
    STATIC_REQUIRE(wf::Expression<const Tensor&> && wf::Expression<Lazy> && !wf::Expression<float>);
    STATIC_REQUIRE(wf::Backend<B> && !wf::Backend<Tensor>);
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<wf::View<const float, B>>, float>);
    STATIC_REQUIRE(std::is_same_v<wf::backend_t<const Lazy&>, B>);
    STATIC_REQUIRE(std::is_same_v<decltype(wf::eval(Tensor() + 1)), Tensor>);
    STATIC_REQUIRE(!std::is_assignable_v<Lazy&, Lazy> && !std::is_assignable_v<Lazy&, Tensor>);
}

#include "support/backends.hpp"

#include <type_traits>
#include <utility>

using test::iota;
using test::list;
using wf::_;

BACKEND_TEST_CASE("assigning to a view writes its elements, with broadcasting") {
    auto a = test::tensor<int, B>(iota({2, 2}));
    wf::View<int, B> view = a;
    view = wf::Tensor<int, B>{7, 8};
    CHECK_ELEMENTS(a, {{2, 2}, {7, 8, 7, 8}});
    slice(a, 0) = slice(transpose(a), 1);
    CHECK_ELEMENTS(a, {{2, 2}, {8, 8, 7, 8}});
    view = 1;
    CHECK_ELEMENTS(a, test::constant({2, 2}, 1));
}

BACKEND_TEST_CASE("a named view is written with assign, and pointed elsewhere with rebind") {
    using View = wf::View<int, B>;
    auto a = test::tensor<int, B>(iota({3, 2}));
    View view = slice(a, 0);
    view.assign(slice(a, 1));
    view.rebind(slice(a, 2));
    CHECK_ELEMENTS(view, list({4, 5}));
    CHECK_ELEMENTS(a, {{3, 2}, {2, 3, 2, 3, 4, 5}});
    STATIC_REQUIRE(!std::is_copy_assignable_v<View> && !std::is_move_assignable_v<View>);
    STATIC_REQUIRE(!std::is_swappable_v<View>);
}

BACKEND_TEST_CASE("a view keeps its tensor's storage alive") {
    const auto row = slice(test::tensor<int, B>(iota({2, 2})), 1);
    const auto would_reuse_the_buffer = test::tensor<int, B>(test::constant({2, 2}, -1));
    CHECK_ELEMENTS(row, list({2, 3}));
}

TEST_CASE("a read-only view takes any tensor or view of its type") {
    wf::Tensor<float> a = {{0, 1, 2}, {3, 4, 5}};
    const auto start = [](const wf::View<const float>& view) { return view.data(); };
    CHECK(start(a) == a.data());
    CHECK(start(std::as_const(a)) == a.data());
    CHECK(start(flip(a)) == a.data() + 5);
    STATIC_REQUIRE(!std::is_constructible_v<wf::View<float>, const wf::Tensor<float>&>);
    STATIC_REQUIRE(!std::is_constructible_v<wf::View<float>, wf::View<const float>>);
    STATIC_REQUIRE(!std::is_constructible_v<wf::View<const float>, wf::Tensor<int>&>);
}

TEST_CASE("a view's elements are reached through its strides") {
    wf::Tensor<float> a = {{0, 1, 2}, {3, 4, 5}};
    const wf::View<float> view = flip(transpose(a), 0);
    CHECK(view.strides() == wf::Shape{-1, 3});
    CHECK(&view(2, 1) == &a(1, 0));
    CHECK(&view.at(0, -1) == &a(1, 2));
    CHECK_THROWS_AS(view.at(0, 2), wf::ShapeError);
    CHECK(wf::View<float>().shape() == wf::Shape{0});
}

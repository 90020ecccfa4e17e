#include "support/backends.hpp"

#include <weft/interop/span.hpp>

#include <array>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace {

template <class Vector>
concept ViewableVector = requires { wf::from_vector(std::declval<Vector>()); };

static_assert(ViewableVector<const std::vector<int>&> && !ViewableVector<const std::vector<int>&&>);
static_assert(!ViewableVector<std::vector<bool>&>);

} // namespace

TEST_CASE("a span or a vector is viewed in place, with any shape of its size") {
    std::array<int, 6> array{0, 1, 2, 3, 4, 5};
    auto view = wf::from_span(std::span(array), {2, -1});
    CHECK(view.shape() == wf::Shape{2, 3});
    view = view + 10;
    CHECK(array == std::array{10, 11, 12, 13, 14, 15});

    std::vector<int> vector{1, 2, 3};
    CHECK(wf::from_vector(vector).data() == vector.data());
    CHECK(wf::from_vector(vector).shape() == wf::Shape{3});
    STATIC_REQUIRE(std::is_same_v<decltype(wf::from_vector(std::as_const(vector))), wf::View<const int>>);
    STATIC_REQUIRE(std::is_same_v<decltype(wf::from_span(std::span<const int>(vector))), wf::View<const int>>);
    CHECK(wf::from_span(std::span<int>()).shape() == wf::Shape{0});
    CHECK(wf::from_span(std::span(array).last(1), wf::Shape{}).rank() == 0);
    CHECK_ERROR(wf::ShapeError, "from_vector: cannot reshape (3,) to (2, 2)", wf::from_vector(vector, {2, 2}));
}

TEST_CASE("a moved vector lives as long as what reads it, and a refused one keeps its elements") {
    std::vector<int> vector{1, 2, 3};
    const int* const address = vector.data();
    CHECK_THROWS_AS(wf::from_vector(std::move(vector), {2}), wf::ShapeError);
    // NOLINTNEXTLINE(bugprone-use-after-move): it was refused
    const wf::View<int> view = wf::from_vector(std::move(vector));
    CHECK(view.data() == address);

    const auto lazy = wf::from_vector(std::vector<int>{4, 5, 6}) + 1;
    const std::vector<int> next(3, -1); // it would take the memory of a freed one
    CHECK_ELEMENTS(lazy, test::list({5, 6, 7}));
}

TEST_CASE("contiguous elements are a span") {
    wf::Tensor<int> a = {{0, 1, 2}, {3, 4, 5}};
    const std::span<int> row = wf::as_span(wf::slice(a, 1));
    CHECK(row.data() == &a(1, 0));
    CHECK(row.size() == 3);
    STATIC_REQUIRE(std::is_same_v<decltype(wf::as_span(std::as_const(a))), std::span<const int>>);
    CHECK(wf::as_span(a).size() == 6);
    CHECK(wf::as_span(wf::slice(a, wf::range(0, 0))).empty());
    CHECK_ERROR(wf::ValueError,
                "as_span: shape (3, 2) with strides (1, 3) is not contiguous; copy it first with wf::eval",
                wf::as_span(wf::transpose(a)));
}

TEST_CASE("the manual's vector") {
#include "interop/spans_and_vectors.inc"
    CHECK(samples == std::vector{11, 12, 13, 14, 15, 16});
    CHECK(last.data() == &samples[4]);
}

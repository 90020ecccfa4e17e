#include "support/backends.hpp"
#include "support/guarded.hpp"
#include "support/stencils.hpp"

#include <array>
#include <cstdint>
#include <type_traits>

using test::Array;
using test::Dims;
using test::list;
using test::Real;
using wf::_;

namespace {

using Byte = std::uint8_t;

/// Writes, reads, updates and filters a view of rank 2, none of which may touch a byte outside it.
void exercise(const wf::View<Byte>& view) {
    INFO("shape " << view.shape() << ", strides " << view.strides());
    const Array values = test::noise({view.shape()[0], view.shape()[1]}, 0, 100);
    view.assign(test::tensor<Byte>(values));
    CHECK_ELEMENTS(view, values);
    CHECK_ELEMENTS(wf::stencil<1, 1>([](auto w) { return w(-1, -1) + w(1, 1); }, view),
                   test::correlate(values, {{3, 3}, {1, 0, 0, 0, 0, 0, 0, 0, 1}}, {}));
    view += view;
    CHECK_ELEMENTS(view, test::transform(values, [](Real x) { return 2 * x; }));
}

} // namespace

TEST_CASE("borrow views the caller's memory without copying it") {
    std::array<int, 6> memory{0, 1, 2, 3, 4, 5};
    wf::View<int> view = wf::borrow(memory.data() + 5, {2, 2}, {-3, -2});
    CHECK(view.data() == &memory[5]);
    CHECK_ELEMENTS(view, {{2, 2}, {5, 3, 2, 0}});
    view = 9;
    CHECK(memory == std::array{9, 1, 9, 9, 4, 9});
    CHECK_ELEMENTS(wf::borrow(memory.data(), {2, 3}), {{2, 3}, {9, 1, 9, 9, 4, 9}});
    CHECK_ELEMENTS(wf::borrow(memory.data(), {2, 2}, {1, 0}), {{2, 2}, {9, 9, 1, 1}});
    STATIC_REQUIRE(std::is_same_v<decltype(wf::borrow(memory.cbegin(), {6})), wf::View<const int>>);
}

TEST_CASE("no byte before or after a view is touched") {
    const test::GuardedPages pages(4);
    for (const std::int64_t width : {1, 3, 15, 16, 17, 63, 64, 65, 200, 256, 257}) {
        for (const std::int64_t step : {1, 2, 3, 4, 5}) {
            const std::int64_t pitch = width * step + (width % 2) * 4;
            const std::int64_t reach = 4 * pitch + (width - 1) * step;
            for (Byte* first : {pages.begin<Byte>(), pages.end<Byte>() - 1 - reach}) {
                exercise(wf::borrow(first, {5, width}, {pitch, step}));
                exercise(wf::borrow(first + reach, {5, width}, {-pitch, -step}));
                exercise(wf::borrow(first, {width, 5}, {step, pitch}));
            }
        }
    }
}

BACKEND_TEST_CASE("a padded image that ends at a guard page is copied to a backend and back") {
    const test::GuardedPages pages(1);
    Byte* const first = pages.end<Byte>() - (4 * 7 + 3);
    const wf::View<Byte> image = wf::borrow(first, {5, 3}, {7, 1});
    CHECK(image.data() == first);
    wf::copy(image, test::tensor<Byte, B>(test::iota({5, 3})));
    CHECK_ELEMENTS(wf::to<B>(image), test::iota({5, 3}));
    CHECK_ELEMENTS(wf::borrow(first + 3, {4, 4}, {7, 1}), test::constant({4, 4}, 0));
}

TEST_CASE("no byte in the gaps between rows is touched") {
    const test::GuardedPages pages(3);
    pages.forbid(1);
    const auto page = static_cast<std::int64_t>(test::GuardedPages::page());
    for (const std::int64_t width : {3, 64, 100, 300}) {
        exercise(wf::borrow(pages.begin<Byte>() + page - width, {2, width}, {page + width, 1}));
        for (const std::int64_t channel : {0, 1, 2}) {
            Byte* first = pages.begin<Byte>() + page - 3 * width;
            exercise(slice(wf::borrow(first, {2, width, 3}, {page + 3 * width, 3, 1}), _, _, channel));
        }
    }
}

TEST_CASE("two borrows of the same memory are seen to overlap") {
    std::array<int, 5> memory{0, 1, 2, 3, 4};
    wf::borrow(memory.data() + 1, {4}) = wf::borrow(memory.data(), {4}) + 10;
    CHECK(memory == std::array{0, 10, 11, 12, 13});

    wf::Tensor<int> wide = wf::zeros<int>({5000});
    const wf::View<Byte> bytes = wf::borrow(reinterpret_cast<Byte*>(wide.data()), {5000});
    const Array values = test::noise({5000}, 0, 255);
    bytes.assign(test::tensor<Byte>(values));
    wide = bytes;
    CHECK_ELEMENTS(wide, values);
}

TEST_CASE("borrow refuses what cannot be a view") {
    int one = 0;
    int* null = nullptr;
    CHECK_ELEMENTS(wf::borrow(null, {0}), list({}));
    CHECK_ERROR(wf::ValueError, "borrow: the pointer is null, for shape (1,)", wf::borrow(null, {1}));
    CHECK_ERROR(wf::ShapeError, "borrow: shape (1, 1) needs 2 strides, not (1,)", wf::borrow(&one, {1, 1}, {1}));
    CHECK_ERROR(wf::ShapeError, "borrow: shape (-1,) has a negative extent", wf::borrow(&one, {-1}));
    CHECK_THROWS_AS(wf::borrow(&one, {4}, {INT64_MIN}), wf::ShapeError);
    CHECK_ERROR(wf::ValueError, "assign: the target repeats its elements, with strides (0,) for shape (3,)",
                wf::borrow(&one, {3}, {0}) = 1);
    CHECK(one == 0);
}

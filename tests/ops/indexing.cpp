// Gathers, scatters and compactions.

#include "support/backends.hpp"
#include "support/guarded.hpp"

#include <weft/io.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

using std::int64_t;
using std::uint8_t;
using test::Array;
using test::Dims;
using test::Real;
using wf::IndexMode;
using wf::ShapeError;
using wf::ValueError;

namespace {

Array from_numpy(const std::string& name) {
    return test::elements(wf::load_npy<std::int16_t>(WEFT_TEST_DIR "/ops/data/indexing_" + name + ".npy"));
}

/// One of several results that are stored together.
Array from_numpy(const std::string& name, int64_t number) {
    const Array all = from_numpy(name);
    return test::generate({all.shape.begin() + 1, all.shape.end()}, [&](Dims index) {
        index.insert(index.begin(), number);
        return all.at(index);
    });
}

template <class B, class I>
void check_bincount(int64_t size, int64_t highest) {
    const Array values = test::noise({size}, 0, highest);
    Array counts = test::constant({highest + 1}, 0);
    for (const Real value : values.values)
        ++counts.values[static_cast<std::size_t>(value)];
    CHECK_ELEMENTS(bincount(test::tensor<I, B>(values), highest + 1), counts);
}

} // namespace

BACKEND_TEST_CASE("gathers, scatters and compactions give NumPy's results") {
    const auto ints = [](const Array& array) { return test::tensor<int, B>(array); };
    const wf::Tensor<int, B> x = ints(from_numpy("x"));
    const wf::Tensor<int, B> indices = ints(from_numpy("indices"));
    const wf::Tensor<int, B> lines = ints(from_numpy("lines"));
    CHECK_ELEMENTS(take(x, indices, -2), from_numpy("take"));
    CHECK_ELEMENTS(take(x, indices * 3, 1, {.mode = IndexMode::clip}), from_numpy("modes", 0));
    CHECK_ELEMENTS(take(x, indices * 3, 1, {.mode = IndexMode::wrap}), from_numpy("modes", 1));
    CHECK_ELEMENTS(take_along_axis(x, lines, 1), from_numpy("take_along_axis"));
    CHECK_ELEMENTS(compress({0, 1, 1, 0}, x, 1), from_numpy("compress"));
    CHECK_ELEMENTS(argwhere(x > 3), from_numpy("argwhere"));
    CHECK_ELEMENTS(scatter_add(ints(from_numpy("x")), indices, slice(x, 0, 0), 1), from_numpy("add_at", 0));
    CHECK_ELEMENTS(scatter_add(ints(from_numpy("x")), lines, lines, 1), from_numpy("add_at", 1));
    const wf::Tensor<int, B> bins = abs(reshape(x, {-1}));
    CHECK_ELEMENTS(bincount(bins, {.minlength = 12}), from_numpy("bincount", 0));
    CHECK_ELEMENTS(bincount(bins, reshape(x, {-1}), 12), from_numpy("bincount", 1));
    CHECK_ELEMENTS(repeat(x, {2, 0, 0, 3, 1}, 1), from_numpy("repeat"));
}

BACKEND_TEST_CASE("indices may be braces, a scalar, or lazy") {
    const wf::Tensor<int, B> a = {{1, 2, 3}, {4, 5, 6}};
    CHECK_ELEMENTS(take(a, {{0, -1}, {3, 3}}), Array({2, 2}, {1, 6, 4, 4}));
    CHECK_ELEMENTS(take(a, -2), Array({}, {5}));
    CHECK_ELEMENTS(take(transpose(a), wf::arange(1, 3)), test::list({4, 2}));
    CHECK_ELEMENTS(take(wf::arange(10, 20), flip(a, 1)), Array({2, 3}, {13, 12, 11, 16, 15, 14}));
    CHECK_ELEMENTS(take(a, {6, -6, -7}, {.mode = IndexMode::fill, .fill_value = -1}), test::list({-1, 1, -1}));
    CHECK_ELEMENTS(repeat(a, {0, 2, 0, 0, 1, 0}), test::list({2, 2, 5}));
    CHECK_ELEMENTS(repeat(a, {2}, 0), Array({4, 3}, {1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6}));
    CHECK_ELEMENTS(compress({false, true, true}, a), test::list({2, 3}));
    CHECK_ELEMENTS(scatter_add(wf::zeros<int, B>({3}), {2, 0, -1}, {5, 6, 7}), test::list({6, 0, 12}));
}

BACKEND_TEST_CASE("a gather or a scatter reads its operands before it writes") {
    wf::Tensor<int, B> a = {2, 0, 3, 1};
    a = take(a, a);
    CHECK_ELEMENTS(a, test::list({3, 2, 1, 0}));
    scatter_add(a, a, a);
    CHECK_ELEMENTS(a, test::list({3, 3, 3, 3}));
}

BACKEND_TEST_CASE("an index out of range is refused before the target is written") {
    wf::Tensor<int, B> a = {{1, 2, 3}, {4, 5, 6}};
    wf::Tensor<int, B> target = {7, 8};
    CHECK_ERROR(ShapeError, "take: index 6 is out of range for axis 0 of shape (6,)", target = take(a, {0, 6}));
    CHECK_ERROR(ShapeError, "take: index -4 is out of range for axis 1 of shape (2, 3)", target = take(a, -4, 1));
    CHECK_ERROR(ShapeError, "scatter_add: index 2 is out of range for axis 0 of shape (2,)",
                scatter_add(target, {0, 2}, 1));
    CHECK_ERROR(ShapeError, "compress: index 2 is out of range for axis 0 of shape (2,)", compress({1, 0, 1}, target));
    CHECK_ELEMENTS(target, test::list({7, 8}));

    Array many = test::constant({300'000}, 1);
    many.values[299'001] = 2;
    CHECK_ERROR(ShapeError, "take: index 2 is out of range for axis 0 of shape (2,)",
                target = take(target, test::tensor<int, B>(many)));
    const wf::Tensor<std::uint64_t, B> huge = {std::numeric_limits<std::uint64_t>::max()};
    CHECK_ERROR(ShapeError, "take: index 18446744073709551615 is out of range for axis 0 of shape (6,)",
                target = take(a, huge));
    CHECK_ELEMENTS(take(a, huge, {.mode = IndexMode::wrap}), test::list({4}));
    CHECK_ELEMENTS(take(a, huge, {.mode = IndexMode::clip}), test::list({6}));
    CHECK_ERROR(ValueError, "bincount: there can be no bin -3", bincount(wf::Tensor<int, B>{1, -3}));
}

TEST_CASE("shapes and options are checked when a gather or a scatter is built") {
    wf::Tensor<int> a = {{1, 2, 3}, {4, 5, 6}};
    const wf::Tensor<int> line = {0, 1};
    CHECK_ERROR(ShapeError, "take: axis 2 is out of range for shape (2, 3)", take(a, line, 2));
    CHECK_ERROR(ShapeError, "take: every index is out of range for axis 0 of shape (0,)",
                take(wf::Tensor<int>(), line, {.mode = IndexMode::wrap}));
    CHECK_ERROR(ValueError, "take: the fill value 0.5 does not fit int32", take(a, line, {IndexMode::fill, 0.5}));
    CHECK_ERROR(ShapeError, "take_along_axis: indices (2,) must have as many axes as shape (2, 3)",
                take_along_axis(a, line));
    CHECK_ERROR(ShapeError, "take_along_axis: cannot broadcast indices (2, 2) with (2, 3) outside axis 0",
                take_along_axis(a, {{0, 1}, {1, 0}}, 0));
    CHECK_ERROR(ShapeError, "scatter_add: cannot broadcast (2,) to (2, 3)", scatter_add(a, line, line));
    CHECK_ERROR(ShapeError, "compress: mask (2, 3) must have one axis", compress(a, a, 0));
    CHECK_ERROR(ShapeError, "compress: mask (2, 3) must have one axis, or the shape (2,)", compress(a, line));
    CHECK_ERROR(ShapeError, "nonzero: shape () has no axis to give indices for; use flatnonzero",
                nonzero(wf::zeros<int>({})));
    CHECK_ERROR(ShapeError, "bincount: shape (2, 3) must have one axis; say reshape(x, {-1})", bincount(a));
    CHECK_ERROR(ShapeError, "bincount: weights (2, 3) must have the shape (2,)", bincount(line, a));
    CHECK_ERROR(ValueError, "bincount: minlength must not be negative, but it is -1", bincount(line, -1));
    CHECK_ERROR(ShapeError, "repeat: counts (2,) do not fit an axis of 3 elements", repeat(a, line, 1));
    CHECK_ERROR(ValueError, "repeat: a count must not be negative, but one is -1", repeat(line, {1, -1}));
}

BACKEND_TEST_CASE("gathers, scatters and compactions of nothing") {
    const wf::Tensor<int, B> none;
    wf::Tensor<int, B> a = {{1, 2, 3}, {4, 5, 6}};
    CHECK_ELEMENTS(take(a, none, 1), Array({2, 0}, {}));
    CHECK_ELEMENTS(take(none, a, {IndexMode::fill, 9}), test::constant({2, 3}, 9));
    CHECK_ELEMENTS(compress({0, 0}, a, 0), Array({0, 3}, {}));
    CHECK_ELEMENTS(compress(none, none), test::list({}));
    CHECK_ELEMENTS(argwhere(wf::empty<int, B>({2, 0})), Array({0, 2}, {}));
    CHECK_ELEMENTS(scatter_add(a, none, 1), Array({2, 3}, {1, 2, 3, 4, 5, 6}));
    CHECK_ELEMENTS(repeat(a, {0, 0}, 0), Array({0, 3}, {}));
    CHECK_ELEMENTS(repeat(none, none), test::list({}));
    CHECK_ELEMENTS(bincount(none), test::list({}));
    CHECK_ELEMENTS(bincount(none, none, 2), test::list({0, 0}));
}

BACKEND_TEST_CASE("scattered integers are exact, and scattered floats do not stall") {
    const wf::Tensor<int, B> same = wf::zeros<int, B>({70'001});
    CHECK_ELEMENTS(scatter_add(wf::zeros<int64_t, B>({2}), same, -0x1'ffff'fff3),
                   test::list({-0x1'ffff'fff3 * 70'001, 0}));
    CHECK_ELEMENTS(scatter_add(wf::Tensor<uint8_t, B>{1, 2}, same, 3), test::list({(1 + 3 * 70'001) % 256, 2}));
    CHECK_ELEMENTS(scatter_add(wf::Tensor<wf::half, B>{0, 1}, same, 0.5), test::list({35'008, 1}));
    Array weights = test::constant({70'001}, 1);
    weights.values[0] = 1 << 24;
    const Real total = test::elements(bincount(same, test::tensor<float, B>(weights))).values.at(0);
    CHECK(std::abs(total - (1 << 24) - 70'000) <= 32);
}

BACKEND_TEST_CASE("bincount of few bins and of many") {
    const test::Threads threads(3);
    check_bincount<B, uint8_t>(300'001, 255);
    check_bincount<B, int>(100'003, 700);
    check_bincount<B, int>(400'000, 20'000);
}

TEST_CASE("a table of bytes is looked up in every mode, and nothing outside it is read") {
    const test::GuardedPages pages(1);
    const Array image = test::noise({41, 67}, -128, 127);
    for (const int64_t width : {1, 2, 3, 4, 5}) {
        const wf::View<uint8_t> table = wf::borrow(pages.end<uint8_t>() - 50 * width, {50, width});
        table.assign(test::tensor<uint8_t>(test::iota({50, width})));
        const Array expected = test::generate({41, 67, width}, [&](const Dims& at) {
            const int64_t index = static_cast<int64_t>(image.at({at[0], at[1]}));
            return static_cast<Real>(index < -50 || index >= 50 ? 255 : (index + 50) % 50 * width + at[2]);
        });
        CHECK_ELEMENTS(take(table, test::tensor<std::int8_t>(image), 0, {IndexMode::fill, 255}), expected);
    }
}

BACKEND_TEST_CASE("repeating a gather or a scatter allocates nothing and builds nothing") {
    const wf::Tensor<int, B> indices = test::tensor<int, B>(test::noise({5000}, 0, 99));
    wf::Tensor<float, B> sums = wf::zeros<float, B>({100});
    wf::Tensor<int, B> taken;
    const auto statements = [&] {
        taken = take(indices, indices);
        scatter_add(sums, indices, 1);
        static_cast<void>(bincount(compress(indices, indices)));
    };
    statements();
    statements();
    const wf::Stats cost = test::cost_of(statements);
    CHECK(cost.allocations == 0);
    CHECK(cost.programs_built == 0);
}

BACKEND_TEST_CASE("indices may come in a container") {
    wf::Tensor<float, B> x{10, 20, 30};
    CHECK_ELEMENTS(take(x, std::vector<int>{2, -3, 2}), test::list({30, 10, 30}));
    CHECK(take(x, std::vector<std::size_t>(), 0).shape() == wf::Shape{0});
    if constexpr (test::on_cpu<B>)
        CHECK_ELEMENTS(scatter_add(x, std::vector<std::size_t>{1, 1}, 1), test::list({10, 22, 30}));
}

#include "support/backends.hpp"
#include "support/sorting.hpp"

#include <weft/io.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

using test::Array;
using test::Dims;
using test::list;
using test::Real;

namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

wf::Tensor<float> fixture(const std::string& name) {
    return wf::load_npy<float>(WEFT_TEST_DIR "/ops/data/sorting_" + name + ".npy");
}

Array fixture(const std::string& name, int part) {
    return test::elements(slice(fixture(name), part));
}

/// Checks sort, argsort, top_k and median of `x`, whose elements are `plain`.
template <class E>
void check_along(const E& x, const Array& plain, std::size_t axis, std::int64_t k, bool largest) {
    const test::SortedRows all(plain, axis, plain.shape[axis], false);
    CHECK_ELEMENTS(sort(x, axis), all.values);
    CHECK_ELEMENTS(argsort(x, axis), all.indices);
    using Mean = wf::value_type_t<decltype(median(x))>;
    CHECK_ELEMENTS(median(x, axis), test::transform(all.medians, [](Real mean) { return static_cast<Mean>(mean); }));
    const test::SortedRows best(plain, axis, k, largest);
    const auto [values, indices] = top_k(x, k, axis, {.largest = largest});
    CHECK_ELEMENTS(values, best.values);
    CHECK_ELEMENTS(indices, best.indices);
}

enum class Pattern : std::uint8_t { spread, ties, specials, clusters, rising, falling, organ_pipe, constant, count };

template <class T>
Array make_rows(const Dims& shape, Pattern pattern, test::Random& random) {
    Array array = test::iota(shape);
    const std::int64_t length = shape.back();
    for (Real& value : array.values) {
        const std::int64_t i = static_cast<std::int64_t>(value) % length;
        const Dims choices{random.between(-(1LL << 40), 1LL << 40),
                           random.between(-3, 3),
                           random.between(-50, 50),
                           random.between(-2, 2) * (1LL << 50) + random.between(0, 999),
                           i,
                           -i,
                           std::min(i, length - i),
                           7};
        value = static_cast<Real>(static_cast<T>(choices[static_cast<std::size_t>(pattern)]));
        if (std::is_floating_point_v<T> && pattern == Pattern::specials && random.one_in(5))
            value = random.pick({not_a_number, -not_a_number, -0.0F, infinity, -infinity});
    }
    return array;
}

/// Shapes on both sides of each change of method.
template <class T, class B>
void check_every_method() {
    test::Random random(sizeof(T));
    const test::Threads threads(3);
    for (const Dims& shape : {Dims{70, 1}, Dims{1000, 3}, Dims{67, 9}, Dims{33, 56}, Dims{1, 40}, Dims{1, 41},
                              Dims{17, 256}, Dims{17, 257}, Dims{2, 2304}, Dims{2, 2305}, Dims{1, 11000}}) {
        for (int pattern = 0; pattern < static_cast<int>(Pattern::count); ++pattern) {
            const std::int64_t k = std::min(shape[1], random.pick<std::int64_t>({1, 5, 9, 10, 100, 1152, 1153}));
            INFO("shape " << test::to_text(shape) << ", pattern " << pattern << ", k " << k);
            const Array plain = make_rows<T>(shape, static_cast<Pattern>(pattern), random);
            check_along(test::tensor<T, B>(plain), plain, 1, k, random.one_in(2));
        }
    }
    for (const Dims& shape : {Dims{1, 150001}, Dims{9, 5000}, Dims{900, 56}}) {
        for (const Pattern pattern :
             {std::is_floating_point_v<T> ? Pattern::specials : Pattern::spread, Pattern::clusters}) {
            INFO("shape " << test::to_text(shape) << ", pattern " << static_cast<int>(pattern));
            const Array plain = make_rows<T>(shape, pattern, random);
            check_along(test::tensor<T, B>(plain), plain, 1, pattern == Pattern::clusters ? 5 : 50, true);
        }
    }
}

} // namespace

BACKEND_TEST_CASE("sorting gives NumPy's results") {
    const wf::Tensor<float, B> x = wf::to<B>(fixture("input"));
    for (int axis = 0; axis < 3; ++axis) {
        CHECK_ELEMENTS(sort(x, axis), fixture("sort", axis));
        CHECK_ELEMENTS(argsort(x, axis - 3), fixture("argsort", axis));
    }
    CHECK_ELEMENTS(median(x, -1), test::elements(fixture("median")));
    CHECK_ELEMENTS(nanmedian(x, {2, 0}), test::elements(fixture("nanmedian")));
    CHECK_ELEMENTS(nanmedian(x, {0, 2}, wf::keepdims), {{1, 7, 1}, test::elements(fixture("nanmedian")).values});
    CHECK_ELEMENTS(median(x, wf::keepdims), {{1, 1, 1}, {not_a_number}});
    const auto sorted = sort(reshape(slice(x, wf::range(0, 2)), {-1}));
    CHECK_ELEMENTS(searchsorted(sorted, x), fixture("searchsorted", 0));
    CHECK_ELEMENTS(searchsorted(sorted, x, {.side = wf::Side::right}), fixture("searchsorted", 1));
}

BACKEND_TEST_CASE("every method of sorting agrees with a stable sort") {
    check_every_method<float, B>();
    check_every_method<std::int64_t, B>();
    check_every_method<std::uint8_t, B>();
}

BACKEND_TEST_CASE("sort keeps the bits of zeros and NaNs, in their order") {
    const std::vector<std::uint16_t> bits{0xfe01, 0x0000, 0x7c00, 0x8000, 0x7c01, 0xbc00, 0x0001, 0xffff, 0x8001};
    const std::vector<std::uint16_t> sorted{0xbc00, 0x8001, 0x0000, 0x8000, 0x0001, 0x7c00, 0xfe01, 0x7c01, 0xffff};
    for (const int rows : {1, 40}) {
        wf::Tensor<wf::half> x = wf::empty<wf::half>({rows, 9});
        for (std::size_t i = 0; i < 9 * static_cast<std::size_t>(rows); ++i)
            x.data()[i].bits = bits[i % 9];
        const wf::Tensor<wf::half> result = wf::to<wf::Cpu>(sort(wf::to<B>(x)));
        for (std::size_t i = 0; i < 9; ++i)
            CHECK(result(rows - 1, i).bits == sorted[i]);
    }
}

BACKEND_TEST_CASE("the median neither overflows nor loses subnormals") {
    constexpr float most = std::numeric_limits<float>::max();
    const wf::Tensor<float, B> floats = {{most, most}, {-most, most}, {1, infinity}, {-infinity, infinity}};
    CHECK_ELEMENTS(median(floats, 1), list({most, 0, infinity, not_a_number}));
    if constexpr (test::on_cpu<B>)
        CHECK_ELEMENTS(median(wf::Tensor<float>{0x1p-149F}), {{}, {0x1p-149F}});
    constexpr std::int64_t top = std::numeric_limits<std::int64_t>::max();
    const wf::Tensor<std::int64_t, B> integers = {{top, top}, {-top - 1, top}, {-top, -top}, {2, 5}};
    CHECK_ELEMENTS(median(integers, 1), list({0x1p63, -0.5, -0x1p63, 3.5}));
}

BACKEND_TEST_CASE("sorting empty and rank-0 tensors") {
    const wf::Tensor<float, B> none = wf::empty<float, B>({2, 0});
    CHECK_ELEMENTS(sort(none), {{2, 0}, {}});
    CHECK_ELEMENTS(argsort(none, 0), {{2, 0}, {}});
    CHECK_ELEMENTS(top_k(none, 1, 0).indices, {{1, 0}, {}});
    CHECK_ELEMENTS(median(none, 1), list({not_a_number, not_a_number}));
    CHECK_ELEMENTS(median(none, 0), list({}));
    CHECK_ELEMENTS(median(wf::empty<std::uint8_t, B>({0})), {{}, {not_a_number}});
    CHECK_ELEMENTS(nanmedian(wf::Tensor<float, B>{not_a_number}), {{}, {not_a_number}});
    CHECK_ELEMENTS(median(test::tensor<float, B>({{}, {3}})), {{}, {3}});
    CHECK_ELEMENTS(median(wf::Tensor<float, B>{2, 1}, {}), list({2, 1}));
    CHECK_ELEMENTS(searchsorted(wf::Tensor<float, B>(), wf::Tensor<float, B>{1, 2}), list({0, 0}));
    CHECK_ELEMENTS(searchsorted(wf::Tensor<float, B>{1, 2}, none), {{2, 0}, {}});
}

BACKEND_TEST_CASE("searchsorted compares mixed types exactly") {
    constexpr wf::SearchOptions right{.side = wf::Side::right};
    const wf::Tensor<std::uint8_t, B> bytes = {0, 2, 2, 3, 255};
    const wf::Tensor<float, B> values = {-infinity, -0.25, 0, 1.75, 2, 2.25, 255, 256, not_a_number};
    const Array lefts = list({0, 0, 0, 1, 1, 3, 4, 5, 5});
    const Array rights = list({0, 0, 1, 1, 3, 3, 5, 5, 5});
    CHECK_ELEMENTS(searchsorted(bytes, values), lefts);
    CHECK_ELEMENTS(searchsorted(bytes, values, right), rights);
    const Array numbers = test::elements(values);
    for (std::size_t i = 0; i < numbers.values.size(); ++i) {
        CHECK_ELEMENTS(searchsorted(bytes, static_cast<double>(numbers.values[i])), {{}, {lefts.values[i]}});
        CHECK_ELEMENTS(searchsorted(bytes, static_cast<double>(numbers.values[i]), right), {{}, {rights.values[i]}});
    }
    const wf::Tensor<float, B> floats = {0.1, 0x1p24, 0x1p24 + 4};
    const wf::Tensor<std::int64_t, B> integers = {1 << 24, (1 << 24) + 1, (1 << 24) + 3};
    CHECK_ELEMENTS(searchsorted(floats, integers), list({1, 2, 2}));
    CHECK_ELEMENTS(searchsorted(floats, integers, right), list({2, 2, 2}));
    CHECK_ELEMENTS(searchsorted(floats, 0.1), {{}, {0}});
    CHECK_ELEMENTS(searchsorted(floats, 0.1, right), {{}, {1}});
    CHECK_ELEMENTS(searchsorted(bytes, -1), {{}, {0}});
}

BACKEND_TEST_CASE("sorting in place, into a view, and again without allocating") {
    wf::Tensor<float, B> x = {{3, 1, 2}, {9, 8, 7}};
    slice(x, 1) = sort(slice(x, 0));
    CHECK_ELEMENTS(x, {{2, 3}, {3, 1, 2, 1, 2, 3}});
    x = sort(x);
    CHECK_ELEMENTS(x, {{2, 3}, {1, 2, 3, 1, 2, 3}});

    const wf::Tensor<float, B> row = test::tensor<float, B>(test::noise({9000}, 0, 999));
    wf::Tensor<float, B> sorted;
    const auto statements = [&] {
        sorted = sort(row);
        static_cast<void>(top_k(row, 3));
    };
    statements();
    statements();
    const wf::Stats cost = test::cost_of(statements);
    CHECK(cost.allocations == 0);
    CHECK(cost.programs_built == 0);
    CHECK(test::cost_of([&] { static_cast<void>(top_k(x, 2)); }).kernels_launched == (test::on_cpu<B> ? 0 : 1));
}

TEST_CASE("sorting lazy expressions") {
    CHECK_ELEMENTS(sort(3 - wf::arange(4)), list({0, 1, 2, 3}));
    CHECK_ELEMENTS(top_k(wf::arange(4), 2, {.largest = false}).indices, list({0, 1}));
}

TEST_CASE("sorting refuses bad axes and counts") {
    const wf::Tensor<float> x = wf::zeros<float>({2, 3});
    CHECK_ERROR(wf::ShapeError, "sort: axis 2 is out of range for shape (2, 3)", sort(x, 2));
    CHECK_ERROR(wf::ShapeError, "argsort: axis -1 is out of range for shape ()", argsort(wf::zeros<float>({})));
    CHECK_ERROR(wf::ShapeError, "top_k: cannot take 4 elements along axis -1 of shape (2, 3)", top_k(x, 4));
    CHECK_ERROR(wf::ShapeError, "top_k: cannot take -1 elements along axis 0 of shape (2, 3)", top_k(x, -1, 0));
    CHECK_ERROR(wf::ShapeError, "median: axes (1, -1) name an axis twice", median(x, {1, -1}));
    CHECK_ERROR(wf::ShapeError, "searchsorted: the sorted elements must have one axis, not shape (2, 3)",
                searchsorted(x, 1));
}

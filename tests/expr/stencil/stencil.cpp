#include "support/backends.hpp"
#include "support/layouts.hpp"
#include "support/stencils.hpp"
#include "support/weigh_taps.hpp"

#include <cstdint>
#include <initializer_list>
#include <type_traits>

using test::Array;
using test::correlate;
using test::Dims;
using test::Edge;
using test::list;
using test::WeighTaps;
using wf::_;
using wf::Border;
using wf::range;

namespace {

template <class B, int... Radii>
void check_window(const Edge& edge, std::initializer_list<Dims> shapes) {
    const Array weights = WeighTaps<Radii...>::weights();
    for (const Dims& shape : shapes) {
        if (!test::window_fits(shape, weights.shape, edge))
            continue;
        INFO(edge.name());
        const Array values = test::noise(shape, -1000, 1000);
        CHECK_ELEMENTS(wf::stencil<Radii...>(WeighTaps<Radii...>{}, {edge.as<Border>()}, test::tensor<int, B>(values)),
                       correlate(values, weights, edge));
    }
}

auto weigh(const wf::Expression auto& x, const Border& border = {}) {
    return wf::stencil<1, 1>(WeighTaps<1, 1>{}, {border}, x);
}

Array weigh(const Array& x, const Edge& edge = {}) {
    return correlate(x, WeighTaps<1, 1>::weights(), edge);
}

template <int Stages>
auto chain(const wf::Expression auto& x) {
    if constexpr (Stages == 0)
        return x;
    else
        return chain<Stages - 1>(wf::stencil<1>([](auto a, auto b) { return a(-1) + b(1); }, x, x));
}

constexpr auto previous = [](auto w) { return w(-1); };

template <int Stages>
auto residual_chain(const wf::Expression auto& x) {
    if constexpr (Stages == 0)
        return x;
    else
        return residual_chain<Stages - 1>(wf::stencil<1>(previous, x) + x);
}

} // namespace

BACKEND_TEST_CASE("what each border shows beyond the edge") {
    const wf::Tensor<int, B> row = {1, 2, 3, 4};
    const auto two_away = [&](const Border& border) {
        return wf::stencil<2>([](auto w) { return 10 * w(-2) + w(2); }, {.border = border}, row);
    };
    CHECK_ELEMENTS(two_away({}), list({33, 24, 13, 22}));
    CHECK_ELEMENTS(two_away(Border::mirror), list({33, 24, 13, 22}));
    CHECK_ELEMENTS(two_away(Border::reflect), list({23, 14, 14, 23}));
    CHECK_ELEMENTS(two_away(Border::replicate), list({13, 14, 14, 24}));
    CHECK_ELEMENTS(two_away(Border::wrap), list({33, 44, 11, 22}));
    CHECK_ELEMENTS(two_away(Border::constant(9)), list({93, 94, 19, 29}));
}

BACKEND_TEST_CASE("two radii, for every border, and sizes from 1") {
    for (const Edge& edge : test::all_edges)
        check_window<B, 2, 1>(edge,
                              {{1, 1}, {1, 5}, {2, 2}, {5, 3}, {7, 1}, {19, 70}, {6, 21, 3}, {70, 5}, {33, 3, 2}});
}

BACKEND_TEST_CASE("one radius and three") {
    for (const Edge& edge : test::all_edges) {
        if (!test::on_cpu<B> && edge.mode != Edge::reflect && edge.mode != Edge::constant)
            continue;
        check_window<B, 3>(edge, {{1}, {2}, {7}, {131}, {9, 300}});
        check_window<B, 1, 2, 1>(edge, {{1, 1, 1}, {3, 5, 3}, {4, 6, 19}, {3, 7, 5, 2}});
    }
}

TEST_CASE("a stencil of a volume and the map after it are run in bands of lines") {
    const Array weights = WeighTaps<1, 2, 1>::weights();
    const Array values = test::noise({3, 131, 67}, -99, 99);
    const auto x = test::tensor<int>(values);
    for (const Edge& edge : test::all_edges) {
        INFO(edge.name());
        const Array expected = correlate(values, weights, edge);
        const auto once = wf::stencil<1, 2, 1>(WeighTaps<1, 2, 1>{}, {edge.as<Border>()}, x);
        CHECK(test::contains(wf::explain(once), "in bands of lines"));
        CHECK_ELEMENTS(once, expected);
        wf::Tensor<int> flipped = wf::empty<int>(once.shape());
        flip(flipped, 2) = once - wf::Tensor<int>{7};
        CHECK_ELEMENTS(flip(flipped, 2), test::transform(expected, [](auto value) { return value - 7; }));
    }
}

BACKEND_TEST_CASE("tensors arrive as windows and broadcast together, and scalars arrive as scalars") {
    const wf::Tensor<float, B> image = {{1, 2, 4}, {8, 16, 32}};
    const wf::Tensor<std::uint8_t, B> row = {100, 200, 0};
    const auto blend = [](auto a, auto k, auto b) { return a(1, 0) * k + b(-1, 1); };
    CHECK_ELEMENTS(wf::stencil<1, 1>(blend, {Border::constant(3)}, image, 0.5, row),
                   {{2, 3}, {7, 11, 19, 201.5, 1.5, 4.5}});
}

BACKEND_TEST_CASE("a stencil may read bool, half and positions, and may give bool") {
    const wf::Tensor<bool, B> flags = {true, false, true};
    const wf::Tensor<wf::half, B> levels = {0.5, 1.5, 9};
    const auto test_both = [](auto flag, auto level, auto position) { return flag(-1) != (level(1) > position(0)); };
    CHECK_ELEMENTS(wf::stencil<1>(test_both, {Border::constant(1)}, flags, levels, wf::arange(3)), list({0, 0, 0}));
    CHECK_ELEMENTS(wf::stencil<1>(test_both, {Border::constant(1)}, flags, levels, wf::arange(2, 5)), list({1, 0, 0}));
}

BACKEND_TEST_CASE("a view is the whole image, and a slice of a result is not") {
    const Array values = test::noise({12, 20}, 0, 99);
    const auto a = test::tensor<int, B>(values);
    const test::Placement part{{5, 8}, {20, 1}, 2 * 20 + 3};
    CHECK_ELEMENTS(weigh(slice(a, range(2, 7), range(3, 11))), weigh(part.read(values)));
    CHECK_ELEMENTS(slice(weigh(a), range(2, 7), range(3, 11)), part.read(weigh(values)));
    CHECK_ELEMENTS(weigh(slice(weigh(a), range(2, 7), range(3, 11))), weigh(part.read(weigh(values))));
    CHECK_ELEMENTS(reshape(weigh(a), -1), list(weigh(values).values));
    CHECK_ELEMENTS(weigh(slice(a, range(0, 0))), {{0, 20}, {}});
}

BACKEND_TEST_CASE("wrap and valid in one chain") {
    const Array values = test::noise({7, 9}, 0, 99);
    const auto a = test::tensor<int, B>(values);
    CHECK_ELEMENTS(weigh(weigh(a, Border::valid), Border::wrap), weigh(weigh(values, {Edge::valid}), {Edge::wrap}));
    CHECK_ELEMENTS(weigh(weigh(a, Border::wrap), Border::valid), weigh(weigh(values, {Edge::wrap}), {Edge::valid}));
}

BACKEND_TEST_CASE("a stencil may be assigned to its own input") {
    const Array values = test::noise({40, 50}, 0, 99);
    auto a = test::tensor<int, B>(values);
    a = weigh(a);
    CHECK_ELEMENTS(a, weigh(values));
    a = weigh(a, Border::valid);
    CHECK_ELEMENTS(a, weigh(weigh(values), {Edge::valid}));
}

BACKEND_TEST_CASE("fifty stages that each use their input twice") {
    Array expected = test::noise({100}, 0, 99);
    const auto result = chain<50>(test::tensor<std::int64_t, B>(expected));
    for (int stage = 0; stage < 50; ++stage)
        expected = correlate(expected, list({1, 0, 1}), {});
    CHECK_ELEMENTS(result, expected);
    STATIC_REQUIRE(std::is_same_v<decltype(result), const decltype(chain<1>(wf::Tensor<std::int64_t, B>()))>);
}

BACKEND_TEST_CASE("a residual chain of fifty stages keeps its types and its work linear") {
    Array expected = test::noise({100}, 0, 9);
    const auto result = residual_chain<50>(test::tensor<std::int64_t, B>(expected));
    for (int stage = 0; stage < 50; ++stage)
        expected = test::transform(correlate(expected, list({1, 0, 0}), {}), expected, std::plus<>());
    CHECK_ELEMENTS(result, expected);
    STATIC_REQUIRE(sizeof(result) <= sizeof(residual_chain<5>(wf::Tensor<std::int64_t, B>())));
    CHECK(test::contains(wf::explain(result), "1 pass on") == test::on_cpu<B>);
}

BACKEND_TEST_CASE("a lambda's variables start at zero, and take scalars") {
    const Array values = test::noise({5, 6}, 1, 99);
    const auto sum = [](auto w, auto start) {
        decltype(w(0, 0)) total{};
        decltype(w(0, 0) > 0) never{};
        for (int dx = -1; dx <= 1; ++dx)
            total += w(0, dx);
        auto other = w(1, 1);
        other = start;
        return where(never, -1, total + other);
    };
    CHECK_ELEMENTS(wf::stencil<1, 1>(sum, test::tensor<int, B>(values), 1000),
                   test::transform(correlate(values, {{1, 3}, {1, 1, 1}}, {}), [](auto x) { return x + 1000; }));
}

TEST_CASE("a stencil is checked when it is built") {
    const auto image = wf::empty<int>({2, 5});
    CHECK_ERROR(wf::ShapeError, "stencil: needs at least 2 axes, but the shape is (5,)", weigh(slice(image, 0)));
    CHECK_ERROR(wf::ShapeError, "stencil: with Border::valid, a window of 3 does not fit axis 0 of shape (2, 5)",
                weigh(image, Border::valid));
    CHECK_ERROR(wf::ValueError, "stencil: the border value 0.5 does not fit int32",
                weigh(image, Border::constant(0.5)));
    CHECK_ERROR(wf::ValueError, "stencil: offset (0, -2) is outside the radii (1, 1)",
                wf::stencil<1, 1>([](auto w) { return w(0, -2); }, image));
}

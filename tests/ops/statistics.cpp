// The expected values are NumPy 2.4's.

#include "support/backends.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace {

constexpr test::Real no_number = std::numeric_limits<test::Real>::quiet_NaN();
constexpr test::Real endless = std::numeric_limits<test::Real>::infinity();

} // namespace

BACKEND_TEST_CASE("quantile and percentile interpolate between ranks") {
    const wf::Tensor<float, B> x = test::tensor<float, B>({{2, 4}, {7, 1, 15, 3, 2, no_number, 4, 8}});
    CHECK_ELEMENTS(quantile(x, {0, 0.25, 0.5, 1}, 1),
                   {{4, 2}, {1, no_number, 2.5, no_number, 5, no_number, 15, no_number}});
    CHECK_ELEMENTS(percentile(x, std::vector{75}, -1, wf::keepdims), {{1, 2, 1}, {9, no_number}});
    if constexpr (test::on_cpu<B>) {
        const wf::Tensor<int> whole{(1 << 30) + 2, (1 << 30) + 1};
        CHECK(item(quantile(whole, 0.5)) == 1073741825.5);
        CHECK_ELEMENTS(quantile(test::tensor<float>(test::list({1, endless, endless})), {0, 0.75}),
                       test::list({1, endless}));
        CHECK_ERROR(wf::ValueError, "percentile: q must be from 0 to 100, but it is 101", percentile(x, 101));
        CHECK_THROWS_AS(quantile(wf::Tensor<float>(), 0.5), wf::ShapeError);
    }
}

TEST_CASE("quantile has NumPy's thirteen methods") {
    const wf::Tensor<float> x{0, 96, 288, 672};
    const std::array<test::Array, 13> expected{
        test::list({0, 96, 96, 288}),    test::list({0, 96, 192, 288}),   test::list({0, 96, 96, 96}),
        test::list({0, 48, 96, 192}),    test::list({0, 96, 192, 288}),   test::list({0, 84, 192, 336}),
        test::list({36, 120, 192, 264}), test::list({0, 92, 192, 304}),   test::list({0, 93, 192, 300}),
        test::list({0, 96, 96, 96}),     test::list({96, 288, 288, 288}), test::list({48, 192, 192, 192}),
        test::list({0, 96, 288, 288})};
    for (std::size_t method = 0; method < expected.size(); ++method)
        CHECK_ELEMENTS(
            round(quantile(x, {0.125, 0.375, 0.5, 0.625}, {.method = static_cast<wf::QuantileMethod>(method)})),
            expected[method]);
}

BACKEND_TEST_CASE("unique finds the distinct elements and where they are") {
    const wf::Tensor<float, B> x = test::tensor<float, B>({{2, 4}, {3, no_number, 1, 3, no_number, 2, 1, 3}});
    const auto [values, indices, inverse, counts] = unique_all(x, {.equal_nan = true});
    CHECK_ELEMENTS(values, test::list({1, 2, 3, no_number}));
    CHECK_ELEMENTS(indices, test::list({2, 5, 0, 1}));
    CHECK_ELEMENTS(inverse, {{2, 4}, {2, 3, 0, 2, 3, 1, 0, 2}});
    CHECK_ELEMENTS(counts, test::list({2, 1, 3, 2}));
    if constexpr (test::on_cpu<B>) {
        CHECK_ELEMENTS(unique(x), test::list({1, 2, 3, no_number}));
        CHECK_ELEMENTS(unique_counts(x).counts, test::list({2, 1, 3, 1, 1}));
        const auto columns = unique_inverse(wf::Tensor<float>{{2, 1, 2, 1}, {0, 5, 0, 4}}, {.axis = -1});
        CHECK_ELEMENTS(columns.values, {{2, 3}, {1, 1, 2, 4, 5, 0}});
        CHECK_ELEMENTS(columns.inverse_indices, test::list({2, 1, 2, 0}));
        CHECK(unique(wf::zeros<float>({0, 3})).shape() == wf::Shape{0});
    }
}

BACKEND_TEST_CASE("interp joins the samples with lines") {
    const auto floats = [](const test::Array& values) { return test::tensor<float, B>(values); };
    const wf::Tensor<float, B> xp = floats(test::list({0, 2, 2, 6, 7}));
    const wf::Tensor<float, B> fp = floats(test::list({4, 8, 0, 2, endless}));
    const wf::Tensor<float, B> x = floats({{2, 4}, {-1, 0.5, 2, 3, 6, 6.5, 9, no_number}});
    CHECK_ELEMENTS(interp(x, xp, fp), {{2, 4}, {4, 5, 0, 0.5, 2, endless, endless, no_number}});
    CHECK_ELEMENTS(interp(x, xp, fp, {.left = -5, .right = 5}), {{2, 4}, {-5, 5, 0, 0.5, 2, endless, 5, no_number}});
    if constexpr (test::on_cpu<B>) {
        CHECK_ELEMENTS(interp(floats(test::list({0, -3, 15})), floats(test::list({14, 2})), floats(test::list({8, 4})),
                              {.period = 8}),
                       test::list({6, 7, 7}));
        // Floats could not tell these times apart.
        const wf::Tensor<int> times{1 << 30, (1 << 30) + 4};
        CHECK(item(interp((1 << 30) + 1, times, wf::Tensor<float>{0, 8})) == 2);
        CHECK_THROWS_AS(interp(x, xp, x), wf::ShapeError);
    }
}

BACKEND_TEST_CASE("cross, trace and where of one argument are NumPy's") {
    const wf::Tensor<float, B> a{{1, 2, 3}, {0, -1, 5}};
    CHECK_ELEMENTS(cross(a, wf::Tensor<float, B>{4, 5, 7}), {{2, 3}, {-1, 5, -3, -32, 20, 4}});
    if constexpr (test::on_cpu<B>) {
        CHECK_ELEMENTS(cross(transpose(a), wf::Tensor<float>{4, 5, 7}, 0), {{3, 2}, {-1, -32, 5, 20, -3, 4}});
        CHECK_ERROR(wf::ShapeError, "cross: takes vectors of length 3, but axis 0 of shape (2, 3) has 2",
                    cross(a, a, 0));
        CHECK(item(trace(a, 1)) == 7);
        CHECK_ERROR(wf::ShapeError, "trace: needs at least 2 axes, but the shape is (3,)", trace(slice(a, 0)));
        CHECK_ELEMENTS(where(a)[1], test::list({0, 1, 2, 1, 2}));
    }
}

BACKEND_TEST_CASE("packbits and unpackbits take either order of bits") {
    const test::Array bits{{2, 10}, {1, 0, 1, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 1}};
    const wf::Tensor<std::uint8_t, B> x =
        test::tensor<std::uint8_t, B>(test::transform(bits, [](test::Real bit) { return 6 * bit; }));
    const wf::Tensor<std::uint8_t, B> packed = packbits(x, {.axis = 1});
    CHECK_ELEMENTS(packed, {{2, 2}, {177, 128, 7, 64}});
    CHECK_ELEMENTS(unpackbits(packed, {.axis = 1, .count = -6}), bits);
    if constexpr (test::on_cpu<B>) {
        CHECK_ELEMENTS(packbits(x, {.bitorder = wf::BitOrder::little}), test::list({141, 129, 11}));
        CHECK_ELEMENTS(unpackbits(slice(packed, wf::_, 0, wf::newaxis),
                                  {.axis = 0, .count = 17, .bitorder = wf::BitOrder::little}),
                       {{17, 1}, {1, 0, 0, 0, 1, 1, 0, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0}});
        CHECK_THROWS_AS(unpackbits(packed, {.count = -33}), wf::ValueError);
    }
}

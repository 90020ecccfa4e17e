// Softmax and the norms.

#include "nn/layers.hpp"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace {

using test::Array;
using test::Dims;
using test::Real;
using test::layers::arranged;
using test::layers::both_layouts;
using test::layers::Fixture;
using test::layers::given;

/// `function(element, row)` for each element of a matrix.
template <class Function>
Array by_rows(const Array& x, const Function& function) {
    return test::generate(x.shape, [&](const Dims& at) {
        const std::vector<Real>::const_iterator first = x.values.begin() + at[0] * x.shape[1];
        return function(x.at(at), std::vector<Real>(first, first + x.shape[1]));
    });
}

Real softmax_in_row(Real value, const std::vector<Real>& row) {
    Real total = 0;
    for (const Real other : row)
        total += std::exp(other - value);
    return 1 / total;
}

Real standard_in_row(Real value, const std::vector<Real>& row) {
    Real mean = 0;
    Real variance = 0;
    for (const Real other : row)
        mean += other / static_cast<Real>(row.size());
    for (const Real other : row)
        variance += (other - mean) * (other - mean) / static_cast<Real>(row.size());
    return (value - mean) / std::sqrt(variance + 1e-5L);
}

Array plain_lrn(const Array& x, const nn::LrnOptions& options) {
    const auto reach = [&](bool applies) { return applies ? options.size : 1; };
    const Dims window{reach(options.region == nn::LrnRegion::cross_map),
                      reach(options.region == nn::LrnRegion::in_map_2d),
                      reach(options.region != nn::LrnRegion::cross_map)};
    const std::int64_t area = window[0] * window[1] * window[2];
    return test::generate(x.shape, [&](const Dims& at) {
        Real squares = 0;
        test::generate(window, [&](const Dims& tap) {
            Dims from = at;
            for (std::size_t axis = 0; axis < 3; ++axis) {
                from[axis + 1] += tap[axis] - window[axis] / 2;
                if (from[axis + 1] < 0 || from[axis + 1] >= x.shape[axis + 1])
                    return Real{0};
            }
            return squares += x.at(from) * x.at(from);
        });
        const Real alpha = options.alpha / static_cast<Real>(options.scaled ? area : 1);
        return x.at(at) / std::pow(options.k + alpha * squares, static_cast<Real>(options.beta));
    });
}

} // namespace

BACKEND_TEST_CASE("softmax and the norms match PyTorch") {
    const Dims shape{2, 6, 2, 3};
    const wf::Tensor<float, B> planar = test::tensor<float, B>(given(shape));
    const wf::Tensor<float, B> gamma = test::tensor<float, B>(given({6}, 100));
    const wf::Tensor<float, B> beta = test::tensor<float, B>(given({6}, 110));
    const wf::Tensor<float, B> mean = test::tensor<float, B>(given({6}, 120));
    const wf::Tensor<float, B> variance =
        test::tensor<float, B>(test::transform(given({6}, 130), [](Real value) { return std::abs(value); }));
    Fixture rows("norms");
    CHECK_LAYER(nn::softmax(planar, -1), rows.next(shape));
    CHECK_LAYER(nn::log_softmax(planar, 1, {.beta = -0.5}), rows.next(shape));
    CHECK_LAYER(nn::layer_norm(planar, reshape(gamma, {2, 3}), reshape(beta, {2, 3}), 1e-5F), rows.next(shape));
    CHECK_LAYER(nn::l2_normalize(planar), rows.next(shape));
    const wf::Tensor<float, B> faint =
        test::tensor<float, B>(test::transform(given(shape), [](Real value) { return value / 4096; }));
    CHECK_LAYER(nn::mean_stddev_norm(faint), rows.next(shape));
    for (const nn::Layout layout : both_layouts) {
        Fixture results = rows;
        const auto next = [&] { return arranged(results.next(shape), layout); };
        const wf::Tensor<float, B> x = test::tensor<float, B>(arranged(given(shape), layout));
        CHECK_LAYER(nn::instance_norm(x, gamma, beta, {.layout = layout}), next());
        CHECK_LAYER(nn::group_norm(x, 2, gamma, beta, {.layout = layout}), next());
        CHECK_LAYER(nn::batch_norm(x, mean, variance, gamma, beta, {.layout = layout}), next());
        CHECK_LAYER(nn::prelu(x, gamma, {.layout = layout}), next());
        CHECK_LAYER(nn::lrn(x, {.layout = layout}), next());
        CHECK_LAYER(nn::lrn(x, {.size = 4, .alpha = 0.5, .beta = 0.6, .k = 2, .layout = layout}), next());
        for (const nn::LrnRegion region : {nn::LrnRegion::in_map_1d, nn::LrnRegion::in_map_2d})
            CHECK_LAYER(nn::lrn(x, {3, 0.3, 0.5, 1.5, region, true, layout}), next());
    }
}

BACKEND_TEST_CASE("softmax and layer_norm take one pass over rows of any length and offset") {
    for (const Dims& shape : {Dims{0, 5}, Dims{3, 0}, Dims{1, 1}, Dims{37, 3}, Dims{3, 301}}) {
        const Array values = test::transform(test::noise(shape, -40, 40), [](Real value) { return 1000 + value / 4; });
        const wf::Tensor<float, B> x = test::tensor<float, B>(values);
        const wf::Tensor<float, B> ones = test::tensor<float, B>(test::constant({shape[1]}, 1));
        const wf::Tensor<float, B> zeros = test::tensor<float, B>(test::constant({shape[1]}, 0));
        CHECK_LAYER(nn::softmax(x), by_rows(values, softmax_in_row));
        CHECK_LAYER(nn::layer_norm(x, ones, zeros), by_rows(values, standard_in_row), 1e-4);
        CHECK((x.size() == 0 || wf::explain(nn::softmax(x)).starts_with("1 pass")));
        CHECK((x.size() == 0 || wf::explain(nn::layer_norm(x + x, ones, zeros)).starts_with("1 pass")));
    }
    constexpr Real lowest = -std::numeric_limits<Real>::infinity();
    constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
    CHECK_LAYER(nn::softmax(test::tensor<float, B>({{3, 3}, {5, lowest, 5, lowest, lowest, lowest, 1, nan, 2}})),
                Array({3, 3}, {0.5, 0, 0.5, nan, nan, nan, nan, nan, nan}));
}

BACKEND_TEST_CASE("softmax and layer_norm of half accumulate in float") {
    // Both sums are beyond the range of half.
    const wf::Tensor<wf::half, B> level = test::tensor<wf::half, B>(test::constant({1, 1 << 17}, 3));
    CHECK_LAYER(nn::softmax(level), test::constant({1, 1 << 17}, 0x1p-17L), 0);
    const Array values = test::noise({3, 301}, 1000, 1100);
    CHECK_LAYER(nn::layer_norm(test::tensor<wf::half, B>(values)), by_rows(values, standard_in_row), 1e-5);
}

BACKEND_TEST_CASE("lrn has ACL's three regions, scaled or not") {
    const Array planar = test::noise({2, 7, 4, 19}, -9, 9);
    for (const nn::Layout layout : both_layouts) {
        const wf::Tensor<float, B> x = test::tensor<float, B>(arranged(planar, layout));
        for (const nn::LrnRegion region :
             {nn::LrnRegion::cross_map, nn::LrnRegion::in_map_1d, nn::LrnRegion::in_map_2d}) {
            for (const bool scaled : {false, true}) {
                const nn::LrnOptions options{scaled ? 5 : 3, 0.01, 0.5, 1.5, region, scaled, layout};
                CHECK_LAYER(nn::lrn(x, options), arranged(plain_lrn(planar, options), layout));
            }
        }
    }
}

BACKEND_TEST_CASE("folding batch norm scales the weights of each output") {
    const auto check = []<class T>(T /*type*/) {
        const auto vector = [](Real a, Real b) { return test::tensor<T, B>(test::list({a, b})); };
        const Array weights = test::noise({2, 2, 13, 32}, -9, 9);
        const wf::Tensor<T, B> w = test::tensor<T, B>(weights);
        const wf::Tensor<T, B> two = vector(1, -2);
        const nn::FoldedWeights<T, B> folded =
            nn::fold_batch_norm(w, vector(5, 6), two, vector(3, 15), vector(6, -1), vector(0.5, 7), 1.0);
        CHECK_LAYER(folded.weights, test::generate(weights.shape, [&](const Dims& at) {
                        return weights.at(at) * (at[0] == 0 ? 3 : -0.25);
                    }));
        CHECK_LAYER(folded.bias, test::list({12.5, 5}));
        CHECK_ERROR(wf::ShapeError, "fold_batch_norm: gamma must have shape (2,), not (5,)",
                    nn::fold_batch_norm(w, two, two, two, wf::empty<T, B>({5}), two));
    };
    check(0.0F);
    check(wf::half(0));
}

TEST_CASE("norms refuse what does not fit") {
    const wf::Tensor<float> x = wf::ones<float>({2, 4, 3, 6});
    const wf::Tensor<float> four = wf::ones<float>({4});
    const wf::Tensor<float> six = wf::ones<float>({6});
    CHECK_ERROR(wf::ShapeError, "softmax: axis 4 is out of range for shape (2, 4, 3, 6)", nn::softmax(x, 4));
    CHECK_ERROR(wf::ShapeError, "layer_norm: gamma must have the shape of the last axes of (2, 4, 3, 6), not (4,)",
                nn::layer_norm(x, four, four));
    CHECK_ERROR(wf::ShapeError, "layer_norm: beta must have shape (6,), not (4,)", nn::layer_norm(x, six, four));
    CHECK_ERROR(wf::ValueError, "layer_norm: epsilon cannot be negative, but it is -1",
                nn::layer_norm(x, six, six, -1));
    CHECK_ERROR(wf::ShapeError, "batch_norm: the mean must have shape (6,), not (4,)",
                nn::batch_norm(x, four, six, six, six));
    CHECK_ERROR(wf::ShapeError, "group_norm: 4 groups do not divide 6 channels", nn::group_norm(x, 4, six, six));
    CHECK_ERROR(wf::ShapeError, "instance_norm: needs at least 3 axes, but the shape is (6,)",
                nn::instance_norm(six, six, six));
    CHECK_ERROR(wf::ValueError, "lrn: the size must be from 1 to 32767, but is 0", nn::lrn(x, {.size = 0}));
}

BACKEND_TEST_CASE("the norms give 0 for flat data, and lose nothing to an offset") {
    for (const float level : {20000.7F, 0.1F, -3e38F}) {
        CAPTURE(level);
        const auto row = test::tensor<float, B>(test::constant({2, 768}, level));
        CHECK_ELEMENTS(nn::layer_norm(row), test::constant({2, 768}, 0));
        const auto image = test::tensor<float, B>(test::constant({1, 37, 41, 6}, level));
        CHECK_ELEMENTS(nn::instance_norm(image), test::constant({1, 37, 41, 6}, 0));
        CHECK_ELEMENTS(nn::group_norm(image, 2), test::constant({1, 37, 41, 6}, 0));
    }
    const wf::Tensor<float, B> frame = nn::instance_norm(wf::full<float, B>({1, 1081, 1923, 1}, 20000.7F));
    CHECK(wf::item(max(abs(frame))) == 0);
    // Neighbouring floats.
    const Array x = test::transform(test::noise({2, 300}, 0, 3), [](Real steps) { return 20000 + steps / 512; });
    const Array expected = by_rows(x, standard_in_row);
    CHECK_LAYER(nn::layer_norm(test::tensor<float, B>(x)), expected);
    CHECK_LAYER(nn::group_norm(test::tensor<float, B>({{2, 100, 3}, x.values}), 1),
                Array{{2, 100, 3}, expected.values});
}

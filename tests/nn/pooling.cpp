#include "nn/layers.hpp"
#include "support/guarded.hpp"
#include "support/pools.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace {

using test::Array;
using test::Dims;
using test::Real;
using test::layers::arranged;
using test::layers::both_layouts;
using test::layers::Fixture;
using test::layers::given;

template <class T, class B>
void check_pooling_modes(nn::Layout layout) {
    Fixture results("pooling_modes");
    const wf::Tensor<T, B> x = test::tensor<T, B>(arranged(given({1, 2, 6, 6}), layout));
    for (const int padding : {0, 1}) {
        for (const bool ceil_mode : {false, true}) {
            const std::int64_t side = 2 + padding + (ceil_mode ? 1 : 0);
            const auto next = [&] { return arranged(results.next({1, 2, side, side}), layout); };
            nn::PoolOptions options{
                .window = 3, .stride = 2, .padding = padding, .ceil_mode = ceil_mode, .layout = layout};
            CHECK_ELEMENTS(nn::max_pool2d(x, options), next());
            CHECK_LAYER(nn::avg_pool2d(x, options), next());
            for (const bool divides : {false, true}) {
                options.root_mean_square = divides;
                CHECK_LAYER(nn::l2_pool2d(x, options), next());
            }
        }
    }
}

} // namespace

BACKEND_TEST_CASE("each pool matches PyTorch with and without padding, in floor and ceil mode") {
    for (const nn::Layout layout : both_layouts) {
        check_pooling_modes<float, B>(layout);
        check_pooling_modes<wf::half, B>(layout);
    }
}

BACKEND_TEST_CASE("pooling matches PyTorch") {
    for (const nn::Layout layout : both_layouts) {
        Fixture results("pooling");
        const auto next = [&](const Dims& shape) { return arranged(results.next(shape), layout); };
        const wf::Tensor<float, B> x = test::tensor<float, B>(arranged(given({1, 2, 5, 6}), layout));
        const wf::Tensor<float, B> volume = test::tensor<float, B>(arranged(given({1, 2, 3, 4, 5}), layout));
        const nn::PoolOptions overlapping{
            .window = {3, 3}, .stride = {2, 2}, .padding = {1, 1, 1, 1}, .ceil_mode = true, .layout = layout};
        CHECK_LAYER(nn::max_pool2d(x, {.layout = layout}), next({1, 2, 2, 3}));
        CHECK_LAYER(nn::max_pool2d(x, {.stride = 1, .padding = 1, .layout = layout, .dilation = 2}),
                    next({1, 2, 5, 6}));
        CHECK_LAYER(nn::avg_pool2d(x, overlapping), next({1, 2, 3, 4}));
        CHECK_LAYER(nn::avg_pool2d(x, {.padding = 1, .ceil_mode = true, .exclude_padding = true, .layout = layout}),
                    next({1, 2, 3, 4}));
        CHECK_LAYER(nn::l2_pool2d(x, {.window = {2, 3}, .layout = layout}), next({1, 2, 2, 2}));
        CHECK_LAYER(nn::max_pool3d(volume, {.window = {2, 3, 2}, .stride = 2, .padding = 1, .layout = layout}),
                    next({1, 2, 2, 2, 3}));
        CHECK_LAYER(nn::avg_pool3d(volume, {.window = 3, .stride = {1, 2, 2}, .padding = 1, .layout = layout}),
                    next({1, 2, 3, 2, 3}));
        CHECK_LAYER(nn::l2_pool3d(volume, {.layout = layout}), next({1, 2, 1, 2, 2}));
        CHECK_LAYER(nn::global_max_pool(x, {.layout = layout}), next({1, 2, 1, 1}));
        CHECK_LAYER(nn::global_avg_pool(x, {.layout = layout, .keepdims = false}), next({1, 2}));
        CHECK_LAYER(nn::global_l2_pool(x, {.layout = layout}), next({1, 2, 1, 1}));
        CHECK_LAYER(nn::global_l2_pool(x, {.layout = layout, .root_mean_square = true}), next({1, 2, 1, 1}));

        const nn::PooledMaxima<float, B> pooled = nn::max_pool2d_with_indices(x, overlapping);
        CHECK_ELEMENTS(pooled.values, next({1, 2, 3, 4}));
        CHECK_ELEMENTS(pooled.indices, next({1, 2, 3, 4}));
        CHECK_ELEMENTS(nn::max_unpool2d(pooled.values, pooled.indices, {.layout = layout, .output_size = {5, 6}}),
                       next({1, 2, 5, 6}));
    }
}

BACKEND_TEST_CASE("a padded pool is one kernel without a temporary, whatever its sizes") {
    const wf::Tensor<float, B> x = test::tensor<float, B>(test::noise({1, 12, 12, 8}, -9, 9));
    const nn::PoolOptions options{.window = 3, .stride = 2, .padding = 1};
    wf::Tensor<float, B> y = nn::max_pool2d(x);
    y = nn::max_pool2d(x, options);
    const wf::Stats cost = test::cost_of([&] { y = nn::max_pool2d(x, options); });
    CHECK(cost.allocations == 0);
    CHECK(cost.kernels_launched == (test::on_cpu<B> ? 0 : 1));
    CHECK(test::cost_of([&] { y = nn::max_pool2d(x, {.window = 5, .layout = nn::Layout::nchw}); }).programs_built == 0);
    CHECK(test::contains(wf::explain(nn::max_pool2d(x, options)), " 0 bytes of temporaries"));
}

BACKEND_TEST_CASE("max pooling keeps NaN, and takes views and empty batches") {
    constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
    const wf::Tensor<float, B> x = test::tensor<float, B>({{1, 2, 6, 1}, {nan, 1, 2, 3, 4, 5, 6, 7, 8, nan, 9, 0}});
    CHECK_ELEMENTS(nn::max_pool2d(x, {}), Array({1, 1, 3, 1}, {nan, nan, 9}));
    CHECK_ELEMENTS(nn::max_pool2d(flip(x, 2)), Array({1, 1, 3, 1}, {9, nan, nan}));
    CHECK_ELEMENTS(nn::avg_pool2d(wf::empty<float, B>({0, 4, 4, 3})), test::constant({0, 2, 2, 3}, 0));
}

TEST_CASE("threads share a pool, whose windows of the lowest value still have an index") {
    const Array planar = test::noise({1, 40, 1, 90, 120}, -100, 100);
    const nn::Pool3dOptions options{.window = {1, 3, 3}, .stride = {1, 2, 2}, .padding = {0, 1, 1}};
    const test::Threads threads(3);
    CHECK_ELEMENTS(nn::max_pool3d(test::tensor<float>(arranged(planar, options.layout)), options),
                   arranged(test::plain_pools(planar, options, -1000).maxima, options.layout));
    const wf::Tensor<float> lowest = wf::full<float>({1, 1, 2, 1}, -std::numeric_limits<float>::infinity());
    CHECK_ELEMENTS(
        nn::max_pool2d_with_indices(lowest, {.window = {1, 2}, .stride = 1, .padding = {0, 2, 0, 1}}).indices,
        Array({1, 1, 4, 1}, {-1, 0, 0, 1}));
}

TEST_CASE("pooling touches nothing beyond its input and its target") {
    const test::GuardedPages input(1);
    const test::GuardedPages output(1);
    const wf::View<float> x = wf::borrow(input.end<float>() - 105, {1, 5, 7, 3});
    wf::View<float> y = wf::borrow(output.end<float>() - 36, {1, 3, 4, 3});
    y = nn::avg_pool2d(x, {.window = 3, .stride = 2, .padding = 1});
    CHECK_ELEMENTS(y, test::constant({1, 3, 4, 3}, 0));
}

TEST_CASE("pooling refuses what does not fit") {
    const wf::Tensor<float> x = wf::ones<float>({1, 2, 2, 1});
    CHECK_ERROR(
        wf::ShapeError,
        "max_pool2d: a window that spans 3 does not fit an axis of 2 with padding 0 and 0, in the input (1, 2, 2, 1)",
        nn::max_pool2d(x, {.window = 3, .stride = 1}));
    CHECK_ERROR(wf::ValueError, "avg_pool2d: the stride must be from 1 to 2^31 - 1, but is (1, 0)",
                nn::avg_pool2d(x, {.stride = {1, 0}}));
    CHECK_ERROR(wf::ShapeError, "l2_pool3d: the input needs 5 axes, but its shape is (1, 2, 2, 1)", nn::l2_pool3d(x));
    CHECK_ERROR(wf::ShapeError, "max_unpool2d: index 16 is out of range for axis 0 of shape (16,)",
                nn::max_unpool2d(x, wf::full<std::int64_t>({1, 2, 2, 1}, 16)));
}

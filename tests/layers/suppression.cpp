// Soft and adaptive suppression, against plain loops.

#include "nn/layers.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace {

/// Crowded boxes with distinct scores.
struct Crowd {
    static constexpr std::int64_t count = 90;

    test::Array corners = test::noise({count, 4}, 0, 9);
    test::Array boxes =
        test::generate({count, 4}, [&](const test::Dims& at) { return corners.at(at) + (at[1] < 2 ? 0 : 14); });
    test::Array scores = test::generate({count, 3}, [](const test::Dims& at) {
        return static_cast<test::Real>((at[0] * 3 + at[1]) * 101 % 509 + 1) / 512;
    });

    [[nodiscard]] test::Real iou(std::int64_t a, std::int64_t b) const {
        const auto shared = [&](std::int64_t i, std::int64_t j, std::int64_t axis) {
            return std::min(boxes.at({i, axis + 2}), boxes.at({j, axis + 2})) -
                   std::max(boxes.at({i, axis}), boxes.at({j, axis}));
        };
        const auto area = [&](std::int64_t i, std::int64_t j) { return shared(i, j, 0) * shared(i, j, 1); };
        return area(a, b) / (area(a, a) + area(b, b) - area(a, b));
    }
};

} // namespace

BACKEND_TEST_CASE("soft_nms lowers the scores of the boxes that overlap a kept one") {
    const Crowd crowd;
    const wf::Tensor<float, B> boxes = test::tensor<float, B>(crowd.boxes);
    const wf::Tensor<float, B> scores = slice(test::tensor<float, B>(crowd.scores), wf::_, 0);
    for (const bool is_linear : {false, true}) {
        std::vector<test::Real> live = test::elements(scores).values;
        std::vector<test::Real> indices;
        std::vector<test::Real> kept;
        for (auto best = std::ranges::max_element(live); *best > 0.05; best = std::ranges::max_element(live)) {
            const std::int64_t box = best - live.begin();
            indices.push_back(static_cast<test::Real>(box));
            kept.push_back(*best);
            *best = 0;
            for (std::int64_t other = is_linear ? box % 3 : 0; other < Crowd::count; other += is_linear ? 3 : 1) {
                const test::Real iou = crowd.iou(box, other);
                live[static_cast<std::size_t>(other)] *= !is_linear     ? std::exp(-iou * iou / 0.5L)
                                                         : iou > 0.4321 ? 1 - iou
                                                                        : 1;
            }
        }
        const wf::Tensor<std::int32_t, B> labels = wf::arange(90) % 3;
        const nn::SoftNmsResult<float, B> result =
            is_linear ? nn::batched_soft_nms(boxes, scores, labels, {nn::ScoreDecay::linear, 1, 0.4321, 0.05})
                      : nn::soft_nms(boxes, scores, {.score_threshold = 0.05});
        CHECK_ELEMENTS(result.indices, test::list(indices));
        CHECK_LAYER(result.scores, test::list(kept));
    }
    CHECK(nn::soft_nms(boxes, scores, {.max_output = 3}).indices.size() == 3);
    CHECK(nn::soft_nms(boxes, scores, {.score_threshold = 2}).scores.size() == 0);
    CHECK_ERROR(wf::ValueError, "soft_nms: sigma must be positive, but it is 0",
                nn::soft_nms(boxes, scores, {.sigma = 0}));
}

BACKEND_TEST_CASE("eta lowers the threshold of a class with each box that it keeps") {
    const Crowd crowd;
    const wf::Tensor<float, B> boxes = reshape(test::tensor<float, B>(crowd.boxes), {1, -1, 4});
    const wf::Tensor<float, B> scores = reshape(test::tensor<float, B>(crowd.scores), {1, -1, 3});
    std::vector<test::Real> expected;
    for (std::int64_t label = 0; label < 3; ++label) {
        std::vector<std::int64_t> order(Crowd::count);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {}, [&](std::int64_t box) { return -crowd.scores.at({box, label}); });
        std::vector<std::int64_t> kept;
        double threshold = 0.7123;
        for (const std::int64_t box : order) {
            if (std::ranges::any_of(kept, [&](std::int64_t better) { return crowd.iou(box, better) > threshold; }))
                continue;
            kept.push_back(box);
            expected.push_back(crowd.scores.at({box, label}));
            threshold *= threshold > 0.5 ? 0.96 : 1;
        }
    }
    std::ranges::sort(expected, std::ranges::greater{});
    CHECK_ELEMENTS(nn::multiclass_nms(boxes, scores, 0.7123, {.eta = 0.96}).scores, test::list(expected));
    CHECK_THROWS_AS(nn::multiclass_nms(boxes, scores, 0.5, {.eta = 0}), wf::ValueError);
}

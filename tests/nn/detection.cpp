// Anchors, decoding, suppression and regions, against plain loops. Suppression plans its rounds for the backend, so it
// runs on both. The rest are compositions of nodes whose many kernels are slow to build, so they run on the CPU.

#include "nn/layers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <vector>

namespace {

using test::Array;
using test::Dims;
using test::Real;
using Box = std::array<Real, 4>;

struct Scored {
    Box box;
    Real score;
    std::int64_t group;
    std::int64_t place; ///< breaks ties
};

Real overlap(const Box& a, const Box& b) {
    const auto shared = [&](std::size_t i) {
        return std::max<Real>(std::min(a[i + 2], b[i + 2]) - std::max(a[i], b[i]), 0);
    };
    const Real both = shared(0) * shared(1);
    return both / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - both);
}

/// What the greedy choice keeps of one item, the best first.
std::vector<Scored> survivors(std::vector<Scored> all, Real threshold, const nn::MulticlassNmsOptions& options) {
    std::sort(all.begin(), all.end(), [](const Scored& a, const Scored& b) {
        return std::tuple(-a.score, a.place) < std::tuple(-b.score, b.place);
    });
    std::vector<Scored> kept;
    std::vector<std::int64_t> seen(8);
    for (const Scored& next : all) {
        bool is_kept = next.score > options.score_threshold.value_or(-1) && next.group != options.background &&
                       seen[static_cast<std::size_t>(next.group)]++ < options.max_candidates;
        std::int64_t rivals = 0;
        for (std::size_t i = 0; is_kept && i < kept.size(); ++i)
            is_kept = kept[i].group != next.group ||
                      (++rivals < options.max_per_class && overlap(kept[i].box, next.box) <= threshold);
        if (is_kept && std::ssize(kept) < options.max_output)
            kept.push_back(next);
    }
    return kept;
}

Box box_at(const Array& boxes, std::int64_t row) {
    const Real* first = boxes.values.data() + 4 * row;
    return {first[0], first[1], first[2], first[3]};
}

/// Boxes with whole corners, so that every overlap is exact.
Array whole_boxes(const Dims& shape, std::int64_t spread) {
    Array boxes = test::noise(shape, 0, spread, 5);
    for (std::size_t i = 0; i < boxes.values.size(); ++i)
        boxes.values[i] = i % 4 < 2 ? boxes.values[i] : boxes.values[i - 2] + 4 + std::fmod(boxes.values[i], 4);
    return boxes;
}

Array eighths(const Dims& shape, std::int64_t low, std::int64_t high) {
    return test::transform(test::noise(shape, low, high, 3), [](Real value) { return value / 8; });
}

Box decoded(const Box& delta, const Box& anchor, const nn::DecodeOptions& options) {
    Box box{};
    for (std::size_t i = 0; i < 4; ++i) {
        const std::size_t axis = i % 2;
        const Real pixel = options.inclusive ? 1 : 0;
        const Real size = options.centered_anchors ? anchor[axis + 2] : anchor[axis + 2] - anchor[axis] + pixel;
        const Real centre = anchor[axis] + (options.centered_anchors ? 0 : size / 2);
        const Real growth = std::min<Real>(delta[axis + 2] / options.weights[axis + 2], options.max_log_scale);
        const Real middle = centre + delta[axis] / options.weights[axis] * size;
        box[i] = i < 2 ? middle - std::exp(growth) * size / 2 : middle + std::exp(growth) * size / 2 - pixel;
        if (options.coding != nn::BoxCoding::center_size)
            box[i] = anchor[i] + delta[i] / options.weights[i] * (options.coding == nn::BoxCoding::corner ? 1 : size);
        if (options.image_size)
            box[i] = std::clamp<Real>(box[i], 0, static_cast<Real>(options.image_size->shape()[1 - axis]) - pixel);
    }
    return box;
}

template <class B>
Array table_of(const nn::Detections<float, B>& found) {
    const std::array<Array, 5> parts{test::elements(found.boxes), test::elements(found.scores),
                                     test::elements(found.classes), test::elements(found.items),
                                     test::elements(found.indices)};
    return test::generate({found.scores.size(), 8}, [&](const Dims& at) {
        return at[1] < 4 ? parts[0].at(at) : parts[static_cast<std::size_t>(at[1] - 3)].at({at[0]});
    });
}

/// The same table, from a plain loop.
Array detections(const Array& boxes, const Array& scores, const nn::MulticlassNmsOptions& options) {
    const std::int64_t count = scores.shape[1];
    const std::int64_t classes = scores.shape[2];
    std::vector<Real> rows;
    for (std::int64_t item = 0; item < scores.shape[0]; ++item) {
        const auto ranked = [&](std::int64_t box) {
            Dims order(static_cast<std::size_t>(classes));
            std::iota(order.begin(), order.end(), 0);
            std::erase(order, options.background);
            std::sort(order.begin(), order.end(), [&](std::int64_t a, std::int64_t b) {
                return std::tuple(-scores.at({item, box, a}), a) < std::tuple(-scores.at({item, box, b}), b);
            });
            order.resize(static_cast<std::size_t>(options.best_classes));
            return order;
        };
        std::vector<Scored> all;
        for (std::int64_t i = 0; i < (options.best_classes == 0 ? classes : 1) * count; ++i) {
            const std::int64_t row = item * count + i % count;
            all.push_back({box_at(boxes, boxes.shape.size() == 3 ? row : row * classes + i / count),
                           scores.at({item, i % count, options.best_classes == 0 ? i / count : ranked(i)[0]}),
                           i / count, i});
        }
        for (const Scored& kept : survivors(all, 0.25, options)) {
            for (const std::int64_t kind : options.best_classes == 0 ? Dims{kept.group} : ranked(kept.place)) {
                rows.insert(rows.end(), kept.box.begin(), kept.box.end());
                rows.insert(rows.end(), {scores.at({item, kept.place % count, kind}), static_cast<Real>(kind),
                                         static_cast<Real>(item), static_cast<Real>(kept.place % count)});
            }
        }
    }
    return {{std::ssize(rows) / 8, 8}, rows};
}

} // namespace

BACKEND_TEST_CASE("multiclass_nms keeps what a plain loop keeps") {
    const Array scores = eighths({2, 400, 4}, 0, 40);
    const Array shared = whole_boxes({2, 400, 4}, 40);
    const auto check = [&](const Array& boxes, const nn::MulticlassNmsOptions& options) {
        const nn::Detections<float, B> found =
            nn::multiclass_nms(test::tensor<float, B>(boxes), test::tensor<float, B>(scores), 0.25, options);
        CHECK_LAYER(table_of(found), detections(boxes, scores, options), 0);
    };
    check(shared, {});
    check(shared, {.max_output = 7, .background = 0});
    check(shared, {.score_threshold = 4, .max_per_class = 25, .max_candidates = 30});
    check(shared, {.score_threshold = 5});
    check(shared, {.max_output = 9, .background = 2, .best_classes = 2});
    // These overlap so much that the first candidates do not fill the items.
    check(whole_boxes({2, 400, 4, 4}, 1), {.max_output = 6});
}

TEST_CASE("batched_nms suppresses within each label") {
    const Array scores = eighths({800}, 0, 40);
    const Array boxes = whole_boxes({800, 4}, 40);
    const Array labels = test::noise({800}, 0, 2);
    std::vector<Scored> all;
    all.reserve(800);
    for (std::int64_t i = 0; i < 800; ++i)
        all.push_back({box_at(boxes, i), scores.at({i}), static_cast<std::int64_t>(labels.at({i})), i});
    std::vector<Real> indices;
    for (const Scored& kept : survivors(all, 0.5, {.score_threshold = 1}))
        indices.push_back(static_cast<Real>(kept.place));
    const Array sparse = test::transform(labels, [](Real label) { return 1e6L * label - 5; });
    CHECK_ELEMENTS(nn::batched_nms(test::tensor<float>(boxes), test::tensor<float>(scores), test::tensor<float>(sparse),
                                   0.5, {.score_threshold = 1}),
                   test::list(indices));
}

TEST_CASE("decode_boxes has each coding") {
    const Array deltas = eighths({2, 9, 4}, -16, 16);
    const Array anchors = whole_boxes({9, 4}, 20);
    for (const nn::DecodeOptions& options :
         {nn::DecodeOptions{.weights = {10, 9, 5, 4}, .centered_anchors = true},
          nn::DecodeOptions{.max_log_scale = 1, .image_size = wf::WindowSize(20, 30), .inclusive = true},
          nn::DecodeOptions{.weights = {1, 2, 4, 8}, .coding = nn::BoxCoding::corner},
          nn::DecodeOptions{.coding = nn::BoxCoding::corner_size}}) {
        const Array expected = test::generate(deltas.shape, [&](const Dims& at) {
            return decoded(box_at(deltas, at[0] * 9 + at[1]), box_at(anchors, at[1]),
                           options)[static_cast<std::size_t>(at[2])];
        });
        CHECK_LAYER(nn::decode_boxes(test::tensor<float>(deltas), test::tensor<float>(anchors), options), expected);
    }
}

TEST_CASE("generate_proposals decodes, clips and suppresses the best anchors") {
    const Array scores = eighths({2, 4, 5, 3}, 0, 40);
    const Array deltas = eighths({2, 4, 5, 12}, -6, 6);
    const Array anchors = whole_boxes({3, 4}, 3);
    std::vector<Real> rows;
    std::vector<Real> best;
    for (std::int64_t item = 0; item < 2; ++item) {
        std::vector<Scored> all;
        for (std::int64_t i = 0; i < 60; ++i) {
            Box box = box_at(anchors, i % 3);
            for (std::size_t k = 0; k < 4; ++k)
                box[k] += static_cast<Real>(2 * (k % 2 == 0 ? i / 3 % 5 : i / 15));
            box =
                decoded(box_at(deltas, item * 60 + i), box, {.image_size = wf::WindowSize(12, 14), .inclusive = true});
            all.push_back({{box[0], box[1], box[2] + 1, box[3] + 1},
                           scores.values[static_cast<std::size_t>(item * 60 + i)],
                           0,
                           i});
        }
        all = survivors(all, 1, {.max_output = 40});
        std::erase_if(all, [](const Scored& s) { return std::min(s.box[2] - s.box[0], s.box[3] - s.box[1]) < 3.3L; });
        for (const Scored& kept : survivors(all, 0.3L, {.max_output = 8})) {
            rows.insert(rows.end(),
                        {static_cast<Real>(item), kept.box[0], kept.box[1], kept.box[2] - 1, kept.box[3] - 1});
            best.push_back(kept.score);
        }
    }
    const nn::Proposals<float> found =
        nn::generate_proposals(test::tensor<float>(scores), test::tensor<float>(deltas), test::tensor<float>(anchors),
                               {12, 14}, {2, 40, 8, 0.3, 3.3, true});
    CHECK_LAYER(found.boxes, Array({std::ssize(best), 5}, rows));
    CHECK_ELEMENTS(found.scores, test::list(best));
}

TEST_CASE("prior_boxes are in Caffe's order, and yolo_activation spares the sizes") {
    const std::array<Real, 8> sizes{10, 10, 20, 20, 20, 5, 5, 20};
    const Array priors = test::generate({24, 4}, [&](const Dims& at) {
        const std::size_t axis = static_cast<std::size_t>(at[1] % 2);
        const std::int64_t cell = axis == 0 ? at[0] / 4 % 3 : at[0] / 12;
        const Real centre = (static_cast<Real>(cell) + 0.5L) * (axis == 0 ? 20 : 16);
        const Real half = sizes[static_cast<std::size_t>(at[0] % 4 * 2) + axis] / 2;
        return std::clamp<Real>((at[1] < 2 ? centre - half : centre + half) / (axis == 0 ? 60 : 30), 0, 1);
    });
    CHECK_LAYER(nn::prior_boxes({2, 3}, {30, 60}, {{10}, {40}, {1, 4, 0.25}, true, true, {16, 0}}), priors);

    const Array x = eighths({1, 14, 2, 3}, -20, 20);
    CHECK_LAYER(nn::yolo_activation(test::tensor<float>(x), 2, {nn::Layout::nchw}),
                test::generate(x.shape, [&](const Dims& at) {
                    return at[1] % 7 == 2 || at[1] % 7 == 3 ? x.at(at) : 1 / (1 + std::exp(-x.at(at)));
                }));
}

TEST_CASE("roi_pool takes the maxima of bins, and crop_and_resize samples from corner to corner") {
    const Array x = eighths({2, 5, 9, 3}, -40, 10);
    const wf::Tensor<float> images = test::tensor<float>(x);
    const Array boxes({4, 5}, {0, 1, 3, 13, 8, 1, -9, -3, 5, 30, 1, 6, 6, 2, 2, 2, 0, 0, 4, 4});
    const Array pooled = test::generate({4, 2, 4, 3}, [&](const Dims& at) {
        const auto is_in_bin = [&](std::int64_t pixel, std::int64_t column, std::int64_t bin, Real bins) {
            const Real start = std::round(boxes.at({at[0], column}) / 2);
            const Real size = std::max<Real>(std::round(boxes.at({at[0], column + 2}) / 2) - start + 1, 1) / bins;
            return static_cast<Real>(pixel) >= start + std::floor(static_cast<Real>(bin) * size) &&
                   static_cast<Real>(pixel) < start + std::ceil(static_cast<Real>(bin + 1) * size);
        };
        std::vector<Real> values;
        for (std::int64_t i = 0; i < 45 && at[0] != 3; ++i) {
            if (is_in_bin(i / 9, 2, at[1], 2) && is_in_bin(i % 9, 1, at[2], 4))
                values.push_back(x.at({at[0] == 0 ? 0 : 1, i / 9, i % 9, at[3]}));
        }
        return values.empty() ? 0 : *std::max_element(values.begin(), values.end());
    });
    CHECK_ELEMENTS(nn::roi_pool(images, test::tensor<float>(boxes), {{2, 4}, 0.5}), pooled);

    const Array crops({3, 5}, {0, 0, 0, 1, 1, 1, 0.875, 1.25, 0.0625, 0.125, 7, 0, 0, 1, 1});
    for (const bool nearest : {false, true}) {
        const Array expected = test::generate({3, 3, 5, 3}, [&](const Dims& at) -> Real {
            const auto place = [&](std::int64_t column, std::int64_t step, Real steps, Real last) {
                return std::lerp(crops.at({at[0], column}), crops.at({at[0], column + 2}),
                                 static_cast<Real>(step) / steps) *
                       last;
            };
            const auto weight = [&](Real position, std::int64_t pixel) {
                return std::max<Real>(
                    1 - std::abs((nearest ? std::round(position) : position) - static_cast<Real>(pixel)), 0);
            };
            const Real row = place(2, at[1], 2, 4);
            if (row > 4 || at[0] == 2)
                return -7;
            Real total = 0;
            for (std::int64_t i = 0; i < 45; ++i)
                total += weight(row, i / 9) * weight(place(1, at[2], 4, 8), i % 9) * x.at({at[0], i / 9, i % 9, at[3]});
            return total;
        });
        CHECK_LAYER(nn::crop_and_resize(images, test::tensor<float>(crops), {{3, 5}, nearest, -7}), expected);
    }
}

TEST_CASE("the detection layers refuse what does not fit") {
    const wf::Tensor<float> x = test::tensor<float>(test::constant({2, 3, 4}, 1));
    const wf::Tensor<float> images = test::tensor<float>(test::constant({1, 2, 2, 3}, 1));
    CHECK_ERROR(wf::ShapeError, "multiclass_nms: the boxes must be (2, 3, 4) or (2, 3, 4, 4), not (1, 2, 2, 3)",
                nn::multiclass_nms(images, x, 0.5));
    CHECK_ERROR(wf::ValueError, "multiclass_nms: the background must be one of 4 classes, but it is 4",
                nn::multiclass_nms(x, x, 0.5, {.background = 4}));
    CHECK_ERROR(wf::ShapeError,
                "decode_boxes: the last axes of the deltas (2, 3, 4) and the anchors (1, 2, 2, 3) must be 4",
                nn::decode_boxes(x, images));
    CHECK_ERROR(wf::ValueError, "prior_boxes: needs min_sizes, and as many max_sizes or none, but has 1 and 2",
                nn::prior_boxes(1, 8, {{1}, {2, 3}}));
    CHECK_ERROR(wf::ShapeError,
                "yolo_activation: each anchor has 6 channels, which do not divide the 3 of (1, 2, 2, 3)",
                nn::yolo_activation(images, 1));
}

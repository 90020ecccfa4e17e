// Blocks, tuples of indices, boxes and recurrent layers.

#include "nn/layers.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace {

using test::Array;
using test::Dims;
using test::Real;
using test::layers::arranged;
using test::layers::both_layouts;
using test::layers::Fixture;
using test::layers::given;

Real updated(Real old, Real update, nn::ScatterReduction reduction) {
    switch (reduction) {
    case nn::ScatterReduction::add:
        return old + update;
    case nn::ScatterReduction::multiply:
        return old * update;
    case nn::ScatterReduction::max:
        return std::max(old, update);
    case nn::ScatterReduction::min:
        return std::min(old, update);
    default:
        return update;
    }
}

/// Parameter `number` of a recurrent layer, on the host.
wf::Tensor<float> recurrent_parameter(const Dims& shape, std::size_t number) {
    return test::tensor<float>(test::transform(given(shape, 40 * number + 40), [](Real value) { return value / 4; }));
}

} // namespace

BACKEND_TEST_CASE("blocks move between pixels, channels and the batch") {
    const Array planar = given({1, 8, 2, 4});
    const Array batch = test::noise({2, 3, 3, 4}, 1, 99);
    const Array in_batch = test::generate({12, 3, 2, 2}, [&](const Dims& at) {
        const std::int64_t row = at[2] * 2 + at[0] / 6 - 1;
        const std::int64_t column = at[3] * 3 + at[0] / 2 % 3;
        return row < 0 || column >= 4 ? 0 : batch.at({at[0] % 2, at[1], row, column});
    });
    for (const nn::Layout layout : both_layouts) {
        Fixture results("blocks");
        const auto next = [&](const Dims& shape) { return arranged(results.next(shape), layout); };
        const auto load = [&](const Array& array) { return test::tensor<float, B>(arranged(array, layout)); };
        const wf::Tensor<float, B> x = load(planar);
        CHECK_ELEMENTS(nn::depth_to_space(x, 2, {.layout = layout}), next({1, 2, 4, 8}));
        CHECK_ELEMENTS(nn::depth_to_space(x, 2, {nn::BlockOrder::crd, layout}), next({1, 2, 4, 8}));
        CHECK_ELEMENTS(nn::space_to_depth(x, 2, {.layout = layout}), next({1, 32, 1, 2}));
        CHECK_ELEMENTS(nn::space_to_depth(x, 2, {nn::BlockOrder::crd, layout}), next({1, 32, 1, 2}));
        CHECK_ELEMENTS(nn::channel_shuffle(x, 2, {.layout = layout}), next(planar.shape));
        const nn::SpaceToBatchOptions options{.padding = {1, 0, 0, 2}, .layout = layout};
        CHECK_ELEMENTS(nn::space_to_batch(load(batch), {2, 3}, options), arranged(in_batch, layout));
        CHECK_ELEMENTS(nn::batch_to_space(load(in_batch), {2, 3}, options), arranged(batch, layout));
    }
}

BACKEND_TEST_CASE("gather_nd checks each index of a tuple against its own axis") {
    const wf::Tensor<float, B> x = test::tensor<float, B>(test::iota({2, 3, 2}));
    const auto tuples = [](Dims shape, std::vector<Real> values) {
        return test::tensor<std::int64_t, B>({std::move(shape), std::move(values)});
    };
    CHECK_ELEMENTS(nn::gather_nd(x, tuples({2, 2}, {1, -1, 0, 1})), Array({2, 2}, {10, 11, 2, 3}));
    CHECK_ELEMENTS(nn::gather_nd(x, tuples({2, 2}, {2, 1, 0, 0}), {.batch_dims = 1}), test::list({5, 6}));
    const wf::Tensor<std::int64_t, B> beyond = tuples({2, 2}, {0, 3, 1, 0});
    CHECK_ELEMENTS(nn::gather_nd(x, beyond, {.mode = wf::IndexMode::fill, .fill_value = -1}),
                   Array({2, 2}, {-1, -1, 6, 7}));
    CHECK_ERROR(wf::ShapeError, "gather_nd: index 3 is out of range for axis 1 of shape (2, 3, 2)",
                test::elements(nn::gather_nd(x, beyond)));
    CHECK_ELEMENTS(nn::embedding(tuples({2}, {5, 0}), reshape(x, {6, 2})), Array({2, 2}, {10, 11, 0, 1}));
}

BACKEND_TEST_CASE("scatter_nd applies the updates of a slice in order") {
    const Array x = test::noise({4, 4, 3}, -9, 9);
    const Array indices = test::noise({19, 2}, -4, 4, 2);
    const Array updates = test::noise({19, 3}, -3, 3, 3);
    for (const nn::ScatterReduction reduction :
         {nn::ScatterReduction::none, nn::ScatterReduction::add, nn::ScatterReduction::multiply,
          nn::ScatterReduction::max, nn::ScatterReduction::min}) {
        const Array expected = test::generate(x.shape, [&](const Dims& at) {
            Real value = x.at(at);
            for (std::int64_t i = 0; i < 19; ++i) {
                const auto names = [&](std::int64_t axis) {
                    const Real index = indices.at({i, axis});
                    return (index < 0 ? index + 4 : index) == static_cast<Real>(at[static_cast<std::size_t>(axis)]);
                };
                value = names(0) && names(1) ? updated(value, updates.at({i, at[2]}), reduction) : value;
            }
            return value;
        });
        CHECK_LAYER(nn::scatter_nd(test::tensor<float, B>(x), test::tensor<std::int64_t, B>(indices),
                                   test::tensor<float, B>(updates), {reduction, wf::IndexMode::fill}),
                    expected, 0);
    }
}

BACKEND_TEST_CASE("roi_align matches torchvision") {
    const wf::Tensor<float, B> boxes =
        test::tensor<float, B>({{4, 5}, {0, 1, 2, 9, 7, 1, -5, -3, 6, 20, 1, 4, 4, 4.5, 4.25, 0, 11, 1, 18, 6}});
    for (const nn::Layout layout : both_layouts) {
        Fixture results("roi_align");
        const wf::Tensor<float, B> x = test::tensor<float, B>(arranged(given({2, 2, 6, 7}), layout));
        for (const auto& [ratio, aligned] : {std::pair(2, false), std::pair(0, false), std::pair(0, true)})
            CHECK_LAYER(nn::roi_align(x, boxes, {{2, 3}, 0.5, ratio, aligned, layout}),
                        arranged(results.next({4, 2, 2, 3}), layout));
    }
}

BACKEND_TEST_CASE("nms matches torchvision, and has ONNX's limits") {
    const Array numbers = given({400});
    const Array corners = test::generate({300, 4}, [&](const Dims& at) {
        const Real first = 4 * numbers.at({at[0] + at[1] % 2 * 100});
        return at[1] < 2 ? first : first + 3 + std::abs(numbers.at({at[0] + 30 * (at[1] - 1)}));
    });
    const wf::Tensor<float, B> boxes = test::tensor<float, B>(corners);
    const wf::Tensor<float, B> scores = test::tensor<float, B>(given({300}, 7));
    const Array kept = Fixture("nms").all();
    CHECK_ELEMENTS(nn::nms(boxes, scores, 0.25), kept);
    CHECK_ELEMENTS(nn::nms(boxes, scores, 0.25, {.max_output = 5}), Fixture("nms").next({5}));
    Array strong = kept;
    std::erase_if(strong.values, [&](Real box) { return numbers.at({static_cast<std::int64_t>(box) + 7}) <= 1; });
    CHECK_ELEMENTS(nn::nms(boxes, scores, 0.25, {.score_threshold = 1}), test::list(strong.values));
    CHECK(nn::nms(boxes, scores, 0.25, {.score_threshold = 9}).size() == 0);
}

BACKEND_TEST_CASE("RNN and LSTM match PyTorch, and with peepholes ONNX Runtime") {
    const wf::Tensor<float, B> x = test::tensor<float, B>(given({4, 2, 5}));
    const wf::Tensor<float, B> hidden = test::tensor<float, B>(given({2, 3}, 300));
    const wf::Tensor<float, B> cell = test::tensor<float, B>(given({2, 3}, 310));
    const auto& parameter = recurrent_parameter;
    Fixture results("recurrent");

    const nn::RNN<float, B> rnn(parameter({3, 5}, 0), parameter({3, 3}, 1), parameter({3}, 2), parameter({3}, 3));
    nn::RnnResult<float, B> simple = rnn(x, hidden);
    CHECK_LAYER(simple.output, results.next({4, 2, 3}));
    CHECK_LAYER(simple.hidden, results.next({2, 3}));
    simple = nn::RNN<float, B>(parameter({3, 5}, 0), parameter({3, 3}, 1),
                               {.nonlinearity = nn::Nonlinearity::relu, .batch_first = true})(x);
    CHECK_LAYER(simple.output, results.next({4, 2, 3}));
    CHECK_LAYER(simple.hidden, results.next({4, 3}));

    const nn::LSTM<float, B> lstm(parameter({12, 5}, 0), parameter({12, 3}, 1), parameter({12}, 2), parameter({12}, 3));
    const nn::LstmResult<float, B> result = lstm(x, hidden, cell);
    CHECK_LAYER(result.output, results.next({4, 2, 3}));
    CHECK_LAYER(result.hidden, results.next({2, 3}));
    CHECK_LAYER(result.cell, results.next({2, 3}));
    const nn::LSTM<float, B> backwards(parameter({12, 5}, 0), parameter({12, 3}, 1), parameter({12}, 2),
                                       parameter({12}, 3), test::tensor<float>(given({9}, 320)), {.reverse = true});
    CHECK_LAYER(backwards(x).output, results.next({4, 2, 3}));
    CHECK_ELEMENTS(lstm(wf::empty<float, B>({0, 2, 5}), hidden, cell).hidden, given({2, 3}, 300));
    CHECK_ERROR(wf::ShapeError, "LSTM: the input must be (steps, N, 5), but its shape is (2, 3)", lstm(hidden));
    CHECK_ERROR(wf::ShapeError, "RNN: the hidden state must have shape (2, 3), not (4, 2, 5)", rnn(x, x));
}

TEST_CASE("the remaining layers refuse what does not fit") {
    const wf::Tensor<float> x = wf::ones<float>({4, 3, 4, 6});
    const wf::Tensor<std::int64_t> indices = wf::zeros<std::int64_t>({2, 5});
    CHECK_ERROR(wf::ShapeError, "depth_to_space: blocks of (2, 2) do not divide the channels of (4, 3, 4, 6)",
                nn::depth_to_space(x, 2));
    CHECK_ERROR(wf::ShapeError, "space_to_depth: blocks of (2, 2) do not divide the images of (4, 3, 4, 6)",
                nn::space_to_depth(x, 2));
    CHECK_ERROR(wf::ShapeError, "batch_to_space: cannot crop (4, 4, 4, 4) from images of (6, 8)",
                nn::batch_to_space(x, 2, {.padding = 4}));
    CHECK_ERROR(wf::ShapeError,
                "gather_nd: the last axis of the indices (2, 5) must count at most the axes of (4, 3, 4, 6)",
                nn::gather_nd(x, indices));
    CHECK_ERROR(wf::ShapeError, "roi_align: the boxes must be (count, 5), but their shape is (4, 3, 4, 6)",
                nn::roi_align(x, x));
    CHECK_ERROR(wf::ShapeError, "nms: the boxes must be (count, 4), but their shape is (4, 3, 4, 6)",
                nn::nms(x, x, 0.5));
}

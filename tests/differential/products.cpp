// Products of matrices, and convolutions in each algorithm. Except in the inexact families, the operands are small
// whole numbers, so sums are exact in any order.

#include "support/products.hpp"
#include "differential/family.hpp"
#include "nn/conv_cases.hpp"
#include "support/einsum.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace test::products {
namespace {

using convolutions::ConvCase;
using convolutions::ConvMethod;
using std::int64_t;

/// Extents around the sizes of registers, tiles and blocks.
int64_t product_extent(Trial& trial, int64_t most) {
    const int64_t limit = trial.pick<int64_t>({1, 4, 17, 33, 70, 260, most, most});
    return trial.extent(limit / 2 + 1, limit);
}

/// The error that each sum of `terms` products may have. `totals` computes the same sums of their magnitudes.
Array product_bounds(const Trial& trial, const Dims& shape, int64_t terms, const std::function<Array()>& totals) {
    if (!trial.is_inexact())
        return constant(shape, 0);
    return transform(constant(shape, static_cast<Real>(terms)), totals(), sum_error_bound);
}

template <class T, class B>
Operand<T, B> random_matrices(Trial& trial, const Dims& batch, int64_t rows, int64_t columns) {
    Dims shape = random_broadcast(trial, batch);
    shape.insert(shape.end(), {rows, columns});
    return trial.operand<T, B>(shape, -4, 4);
}

template <class T, class B>
void check_matmul(Trial& trial) {
    Dims extents;
    Dims batch;
    // Few results and a long K, which a GPU cuts into parts.
    const bool is_deep = trial.turn(5) == 4;
    do {
        extents = is_deep ? Dims{trial.between(1, 9), trial.extent(1500, 5000), trial.between(1, 12)}
                          : Dims{product_extent(trial, 800), product_extent(trial, 900), product_extent(trial, 600)};
        batch = trial.pick<Dims>({{}, {}, {}, {3}, {2, 3}});
    } while (extents[0] * extents[1] * extents[2] * dense_placement(batch).end >
             (stays_small() ? 60'000 : trial.size(1'000'000, 20'000'000)));
    const Operand<T, B> a = random_matrices<T, B>(trial, batch, extents[0], extents[1]);
    const Operand<T, B> b = random_matrices<T, B>(trial, batch, extents[1], extents[2]);
    const Array expected = matrix_product(a.values, b.values);
    const auto totals = [&] { return matrix_product(magnitudes_of(a.values), magnitudes_of(b.values)); };
    trial.check_within("matmul", trial.result(wf::matmul(a.view, b.view)), expected,
                       product_bounds(trial, expected.shape, extents[1], totals));
}

nn::Layout random_layout(Trial& trial) {
    return trial.pick({nn::Layout::nhwc, nn::Layout::nchw});
}

ConvCase random_conv_case(Trial& trial, std::size_t axes) {
    const int64_t groups = trial.pick<int64_t>({1, 1, 1, 1, 2, 3, 16, 37});
    const bool is_modest = axes == 3 || stays_small();
    const auto channels = [&] {
        return groups > 3 ? trial.pick<int64_t>({1, 1, 1, 2})
                          : trial.extent(1, trial.pick<int64_t>({1, 4, is_modest ? 12 : 20, is_modest ? 8 : 70}));
    };
    ConvCase conv{{trial.between(1, 2)}, {groups * channels(), channels()}, {}, random_layout(trial)};
    Sliding& sliding = conv.sliding;
    sliding.groups = groups;
    for (std::size_t axis = 0; axis < axes; ++axis) {
        conv.weights.push_back(trial.pick<int64_t>({1, 1, 2, 3, 3, 3, 3, 4, is_modest ? 2 : 5, is_modest ? 2 : 7}));
        sliding.stride.push_back(trial.pick<int64_t>({1, 1, 1, 2, 2, 3, 4}));
        sliding.dilation.push_back(trial.pick<int64_t>({1, 1, 1, 1, 2, 3}));
        sliding.before.push_back(trial.pick<int64_t>({0, 0, 1, 1, 2, is_modest ? 3 : 5}));
        sliding.after.push_back(trial.pick<int64_t>({0, 0, 1, 1, 2, is_modest ? 3 : 5}));
        const int64_t reach = (conv.weights.back() - 1) * sliding.dilation[axis] + 1;
        const int64_t least = std::max<int64_t>(1, reach - sliding.before[axis] - sliding.after[axis]);
        conv.input.push_back(least + trial.between(0, trial.pick<int64_t>({0, 3, is_modest ? 4 : trial.size(20, 50)})));
    }
    conv.input.push_back(groups * conv.weights[1]);
    return conv;
}

ConvCase depthwise_case(Trial& trial) {
    const int64_t channels = trial.extent(2, stays_small() ? 20 : 70);
    const int64_t side = stays_small() ? 8 : trial.size(30, 70);
    const int64_t taps = trial.pick<int64_t>({3, 3, 5});
    const int64_t stride = trial.between(1, 2);
    const Dims padding{taps / 2, taps / 2};
    return {{trial.between(1, 2), trial.between(1, side), trial.extent(1, side), channels},
            {channels, 1, taps, taps},
            {{stride, stride}, {1, 1}, padding, padding, channels},
            random_layout(trial)};
}

ConvCase winograd_case(Trial& trial) {
    const std::vector<Dims> kernels{{3, 3}, {5, 5}, {1, 7}, {3, 1}, {1, 3}, {5, 1}, {1, 5}, {7, 1}, {7, 7}, {3, 5}};
    const int64_t most = stays_small() ? 6 : trial.size(20, 40);
    const Dims input{trial.between(1, 2), trial.between(1, most), trial.between(1, most), trial.extent(1, 2 * most)};
    const int64_t outputs = trial.extent(1, 2 * most);
    ConvCase conv =
        convolutions::same_size_case(input, outputs, kernels[trial.turn(kernels.size())], random_layout(trial));
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const int64_t shift = trial.between(0, conv.sliding.before[axis]);
        conv.sliding.before[axis] -= shift;
        conv.sliding.after[axis] += shift + trial.between(0, 1);
    }
    return conv;
}

/// Operands for a convolution. The plain values have their channels last, whatever the layout.
template <class T, class B>
struct ConvOperands {
    Operand<T, B> x;
    Operand<T, B> weights;
    Operand<T, B> bias;

    ConvOperands(Trial& trial, const ConvCase& conv, int64_t outputs)
        : x(trial.operand<T, B>(conv.arranged(trial.numbers<T>(conv.input, -4, 4)))),
          weights(trial.operand<T, B>(conv.weights, -4, 4)), bias(trial.operand<T, B>({outputs}, -9, 9)) {
        if (conv.layout == nn::Layout::nchw)
            x.values = permuted(x.values, conv.input.size() == 4 ? Dims{0, 2, 3, 1} : Dims{0, 2, 3, 4, 1});
        trial.note(conv.describe());
    }
};

/// For what may be computed by Winograd's algorithm.
Tolerance close_to(const Array& expected) {
    return {.absolute = 1e-4L * std::max<Real>(16, greatest_magnitude(expected))};
}

template <class T, class B>
void check_conv2d(Trial& trial, const ConvCase& conv, const std::vector<ConvMethod>& methods) {
    const ConvOperands<T, B> in(trial, conv, conv.weights[0]);
    const Array expected = conv.arranged(convolution(in.x.values, in.weights.values, in.bias.values, conv.sliding));
    const Array bounds =
        product_bounds(trial, expected.shape, conv.weights[1] * conv.weights[2] * conv.weights[3] + 1, [&] {
            return conv.arranged(convolution(magnitudes_of(in.x.values), magnitudes_of(in.weights.values),
                                             magnitudes_of(in.bias.values), conv.sliding));
        });
    for (const ConvMethod& method : methods) {
        trial.note("algorithm and tile " + to_text({static_cast<int>(method.algorithm), method.tile}));
        const Array actual = trial.result(
            nn::conv2d(in.x.view, in.weights.view, in.bias.view, conv.options(method.algorithm, method.tile)));
        if (method.algorithm == nn::ConvAlgorithm::direct || method.algorithm == nn::ConvAlgorithm::gemm)
            trial.check_within("conv2d", actual, expected, bounds);
        else
            trial.check("conv2d", actual, expected, close_to(expected));
    }
}

template <class B>
void check_conv2d(Trial& trial, const ConvCase& conv, const std::vector<ConvMethod>& methods) {
    if (trial.turn(3) == 1)
        check_conv2d<wf::half, B>(trial, conv, methods);
    else
        check_conv2d<float, B>(trial, conv, methods);
}

} // namespace

DIFFERENTIAL_TEST_CASE("matmul", 200, 5) {
    (trial.turn(4) == 1 ? check_matmul<wf::half, B> : check_matmul<float, B>)(trial);
}

DIFFERENTIAL_TEST_CASE("inexact matmul", 45, 1) {
    trial.make_inexact();
    check_matmul<float, B>(trial);
}

// The CPU has other loops for each of these kinds of shape, and they compute their epilogues in other ways.
DIFFERENTIAL_TEST_CASE("skinny matmul with an epilogue", 300, 2) {
    const int64_t few = trial.between(1, 8);
    const int64_t many = stays_small() ? trial.between(512, 700) : trial.extent(512, 6000);
    const int64_t some = trial.between(2, 70);
    const std::vector<Dims> kinds{{1, many, some},
                                  {some, many, 1},
                                  {1, some, many},
                                  {few, many, trial.between(1, 8)},
                                  {many, few, trial.between(1, 8)},
                                  {few, trial.between(1, 8), trial.between(1, 8)}};
    const Dims& extents = kinds[trial.turn(kinds.size())];
    const Dims batch =
        &extents == &kinds.back() ? trial.pick<Dims>({{}, {some}, {some, few}}) : trial.pick<Dims>({{}, {}, {1}, {2}});
    const Operand<float, B> a = random_matrices<float, B>(trial, batch, extents[0], extents[1]);
    const Operand<float, B> b = random_matrices<float, B>(trial, batch, extents[1], extents[2]);
    const Array sums = matrix_product(a.values, b.values);
    const Operand<float, B> c = trial.operand<float, B>(random_broadcast(trial, sums.shape), -9, 9);
    const Array expected = generate(sums.shape, [&](const Dims& at) { return sums.at(at) + c.values.at(at); });
    trial.check("matmul + c", wf::matmul(a.view, b.view) + c.view, expected, Tolerance{});
}

DIFFERENTIAL_TEST_CASE("einsum", 400, 3) {
    const std::string letters = "abcdE";
    const Array extents = trial.noise({5}, 1, 4);
    std::vector<std::string> terms(static_cast<std::size_t>(trial.between(1, 4)));
    std::vector<Array> arrays;
    std::vector<wf::View<const float, B>> views;
    std::string subscripts;
    std::string output;
    for (std::string& term : terms) {
        const std::size_t broadcast = trial.bits() % 12;
        Dims shape(trial.bits() % 5);
        for (int64_t& extent : shape) {
            const std::size_t label = trial.bits() % letters.size();
            term += letters[label];
            extent = label == broadcast ? 1 : static_cast<int64_t>(extents.values[label]);
            if (output.find(letters[label]) == std::string::npos && trial.one_in(3))
                output.insert(trial.bits() % (output.size() + 1), 1, letters[label]);
        }
        subscripts += term + (&term == &terms.back() ? "->" : ",");
        const Operand<float, B> operand = trial.operand<float, B>(shape, -3, 3);
        arrays.push_back(operand.values);
        views.push_back(operand.view);
    }
    subscripts += output;
    trial.check(subscripts.c_str(), einsum_of<B>(subscripts, views), einstein_sum(terms, output, arrays), Tolerance{});
}

DIFFERENTIAL_TEST_CASE("convolutions", 300, 4) {
    check_conv2d<B>(trial, random_conv_case(trial, 2), convolutions::general_methods());
}

DIFFERENTIAL_TEST_CASE("depthwise convolutions", 60, 3) {
    check_conv2d<B>(trial, depthwise_case(trial), {{nn::ConvAlgorithm::automatic}});
}

DIFFERENTIAL_TEST_CASE("Winograd convolutions", 90, 2, 12) {
    check_conv2d<B>(trial, winograd_case(trial), convolutions::winograd_methods());
}

DIFFERENTIAL_TEST_CASE("inexact convolutions", 60, 1) {
    trial.make_inexact();
    if (trial.turn(3) == 2)
        check_conv2d<float, B>(trial, winograd_case(trial), convolutions::winograd_methods());
    else
        check_conv2d<float, B>(trial, trial.turn(3) == 0 ? random_conv_case(trial, 2) : depthwise_case(trial),
                               convolutions::general_methods());
}

DIFFERENTIAL_TEST_CASE("transposed convolutions", 200, 2) {
    ConvCase conv = random_conv_case(trial, 2);
    const nn::ConvOptions forward = conv.options(nn::ConvAlgorithm::automatic);
    conv.input[3] = conv.weights[0];
    Dims extra;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        Sliding& sliding = conv.sliding;
        extra.push_back(trial.between(0, std::max(sliding.stride[axis], sliding.dilation[axis]) - 1));
        sliding.after[axis] -= extra[axis];
        const int64_t cut =
            sliding.before[axis] + sliding.after[axis] - (conv.weights[axis + 2] - 1) * sliding.dilation[axis];
        conv.input[axis + 1] =
            std::max<int64_t>(0, (cut + sliding.stride[axis] - 1) / sliding.stride[axis]) + trial.between(1, 5);
    }
    const ConvOperands<float, B> in(trial, conv, conv.weights[1] * forward.groups);
    const Array expected =
        conv.arranged(transposed_convolution(in.x.values, in.weights.values, in.bias.values, conv.sliding));
    trial.check(
        "conv_transpose2d",
        nn::conv_transpose2d(
            in.x.view, in.weights.view, in.bias.view,
            {forward.stride, forward.padding, {extra[0], extra[1]}, forward.dilation, forward.groups, conv.layout}),
        expected, close_to(expected));
}

DIFFERENTIAL_TEST_CASE("conv3d", 60, 1) {
    const ConvCase conv = random_conv_case(trial, 3);
    const auto& [stride, dilation, before, after, groups] = conv.sliding;
    const ConvOperands<float, B> in(trial, conv, conv.weights[0]);
    const Array expected = conv.arranged(convolution(in.x.values, in.weights.values, list({0}), conv.sliding));
    const nn::Conv3dOptions options{{stride[0], stride[1], stride[2]},
                                    {before[0], before[1], before[2], after[0], after[1], after[2]},
                                    {dilation[0], dilation[1], dilation[2]},
                                    groups,
                                    conv.layout};
    trial.check("conv3d", nn::conv3d(in.x.view, in.weights.view, options), expected, close_to(expected));
}

} // namespace test::products

// What loading rewrites for speed, and the plans that passes keep from run to run.

#include "model/onnx_writer.hpp"
#include "support/backends.hpp"
#include "support/products.hpp"

#include <weft/model.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace {

namespace onnx = test::onnx;
using test::Array;
using test::Real;

Array first_output(const wf::Model<>& model, const Array& x) {
    return test::elements(model(test::tensor<float>(x)).get<float>(0));
}

} // namespace

TEST_CASE("written-out attention is one pass, unless its softmax runs along another axis") {
    const Array x = test::sixteenths({1, 2, 7, 8}, 0);
    const Array mask = test::sixteenths({7}, 1);
    for (const std::int64_t axis : {-1, 2}) {
        onnx::Graph graph;
        graph.input("x", x.shape).constant("mask", mask).scalar("two", 2);
        graph.add("Transpose", {"x"}, {"keys"}, {onnx::integers("perm", {0, 1, 3, 2})});
        graph.add("MatMul", {"x", "keys"}, {"a"}).add("Div", {"a", "two"}, {"b"}).add("Add", {"mask", "b"}, {"c"});
        graph.add("Softmax", {"c"}, {"d"}, {onnx::integer("axis", axis)}).add("MatMul", {"d", "x"}, {"y"});
        const wf::Model<> model(graph.outputs({"y"}).model());
        const Real error = test::greatest_error(first_output(model, x), test::attention(x, x, x, mask, 0.5));
        CHECK(test::contains(wf::explain(model), "fused attention") == (axis == -1));
        CHECK((error < 1e-6) == (axis == -1));
    }
}

BACKEND_TEST_CASE("attention in half precision is within a few roundings, even if its operands are beyond half") {
    const Array x = test::transform(test::sixteenths({2, 3, 70, 40}, 0), [](Real v) { return v / 3; });
    const Array mask = test::sixteenths({70}, 1);
    onnx::Graph graph;
    graph.input("q", x.shape).input("k", x.shape).input("v", x.shape).constant("mask", mask);
    graph.add("Transpose", {"k"}, {"keys"}, {onnx::integers("perm", {0, 1, 3, 2})});
    graph.add("MatMul", {"q", "keys"}, {"a"}).add("Add", {"a", "mask"}, {"b"});
    graph.add("Softmax", {"b"}, {"c"}, {onnx::integer("axis", -1)}).add("MatMul", {"c", "v"}, {"y"});
    const wf::Model<B> model(graph.outputs({"y"}).model(), {.precision = wf::Precision::half});
    const auto check = [&](const Array& q, const Array& k) {
        const auto out = model(test::tensor<float, B>(q), test::tensor<float, B>(k), test::tensor<float, B>(x));
        CHECK(test::greatest_error(test::elements(out.template get<float>(0)), test::attention(q, k, x, mask, 1)) <
              (test::on_cpu<B> ? 1e-6 : 0x1p-11));
    };
    check(x, x);
    check(test::transform(x, [](Real v) { return v * 0x1p20; }), test::transform(x, [](Real v) { return v / 0x1p20; }));
    // In half, the only score that is not 0 would be minus infinity.
    check(test::constant(x.shape, -0x1p-19),
          test::generate(x.shape, [](const test::Dims& at) { return at[2] == 5 && at[3] == 0 ? 0x1p17 : 0; }));
    CHECK(test::contains(wf::explain(model), "fused attention"));
}

TEST_CASE("floats meet int8 and half weights that are never widened") {
    const Array weights = test::noise({40, 20}, -128, 127);
    const Array scales = test::generate({20}, [](const test::Dims& at) { return 1 << at[0] % 3; });
    const Array last = test::noise({20, 17}, -2, 2, 2);
    onnx::Graph graph;
    graph.input("x", {-1, 40}).constant<std::int8_t>("w", weights).constant("scales", scales);
    graph.add("DequantizeLinear", {"w", "scales"}, {"real"}).add("MatMul", {"x", "real"}, {"y"});
    graph.constant<wf::half>("last", last).add("Sign", {"y"}, {"signs"});
    graph.add("Cast", {"signs"}, {"halves"}, {onnx::integer("to", 10)}).add("MatMul", {"halves", "last"}, {"z"});
    const wf::Model<> model(graph.outputs({"y", "z"}).model());
    for (const std::int64_t rows : {1, 9}) {
        const Array x = test::noise({rows, 40}, -9, 9);
        const Array sums = test::matrix_product(x, weights);
        const Array y = test::generate(sums.shape, [&](const test::Dims& at) { return sums.at(at) * scales.at(at); });
        const wf::ModelOutputs<wf::Cpu> out = model(test::tensor<float>(x));
        CHECK_ELEMENTS(out.get<float>(0), y);
        CHECK_ELEMENTS(out.get<wf::half>(1),
                       test::matrix_product(test::transform(y, [](Real v) { return (v > 0) - (v < 0); }), last));
    }
    CHECK(test::contains(wf::explain(model), "weft.ScaledMatMul"));
}

TEST_CASE("denormal weights count as 0, and the least normal ones as themselves") {
    onnx::Graph graph;
    graph.input("x", {1, 1}).constant("w", {{1, 2}, {0x1p-127, 0x1p-126}}).add("MatMul", {"x", "w"}, {"y"});
    CHECK(first_output(wf::Model<>(graph.outputs({"y"}).model()), {{1, 1}, {0x1p100}}).values ==
          std::vector<Real>{0, 0x1p-26});
}

TEST_CASE("a convolution takes over the padding before it, and its plan follows the threads and the inputs") {
    const Array weights = test::noise({24, 8, 2, 3}, -4, 4);
    const Array bias = test::iota({24});
    onnx::Graph graph;
    graph.input("x", {1, 8, 30, 31}).constant("w", weights).constant("bias", bias);
    graph.constant<std::int64_t>("widths", test::list({0, 0, 1, 2, 0, 0, 0, 1})).add("Pad", {"x", "widths"}, {"wide"});
    graph.add("Conv", {"wide", "w", "bias"}, {"y"}, {onnx::integers("pads", {1, 0, 0, 1})});
    const wf::Model<> model(graph.outputs({"y"}).model());
    const int threads = wf::num_threads();
    std::uint32_t seed = 0;
    for (const int count : {1, 1, 3}) {
        wf::set_num_threads(count);
        const Array x = test::noise({1, 30, 31, 8}, -4, 4, ++seed);
        const Array expected = test::convolution(x, weights, bias, {{1, 1}, {1, 1}, {2, 2}, {0, 2}});
        CHECK(test::difference(first_output(model, test::permuted(x, {0, 3, 1, 2})),
                               test::permuted(expected, {0, 3, 1, 2}))
                  .empty());
    }
    wf::set_num_threads(threads);
    CHECK(!test::contains(wf::explain(model), "Pad"));
}

TEST_CASE("a transposed convolution whose windows abut multiplies all the taps of a line at once") {
    const Array x = test::noise({2, 3, 4, 5}, -4, 4);
    const Array weights = test::noise({5, 3, 3, 2}, -4, 4, 2);
    const Array bias = test::iota({3});
    onnx::Graph graph;
    graph.input("x", {2, 5, 3, 4}).constant("w", weights).constant("bias", bias);
    graph.add("ConvTranspose", {"x", "w", "bias"}, {"y"}, {onnx::integers("strides", {2, 2})});
    const Array expected = test::transposed_convolution(x, weights, bias, {{2, 2}, {1, 1}, {0, 0}, {0, 0}});
    CHECK(test::difference(first_output(wf::Model<>(graph.outputs({"y"}).model()), test::permuted(x, {0, 3, 1, 2})),
                           test::permuted(expected, {0, 3, 1, 2}))
              .empty());
}

TEST_CASE("layers run band by band as a chain, whatever the threads") {
    const Array x = test::noise({2, 13, 150, 1}, -2, 2);
    const Array first = test::noise({64, 1, 3, 1}, -2, 2, 2);
    const Array slopes = test::generate({64}, [](const test::Dims& at) { return (at[0] % 5 - 2) / 2.0L; });
    const Array second = test::noise({64, 1, 3, 3}, -2, 2, 3);
    const Array third = test::noise({3, 64, 1, 1}, -1, 1, 4);
    onnx::Graph graph;
    graph.input("x", {2, 1, 13, 150}).constant("first", first).constant("slopes", {{64, 1, 1}, slopes.values});
    graph.constant("second", second).constant("third", third).constant("bias", test::iota({64}));
    graph.add("Conv", {"x", "first"}, {"a"}, {onnx::integers("pads", {2, 0, 0, 0})});
    graph.add("PRelu", {"a", "slopes"}, {"b"});
    graph.add("Conv", {"b", "second", "bias"}, {"c"},
              {onnx::integers("pads", {1, 1, 1, 1}), onnx::integer("group", 64)});
    graph.add("MaxPool", {"c"}, {"d"}, {onnx::integers("kernel_shape", {2, 1}), onnx::integers("strides", {2, 3})});
    const wf::Model<> model(graph.add("Conv", {"d", "third"}, {"y"}).outputs({"y"}).model());

    Array b = test::convolution(x, first, test::constant({64}, 0), {{1, 1}, {1, 1}, {2, 0}, {0, 0}});
    for (std::size_t i = 0; i < b.values.size(); ++i)
        b.values[i] *= b.values[i] > 0 ? 1 : slopes.values[i % 64];
    const Array c = test::convolution(b, second, test::iota({64}), {{1, 1}, {1, 1}, {1, 1}, {1, 1}, 64});
    const Array d = test::generate({2, 6, 50, 64}, [&](const test::Dims& at) {
        return std::max(c.at({at[0], 2 * at[1], 3 * at[2], at[3]}), c.at({at[0], 2 * at[1] + 1, 3 * at[2], at[3]}));
    });
    const Array y = test::convolution(d, third, test::constant({3}, 0), {{1, 1}, {1, 1}, {0, 0}, {0, 0}});
    const int threads = wf::num_threads();
    for (const int count : {1, 2, 5}) {
        wf::set_num_threads(count);
        CHECK(test::difference(first_output(model, test::permuted(x, {0, 3, 1, 2})), test::permuted(y, {0, 3, 1, 2}))
                  .empty());
        CHECK(test::contains(wf::explain(model), "a chain of"));
    }
    wf::set_num_threads(threads);
}

TEST_CASE("narrow heads of one image are one convolution, and so are the depthwise ones after them") {
    const Array x = test::noise({1, 5, 6, 7}, -3, 3);
    onnx::Graph graph;
    graph.input("x", {1, 7, 5, 6});
    std::vector<Array> expected;
    for (const std::int64_t count : {1, 4}) {
        const auto named = [&](const char* name) { return name + std::to_string(count); };
        const Array mix = test::noise({count, 7, 1, 1}, -3, 3, static_cast<std::uint32_t>(count));
        const Array taps = test::noise({count, 1, 3, 3}, -3, 3, 7);
        graph.constant(named("mix"), mix).constant(named("taps"), taps).constant(named("bias"), test::iota({count}));
        graph.add("Conv", {"x", named("mix")}, {named("a")});
        graph.add("Conv", {named("a"), named("taps"), named("bias")}, {named("y")}, {onnx::integer("group", count)});
        const Array mixed = test::convolution(x, mix, test::constant({count}, 0), {{1, 1}, {1, 1}, {0, 0}, {0, 0}});
        expected.push_back(
            test::convolution(mixed, taps, test::iota({count}), {{1, 1}, {1, 1}, {0, 0}, {0, 0}, count}));
    }
    const wf::Model<> model(graph.outputs({"y1", "y4"}).model());
    const wf::ModelOutputs<wf::Cpu> out = model(test::tensor<float>(test::permuted(x, {0, 3, 1, 2})));
    CHECK_ELEMENTS(out.get<float>(0), test::permuted(expected[0], {0, 3, 1, 2}));
    CHECK_ELEMENTS(out.get<float>(1), test::permuted(expected[1], {0, 3, 1, 2}));
    CHECK(test::contains(wf::explain(model), "to float (1, 3, 4, 5), depthwise"));
}

BACKEND_TEST_CASE("a convolution of volumes runs as one of images") {
    const Array x = test::noise({2, 4, 7, 3, 5}, -4, 4);
    for (const std::int64_t side : {1, 2}) {
        const Array weights = test::noise({6, 2, 3, side, side}, -4, 4, 1);
        onnx::Graph graph;
        graph.input("x", x.shape).constant("w", weights);
        graph.add("Conv", {"x", "w"}, {"y"},
                  {onnx::integers("strides", {2, 1, 1}), onnx::integers("dilations", {2, 1, 1}),
                   onnx::integers("pads", {3, 0, 0, 1, 0, 0}), onnx::integer("group", 2)});
        const wf::Model<B> model(graph.outputs({"y"}).model());
        const Array expected = test::convolution(test::permuted(x, {0, 2, 3, 4, 1}), weights, test::constant({6}, 0),
                                                 {{2, 1, 1}, {2, 1, 1}, {3, 0, 0}, {1, 0, 0}, 2});
        CHECK_ELEMENTS(model(test::tensor<float, B>(x)).template get<float>(0),
                       test::permuted(expected, {0, 4, 1, 2, 3}));
    }
}

TEST_CASE("a plan finishes one branch of small products before it begins the next") {
    onnx::Graph graph;
    graph.input("x", {1, 20}).constant("a", test::noise({20, 20}, -1, 1)).constant("b", test::noise({20, 30}, -1, 1));
    graph.constant("c", test::noise({30, 30}, -1, 1));
    graph.add("MatMul", {"x", "a"}, {"a1"}).add("MatMul", {"a1", "a"}, {"a2"}).add("MatMul", {"a2", "a"}, {"a3"});
    graph.add("MatMul", {"x", "b"}, {"b1"}).add("MatMul", {"b1", "c"}, {"b2"}).add("MatMul", {"b2", "c"}, {"b3"});
    const wf::Model<> model(graph.outputs({"a3", "b3"}).model());
    std::string branches;
    const wf::Tensor<float> x = wf::ones<float>({1, 20});
    const wf::Profile profile = wf::profile([&] { model(x); });
    for (const auto& pass : profile.passes)
        branches += test::contains(pass.description, "(1, 20)") ? 'a' : 'b';
    CHECK((branches == "aaabbb" || branches == "bbbaaa"));
}

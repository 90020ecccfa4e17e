// What loading and planning do: fusion, memory, and branches on data.

#include "model/onnx_writer.hpp"
#include "support/backends.hpp"
#include "support/products.hpp"

#include <weft/model.hpp>

#include <cmath>

namespace {

namespace onnx = test::onnx;
using test::Array;
using test::Real;

test::Sliding same_size() {
    return {{1, 1}, {1, 1}, {1, 1}, {1, 1}};
}

Array rectified(const Array& x) {
    return test::transform(x, [](Real value) { return std::max<Real>(value, 0); });
}

/// A convolution, a batch norm that doubles, a residual and a ReLU, three times over.
std::vector<char> residual_model(const Array& weights) {
    onnx::Graph graph;
    graph.input("x0", {-1, 4, 6, 6}).constant("w", weights).constant("shift", test::iota({4}));
    graph.constant("zero", test::constant({4}, 0)).constant("quarter", test::constant({4}, 0.25));
    graph.constant("one", test::constant({4}, 1));
    for (int layer = 0; layer < 3; ++layer) {
        const std::string n = std::to_string(layer);
        graph.add("Conv", {"x" + n, "w"}, {"c" + n}, {onnx::integers("pads", {1, 1, 1, 1})});
        graph.add("BatchNormalization", {"c" + n, "one", "shift", "zero", "quarter"}, {"b" + n},
                  {onnx::real("epsilon", 0)});
        graph.add("Add", {"b" + n, "x" + n}, {"s" + n}).add("Relu", {"s" + n}, {"x" + std::to_string(layer + 1)});
    }
    return graph.outputs({"x3"}).model();
}

Array residual_result(const Array& planar, const Array& weights) {
    Array x = test::permuted(planar, {0, 2, 3, 1});
    const Array doubled = test::transform(weights, [](Real value) { return 2 * value; });
    for (int layer = 0; layer < 3; ++layer)
        x = rectified(test::transform(test::convolution(x, doubled, test::iota({4}), same_size()), x, std::plus()));
    return test::permuted(x, {0, 3, 1, 2});
}

} // namespace

BACKEND_TEST_CASE("a layer is one pass, and repeating a run takes and builds nothing") {
    const Array weights = test::noise({4, 4, 3, 3}, -1, 1);
    const wf::Model<B> model(residual_model(weights));
    for (const std::int64_t batch : {1, 2, 1}) {
        const Array images = test::noise({batch, 4, 6, 6}, -3, 3);
        const wf::Tensor<float, B> x = test::tensor<float, B>(images);
        CHECK_ELEMENTS(model(x).template get<float>(0), residual_result(images, weights));
        const wf::Stats again = test::cost_of([&] { model(x); });
        CHECK(again.allocations == 0);
        CHECK(again.programs_built == 0);
    }
    const std::string plan = wf::explain(model);
    CHECK(test::contains(plan, "3 passes"));
    CHECK(test::contains(plan, "conv2d, add, add, maximum to float (1, 6, 6, 4)"));
}

BACKEND_TEST_CASE("half precision keeps float at both ends, and constants beyond its range") {
    const std::vector<char> file = onnx::Graph()
                                       .input("x", {2, 2})
                                       .constant("small", {{2, 2}, {1, 2, 3, 4}})
                                       .constant("large", {{2, 2}, {131072, 0, 0, 1}})
                                       .add("MatMul", {"x", "small"}, {"a"})
                                       .add("Relu", {"a"}, {"b"})
                                       .add("MatMul", {"b", "large"}, {"y"})
                                       .outputs({"y"})
                                       .model();
    const wf::Model<B> model(file, {.precision = wf::Precision::half});
    CHECK_ELEMENTS(model(wf::Tensor<float, B>{{1, 1}, {-2, 1}}).template get<float>(0),
                   {{2, 2}, {524288, 6, 131072, 0}});
    CHECK(test::contains(wf::explain(model), "to half") == !test::on_cpu<B>);
}

BACKEND_TEST_CASE("written-out activations and norms are recognised") {
    const std::vector<onnx::Message> last_axis{onnx::integers("axes", {-1})};
    onnx::Graph graph;
    graph.input("x", {3, 40}).scalar("root2", std::sqrt(2.0L)).scalar("one", 1).scalar("half", 0.5).scalar("two", 2);
    graph.add("Div", {"x", "root2"}, {"a"}).add("Erf", {"a"}, {"b"}).add("Add", {"b", "one"}, {"c"});
    graph.add("Mul", {"x", "c"}, {"d"}).add("Mul", {"d", "half"}, {"gelu"});
    graph.add("ReduceMean", {"x"}, {"mean"}, last_axis)
        .add("Sub", {"x", "mean"}, {"e"})
        .add("Pow", {"e", "two"}, {"f"});
    graph.add("ReduceMean", {"f"}, {"g"}, last_axis).add("Add", {"g", "one"}, {"h"}).add("Sqrt", {"h"}, {"i"});
    const wf::Model<B> model(graph.add("Div", {"e", "i"}, {"norm"}).outputs({"gelu", "norm"}).model());

    // Each row alternates between 1 and -3, so its mean is -1 and its variance 4.
    const Array x = test::generate({3, 40}, [](const test::Dims& at) { return at[1] % 2 == 0 ? 1 : -3; });
    const wf::ModelOutputs<B> out = model(test::tensor<float, B>(x));
    const Array gelu = test::transform(x, [](Real v) { return v * (1 + std::erf(v / std::sqrt(2.0L))) / 2; });
    const Array norm = test::transform(x, [](Real v) { return (v + 1) / std::sqrt(5.0L); });
    CHECK(test::greatest_error(test::elements(out.template view<float>(0)), gelu) < 1e-6);
    CHECK(test::greatest_error(test::elements(out.template view<float>(1)), norm) < 1e-6);
    CHECK(test::contains(wf::explain(model), "2 passes"));
    CHECK(test::contains(wf::explain(model), ": gelu to float"));
    CHECK(test::contains(wf::explain(model), "weft.Standardize"));
}

TEST_CASE("a long formula with shared parts is right at every length") {
    onnx::Graph graph;
    graph.input<std::int32_t>("v0", {-1, -1}).scalar<std::int32_t>("three", 3).scalar<std::int32_t>("top", 1000);
    for (int step = 0; step < 40; ++step) {
        const std::string n = std::to_string(step);
        graph.add("Mul", {"v" + n, "three"}, {"a" + n})
            .add("Sub", {"a" + n, "v" + std::to_string(step / 2)}, {"b" + n});
        graph.add("Mod", {"b" + n, "top"}, {"v" + std::to_string(step + 1)});
    }
    const wf::Model model(graph.outputs({"v40"}).model());
    for (const test::Dims& shape : {test::Dims{1, 1}, {3, 17}, {2, 1031}, {70, 65}}) {
        std::vector<Array> v{test::noise(shape, 0, 999)};
        for (std::size_t step = 0; step < 40; ++step)
            v.push_back(test::transform(v[step], v[step / 2],
                                        [](Real a, Real b) { return std::fmod(3 * a - b + 1000, 1000); }));
        CHECK_ELEMENTS(model(test::tensor<std::int32_t>(v[0])).get<std::int32_t>(0), v[40]);
    }
}

BACKEND_TEST_CASE("a convolution between conversions multiplies bytes") {
    const Array weights = test::noise({4, 4, 3, 3}, -9, 9);
    onnx::Graph graph;
    graph.input<std::uint8_t>("x", {1, 4, 5, 5}).constant<std::int8_t>("w", weights);
    graph.scalar("step", 0.5).scalar<std::uint8_t>("zero", 7).scalar("wide", 8).scalar<std::int8_t>("none", 0);
    graph.add("DequantizeLinear", {"x", "step", "zero"}, {"a"}).add("DequantizeLinear", {"w", "step", "none"}, {"b"});
    graph.add("Conv", {"a", "b"}, {"c"}, {onnx::integers("pads", {1, 1, 1, 1})});
    const wf::Model<B> model(graph.add("QuantizeLinear", {"c", "wide", "zero"}, {"y"}).outputs({"y"}).model());

    const Array x = test::noise({1, 4, 5, 5}, 0, 255);
    const Array centred = test::transform(test::permuted(x, {0, 2, 3, 1}), [](Real v) { return v - 7; });
    const Array sums =
        test::permuted(test::convolution(centred, weights, test::constant({4}, 0), same_size()), {0, 3, 1, 2});
    CHECK_ELEMENTS(
        model(test::tensor<std::uint8_t, B>(x)).template get<std::uint8_t>(0),
        test::transform(sums, [](Real sum) { return std::clamp<Real>(std::nearbyint(sum / 32) + 7, 0, 255); }));
    CHECK(test::contains(wf::explain(model), "1 pass "));
}

TEST_CASE("a transposed convolution gives its bias to the pixels that no tap reaches") {
    onnx::Graph graph;
    graph.input("x", {1, 1, 2}).constant("w", {{1, 2, 1}, {2, 3}}).constant("bias", test::list({10, 20}));
    graph.add("ConvTranspose", {"x", "w", "bias"}, {"y"}, {onnx::integers("strides", {2})});
    CHECK_ELEMENTS(wf::Model(graph.outputs({"y"}).model())(test::tensor<float>({{1, 1, 2}, {1, 2}})).get<float>(0),
                   {{1, 2, 3}, {12, 10, 14, 23, 20, 26}});
}

BACKEND_TEST_CASE("a run follows its own data through branches and loops") {
    // While x < 10 it doubles x, and collects each value. It then adds or subtracts what it began with.
    onnx::Graph body;
    body.input<std::int64_t>("step", {}).input<bool>("on", {}).input("v", {1});
    body.add("Add", {"v", "v"}, {"next"}).add("Less", {"next", "ten"}, {"still"}).outputs({"still", "next", "v"});
    const auto branch = [](const char* type) {
        return onnx::Graph().add(type, {"last", "twice"}, {"r"}).outputs({"r"});
    };
    onnx::Graph graph;
    graph.input("x", {1}).input<bool>("adds", {}).scalar("ten", 10);
    graph.add("If", {"adds"}, {"y"}, {branch("Add").attribute("then_branch"), branch("Sub").attribute("else_branch")});
    graph.add("Add", {"x", "x"}, {"twice"}).add("Less", {"x", "ten"}, {"starts"});
    graph.add("Loop", {"", "starts", "x"}, {"last", "all"}, {body.attribute("body")});
    const wf::Model<B> model(graph.outputs({"y", "all"}).model());

    for (const int number : {6, 2, 7, 3, 2, 6, 1}) {
        for (const bool adds : {true, false}) {
            Array all({0, 1}, {});
            int last = number;
            for (; last < 10; last *= 2, ++all.shape[0])
                all.values.push_back(last);
            const wf::ModelOutputs<B> out = model(test::tensor<float, B>(test::constant({1}, number)),
                                                  test::tensor<bool, B>(test::constant({}, adds)));
            CHECK_ELEMENTS(out.template view<float>("y"), test::constant({1}, last + (adds ? 2 : -2) * number));
            CHECK_ELEMENTS(out.template view<float>("all"), all);
        }
    }
}

TEST_CASE("the body ends a loop that was given no condition, after collecting many values") {
    onnx::Graph body;
    body.input<std::int64_t>("step", {}).input<bool>("on", {}).input("v", {});
    body.add("Add", {"v", "one"}, {"next"}).add("Less", {"next", "top"}, {"still"}).outputs({"still", "next", "v"});
    onnx::Graph graph;
    graph.input("x", {}).scalar<std::int64_t>("most", 1000).scalar("one", 1).scalar("top", 400);
    graph.add("Loop", {"most", "", "x"}, {"last", "all"}, {body.attribute("body")});
    const wf::Model model(graph.outputs({"all"}).model());
    for (const int start : {100, 0, 100}) {
        CHECK_ELEMENTS(model(test::tensor<float>(test::constant({}, start))).get<float>(0),
                       test::generate({400 - start}, [&](const test::Dims& at) { return start + at[0]; }));
    }
}

TEST_CASE("a loop that is too long to keep as a plan still runs") {
    onnx::Graph body;
    body.input<std::int64_t>("step", {}).input<bool>("on", {}).input("v", {1, 1});
    body.add("MatMul", {"v", "one"}, {"same"}).add("Add", {"same", "one"}, {"next"}).outputs({"on", "next"});
    onnx::Graph graph;
    graph.input("x", {-1, 1}).scalar<std::int64_t>("count", 52'000).constant("one", test::constant({1, 1}, 1));
    const wf::Model model(
        graph.add("Loop", {"count", "", "x"}, {"y"}, {body.attribute("body")}).outputs({"y"}).model());
    CHECK_ELEMENTS(model(wf::Tensor<float>{{5}}).get<float>(0), test::constant({1, 1}, 52'005));
}

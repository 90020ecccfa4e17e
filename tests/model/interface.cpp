// What a program sees of a model: names, types, errors, threads and operators of its own.

#include "model/onnx_writer.hpp"
#include "support/backends.hpp"
#include "support/products.hpp"

#include <weft/model.hpp>

#include <atomic>
#include <thread>

namespace {

namespace onnx = test::onnx;

/// `y = x w + b`, and `x` itself.
std::vector<char> affine_model() {
    return onnx::Graph()
        .input("x", {-1, 3})
        .input("b", {2})
        .constant("w", test::iota({3, 2}))
        .add("MatMul", {"x", "w"}, {"xw"})
        .add("Add", {"xw", "b"}, {"y"})
        .outputs({"y", "x"})
        .model();
}

test::Array affine_result(const test::Array& x, const test::Array& b) {
    const test::Array product = test::matrix_product(x, test::iota({3, 2}));
    return test::generate(product.shape, [&](const test::Dims& at) { return product.at(at) + b.at({at[1]}); });
}

} // namespace

BACKEND_TEST_CASE("a model takes any expressions, by name or by position") {
    const wf::Model<B> model(affine_model());
    const test::Array bias = test::list({10, 20});
    const wf::Tensor<float, B> b = test::tensor<float, B>(bias);
    const wf::Tensor<float, B> x = test::tensor<float, B>(test::iota({3, 3}));

    const wf::ModelOutputs<B> first = model.run({{"b", b}, {"x", x}});
    CHECK_ELEMENTS(model(transpose(x), b).template get<float>(0),
                   affine_result(test::permuted(test::iota({3, 3}), {1, 0}), bias));
    CHECK_ELEMENTS(model(slice(x, wf::range(2, 3)), b).template get<float>(0),
                   affine_result({{1, 3}, {6, 7, 8}}, bias));
    CHECK_ELEMENTS(model(x, b + 1).template get<float>(0), affine_result(test::iota({3, 3}), test::list({11, 21})));
    CHECK(model(wf::empty<float, B>({0, 3}), b).template get<float>("y").shape() == wf::Shape{0, 2});
    // Later runs have not changed the first, and an output never shares the memory of an input.
    CHECK_ELEMENTS(first.template view<float>("y"), affine_result(test::iota({3, 3}), bias));
    wf::Tensor<float, B> passed = model(x, b).template get<float>("x");
    passed = b;
    CHECK_ELEMENTS(x, test::iota({3, 3}));
}

TEST_CASE("a model describes its tensors, and names what it expected") {
    const wf::Model model(affine_model());
    REQUIRE(model.inputs().size() == 2);
    CHECK(model.inputs()[0].name == "x");
    CHECK(model.inputs()[0].type == "float");
    CHECK(model.inputs()[0].shape == wf::Shape{-1, 3});
    CHECK(model.inputs()[0].axis_names == std::vector<std::string>{"n", ""});
    CHECK(model.outputs()[0].name == "y");

    const wf::Tensor<float> x = {{1, 2, 3}};
    const wf::Tensor<float> b = {1, 2};
    CHECK_ERROR(wf::ShapeError, R"(Model: the input "x" must be float (n, 3), but it is float (2,))", model(b, b));
    CHECK_ERROR(wf::ValueError, R"(Model: the input "b" must be float (2,), but it is int32 (2,))",
                model(x, wf::Tensor<int>{1, 2}));
    CHECK_ERROR(wf::ValueError, R"(Model: the input "b", float (2,), is missing)", model(x));
    CHECK_ERROR(wf::ValueError, R"(Model: it gets 3 inputs, but its inputs are "x", "b")", model(x, b, b));
    CHECK_ERROR(wf::ValueError, R"(Model: there is no input "X"; the inputs are "x", "b")", model.run({{"X", x}}));
    CHECK_ERROR(wf::ValueError, R"(Model: the input "x" is given twice)", model.run({{"x", x}, {"x", x}}));
    CHECK_ERROR(wf::ValueError, R"(Model: there is no output "z"; the outputs are "y", "x")",
                model(x, b).get<float>("z"));
    CHECK_ERROR(wf::ValueError, R"(Model: there is no output -1; the outputs are "y", "x")",
                model(x, b).get<float>(-1));
    CHECK_ERROR(wf::ValueError, R"(Model: the output "y" is float, not double)", model(x, b).get<double>(0));
}

BACKEND_TEST_CASE("an error in a run names the operation, and the model runs on") {
    const wf::Model<B> model(onnx::Graph()
                                 .input<std::int64_t>("ids", {2})
                                 .constant("table", test::iota({3, 2}))
                                 .add("Gather", {"table", "ids"}, {"rows"})
                                 .outputs({"rows"})
                                 .model());
    using Ids = wf::Tensor<std::int64_t, B>;
    CHECK_ERROR(wf::ShapeError, R"(Model: Gather "node 0": gather: index 3 is out of range for axis 0 of shape (3, 2))",
                model(Ids{0, 3}));
    CHECK_ELEMENTS(model(Ids{-1, 0}).template get<float>(0), {{2, 2}, {4, 5, 0, 1}});
}

BACKEND_TEST_CASE("several threads run one model") {
    const wf::Model<B> model(affine_model());
    std::atomic<int> wrong = 0;
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
        threads.emplace_back([&, thread] {
            for (int run = 0; run < 40; ++run) {
                const test::Array x =
                    test::noise({2 + run % 2, 3}, -9, 9, static_cast<std::uint32_t>(100 * thread + run));
                const test::Array b = test::constant({2}, thread);
                const wf::ModelOutputs<B> out = model(test::tensor<float, B>(x), test::tensor<float, B>(b));
                wrong += test::difference(out.template view<float>(0), affine_result(x, b)).empty() ? 0 : 1;
            }
        });
    }
    for (std::thread& thread : threads)
        thread.join();
    CHECK(wrong == 0);
}

BACKEND_TEST_CASE("a user's operator runs on real tensors, and may decide its shapes") {
    const std::vector<char> file = onnx::Graph()
                                       .input("x", {4})
                                       .add("Add", {"x", "x"}, {"doubled"})
                                       .add("com.example.Above", {"", "doubled"}, {"kept"}, {onnx::real("limit", 4)})
                                       .add("Add", {"kept", "kept"}, {"y"})
                                       .outputs({"y"})
                                       .model();
    std::vector<wf::View<const float, B>> seen;
    const auto above = [&](wf::OperatorCall<B>& call) {
        const wf::View<const float, B> x = call.template input<float>(call.has_input(0) ? 0 : 1);
        seen.push_back(x);
        call.output(compress(x > static_cast<float>(call.real("limit")), x));
    };
    const wf::Model<B> model(file, {.operators = {{"com.example.Above", above}}});
    using Floats = wf::Tensor<float, B>;
    CHECK_ELEMENTS(model(Floats{1, 2, 3, 4}).template get<float>(0), test::list({12, 16}));
    CHECK_ELEMENTS(model(Floats{5, 0, 0, 0}).template get<float>(0), test::list({20}));
    CHECK_ELEMENTS(model(Floats{0, 0, 0, 0}).template get<float>(0), test::list({}));
    CHECK_ELEMENTS(model(Floats{7, 0, 8, 0}).template get<float>(0), test::list({28, 32}));
    REQUIRE(seen.size() == 4);
    CHECK_ELEMENTS(seen[0], test::list({2, 4, 6, 8}));
}

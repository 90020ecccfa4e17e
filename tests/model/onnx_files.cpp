// The ONNX reader: functions, external data, and files that are damaged or hostile.

#include "io/files.hpp"
#include "model/onnx_writer.hpp"
#include "support/backends.hpp"

#include <weft/model.hpp>

#include <filesystem>
#include <fstream>

namespace {

namespace onnx = test::onnx;

std::string refusal_of(const std::vector<char>& bytes) {
    return test::cause_of([&] { return wf::Model(bytes); });
}

onnx::Message function_of(const std::string& name, const std::vector<onnx::Message>& nodes) {
    return onnx::Message().add(1, name).add(10, "local").add(4, "in").add(5, "out").add_all(7, nodes);
}

/// `y = x + w`, where the two floats of `w` are in another file.
std::string with_external_data(const std::string& location, const std::string& offset = "4") {
    const auto entry = [](const char* key, const std::string& value) {
        return onnx::Message().add(1, key).add(2, value);
    };
    onnx::Graph graph;
    onnx::Message weights = onnx::Message().add(1, 2).add(2, 1).add(8, "w").add(14, 1);
    graph.message.add(5, weights.add(13, entry("location", location)).add(13, entry("offset", offset)));
    return graph.input("x", {2}).add("Add", {"x", "w"}, {"y"}).outputs({"y"}).file();
}

} // namespace

TEST_CASE("a model's own functions take their caller's attributes") {
    const onnx::Message reference = onnx::Message().add(1, "alpha").add(21, "slope");
    const onnx::Message leaky =
        function_of("Leaky", {onnx::node("LeakyRelu", {"in"}, {"out"}, {reference})}).add(11, onnx::real("slope", 0.5));
    const wf::Model model(onnx::Graph()
                              .input("x", {2})
                              .add("local.Leaky", {"x"}, {"a"})
                              .add("local.Leaky", {"a"}, {"y"}, {onnx::real("slope", 3)})
                              .outputs({"y"})
                              .model({leaky}));
    CHECK_ELEMENTS(model(wf::Tensor<float>{-4, 4}).get<float>(0), test::list({-6, 4}));
}

TEST_CASE("Resize multiplies an extent by its scale in float, as ONNX Runtime does") {
    onnx::Graph graph;
    graph.input("x", {70}).constant("scales", test::list({0.7})).add("Resize", {"x", "", "scales"}, {"y"});
    const wf::Model model(graph.outputs({"y"}).model());
    CHECK(model(wf::zeros<float>({70})).get<float>(0).shape() == wf::Shape{49});
}

TEST_CASE("external data stays in the folder of the model") {
    const test::Folder folder;
    const std::filesystem::path inner = folder / "model";
    std::filesystem::create_directory(inner);
    const std::array<float, 3> floats{0, 10, 20};
    for (const std::filesystem::path& path : {folder / "secret", inner / "data"})
        std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(floats.data()), sizeof(floats));
    std::filesystem::create_symlink(folder / "secret", inner / "link");
    const auto load = [&](const std::string& bytes) {
        std::ofstream(inner / "net.onnx", std::ios::binary) << bytes;
        return wf::Model(inner / "net.onnx");
    };

    CHECK_ELEMENTS(load(with_external_data("data"))(wf::Tensor<float>{1, 2}).get<float>(0), test::list({11, 22}));
    for (const std::string& location : {std::string("../secret"), (folder / "secret").string(), std::string("link")})
        CHECK(test::contains(test::cause_of([&] { load(with_external_data(location)); }), "lies outside the folder"));
    CHECK(test::contains(test::cause_of([&] { load(with_external_data("absent")); }), "cannot be found"));
    CHECK(test::contains(test::cause_of([&] { load(with_external_data("data", "8")); }), "truncated"));
    const std::string bytes = with_external_data("data");
    CHECK(test::contains(refusal_of({bytes.begin(), bytes.end()}), "must be loaded by its path"));
}

TEST_CASE("a model that is inconsistent is refused, with the place") {
    const auto start = [] { return onnx::Graph().input("x", {2, 3}).outputs({"y"}); };
    CHECK(refusal_of(start().add("Add", {"x", "z"}, {"y"}).model()) ==
          R"(Add "node 0": the tensor "z" is not defined)");
    CHECK(refusal_of(start().add("Relu", {"x"}, {"y"}).add("Abs", {"x"}, {"y"}).model()) ==
          R"(the tensor "y" is defined twice)");
    CHECK(refusal_of(start().add("Add", {"x", "z"}, {"y"}).add("Relu", {"y"}, {"z"}).model()) ==
          R"(Relu "node 1": the graph has a cycle through "y")");
    CHECK(refusal_of(start().add("MatMul", {"x", "x"}, {"y"}).model()) ==
          R"(MatMul "node 0": matmul: cannot multiply (2, 3) by (2, 3), since 3 columns meet 2 rows)");
    CHECK(test::contains(refusal_of(start().add("Fold", {"x"}, {"a"}).add("my.Op", {"a"}, {"y"}).model()),
                         "not supported: Fold, my.Op."));
    const onnx::Message endless = function_of("F", {onnx::node("local.F", {"in"}, {"out"})});
    CHECK(test::contains(refusal_of(start().add("local.F", {"x"}, {"y"}).model({endless})), "cyclic"));
    CHECK(test::contains(refusal_of(start().input("big", {1 << 20, 1 << 20}).model()), "limit of 2^32 elements"));
    CHECK(test::contains(refusal_of({'P', 'K', 3, 4}), "a zip archive"));
}

TEST_CASE("loading leaves work for later that would take long") {
    onnx::Graph graph;
    graph.input("x", {1}).constant<std::int64_t>("shape", test::list({1 << 16, 1 << 16}));
    graph.add("ConstantOfShape", {"shape"}, {"zeros"}).add("Exp", {"zeros"}, {"y"});
    CHECK(wf::Model(graph.outputs({"y"}).model()).outputs().size() == 1);
}

TEST_CASE("every truncation of a model is refused, and any damage at most throws") {
    const std::vector<char> whole = onnx::Graph()
                                        .input("x", {1, 2, 3, 3})
                                        .constant("w", test::iota({2, 2, 1, 1}))
                                        .add("Conv", {"x", "w"}, {"c"}, {onnx::integers("strides", {1, 2})})
                                        .add("Softmax", {"c"}, {"y"}, {onnx::integer("axis", 1)})
                                        .outputs({"y"})
                                        .model();
    int loaded = 0;
    for (std::size_t position = 0; position < whole.size(); ++position) {
        CHECK_THROWS_AS(wf::Model(std::span(whole).first(position)), wf::IoError);
        for (const int change : {1, 2, 8, 128}) {
            std::vector<char> damaged = whole;
            damaged[position] = static_cast<char>(damaged[position] ^ change);
            loaded += test::message_of<wf::IoError>([&] { return wf::Model(damaged); }) == "nothing was thrown" ? 1 : 0;
        }
    }
    CHECK(loaded >= 4 * 16); // the weights may be anything
}

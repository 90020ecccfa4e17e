// ONNX's DFT and STFT, against the definition.

#include "support/fourier.hpp"
#include "model/onnx_writer.hpp"
#include "support/backends.hpp"
#include "support/products.hpp"

#include <weft/model.hpp>

#include <cmath>
#include <complex>
#include <numbers>
#include <string>

namespace {

/// The numbers whose parts lie in the last axis of an output.
template <class B>
test::Signal paired_output(const wf::Tensor<float, B>& pairs, const wf::Shape& shape) {
    const wf::Tensor<float> host = wf::to<wf::Cpu>(pairs);
    REQUIRE(host.shape().back() == 2);
    return test::Signal(wf::borrow(reinterpret_cast<const std::complex<float>*>(host.data()), shape));
}

} // namespace

BACKEND_TEST_CASE("a model's STFT and DFT keep complex numbers as pairs") {
    namespace onnx = test::onnx;
    onnx::Graph graph;
    graph.input("x", {2, 20, 1}).scalar<std::int64_t>("step", 4).constant("window", test::constant({8}, 0.5));
    graph.scalar<std::int64_t>("length", 6);
    graph.add("STFT", {"x", "step", "window"}, {"frames"});
    graph.add("DFT", {"frames", "length"}, {"y"}, {onnx::integer("inverse", 1)});
    const wf::Model<B> model(graph.outputs({"frames", "y"}).model());

    const wf::Tensor<float> x = test::white_noise<float>({2, 20, 1});
    const test::Signal frames(wf::borrow(x.data(), {2, 4, 8}, {20, 4, 1}));
    const test::Signal spectra = frames.transformed(2, 8, -1, 0.5, 5);
    const auto outputs = model(wf::to<B>(x));
    CHECK(test::relative_error(paired_output<B>(outputs.template get<float>(0), {2, 4, 5}), spectra) < 4e-7);
    CHECK(test::relative_error(paired_output<B>(outputs.template get<float>(1), {2, 6, 5}),
                               spectra.transformed(1, 6, 1, 1.0 / 6)) < 4e-7);
}

BACKEND_TEST_CASE("a written-out atan2 is PyTorch's for a spectrum, and otherwise follows its formula") {
    namespace onnx = test::onnx;
    constexpr double pi = std::numbers::pi;
    onnx::Graph graph;
    graph.input("x", {1, 4, 2}).scalar<std::int64_t>("real", 0).scalar<std::int64_t>("imaginary", 1);
    graph.scalar("zero", 0).scalar("pi", pi).add("DFT", {"x"}, {"spectrum"});
    for (const std::string of : {"x", "spectrum"}) {
        graph.add("Gather", {of, "real"}, {of + ".re"}, {onnx::integer("axis", -1)});
        graph.add("Gather", {of, "imaginary"}, {of + ".im"}, {onnx::integer("axis", -1)});
        graph.add("Div", {of + ".im", of + ".re"}, {of + ".ratio"}).add("Atan", {of + ".ratio"}, {of + ".a"});
        graph.add("Add", {of + ".a", "pi"}, {of + ".above"}).add("Sub", {of + ".a", "pi"}, {of + ".below"});
        graph.add("Greater", {of + ".im", "zero"}, {of + ".up"}).add("Less", {of + ".re", "zero"}, {of + ".left"});
        graph.add("Where", {of + ".up", of + ".above", of + ".below"}, {of + ".turned"});
        graph.add("Where", {of + ".left", of + ".turned", of + ".a"}, {of + ".phase"});
    }
    const wf::Model<B> model(graph.outputs({"spectrum.phase", "x.phase"}).model());

    // Its spectrum is -2, -1 + i, 0, -1 - i.
    const auto outputs = model(wf::Tensor<float, B>{{{-1, 0}, {-1, 0}, {0, 0}, {0, 0}}});
    const test::Array phases = test::elements(outputs.template get<float>(0));
    CHECK(phases.values[2] == 0);
    CHECK(test::greatest_error(phases, {{1, 4}, {pi, 0.75 * pi, 0, -0.75 * pi}}) < 2e-6);
    constexpr float half_turn = std::numbers::pi_v<float>;
    CHECK_ELEMENTS(outputs.template get<float>(1), test::Array{{1, 4}, {-half_turn, -half_turn, NAN, NAN}});
}

// ONNX's DFT and STFT, against the definition.

#include "support/fourier.hpp"
#include "model/onnx_writer.hpp"
#include "support/backends.hpp"

#include <weft/model.hpp>

#include <complex>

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

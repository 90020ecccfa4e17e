#include "support/backends.hpp"

#include <weft/io.hpp>
#include <weft/nn.hpp>

#include <cstdint>

namespace {

// The layers and the input are those of make_quantized_lstm.py.
template <class T>
wf::Tensor<T> lstm_pattern(const wf::Shape& shape, int seed, int gain = 1) {
    wf::Tensor<T> made = wf::empty<T>(shape);
    for (int i = 0; i < made.size(); ++i)
        made.data()[i] = static_cast<T>(((7 * i * i + 31 * i + 57 * seed) % 255 - 127) * gain);
    return made;
}

wf::nn::QuantizedLstmParameters lstm_parameters(bool is_projected) {
    const auto gate = [&](int number) {
        wf::nn::QuantizedLstmGate made{lstm_pattern<std::int8_t>({12, 7}, 1 + number), 0.004F,
                                       lstm_pattern<std::int8_t>({12, is_projected ? 5 : 12}, 5 + number), 0.005F,
                                       lstm_pattern<std::int32_t>({12}, 13 + number, 90)};
        made.peephole_scale = 2e-5F;
        made.norm_scale = 5e-5F;
        made.sum_scale = 3e-4F;
        if (!is_projected && number != 2)
            made.peephole_weights = lstm_pattern<std::int16_t>({12}, 9 + number, 200);
        if (is_projected)
            made.norm_weights = lstm_pattern<std::int16_t>({12}, 17 + number, 250);
        return made;
    };
    wf::nn::QuantizedLstmParameters p{.forget_gate = gate(1),
                                      .cell_gate = gate(2),
                                      .output_gate = gate(3),
                                      .input = {0.015F, 5},
                                      .output = {0.008F, -3}};
    if (!is_projected) {
        p.input_gate = gate(0);
        return p;
    }
    p.projection_weights = lstm_pattern<std::int8_t>({5, 12}, 21);
    p.projection_scale = 0.006F;
    p.projection_bias = lstm_pattern<std::int32_t>({5}, 22, 20);
    p.unprojected = {0.007F, 9};
    p.cell_clip = 0.9F;
    p.projection_clip = 0.7F;
    return p;
}

} // namespace

BACKEND_TEST_CASE("QuantizedLSTM gives LiteRT's bytes, with peepholes, and with its other options") {
    const wf::Tensor<std::int8_t> expected = wf::load_npy<std::int8_t>(WEFT_TEST_DIR "/nn/data/quantized_lstm.npy");
    const wf::Tensor<std::int8_t, B> x = wf::to<B>(lstm_pattern<std::int8_t>({6, 2, 7}, 0));
    const wf::nn::QuantizedLSTM<B> plain(lstm_parameters(false));
    const auto first = plain(slice(x, wf::range(0, 3)));
    const auto second = plain(slice(x, wf::range(3, 6)), first.hidden, first.cell);
    CHECK_ELEMENTS(first.output, test::elements(slice(expected, wf::range(0, 3), wf::_, wf::range(0, 12))));
    CHECK_ELEMENTS(second.output, test::elements(slice(expected, wf::range(3, 6), wf::_, wf::range(0, 12))));

    wf::nn::QuantizedLstmParameters projected = lstm_parameters(true);
    projected.batch_first = true;
    CHECK_ELEMENTS(wf::nn::QuantizedLSTM<B>(projected)(swapaxes(x, 0, 1)).output,
                   test::elements(swapaxes(slice(expected, wf::ellipsis, wf::range(12, 17)), 0, 1)));
}

TEST_CASE("QuantizedLSTM checks its parameters") {
    wf::nn::QuantizedLstmParameters p = lstm_parameters(false);
    CHECK_ERROR(wf::ShapeError, "QuantizedLSTM: the input must be (steps, N, 7), but its shape is (2, 7)",
                wf::nn::QuantizedLSTM<>(p)(lstm_pattern<std::int8_t>({2, 7}, 0)));
    p.cell_gate.bias = lstm_pattern<std::int32_t>({3}, 0);
    CHECK_ERROR(wf::ShapeError, "QuantizedLSTM: bias must have shape (12,), not (3,)", wf::nn::QuantizedLSTM<>(p));
    p.cell_scale = 0.25F;
    CHECK_ERROR(wf::ValueError, "QuantizedLSTM: the cells' scale must be a power of two from 2^-15 to 2^-9, not 0.25",
                wf::nn::QuantizedLSTM<>(p));
}

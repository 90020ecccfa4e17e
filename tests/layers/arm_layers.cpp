// The less common layers of the Arm Compute Library and Arm NN, against data/make_layers.py.

#include "nn/layers.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace {

using test::Array;
using test::Dims;
using test::Real;

/// The script's `whole`, times `gain` plus `offset`.
template <class T, class B = wf::Cpu>
wf::Tensor<T, B> patterned(const Dims& shape, std::int64_t seed, Real gain = 1, Real offset = 0) {
    return test::tensor<T, B>(test::transform(test::iota(shape), [&](Real i) {
        return (std::fmod(7 * i * i + 31 * i + 57 * static_cast<Real>(seed), Real{255}) - 127) * gain + offset;
    }));
}

template <class B = wf::Cpu>
wf::Tensor<float, B> fractions(const Dims& shape, std::int64_t seed) {
    return patterned<float, B>(shape, seed, 1.0 / 128);
}

/// The script's results in turn.
class Oracle {
public:
    Array next(const Dims& shape) {
        return test::generate(shape, [&](const Dims&) { return all_.values.at(next_++); });
    }

private:
    Array all_ = test::elements(wf::load_npy<float>(WEFT_TEST_DIR "/layers/data/layers.npy"));
    std::size_t next_ = 0;
};

template <class B>
void check_recurrent_layers(Oracle& oracle) {
    const nn::GRU<float, B> gru(fractions({9, 5}, 1), fractions({9, 3}, 2), fractions({9}, 3), fractions({9}, 4),
                                {.batch_first = true});
    CHECK_LAYER(gru(fractions<B>({2, 4, 5}, 0), fractions<B>({2, 3}, 5)).output, oracle.next({2, 4, 3}));

    const wf::Tensor<float, B> x = fractions<B>({4, 2, 5}, 0);
    const nn::ExtendedLSTM<float, B> plain({.weight_ih = fractions({24, 5}, 1),
                                            .weight_hh = fractions({24, 6}, 2),
                                            .bias = fractions({24}, 3),
                                            .peepholes = fractions({18}, 4)});
    CHECK_LAYER(plain(x).output, oracle.next({4, 2, 6}));
    const nn::ExtendedLSTM<float, B> full({.weight_ih = fractions({18, 5}, 1),
                                           .weight_hh = fractions({18, 2}, 2),
                                           .bias = fractions({18}, 3),
                                           .peepholes = fractions({12}, 4),
                                           .norm_weights = fractions({18}, 5),
                                           .projection_weights = fractions({2, 6}, 6),
                                           .projection_bias = fractions({2}, 7),
                                           .coupled = true,
                                           .nonlinearity = nn::Nonlinearity::relu6,
                                           .cell_clip = 0.75,
                                           .projection_clip = 0.5});
    CHECK_LAYER(full(x).output, oracle.next({4, 2, 2}));
    CHECK_ERROR(wf::ShapeError, "ExtendedLSTM: the cell state must have shape (2, 6), not (2, 2)",
                full(x, fractions<B>({2, 2}, 0), fractions<B>({2, 2}, 0)));

    using Byte = std::uint8_t;
    const nn::QuantizedBasicLSTM<B> basic(patterned<Byte>({36, 7}, 1, 1, 128), patterned<Byte>({36, 9}, 2, 1, 128),
                                          patterned<std::int32_t>({36}, 3, 300), {0.021F, 120});
    const nn::QuantizedBasicLstmResult<B> result = basic(patterned<Byte, B>({12, 2, 7}, 0, 1, 128));
    CHECK_ELEMENTS(result.output, oracle.next({12, 2, 9}));
    CHECK_ELEMENTS(result.cell, oracle.next({2, 9}));
}

template <class B>
void check_convolution_layers(Oracle& oracle) {
    constexpr nn::Layout planar = nn::Layout::nchw;
    const wf::Tensor<float, B> images = fractions<B>({2, 3, 4, 5}, 0);
    const wf::Tensor<float, B> local = fractions<B>({3, 3, 4, 3, 2, 3}, 1);
    CHECK_LAYER(nn::locally_connected2d(images, local, fractions<B>({3, 3, 4}, 2),
                                        {.stride = {1, 2}, .padding = {0, 1}, .layout = planar}),
                oracle.next({2, 4, 3, 3}));
    CHECK_THROWS_AS(nn::locally_connected2d(images, local, {.stride = 2, .layout = planar}), wf::ShapeError);

    const auto transposed = [](const nn::ConvTranspose3dOptions& options) {
        return nn::conv_transpose3d(fractions<B>({2, 4, 3, 2, 2}, 0), fractions<B>({4, 1, 3, 2, 1}, 1),
                                    fractions<B>({2}, 2), options);
    };
    CHECK_LAYER(
        transposed(
            {.stride = {2, 1, 2}, .padding = {1, 0, 0}, .output_padding = {1, 0, 1}, .groups = 2, .layout = planar}),
        oracle.next({2, 2, 6, 3, 4}));
    CHECK_LAYER(transposed({.stride = {4, 1, 1}, .dilation = {2, 1, 1}, .groups = 2, .layout = planar}),
                oracle.next({2, 2, 13, 3, 2}));
    CHECK_THROWS_AS(transposed({.output_padding = {1, 0, 0}, .groups = 2, .layout = planar}), wf::ValueError);

    using Byte = std::int8_t;
    const nn::LayerQuantization ends{{1, 3}, {509, 5}};
    const auto requantized = [&](const Dims& shape) {
        return test::transform(oracle.next(shape),
                               [](Real sum) { return std::clamp<Real>(std::round(sum / 509) + 5, -128, 127); });
    };
    const nn::QuantizedConv3d<Byte, B> volumes(patterned<Byte>({4, 2, 2, 2, 2}, 1), wf::Quantization{1, -2},
                                               patterned<std::int32_t>({4}, 2), ends,
                                               {.padding = {1, 1, 0}, .layout = planar});
    CHECK_ELEMENTS(volumes(patterned<Byte, B>({1, 2, 3, 3, 2}, 0)), requantized({1, 4, 4, 4, 1}));
    const nn::QuantizedConvTranspose2d<Byte, B> spread(patterned<Byte>({4, 2, 3, 2}, 1), wf::Quantization{1, -2},
                                                       patterned<std::int32_t>({4}, 2), ends,
                                                       {.stride = 2, .padding = {1, 0}, .groups = 2, .layout = planar});
    CHECK_ELEMENTS(spread(patterned<Byte, B>({1, 4, 2, 3}, 0)), requantized({1, 4, 3, 6}));
}

} // namespace

BACKEND_TEST_CASE("the less common layers give the results of PyTorch and LiteRT") {
    Oracle oracle;
    check_recurrent_layers<B>(oracle);
    check_convolution_layers<B>(oracle);
}

BACKEND_TEST_CASE("volumes of bytes are pooled, and softmax takes 16 bits") {
    const wf::Tensor<std::int8_t, B> x = test::tensor<std::int8_t, B>({{1, 2, 2, 1, 1}, {4, 5, 1, 13}});
    const nn::Pool3dOptions whole{.window = {2, 2, 1}};
    CHECK(item(nn::quantized_avg_pool3d(x, {1, 1}, {0.25F, -3}, whole)) == 16);
    if constexpr (test::on_cpu<B>) {
        CHECK(item(nn::quantized_max_pool3d(x, {1, 1}, {0.25F, -3}, whole)) == 45);
        CHECK(item(nn::quantized_l2_pool3d(x, {1, 1}, {0.25F, -3}, whole)) == 49);
    }
    const Array steps = test::list({-32768, 20000, 21000, 19999, 17000});
    const Array powers = test::transform(steps, [](Real step) { return std::exp((step - 21000) / 1024); });
    Real total = 0;
    for (const Real power : powers.values)
        total += power;
    CHECK_ELEMENTS(nn::quantized_softmax(test::tensor<std::int16_t, B>(steps), {0x1p-10F, 0}),
                   test::transform(powers, [&](Real power) { return std::round(32768 * power / total); }));
}

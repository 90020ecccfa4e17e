// Activations, norms and pooling.

#include "onnx/windows.hpp"

#include <cstdint>
#include <numeric>
#include <type_traits>

namespace conformance {
namespace {

nn::NormOptions normalising(const Node& n) {
    return {n.real("epsilon", 1e-5), nn::Layout::nchw};
}

template <class B>
Values batch_norm(const Node& n) {
    require(!n.flag("training_mode"), "training");
    return out<B>(nn::batch_norm(in<B>(n), in<B>(n, 3), in<B>(n, 4), in<B>(n, 1), in<B>(n, 2), normalising(n)));
}

/// ONNX also asks for the statistics.
template <class B>
Values layer_norm(const Node& n) {
    const wf::Tensor<float, B> x = in<B>(n);
    const double epsilon = normalising(n).epsilon;
    Dims axes(n.shape(1).size());
    std::iota(axes.begin(), axes.end(), (n.integer("axis", -1) + n.rank()) % n.rank());
    return out<B>(nn::layer_norm(x, in<B>(n, 1), in<B>(n, 2), epsilon), wf::mean(x, axes, wf::keepdims),
                  1 / wf::sqrt(wf::var(x, axes, {.keepdims = true}) + epsilon));
}

template <class B>
Values lrn(const Node& n) {
    return out<B>(nn::lrn(in<B>(n), {.size = n.integer("size"),
                                     .alpha = n.real("alpha", 1e-4),
                                     .beta = n.real("beta", 0.75),
                                     .k = n.real("bias", 1),
                                     .layout = nn::Layout::nchw}));
}

template <class Options>
Options pooling(const Node& n) {
    const Windows windows(n, n.integers("kernel_shape"));
    Options options;
    if constexpr (std::is_same_v<Options, nn::Pool3dOptions>) {
        options = windows.solid<Options>();
        options.window = {windows.taps[0], windows.taps[1], windows.taps[2]};
    } else {
        options = windows.planar<Options>();
        options.window = {windows.taps[0], windows.taps[1]};
    }
    options.ceil_mode = n.flag("ceil_mode");
    options.exclude_padding = !n.flag("count_include_pad");
    return options;
}

template <class B>
Values average_pool(const Node& n) {
    if (n.rank() == 5)
        return out<B>(nn::avg_pool3d(in<B>(n), pooling<nn::Pool3dOptions>(n)));
    const wf::Shape rows = missing_rows(n);
    return out<B>(wf::squeeze(nn::avg_pool2d(wf::expand_dims(in<B>(n), rows), pooling<nn::PoolOptions>(n)), rows));
}

template <class B>
Values max_pool(const Node& n) {
    if (n.rank() == 5)
        return out<B>(nn::max_pool3d(in<B>(n), pooling<nn::Pool3dOptions>(n)));
    const nn::PoolOptions options = pooling<nn::PoolOptions>(n);
    if (n.wants.size() == 2) {
        require(!n.flag("storage_order"), "column-major indices");
        const nn::PooledMaxima<float, B> maxima = nn::max_pool2d_with_indices(in<B>(n), options);
        return out<B>(maxima.values, maxima.indices);
    }
    const wf::Shape rows = missing_rows(n);
    return of_first<B, float, std::uint8_t>(
        n, [&](const auto& x) { return wf::squeeze(nn::max_pool2d(wf::expand_dims(x, rows), options), rows); });
}

template <class B>
Values max_unpool(const Node& n) {
    const nn::PoolOptions pool = pooling<nn::PoolOptions>(n);
    const Dims shape = n.integers(2, {0, 0, 0, 0});
    return out<B>(nn::max_unpool2d(in<B>(n), in<B, std::int64_t>(n, 1),
                                   {pool.window, pool.stride, pool.padding, pool.layout, {shape[2], shape[3]}}));
}

template <class B>
Operators layer_operators() {
    return {
        {"AveragePool", &average_pool<B>},
        {"BatchNormalization", &batch_norm<B>},
        {"Celu", [](const Node& n) { return out<B>(n.real("alpha", 1) * nn::elu(in<B>(n) / n.real("alpha", 1))); }},
        {"Elu", [](const Node& n) { return out<B>(nn::elu(in<B>(n), n.real("alpha", 1))); }},
        {"GlobalAveragePool", [](const Node& n) { return out<B>(nn::global_avg_pool(in<B>(n), {nn::Layout::nchw})); }},
        {"GlobalMaxPool", [](const Node& n) { return out<B>(nn::global_max_pool(in<B>(n), {nn::Layout::nchw})); }},
        {"HardSigmoid",
         [](const Node& n) { return out<B>(nn::hardsigmoid(in<B>(n), n.real("alpha", 0.2), n.real("beta", 0.5))); }},
        {"HardSwish", [](const Node& n) { return out<B>(nn::hardswish(in<B>(n))); }},
        {"InstanceNormalization",
         [](const Node& n) { return out<B>(nn::instance_norm(in<B>(n), in<B>(n, 1), in<B>(n, 2), normalising(n))); }},
        {"LayerNormalization", &layer_norm<B>},
        {"LeakyRelu", [](const Node& n) { return out<B>(nn::leaky_relu(in<B>(n), n.real("alpha", 0.01))); }},
        {"LogSoftmax", [](const Node& n) { return out<B>(nn::log_softmax(in<B>(n), n.integer("axis", -1))); }},
        {"LRN", &lrn<B>},
        {"MaxPool", &max_pool<B>},
        {"MaxUnpool", &max_unpool<B>},
        {"MeanVarianceNormalization",
         [](const Node& n) { return out<B>(nn::mean_stddev_norm(in<B>(n), n.integers("axes", {0, 2, 3}))); }},
        {"PRelu", [](const Node& n) { return out<B>(nn::prelu(in<B>(n), in<B>(n, 1))); }},
        {"Relu", [](const Node& n) { return out<B>(nn::relu(in<B>(n))); }},
        {"Selu",
         [](const Node& n) {
             return out<B>(n.real("gamma", 1.050701) * nn::elu(in<B>(n), n.real("alpha", 1.673263)));
         }},
        {"Sigmoid", [](const Node& n) { return out<B>(nn::sigmoid(in<B>(n))); }},
        {"Softmax", [](const Node& n) { return out<B>(nn::softmax(in<B>(n), n.integer("axis", -1))); }},
        {"Softplus", [](const Node& n) { return out<B>(nn::softplus(in<B>(n))); }},
    };
}

} // namespace

Family layer_family() {
    return {layer_operators<wf::Cpu>(), layer_operators<wf::OpenCL>()};
}

} // namespace conformance

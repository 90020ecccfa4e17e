// Reductions, scans and selection.

#include "onnx/tensors.hpp"

#include <cstddef>
#include <cstdint>
#include <numeric>

namespace conformance {
namespace {

template <class B, class T = float, class Function>
Values reduction(const Node& n, const Function& function) {
    Dims axes = n.integers(1, n.integers("axes"));
    if (axes.empty() && !n.flag("noop_with_empty_axes")) {
        axes.resize(n.shape(0).size());
        std::iota(axes.begin(), axes.end(), 0);
    }
    return out<B>(wf::expand_dims(function(in<B, T>(n), axes), n.flag("keepdims", true) ? axes : Dims{}));
}

/// weft takes the first of equal elements, so the last is the first of the reversed axis.
template <class B, class Function>
Values arg_extreme(const Node& n, const Function& function) {
    const std::int64_t axis = (n.integer("axis") + n.rank()) % n.rank();
    const bool takes_last = n.flag("select_last_index");
    wf::Tensor<std::int64_t, B> found = function(wf::flip(in<B>(n), takes_last ? Dims{axis} : Dims{}), axis);
    if (takes_last)
        found = n.shape(0)[static_cast<std::size_t>(axis)] - 1 - found;
    return out<B>(wf::expand_dims(found, n.flag("keepdims", true) ? Dims{axis} : Dims{}));
}

template <class B>
Values cumulative_sum(const Node& n) {
    const std::int64_t axis = n.integers(1)[0];
    const Dims reversed = n.flag("reverse") ? Dims{axis} : Dims{};
    const wf::Tensor<double, B> x = in<B, double>(n);
    const wf::Tensor<double, B> sums = wf::flip(wf::cumsum(wf::flip(x, reversed), axis), reversed);
    return n.flag("exclusive") ? out<B>(sums - x) : out<B>(sums);
}

template <class B>
Values top_k(const Node& n) {
    const wf::TopK<float, B> best =
        wf::top_k(in<B>(n), n.integers(1)[0], n.integer("axis", -1), {.largest = n.flag("largest", true)});
    return out<B>(best.values, best.indices);
}

template <class B>
Operators reduction_operators() {
    return {
        {"ReduceL1",
         [](const Node& n) {
             return reduction<B>(n, [](const auto& x, const Dims& axes) { return wf::sum(wf::abs(x), axes); });
         }},
        {"ReduceL2",
         [](const Node& n) {
             return reduction<B>(
                 n, [](const auto& x, const Dims& axes) { return wf::sqrt(wf::sum(wf::square(x), axes)); });
         }},
        {"ReduceLogSum",
         [](const Node& n) {
             return reduction<B>(n, [](const auto& x, const Dims& axes) { return wf::log(wf::sum(x, axes)); });
         }},
        {"ReduceLogSumExp",
         [](const Node& n) {
             return reduction<B, double>(
                 n, [](const auto& x, const Dims& axes) { return wf::log(wf::sum(wf::exp(x), axes)); });
         }},
        {"ReduceMax",
         [](const Node& n) {
             return reduction<B>(n, [](const auto& x, const Dims& axes) { return wf::max(x, axes); });
         }},
        {"ReduceMean",
         [](const Node& n) {
             return reduction<B>(n, [](const auto& x, const Dims& axes) { return wf::mean(x, axes); });
         }},
        {"ReduceMin",
         [](const Node& n) {
             return reduction<B>(n, [](const auto& x, const Dims& axes) { return wf::min(x, axes); });
         }},
        {"ReduceProd",
         [](const Node& n) {
             return reduction<B>(n, [](const auto& x, const Dims& axes) { return wf::prod(x, axes); });
         }},
        {"ReduceSum",
         [](const Node& n) {
             return reduction<B>(n, [](const auto& x, const Dims& axes) { return wf::sum(x, axes); });
         }},
        {"ReduceSumSquare",
         [](const Node& n) {
             return reduction<B>(n, [](const auto& x, const Dims& axes) { return wf::sum(wf::square(x), axes); });
         }},
        {"ArgMax",
         [](const Node& n) {
             return arg_extreme<B>(n, [](const auto& x, std::int64_t axis) { return wf::argmax(x, axis); });
         }},
        {"ArgMin",
         [](const Node& n) {
             return arg_extreme<B>(n, [](const auto& x, std::int64_t axis) { return wf::argmin(x, axis); });
         }},
        {"CumSum", &cumulative_sum<B>},
        {"TopK", &top_k<B>},
    };
}

} // namespace

Family reduction_family() {
    return {reduction_operators<wf::Cpu>(), reduction_operators<wf::OpenCL>()};
}

} // namespace conformance

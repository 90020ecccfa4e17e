// Creation, rearrangement and indexing.

#include "onnx/tensors.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace conformance {
namespace {

template <class B>
Values compress(const Node& n) {
    if (n.attributes.contains("axis"))
        return out<B>(wf::compress(in<B, bool>(n, 1), in<B>(n), n.integer("axis")));
    return out<B>(wf::compress(in<B, bool>(n, 1), in<B>(n)));
}

template <class B>
Values constant_of_shape(const Node& n) {
    return with_type<float, std::int32_t>(n.attributes.at("value").type, [&]<class T>(T) {
        return out<B>(wf::full<T, B>(n.integers(0), static_cast<T>(n.real("value", 0))));
    });
}

/// ONNX broadcasts both ways.
template <class B>
Values expand(const Node& n) {
    const wf::Tensor<float, B> x = in<B>(n);
    return out<B>(wf::broadcast_to(x, (x + wf::empty<float, B>(n.integers(1))).shape()));
}

template <class B>
Values eye_like(const Node& n) {
    const Type type = static_cast<Type>(n.integer("dtype", static_cast<std::int64_t>(n.input(0).type)));
    return with_type<std::int32_t, float, double>(
        type, [&]<class T>(T) { return out<B>(wf::eye<T, B>(n.shape(0)[0], n.shape(0)[1], n.integer("k"))); });
}

template <class B>
Values flatten(const Node& n) {
    const std::int64_t axis = n.integer("axis", 1);
    const Dims& shape = n.shape(0);
    const std::int64_t rows = std::accumulate(shape.begin(), (axis < 0 ? shape.end() : shape.begin()) + axis,
                                              std::int64_t{1}, std::multiplies<>());
    return out<B>(wf::reshape(in<B>(n), {rows, -1}));
}

template <class B>
Values gather_nd(const Node& n) {
    return of_first<B, float, std::int32_t>(n, [&](const auto& x) {
        return nn::gather_nd(x, in<B, std::int64_t>(n, 1), {.batch_dims = n.integer("batch_dims")});
    });
}

template <class B>
Values pad(const Node& n) {
    const Dims pads = n.integers(1);
    std::vector<std::pair<std::int64_t, std::int64_t>> widths(pads.size() / 2);
    for (std::size_t axis = 0; axis < widths.size(); ++axis)
        widths[axis] = {pads[axis], pads[axis + widths.size()]};
    const wf::Border border = n.text("mode") == "edge"      ? wf::Border::replicate
                              : n.text("mode") == "reflect" ? wf::Border::mirror
                                                            : wf::Border::constant(n.real(2));
    return of_first<B, float, std::int32_t>(n, [&](const auto& x) { return wf::pad(x, widths, {border}); });
}

template <class B>
Values range(const Node& n) {
    return with_type<float, std::int32_t>(n.input(0).type, [&]<class T>(T) {
        return out<B>(
            wf::arange<T, B>(static_cast<T>(n.real(0)), static_cast<T>(n.real(1)), static_cast<T>(n.real(2))));
    });
}

template <class B>
Values reshape(const Node& n) {
    Dims shape = n.integers(1);
    for (std::size_t axis = 0; axis < shape.size() && !n.flag("allowzero"); ++axis)
        shape[axis] = shape[axis] == 0 ? n.shape(0)[axis] : shape[axis];
    return out<B>(wf::reshape(in<B>(n), shape));
}

nn::ScatterNdOptions scattering(const Node& n) {
    const std::string reduction = n.text("reduction");
    return {reduction == "add"   ? nn::ScatterReduction::add
            : reduction == "mul" ? nn::ScatterReduction::multiply
                                 : nn::ScatterReduction::none};
}

/// Only sums have a function of their own. For the rest, each index becomes the tuple of a matrix's element.
template <class B>
Values scatter_elements(const Node& n) {
    wf::Tensor<float, B> x = in<B>(n);
    const wf::Tensor<std::int64_t, B> indices = in<B, std::int64_t>(n, 1);
    if (n.text("reduction") == "add")
        return out<B>(wf::scatter_add(x, indices, in<B>(n, 2), n.integer("axis")));
    const auto [rows, columns] =
        wf::meshgrid(wf::arange<std::int64_t, B>(n.shape(1)[0]), wf::arange<std::int64_t, B>(n.shape(1)[1]),
                     {.indexing = wf::Indexing::ij});
    std::vector<wf::Tensor<std::int64_t, B>> tuples{rows, columns};
    tuples.at(static_cast<std::size_t>(n.integer("axis"))) = indices;
    return out<B>(nn::scatter_nd(x, wf::Tensor(wf::stack(tuples, -1)), in<B>(n, 2), scattering(n)));
}

template <class B>
Values slice(const Node& n) {
    const Dims starts = n.integers(1);
    wf::View<const float, B> part = in<B>(n);
    for (std::size_t i = 0; i < starts.size(); ++i) {
        const std::int64_t axis = n.has(3) ? n.integers(3)[i] : static_cast<std::int64_t>(i);
        const auto range = wf::range(starts[i], n.integers(2)[i], n.has(4) ? n.integers(4)[i] : 1);
        part.rebind(wf::swapaxes(wf::slice(wf::swapaxes(part, 0, axis), range), 0, axis));
    }
    return out<B>(part);
}

template <class B>
Values split(const Node& n) {
    const wf::Tensor<float, B> x = in<B>(n);
    Dims cuts = n.integers(1, {0});
    std::partial_sum(cuts.begin(), cuts.end(), cuts.begin());
    cuts.pop_back();
    Values parts;
    for (const wf::View<const float, B>& part :
         n.has(1) ? wf::split(x, cuts, n.integer("axis")) : wf::split(x, n.wants.size(), n.integer("axis")))
        parts.push_back(out<B>(part)[0]);
    return parts;
}

template <class B>
Values transpose(const Node& n) {
    return out<B>(n.attributes.contains("perm") ? wf::transpose(in<B>(n), n.integers("perm"))
                                                : wf::transpose(in<B>(n)));
}

template <class B>
Values triangle(const Node& n) {
    const wf::Tensor<std::int64_t, B> x = in<B, std::int64_t>(n);
    const std::int64_t diagonal = n.integers(1, {0})[0];
    return n.flag("upper", true) ? out<B>(wf::triu(x, diagonal)) : out<B>(wf::tril(x, diagonal));
}

template <class B>
Operators shape_operators() {
    return {
        {"Compress", &compress<B>},
        {"Concat",
         [](const Node& n) { return out<B>(wf::concatenate(std::vector{in<B>(n), in<B>(n, 1)}, n.integer("axis"))); }},
        {"ConstantOfShape", &constant_of_shape<B>},
        {"Expand", &expand<B>},
        {"EyeLike", &eye_like<B>},
        {"Flatten", &flatten<B>},
        {"Gather",
         [](const Node& n) { return out<B>(wf::take(in<B>(n), in<B, std::int64_t>(n, 1), n.integer("axis"))); }},
        {"GatherElements",
         [](const Node& n) {
             return out<B>(wf::take_along_axis(in<B>(n), in<B, std::int64_t>(n, 1), n.integer("axis")));
         }},
        {"GatherND", &gather_nd<B>},
        {"NonZero", [](const Node& n) { return out<B>(wf::transpose(wf::argwhere(in<B, bool>(n)))); }},
        {"Pad", &pad<B>},
        {"Range", &range<B>},
        {"Reshape", &reshape<B>},
        {"Scatter", &scatter_elements<B>},
        {"ScatterElements", &scatter_elements<B>},
        {"ScatterND",
         [](const Node& n) {
             return out<B>(nn::scatter_nd(in<B>(n), in<B, std::int64_t>(n, 1), in<B>(n, 2), scattering(n)));
         }},
        {"Slice", &slice<B>},
        {"Split", &split<B>},
        {"Squeeze", [](const Node& n) { return out<B>(wf::squeeze(in<B>(n), n.integers(1))); }},
        {"Tile", [](const Node& n) { return out<B>(wf::tile(in<B>(n), n.integers(1))); }},
        {"Transpose", &transpose<B>},
        {"Trilu", &triangle<B>},
        {"Unsqueeze",
         [](const Node& n) { return out<B>(wf::expand_dims(in<B>(n), n.integers(1, n.integers("axes")))); }},
    };
}

} // namespace

Family shape_family() {
    return {shape_operators<wf::Cpu>(), shape_operators<wf::OpenCL>()};
}

} // namespace conformance

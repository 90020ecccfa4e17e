#pragma once

// The attributes that convolutions and pools share.

#include "onnx/tensors.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

namespace conformance {

/// A number for each spatial axis, of which there are at least two: a lone axis is one row of an image.
struct Windows {
    Dims taps;
    Dims stride;
    Dims dilation;
    Dims pads; ///< before each axis, and then after each

    Windows(const Node& node, const Dims& kernel)
        : taps(kernel), stride(node.integers("strides", Dims(kernel.size(), 1))),
          dilation(node.integers("dilations", Dims(kernel.size(), 1))),
          pads(node.integers("pads", Dims(2 * kernel.size(), 0))) {
        const std::string mode = node.text("auto_pad");
        for (std::size_t axis = 0; mode.starts_with("SAME") && axis < kernel.size(); ++axis) {
            const std::int64_t last = node.shape(0)[axis + 2] - 1;
            const std::int64_t overhang = node.operation == "ConvTranspose" ? stride[axis] - 1 : last % stride[axis];
            const std::int64_t total = std::max<std::int64_t>(0, (taps[axis] - 1) * dilation[axis] - overhang);
            pads[axis] = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
            pads[axis + kernel.size()] = total - pads[axis];
        }
        if (kernel.size() == 1) {
            taps = {1, taps[0]};
            stride = {1, stride[0]};
            dilation = {1, dilation[0]};
            pads = {0, pads[0], 0, pads[1]};
        }
    }

    /// For the weights that are input `number`.
    static Windows of_weights(const Node& node, std::size_t number) {
        return {node, {node.shape(number).begin() + 2, node.shape(number).end()}};
    }

    /// The options of a layer on images.
    template <class Options>
    [[nodiscard]] Options planar() const {
        Options options;
        options.stride = {stride[0], stride[1]};
        options.dilation = {dilation[0], dilation[1]};
        options.padding = {pads[0], pads[1], pads[2], pads[3]};
        options.layout = nn::Layout::nchw;
        return options;
    }

    /// The options of a layer on volumes.
    template <class Options>
    [[nodiscard]] Options solid() const {
        Options options;
        options.stride = {stride[0], stride[1], stride[2]};
        options.dilation = {dilation[0], dilation[1], dilation[2]};
        options.padding = {pads[0], pads[1], pads[2], pads[3], pads[4], pads[5]};
        options.layout = nn::Layout::nchw;
        return options;
    }
};

/// The axis of rows, if the first input lacks it.
inline wf::Shape missing_rows(const Node& node) {
    return node.rank() == 3 ? wf::Shape{2} : wf::Shape{};
}

} // namespace conformance

// Convolutions and matrix products.

#include <model/operators/products.hpp>

#include <model/operators/windows.hpp>

#include <algorithm>

namespace weft::detail::model {
namespace {

Arrays lower_conv(const Context& c) {
    return onnx_conv(c, c[0], c[1], {}, [&](const Array& sums) { return plus_bias(sums, c.optional(2)); });
}

Arrays lower_conv_transpose(const Context& c) {
    return onnx_conv_transpose(c, c[0], c[1], {}, [&](const Array& sums) { return plus_bias(sums, c.optional(2)); });
}

Array times(const Array& x, double factor) {
    return factor == 1 ? x : x * factor;
}

/// For passes/narrow_weights.cpp, input 3 has scales for the columns.
template <bool is_scaled>
Arrays lower_gemm(const Context& c) {
    return onnx_gemm(c, c[0], c[1], {}, [&](const Array& sums) {
        Array product = is_scaled ? sums * times(c[3], c.real("alpha", 1)) : times(sums, c.real("alpha", 1));
        if (!c.has(2) || c.real("beta", 1) == 0)
            return product;
        check_broadcast("the addend", c[2].shape(), sums.shape());
        return product + times(c[2], c.real("beta", 1));
    });
}

Arrays lower_matmul(const Context& c) {
    require(c[0].type() == c[1].type(), "cannot multiply ", name_of(c[0].type()), " by ", name_of(c[1].type()));
    return cast(matmul(c[0], c[1]), c[0].type());
}

/// ONNX Runtime's optimiser merges transposes and a factor into MatMul.
Arrays lower_fused_matmul(const Context& c) {
    const auto operand = [&](const Array& x, const char* batch, const char* matrix) {
        const Array ordered = c.flag(batch) ? move_axis(x, 0, -2) : x;
        return c.flag(matrix) && x.rank() > 1 ? move_axis(ordered, -1, -2) : ordered;
    };
    return times(matmul(operand(c[0], "transBatchA", "transA"), operand(c[1], "transBatchB", "transB")),
                 c.real("alpha", 1));
}

} // namespace

Array plus_bias(const Array& sums, const Array& bias) {
    if (!bias)
        return sums;
    if (bias.size() != sums.extent(1))
        fail<ShapeError>("the bias ", bias.shape(), " does not fit ", sums.extent(1), " channels");
    return sums + along_axis(bias, 1, sums.rank());
}

Array onnx_conv(const Context& c, const Array& x, const Array& weights, const ZeroPoints& zeros, const Finish& finish) {
    const Window window = read_window(c, spatial_extents(x), spatial_extents(weights));
    return finish(convolve(x, weights, window, c.integer("group", 1), zeros));
}

Array onnx_conv_transpose(const Context& c, const Array& x, const Array& weights, const ZeroPoints& zeros,
                          const Finish& finish) {
    const Shape inputs = spatial_extents(x);
    Window window = read_window(c, inputs, spatial_extents(weights));
    std::vector<Index> extra = c.integers("output_padding");
    const std::vector<Index> wanted = c.integers("output_shape");
    require(extra.empty() || extra.size() == inputs.size(), "output_padding must have ", inputs.size(), " numbers");
    require(wanted.empty() || wanted.size() >= inputs.size(), "output_shape must have ", inputs.size(), " numbers");
    extra.resize(inputs.size());
    const std::string_view padding = c.text("auto_pad");
    Shape extents;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        Sliding& axis = window[i];
        require(extra[i] >= 0 && extra[i] <= max_v<std::int32_t> && inputs[i] <= max_v<std::int32_t>,
                "output_padding cannot be ", extra[i], " for an axis of ", inputs[i]);
        const Index whole = (inputs[i] - 1) * axis.stride + axis.reach() + extra[i];
        Index extent = whole - axis.before - axis.after;
        if (!wanted.empty() || padding.starts_with("SAME")) {
            extent = wanted.empty() ? inputs[i] * axis.stride : wanted[wanted.size() - inputs.size() + i];
            const Index cut = std::max<Index>(whole - std::max<Index>(extent, 0), 0);
            axis.before = padding == "SAME_UPPER" ? cut / 2 : cut - cut / 2;
        }
        if (extent < 1)
            fail<ShapeError>("the input ", x.shape(), ", the weights ", weights.shape(),
                             " and the padding leave no pixels");
        extents.push_back(extent);
    }
    return convolve_transposed(x, weights, window, c.integer("group", 1), extents, finish, zeros);
}

Array onnx_gemm(const Context& c, const Array& a, const Array& b, const ZeroPoints& zeros, const Finish& finish) {
    // Opset 29 lets A have any number of axes.
    if (b.rank() != 2)
        fail<ShapeError>("B must be a matrix, but its shape is ", b.shape());
    return finish(matmul(c.flag("transA") && a.rank() > 1 ? move_axis(a, -1, -2) : a,
                         c.flag("transB") ? transpose(b, {1, 0}) : b, zeros));
}

Operators product_operators() {
    return {
        {"Conv", &lower_conv},
        {"ConvTranspose", &lower_conv_transpose},
        {"Gemm", &lower_gemm<false>},
        {"MatMul", &lower_matmul},
        {"com.microsoft.FusedMatMul", &lower_fused_matmul},
        {"weft.ScaledGemm", &lower_gemm<true>},
        {"weft.ScaledMatMul", [](const Context& c) -> Arrays { return lower_matmul(c)[0] * c[3]; }},
    };
}

} // namespace weft::detail::model

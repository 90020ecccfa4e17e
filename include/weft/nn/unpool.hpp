#pragma once

// Where the maxima of a pool lie, and putting them back there. As in PyTorch, an index is `row * width + column`, in
// either layout.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/gather.hpp>
#include <weft/nn/pool.hpp>
#include <weft/nn/scatter.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::nn {
inline namespace WEFT_ISA {

/// What `max_pool2d_with_indices` returns.
template <detail::Element T, Backend B = Cpu>
struct PooledMaxima {
    Tensor<T, B> values;
    Tensor<std::int64_t, B> indices;
};

struct UnpoolOptions {
    WindowSize window = 2;
    WindowSize stride = window;
    Padding padding = 0;
    Layout layout = Layout::nhwc;
    WindowSize output_size = 0; ///< 0 for the smallest images that the pool takes to this size
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The windows of padded images, with the rows and columns of each as two further axes.
template <class E, class N>
auto window_view(const E& images, const Pooling& pooling, nn::Layout layout, N padding_value) {
    const WindowAxis& down = pooling.windows.axes[1];
    const WindowAxis& across = pooling.windows.axes[2];
    const auto overhang = [](const WindowAxis& axis) {
        return local::max(axis.start(axis.places - 1) + axis.slide.reach() - axis.extent, Index{0});
    };
    const nn::Padding padding{down.slide.before, across.slide.before, overhang(down), overhang(across)};
    return reindex(pad_images(images, padding, layout, padding_value), [&](const Layout& padded) {
        Shape shape = padded.shape();
        Shape strides = padded.strides();
        std::size_t axis = pooling.first_axis;
        for (const WindowAxis& window : {down, across}) {
            shape.push_back(window.slide.taps);
            strides.push_back(strides[axis] * window.slide.dilation);
            shape[axis] = window.places;
            strides[axis++] *= window.slide.stride;
        }
        check_shape(pooling.operation, shape);
        return Layout(shape, strides, padded.offset());
    });
}

/// The rows and columns of the images that `max_unpool2d` gives.
WEFT_PLANNING inline WindowSize unpooled_size(const Shape& input, const nn::UnpoolOptions& options) {
    constexpr const char* operation = "max_unpool2d";
    const auto& [window, stride, padding, layout, output_size] = options;
    check_batch_rank(operation, input, 2);
    check_option_range(operation, "the window", window.shape(), 1);
    check_option_range(operation, "the stride", stride.shape(), 1);
    check_option_range(operation, "the padding", padding.shape(), 0);
    const std::size_t top = layout == nn::Layout::nchw ? 2 : 1;
    check_option_range(operation, "the size of the input", {input[top], input[top + 1]}, 0);
    const WindowSize smallest{
        (input[top] - 1) * stride.height + window.height - padding.before.height - padding.after.height,
        (input[top + 1] - 1) * stride.width + window.width - padding.before.width - padding.after.width};
    const WindowSize size = output_size == 0 ? smallest : output_size;
    check_option_range(operation, "the size of the output", size.shape(), 1);
    return size;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// `max_pool2d`, and the index of the first maximum of each window, or -1 if it lies wholly in the padding. Both are
/// computed eagerly.
template <Expression E>
[[nodiscard]] PooledMaxima<detail::element_t<E>, backend_t<E>>
max_pool2d_with_indices(const E& x, const PoolOptions& options = {}) {
    using B = backend_t<E>;
    using T = detail::held_t<detail::element_t<E>>;
    using First = detail::ArgExtreme<detail::Op::maximum, T, false>;
    const detail::Pooling pooling = detail::describe_pooling("max_pool2d_with_indices", x.shape(), options);
    const std::int64_t height = x.shape()[pooling.first_axis];
    const std::int64_t width = x.shape()[pooling.first_axis + 1];
    const Shape plane = options.layout == Layout::nchw ? Shape{1, 1, height, width} : Shape{1, height, width, 1};
    // Padding comes after every real position, so it loses a tie with a real element of the lowest value.
    const auto values = detail::window_view(x, pooling, options.layout, detail::worst_value<detail::Op::maximum, T>());
    const auto positions =
        detail::window_view(detail::positions<B>(pooling.operation, plane), pooling, options.layout, height * width);
    const auto first =
        detail::Reducing(pooling.operation, values.shape(), {4, 5}, {}).with<First>({}, values, positions);
    return {detail::pool_maxima(pooling, x), where(first < height * width, first, -1)};
}

/// Images of zeros, with each element of `x` at its index. Of several with one index the last wins. It is evaluated at
/// once. Throws ShapeError if the shapes differ, or for an index out of range.
template <Expression E, Expression A>
[[nodiscard]] Tensor<detail::element_t<E>, detail::common_backend_t<E, A>>
max_unpool2d(const E& x, const A& indices, const UnpoolOptions& options = {}) {
    using B = detail::common_backend_t<E, A>;
    constexpr const char* operation = "max_unpool2d";
    const WindowSize size = detail::unpooled_size(x.shape(), options);
    const Shape input = x.shape();
    if (indices.shape() != input)
        detail::fail<ShapeError>(operation, ": the indices must have shape ", input, ", not ", indices.shape());
    const bool is_planar = options.layout == Layout::nchw;
    const std::int64_t channels = input[is_planar ? 1 : 3];
    const std::int64_t pixels = size.height * size.width;
    const Shape shape = is_planar ? Shape{input[0], channels, size.height, size.width}
                                  : Shape{input[0], size.height, size.width, channels};
    detail::check_shape(operation, shape);
    if (x.size() == 0)
        return zeros<detail::element_t<E>, B>(shape);

    const detail::Layout planes(input, {channels * pixels, is_planar ? pixels : 0, 0, is_planar ? 0 : 1}, 0);
    const detail::Source offsets =
        detail::add_offsets<B>({nullptr, planes, detail::DType::i64}, indices,
                               {operation, IndexMode::raise, {pixels}, 0, input, {}}, is_planar ? 1 : channels);
    const detail::SortedUpdates<B> sorted(ravel(detail::Leaf<std::int64_t, B, true>({}, input, offsets)));
    const Tensor<std::int64_t, B> last = sorted.last(detail::element_count(shape), sorted.order);
    return take(x, reshape(where(last < 0, x.size(), last), shape), {IndexMode::fill});
}

} // namespace WEFT_ABI
} // namespace weft::nn

#pragma once

// A statement for every kind of node and routine, for tests of the runtime beneath them. Other tests check their
// values, so here the right result is the one that an undisturbed run gives.

#include <weft/image.hpp>
#include <weft/nn.hpp>
#include <weft/weft.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

namespace test {

/// An image with a pattern, in two types. It is at least 16 x 24, and the width is a multiple of 8.
template <class B>
struct Frame {
    weft::Tensor<float, B> x;
    weft::Tensor<std::uint8_t, B> bytes;
    weft::Tensor<std::int32_t, B> columns; ///< an index of a column for each column
    weft::Tensor<float, B> weights;
    weft::nn::Conv2d<float, B> layer{weights, {.padding = 1}};

    Frame(std::int64_t height, std::int64_t width)
        : x(pattern<float>({height, width}, 251)), bytes(pattern<std::uint8_t>({height, width}, 251)),
          columns(pattern<std::int32_t>({width}, 13)), weights(pattern<float>({16, 8, 3, 3}, 5)) {}

    [[nodiscard]] std::int64_t height() const { return x.shape()[0]; }
    [[nodiscard]] std::int64_t width() const { return x.shape()[1]; }
    [[nodiscard]] auto batch() const { return reshape(x, {1, height(), -1, 8}); }

private:
    template <class T>
    static weft::Tensor<T, B> pattern(const weft::Shape& shape, int period) {
        weft::Tensor<T> host = weft::empty<T>(shape);
        int position = 0;
        for (T& element : host)
            element = static_cast<T>(position = (position + 7) % period);
        return weft::to<B>(host);
    }
};

template <class B>
struct Statement {
    const char* name;
    /// Assigns `y` once, at its end.
    void (*run)(const Frame<B>& f, weft::Tensor<float, B>& y);
};

template <class B>
std::vector<Statement<B>> workload() {
    namespace wf = weft;
    namespace im = weft::image;
    namespace nn = weft::nn;
    using F = const Frame<B>&;
    using Floats = wf::Tensor<float, B>;
    using Y = Floats&;
    return {
        {"map", [](F f, Y y) { y = f.x * 2 + 1; }},
        {"transfers", [](F f, Y y) { y = wf::to<B>(wf::to<wf::Cpu>(f.x)); }},
        {"overlapping targets",
         [](F f, Y y) {
             Floats u = f.x;
             Floats v;
             wf::assign(std::tie(u, v), flip(u, 0), transpose(u));
             y = std::move(v);
         }},
        {"stencils",
         [](F f, Y y) {
             const auto step = [](const auto& x) { return wf::stencil<1, 1>([](auto w) { return w(-1, 1); }, x); };
             y = step(step(f.x));
         }},
        {"reduction", [](F f, Y y) { y = f.x - sum(f.x, 1, wf::keepdims); }},
        {"scan", [](F f, Y y) { y = cumsum(f.x, 0); }},
        {"product", [](F f, Y y) { y = matmul(f.x, transpose(slice(f.x, wf::range(0, 16)))) * 2 + 1; }},
        {"shared layer", [](F f, Y y) { y = f.layer(f.batch()); }},
        {"new Winograd layer",
         [](F f, Y y) { y = nn::Conv2d<float, B>(f.weights, {.algorithm = nn::ConvAlgorithm::winograd})(f.batch()); }},
        {"pooling", [](F f, Y y) { y = nn::max_pool2d(f.batch(), {.window = 2}); }},
        {"gather", [](F f, Y y) { y = take(f.x, f.columns, 1); }},
        {"scatter",
         [](F f, Y y) {
             Floats sums = f.x;
             scatter_add(sums, f.columns, f.x, 1);
             y = std::move(sums);
         }},
        {"compaction", [](F f, Y y) { y = compress(f.bytes, f.x); }},
        {"sort", [](F f, Y y) { y = sort(f.x); }},
        {"join", [](F f, Y y) { y = concatenate(std::vector{f.x, f.x}, 1); }},
        {"channels", [](F f, Y y) { y = im::combine_channels(f.x, f.x); }},
        {"taps", [](F f, Y y) { y = im::box_blur(f.x, {1, 7}); }},
        {"resampling", [](F f, Y y) { y = im::resize(f.x, {f.height() / 2 + 1, f.width() - 3}); }},
        {"sampling", [](F f, Y y) { y = im::warp_affine(f.x, {{1, 0.25, 0}, {0, 1, 2}}, f.x.shape()); }},
        {"hysteresis", [](F f, Y y) { y = wf::cast<float>(im::canny(f.bytes, {.low = 50, .high = 150})); }},
        {"tracking",
         [](F f, Y y) {
             const std::vector<im::Keypoint> points(static_cast<std::size_t>(f.height() / 2), {8, 8, 1});
             const im::Track last = im::track_points(f.bytes, f.bytes, points, {.window = 7, .levels = 1}).back();
             y = Floats{last.x, last.y};
         }},
    };
}

/// The result of a statement, on the host.
template <class B>
weft::Tensor<float> result_of(const Statement<B>& statement, const Frame<B>& frame) {
    weft::Tensor<float, B> y;
    statement.run(frame, y);
    return weft::to<weft::Cpu>(y);
}

inline bool same(const weft::Tensor<float>& a, const weft::Tensor<float>& b) {
    return a.shape() == b.shape() &&
           (a.size() == 0 || std::memcmp(a.data(), b.data(), static_cast<std::size_t>(a.size()) * sizeof(float)) == 0);
}

} // namespace test

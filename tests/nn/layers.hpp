#pragma once

// What the tests of layers share: the inputs and results of data/make_layers.py, and comparison within a tolerance.

#include "support/backends.hpp"

#include <weft/io.hpp>
#include <weft/nn.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

namespace nn = weft::nn;

namespace test::layers {

inline constexpr std::array<nn::Layout, 2> both_layouts{nn::Layout::nhwc, nn::Layout::nchw};

/// Hands out the elements of a file in turn.
class Fixture {
public:
    explicit Fixture(const std::string& name, std::size_t start = 0)
        : all_(elements(wf::load_npy<float>(WEFT_TEST_DIR "/nn/data/layers_" + name + ".npy"))), next_(start) {}

    Array next(const Dims& shape) {
        return generate(shape, [&](const Dims&) { return all_.values.at(next_++); });
    }

    [[nodiscard]] const Array& all() const { return all_; }

private:
    Array all_;
    std::size_t next_;
};

inline Array given(const Dims& shape, std::size_t start = 0) {
    return Fixture("input", start).next(shape);
}

/// A batch with its channels first, in a layout.
inline Array arranged(const Array& planar, nn::Layout layout) {
    if (layout == nn::Layout::nchw)
        return planar;
    Dims shape = planar.shape;
    std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
    return generate(shape, [&](Dims index) {
        std::rotate(index.begin() + 1, index.end() - 1, index.end());
        return planar.at(index);
    });
}

/// As `difference`, but finite values may differ by `tolerance` times the greater of 1 and their size.
inline std::string distance(const Array& actual, const Array& expected, Real tolerance = 2e-6) {
    if (actual.shape != expected.shape)
        return difference(actual, expected);
    const auto snap = [&](Real value, Real wanted) {
        const bool is_close = std::abs(value - wanted) <= tolerance * std::max<Real>(1, std::abs(wanted));
        return is_close && std::isfinite(wanted) ? wanted : value;
    };
    return difference(transform(actual, expected, snap), expected);
}

template <wf::Expression E>
std::string distance(const E& actual, const Array& expected, Real tolerance = 2e-6) {
    return distance(elements(actual), expected, tolerance);
}

} // namespace test::layers

#define CHECK_LAYER(...) CHECK(::test::layers::distance(__VA_ARGS__) == ::test::no_difference)

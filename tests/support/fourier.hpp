#pragma once

// The discrete Fourier transform by its definition, and the distance of a result from it.

#include "support/tensors.hpp"

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <random>
#include <vector>

namespace test {

/// Row-major complex numbers.
struct Signal {
    using Number = std::complex<double>;

    wf::Shape shape;
    std::vector<Number> values;

    template <wf::Expression E>
    explicit Signal(const E& expression) : shape(expression.shape()) {
        const auto host = wf::to<wf::Cpu>(expression);
        values.assign(host.data(), host.data() + host.size());
    }

    /// The first `kept` elements of the transform of `n` points, times `scale`. The sign is that of the exponent.
    [[nodiscard]] Signal transformed(std::size_t axis, std::int64_t n, int sign = -1, double scale = 1,
                                     std::int64_t kept = -1) const {
        std::vector<Number> roots;
        roots.reserve(static_cast<std::size_t>(n));
        for (std::int64_t k = 0; k < n; ++k)
            roots.push_back(
                std::polar(scale, sign * 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n)));
        return along(axis, kept < 0 ? n : kept, [&](std::int64_t k, const Number* line, std::int64_t step) {
            double re = 0;
            double im = 0;
            const double* const parts = reinterpret_cast<const double*>(roots.data());
            for (std::int64_t j = 0, end = std::min(n, shape[axis]); j < end; ++j) {
                const double* const x = reinterpret_cast<const double*>(line + j * step);
                const double* const root = parts + j * k % n * 2;
                re += x[0] * root[0] - x[1] * root[1];
                im += x[0] * root[1] + x[1] * root[0];
            }
            return Number(re, im);
        });
    }

    /// The whole spectrum of `n` real numbers, of which this holds the start.
    [[nodiscard]] Signal completed(std::size_t axis, std::int64_t n) const {
        return along(axis, n, [&](std::int64_t k, const Number* line, std::int64_t step) {
            const Number x = std::min(k, n - k) < shape[axis] ? line[std::min(k, n - k) * step] : 0;
            return k == 0 || 2 * k == n ? x.real() : 2 * k < n ? x : std::conj(x);
        });
    }

private:
    template <class Element>
    [[nodiscard]] Signal along(std::size_t axis, std::int64_t count, const Element& element) const {
        std::int64_t step = 1;
        for (std::size_t later = axis + 1; later < shape.size(); ++later)
            step *= shape[later];
        Signal result = *this;
        result.shape[axis] = count;
        result.values.clear();
        for (const Number* block = values.data(); block != values.data() + values.size(); block += shape[axis] * step) {
            for (std::int64_t i = 0; i < count * step; ++i)
                result.values.push_back(element(i / step, block + i % step, step));
        }
        return result;
    }
};

/// The root of the summed squares of the differences, relative to that of the expected numbers.
inline double relative_error(const Signal& actual, const Signal& expected) {
    REQUIRE(actual.shape == expected.shape);
    double error = 0;
    double total = 0;
    for (std::size_t i = 0; i < expected.values.size(); ++i) {
        error += std::norm(actual.values[i] - expected.values[i]);
        total += std::norm(expected.values[i]);
    }
    return std::sqrt(error / total);
}

/// Real or complex numbers whose parts are from -1 to 1.
template <class T, class B = wf::Cpu>
wf::Tensor<T, B> white_noise(const wf::Shape& shape) {
    using Part = wf::detail::part_t<T>;
    wf::Tensor<T> host = wf::empty<T>(shape);
    std::minstd_rand random(static_cast<std::uint32_t>(host.size() + 1));
    Part* const parts = reinterpret_cast<Part*>(host.data());
    for (std::size_t i = 0; i < static_cast<std::size_t>(host.size()) * sizeof(T) / sizeof(Part); ++i)
        parts[i] = static_cast<Part>(static_cast<double>(random() % 2001) / 1000 - 1);
    return wf::to<B>(host);
}

} // namespace test

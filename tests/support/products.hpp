#pragma once

// Products and convolutions as plain loops in `double`.

#include "support/array.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace test {

/// Sixteenths from -15/16 to 15/16, which the scripts that write fixtures compute too.
Array sixteenths(const Dims& shape, std::int64_t seed);

/// Axis `i` of the result is axis `order[i]`.
Array permuted(const Array& array, const Dims& order);

/// The greatest difference between elements. It is infinite if the shapes differ, or either has a NaN.
Real greatest_error(const Array& actual, const Array& expected);

Real greatest_magnitude(const Array& array);

/// (..., M, K) times (..., K, N), whose leading axes broadcast.
Array matrix_product(const Array& a, const Array& b);

/// `softmax(q k' * scale + mask) v`, where the mask broadcasts to the scores. A query that sees no key gives zeros.
Array attention(const Array& q, const Array& k, const Array& v, const Array& mask, Real scale);

/// For terms and an output that have letters and nothing else.
Array einstein_sum(const std::vector<std::string>& terms, const std::string& output,
                   const std::vector<Array>& operands);

/// Each list has a number for each spatial axis.
struct Sliding {
    Dims stride;
    Dims dilation;
    Dims before;
    Dims after;
    std::int64_t groups = 1;

    [[nodiscard]] std::string describe() const;
};

/// Takes (N, ..., C) with two or three spatial axes, weights (O, C / groups, ...) and a bias (O,) to (N, ..., O).
Array convolution(const Array& x, const Array& weights, const Array& bias, const Sliding& sliding);

/// The same for weights (C, O / groups, KH, KW). `after` is the padding less the output padding.
Array transposed_convolution(const Array& x, const Array& weights, const Array& bias, const Sliding& sliding);

/// Results that a script has joined, each as its rank, its shape and its elements.
class JoinedResults {
public:
    explicit JoinedResults(Array joined) : values_(std::move(joined.values)) {}

    Array next();

private:
    std::vector<Real> values_;
    std::size_t position_ = 0;
};

} // namespace test

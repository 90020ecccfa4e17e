#pragma once

// The plain arrays that hold expected values. Nothing here uses weft.

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace test {

/// Holds every value of every element type exactly, except on ARMv7, where it rounds 64-bit integers to 53 bits.
using Real = long double;

/// A shape, or the index of an element.
using Dims = std::vector<std::int64_t>;

/// Row-major elements of any type.
struct Array {
    Dims shape;
    std::vector<Real> values;

    Array(Dims extents, std::vector<Real> elements);

    /// The element at an index, to which the array broadcasts.
    [[nodiscard]] Real at(const Dims& index) const;
};

/// An array of rank 1.
Array list(std::vector<Real> values);

/// The array whose element at each index is `element(index)`.
Array generate(const Dims& shape, const std::function<Real(const Dims&)>& element);

/// The array whose elements are `function` of those of `a`.
Array transform(const Array& a, const std::function<Real(Real)>& function);

/// The same, for two arrays of one shape.
Array transform(const Array& a, const Array& b, const std::function<Real(Real, Real)>& function);

Array constant(const Dims& shape, Real value);

/// 0, 1, 2, ... in row-major order.
Array iota(const Dims& shape);

/// Whole numbers from `low` to `high`, the same on every platform.
Array noise(const Dims& shape, std::int64_t low, std::int64_t high, std::uint32_t seed = 1);

/// Empty if the shapes and the values are the same, and otherwise the first place where they are not.
/// NaN is the same as NaN, and the two zeros are different.
std::string difference(const Array& actual, const Array& expected);

/// As NumPy prints a shape.
std::string to_text(const Dims& dims);

/// Seeded choices that are the same on every platform, which the standard distributions are not.
class Random {
public:
    explicit Random(std::uint32_t seed) : engine_(seed) {}

    std::uint64_t bits() { return engine_(); }

    /// From `low` to `high`, both included.
    std::int64_t between(std::int64_t low, std::int64_t high) {
        return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
    }

    bool one_in(std::int64_t outcomes) { return between(1, outcomes) == 1; }

    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[bits() % choices.size()];
    }

private:
    std::mt19937_64 engine_;
};

} // namespace test

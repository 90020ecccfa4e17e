#pragma once

// The rules of weft's arithmetic, written plainly for one number at a time, and the values most likely to break them.

#include "support/array.hpp"

#include <cstdint>
#include <limits>
#include <string>
#include <utility>

namespace test {

inline constexpr Real inf = std::numeric_limits<Real>::infinity();
inline constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();

/// An element type, as `std::numeric_limits` describes it.
struct Type {
    const char* name;
    int digits;
    bool is_signed;
    int max_exponent = 0; ///< 0 for integers

    [[nodiscard]] constexpr bool is_float() const { return max_exponent != 0; }
    [[nodiscard]] constexpr bool is_bool() const { return digits == 1; }
    [[nodiscard]] Real lowest() const;
    [[nodiscard]] Real highest() const;
};

enum class Operation : std::uint8_t {
    add,
    subtract,
    multiply,
    divide,
    modulo,
    floor_divide,
    floor_remainder,
    minimum,
    maximum,
    add_sat,
    sub_sat,
    abs_diff,
    negate,
    absolute,
    square_root,
    multiply_add, ///< `a * a + b`
    bit_and,
    bit_or,
    bit_xor,
    bit_not,
    shift_left,
    shift_right,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    where ///< `a` where it is less than `b`, and otherwise 1
};

std::string name_of(Operation operation);

/// The results of an operation in `type`, for arrays of one shape. A unary operation ignores `b`.
Array compute(Operation operation, const Type& type, const Array& a, const Array& b);

Real cast(const Type& to, const Type& from, Real value);
Array cast(const Type& to, const Type& from, const Array& values);
Array saturate_cast(const Type& to, const Array& values);

/// The value of a 16-bit pattern of `half` or `bfloat16`.
Real decode(const Type& type, std::uint16_t bits);

/// The limits of the type and of all narrower ones, their neighbours, shift counts, ties, zeros, infinities and NaN.
/// The count is odd, so a vector loop always has a tail.
Array edge_values(const Type& type);

/// Each value of `a` beside each value of `b`, as two lists.
std::pair<Array, Array> all_pairs(const Array& a, const Array& b);

/// Numbers of either sign with all the digits of a float type, whose magnitudes are spread from 2^-12 to 4.
Array inexact_noise(const Type& type, const Dims& shape, std::uint32_t seed);

Array magnitudes_of(const Array& a);

/// The greatest error of a `float` sum in any order, with or without fused multiply-adds, if no term is rounded more
/// than `roundings` times and the magnitudes of the terms add up to `total`.
Real sum_error_bound(Real roundings, Real total);

} // namespace test

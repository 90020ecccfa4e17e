#pragma once

// What fast_math_unit.cpp computes, built with fast-math flags, for fast_math.cpp to check without them.

#include <cstddef>

namespace fast_math {

inline constexpr std::size_t count = 4096;

/// The elementary function that has the number `op`, of `count` pairs.
void elementary(int op, const float* x, const float* y, float* results);
void elementary(int op, const double* x, const double* y, double* results);

/// Each of these points to `count` elements.
struct Arrays {
    const float* x;
    const float* y;
    const int* dividends;
    const int* divisors;
    float* floors;
    float* nearest;
    float* quotients;
    float* thirds;
    float* roots;
    float* remainders;
    float* sum_errors; ///< what `x + y` loses
    float* fused;
    int* short_quotients;
    int* int_quotients;
    float* extremes; ///< only two
};

void compute(const Arrays& arrays);

} // namespace fast_math

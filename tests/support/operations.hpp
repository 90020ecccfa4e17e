#pragma once

// weft's side of the types and operations that numbers.hpp defines.

#include "support/numbers.hpp"
#include "support/tensors.hpp"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace test {

template <class T>
inline constexpr Type type{wf::detail::name_of(wf::detail::dtype_of<T>), std::numeric_limits<T>::digits,
                           std::numeric_limits<T>::is_signed, std::numeric_limits<T>::max_exponent};

template <>
inline constexpr Type type<wf::half>{"half", 11, true, 16};

template <>
inline constexpr Type type<wf::bfloat16>{"bfloat16", 8, true, 128};

/// An operation on expressions, or on the values inside a lambda.
template <Operation operation, class X, class Y>
auto perform(const X& a, [[maybe_unused]] const Y& b) {
    using enum Operation;
    // clang-format off
    if constexpr (operation == add)                  return a + b;
    else if constexpr (operation == subtract)        return a - b;
    else if constexpr (operation == multiply)        return a * b;
    else if constexpr (operation == divide)          return a / b;
    else if constexpr (operation == modulo)          return a % b;
    else if constexpr (operation == floor_divide)    return wf::floor_divide(a, b);
    else if constexpr (operation == floor_remainder) return wf::remainder(a, b);
    else if constexpr (operation == minimum)         return wf::minimum(a, b);
    else if constexpr (operation == maximum)         return wf::maximum(a, b);
    else if constexpr (operation == add_sat)         return wf::add_sat(a, b);
    else if constexpr (operation == sub_sat)         return wf::sub_sat(a, b);
    else if constexpr (operation == abs_diff)        return wf::abs_diff(a, b);
    else if constexpr (operation == negate)          return -a;
    else if constexpr (operation == absolute)        return wf::abs(a);
    else if constexpr (operation == square_root)     return wf::sqrt(a);
    else if constexpr (operation == multiply_add)    return wf::fma(a, a, b);
    else if constexpr (operation == bit_and)         return a & b;
    else if constexpr (operation == bit_or)          return a | b;
    else if constexpr (operation == bit_xor)         return a ^ b;
    else if constexpr (operation == bit_not)         return ~a;
    else if constexpr (operation == shift_left)      return a << b;
    else if constexpr (operation == shift_right)     return a >> b;
    else if constexpr (operation == less)            return a < b;
    else if constexpr (operation == less_equal)      return a <= b;
    else if constexpr (operation == greater)         return a > b;
    else if constexpr (operation == greater_equal)   return a >= b;
    else if constexpr (operation == equal)           return a == b;
    else if constexpr (operation == not_equal)       return a != b;
    else                                             return wf::where(a < b, a, 1);
    // clang-format on
}

/// Checks the results of several operations, computed in `type`.
inline void check_results(const std::vector<Operation>& operations, const std::vector<Array>& results,
                          const Type& computed_in, const Array& a, const Array& b) {
    for (std::size_t i = 0; i < operations.size(); ++i) {
        INFO(name_of(operations[i]) << " in " << computed_in.name);
        CHECK_ELEMENTS(results.at(i), compute(operations[i], computed_in, a, b));
    }
}

/// Checks operations, in one kernel, on every pair of the edge values of `X` and `Y`, which promote to `Common`.
template <class B, class X, class Y, class Common, Operation... operations>
void check_mixed_operations() {
    const auto [a, b] = all_pairs(edge_values(type<X>), edge_values(type<Y>));
    const wf::Tensor<X, B> x = tensor<X, B>(a);
    const wf::Tensor<Y, B> y = tensor<Y, B>(b);
    INFO(type<X>.name << " with " << type<Y>.name);
    check_results({operations...}, elements_of_each(perform<operations>(x, y)...), type<Common>, a, b);
}

template <class B, class T, Operation... operations>
void check_operations() {
    check_mixed_operations<B, T, T, T, operations...>();
}

} // namespace test

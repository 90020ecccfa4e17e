#include "cpu/flags/fast_math.hpp"

#include <weft/weft.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace wf = weft;
using weft::detail::Op;
namespace simd = weft::detail::simd;

namespace {

template <Op op, class T>
void evaluate_all(const T* x, const T* y, T* results) {
    const auto at = [](const T* from) { return simd::load<simd::Vector<T>>(reinterpret_cast<const std::byte*>(from)); };
    for (std::size_t i = 0; i < fast_math::count; i += simd::lane_count<simd::Vector<T>>) {
        std::byte* const to = reinterpret_cast<std::byte*>(results + i);
        if constexpr (op >= Op::atan2)
            simd::store(to, simd::math::evaluate<op>(at(x + i), at(y + i)));
        else
            simd::store(to, simd::math::evaluate<op>(at(x + i)));
    }
}

template <class T>
void evaluate_by_number(int op, const T* x, const T* y, T* results) {
    constexpr int first = static_cast<int>(Op::exp);
    [&]<int... I>(std::integer_sequence<int, I...>) {
        ((op == first + I ? evaluate_all<static_cast<Op>(first + I)>(x, y, results) : void()), ...);
    }(std::make_integer_sequence<int, static_cast<int>(Op::pow) - first + 1>());
}

template <class T>
auto view(T* elements) {
    return wf::borrow(elements, {std::int64_t{fast_math::count}});
}

} // namespace

void fast_math::elementary(int op, const float* x, const float* y, float* results) {
    evaluate_by_number(op, x, y, results);
}

void fast_math::elementary(int op, const double* x, const double* y, double* results) {
    evaluate_by_number(op, x, y, results);
}

void fast_math::compute(const Arrays& arrays) {
    const auto x = view(arrays.x);
    const auto y = view(arrays.y);
    view(arrays.floors) = floor(x);
    view(arrays.nearest) = round(x);
    view(arrays.quotients) = x / y;
    view(arrays.thirds) = x / 3;
    view(arrays.roots) = sqrt(abs(x));
    view(arrays.remainders) = x % y;
    view(arrays.sum_errors) = wf::map([](auto a, auto b) { return b - ((a + b) - a); }, x, y);
    view(arrays.fused) = fma(x, y, -(x * y));
    view(arrays.short_quotients) =
        wf::cast<std::int16_t>(view(arrays.dividends)) / wf::cast<std::int16_t>(view(arrays.divisors));
    view(arrays.int_quotients) = view(arrays.dividends) / view(arrays.divisors);
    // These start from an infinity.
    arrays.extremes[0] = item(min(abs(x)));
    arrays.extremes[1] = item(max(-abs(x)));
}

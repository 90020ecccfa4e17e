#include "support/numbers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <stdexcept>

namespace test {
namespace {

int width_of(const Type& type) {
    return type.digits + (type.is_signed ? 1 : 0);
}

std::uint64_t magnitude_of(Real whole) {
    return static_cast<std::uint64_t>(std::abs(whole));
}

/// In two's complement.
std::uint64_t bits_of(Real whole) {
    return whole < 0 ? 0 - magnitude_of(whole) : magnitude_of(whole);
}

Real wrap(const Type& type, std::uint64_t bits) {
    if (type.is_bool())
        return bits != 0 ? 1 : 0;
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - width_of(type));
    const bool is_negative = type.is_signed && (bits & mask) > mask / 2;
    return is_negative ? -static_cast<Real>((0 - bits) & mask) : static_cast<Real>(bits & mask);
}

Real clamp(const Type& type, Real whole) {
    return std::isnan(whole) || whole == 0 ? 0 : std::clamp(whole, type.lowest(), type.highest());
}

/// The nearest value of a float type, and on a tie the even one.
Real round_to(const Type& type, Real value) {
    if (value == 0 || !std::isfinite(value))
        return value;
    const int last_place = std::max(std::ilogb(value), 2 - type.max_exponent) - (type.digits - 1);
    const Real rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
    return std::abs(rounded) > type.highest() ? std::copysign(inf, value) : rounded;
}

Real compute_integer(Operation operation, const Type& type, Real a, Real b) {
    const std::uint64_t x = bits_of(a);
    const std::uint64_t y = bits_of(b);
    const bool shifts_out = b < 0 || b >= width_of(type);
    const bool signs_differ = (a < 0) != (b < 0);
    const std::uint64_t times = b == 0 ? 0 : magnitude_of(a) / magnitude_of(b);
    const std::uint64_t quotient = signs_differ ? 0 - times : times;
    const std::uint64_t floored = quotient - (b != 0 && signs_differ && quotient * y != x ? 1 : 0);
    // clang-format off
    switch (operation) {
    case Operation::add:             return wrap(type, x + y);
    case Operation::subtract:        return wrap(type, x - y);
    case Operation::multiply:        return wrap(type, x * y);
    case Operation::divide:          return wrap(type, quotient);
    case Operation::modulo:          return wrap(type, b == 0 ? 0 : x - quotient * y);
    case Operation::floor_divide:    return wrap(type, floored);
    case Operation::floor_remainder: return wrap(type, b == 0 ? 0 : x - floored * y);
    case Operation::add_sat:         return clamp(type, a + b);
    case Operation::sub_sat:         return clamp(type, a - b);
    case Operation::abs_diff:        return clamp(type, std::abs(a - b));
    case Operation::negate:          return wrap(type, 0 - x);
    case Operation::absolute:        return wrap(type, magnitude_of(a));
    case Operation::multiply_add:    return wrap(type, x * x + y);
    case Operation::bit_and:         return wrap(type, x & y);
    case Operation::bit_or:          return wrap(type, x | y);
    case Operation::bit_xor:         return wrap(type, x ^ y);
    case Operation::bit_not:         return wrap(type, type.is_bool() ? 1 - x : ~x);
    case Operation::shift_left:      return shifts_out ? 0 : wrap(type, x << y);
    case Operation::shift_right:     return std::floor(std::ldexp(a, shifts_out ? -64 : -static_cast<int>(b)));
    default:                         throw std::logic_error(name_of(operation) + " is not an integer operation");
    }
    // clang-format on
}

/// Python's `divmod`, which NumPy follows.
template <class F>
std::pair<F, F> divide_floored(F a, F b) {
    F rest = std::fmod(a, b);
    if (b == 0)
        return {a / b, rest};
    F quotient = (a - rest) / b;
    if (rest == 0) {
        rest = std::copysign(F{0}, b);
    } else if ((rest < 0) != (b < 0)) {
        rest += b;
        quotient -= 1;
    }
    if (quotient == 0)
        return {std::copysign(F{0}, a / b), rest};
    const F below = std::floor(quotient);
    return {quotient - below > F{0.5} ? below + 1 : below, rest};
}

template <class F>
F compute_float(Operation operation, F a, F b) {
    // clang-format off
    switch (operation) {
    case Operation::add:
    case Operation::add_sat:         return a + b;
    case Operation::subtract:
    case Operation::sub_sat:         return a - b;
    case Operation::multiply:        return a * b;
    case Operation::divide:          return a / b;
    case Operation::modulo:          return std::fmod(a, b);
    case Operation::floor_divide:    return divide_floored(a, b).first;
    case Operation::floor_remainder: return divide_floored(a, b).second;
    case Operation::abs_diff:        return std::abs(a - b);
    case Operation::negate:          return -a;
    case Operation::absolute:        return std::abs(a);
    case Operation::square_root:     return std::sqrt(a);
    case Operation::multiply_add:    return std::fma(a, a, b);
    default:                         throw std::logic_error(name_of(operation) + " is not a float operation");
    }
    // clang-format on
}

Real compute_one(Operation operation, const Type& type, Real a, Real b) {
    // clang-format off
    switch (operation) {
    case Operation::minimum:         return a <= b || std::isnan(a) ? a : b;
    case Operation::maximum:         return a >= b || std::isnan(a) ? a : b;
    case Operation::less:            return a < b ? 1 : 0;
    case Operation::less_equal:      return a <= b ? 1 : 0;
    case Operation::greater:         return a > b ? 1 : 0;
    case Operation::greater_equal:   return a >= b ? 1 : 0;
    case Operation::equal:           return a == b ? 1 : 0;
    case Operation::not_equal:       return a != b ? 1 : 0;
    case Operation::where:           return a < b ? a : 1;
    default:                         break;
    }
    // clang-format on
    if (!type.is_float())
        return compute_integer(operation, type, a, b);
    if (type.digits > std::numeric_limits<float>::digits)
        return compute_float(operation, static_cast<double>(a), static_cast<double>(b));
    return compute_float(operation, static_cast<float>(a), static_cast<float>(b));
}

} // namespace

Real Type::lowest() const {
    return !is_signed ? 0 : is_float() ? -highest() : -highest() - 1;
}

Real Type::highest() const {
    return std::ldexp(std::ldexp(Real{1}, digits) - 1, is_float() ? max_exponent - digits : 0);
}

std::string name_of(Operation operation) {
    constexpr std::array names{
        "+",       "-",        "*",      "/",   "%",    "floor_divide", "remainder", "minimum", "maximum", "add_sat",
        "sub_sat", "abs_diff", "negate", "abs", "sqrt", "fma",          "&",         "|",       "^",       "~",
        "<<",      ">>",       "<",      "<=",  ">",    ">=",           "==",        "!=",      "where"};
    return names.at(static_cast<std::size_t>(operation));
}

Array compute(Operation operation, const Type& type, const Array& a, const Array& b) {
    return transform(a, b, [&](Real x, Real y) { return compute_one(operation, type, x, y); });
}

Real cast(const Type& to, const Type& from, Real value) {
    if (to.is_bool())
        return value != 0 ? 1 : 0;
    if (to.is_float())
        return round_to(to, value);
    return from.is_float() ? clamp(to, std::trunc(value)) : wrap(to, bits_of(value));
}

Array cast(const Type& to, const Type& from, const Array& values) {
    return transform(values, [&](Real value) { return cast(to, from, value); });
}

Array saturate_cast(const Type& to, const Array& values) {
    return transform(values, [&](Real value) { return clamp(to, std::nearbyint(value)); });
}

Real decode(const Type& type, std::uint16_t bits) {
    const int unit = 1 << (type.digits - 1);
    const int fraction = bits % unit;
    const int exponent = bits % 0x8000 / unit;
    Real magnitude = fraction == 0 ? inf : nan;
    if (exponent < 2 * type.max_exponent - 1)
        magnitude = std::ldexp(static_cast<Real>(exponent == 0 ? fraction : unit + fraction),
                               std::max(exponent, 1) + 2 - type.max_exponent - type.digits);
    return bits >= 0x8000 ? -magnitude : magnitude;
}

Array edge_values(const Type& type) {
    std::vector<Real> magnitudes{1, 2, 3, 7, 8, 13, 15, 16, 31, 32, 63, 64, 100, 12345, 1234567891, type.highest() - 1};
    for (const int bits : {7, 8, 15, 16, 24, 31, 32, 53, 63, 64}) {
        const Real power = std::ldexp(Real{1}, bits);
        magnitudes.insert(magnitudes.end(), {power - 1, power, power + 1});
    }
    if (type.is_float()) {
        const Real smallest_normal = std::ldexp(Real{1}, 2 - type.max_exponent);
        magnitudes.insert(magnitudes.end(), {0, 0.1L, 0.49999997L, 0.5, 1 + 0x1p-12L, 1 + 0x1p-11L, 1.5, 2.5, 127.5,
                                             254.5, 255.5, 8388607.5, 1e10, smallest_normal, inf});
    }
    std::vector<Real> values{type.is_float() ? nan : 0};
    for (const Real magnitude : magnitudes) {
        for (const Real signed_value : {magnitude, -magnitude}) {
            const Real value = type.is_float() ? round_to(type, signed_value) : signed_value;
            const bool fits = type.is_float() || (value >= type.lowest() && value < std::ldexp(Real{1}, type.digits));
            const bool is_new = std::ranges::find(values, value) == values.end();
            if (fits && (is_new || (type.is_float() && magnitude == 0)))
                values.push_back(value);
        }
    }
    if (values.size() % 2 == 0)
        values.push_back(1);
    return list(values);
}

std::pair<Array, Array> all_pairs(const Array& a, const Array& b) {
    std::vector<Real> firsts;
    std::vector<Real> seconds;
    for (const Real first : a.values) {
        firsts.insert(firsts.end(), b.values.size(), first);
        seconds.insert(seconds.end(), b.values.begin(), b.values.end());
    }
    return {list(firsts), list(seconds)};
}

Array inexact_noise(const Type& type, const Dims& shape, std::uint32_t seed) {
    Random random(seed);
    const std::int64_t leading_one = std::int64_t{1} << (type.digits - 1);
    return generate(shape, [&](const Dims&) {
        const Real digits = static_cast<Real>(random.between(leading_one, 2 * leading_one - 1));
        const Real magnitude = digits / static_cast<Real>(leading_one) * 2 / (1 << random.between(0, 13));
        return random.one_in(2) ? magnitude : -magnitude;
    });
}

Array magnitudes_of(const Array& a) {
    return transform(a, [](Real x) { return std::abs(x); });
}

Real sum_error_bound(Real roundings, Real total) {
    // One more rounding of a `float` outweighs all those of a reference in `double`.
    const Real growth = (roundings + 1) * 0x1p-24L;
    return growth / (1 - growth) * total;
}

} // namespace test
